# yaml-language-server: $schema=../../workflow/schemas/study.schema.json
tables:
  clinic:
    data: data/examples/model-selection/pima_training.csv
    outcome: type
    columns: &pima
      type: {label: Diabetes}
      npreg: {label: Pregnancies}
      glu: {label: Glucose}
      bp: {label: Blood pressure}
      skin: {label: Skin fold}
      bmi: {label: BMI}
      ped: {label: Family history}
  later_patients: {data: data/examples/model-selection/pima_new.csv, outcome: type, columns: *pima}
  loans: {data: data/examples/credit.csv, outcome: Status, positive: good}
  complete_loans:
    data: data/examples/credit.csv
    outcome: Status
    positive: good
    clean:
      - {filter: Income > 0 and Assets >= 0, reason: Income or assets unknown}
      - {derive: Income, as: log(Income)}
      - {derive: Assets, as: log1p(Assets)}
  cards: {data: data/examples/model-selection/default.csv, outcome: default}
  towns:
    data: data/examples/model-selection/boston.csv
    outcome: medv
    columns:
      medv: {label: Home value}
      chas: {type: number}
  river_towns:
    data: data/examples/model-selection/boston.csv
    outcome: medv
    columns:
      medv: {label: Home value}
    clean:
      - {filter: chas == 1, reason: Not on the river}
  cars:
    data: data/examples/regression/auto.csv
    outcome: mpg
    columns:
      mpg: {label: Economy, unit: mpg}
  braking: {data: data/examples/regression/braking.csv, outcome: dist}
  diabetes: {data: data/examples/regression/diabetes.csv, outcome: progression}
  older_patients:
    data: data/examples/regression/diabetes.csv
    outcome: progression
    clean:
      - {filter: age >= 50, reason: Under 50}
  sun: {data: data/examples/generalized-models/sunspots.csv, outcome: sunspots, predictors: [year]}
  galton: {data: data/examples/eda/galton.csv, columns: {family: {type: text}}}
  tumours: {data: data/examples/common/breast_cancer.csv, outcome: diagnosis}
  digits:
    data: data/examples/common/digits.csv
    outcome: digit
    columns:
      digit: {type: category}
  artworks:
    data: data/examples/eda/tate.csv
    columns:
      title: {type: text}
    clean:
      - {apply: handbook.model_selection.with_length, column: title}
  words: {data: data/examples/model-selection/word_vectors.csv}
  lectures: {data: data/examples/model-selection/lectures.csv}
  club: {data: data/examples/model-selection/club.csv}

eda: {}

model:
  screening: {method: compare, table: clinic, candidates: [splines], keep: 5}
  new_patients: {method: apply_model, uses: screening, table: later_patients}
  losses: {method: handbook.model_selection.losses_and_an_outlier, table: braking, x: speed, above: 40}
  leak: {method: handbook.model_selection.leak_on_noise}
  lending:
    method: compare
    table: loans
    candidates: [splines, sklearn.naive_bayes.GaussianNB]
    subgroups: [Job]
  degree_holdout:
    method: repeated_holdout
    table: cars
    candidate:
      estimator: sklearn.pipeline.Pipeline
      parameters:
        steps:
          - [powers, {estimator: sklearn.preprocessing.PolynomialFeatures}]
          - [line, {estimator: sklearn.linear_model.LinearRegression}]
      search: {powers__degree: [1, 2, 3, 5]}
  penalty_holdout:
    method: repeated_holdout
    table: clinic
    held_out: 0.3
    candidate: {estimator: sklearn.linear_model.LogisticRegression, search: {alpha: [0.1, 10, 1000]}}
  strata: {method: stratified_shares, table: cards}
  folds: {method: handbook.model_selection.fold_counts, table: older_patients}
  out_of_bag: {method: compare, table: diabetes, candidates: [neighbours], resampling: bootstrap, repeats: 10}
  forward: {method: compare, table: sun, candidates: [neighbours], order_by: year}
  shuffled: {method: compare, table: sun, candidates: [neighbours]}
  overfit: {method: overfitting_curve, table: cars, x: horsepower}
  tradeoff: {method: handbook.model_selection.bias_and_variance}
  criteria:
    method: information_criteria
    table: galton
    family: binomial
    formulas: [sex ~ 1, sex ~ height, sex ~ height + father, sex ~ height + father + mother, sex ~ height + father + mother + nkids]
  mixtures: {method: mixture_bic_curves, table: tumours, columns: [worst_area, worst_smoothness, mean_texture], most: 4}
  tuned:
    method: compare
    table: diabetes
    folds: 8
    choose: lasso_1
    candidates:
      - name: lasso_1
        estimator: sklearn.linear_model.Lasso
        search: &penalties {alpha: {low: 0.05, high: 30.0, log: true, steps: 20}}
      - {name: lasso_2, estimator: sklearn.linear_model.Lasso, search: *penalties, tuning: random, patience: 5}
      - {name: lasso_3, estimator: sklearn.linear_model.Lasso, search: *penalties, tuning: adaptive}
      - {name: lasso_4, estimator: sklearn.linear_model.Lasso, search: *penalties, tuning: bayesian, trials: 9}
  filters: {method: filter_selection, table: towns}
  steps: {method: stepwise_selection, table: towns}
  subsets: {method: best_subset_selection, table: towns}
  program: {method: integer_subset_selection, table: river_towns, predictors: [crim, nox, rm, age, dis, ptratio, lstat]}
  embedded: {method: embedded_selection, table: towns}
  defaults: {method: compare, table: cards, candidates: [linear], threshold: 0.5}
  ten_digits: {method: compare, table: digits, candidates: [linear], keep: 12, folds: 2}
  rivals: {method: model_multiplicity, table: tumours}
  refused: {method: outliers_by_group, table: complete_loans, predictors: [Seniority, Age, Income, Assets, Amount], by: Job, clusters: 10}
  belonging: {method: cluster_assignment_stability, table: later_patients, columns: [glu, bp, bmi, age]}
  newcomer: {method: newcomer_in_hierarchy, table: later_patients, newcomer: {glu: 190, bmi: 21, age: 22}}
  shortlists: {method: representation_sensitivity, table: artworks, column: title, by: length, query: portrait of the artist as a young woman}
  occupations:
    method: embedding_bias
    table: words
    word: word
    groups:
      female: [she, her, woman, girl, mother, daughter, sister]
      male: [he, him, man, boy, father, son, brother]
    targets: [nurse, secretary, librarian, teacher, dancer, cook, lawyer, doctor, scientist, programmer, engineer, pilot, mechanic, carpenter]
  tail: {method: long_tail_coverage, table: lectures, item: lecturer, user: student}
  trust:
    method: trust_seed_sensitivity
    table: club
    source: source
    target: target
    trusted: {instructor: [m1], president: [m34], both: [m1, m34]}
    spam: [spam, farm1, farm2, farm3, farm4, farm5, farm6]
    flag_above: 0.7

inference: {}
