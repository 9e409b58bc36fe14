# yaml-language-server: $schema=../../workflow/schemas/study.schema.json
tables:
  plants:
    data: data/examples/decisions/plants.csv
  clinic:
    data: data/examples/decisions/clinic.csv
  pima:
    data: data/examples/decisions/pima.csv
    outcome: diabetes
    columns:
      glucose: {label: Glucose, unit: mg/dl}
  risks:
    data: data/examples/decisions/risks.csv
  shop:
    data: data/examples/decisions/shop.csv
  products:
    data: data/examples/decisions/products.csv

eda: {}

model: {}

inference:
  plant_size:
    method: decision_sensitivity
    table: plants
    decision: plan
    scenario: demand
    payoff: profit
    probability: probability
    vary: high
  clinic_changes:
    method: queue_what_if
    table: clinic
    option: change
    servers: nurses
    arrival_gap: minutes_between_arrivals
    service_time: minutes_per_visit
    cost: daily_cost
    waiting_cost: 0.5
    customers: 60
    runs: 80
  costly_misses: {method: cost_sensitive_cutoff, table: pima, score: glucose, miss_costs: [1, 2, 5]}
  triage: {method: triage_cutoffs, table: pima, score: glucose, budget: 0.25}
  pools: {method: pooled_testing, table: risks, risk: risk}
  restock:
    method: markov_decision_process
    table: shop
    state: stock
    action: order
    next_state: next_stock
    probability: probability
    reward: profit
    horizon: 12
    start: 0
  policies:
    method: policy_classes
    table: shop
    state: stock
    action: order
    next_state: next_stock
    probability: probability
    reward: profit
    horizon: 12
    start: 0
  wear: {method: handbook.decisions.control.hidden_wear, threshold: 0.6}
  dose: {method: handbook.decisions.control.optimal_dose, pieces: 20}
  lock: {method: handbook.decisions.revenue.fare_lock}
  shelf: {method: best_assortment, table: products, product: product, profit: profit, utility: utility, limit: 2, margin: margin}
  seats: {method: handbook.decisions.revenue.two_legs}
