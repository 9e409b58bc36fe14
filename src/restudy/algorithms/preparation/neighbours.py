"""Imputation as the minimum of an objective over nearest neighbours (Bertsimas, Pawlowski and Zhuo, 2018)."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist


@dataclass(frozen=True)
class Imputed:
    filled: np.ndarray
    objectives: list[float]
    converged: bool


def impute_by_neighbours(x: np.ndarray, neighbours: int, tolerance: float = 1e-5, most_sweeps: int = 200) -> Imputed:
    """Choose the NaN cells so that the squared distances from each incomplete row to its neighbours sum to little.

    Starting from the columns' means, it picks the neighbours and then the cells, each at its best given the rest. The
    objective therefore never rises, and the end is a local minimum.
    """
    gaps = np.isnan(x)
    filled = np.where(gaps, np.nanmean(x, axis=0), x)
    incomplete = np.flatnonzero(gaps.any(axis=1))
    objectives: list[float] = []
    for _ in range(most_sweeps):
        distances = cdist(filled[incomplete], filled, "sqeuclidean")
        distances[np.arange(len(incomplete)), incomplete] = np.inf
        nearest = np.argpartition(distances, neighbours - 1, axis=1)[:, :neighbours]
        objectives.append(float(np.take_along_axis(distances, nearest, axis=1).sum()))
        if len(objectives) > 1 and objectives[-2] - objectives[-1] <= tolerance * objectives[-1]:
            return Imputed(filled, objectives, True)
        for row, own in zip(incomplete, nearest, strict=True):
            # A row is in the objective through its own neighbours, and through the rows whose neighbour it is.
            linked = np.concatenate([own, incomplete[(nearest == row).any(axis=1)]])
            filled[row, gaps[row]] = filled[linked].mean(axis=0)[gaps[row]]
    return Imputed(filled, objectives, False)
