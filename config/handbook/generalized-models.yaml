# yaml-language-server: $schema=../../workflow/schemas/study.schema.json
tables:
  births:
    data: data/examples/birthwt.csv
    columns:
      bwt: {label: Birth weight, unit: g}
      low: {label: Low birth weight, type: number}
      ftv: {label: Doctor's visits}
      age: {label: Mother's age}
      smoke: {label: Smoking, type: number}
  cards:
    data: data/examples/generalized-models/default.csv
    outcome: default
    columns:
      balance: {label: Card balance, unit: $}
  whickham:
    data: data/examples/inference/whickham.csv
    outcome: outcome
    positive: Alive
    columns:
      age: {unit: years}
  galton:
    data: data/examples/eda/galton.csv
    columns:
      family: {type: text}
  women:
    data: data/examples/generalized-models/women.csv
    columns:
      partic: {label: Work, levels: {not.work: none, parttime: part-time, fulltime: full-time}}
      hincome: {label: Husband's income, unit: $1000}
  travel:
    data: data/examples/generalized-models/travel.csv
    columns:
      mode: {type: category, levels: [car, air, bus, train]}
      wait: {label: Wait at the terminal, unit: min}
      gcost: {label: Cost in money and time, unit: $}
  bikes:
    data: data/examples/generalized-models/bikeshare.csv
    columns:
      temp: {label: Temperature, unit: scaled 0 to 1}
      bikers: {label: Riders in an hour}
  pupils:
    data: data/examples/generalized-models/quine.csv
    columns:
      Days: {label: Days absent}
      Age: {label: School form}
      Lrn: {label: Learner, levels: {AL: average, SL: slow}}
  sleep:
    data: data/examples/generalized-models/sleepstudy.csv
    group: Subject
    columns:
      Reaction: {label: Reaction time, unit: ms}
  roads:
    data: data/examples/generalized-models/fatalities.csv
    group: state
    columns:
      deaths: {label: Road deaths, unit: "per 10,000"}
      beertax: {label: Beer tax, unit: $ a case}
  ears:
    data: data/examples/generalized-models/bacteria.csv
    group: ID
    columns:
      "y": {label: Bacteria, levels: {"n": absent, "y": present}}
      trt: {label: Treatment, levels: [placebo, drug, drug+]}
  tumours:
    data: data/examples/generalized-models/braincancer.csv
    columns:
      time: {unit: months}
      status: {levels: {0: censored, 1: dead}}
      ki: {label: Karnofsky index}
      gtv: {label: Tumour volume, unit: cm³}
  airline:
    data: data/examples/generalized-models/airline.csv
    order_by: month
    columns:
      passengers: {unit: thousands}
  insurer:
    data: data/examples/generalized-models/insurance.csv
    order_by: month
  sun:
    data: data/examples/generalized-models/sunspots.csv
    order_by: year
  states:
    data: data/examples/generalized-models/sat.csv
    columns:
      sat: {label: SAT score}
      expend: {label: Spending, unit: $1000 a pupil}
      frac: {label: Taking the test, unit: "%"}
inference:
  families:
    method: handbook.generalized_models.four_families
    table: births
    predictors: [age, smoke]
    responses: {normal: bwt, binomial: low, Poisson: ftv, gamma: bwt}
  defaults: {method: logistic_curve, table: cards, x: balance}
  descent: {method: handbook.generalized_models.logistic_descent, table: cards, x: balance}
  smokers: {method: regression, table: whickham, formula: outcome ~ smoker + age}
  sex_by_height: {method: deviance_analysis, table: galton, formula: sex ~ height}
  smoker_deviance: {method: deviance_analysis, table: whickham, formula: outcome ~ age * smoker}
  work: {method: regression, table: women, formula: partic ~ hincome + children}
  work_chances: {method: level_probabilities, table: women, formula: partic ~ hincome + children, x: hincome}
  digits: {method: handbook.generalized_models.digit_confusions}
  journeys:
    method: choice_model
    table: travel
    formula: choice ~ mode + wait + gcost
    situation: individual
    alternative: mode
    duplicate: bus
  riders: {method: count_models, table: bikes, formula: bikers ~ temp}
  absences: {method: count_models, table: pupils, formula: Days ~ Sex + Age + Lrn}
  reactions: {method: mixed_model, table: sleep, formula: Reaction ~ Days, random: Days}
  beer_tax: {method: panel_regression, table: roads, formula: deaths ~ beertax}
  infections: {method: generalized_mixed_model, table: ears, formula: y ~ trt + week}
  by_diagnosis: {method: kaplan_meier, table: tumours, time: time, event: status, by: diagnosis}
  censoring: {method: handbook.generalized_models.censoring_bias}
  lifetimes: {method: weibull_survival, table: tumours, time: time, event: status}
  hazards: {method: cox, table: tumours, time: time, event: status, formula: ~ diagnosis + ki + gtv}
  seasons: {method: seasonal_decomposition, table: airline, column: passengers, period: 12, log: true}
  flights:
    method: arima_forecast
    table: airline
    column: passengers
    order: [0, 1, 1]
    seasonal: [0, 1, 1]
    period: 12
    log: true
  adverts: {method: lagged_regression, table: insurer, outcome: quotes, predictors: [adverts], lags: 1, ma: 2}
  sunspots: {method: spectral_peaks, table: sun, column: sunspots}
  sat_moran: {method: morans_i, table: states, formula: sat ~ expend + frac, region: state, neighbours: neighbours}
  sat_spatial:
    method: spatial_regression
    table: states
    formula: sat ~ expend + frac
    region: state
    neighbours: neighbours
