# yaml-language-server: $schema=../../workflow/schemas/study.schema.json
tables:
  births:
    data: data/examples/birthwt.csv
    columns:
      bwt: {label: Birth weight, unit: g}
      lwt: {label: Mother's weight, unit: lb}
      low: {label: Low birth weight, levels: {0: no, 1: yes}}
      smoke: {label: Smoked, levels: {0: no, 1: yes}}
      ftv: {label: Visits to a doctor}
  older_mothers:
    data: data/examples/birthwt.csv
    columns:
      low: {label: Low birth weight, levels: {0: no, 1: yes}}
    clean:
      - {filter: age >= 30, reason: Younger than 30}
  only_children:
    data: data/examples/eda/galton.csv
    columns:
      family: {type: text}
      height: {unit: in}
    clean:
      - {filter: nkids == 1, reason: Has a sibling in the table}
      - {derive: height_in_feet, as: height / 12}
  daughters:
    data: data/examples/eda/galton.csv
    columns:
      family: {type: text}
      height: {unit: in}
    clean:
      - {filter: sex == "F", reason: A son}
  penguins:
    data: data/examples/eda/penguins.csv
  cars:
    data: data/examples/eda/mpg.csv
    columns:
      drv: {label: Drive, levels: {f: front, r: rear, 4: four-wheel}}
  geyser:
    data: data/examples/eda/faithful.csv
    columns:
      waiting: {label: Wait, unit: min}
  students:
    data: data/examples/bayes/survey.csv
    columns:
      Exer: {label: Exercise, levels: {None: none, Some: some, Freq: frequent}}
  light:
    data: data/examples/bayes/newcomb.csv
    columns:
      deviation: {label: Passage time, unit: "ns above 24,800"}
  ten_points:
    data: data/examples/bayes/ten_points.csv

eda: {}

model:
  two_waits: {method: gibbs_mixture, table: geyser, column: waiting}
  how_many_kinds: {method: dirichlet_process_mixture, table: geyser, columns: [eruptions, waiting]}

inference:
  screening: {method: handbook.bayes.rules.screening_test, prevalence: 0.05, sensitivity: 0.8, false_positive_rate: 0.15}
  which_species: {method: bayes_rule, table: penguins, outcome: species, given: island, observed: Dream}
  low_share: {method: beta_binomial, table: older_mothers, outcome: low, priors: [[1, 1], [2, 18], [20, 20]], updates: 3}
  low_intervals: {method: proportion_credible_intervals, table: older_mothers, outcome: low}
  mean_height: {method: normal_mean_posterior, table: only_children, outcome: height, prior_mean: 66, prior_sd: 1}
  wrong_unit: {method: normal_mean_posterior, table: only_children, outcome: height_in_feet, prior_mean: 66, prior_sd: 6, sd: 2}
  best_centre:
    method: map_estimate
    table: ten_points
    outcome: x
    candidates: [0, 2, 4]
    prior: [0.25, 0.35, 0.4]
    noise: laplace
    scale: 2
  three_models: {method: handbook.bayes.rules.averaged_square, observed: 1.6, means: [1, 2, 3], prior: [0.4, 0.5, 0.1], sd: 2}
  one_share: {method: bayesian_comparison, table: births, outcome: low, reference: 0.25}
  two_shares: {method: bayesian_comparison, table: births, outcome: low, by: smoke}
  one_mean: {method: bayesian_comparison, table: births, outcome: bwt, reference: 3000}
  two_means: {method: bayesian_comparison, table: births, outcome: bwt, by: smoke}
  symmetric: {method: handbook.bayes.chains.metropolis, heights: [2, 5, 9, 4, 3], heads: 60, tails: 40}
  lopsided: {method: handbook.bayes.chains.hastings_ratio, target: [0.1, 0.2, 0.3, 0.4], upward: 0.8}
  two_normals: {method: handbook.bayes.chains.gibbs_normal, correlation: 0.8}
  slow_walk: {method: handbook.bayes.chains.burn_in_and_thinning, heads: 60, tails: 40, step_size: 0.025, thin: 20}
  weight_line: {method: bayesian_linear_regression, table: births, formula: bwt ~ lwt}
  light_check: {method: posterior_predictive_check, table: light, formula: deviation ~ 1}
  logistic: {method: bayesian_glm, table: births, formula: low ~ lwt, family: binomial}
  multinomial: {method: bayesian_glm, table: cars, formula: drv ~ displ, family: multinomial}
  ordinal: {method: bayesian_glm, table: students, formula: Exer ~ Pulse, family: ordinal}
  poisson: {method: bayesian_glm, table: births, formula: ftv ~ age, family: poisson}
  families: {method: bayesian_hierarchical_means, table: daughters, outcome: height, group: family}
