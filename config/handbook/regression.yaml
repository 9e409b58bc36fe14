# yaml-language-server: $schema=../../workflow/schemas/study.schema.json
tables:
  people:
    data: data/examples/regression/heights.csv
    columns:
      height: {unit: in}
      weight: {unit: lb}
  states:
    data: data/examples/regression/sat.csv
    columns:
      sat: {label: SAT score}
  geyser:
    data: data/examples/eda/faithful.csv
    columns:
      eruptions: {label: Eruption, unit: min}
      waiting: {label: Wait, unit: min}
  penguins:
    data: data/examples/eda/penguins.csv
    columns:
      body_mass_g: {label: Body mass, unit: g}
  house:
    data: data/examples/regression/whiteside.csv
    columns:
      insulation: {type: category, levels: [Before, After]}
      temperature: {label: Outside temperature, unit: °C}
      gas: {label: Weekly gas, unit: 1000 ft³}
  braking:
    data: data/examples/regression/braking.csv
    columns:
      speed: {unit: mph}
      dist: {label: Stopping distance, unit: ft}
  weather:
    data: data/examples/regression/nottingham.csv
    columns:
      month: {label: Month from January 1920}
      temperature: {unit: °F}
  cars:
    data: data/examples/eda/mpg.csv
    columns:
      displ: {label: Displacement, unit: l}
      hwy: {label: Highway economy, unit: mpg}
  engines:
    data: data/examples/regression/auto.csv
    columns:
      mpg: {label: Economy, unit: mpg}
  lake:
    data: data/examples/regression/huron.csv
    columns:
      level: {unit: ft}
  races:
    data: data/examples/regression/hills.csv
  households:
    data: data/examples/regression/engel.csv
    columns:
      foodexp: {label: food spending, unit: francs}
  diabetes:
    data: data/examples/regression/diabetes.csv
  five_rows:
    data: data/examples/regression/pursuit.csv
  crash:
    data: data/examples/regression/motorcycle.csv
    columns:
      times: {label: Time after impact, unit: ms}
      accel: {label: Head acceleration, unit: g}

model:
  stopping: {method: polynomial_regression, table: braking, outcome: dist, x: speed, degrees: [1, 2, 5, 10]}
  seasons: {method: sinusoidal_regression, table: weather, outcome: temperature, x: month, period: 12}
  economy: {method: spline_regression, table: cars, outcome: hwy, x: displ}
  ladder: {method: bulging_rule, table: engines, outcome: mpg, x: horsepower}
  trace: {method: penalized_regression, table: diabetes, outcome: progression, penalties: [ridge]}
  shrinkage: {method: penalized_regression, table: diabetes, outcome: progression}
  wide: {method: handbook.regression.sparsity.more_columns_than_rows}
  balls: {method: handbook.regression.sparsity.constraint_geometry}
  relaxation: {method: handbook.regression.sparsity.l1_against_l0}
  lars: {method: least_angle_regression, table: diabetes, outcome: progression}
  pursuit:
    method: matching_pursuit
    table: five_rows
    outcome: y
    predictors: [x1, x2, x3, x4, x5, x6, x7]
    steps: 3
    penalty: 0.5
    centre: false
  sensing: {method: handbook.regression.sparsity.compressed_sensing}
  kernel: {method: kernel_ridge_regression, table: crash, outcome: accel, predictors: [times]}
  tube: {method: support_vector_regression, table: crash, outcome: accel, predictors: [times], tube: 20}

inference:
  line: {method: straight_line, table: people, outcome: weight, x: height, at: 69}
  matrices: {method: handbook.regression.theory.normal_equations, table: states, formula: &sat sat ~ expend + ratio + salary + frac}
  scores: {method: regression, table: states, formula: *sat, se: classical}
  deviations: {method: handbook.regression.theory.three_deviations, table: people, formula: weight ~ height}
  variation: {method: sums_of_squares, table: states, formula: *sat}
  noise: {method: handbook.regression.theory.useless_predictors, table: states, formula: *sat}
  geometry: {method: handbook.regression.theory.angles, table: states, formula: *sat, reduced: sat ~ frac}
  estimators: {method: handbook.regression.theory.gauss_markov}
  resources: {method: nested_f_test, table: states, formula: *sat, reduced: sat ~ frac}
  waits: {method: prediction_bands, table: geyser, outcome: waiting, x: eruptions}
  species: {method: indicator_regression, table: penguins, outcome: body_mass_g, by: species}
  heating: {method: separate_slopes, table: house, outcome: gas, x: temperature, by: insulation}
  assumptions: {method: regression_assumptions, table: states, formula: *sat}
  inflation: {method: variance_inflation, table: states, formula: *sat}
  records: {method: influence_diagnostics, table: races, formula: time ~ dist + climb, id: race}
  lake_trend: {method: regression_assumptions, table: lake, formula: level ~ year, order_by: year}
  food_fan: {method: regression_assumptions, table: households, formula: foodexp ~ income}
  food_errors: {method: robust_standard_errors, table: households, formula: foodexp ~ income}
  coverage: {method: handbook.regression.coverage.interval_coverage}
  food_weighted: {method: weighted_least_squares, table: households, formula: foodexp ~ income, spread: log(income)}
