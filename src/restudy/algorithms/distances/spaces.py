"""Items with a distance and a family of locality-sensitive hashes: points, directions and sets."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse, special
from scipy.spatial.distance import cdist


@dataclass(frozen=True)
class Points:
    """Euclidean distance, hashed by the bin of a shifted Gaussian projection. The bins are `width` wide."""

    items: np.ndarray
    width: float = 1.0

    def between(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        return np.linalg.norm(self.items[first] - self.items[second], axis=1)

    def to_all(self, rows: np.ndarray) -> np.ndarray:
        return cdist(self.items[rows], self.items)

    def hash(self, rng: np.random.Generator) -> np.ndarray:
        projection = self.items @ rng.normal(size=self.items.shape[1:])
        return np.floor(projection / self.width + rng.random()).astype(np.int64)

    def collision(self, distance: np.ndarray) -> np.ndarray:
        """The chance of sharing a bin: the mean of max(0, 1 - |gap|) over a Gaussian gap."""
        ratio = self.width / np.maximum(distance, 1e-12 * self.width)
        return special.erf(ratio / np.sqrt(2)) + np.sqrt(2 / np.pi) * np.expm1(-(ratio**2) / 2) / ratio


@dataclass(frozen=True)
class Directions:
    """The angle between unit vectors as a share of pi, hashed by the side of a random hyperplane."""

    items: np.ndarray

    def between(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        return angle_of_chord(Points(self.items).between(first, second))

    def to_all(self, rows: np.ndarray) -> np.ndarray:
        return angle_of_chord(Points(self.items).to_all(rows))

    def hash(self, rng: np.random.Generator) -> np.ndarray:
        return (self.items @ rng.normal(size=self.items.shape[1:]) > 0).astype(np.int64)

    def collision(self, distance: np.ndarray) -> np.ndarray:
        return 1 - distance


@dataclass(frozen=True)
class Sets:
    """Jaccard distance between the rows of a sparse 0-1 matrix, hashed by MinHash. No row may be empty."""

    items: sparse.csr_array

    def between(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        sizes = np.diff(self.items.indptr)
        shared = self.items[first].multiply(self.items[second]).sum(axis=1)
        return 1 - shared / (sizes[first] + sizes[second] - shared)

    def to_all(self, rows: np.ndarray) -> np.ndarray:
        sizes = np.diff(self.items.indptr)
        shared = (self.items @ self.items[rows].T).toarray().T
        return 1 - shared / (sizes[rows, None] + sizes - shared)

    def hash(self, rng: np.random.Generator) -> np.ndarray:
        ranks = rng.permutation(self.items.shape[1])
        return np.minimum.reduceat(ranks[self.items.indices], self.items.indptr[:-1])

    def collision(self, distance: np.ndarray) -> np.ndarray:
        return 1 - distance


Space = Points | Directions | Sets


def angle_of_chord(chord: np.ndarray) -> np.ndarray:
    """The angle between unit vectors as a share of pi. Unlike the arccosine, this keeps its digits near zero."""
    return 2 * np.arcsin(np.minimum(chord / 2, 1)) / np.pi


def unit_length(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
