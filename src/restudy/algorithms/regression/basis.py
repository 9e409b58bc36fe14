"""An orthonormal basis for a design matrix, in which any fit is well conditioned."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

_REDUNDANT_BELOW = 1e-10  # of a column's length; the hardest genuine column in NIST's sets keeps 5e-8
_BLOCK_ROWS = 8192


def blocks(rows: int) -> Iterator[slice]:
    """Slices of rows small enough to copy and to stay in the processor's cache."""
    return (slice(start, start + _BLOCK_ROWS) for start in range(0, rows, _BLOCK_ROWS))


def weighted_gram(matrix: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """X' diag(w) X for weights that are not negative."""
    scaled = (matrix[rows] * np.sqrt(weights[rows, None]) for rows in blocks(len(matrix)))
    return sum((block.T @ block for block in scaled), np.zeros((matrix.shape[1],) * 2))


@dataclass
class Basis:
    """q = x @ back has orthonormal columns. `back` has a row of zeros for each column that earlier ones explain."""

    q: np.ndarray
    back: np.ndarray
    redundant: np.ndarray

    @classmethod
    def of(cls, x: np.ndarray) -> "Basis":
        triangle = np.empty((0, x.shape[1]))
        for rows in blocks(len(x)):
            triangle = np.linalg.qr(np.vstack([triangle, x[rows]]), mode="r")
        lengths = np.linalg.norm(triangle, axis=0)
        lengths[lengths == 0] = 1
        kept = _independent_columns(triangle / lengths)
        back = np.zeros((x.shape[1], kept.sum()))
        back[kept] = np.linalg.inv(np.linalg.qr((triangle / lengths)[:, kept], mode="r")) / lengths[kept, None]
        return cls(x @ back, back, ~kept)


def _independent_columns(unit_columns: np.ndarray) -> np.ndarray:
    """Gram-Schmidt in the columns' order, so that of two redundant columns the later is dropped."""
    found = np.zeros(unit_columns.shape[::-1])
    for position, column in enumerate(unit_columns.T):
        for _ in range(2):  # the second pass removes the rounding error of the first
            column = column - found[:position].T @ (found[:position] @ column)
        if (length := np.linalg.norm(column)) > _REDUNDANT_BELOW:
            found[position] = column / length
    return np.linalg.norm(found, axis=1).astype(bool)
