# yaml-language-server: $schema=../../workflow/schemas/study.schema.json
tables:
  wine:
    data: data/examples/common/wine.csv
    outcome: cultivar
    columns:
      od280_od315_of_diluted_wines: {label: OD280/OD315}
  iris: {data: data/examples/common/iris.csv, outcome: species}
  tumours: {data: data/examples/common/breast_cancer.csv}
  penguins: {data: data/examples/eda/penguins.csv}
  geyser:
    data: data/examples/eda/faithful.csv
    columns:
      eruptions: {label: Eruption, unit: min}
  animals: {data: data/examples/clustering/animals.csv, id: animal}
  crescents: {data: data/examples/clustering/crescents.csv}
  rings: {data: data/examples/clustering/rings.csv}
  uneven: {data: data/examples/clustering/uneven.csv}
  events: {data: data/examples/clustering/events.csv}
  subspaces: {data: data/examples/clustering/subspaces.csv}
  distractors: {data: data/examples/clustering/distractors.csv}
  rankings: {data: data/examples/clustering/rankings.csv}
  prose:
    data: data/examples/clustering/prose.csv
    columns:
      text: {type: text}
  colleges:
    data: data/examples/clustering/scorecard.csv
    columns:
      degree: {label: the main degree awarded, levels: [certificate, associate, bachelor]}
    clean:
      - {derive: log_earnings, as: log(earnings_2014)}
      - {derive: share_working, as: working_2014 / (working_2014 + not_working_2014)}
      - {derive: log_cohort, as: log(working_2014 + not_working_2014)}

eda:
  wine_means: {method: cluster, table: wine, algorithm: k_means, k: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12], by: cultivar}
  cells: {method: handbook.clustering.geometry.voronoi}
  costs: {method: handbook.clustering.centres.objectives, table: iris, columns: [petal_length, sepal_width]}
  lloyd: {method: handbook.clustering.centres.lloyd_rounds, table: iris, columns: [petal_length, sepal_width], k: 3}
  starts: {method: handbook.clustering.centres.starts}
  wine_ward: {method: cluster, table: wine, algorithm: ward, k: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12]}
  wine_compared:
    method: compare_clusterings
    table: wine
    candidates:
      three: {algorithm: k_means, k: 3}
      four: {algorithm: k_means, k: 4, starts: 300}
      ward: {algorithm: ward, k: 3}
  cover: {method: handbook.clustering.centres.farthest_first}
  pull: {method: handbook.clustering.centres.pull_of_outliers}
  penguin_medoids:
    method: cluster
    table: penguins
    algorithm: pam
    columns: [bill_length_mm, bill_depth_mm, flipper_length_mm, body_mass_g, sex]
    missing: keep
  searches:
    method: handbook.clustering.centres.medoid_searches
    table: tumours
    columns: [worst_area, worst_smoothness, mean_texture]
    k: 3
  nested:
    method: compare_clusterings
    table: rings
    columns: [x, y]
    by: planted
    candidates:
      k_means: {algorithm: k_means, k: 2}
      kernel: {algorithm: kernel_k_means, k: 2, bandwidth: 1}
      spectral: {algorithm: spectral, k: 2}
      single_linkage: {algorithm: single, k: 2}
  five_points:
    method: handbook.clustering.steps.merges
    distances: [4.03, 0.71, 1.80, 3.91, 4.72, 5.10, 1.41, 1.80, 4.61, 4.47]
  wine_trees: {method: cluster_trees, table: wine, linkages: [ward, single, complete, average, centroid, diana], k: 3}
  animal_key: {method: cluster, table: animals, algorithm: mona, k: 4, distance: manhattan, resamples: 0}
  em: {method: handbook.clustering.steps.em_rounds, table: geyser, column: eruptions, means: [3.0, 3.5]}
  wine_mixture: {method: cluster, table: wine, algorithm: gaussian_mixture, k: [1, 2, 3, 4, 5], scale: none, by: cultivar}
  diagnoses:
    method: compare_clusterings
    table: tumours
    columns: [worst_area, worst_smoothness, mean_texture]
    by: diagnosis
    candidates:
      two_components: {algorithm: gaussian_mixture, k: 2, families: [VVI]}
      three_components: {algorithm: gaussian_mixture, k: 3, families: [VVI]}
      two_means: {algorithm: k_means, k: 2}
      three_means: {algorithm: k_means, k: 3}
  soft: {method: cluster, table: iris, algorithm: fuzzy, k: 3, starts: 5}
  stolen: {method: handbook.clustering.geometry.stolen_areas}
  dense: {method: cluster, table: iris, algorithm: dbscan, scale: none, radius: 0.5, by: species}
  radii:
    method: compare_clusterings
    table: crescents
    columns: [x, y]
    scale: none
    candidates:
      k_means: {algorithm: k_means, k: 2}
      middle_radius: {algorithm: dbscan, radius: 0.15, min_points: 5}
      small_radius: {algorithm: dbscan, radius: 0.07, min_points: 5}
      large_radius: {algorithm: dbscan, radius: 0.4, min_points: 5}
      at_the_knee: {algorithm: dbscan}
      more_points: {algorithm: dbscan, radius: 0.15, min_points: 15}
  densities:
    method: compare_clusterings
    table: uneven
    columns: [x, y]
    scale: none
    candidates:
      small_radius: {algorithm: dbscan, radius: 0.15, min_points: 10}
      large_radius: {algorithm: dbscan, radius: 1, min_points: 10}
      HDBSCAN: {algorithm: hdbscan}
  outbreaks: {method: cluster_events, table: events, x: east, y: north, time: day, radius: 0.6, period: 6}
  shifts: {method: handbook.clustering.steps.shifting}
  fiedler: {method: handbook.clustering.geometry.graph_cuts}
  grid_cells: {method: cluster, table: subspaces, algorithm: clique, by: planted, resamples: 0}
  subsets: {method: cluster, table: subspaces, algorithm: cosa, k: 3, by: planted, resamples: 0}
  selection: {method: select_cluster_columns, table: distractors}
  tastes: {method: cluster_rankings, table: rankings, choices: [first, second, third]}
  iris_validation: {method: validate_clusterings, table: iris, algorithms: [average, pam], most: 4}
  validation: {method: validate_clusterings, table: wine, algorithms: [average, k_means, diana, pam, clara], most: 20}
  wine_outliers: {method: outlier_scores, table: wine, k: 3}
  strays: {method: outlier_scores, table: uneven, columns: [x, y], scale: none, share: 0.02}
  pruning: {method: prune_outliers, table: uneven, columns: [x, y], scale: none, k: 3}
  authors: {method: cluster_by_style, table: prose, text: text, name: sample, k: 3}
  college_options:
    method: compare_clusterings
    table: colleges
    columns: [log_earnings, share_working, log_cohort]
    candidates:
      k_means: {algorithm: k_means, k: 2}
      ward: {algorithm: ward, k: 2}
      mixture: {algorithm: gaussian_mixture, k: 2}
      DBSCAN: {algorithm: dbscan}
  college_groups:
    method: cluster
    table: colleges
    id: institution
    columns: [log_earnings, share_working, log_cohort]
    by: degree
