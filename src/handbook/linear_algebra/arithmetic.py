"""Vectors, matrices and norms, and what it costs to compute with them."""

import timeit
from functools import partial

import numpy as np
from numpy.linalg import norm
from scipy.linalg import blas

from handbook.linear_algebra.parts import A, B, equal, table, together, vector_text
from restudy import Result
from restudy.analyses.matrices.matrix import draw_matrices


def basic_operations() -> Result:
    """Add, multiply and measure the texts' vectors and matrices."""
    return together(_vectors(), _matrices(), _incidence_and_arrays(), _norms())


def _vectors() -> Result:
    a, b = np.array([2.0, 3, -1]), np.array([0.5, 0, np.pi])
    cross, along = np.cross(a, b), a @ b / norm(b)
    rest = a - along * b / norm(b)
    drawn = {"a": a, "b": b, "a + b": a + b, "a − b": a - b, "2a": 2 * a, "a × b": cross, "abᵀ": np.outer(a, b)}
    return Result(
        values={"dot": a @ b, "angle": np.degrees(np.arccos(along / norm(a))), "projected": along},
        figures={"vectors": draw_matrices(drawn, "Two vectors, and what can be made of them.")},
        checks=[
            equal("cross", "a × b is perpendicular to a and to b", [cross @ a, cross @ b], 0, "vectors"),
            equal("projection", "What is left of a after its projection is perpendicular to b", rest @ b, 0, "vectors"),
        ],
    )


def _matrices() -> Result:
    x, mask = np.array([1.0, 0, 2]), np.tril(np.ones((3, 3)))
    drawn: dict[str, np.ndarray] = {"A": A, "B": B, "A + B": A + B, "A − B": A - B, "Aᵀ": A.T, "AB": A @ B, "BA": B @ A}
    drawn |= {"x": x, "Ax": A @ x, "M": mask, "M ∘ A": mask * A}
    return Result(
        figures={"matrices": draw_matrices(drawn, "Sums, products, and an elementwise product with a mask M.")},
        checks=[
            equal("associative", "(AB)x = A(Bx)", (A @ B) @ x, A @ (B @ x), "matrices"),
            equal("distributive", "A(B + M) = AB + AM", A @ (B + mask), A @ B + A @ mask, "matrices"),
        ],
    )


def _incidence_and_arrays() -> Result:
    seen, genres = np.array([[1, 1, 0], [0, 1, 1]]), np.array([[1, 0], [1, 1], [0, 1]])
    chain = {"Viewers by films": seen, "Films by genres": genres, "Product: viewers by genres": seen @ genres}
    array = np.arange(1, 13).reshape(2, 2, 3)
    slices = {"Slice T[0]": array[0], "Slice T[1]": array[1], "Sum over the first mode": array.sum(axis=0)}
    return Result(
        values={"order": array.ndim},
        figures={
            "chain": draw_matrices(chain, "Two incidence matrices, and their product."),
            "array": draw_matrices(slices, "An array T of shape 2 × 2 × 3."),
        },
    )


def _norms() -> Result:
    v, matrix = np.array([1.0, 2, 7, 5]), np.array([[3.0, 4, 3], [1, 6, 7]])
    singular, unit = np.linalg.svd(matrix, compute_uv=False), v / norm(v)
    turns = np.linspace(0, np.pi, 2000)
    stretches = norm(matrix.T @ [np.cos(turns), np.sin(turns)], axis=0)
    rows = [
        *((f"{p}-norm of v", norm(v, p)) for p in (1, 2, 3, 10)),
        ("Maximum norm of v", norm(v, np.inf)),
        ("Frobenius norm of C, from the entries", np.sqrt(np.sum(matrix**2))),
        ("Frobenius norm of C, from the trace", np.sqrt(np.trace(matrix.T @ matrix))),
        ("Frobenius norm of C, from the singular values", norm(singular)),
        ("Spectral norm of C, as the largest stretch of 2000 unit vectors by Cᵀ", stretches.max()),
        ("Spectral norm of C, as the largest singular value", singular[0]),
    ]
    caption = f"Norms of v = {vector_text(v)}, and of C with the rows {' and '.join(map(vector_text, matrix))}."
    return Result(
        values={"unit": vector_text(unit), "axis_angles": vector_text(np.degrees(np.arccos(unit)).round())},
        tables={"norms": table(rows, ["norm", "value"], caption)},
    )


def computing_cost(rng: np.random.Generator, *, size: int = 1500) -> Result:
    """Time a product in both memory orders, check the three levels of the BLAS, and count the solvers' operations."""
    matrix, x = rng.normal(size=(size, size)), rng.normal(size=size)
    times = []
    for name, stored in ("Row-major", matrix), ("Column-major", np.asfortranarray(matrix)):
        best = [min(timeit.repeat(partial(way, stored, x), number=1, repeat=5)) for way in (_by_rows, _by_columns)]
        times.append((name, 1000 * best[0], 1000 * best[1]))
    u, v = A[0], B[0]
    counts = [(n, *operation_counts(n)) for n in (10, 100, 1000)]
    rows = [
        (n, lu, lu / (2 * n**3 / 3), half, half / (n**3 / 3), again, again / (2 * n**2))
        for n, lu, half, again in counts
    ]
    headers = ["n", "LU", "÷ (2n³/3)", "Cholesky", "÷ (n³/3)", "Repeat solve", "÷ 2n²"]
    return Result(
        values={"by_rows": times[1][1] / times[0][1], "by_columns": times[0][2] / times[1][2]},
        tables={
            "times": table(times, ["storage", "by rows (ms)", "by columns (ms)"], f"Time for Ax with n = {size}."),
            "counts": table(rows, headers, "Operations in the textbook loops, and their ratio to the leading term."),
        },
        checks=[
            equal("loops", "Both loops give the same Ax", _by_rows(matrix, x), _by_columns(matrix, x), "times"),
            equal("axpy", "axpy gives 2u + v", blas.daxpy(u, v.copy(), a=2), 2 * u + v, "times"),
            equal("gemv", "gemv gives Au", blas.dgemv(1, A, u), np.sum(A * u, axis=1), "times"),
            equal("gemm", "gemm gives AB", blas.dgemm(1, A, B), np.sum(A[:, :, None] * B, axis=1), "times"),
        ],
        timed=True,
    )


def operation_counts(n: int) -> tuple[int, int, int]:
    """Of LU, Cholesky and two triangular solves, summed over the steps that leave m rows below the pivot."""
    lu = sum(m + 2 * m**2 for m in range(n))
    cholesky = sum(1 + m + m * (m + 1) for m in range(n))
    return lu, cholesky, sum(1 + 4 * m for m in range(n))


def _by_rows(matrix: np.ndarray, x: np.ndarray) -> np.ndarray:
    return np.array([row @ x for row in matrix])


def _by_columns(matrix: np.ndarray, x: np.ndarray) -> np.ndarray:
    total = np.zeros(len(matrix))
    for column, weight in zip(matrix.T, x, strict=True):
        total += weight * column
    return total
