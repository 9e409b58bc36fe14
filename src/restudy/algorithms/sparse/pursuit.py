"""Greedy searches for a few columns that explain y."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Step:
    """The column that a step chose, and the state after it."""

    column: int
    coefficients: np.ndarray
    residual_norm: float


def matching_pursuit(x: np.ndarray, y: np.ndarray, steps: int, penalty: float = 0, refit: bool = False) -> list[Step]:
    """At each step, move along the column that lowers ‖r - xγ‖² + penalty |γ| most. Stops early if none does.

    With `refit` this is orthogonal matching pursuit: all chosen columns are then fitted anew by least squares.
    """
    lengths = np.linalg.norm(x, axis=0)
    lengths[lengths == 0] = np.inf
    coefficients, residual = np.zeros(x.shape[1]), y
    history: list[Step] = []
    for _ in range(steps):
        alignment = residual @ x
        shrunken = np.sign(alignment) * np.maximum(np.abs(alignment) - penalty / 2, 0)
        column = int(np.argmax(np.abs(shrunken) / lengths))
        if abs(shrunken[column]) / lengths[column] <= 1e-12 * np.linalg.norm(y):
            break
        if refit:
            chosen = [*(step.column for step in history), column]
            coefficients[chosen] = np.linalg.lstsq(x[:, chosen] / lengths[chosen], y)[0] / lengths[chosen]
        else:
            coefficients[column] += shrunken[column] / lengths[column] ** 2
        residual = y - x @ coefficients
        history.append(Step(column, coefficients.copy(), float(np.linalg.norm(residual))))
    return history


def binary_pursuit(x: np.ndarray, y: np.ndarray, ones: int) -> list[int]:
    """The places of the ones in a signal s of zeros and ones with y = xs, in the order found."""
    found: list[int] = []
    for _ in range(ones):
        alignment = (y - x[:, found].sum(axis=1)) @ x.astype(float)
        alignment[found] = -np.inf
        found.append(int(alignment.argmax()))
    return found
