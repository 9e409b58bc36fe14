# yaml-language-server: $schema=../../workflow/schemas/study.schema.json
tables:
  tennis:
    data: data/examples/trees/tennis.csv
    columns:
      temperature: {type: category, levels: [cool, mild, hot]}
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
  penguins:
    data: data/examples/eda/penguins.csv
    columns:
      flipper_length_mm: {label: Flipper length}
  cars:
    data: data/examples/eda/mpg.csv
    columns:
      displ: {label: Displacement}
      hwy: {label: Highway mpg}
      drv: {label: Drive, levels: {f: front, r: rear, 4: four-wheel}}
  boston:
    data: data/examples/trees/boston.csv
    columns:
      rm: {label: Rooms}
      lstat: {label: Lower status, unit: "%"}
      medv: {label: Median value, unit: $1000}
  gearboxes:
    data: data/examples/trees/mtcars.csv
    columns:
      hp: {label: Horsepower}
      wt: {label: Weight, unit: 1000 lb}
      am: {label: Gearbox, levels: {0: automatic, 1: manual}}
  tumours:
    data: data/examples/common/breast_cancer.csv
  credit:
    data: data/examples/credit.csv
    predictors: [Seniority, Home, Time, Age, Records, Job, Assets, Amount, Price]
  rings:
    data: data/examples/trees/rings.csv

model:
  diabetes_tree: {method: classification_tree, table: pima, outcome: type, depth: 2}
  tennis_tree: {method: classification_tree, table: tennis, outcome: play, depth: 2}
  tennis_splits: {method: split_criteria, table: tennis, outcome: play, ordinal: [temperature]}
  penguin_splits: {method: split_criteria, table: penguins, outcome: species, predictors: [island, flipper_length_mm, sex]}
  drive_rules: {method: multiway_trees, table: cars, outcome: drv, predictors: [class, displ, hwy, year], depth: 2}
  house_values: {method: regression_tree, table: boston, outcome: medv}
  pruned: {method: prune_tree, table: credit, outcome: Status, min_gains: [0.001, 0.003, 0.01, 0.2]}
  penalized: {method: cost_complexity_tree, table: pima, outcome: type}
  regrown: {method: tree_instability, table: tumours, outcome: diagnosis}
  exact: {method: optimal_tree, table: gearboxes, outcome: am}
  vote: {method: majority_vote, table: pima, outcome: type}
  bagged: {method: bagged_trees, table: credit, outcome: Status, trees: 25}
  forest: {method: random_forest, table: pima, outcome: type, trees: 50}
  boosted: {method: adaboost, table: rings, outcome: ring}
