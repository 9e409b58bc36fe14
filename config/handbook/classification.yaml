# yaml-language-server: $schema=../../workflow/schemas/study.schema.json
tables:
  wine:
    data: data/examples/common/wine.csv
    outcome: cultivar
    columns:
      cultivar: {levels: {class_0: first, class_1: second, class_2: third}}
      color_intensity: {label: Colour intensity}
  tumours:
    data: data/examples/common/breast_cancer.csv
    outcome: diagnosis
    positive: malignant
  iris:
    data: data/examples/common/iris.csv
    outcome: species
  apart:
    data: data/examples/common/iris.csv
    outcome: species
    predictors: [sepal_length, sepal_width]
    columns:
      sepal_length: {unit: cm}
      sepal_width: {unit: cm}
    clean:
      - {filter: "species != 'virginica'", reason: Two species that a line separates}
  overlapping:
    data: data/examples/common/iris.csv
    outcome: species
    predictors: [petal_length, petal_width]
    columns:
      petal_length: {unit: cm}
      petal_width: {unit: cm}
    clean:
      - {filter: "species != 'setosa'", reason: Two species that overlap}
  digits:
    data: data/examples/common/digits.csv
    outcome: digit
    clean:
      - {filter: "digit in [3, 8]", reason: Two digits that look alike}
  notes:
    data: data/examples/classification/notes.csv
    outcome: condition
  spam:
    data: data/examples/classification/spam.csv
    outcome: spam
    columns:
      dollar: {label: Dollar sign}
      exclamation: {label: Exclamation mark}
      money: {label: “money”}
      thousands: {label: “000”}
      make: {label: “make”}
  credit:
    data: data/examples/credit.csv
    outcome: Status
  rings:
    data: data/examples/classification/rings.csv
    outcome: ring
  moons:
    data: data/examples/classification/moons.csv
    outcome: moon
  cards:
    data: data/examples/classification/default.csv
    outcome: default
    columns:
      balance: {label: Card balance, unit: $}
      income: {unit: $}

model:
  halfspaces: {method: handbook.classification.halfspaces}
  wine_regions:
    method: classifier_regions
    table: wine
    predictors: [alcohol, flavanoids]
    classifiers: [least_squares, logistic, neighbours]
  losses: {method: handbook.classification.surrogate_losses}
  hinges: {method: hinge_classifiers, table: tumours, predictors: [mean_radius, mean_texture, mean_smoothness]}
  penalties: {method: penalized_classifier, table: tumours}
  cultivars: {method: one_versus_rest, table: wine, predictors: [alcohol, flavanoids]}
  perceptron: {method: perceptron_classifier, table: apart}
  exclusive_or: {method: handbook.classification.exclusive_or}
  votes: {method: nearest_neighbour_classifier, table: tumours}
  keywords: {method: naive_bayes_text, table: notes, column: words, document: insulin diabetes breath}
  spam_signs: {method: naive_bayes_classifier, table: spam, features: presence}
  loans: {method: naive_bayes_classifier, table: credit, features: binned, predictors: [Records, Job, Seniority, Amount]}
  wine_bayes: {method: naive_bayes_classifier, table: wine, predictors: [alcohol, flavanoids]}
  optimum: {method: handbook.classification.approach_to_bayes}
  fisher: {method: discriminant_projection, table: iris}
  straight: {method: classifier_regions, table: iris, predictors: [sepal_length, petal_width], classifiers: [lda]}
  discriminants: {method: classifier_regions, table: wine, predictors: [flavanoids, color_intensity], classifiers: [lda, qda]}
  hard_margin: {method: linear_svm, table: apart}
  soft_margin: {method: linear_svm, table: overlapping, costs: [0.05, 100]}
  dual: {method: svm_dual, table: overlapping, cost: 1}
  sparse: {method: penalized_classifier, table: digits, model: svm, coordinates: 20}
  lifting: {method: handbook.classification.kernel_trick}
  kernels: {method: kernel_svm, table: moons, widths: [3, 0.7, 0.1]}
  descent: {method: kernel_svm_descent, table: moons, width: 0.7}
  counters: {method: kernel_perceptron, table: rings}
  curved_odds: {method: classifier_regions, table: moons, classifiers: [logistic, kernel_logistic], contours: true}
  cosines: {method: random_kernel_features, table: rings}
  rebalancing: {method: rebalanced_classifier, table: cards}
