# yaml-language-server: $schema=../../workflow/schemas/study.schema.json
tables:
  complex:
    data: data/examples/topology/complex.csv
  nottingham:
    data: data/examples/regression/nottingham.csv
    clean:
      - {apply: handbook.topology.samples.with_season_before, column: temperature}
  roads:
    data: data/examples/topology/roads.csv
  volcano:
    data: data/examples/eda/volcano.csv
    columns:
      x: {unit: m}
      y: {unit: m}
      height: {unit: m}

eda:
  small_complex: {method: simplicial_homology, table: complex, columns: [first, second, third]}
  surfaces: {method: handbook.topology.exact.known_surfaces}
  small_sets: {method: handbook.topology.exact.small_point_sets}
  shapes: {method: handbook.topology.sampled.noisy_shapes}
  seasons: {method: persistent_homology, table: nottingham, columns: [temperature, season_before]}
  cities: {method: persistent_homology, table: roads, layout: distances, field: 2}
  glued: {method: handbook.topology.sampled.spaces_without_coordinates}
  crater: {method: sublevel_persistence, table: volcano, value: height, x: x, y: y, levels: [120, 140, 160, 180]}
  decades: {method: compare_persistence_diagrams, table: nottingham, columns: [temperature, season_before], by: period}
  noise: {method: handbook.topology.stability.noise_and_outliers}
  vectors: {method: handbook.topology.applications.diagrams_as_vectors}
  patches: {method: handbook.topology.applications.image_patches}
  fractals: {method: handbook.topology.sampled.fractal_dimension}
  flock: {method: handbook.topology.applications.flock}
