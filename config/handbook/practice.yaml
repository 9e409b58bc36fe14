# yaml-language-server: $schema=../../workflow/schemas/study.schema.json
tables:
  loans:
    data:
      path: data/examples/credit.csv
      credit: Lluís A. Belanche Muñoz, by way of the R package modeldata
      licence: MIT
    outcome: Status
    positive: bad
    predictors: [Seniority, Income, financed, Records, Job]
    columns:
      Seniority: {label: Time in job, unit: years}
      Records: {label: Has a record}
      Job: {replace: {partime: part-time}}
      financed: {label: Share of the price borrowed, unit: "%"}
    clean:
      - {filter: not missing(Income), reason: Income unknown}
      - {filter: not missing(Home), reason: Housing unknown}
      - {derive: financed, as: 100 * Amount / Price}
  births:
    data:
      path: data/examples/birthwt.csv
      credit: Hosmer and Lemeshow (1989), by way of the R package MASS
      licence: GPL-2 or GPL-3
    columns:
      bwt: {label: Birth weight, unit: g, range: [300, 7000]}
      lwt: {label: Mother's weight, unit: lb}
      smoke: {label: Smoked, levels: {0: no, 1: yes}}
      ht: {label: Hypertension, levels: {0: no, 1: yes}}
      ui: {label: Uterine irritability, levels: {0: no, 1: yes}}
  economy: &economy
    data:
      path: data/examples/eda/economics.csv
      credit: Federal Reserve Bank of St. Louis, by way of the R package ggplot2
      licence: MIT
    columns:
      unemploy: {label: US unemployed, unit: thousands}
      psavert: {label: Personal saving rate, unit: "%"}
  past:
    <<: *economy
    clean:
      - {filter: year(date) <= 2009, reason: After 2009}

eda:
  status_by_job: {method: frequencies, table: loans, column: Job, by: Status}
  rebuild: {method: handbook.practice.repetition.build_twice, study: birthweight}
  linted: {method: handbook.practice.tools.lint, files: [draft.py, spread.py], rules: [E4, E7, F]}
  tested:
    method: handbook.practice.tools.run_tests
    module: spread.py
    correct: math.sqrt(variance)
    mistaken: variance
  streams: {method: handbook.practice.repetition.worker_streams}
  profile: {method: handbook.practice.speed.find_bottleneck}
  terms: {method: handbook.practice.sources.terms_of_use, study_file: config/handbook/practice.yaml}
  robots: {method: handbook.practice.sources.polite_fetch}
  earlier: {method: indicator_dashboard, table: past, time: date, columns: [unemploy, psavert], lag: 12}
  latest: {method: indicator_dashboard, table: economy, time: date, columns: [unemploy, psavert], lag: 12}

model:
  lending: {method: handbook.practice.questions.lending_rule, table: loans, loss: 2}
  tradeoff: {method: linear_versus_flexible, table: loans}
  seeded: {method: handbook.practice.repetition.many_seeds, table: births, x: lwt, y: bwt, degrees: [1, 2]}
  search: {method: handbook.practice.speed.parallel_search, rates: [0.00001, 0.0001, 0.01, 0.1]}

inference:
  smoking: {method: regression, table: births, formula: bwt ~ smoke}
  planted: {method: handbook.practice.repetition.recover_planted, planted: [1, 2, -0.5, 0]}
  scope:
    method: handbook.practice.questions.three_designs
    table: loans
    found_in: Home
    level_found: owner
    sizes: [100, 1000]
  plan:
    method: preregistered_tests
    table: births
    outcome: bwt
    planned: [smoke, ht]
    exploratory: [ui]
    alpha: 0.05
    origin: births at Baystate Medical Center, Massachusetts, in 1986
    bias: the mothers come from one hospital, and the groups compared differ in other ways too
