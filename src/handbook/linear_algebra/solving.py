"""Elimination and what follows from it: inverses, determinants, pivoting, definite and sparse systems."""

from typing import get_args

import numpy as np
import pandas as pd
from scipy import linalg, sparse
from scipy.sparse.linalg import spilu, splu

from handbook.linear_algebra.arithmetic import operation_counts
from handbook.linear_algebra.parts import A, B, equal, table, together, vector_text
from restudy import Result
from restudy.algorithms.matrices.elimination import Pivoting, cofactor_determinant, eliminate, gauss_jordan, thomas
from restudy.analyses.matrices.matrix import draw_matrices, relative_error
from restudy.analyses.matrices.systems import by_normal_equations
from restudy.columns import numeric_rows


def elimination_steps(rng: np.random.Generator) -> Result:
    """Eliminate step by step, invert, take determinants, and compare ways to pivot and to reuse the factors."""
    return together(_steps(), _inverse(), _determinants(), _pivoting(rng), _reuse(rng))


def _steps() -> Result:
    matrix, right = np.array([[2.0, 1, 1], [1, 2, 1], [1, 1, 2]]), np.full(3, 4.0)
    factors, work = eliminate(matrix, "none"), np.column_stack([matrix, right])
    drawn = {"[A | b]": work.copy()}
    for k in range(2):
        work[k + 1 :] -= np.outer(factors.lower[k + 1 :, k], work[k])
        drawn[f"Column {k + 1} cleared"] = work.copy()
    x, reduced = linalg.solve_triangular(work[:, :3], work[:, 3]), gauss_jordan(matrix)
    drawn |= {"x": x, "Multipliers, in L": factors.lower, "[A | I] after Gauss-Jordan": reduced}
    ways = {
        "Elimination": x,
        "Gauss-Jordan inverse times b": reduced[:, 3:] @ right,
        "LAPACK": linalg.solve(matrix, right),
    }
    rows = [(name, vector_text(found), linalg.norm(matrix @ found - right)) for name, found in ways.items()]
    return Result(
        tables={"residuals": table(rows, ["way", "solution", "residual"], "Three ways to the same solution.")},
        figures={"steps": draw_matrices(drawn, "Elimination on three equations.")},
    )


def _inverse() -> Result:
    inverse, (values, vectors) = linalg.inv(B), linalg.eigh(B)
    by_eigenvalues = (vectors / values) @ vectors.T
    drawn = {"B": B, "B⁻¹": inverse, "BB⁻¹": B @ inverse}
    return Result(
        figures={"inverse": draw_matrices(drawn, "A symmetric matrix, its inverse and their product.")},
        checks=[
            equal("identity", "BB⁻¹ is the identity", B @ inverse, np.eye(3), "inverse"),
            equal("eigen_inverse", "Inverting the eigenvalues gives the same B⁻¹", by_eigenvalues, inverse, "inverse"),
        ],
    )


def _determinants() -> Result:
    matrices = {"A": A, "B": B, "A with row 3 = row 1 + row 2": np.vstack([A[:2], A[0] + A[1]]), "B / 1000": B / 1000}
    rows = []
    for name, matrix in matrices.items():
        factors, volume = eliminate(matrix), abs(matrix[0] @ np.cross(matrix[1], matrix[2]))
        ways = factors.determinant(), cofactor_determinant(matrix), np.prod(linalg.eigvals(matrix)).real, volume
        rows.append((name, factors.swaps, *np.round(ways, 12), np.linalg.matrix_rank(matrix)))
    headers = ["matrix", "swaps", "from LU", "cofactors", "eigenvalues", "volume", "rank"]
    return Result(tables={"determinants": table(rows, headers, "Determinants in three ways, to 12 decimals.")})


def _pivoting(rng: np.random.Generator, size: int = 60) -> Result:
    tiny_pivot, truth = rng.normal(size=(size, size)), rng.normal(size=size)
    tiny_pivot[0, 0] = 1e-12
    wilkinson = np.eye(size) - np.tril(np.ones((size, size)), -1)
    wilkinson[:, -1] = 1
    rows = [
        (name, *(relative_error(eliminate(matrix, way).solve(matrix @ truth), truth) for way in get_args(Pivoting)))
        for name, matrix in {"Random, with a first entry of 10⁻¹²": tiny_pivot, "Wilkinson's": wilkinson}.items()
    ]
    caption = f"The relative error in {size} unknowns, by the kind of pivoting."
    return Result(tables={"pivoting": table(rows, ["matrix", *get_args(Pivoting)], caption)})


def _reuse(rng: np.random.Generator, size: int = 10, sides: int = 5) -> Result:
    matrix = linalg.hilbert(size)
    right = matrix @ rng.normal(size=(size, sides))
    factor, _, solve = operation_counts(size)
    ways = [
        (
            "Factor for each side",
            sides * (factor + solve),
            np.column_stack([np.linalg.solve(matrix, b) for b in right.T]),
        ),
        ("Factor once", factor + sides * solve, linalg.lu_solve(linalg.lu_factor(matrix), right)),
        ("Solve for the inverse, then multiply", factor + (size + sides) * solve, np.linalg.inv(matrix) @ right),
    ]
    rows = [(name, cost, relative_error(matrix @ x, right)) for name, cost, x in ways]
    caption = f"Solving for {sides} right-hand sides with the ill-conditioned Hilbert matrix of size {size}."
    return Result(tables={"reuse": table(rows, ["way", "operations", "relative residual"], caption)})


