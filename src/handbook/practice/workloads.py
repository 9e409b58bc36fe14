"""The work that is timed. It imports only numpy, so that a worker process starts quickly."""

import math

import numpy as np


def standardize(points: np.ndarray) -> np.ndarray:
    return (points - points.mean(axis=0)) / points.std(axis=0)


def nearest_by_loop(points: np.ndarray) -> np.ndarray:
    """Each point's distance to its nearest neighbour."""
    pairs, nearest = points.tolist(), np.empty(len(points))
    for i, (x, y) in enumerate(pairs):
        least = math.inf
        for j, (other_x, other_y) in enumerate(pairs):
            squared = (x - other_x) ** 2 + (y - other_y) ** 2
            if i != j and squared < least:
                least = squared
        nearest[i] = math.sqrt(least)
    return nearest


def nearest_by_array(points: np.ndarray) -> np.ndarray:
    x, y = points.T
    squared = (x[:, None] - x) ** 2 + (y[:, None] - y) ** 2
    np.fill_diagonal(squared, np.inf)
    return np.sqrt(squared.min(axis=1))


def rank(distances: np.ndarray) -> np.ndarray:
    """The most isolated points first."""
    return np.argsort(-distances, kind="stable")


def train(x: np.ndarray, y: np.ndarray, rate: float, steps: int, rng: np.random.Generator) -> float:
    """Fit a linear model to half the rows by stochastic gradient descent, and return its RMSE on the rest."""
    half, coefficients = len(y) // 2, np.zeros(x.shape[1])
    for row in rng.integers(half, size=steps):
        residual = y[row] - x[row] @ coefficients
        coefficients += rate * residual * x[row]
    return float(np.sqrt(np.mean((y[half:] - x[half:] @ coefficients) ** 2)))
