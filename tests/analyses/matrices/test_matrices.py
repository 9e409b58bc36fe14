"""The analyses of a matrix against the texts' worked examples, NIST, R 4.2 and closed forms."""

from functools import reduce

import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import linalg

from restudy import StudyError
from restudy.analyses.matrices.factors import factorize_matrix, matrix_eigenvalues, matrix_rank_and_norms
from restudy.analyses.matrices.low_rank import approximate_matrix, recommend_items
from restudy.analyses.matrices.subspaces import column_space_angles, generalized_singular_values
from restudy.analyses.matrices.systems import least_squares_solution, solve_linear_system

VIEWERS = ["Alice", "Bob", "Cori", "Derek", "Eric", "Fay"]
AB, ABC = ["a", "b"], ["a", "b", "c"]


def frame(rows):
    return pd.DataFrame(rows).rename(columns=dict(enumerate("abcdefghijklm")))


def failed(result):
    return [check.id for check in result.checks if not check.passed]


def solution(result):
    return list(result.tables["solution"].frame.solution)


@pytest.mark.parametrize("rows", [[[1, 2, 5], [3, 9, 21]], [[1e-20, 2e-20, 5e-20], [3, 9, 21]]])
def test_the_system_of_languages_is_solved_in_any_units(rows):
    result = solve_linear_system(frame(rows), columns=AB, right_side="c")
    assert solution(result) == approx([1, 2]) and not failed(result)


def test_an_ill_conditioned_system_fails_its_check():
    table = frame(linalg.hilbert(10))
    assert failed(solve_linear_system(table.assign(y=1), columns=list(table), right_side="y")) == ["accurate"]


@pytest.mark.parametrize(("solver", "error"), [("qr", 1e-9), ("svd", 1e-9), ("cholesky", 1e-5)])
def test_longley_matches_nist(example, solver, error):
    table = example("linear-algebra/longley.csv")
    result = least_squares_solution(
        table, columns=list(table)[1:], right_side="employed", solver=solver, intercept=True
    )
    certified = [-3482258.63459582, 15.0618722713733, -0.035819179292591, -2.02022980381683, -1.03322686717359]
    assert solution(result) == approx([*certified, -0.0511041056535807, 1829.15146461355], rel=error)


@pytest.mark.parametrize("count", [3, 12])
def test_the_shortest_solution_matches_the_pseudoinverse(rng, count):
    matrix, right = rng.normal(size=(count, 2)) @ rng.normal(size=(2, 4)) * [1, 10, 100, 0], rng.normal(size=count)
    result = least_squares_solution(frame(matrix).assign(y=right), columns=list("abcd"), right_side="y", solver="svd")
    assert solution(result) == approx(linalg.pinv(matrix) @ right)


@pytest.mark.parametrize("factorization", ["lu", "cholesky", "ldl", "qr", "pivoted_qr", "svd"])
def test_the_stored_factors_multiply_back(factorization):
    matrix = np.array([[1.0, 2, 0], [2, 30, 1], [0, 1, 9]])
    result = factorize_matrix(frame(matrix), columns=ABC, factorization=factorization)
    assert reduce(np.matmul, (table.frame.to_numpy() for table in result.tables.values())) == approx(matrix)
    assert not failed(result)


def test_cholesky_matches_carter():
    table = frame([[2, 1, 0], [1, 2, 0], [0, 0, 2]])
    root = factorize_matrix(table, columns=ABC, factorization="cholesky").tables["G"].frame
    assert root.to_numpy() == approx(np.array([[1.41421, 0, 0], [0.707107, 1.22474, 0], [0, 0, 1.41421]]), abs=1e-5)
    assert np.diag(factorize_matrix(table, columns=ABC, factorization="ldl").tables["D"].frame) == approx([2, 1.5, 2])


def test_rank_and_norms_match_the_texts(example):
    values = matrix_rank_and_norms(frame([[3, 4, 3], [1, 6, 7]]), columns=ABC).values
    assert [values[key] for key in ("rank", "frobenius_norm", "spectral_norm")] == approx(
        [2, 10.9544511501, 10.704642743]
    )
    films = matrix_rank_and_norms(example("linear-algebra/films.csv"), columns=VIEWERS)
    assert (films.values["rank"], films.values["qr_rank"], films.values["condition"]) == (5, 5, None)
    assert films.tables["null_space"].frame.abs().to_numpy().ravel() == approx(
        np.array([0, 0, 1, 0, 0, 1]) / np.sqrt(2)
    )


