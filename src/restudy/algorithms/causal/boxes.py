"""The box of covariate values with the largest mean score, by integer programming."""

from itertools import pairwise

import numpy as np
from scipy import sparse
from scipy.optimize import Bounds, LinearConstraint, milp

_MOST_NODES = 5000
_MOST_ROUNDS = 30


def best_box(bins: np.ndarray, scores: np.ndarray, least: int) -> np.ndarray | None:
    """Mark the rows of the best box that holds at least `least` rows. None if no box was proved best.

    `bins` has a column of codes from 0 for each covariate, and a box takes a run of bins from each. A mean is not
    linear in the choice of rows, so Dinkelbach's method maximizes the sum of (score - best mean so far) until no
    box makes that positive.
    """
    cells, cell_of_row, sizes = np.unique(bins, axis=0, return_inverse=True, return_counts=True)
    totals = np.bincount(cell_of_row, (scores - scores.mean()) / (scores.std() or 1))
    shape = _box_constraints(cells)
    edges = np.zeros(shape.A.shape[1] - len(cells))
    constraints = [shape, LinearConstraint(np.r_[sizes, edges], lb=least)]
    best, best_mean = np.ones(len(cells), bool), 0.0
    for _ in range(_MOST_ROUNDS):
        solution = milp(
            np.r_[best_mean * sizes - totals, edges],
            constraints=constraints,
            integrality=1,
            bounds=Bounds(0, 1),
            options={"mip_rel_gap": 0, "node_limit": _MOST_NODES},
        )
        if not solution.success:
            return None
        inside = solution.x[: len(cells)] > 0.5
        mean = totals[inside].sum() / sizes[inside].sum()
        if mean <= best_mean + 1e-9:
            return best[cell_of_row]
        best, best_mean = inside, mean
    return None


def _box_constraints(cells: np.ndarray) -> LinearConstraint:
    """The variables say whether each cell is inside, then whether each bin is too low, then whether too high."""
    count, covariates = cells.shape
    too_low, too_high = count + np.arange(2 * covariates * (cells.max() + 1)).reshape(2, covariates, -1)
    rules: list[tuple[dict[int, int], float, float]] = []  # coefficients by variable, and their sum's limits
    for run in [*too_low, *too_high[:, ::-1]]:  # beyond an excluded bin, all are excluded
        rules += [({outer: 1, inner: -1}, 0, 1) for outer, inner in pairwise(run)]
    for cell, place in enumerate(cells):  # a cell is inside exactly when none of its bins is excluded
        exclusions = [(too_low[axis, at], too_high[axis, at]) for axis, at in enumerate(place)]
        rules += [({cell: 1, low: 1, high: 1}, 0, 1) for low, high in exclusions]
        rules.append((dict.fromkeys([cell, *np.ravel(exclusions)], 1), 1, np.inf))
    terms, lower, upper = zip(*rules, strict=True)
    matrix = sparse.lil_array((len(rules), too_high.max() + 1))
    for row, coefficients in enumerate(terms):
        for variable, coefficient in coefficients.items():
            matrix[row, variable] = coefficient
    return LinearConstraint(matrix.tocsr(), lower, upper)
