# yaml-language-server: $schema=../../workflow/schemas/study.schema.json
tables:
  streamed_cards:
    data: {path: data/examples/generalized-models/default.csv, stream: true}
    columns:
      balance: {type: number}
  cards:
    data: data/examples/generalized-models/default.csv
  countries:
    data: data/examples/eda/countries.csv
    columns:
      population: {unit: millions}
    clean:
      - {derive: population, as: population / 1000000}
  words:
    data: data/examples/distances/austen.csv
    clean:
      - apply: handbook.streaming.counting.one_word_per_row
        column: text
  digits:
    data: data/examples/common/digits.csv
    clean:
      - drop: [digit]
  bikes:
    data: data/examples/generalized-models/bikeshare.csv
    columns:
      temp: {label: Scaled temperature}

eda:
  balances: {method: streaming_moments, table: streamed_cards, column: balance, batch_rows: 1000}
  cancellation: {method: handbook.streaming.samples.cancellation, table: cards, column: balance}
  sampled_shares: {method: handbook.streaming.samples.sample_as_sketch}
  reservoirs: {method: handbook.streaming.samples.reservoir_rates}
  continents: {method: stream_sample, table: countries, columns: [continent, country], scheme: priority, amount: population, size: 40, batch_rows: 50}
  priorities: {method: handbook.streaming.samples.priority_trials, table: countries, amount: population, by: continent, size: 40}
  hashes: {method: handbook.streaming.counting.hash_families}
  audit: {method: handbook.streaming.counting.audit, table: words, column: word}
  common_words: {method: heavy_hitters, table: words, column: word, share: 0.015, epsilon: 0.005, batch_rows: 1000}
  least_counts: {method: sketch_counts, table: words, column: word, epsilon: 0.002, items: [the, her, sister, marriage, telephone]}
  signed_counts:
    method: sketch_counts
    table: words
    column: word
    sketch: count_sketch
    epsilon: 0.05
    items: [the, her, sister, marriage, telephone]
  vocabulary: {method: bloom_membership, table: words, column: word, capacity: 5000, items: [sister, marriage, telephone, railway]}
  bloom: {method: handbook.streaming.counting.bloom_rates}
  digit_directions: {method: streaming_svd, table: digits, rank: 3}
  digit_sketch: {method: streaming_svd, table: digits, rank: 3, sketch: frequent_directions, sketch_rows: 20}
  trials: {method: handbook.streaming.projections.low_rank_trials, table: digits}
  passages: {method: handbook.streaming.projections.sparse_sketches, table: words, column: word}

model:
  rides: {method: sketched_least_squares, table: bikes, outcome: bikers, predictors: [temp]}
