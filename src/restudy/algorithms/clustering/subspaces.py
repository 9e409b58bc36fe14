"""Clusters that show in only some of the columns."""

from itertools import combinations

import numpy as np
from scipy import ndimage
from scipy.special import softmax


def clique(points: np.ndarray, least: int, bins: int = 10) -> list[tuple[tuple[int, ...], np.ndarray]]:
    """CLIQUE in one and two dimensions: the columns and members of each run of adjacent cells with `least` rows."""
    shares = (points - points.min(axis=0)) / np.maximum(np.ptp(points, axis=0), np.finfo(float).tiny)
    cells = np.minimum(shares * bins, bins - 1).astype(int)

    def dense_regions(columns: tuple[int, ...]) -> list[tuple[tuple[int, ...], np.ndarray]]:
        places = tuple(cells[:, column] for column in columns)
        counts = np.zeros([bins] * len(columns), int)
        np.add.at(counts, places, 1)
        regions, found = ndimage.label(counts >= least)
        return [(columns, np.flatnonzero(regions[places] == region + 1)) for region in range(found)]

    singles = [region for column in range(points.shape[1]) for region in dense_regions((column,))]
    promising = sorted({columns[0] for columns, _ in singles})  # a dense cell is dense in each of its projections
    return singles + [region for pair in combinations(promising, 2) for region in dense_regions(pair)]


def cosa(points: np.ndarray, evenness: float = 0.2, rounds: int = 20) -> tuple[np.ndarray, np.ndarray]:
    """Friedman and Meulman's (2004) distances, and each row's weights on the columns.

    A row weighs most the columns in which its √n nearest rows agree with it. The distance starts as a soft minimum
    over the columns, and hardens round by round towards their weighted mean. `evenness` is their λ.
    """
    n, p = points.shape
    gaps = np.abs(points[:, None] - points)
    gaps /= np.maximum(gaps.mean(axis=(0, 1)), np.finfo(float).tiny)
    weights = np.full((n, p), 1 / p)
    for softness in evenness * (1 + 0.1 * np.arange(rounds)):
        closeness = np.einsum("ijk,ik->ij", np.exp(-gaps / softness), weights)
        distances = -softness * np.log(np.clip(np.minimum(closeness, closeness.T), np.finfo(float).tiny, 1))
        np.fill_diagonal(distances, 0)
        neighbours = np.argsort(distances, axis=1)[:, 1 : round(np.sqrt(n)) + 1]
        dispersion = gaps[np.arange(n)[:, None], neighbours].mean(axis=1)
        weights = softmax(-dispersion / evenness, axis=1)
    return distances, weights
