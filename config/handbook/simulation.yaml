# yaml-language-server: $schema=../../workflow/schemas/study.schema.json
tables:
  countries:
    data: data/examples/eda/countries.csv
    clean:
      - {derive: millions, as: population / 1000000}
      - {derive: ceiling, as: 10 ^ ceil(log10(millions))}
  customers:
    data: data/examples/simulation/customers.csv
  trips:
    data: data/examples/simulation/trips.csv
    columns:
      start: {type: date}

model:
  streaks: {method: handbook.simulation.sampling.streaks, shots: 133, chance: 0.45, length: 7, replications: 10000}
  inverse:
    method: handbook.simulation.sampling.inverse_transform
    rate: 5
    draws: 1000
    shares: [0.1, 0.3, 0.18, 0.16, 0.26]
  normals: {method: handbook.simulation.sampling.normal_pairs, pairs: 2000}
  directions: {method: handbook.simulation.sampling.directions, draws: 50000}
  rejection: {method: handbook.simulation.sampling.rejection, proposals: 3000}
  extremes: {method: handbook.simulation.sampling.resampled_extremes, sizes: [20, 100, 1000], samples: 1000, draws: 2000}
  mean_population: {method: importance_sampling, table: countries, column: millions, bound: ceiling, error: 25, draws: 100}
  lorenz: {method: handbook.simulation.systems.lorenz_attractor, duration: 80, transient: 20}
  bank: {method: handbook.simulation.operations.bank, arrival_rate: 0.7, mean_service: 2, servers: [2, 3]}
  observed_bank: {method: queue_simulation, table: customers, gap: gap, service: service, servers: [2, 3]}
  traffic: {method: handbook.simulation.systems.ring_road, cars: [12, 50], cells: 200, replications: 30}
  cascade:
    method: handbook.simulation.systems.care_cascade
    people: 1000
    years: 20
    usual: 0.1
    screening: 0.8
    replications: 40
  staffing:
    method: handbook.simulation.operations.staffing
    hourly: {Village: 12, Suburb: 27, Centre: 45}
    tellers: 9
    replications: 60
  bike_day:
    method: bike_share_simulation
    table: trips
    origin: origin
    destination: destination
    start: start
    minutes: minutes
    docks: {Hill: 16, Rail: 16, Park: 16, Campus: 16, Offices: 16}
    bikes: {Hill: 8, Rail: 8, Park: 8, Campus: 8, Offices: 8}
  bike_layout:
    method: bike_dock_allocation
    table: trips
    origin: origin
    destination: destination
    start: start
    minutes: minutes
    docks: {Hill: 16, Rail: 16, Park: 16, Campus: 16, Offices: 16}
    bikes: {Hill: 8, Rail: 8, Park: 8, Campus: 8, Offices: 8}
    fewest_docks: 8
    most_docks: 24
    truck_capacity: 10
    truck_minutes: 90
    stop_minutes: 15
    bike_minutes: 1
    hourly_cost: 60
