"""Subspaces as points. A stack of bases has the shape (subspaces, coordinates, rank), with orthonormal columns."""

import numpy as np


def principal_angles(bases: np.ndarray) -> np.ndarray:
    """The angles between each two subspaces, smallest first, in an array of shape (subspaces, subspaces, rank)."""
    cosines = np.linalg.svd(bases.mT[:, None] @ bases[None], compute_uv=False)
    angles = np.arccos(np.minimum(cosines, 1))
    angles[np.diag_indices(len(bases))] = 0
    return angles


def subspace_distances(bases: np.ndarray) -> dict[str, np.ndarray]:
    angles = principal_angles(bases)
    return {
        "chordal": np.linalg.norm(np.sin(angles), axis=2),
        "geodesic": np.linalg.norm(angles, axis=2),
        "smallest_angle": angles[..., 0],
    }


def chordal_mean(bases: np.ndarray) -> np.ndarray:
    """The subspace with the least sum of squared chordal distances to the given ones."""
    return np.linalg.svd(np.hstack(list(bases)), full_matrices=False).U[:, : bases.shape[2]]


def packed_lines(count: int, dimensions: int, rng: np.random.Generator) -> np.ndarray:
    """Unit vectors, in rows, whose lines are far apart: the best of five searches on a norm of their cosines."""
    from scipy.optimize import minimize

    def directions(flat: np.ndarray) -> np.ndarray:
        vectors = flat.reshape(count, dimensions)
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)

    def crowding(flat: np.ndarray, power: int) -> float:
        lines = directions(flat)
        return float(np.linalg.norm(np.triu(lines @ lines.T, 1).ravel(), power))

    searches = [minimize(crowding, rng.normal(size=count * dimensions), (16,)) for _ in range(5)]
    best = min(searches, key=lambda search: search.fun).x
    return directions(minimize(crowding, best, (256,)).x)  # a higher power is nearer to the largest cosine
