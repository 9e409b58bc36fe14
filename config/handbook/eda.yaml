# yaml-language-server: $schema=../../workflow/schemas/study.schema.json
tables:
  penguins:
    data: data/examples/eda/penguins.csv
    columns:
      bill_length_mm: {label: Bill length, unit: mm}
      bill_depth_mm: {label: Bill depth, unit: mm}
      flipper_length_mm: {label: Flipper length, unit: mm}
      body_mass_g: {label: Body mass, unit: g}
    clean:
      - apply: handbook.eda.with_clusters
        columns: [bill_length_mm, bill_depth_mm, flipper_length_mm]
        radius: 0.45
  galton:
    data: data/examples/eda/galton.csv
    columns:
      family: {type: text}
      father: {label: Father's height, unit: in}
  geyser:
    data: data/examples/eda/faithful.csv
    columns:
      eruptions: {label: Eruption, unit: min}
      waiting: {label: Wait, unit: min}
  cars:
    data: data/examples/eda/mpg.csv
    columns:
      displ: {label: Displacement, unit: l}
      hwy: {label: Highway economy, unit: mpg}
      cty: {label: City economy, unit: mpg}
      cyl: {label: Cylinders}
      drv: {label: Drive, levels: {f: front, r: rear, 4: four-wheel}}
  economy:
    data: data/examples/eda/economics.csv
    columns:
      unemploy: {label: US unemployed, unit: thousands}
  countries:
    data: data/examples/eda/countries.csv
  alcohol:
    data: data/examples/eda/alcohol.csv
    columns:
      country:
        replace:
          Bosnia and Herzegovina: Bosnia and Herz.
          Central African Republic: Central African Rep.
          Congo [DRC]: Dem. Rep. Congo
          Congo [Republic]: Congo
          Czech Republic: Czechia
          Dominican Republic: Dominican Rep.
          Equatorial Guinea: Eq. Guinea
          Macedonia [FYROM]: North Macedonia
          Myanmar [Burma]: Myanmar
          Solomon Islands: Solomon Is.
          Swaziland: eSwatini
          United States: United States of America
      alcohol_2005: {label: Alcohol in 2005, unit: l per adult}
      alcohol_2008: {label: Alcohol in 2008, unit: l per adult}
    clean:
      - {filter: "year in [2005, 2008]", reason: Another year than 2005 or 2008}
      - {widen: alcohol, names_from: year, by: country}
      - {join: countries, by: country, cardinality: one_to_one, unmatched: drop, reason: Too small for the map}
  volcano:
    data: data/examples/eda/volcano.csv
    columns:
      x: {unit: m}
      y: {unit: m}
      height: {unit: m}
  digits:
    data: data/examples/common/digits.csv
  artworks:
    data: data/examples/eda/tate.csv
    columns:
      title: {type: text, label: the titles of Tate's artworks}
  batting:
    data: data/examples/eda/batting.csv

eda:
  country_summary:
    method: describe
    table: alcohol
    outcome: alcohol_2008
    weights: population
    columns: [alcohol_2008, population, continent]
  alcohol_quartiles: {method: empirical_cdf, table: alcohol, column: alcohol_2008}
  species_by_island: {method: frequencies, table: penguins, column: species, by: island}
  car_classes: {method: frequencies, table: cars, column: class, pie: true}
  eruption_bins: {method: histogram, table: geyser, column: eruptions, bins: [2, 14, 70]}
  alcohol_stems: {method: stem_and_leaf, table: alcohol, column: alcohol_2008}
  coin_dots: {method: handbook.eda.dot_plot_of_heads}
  eruption_density: {method: kernel_density, table: geyser, columns: [eruptions], scales: [0.1, 1, 4]}
  geyser_density: {method: kernel_density, table: geyser, columns: [eruptions, waiting], scales: [0.4, 1, 3]}
  normal_steps: {method: handbook.eda.cdf_against_truth, sizes: [10, 100, 1000]}
  economy_boxes: {method: box_plot, table: cars, column: hwy, by: drv}
  mass_violins: {method: violin_plot, table: penguins, column: body_mass_g, by: species}
  heights: {method: qq_plot, table: galton, columns: [father]}
  populations: {method: qq_plot, table: countries, columns: [population]}
  bills: {method: scatter_plot, table: penguins, x: bill_length_mm, y: bill_depth_mm, by: species}
  tied_economy: {method: scatter_plot, table: cars, x: cty, y: hwy, jitter: true, curve: false}
  unemployment: {method: line_chart, table: economy, time: date, column: unemploy}
  penguin_pairs: {method: scatter_matrix, table: penguins, columns: [bill_length_mm, bill_depth_mm, flipper_length_mm]}
  cluster_pairs:
    method: scatter_matrix
    table: penguins
    columns: [bill_length_mm, bill_depth_mm, flipper_length_mm]
    by: cluster
  engines: {method: correlations, table: cars, outcome: hwy, columns: [displ, cyl, year]}
  parabola: {method: handbook.eda.uncorrelated_but_related}
  terrain: {method: heat_map, table: volcano, x: x, y: y, column: height}
  handwriting: {method: image_grid, table: digits, labels: digit}
  alcohol_map:
    method: choropleth
    table: alcohol
    region: country
    column: alcohol_2008
    boundaries: data/examples/eda/countries.geojson
  title_cloud: {method: word_cloud, table: artworks, column: title}
  title_ranks: {method: rank_frequency, table: artworks, column: title}
  layers: {method: layered_plot, table: cars, x: displ, y: hwy, colour: drv, facet: year}
  hover: {method: interactive_scatter, table: cars, x: displ, y: hwy, by: drv, hover: [manufacturer, model]}
  tricks: {method: handbook.eda.misleading_charts, table: economy, time: date, column: unemploy}
  averages: {method: stratified_rates, table: batting, events: hits, trials: at_bats, by: player, within: season}
  alcohol_bins: {method: histogram, table: alcohol, column: alcohol_2008, bins: [10]}
  continents: {method: violin_plot, table: alcohol, column: alcohol_2008, by: continent}
  alcohol_change:
    method: scatter_plot
    table: alcohol
    x: alcohol_2005
    y: alcohol_2008
    by: continent
    size: population
    curve: false
