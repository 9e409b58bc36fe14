# yaml-language-server: $schema=../../workflow/schemas/study.schema.json
tables:
  digits:
    data: data/examples/common/digits.csv
    columns:
      digit: {type: category}
  diabetes:
    data: data/examples/regression/diabetes.csv
  wine:
    data: data/examples/common/wine.csv
  chicks:
    data: data/examples/chickweight.csv
    columns:
      weight: {unit: g}
      Chick: {type: category}
      Diet: {type: category}

eda:
  digit_codes: {method: autoencoder, table: digits, labels: digit, common_scale: true}
  wine_codes: {method: centroid_encoder, table: wine, outcome: cultivar}

model:
  five_epochs:
    method: multilayer_network
    table: digits
    outcome: digit
    common_scale: true
    hidden: [64]
    optimizer: sgd
    learning_rate: 0.3
    epochs: 5
    patience: null
  plateau:
    method: multilayer_network
    table: digits
    outcome: digit
    common_scale: true
    optimizer: sgd
    learning_rate: 0.2
    momentum: 0.9
    batch_size: 50
    decay_after: 4
    epochs: 35
    patience: null
  stopped: {method: multilayer_network, table: diabetes, outcome: progression, hidden: [64, 64], learning_rate: 0.001, patience: 30}
  convnet: {method: convolutional_network, table: digits, outcome: digit}
  growth: {method: recurrent_network, table: chicks, outcome: weight, group: Chick, order_by: Time, cell: simple}
  arithmetic: {method: handbook.deep_learning.calculus.network_arithmetic}
  layers: {method: handbook.deep_learning.layers.hidden_layers}
  remedies: {method: handbook.deep_learning.remedies.training_remedies, table: digits, outcome: digit}
  reuse: {method: handbook.deep_learning.reuse.head_starts, table: digits, outcome: digit}
  filters: {method: handbook.deep_learning.vision.image_layers}
  designs: {method: handbook.deep_learning.vision.image_architectures, table: digits, outcome: digit}
  cells: {method: handbook.deep_learning.memory.recurrent_cells}
  words: {method: handbook.deep_learning.language.toy_languages}
  scale: {method: handbook.deep_learning.deployment.beyond_one_machine, table: digits, outcome: digit}
