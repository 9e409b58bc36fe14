"""Barcodes through GUDHI. Every scale is a diameter, so two points are joined at their distance.

A barcode is a list with an array of (birth, death) rows for each dimension from 0, longest bar first.
"""

from collections.abc import Callable

import gudhi
import numpy as np
from gudhi.sklearn.rips_persistence import RipsPersistence
from scipy.cluster.hierarchy import linkage
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist, squareform
from scipy.special import comb

Barcode = list[np.ndarray]
DIAGONAL = -1
_ROUND_OFF = 1e-9


def lengths(bars: np.ndarray) -> np.ndarray:
    return bars[:, 1] - bars[:, 0]


def finite(bars: np.ndarray) -> np.ndarray:
    return bars[np.isfinite(bars[:, 1])]


def betti_at(barcode: Barcode, scale: float) -> list[int]:
    """The number of bars of each dimension that are alive at one scale."""
    return [int(np.sum((bars[:, 0] <= scale) & (scale < bars[:, 1]))) for bars in barcode]


def _tidy(bars: np.ndarray, max_scale: float = np.inf, round_off: float = _ROUND_OFF) -> np.ndarray:
    """Cut bars at `max_scale`, drop those that only round-off made, and put the longest first."""
    bars = np.array(bars, float).reshape(-1, 2)
    bars = bars[np.isfinite(bars[:, 0]) & (bars[:, 0] <= max_scale)]
    bars = bars[lengths(bars) > round_off * np.abs(bars[:, 0])]
    bars[bars[:, 1] > max_scale, 1] = np.inf
    return bars[np.lexsort((bars[:, 0], -lengths(bars)))]


def rips_barcode(distances: np.ndarray, dimension: int = 1, field: int = 2, max_scale: float = np.inf) -> Barcode:
    """The Vietoris-Rips barcode of a square matrix of distances, up to `dimension`."""
    engine = RipsPersistence(
        list(range(dimension + 1)), threshold=max_scale, input_type="full distance matrix", homology_coeff_field=field
    )
    return [_tidy(bars) for bars in engine.fit_transform([distances])[0]]


def rips_size(distances: np.ndarray, dimension: int, max_scale: float) -> float:
    """An upper bound on the simplices one dimension up, from each point's neighbours. Exact without a `max_scale`."""
    neighbours = (distances <= max_scale).sum(axis=1) - 1
    return float(comb(neighbours, dimension + 1).sum() / (dimension + 2))


def cech_barcode(points: np.ndarray, dimension: int = 1, field: int = 2, max_scale: float = np.inf) -> Barcode:
    """The Čech barcode, from the simplices of the Delaunay triangulation, which give the same bars."""
    tree = gudhi.DelaunayCechComplex(points=points).create_simplex_tree()
    tree.compute_persistence(homology_coeff_field=field, persistence_dim_max=True)
    squared_radii = [tree.persistence_intervals_in_dimension(k) for k in range(dimension + 1)]
    return [_tidy(2 * np.sqrt(bars), max_scale) for bars in squared_radii]


def distance_to_measure(distances: np.ndarray, neighbours: int) -> float:
    """The root mean square of one point's distances to its nearest neighbours, itself included."""
    nearest = np.partition(distances, neighbours - 1)[:neighbours]
    return float(np.sqrt(np.mean(nearest**2)))


def delayed_rips_barcode(
    distances: np.ndarray, delays: np.ndarray, dimension: int = 1, field: int = 2, max_scale: float = np.inf
) -> Barcode:
    """The weighted Rips barcode, in which the ball around each point starts to grow only after that point's delay."""
    both_exist = 2 * np.maximum.outer(delays, delays)
    joined = np.maximum(distances + np.add.outer(delays, delays), both_exist)
    np.fill_diagonal(joined, 0)
    barcode = rips_barcode(joined, dimension, field, max_scale)
    barcode[0] = _tidy(_components(joined, 2 * delays), max_scale)
    return barcode


def _components(joined: np.ndarray, births: np.ndarray) -> np.ndarray:
    """The bars of dimension 0 for points that are born at different scales: at each merger the younger dies."""
    born, bars = births.tolist(), [(births.min(), np.inf)]
    for first, second, height, _ in linkage(squareform(joined, checks=False), "single").tolist():
        older, younger = sorted([born[int(first)], born[int(second)]])
        born.append(older)
        bars.append((younger, height))
    return np.array(bars)


def sublevel_barcode(values: np.ndarray, periodic: bool = False) -> Barcode:
    """The barcode of the cells of a grid at or below a rising level. Cells that share a corner are connected."""
    cells = gudhi.PeriodicCubicalComplex(top_dimensional_cells=values, periodic_dimensions=[periodic] * values.ndim)
    cells.compute_persistence(homology_coeff_field=2)
    return [_tidy(cells.persistence_intervals_in_dimension(k), round_off=0) for k in range(values.ndim + periodic)]


def farthest_points(distances_from: Callable[[int], np.ndarray], count: int) -> tuple[list[int], float]:
    """Pick up to `count` points, each the farthest from those before, and say how far any point is from them."""
    chosen, gaps = [0], distances_from(0)
    while len(chosen) < count and gaps.max() > 0:
        chosen.append(int(gaps.argmax()))
        gaps = np.minimum(gaps, distances_from(chosen[-1]))
    return chosen, float(gaps.max())


def bottleneck_matching(first: np.ndarray, second: np.ndarray) -> list[tuple[int, int, float]]:
    """Pair finite bars so that the largest cost is least, and then the total. Rows are (first, second, cost).

    A bar without a partner is paired with DIAGONAL, at half its length.
    """
    m, n = len(first), len(second)
    if m + n == 0:
        return []
    costs = np.zeros((m + n, n + m))
    costs[:m, :n] = cdist(first, second, "chebyshev")
    costs[:m, n:] = lengths(first)[:, None] / 2
    costs[m:, :n] = lengths(second) / 2
    largest = gudhi.bottleneck_distance(first, second, 0) + _ROUND_OFF * costs.max()
    rows, columns = linear_sum_assignment(np.where(costs <= largest, costs, np.inf))
    return [
        (i if i < m else DIAGONAL, j if j < n else DIAGONAL, float(costs[i, j]))
        for i, j in zip(rows.tolist(), columns.tolist(), strict=True)
        if i < m or j < n
    ]
