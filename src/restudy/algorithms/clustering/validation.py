"""Measures of a clustering's quality. Labels count from 0, and -1 is noise."""

import numpy as np
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.spatial.distance import cdist
from scipy.special import logsumexp


def _members(labels: np.ndarray) -> np.ndarray:
    return (labels[:, None] == np.unique(labels[labels >= 0])).astype(float)


def centroids(points: np.ndarray, labels: np.ndarray) -> np.ndarray:
    return np.array([points[labels == cluster].mean(axis=0) for cluster in np.unique(labels[labels >= 0])])


def within_sum_of_squares(points: np.ndarray, labels: np.ndarray) -> float:
    parts = (points[labels == cluster] for cluster in np.unique(labels[labels >= 0]))
    return sum(len(part) * part.var(axis=0).sum() for part in parts)


def silhouettes(distances: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row's silhouette width and neighbouring cluster: NaN and -1 for noise, or if there is only one cluster."""
    members, clusters = _members(labels), np.unique(labels[labels >= 0])
    if len(clusters) < 2:
        return np.full(len(labels), np.nan), np.full(len(labels), -1)
    totals, sizes = distances @ members, members.sum(axis=0)
    companions = members @ sizes - 1
    own = (totals * members).sum(axis=1) / np.maximum(companions, 1)
    others = np.where(members, np.inf, totals / sizes)
    nearest = others.min(axis=1)
    widths = (companions > 0) * (nearest - own) / np.maximum(np.maximum(nearest, own), np.finfo(float).tiny)
    return np.where(labels >= 0, widths, np.nan), np.where(labels >= 0, clusters[others.argmin(axis=1)], -1)


def shadows(points: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Leisch's shadow value: 0 at the nearest centroid, and 1 halfway to the second nearest."""
    nearest, second = np.sort(cdist(points, centroids(points, labels)), axis=1)[:, :2].T
    return 2 * nearest / (nearest + second)


def elbow(sums_of_squares: np.ndarray) -> int | None:
    """The position where the fall of the logarithm slows most, if it at least halves there."""
    falls = -np.diff(np.log(np.maximum(sums_of_squares, np.finfo(float).tiny)))
    if len(falls) < 2:
        return None
    bend = int((falls[:-1] - falls[1:]).argmax())
    return bend + 1 if falls[bend] >= 2 * falls[bend + 1] else None


def connectivity(neighbours: np.ndarray, labels: np.ndarray) -> float:
    """A penalty of 1/j for each row whose jth neighbour is in another cluster."""
    return ((labels[neighbours] != labels[:, None]) / np.arange(1, neighbours.shape[1] + 1)).sum()


def dunn(distances: np.ndarray, labels: np.ndarray) -> float:
    """The least distance between two clusters, over the greatest within one."""
    together = labels[:, None] == labels
    return distances[~together].min() / distances[together].max()


def column_stability(
    points: np.ndarray, distances: np.ndarray, labels: np.ndarray, reduced: np.ndarray, column: int
) -> np.ndarray:
    """APN, AD, ADM and FOM (as in clValid), where `reduced` is the clustering found without `column`."""
    n, before, after = len(points), _members(labels), _members(reduced)
    overlap, sizes, new_sizes = before.T @ after, before.sum(axis=0), after.sum(axis=0)
    non_overlap = 1 - (overlap**2 / sizes[:, None]).sum() / n
    mean_distances = before.T @ distances @ after / np.outer(sizes, new_sizes)
    moves = cdist(before.T @ points / sizes[:, None], after.T @ points / new_sizes[:, None])
    residuals = points[:, column] - after @ (points[:, column] @ after / new_sizes)
    merit = np.sqrt((residuals**2).sum() / (n - len(new_sizes)))
    return np.array([non_overlap, (overlap * mean_distances).sum() / n, (overlap * moves).sum() / n, merit])


def best_overlaps(labels: np.ndarray, others: np.ndarray, k: int) -> np.ndarray:
    """Each of k clusters' largest Jaccard similarity with a cluster of `others`, or NaN if it has no rows here."""
    ours, theirs = (labels[:, None] == np.arange(k)).astype(float), _members(others)
    both = ours.T @ theirs
    either = ours.sum(axis=0)[:, None] + theirs.sum(axis=0) - both
    return np.where(ours.any(axis=0), (both / either).max(axis=1, initial=0), np.nan)


def dbcv(distances: np.ndarray, labels: np.ndarray, dimension: int) -> float:
    """Density-based validity (Moulavi and others 2014), from -1 to 1. Noise and lone rows count as 0."""
    clusters = [np.flatnonzero(labels == cluster) for cluster in np.unique(labels[labels >= 0])]
    clusters = [members for members in clusters if len(members) > 1]
    if len(clusters) < 2:
        return np.nan
    cores = np.zeros(len(labels))
    for members in clusters:
        cores[members] = _core_distances(distances[np.ix_(members, members)], dimension)
    reach = np.maximum(distances, np.maximum.outer(cores, cores))
    interiors = [_interior(reach, members) for members in clusters]
    total = 0.0
    for members, (inner, sparseness) in zip(clusters, interiors, strict=True):
        separation = min(reach[np.ix_(inner, other)].min() for other, _ in interiors if other is not inner)
        total += len(members) * (separation - sparseness) / max(separation, sparseness)
    return total / len(labels)


def _core_distances(distances: np.ndarray, dimension: int) -> np.ndarray:
    """The power mean, of order -dimension, of each row's positive distances."""
    if not distances.any():
        return np.zeros(len(distances))
    logs = np.log(np.where(distances > 0, distances, np.inf))
    return np.exp((np.log(len(distances) - 1) - logsumexp(-dimension * logs, axis=1)) / dimension)


def _interior(reach: np.ndarray, members: np.ndarray) -> tuple[np.ndarray, float]:
    """The rows that are no leaves of the cluster's spanning tree, and the longest edge between them."""
    tree = minimum_spanning_tree(reach[np.ix_(members, members)]).toarray()
    inner = ((tree + tree.T) > 0).sum(axis=1) > 1
    if inner.sum() < 2:
        return members, tree.max()
    return members[inner], tree[np.ix_(inner, inner)].max()
