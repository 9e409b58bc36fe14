# yaml-language-server: $schema=../../workflow/schemas/study.schema.json
tables:
  equations:
    data: data/examples/linear-algebra/equations.csv
  symmetric:
    data: data/examples/linear-algebra/symmetric.csv
  films:
    data: data/examples/linear-algebra/films.csv
  longley:
    data: data/examples/linear-algebra/longley.csv
  braking:
    data: data/examples/regression/braking.csv
  irises:
    data: data/examples/common/iris.csv
    clean:
      - {filter: "species in ['versicolor', 'virginica']", reason: A third species}

eda:
  basics: {method: handbook.linear_algebra.arithmetic.basic_operations}
  cost: {method: handbook.linear_algebra.arithmetic.computing_cost}
  precision: {method: handbook.linear_algebra.round_off.finite_precision}
  elimination: {method: handbook.linear_algebra.solving.elimination_steps}
  system: {method: solve_linear_system, table: equations, columns: [x1, x2, x3], right_side: b}
  lu: {method: factorize_matrix, table: symmetric, columns: [x1, x2, x3], factorization: lu}
  sparse: {method: handbook.linear_algebra.solving.sparse_systems}
  definite: {method: handbook.linear_algebra.solving.definite_systems, table: braking, x: speed, y: dist}
  film_rank: {method: matrix_rank_and_norms, table: films, columns: [Alice, Bob, Cori, Derek, Eric, Fay]}
  bases: {method: handbook.linear_algebra.bases.orthonormal_bases}
  employment:
    method: least_squares_solution
    table: longley
    columns: [deflator, gnp, unemployed, armed_forces, population, year]
    right_side: employed
    intercept: true
  eigen: {method: matrix_eigenvalues, table: symmetric, columns: [x1, x2, x3]}
  spectra: {method: handbook.linear_algebra.spectra.eigenvalue_facts}
  iterations: {method: handbook.linear_algebra.spectra.eigenvalue_iterations}
  svd: {method: handbook.linear_algebra.bases.rotate_stretch_rotate}
  shortest: {method: least_squares_solution, table: films, columns: [Bob, Cori, Eric, Fay], right_side: Derek, solver: svd}
  reduced:
    method: approximate_matrix
    table: films
    columns: [Alice, Bob, Cori, Derek, Eric, Fay]
    rank: 3
    unit_columns: true
  newcomer:
    method: recommend_items
    table: films
    item: film
    columns: [Alice, Bob, Cori, Derek, Eric, Fay]
    liked: [Godzilla, JFK, Macbeth]
    rank: 3
  angles:
    method: column_space_angles
    table: irises
    first: [sepal_length, sepal_width]
    second: [petal_length, petal_width]
    centre: true
  species:
    method: generalized_singular_values
    table: irises
    columns: [sepal_length, sepal_width, petal_length, petal_width]
    by: species
  separation: {method: handbook.linear_algebra.bases.signal_separation}
  calculus: {method: handbook.linear_algebra.calculus.derivatives_and_integrals}
