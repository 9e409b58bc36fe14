"""Linear equations whose coefficients are a table's columns, one equation to a row."""

from typing import Literal

import numpy as np
import pandas as pd
from scipy import linalg

from restudy.analyses.checks import rows_left_out
from restudy.analyses.matrices.matrix import EPSILON, column_lengths, matrix_rows, require_square, whole_matrix
from restudy.errors import StudyError
from restudy.reporting.numbers import number
from restudy.result import Check, Result, Table

Solver = Literal["qr", "cholesky", "svd"]
_TOLERABLE_ERROR = 1e-6


def solve_linear_system(data: pd.DataFrame, *, columns: list[str], right_side: str) -> Result:
    """Solve as many equations as unknowns by LU with partial pivoting, and bound the error that round-off leaves.

    Rows and columns are rescaled where that helps, and the solution is refined (LAPACK's gesvx).

    columns: The coefficients, one column for each unknown.
    right_side: The column b in Ax = b.
    """
    augmented = whole_matrix(data, [*columns, right_side])
    matrix, right = augmented[:, :-1], augmented[:, -1]
    require_square(matrix, "An exact solution", "Use least_squares_solution.")
    *_, solution, reciprocal_condition, (bound,), _, failed = linalg.lapack.dgesvx(matrix.copy(), right[:, None].copy())
    if failed:
        raise StudyError(
            "The matrix is singular to working precision, so the equations have no solution or many. "
            "Use least_squares_solution with `solver: svd`."
        )
    x = solution.ravel()
    values = {"condition": 1 / reciprocal_condition, "error_bound": bound, "residual": linalg.norm(matrix @ x - right)}
    finding = f"LAPACK bounds the error by {number(bound, 2)} of the solution's largest entry."
    remedy = "The equations nearly repeat each other: trust only the leading digits."
    return Result(
        values={"n": len(x)} | values | {f"{name}.solution": entry for name, entry in zip(columns, x, strict=True)},
        tables={"solution": _solution_table(columns, x, "The solution of Ax = b.")},
        checks=[Check("accurate", bound < _TOLERABLE_ERROR, finding, remedy, bound, "solution")],
    )


def least_squares_solution(
    data: pd.DataFrame, *, columns: list[str], right_side: str, solver: Solver = "qr", intercept: bool = False
) -> Result:
    """Find the x that brings Ax closest to b. For standard errors and tests, use regression.

    The rank and the condition number are those of the columns at unit length, so they do not depend on units.

    columns: The columns of A.
    right_side: The column b.
    solver: `cholesky` solves the normal equations, and loses twice the digits. `svd` accepts dependent columns, and
        gives the shortest of the solutions.
    intercept: Whether to put a column of ones first.
    """
    rows = matrix_rows(data, [*columns, right_side])
    matrix, right, names = rows[columns].to_numpy(float), rows[right_side].to_numpy(float), columns
    if intercept:
        matrix, names = np.column_stack([np.ones(len(rows)), matrix]), ["(intercept)", *columns]
    if not matrix.any():
        raise StudyError("The matrix has no entry other than zero.", ("columns",))
    lengths = column_lengths(matrix)
    u, singular, v_t = linalg.svd(matrix / lengths, full_matrices=False)
    rank = int(np.sum(singular > max(matrix.shape) * EPSILON * singular[0]))
    condition = singular[0] / singular[rank - 1]
    if solver == "svd":
        x = v_t[:rank].T @ (u[:, :rank].T @ right / singular[:rank]) / lengths
        if rank < len(names):  # the shortest solution in the columns' own units lies in their row space
            row_space = np.linalg.qr((v_t[:rank] * lengths).T).Q
            x = row_space @ (row_space.T @ x)
    elif rank < len(names):
        raise StudyError(f"The {len(names)} columns have rank {rank}. Drop some, or use `solver: svd`.", ("solver",))
    else:
        x = (by_qr if solver == "qr" else by_normal_equations)(matrix / lengths, right) / lengths
    amplification = condition**2 if solver == "cholesky" else condition
    finding = (
        f"The {len(names)} columns have rank {rank} and a condition number of {number(condition)}, "
        f"so round-off may cost about {max(1, np.log10(amplification)):.0f} of 16 digits."
    )
    remedy = "Centre the columns or drop a nearly redundant one, and avoid `solver: cholesky`."
    values = {"n": len(rows), "rank": rank, "condition": condition, "residual": linalg.norm(matrix @ x - right)}
    caption = f"The {'shortest ' if rank < len(names) else ''}least-squares solution for {right_side}."
    return Result(
        values=values | {"length": linalg.norm(x)} | {f"{name}.solution": x[j] for j, name in enumerate(names)},
        tables={"solution": _solution_table(names, x, caption)},
        checks=[
            Check("accurate", amplification * EPSILON < _TOLERABLE_ERROR, finding, remedy, condition, "solution"),
            rows_left_out(data, rows, "solution"),
        ],
    )


def by_qr(matrix: np.ndarray, right: np.ndarray) -> np.ndarray:
    q, r = np.linalg.qr(matrix)
    return linalg.solve_triangular(r, q.T @ right)


def by_normal_equations(matrix: np.ndarray, right: np.ndarray) -> np.ndarray:
    try:
        return linalg.cho_solve(linalg.cho_factor(matrix.T @ matrix), matrix.T @ right)
    except linalg.LinAlgError:
        raise StudyError("Round-off has made the normal equations singular. Use `solver: qr`.", ("solver",)) from None


def _solution_table(names: list[str], x: np.ndarray, caption: str) -> Table:
    return Table(pd.DataFrame({"column": names, "solution": x}), caption, row_level=False)
