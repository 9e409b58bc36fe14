# yaml-language-server: $schema=../../workflow/schemas/study.schema.json
tables:
  airports_tsv:
    data: data/examples/data/airports.tsv
  airports_fixed:
    data: {path: data/examples/data/airports.fwf, widths: [8, 34, 9, 9, 12]}
  airports_excel:
    data: {path: data/examples/data/airports.xlsx, footer: 1}
  airports:
    data: data/examples/data/airports.csv
    clean:
      - {join: airports_tsv, by: &all [airport, name, latitude, altitude, zone], cardinality: one_to_one, unmatched: stop}
      - {join: airports_fixed, by: *all, cardinality: one_to_one, unmatched: stop}
      - {join: airports_excel, by: *all, cardinality: one_to_one, unmatched: stop}
  late_flights:
    data:
      database: sqlite:///data/examples/data/flights.sqlite
      query: >-
        SELECT carrier, flight, dest, dep_delay FROM flights
        WHERE origin = 'JFK' AND dep_delay > 90 ORDER BY dep_delay DESC
  airline_delays:
    data:
      database: sqlite:///data/examples/data/flights.sqlite
      query: >-
        SELECT name, COUNT(*) AS flights, COUNT(dep_delay) AS departed, ROUND(AVG(dep_delay), 1) AS mean_delay
        FROM flights JOIN airlines USING (carrier) GROUP BY name ORDER BY flights DESC
  airline_names:
    data: {path: data/examples/data/stores.json, records: pairs}
    clean:
      - rename: {key: carrier, value: airline}
  routes:
    data: {path: data/examples/data/stores.json, records: graph.links}
    clean:
      - rename: {source: route.from, target: route.to}
  documents:
    data: {path: data/examples/data/stores.json, records: documents}
    clean:
      - {join: airline_names, by: carrier}
      - {join: routes, by: [route.from, route.to]}
  served:
    data: {path: data/examples/data/stores.json, records: graph.links}
    clean:
      - rename: {target: airport}
      - {join: airports_excel, by: airport, unmatched: drop}
  billboard:
    data: data/examples/data/billboard.csv
  songs:
    data: data/examples/data/billboard.csv
    unique: [artist, track]
    clean:
      - drop: &weeks [wk1, wk2, wk3, wk4, wk5, wk6, wk7, wk8]
  ranks:
    data: data/examples/data/billboard.csv
    clean:
      - drop: entered
      - {lengthen: *weeks, names_to: week, values_to: rank}
      - {filter: not missing(rank), reason: Off the chart that week}
      - unique: [artist, track, week]
  customers_raw:
    data: data/examples/data/customers.csv
    columns:
      state: {type: text}
      income: {type: text}
      joined: {type: text}
  customers:
    data: {path: data/examples/data/customers.csv, date_format: "%d/%m/%Y"}
    columns:
      customer: {type: text}
      state: {type: text}
      plan: {levels: {1: basic, 2: plus, 3: premium}}
    clean:
      - apply: restudy.analyses.preparation.steps.extract_pattern
        column: state
        pattern: ^(?P<code>..)
        upper: true
        reason: Took the first two letters of state, in capitals
  ages:
    data: data/examples/data/customers.csv
    columns:
      state: {type: text}
      age: {replace: {"-34": 34}, missing: [999], range: [18, 110], outside: missing}
    clean:
      - {filter: not missing(age), reason: Age unknown}
  orders:
    data: data/examples/data/customers.csv
    columns:
      state: {type: text}
    clean:
      - {derive: month, as: month(joined)}
      - {derive: since_origin, as: "joined - '2018-12-31'"}
      - derive: weekday
        as: cut(since_origin % 7, [1, 2, 3, 4, 5, 6], ['Mon', 'Tue', 'Wed', 'Thu', 'Fri', 'Sat', 'Sun'])
      - {derive: days_active, as: last_order - joined}
  titanic:
    data: data/examples/data/titanic.csv
    columns:
      age: {unit: years}
    clean:
      - apply: restudy.analyses.preparation.steps.extract_pattern
        column: name
        pattern: '^(?P<surname>[^,]+), (?:(?P<title>Mrs?|Miss|Master)\b)?'
        reason: Split the name
      - {apply: restudy.analyses.preparation.steps.fill_gaps, column: title, value: other, reason: Any other title}
  air:
    data: &air {path: data/examples/data/air.csv, date_format: "%d %b %Y"}
    columns:
      ozone: {unit: ppb}
      temperature: {unit: °F}
  warm_days:
    data: *air
    clean:
      - {filter: temperature >= 80, reason: Below 80 °F}
      - {derive: breeze, as: "cut(wind, [7, 11], ['calm', 'light', 'fresh'])"}
      - {aggregate: {days: count(), measured: count(ozone), ozone: mean(ozone)}, by: breeze}
      - {derive: ozone, as: "round(ozone, 1)"}
  economy:
    data: data/examples/eda/economics.csv
    clean:
      - {filter: year(date) == 1973, reason: Another year}
      - {derive: month, as: month(date)}
      - drop: [date, psavert]
  months:
    data: *air
    clean:
      - {derive: month, as: month(date)}
      - {aggregate: {days: count(), measured: count(ozone), ozone: mean(ozone)}, by: month}
      - {derive: ozone, as: "round(ozone, 1)"}
      - {join: economy, by: month, cardinality: one_to_one, unmatched: stop}
  weather:
    data: data/examples/data/weather.csv
    columns:
      temperature: {unit: °F}
      wind: {unit: mph}
  weather_mended:
    data: data/examples/data/weather.csv
    columns:
      wind: {unit: mph, range: [0, 120], outside: missing}
  bodies:
    data: data/examples/data/davis.csv
    columns:
      height: {unit: cm}
      weight: {unit: kg}
  credit:
    data: data/examples/credit.csv
    outcome: Status
    positive: bad
  houses:
    data: data/examples/data/houses.csv
  fireplaces:
    data: data/examples/data/fireplaces.csv
  districts:
    data: data/examples/data/houses.csv
    clean:
      - {aggregate: {usual_frontage: median(frontage)}, by: district}
  houses_filled:
    data: data/examples/data/houses.csv
    columns:
      price: {unit: $}
    clean:
      - {join: fireplaces, by: house, cardinality: one_to_one}
      - {apply: &fill restudy.analyses.preparation.steps.fill_gaps, column: fireplaces, value: 0, reason: Not listed means none}
      - {apply: *fill, column: fireplace_grade, value: none, where: fireplaces == 0, reason: No fireplace to grade}
      - {apply: *fill, column: wiring, value: SBrkr, where: built > 1980, reason: New houses have circuit breakers}
      - {join: districts, by: district}
      - {apply: *fill, column: frontage, source: usual_frontage, reason: The district's median}
  heights:
    data: data/examples/data/heights.csv
    columns:
      height: {type: text}
      feet: {type: number}
      inch: {type: number}
      number: {type: number}
      inches: {label: Height, unit: in}
    clean:
      - apply: restudy.analyses.preparation.steps.extract_pattern
        column: height
        pattern: >-
          ^(?P<feet>\d) ?(?:'|ft|feet)(?: and)? ?(?P<inch>(?:1[01]|\d)(?:\.\d+)?)? ?(?:"|''|inches)?$
        reason: Read feet and inches
      - {apply: *fill, column: inch, value: 0, where: not missing(feet), reason: Whole feet}
      - apply: restudy.analyses.preparation.steps.extract_pattern
        column: height
        pattern: ^(?P<number>\d+(?:\.\d+)?) ?(?:cm|")?$
        reason: Read a single number
      - {filter: not missing(feet) or not missing(number), reason: Fits neither pattern}
      - {filter: missing(number) or not 4 < number < 7 or number == floor(number), reason: "Unclear, as 5.5 is"}
      - {derive: per_unit, as: 1 / 0.0254 if number < 2.2 else 12 if number <= 7 else 1 if number < 100 else 1 / 2.54}
      - {derive: inches, as: 12 * feet + inch if missing(number) else number * per_unit}
      - {filter: 54 <= inches <= 83, reason: Outside 54 to 83 inches}
      - drop: [feet, inch, number, per_unit]
  penguins:
    data: data/examples/eda/penguins.csv
    columns:
      body_mass_g: {label: body mass, unit: g}
      species: {label: species}
  wine:
    data: data/examples/data/wine.csv
    columns:
      cultivar: {label: cultivar}

eda:
  airport_rows: {method: preview_table, table: airports}
  api: {method: handbook.data.sources.paged_api, table: airports, key: airport}
  page: {method: handbook.data.sources.scraped_page}
  late: {method: preview_table, table: late_flights}
  delays: {method: preview_table, table: airline_delays, rows: 5}
  flattened: {method: preview_table, table: documents}
  printed:
    method: handbook.data.sources.pdf_and_picture
    table: airports
    line: Flight 1545 left Newark at 05:17 and flew 1400 miles.
    resolutions: [200, 40]
  trip: {method: handbook.data.demonstrations.round_trip, table: billboard, keys: [artist, track], stacked: *weeks}
  song_rows: {method: preview_table, table: songs, rows: 3}
  rank_rows: {method: preview_table, table: ranks, rows: 4}
  before: {method: preview_table, table: customers_raw, columns: [customer, income, plan, joined], rows: 3}
  after: {method: preview_table, table: customers, columns: [customer, income, plan, joined], rows: 3}
  spellings: {method: frequencies, table: customers, column: state, by: code}
  titles: {method: frequencies, table: titanic, column: title, by: survived}
  breezes: {method: preview_table, table: warm_days, largest: ozone}
  monthly: {method: preview_table, table: months}
  weather_rules:
    method: check_specification
    table: weather
    expect:
      time: {type: date, every: 1h}
      temperature: {type: number, unit: °F, range: [-20, 110]}
      wind: {unit: mph, range: [0, 120]}
      humidity: {range: [0, 100], most_missing: 0.05}
      pressure: {most_missing: 0.05}
  age_codes: {method: missing_code_audit, table: customers_raw, column: age, possible: [18, 110]}
  body_outliers: {method: outlier_policy, table: bodies, x: height, y: weight, possible: {height: [120, 230], weight: [30, 250]}}
  credit_gaps: {method: missingness_audit, table: credit, columns: [Status, Income, Assets, Debt, Age, Seniority]}
  house_gaps:
    method: sparse_dropping
    table: houses
    columns: [price, area, wiring, veneer, garage_built, frontage, fence, alley, pool]
    row_limit: 0.2
  fireplace_split: {method: handbook.data.demonstrations.split_on_absence, table: houses_filled, outcome: price, column: fireplace_grade}
  mass_fills: {method: compare_imputers, table: penguins, column: body_mass_g}
  rank_fills: {method: compare_margin_fills, table: billboard, columns: *weeks}
  ozone_line: {method: interpolate_series, table: air, time: date, column: ozone}
  mass_model:
    method: compare_imputers
    table: penguins
    column: body_mass_g
    using: &lengths [bill_length_mm, bill_depth_mm, flipper_length_mm]
  coverage: {method: handbook.data.demonstrations.imputation_coverage}
  nearest_fills: {method: neighbour_imputation, table: penguins, columns: [bill_length_mm, bill_depth_mm, flipper_length_mm, body_mass_g]}
  height_bins: {method: histogram, table: heights, column: inches, bins: [29]}
  species_codes: {method: indicator_coding, table: penguins, column: species, beside: *lengths}
  scalings: {method: compare_scalings, table: wine, by: cultivar, columns: &few [alcohol, flavanoids, color_intensity, hue, proline]}
  pitfalls: {method: handbook.data.demonstrations.scaling_pitfalls, table: wine, columns: *few}
  units:
    method: unit_sensitivity
    table: wine
    outcome: alcohol
    predictors: [malic_acid, ash, magnesium, total_phenols, flavanoids, color_intensity, hue, od_ratio, proline]
    column: proline
    factor: 0.001
    by: cultivar
  age_bins: {method: quantile_bins, table: titanic, column: age}
  ozone_degrees: {method: compare_polynomial_degrees, table: air, outcome: ozone, predictors: [sunlight, wind, temperature], highest: 5}
  rings: {method: handbook.data.demonstrations.rings_made_separable}
  dates: {method: preview_table, table: orders, columns: [joined, last_order, month, weekday, since_origin, days_active], rows: 4}
  windows: {method: sliding_windows, table: air, time: date, column: temperature}
  samples: {method: compare_sampling_designs, table: penguins, column: body_mass_g, size: 120, by: species}
  biases: {method: handbook.data.demonstrations.sampling_biases}

inference:
  default_risk: {method: regression, table: credit, formula: Status ~ log(Income) + log1p(Seniority) + Records, imputations: 20}