def definite_systems(data: pd.DataFrame, *, x: str, y: str) -> Result:
    """Classify three matrices by their eigenvalues, factor the definite one, and fit polynomials by Cholesky."""
    definite = np.array([[2.0, 1, 0], [1, 2, 0], [0, 0, 2]])
    kinds = []
    for name, matrix in {"C": definite, "C − I": definite - np.eye(3), "C − 2I": definite - 2 * np.eye(3)}.items():
        values = linalg.eigvalsh(matrix).round(12)
        kind = "Positive definite" if values[0] > 0 else "Positive semidefinite" if values[0] == 0 else "Neither"
        kinds.append((name, vector_text(values), kind))
    lower, diagonal, _ = linalg.ldl(definite)
    drawn = {"C": definite, "L": lower, "D": diagonal, "G": linalg.cholesky(definite, lower=True)}
    across, up = numeric_rows(data, [x, y], least=3).to_numpy(float).T
    fits = []
    for name, degree in ("Line", 1), ("Quadratic", 2):
        found = by_normal_equations(np.vander(across, degree + 1, increasing=True), up)
        library = np.polynomial.polynomial.polyfit(across, up, degree)
        fits.append((name, vector_text(found), vector_text(library), relative_error(found, library)))
    headers = ["fit", "by Cholesky", "by NumPy's polyfit", "relative difference"]
    return Result(
        tables={
            "kinds": table(kinds, ["matrix", "eigenvalues", "kind"], "Three symmetric matrices."),
            "fits": table(fits, headers, f"Coefficients of {y} on the powers of {x}, the constant first."),
        },
        figures={"factors": draw_matrices(drawn, "C = LDLᵀ = GGᵀ.")},
    )


def sparse_systems(rng: np.random.Generator) -> Result:
    """Store a sparse matrix, solve a tridiagonal system, and factor a grid's equations completely and incompletely."""
    return together(_coordinates(), _tridiagonal(rng), _incomplete(rng))


def _coordinates() -> Result:
    entries = np.array([[1, 2, 2, 3, 3, 3, 4, 4], [1, 4, 5, 3, 4, 5, 1, 5], [3, 2, 4, 1, 5, 7, 6, 8]])
    appended = np.column_stack([entries, [2, 2, 9]])
    before, after = (sparse.coo_array((v, (r - 1, c - 1)), shape=(5, 5)) for r, c, v in (entries, appended))
    drawn = {
        "Row, column, value": entries.T,
        "Dense, 5 × 5": before.toarray(),
        "With (2, 2, 9) appended": after.toarray(),
    }
    return Result(
        values={"stored": 3 * before.nnz, "stored_after": 3 * after.nnz, "dense": before.toarray().size},
        figures={"coordinates": draw_matrices(drawn, "A matrix by coordinates, counted from 1, and in full.")},
    )


def _tridiagonal(rng: np.random.Generator) -> Result:
    rows = []
    for n in 10, 100, 500:
        beside, diagonal, right = -np.ones(n - 1), np.full(n, 4.0), rng.normal(size=n)
        dense = np.linalg.solve(np.diag(beside, -1) + np.diag(diagonal) + np.diag(beside, 1), right)
        factor, _, solve = operation_counts(n)
        rows.append((n, 8 * n - 7, factor + solve, relative_error(thomas(beside, diagonal, beside, right), dense)))
    headers = ["n", "operations, Thomas", "operations, dense", "relative difference"]
    return Result(tables={"thomas": table(rows, headers, "Systems with 4 on the diagonal and −1 beside it.")})


def _incomplete(rng: np.random.Generator, side: int = 30, steps: int = 20) -> Result:
    line = sparse.diags_array([-1.0, 2.0, -1.0], offsets=[-1, 0, 1], shape=(side, side))
    matrix, truth = sparse.csc_array(sparse.kronsum(line, line)), rng.normal(size=side**2)
    right, ways = matrix @ truth, {"Complete": splu(matrix, permc_spec="NATURAL")}
    for drop in 0.001, 0.01:
        ways[f"Dropping below {drop}"] = spilu(matrix, drop_tol=drop, drop_rule="basic", permc_spec="NATURAL")
    rows = []
    for name, factors in ways.items():
        x = factors.solve(right)
        first = relative_error(x, truth)
        for _ in range(steps):
            x += factors.solve(right - matrix @ x)
        entries = factors.L.nnz + factors.U.nnz - side**2
        rows.append((name, entries, entries - matrix.nnz, first, relative_error(x, truth)))
    headers = ["factors", "nonzeros", "fill-in", "relative error", f"after {steps} refinements"]
    return Result(
        values={"grid_nonzeros": matrix.nnz, "grid_dense": side**4},
        tables={"incomplete": table(rows, headers, f"LU of Poisson's equation on a {side} × {side} grid.")},
    )
