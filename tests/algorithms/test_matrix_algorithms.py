"""The step-by-step algorithms against LAPACK and the worked examples of Carter's chapter 3."""

import numpy as np
import pytest
from pytest import approx
from scipy import linalg

from restudy.algorithms.matrices import elimination, iterations, orthogonal


def test_elimination_matches_carter_with_the_multiplier_corrected():
    found = elimination.eliminate(np.ones((3, 3)) + np.eye(3), "none")
    assert found.lower == approx(np.array([[1, 0, 0], [1 / 2, 1, 0], [1 / 2, 1 / 3, 1]]))
    assert found.upper == approx(np.array([[2, 1, 1], [0, 3 / 2, 1 / 2], [0, 0, 4 / 3]]))
    assert found.solve(np.full(3, 4)) == approx([1, 1, 1])


def test_a_zero_pivot_needs_a_swap_as_in_carter():
    matrix = np.array([[0, 1], [1, 1]])
    found = elimination.eliminate(matrix)
    assert (list(found.rows), found.upper.tolist(), found.determinant()) == ([1, 0], [[1, 1], [0, 1]], -1)
    with pytest.raises(np.linalg.LinAlgError):
        elimination.eliminate(matrix, "none")


def test_pivoting_inverse_and_determinant_match_lapack(rng):
    matrix, right = rng.normal(size=(6, 6)), rng.normal(size=6)
    partial, complete = elimination.eliminate(matrix), elimination.eliminate(matrix, "complete")
    assert partial.upper == approx(linalg.lu(matrix)[2])
    assert complete.upper == approx(np.triu(linalg.lapack.dgetc2(matrix)[0]))
    assert complete.solve(right) == approx(linalg.solve(matrix, right))
    assert elimination.gauss_jordan(matrix)[:, 6:] == approx(linalg.inv(matrix))
    determinants = [partial.determinant(), complete.determinant(), elimination.cofactor_determinant(matrix)]
    assert determinants == approx([linalg.det(matrix)] * 3)


def test_thomas_matches_lapack_on_an_unsymmetric_system(rng):
    bands, right = rng.uniform(size=(3, 9)) + np.array([[0], [3], [0]]), rng.normal(size=9)
    found = elimination.thomas(bands[2, :-1], bands[1], bands[0, 1:], right)
    assert found == approx(linalg.solve_banded((1, 1), bands, right))


@pytest.mark.parametrize(
    "way", [orthogonal.gram_schmidt, lambda a: orthogonal.gram_schmidt(a, True), orthogonal.givens_qr]
)
def test_qr_matches_lapack_but_for_signs(way, rng):
    q, r = way(matrix := rng.normal(size=(6, 4)))
    assert q @ r == approx(matrix)
    assert np.abs(r[:4]) == approx(np.abs(np.linalg.qr(matrix).R))


def test_generalized_svd_matches_the_symmetric_pencil(rng):
    a, b = rng.normal(size=(9, 4)), rng.normal(size=(6, 4))
    found = orthogonal.generalized_svd(a, b)
    assert (found.cosines / found.sines) ** 2 == approx(linalg.eigvalsh(a.T @ a, b.T @ b)[::-1])
    assert a @ found.directions() == approx(found.u * found.cosines)
    assert found.v.T @ found.v == approx(np.eye(4))


def test_iterations_find_planted_values(rng):
    basis = np.linalg.qr(rng.normal(size=(3, 3))).Q
    matrix = (basis * [-5, 2, 1]) @ basis.T
    run = iterations.power_method(lambda v: matrix @ v, np.ones(3), 40)
    assert (run.scalings[-1], run.rayleigh[-1]) == approx((-5, -5))
    assert iterations.svd_by_deflation(matrix, np.ones(3), 40)[1] == approx([5, 2, 1])
    assert iterations.qr_iteration(matrix, 60)[-1] == approx(np.diag([-5, 2, 1]))