def test_a_rotation_has_imaginary_eigenvalues_and_a_jordan_block_no_basis():
    rotation = matrix_eigenvalues(frame([[0, -2], [2, 0]]), columns=AB)
    assert sorted(rotation.tables["eigenvalues"].frame.imaginary_part) == approx([-2, 2]) and not failed(rotation)
    for defective in [[1, 1], [0, 1]], [[5, 4], [-1, 1]]:
        assert failed(matrix_eigenvalues(frame(defective), columns=AB)) == ["eigenbasis"]


def test_truncation_matches_carter(example):
    films = example("linear-algebra/films.csv")
    result = approximate_matrix(films, columns=VIEWERS, rank=3, unit_columns=True)
    errors = result.tables["errors"].frame
    assert list(errors.singular_value) == approx([1.71058, 1.30273, 0.926401, 0.6738, 0.254173, 0], abs=1e-5)
    assert list(errors["error of SVD"][2:4]) == approx([0.293998, 0.103766], abs=1e-6)
    assert (result.values["qr_error"], result.values["qr_spectral_error"]) == approx((0.340207, 0.429659), abs=1e-6)
    assert list(result.tables["rows"].frame.abs().iloc[0, :2]) == approx([0.757706, 0.503607], abs=1e-6)
    assert list(result.tables["columns"].frame.abs().iloc[0, :2]) == approx([0.850813, 0.0824363], abs=1e-6)


def test_the_recommender_matches_carter_with_the_cosines_corrected(example):
    films = example("linear-algebra/films.csv")
    result = recommend_items(films, item="film", columns=VIEWERS, liked=["Godzilla", "JFK", "Macbeth"], rank=3)
    full, by_qr, by_svd = result.tables["matches"].frame.to_numpy().T
    assert full == approx([0.408248, 0.57735, 0, 0.333333, 0.666667, 0], abs=1e-6)
    assert by_qr == approx([0.408248, 0.57735, 0, 0.5, 0.555556, 0], abs=1e-6)
    assert by_svd == approx([0.335156, 0.578642, -0.00263559, 0.427422, 0.640955, -0.00263559], abs=1e-6)
    assert result.values["suggestion"] == "Lincoln"
    with pytest.raises(StudyError, match="Did you mean 'Hamlet'"):
        recommend_items(films, item="film", columns=VIEWERS, liked=["Hamlt"], rank=3)


def test_angles_and_variance_ratios_match_cancor_and_eigen_in_r(example):
    irises = example("common/iris.csv").iloc[50:]
    names = list(irises)[:4]
    angles = column_space_angles(irises, first=names[:2], second=names[2:], centre=True).tables["angles"].frame
    assert list(angles.cosine) == approx([0.8430002546, 0.4028491212])
    pairs = generalized_singular_values(irises, columns=names, by="species").tables["pairs"].frame
    assert list(pairs.variance_ratio) == approx([1.3948603013, 0.884892556, 0.653322683, 0.1769146854])


def test_a_tiny_angle_keeps_its_digits():
    values = column_space_angles(frame([[1, 0, 1], [0, 1, 0], [0, 0, 1e-10]]), first=AB, second=["c"]).values
    assert values["smallest"] == approx(np.degrees(1e-10), abs=0, rel=1e-6)


@pytest.mark.parametrize(
    ("analysis", "rows", "options", "message"),
    [
        (solve_linear_system, [[1, 2, 1], [2, 4, 1]], {"right_side": "c"}, "singular"),
        (least_squares_solution, [[1, 2, 1], [2, 4, 1], [3, 6, 0]], {"right_side": "c"}, "rank 1"),
        (matrix_eigenvalues, [[1, 2], [3, 4], [5, 6]], {}, "3 by 2"),
        (matrix_eigenvalues, [[1, 2], [3, 4], [5, None]], {}, "'b' has missing"),
        (matrix_eigenvalues, [[1, 2], [3, np.inf]], {}, "infinite"),
        (factorize_matrix, [[2, 1], [0, 2]], {"factorization": "cholesky"}, "not symmetric"),
        (factorize_matrix, [[1, 2], [2, 1]], {"factorization": "ldl"}, "not positive definite"),
        (approximate_matrix, [[1, 2], [3, 4]], {"rank": 2}, "below 2"),
    ],
)
def test_an_unsuitable_matrix_is_refused(analysis, rows, options, message):
    with pytest.raises(StudyError, match=message):
        analysis(frame(rows), columns=AB, **options)
