# yaml-language-server: $schema=../../workflow/schemas/study.schema.json
tables:
  wine:
    data: data/examples/common/wine.csv
  penguins:
    data: data/examples/eda/penguins.csv
    columns:
      bill_length_mm: {label: Bill length, unit: mm}
      bill_depth_mm: {label: Bill depth, unit: mm}
  pima:
    data: data/examples/trees/pima.csv
    columns:
      npreg: {label: Pregnancies}
      glu: {label: Glucose}
      bp: {label: Blood pressure}
      skin: {label: Skin fold}
      bmi: {label: BMI}
      ped: {label: Pedigree}
      type: {label: Diabetes}

model:
  thresholds: {method: handbook.learning_settings.empirical_risk_minimization}
  spaces: {method: handbook.learning_settings.uniform_convergence, bins: [2, 16, 128]}
  guessed: {method: self_training, table: wine, outcome: cultivar, per_class: 2}
  strangers:
    method: anomaly_scores
    table: penguins
    columns: [bill_length_mm, bill_depth_mm, flipper_length_mm, body_mass_g]
    planted: 15
  stream: {method: online_learning, table: pima, outcome: type}
  asked: {method: active_learning, table: wine, outcome: cultivar, batch: 2}
  grid: {method: handbook.learning_settings.learn_the_grid}
