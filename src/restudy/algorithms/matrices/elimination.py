"""Gaussian elimination step by step. These show the steps; LAPACK does the same work faster."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.linalg import solve_triangular

Pivoting = Literal["none", "partial", "complete"]


@dataclass(frozen=True)
class LU:
    """`lower @ upper` is the matrix with its rows and columns in the given order, reached by `swaps` exchanges."""

    lower: np.ndarray
    upper: np.ndarray
    rows: np.ndarray
    columns: np.ndarray
    swaps: int

    def solve(self, right: np.ndarray) -> np.ndarray:
        """Substitute forwards, then backwards."""
        reduced = solve_triangular(self.lower, right[self.rows], lower=True)
        return solve_triangular(self.upper, reduced)[np.argsort(self.columns)]

    def determinant(self) -> float:
        return (-1) ** self.swaps * float(np.prod(np.diag(self.upper)))


def eliminate(matrix: np.ndarray, pivoting: Pivoting = "partial") -> LU:
    """Clear each column below its pivot, and keep the multipliers in the places that they cleared."""
    work, size, swaps = matrix.astype(float), len(matrix), 0
    rows, columns = np.arange(size), np.arange(size)
    for k in range(size - 1):
        candidates = {"none": work[k : k + 1, k : k + 1], "partial": work[k:, k : k + 1], "complete": work[k:, k:]}
        sizes = np.abs(candidates[pivoting])
        i, j = (k + int(offset) for offset in np.unravel_index(sizes.argmax(), sizes.shape))
        if work[i, j] == 0:
            raise np.linalg.LinAlgError(f"Pivot {k + 1} is zero.")
        work[[k, i]], rows[[k, i]] = work[[i, k]], rows[[i, k]]
        work[:, [k, j]], columns[[k, j]] = work[:, [j, k]], columns[[j, k]]
        swaps += (i != k) + (j != k)
        work[k + 1 :, k] /= work[k, k]
        work[k + 1 :, k + 1 :] -= np.outer(work[k + 1 :, k], work[k, k + 1 :])
    return LU(np.tril(work, -1) + np.eye(size), np.triu(work), rows, columns, swaps)


def gauss_jordan(matrix: np.ndarray) -> np.ndarray:
    """Reduce [A | I] to [I | inverse of A], with partial pivoting."""
    size = len(matrix)
    work = np.hstack([matrix, np.eye(size)])
    for k in range(size):
        i = k + np.abs(work[k:, k]).argmax()
        if work[i, k] == 0:
            raise np.linalg.LinAlgError(f"Pivot {k + 1} is zero.")
        work[[k, i]] = work[[i, k]]
        work[k] /= work[k, k]
        others = np.arange(size) != k
        work[others] -= np.outer(work[others, k], work[k])
    return work


def cofactor_determinant(matrix: np.ndarray) -> float:
    """Expand along the first row, which takes about n! operations."""
    if len(matrix) == 1:
        return float(matrix[0, 0])
    minors = (np.delete(matrix[1:], j, axis=1) for j in range(len(matrix)))
    return sum((-1) ** j * matrix[0, j] * cofactor_determinant(minor) for j, minor in enumerate(minors))


def thomas(below: np.ndarray, diagonal: np.ndarray, above: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Solve a tridiagonal system without pivoting, which is safe if it is diagonally dominant or definite."""
    pivots, x = diagonal.astype(float), right.astype(float)
    for i in range(1, len(x)):
        multiplier = below[i - 1] / pivots[i - 1]
        pivots[i] -= multiplier * above[i - 1]
        x[i] -= multiplier * x[i - 1]
    x[-1] /= pivots[-1]
    for i in reversed(range(len(x) - 1)):
        x[i] = (x[i] - above[i] * x[i + 1]) / pivots[i]
    return x
