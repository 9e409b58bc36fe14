"""Clusters as the dense places of a sample."""

import numpy as np
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist


def neighbour_distances(distances: np.ndarray, rank: int) -> np.ndarray:
    """Each row's distance to its neighbour of this rank, where the row itself has rank 0."""
    return np.partition(distances, rank, axis=1)[:, rank].copy()


def knee(values: np.ndarray) -> float:
    """The value at which the sorted values lie farthest below the line from the least to the greatest."""
    ordered = np.sort(values)
    return ordered[(np.linspace(ordered[0], ordered[-1], len(ordered)) - ordered).argmax()]


def shift(places: np.ndarray, points: np.ndarray, bandwidth: float, reach: float = np.inf) -> np.ndarray:
    """The mean of the points around each place, weighted by exp(-d²/bandwidth²) up to `reach` bandwidths away."""
    squared = cdist(places, points, "sqeuclidean") / bandwidth**2
    weights = np.exp(-squared) * (squared <= reach**2)
    return weights @ points / weights.sum(axis=1, keepdims=True)


def mean_shift(points: np.ndarray, bandwidth: float, reach: float = np.inf) -> tuple[np.ndarray, np.ndarray, bool]:
    """Let a copy of each point climb the density: the labels, the places reached, and whether all came to rest."""
    places, moving = points.astype(float), np.arange(len(points))
    for _ in range(2000):
        moved = shift(places[moving], points, bandwidth, reach)
        steps = np.linalg.norm(moved - places[moving], axis=1)
        places[moving] = moved
        moving = moving[steps > 1e-4 * bandwidth]
        if not len(moving):
            break
    labels = connected_components(cdist(places, places) < bandwidth / 4, directed=False)[1]
    return labels, places, not len(moving)
