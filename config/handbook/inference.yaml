# yaml-language-server: $schema=../../workflow/schemas/study.schema.json
tables:
  births:
    data: data/examples/birthwt.csv
    columns:
      bwt: {label: Birth weight, unit: g}
      lwt: {label: Mother's weight, unit: lb}
      age: {label: Mother's age, unit: years}
      ftv: {label: Visits to a doctor}
      smoke: {label: Smoking, levels: {0: non-smoker, 1: smoker}}
      race: {levels: {1: white, 2: black, 3: other}}
      ht: {label: Hypertension, levels: {0: "no", 1: "yes"}}
      low: {label: Low birth weight, levels: {0: "no", 1: "yes"}}
  feet:
    data: data/examples/inference/kidsfeet.csv
    columns:
      length: {label: Foot length, unit: cm}
      width: {label: Foot width, unit: cm}
  sleep:
    data: data/examples/inference/sleep.csv
    columns:
      drug_1: {label: Sleep gained on drug 1, unit: h}
      drug_2: {label: Sleep gained on drug 2, unit: h}
  whickham:
    data: data/examples/inference/whickham.csv
    columns:
      smoker: {label: Smoking, levels: {"No": non-smoker, "Yes": smoker}}
  wages:
    data: data/examples/inference/wages.csv
    columns:
      wage: {unit: $/h}
      race: {levels: {W: white, NW: non-white}}
      sex: {levels: {F: women, M: men}}
      sector:
        replace: {const: construction, manag: management, manuf: manufacturing, prof: professional}
  kicks:
    data: data/examples/inference/horse_kicks.csv
    columns:
      deaths: {label: Deaths in a corps and year}
  penguins:
    data: data/examples/eda/penguins.csv
    columns:
      bill_length_mm: {label: Bill length, unit: mm}
      bill_depth_mm: {label: Bill depth, unit: mm}
      body_mass_g: {label: Body mass, unit: g}
  geyser:
    data: data/examples/eda/faithful.csv
    columns:
      eruptions: {label: Eruption, unit: min}

inference:
  many_samples: {method: handbook.inference.estimators.sampling_distribution, mean: 10, sd: 2, n: 5}
  likelihoods: {method: handbook.inference.estimators.likelihood_maxima, heads: 62, tosses: 100}
  wage_laws: {method: fit_distributions, table: wages, column: wage, laws: [normal, lognormal, gamma]}
  kick_laws: {method: fit_distributions, table: kicks, column: deaths, laws: [poisson, geometric]}
  foot_interval: {method: mean_interval, table: feet, column: length, levels: [0.95, 0.99]}
  coins: {method: handbook.inference.estimators.coin_intervals}
  foot_test: {method: one_sample_t_test, table: feet, column: length, reference: 25, sd: 1.3}
  smoking: {method: two_sample_t_test, table: births, column: bwt, by: smoke}
  regressions: {method: handbook.inference.decisions.as_regressions, table: births, column: bwt, against: [smoke, lwt, race]}
  sleep_gain: {method: paired_t_test, table: sleep, before: drug_1, after: drug_2}
  survival: {method: proportion_test, table: whickham, column: outcome, event: Alive, by: smoker}
  spreads: {method: variance_test, table: births, column: bwt, by: smoke, sd: 600}
  weights_related: {method: correlation_test, table: births, column: bwt, x: lwt}
  errors: {method: handbook.inference.decisions.error_rates, effect: 0.5, n: 30}
  plan: {method: t_test_sample_size, effects: [0.5, 0.2, 0.8], alphas: [0.05, 0.01], power: 0.8}
  huge: {method: handbook.inference.decisions.negligible_effect, effect: 0.01, matters: 0.2}
  fishing: {method: handbook.inference.decisions.fishing, predictors_tried: 20}
  smokers_differ:
    method: multiple_tests
    table: births
    correction: bonferroni
    tests:
      - {method: two_sample_t_test, columns: [bwt, age], by: smoke}
      - {method: mann_whitney_test, column: lwt, by: smoke}
      - {method: proportion_test, column: low, by: smoke}
      - {method: chi_square_test, column: race, by: smoke}
  mean_weight: {method: bootstrap_intervals, table: births, column: lwt, reference: 125}
  weight_slope: {method: bootstrap_intervals, table: births, column: bwt, statistic: slope, x: lwt}
  shuffled_r: {method: shuffle_test, table: births, column: bwt, against: [lwt]}
  shuffled_means: {method: shuffle_test, table: births, column: bwt, against: [smoke]}
  shuffled_f: {method: shuffle_test, table: births, column: bwt, against: [age, lwt, ftv]}
  races: {method: one_way_anova, table: births, column: bwt, by: race}
  race_pairs: {method: pairwise_comparisons, table: births, column: bwt, by: race, equal_variances: true}
  pay: {method: factorial_anova, table: wages, column: wage, factors: [race, sex]}
  widths: {method: factorial_anova, table: feet, column: width, factors: [sex], covariates: [length]}
  bills:
    method: multivariate_anova
    table: penguins
    columns: [bill_length_mm, bill_depth_mm]
    factors: [species]
    covariates: [body_mass_g]
  survival_table: {method: chi_square_test, table: whickham, column: outcome, by: smoker}
  sectors: {method: chi_square_test, table: wages, column: sector, by: sex}
  kicks_fit: {method: chi_square_fit_test, table: kicks, column: deaths, law: poisson}
  normal_births: {method: distribution_fit_test, table: births, column: bwt, law: normal}
  median_wage: {method: median_test, table: wages, column: wage, reference: 9}
  sleep_ranks: {method: signed_rank_test, table: sleep, column: drug_2, before: drug_1}
  wage_ranks: {method: mann_whitney_test, table: wages, column: wage, by: sex}
  sector_ranks: {method: kruskal_wallis_test, table: wages, column: wage, by: sector}
  geyser_runs: {method: runs_up_and_down_test, table: geyser, column: eruptions}
