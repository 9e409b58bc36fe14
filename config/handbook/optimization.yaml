# yaml-language-server: $schema=../../workflow/schemas/study.schema.json
tables:
  products: {data: data/examples/optimization/products.csv}
  workshop: {data: data/examples/optimization/workshop.csv}
  budget: {data: data/examples/optimization/budget.csv}
  lanes: {data: data/examples/optimization/lanes.csv}
  projects: {data: data/examples/optimization/projects.csv}
  stops: {data: data/examples/optimization/stops.csv}
  generators: {data: data/examples/optimization/generators.csv}

model:
  product_mix: {method: linear_programme, table: products, variables: [x1, x2]}
  lp_paths: {method: handbook.optimization.linear.linear_paths}
  shipments:
    {method: transportation_plan, table: lanes, source: factory, destination: market, cost: cost, supply: supply, demand: demand}
  images: {method: handbook.optimization.applications.images}
  furniture:
    method: linear_programme
    table: workshop
    variables: [chairs, tables, shelves, line_b, jig]
    integer: [chairs, tables, shelves]
    binary: [line_b, jig]
  integer_paths: {method: handbook.optimization.linear.integer_paths}
  funding: {method: knapsack_selection, table: projects, item: project, value: benefit, size: cost, capacity: 50}
  allocation: {method: convex_programme, table: budget, variables: [north, south, west]}
  convex: {method: handbook.optimization.convex.convex_programmes}
  fixed_steps: {method: handbook.optimization.descent.fixed_steps}
  line_searches: {method: handbook.optimization.descent.line_searches}
  fitting: {method: handbook.optimization.descent.fitting_by_descent}
  kinks: {method: handbook.optimization.convex.kinked_objectives}
  heuristics: {method: handbook.optimization.search.heuristics}
  deliveries:
    {method: vehicle_routes, table: stops, stop: stop, x: east, y: north, demand: demand, depot: Depot, vehicles: 3, capacity: 10}
  random_demand: {method: handbook.optimization.search.random_demand}
  routing_race: {method: handbook.optimization.search.routing_race}
  known_day:
    method: unit_commitment
    table: generators
    generator: generator
    demand: &demand [142, 165, 152, 140, 138, 152, 204, 191, 193, 200, 207, 214,
                     199, 202, 211, 239, 248, 342, 345, 317, 209, 199, 184, 175]
  three_days:
    method: unit_commitment
    table: generators
    generator: generator
    demand: *demand
    demand_scenarios: [[0.9, 0.25], [1, 0.5], [1.1, 0.25]]
    penalty: 60
    find_penalty: true
  nine_days:
    method: unit_commitment
    table: generators
    generator: generator
    demand: *demand
    demand_scenarios: [[0.9, 0.25], [1, 0.5], [1.1, 0.25]]
    supply_scenarios: [[0.85, 0.3], [1, 0.5], [1.1, 0.2]]
    uncertain: [G3, G4]
    penalty: 60
  stress: {method: handbook.optimization.grid.stress_test, table: generators, demand: *demand}
  day_ahead: {method: handbook.optimization.grid.day_ahead, table: generators, demand: *demand}
  worst_cases: {method: handbook.optimization.applications.worst_cases}
