"""Points on shapes whose holes are known."""

import numpy as np
import pandas as pd
from scipy.spatial.distance import pdist, squareform

from restudy.algorithms.topology.persistence import Barcode, rips_barcode
from restudy.analyses.topology.spaces import Space


def circle(count: int) -> np.ndarray:
    """Evenly spaced points on the unit circle."""
    angles = 2 * np.pi * np.arange(count) / count
    return np.column_stack([np.cos(angles), np.sin(angles)])


def sphere(rng: np.random.Generator, count: int) -> np.ndarray:
    points = rng.normal(size=(count, 3))
    return points / np.linalg.norm(points, axis=1, keepdims=True)


def torus(rng: np.random.Generator, count: int) -> np.ndarray:
    """Points on a tube of radius 1 around a circle of radius 2."""
    tube, ring = rng.uniform(0, 2 * np.pi, (2, count))
    reach = 2 + np.cos(tube)
    return np.column_stack([reach * np.cos(ring), reach * np.sin(ring), np.sin(tube)])


def noisy(rng: np.random.Generator, points: np.ndarray, noise: float) -> np.ndarray:
    return points + rng.normal(0, noise, points.shape)


def spread_out(points: np.ndarray, count: int) -> np.ndarray:
    return points[Space(points).landmarks(count)[0]]


def barcode_of(points: np.ndarray, dimension: int = 1) -> Barcode:
    return rips_barcode(squareform(pdist(points)), dimension)


def with_season_before(data: pd.DataFrame, *, column: str) -> pd.DataFrame:
    """Add to a monthly series of twenty years its value three months earlier, and the half that each month is in."""
    half = np.where(np.arange(len(data)) < len(data) / 2, "first ten years", "last ten years")
    return data.assign(season_before=data[column].shift(3), period=half)
