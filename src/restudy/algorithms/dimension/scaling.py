"""Coordinates that keep distances: multidimensional scaling and random projections."""

from typing import NamedTuple

import numpy as np
from scipy.linalg import hadamard
from scipy.spatial.distance import cdist, pdist

from restudy.algorithms.dimension.factorization import signed


class Scaling(NamedTuple):
    points: np.ndarray
    eigenvalues: np.ndarray  # all of them, from the largest to the most negative

    @property
    def strain(self) -> float:
        """The relative Frobenius error of the points' inner products."""
        kept = np.maximum(self.eigenvalues[: self.points.shape[1]], 0)
        dropped = np.concatenate([self.eigenvalues[: len(kept)] - kept, self.eigenvalues[len(kept) :]])
        return float(np.linalg.norm(dropped) / np.linalg.norm(self.eigenvalues))

    @property
    def negative_share(self) -> float:
        """Zero exactly when the distances are those of points in a Euclidean space."""
        return float(np.maximum(-self.eigenvalues, 0).sum() / np.abs(self.eigenvalues).sum())


def classical_mds(distances: np.ndarray, dimensions: int) -> Scaling:
    squared = distances**2
    means = squared.mean(axis=0)
    inner_products = -(squared - means - means[:, None] + means.mean()) / 2
    values, vectors = np.linalg.eigh(inner_products)
    values, vectors = values[::-1], vectors[:, ::-1]
    values[np.abs(values) < 1e-10 * values[0]] = 0
    return Scaling(signed(vectors[:, :dimensions]) * np.sqrt(np.maximum(values[:dimensions], 0)), values)


def triangulate(between: np.ndarray, to_landmarks: np.ndarray, dimensions: int) -> np.ndarray:
    """Landmark MDS: place points from their distances to landmarks, whose own distances are `between`."""
    landmarks = classical_mds(between, dimensions).points
    return ((between**2).mean(axis=0) - to_landmarks**2) @ np.linalg.pinv(landmarks).T / 2


def landmark_mds(points: np.ndarray, dimensions: int, count: int, rng: np.random.Generator) -> np.ndarray:
    landmarks = rng.choice(points, min(count, len(points)), replace=False)
    between = cdist(landmarks, landmarks)
    blocks = np.array_split(points, 1 + len(points) // 50_000)
    return np.vstack([triangulate(between, cdist(block, landmarks), dimensions) for block in blocks])


def stress_mds(distances: np.ndarray, dimensions: int, steps: int = 1000) -> tuple[np.ndarray, bool]:
    """Least squares on the distances themselves, from the classical solution; and whether it converged."""
    from sklearn.manifold import smacof

    unit = distances.max()
    start = classical_mds(distances / unit, dimensions).points
    points, _, taken = smacof(distances / unit, init=start, n_init=1, max_iter=steps, eps=1e-7, return_n_iter=True)
    return unit * points, taken < steps


def stress(distances: np.ndarray, points: np.ndarray) -> float:
    """The root mean square error of the points' distances, relative to the given ones (in the order of `pdist`)."""
    return float(np.linalg.norm(pdist(points) - distances) / np.linalg.norm(distances))


def gaussian_projection(points: np.ndarray, dimensions: int, rng: np.random.Generator) -> np.ndarray:
    return points @ rng.normal(size=(points.shape[1], dimensions)) / np.sqrt(dimensions)


def walsh_hadamard(rows: np.ndarray) -> np.ndarray:
    """The orthonormal transform of each row, whose length is a power of two.

    The Hadamard matrix is a Kronecker product of smaller ones, so it is applied one factor of at most 32 at a time.
    """
    count, width = rows.shape
    done = 1
    while done < width:
        size = min(32, width // done)
        rows = (rows.reshape(count, -1, size) @ hadamard(size, float)).transpose(0, 2, 1)
        done *= size
    return rows.reshape(count, width) / np.sqrt(width)


def fast_projection(points: np.ndarray, dimensions: int, rng: np.random.Generator) -> np.ndarray:
    """Random signs, a Hadamard transform and a sample of the coordinates, whose number is a power of two."""
    width = points.shape[1]
    mixed = walsh_hadamard(points * rng.choice([-1, 1], width))
    return mixed[:, rng.choice(width, dimensions, replace=False)] * np.sqrt(width / dimensions)


def neighbours_kept(points: np.ndarray, embedded: np.ndarray, count: int, probes: np.ndarray | None = None) -> float:
    """The share of the probe rows' nearest neighbours, among all rows, that are also their nearest in the embedding."""
    from sklearn.neighbors import NearestNeighbors

    rows = np.arange(len(points)) if probes is None else probes

    def nearest(space: np.ndarray) -> list[set[int]]:
        search = NearestNeighbors(n_neighbors=count + 1, algorithm="brute").fit(space)
        found = search.kneighbors(space[rows], return_distance=False)
        return [set(others[others != row][:count]) for row, others in zip(rows, found, strict=True)]

    shared = [len(before & after) for before, after in zip(nearest(points), nearest(embedded), strict=True)]
    return float(np.mean(shared) / count)
