"""Eigenvalues by iteration. Each takes a fixed number of steps, so that its convergence can be watched."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

Product = Callable[[np.ndarray], np.ndarray]


@dataclass(frozen=True)
class PowerRun:
    """Each step's two estimates of the dominant eigenvalue, and the last vector at unit length."""

    scalings: np.ndarray
    rayleigh: np.ndarray
    vector: np.ndarray


def power_method(multiply: Product, start: np.ndarray, steps: int) -> PowerRun:
    """Multiply again and again, scaling the largest entry to 1. The matrix is known only through `multiply`."""
    vector = start / start[np.abs(start).argmax()]
    scalings, rayleigh = [], []
    for _ in range(steps):
        image = multiply(vector)
        rayleigh.append(vector @ image / (vector @ vector))
        scalings.append(image[np.abs(image).argmax()])
        vector = image / scalings[-1]
    return PowerRun(np.array(scalings), np.array(rayleigh), vector / np.linalg.norm(vector))


def svd_by_deflation(matrix: np.ndarray, start: np.ndarray, steps: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """U, the singular values and Vᵀ of a tall matrix of full rank: find the top term, subtract it, and repeat."""
    rest, terms = matrix.astype(float), []
    for _ in range(matrix.shape[1]):
        right = power_method(lambda vector: rest.T @ (rest @ vector), start, steps).vector  # noqa: B023
        image = rest @ right
        terms.append((image / np.linalg.norm(image), np.linalg.norm(image), right))
        rest -= np.outer(image, right)
    lefts, values, rights = map(np.array, zip(*terms, strict=True))
    return lefts.T, values, rights


def qr_iteration(matrix: np.ndarray, steps: int) -> np.ndarray:
    """The matrix and its iterates under the unshifted QR algorithm, which all have the same eigenvalues."""
    iterates = [matrix.astype(float)]
    for _ in range(steps):
        q, r = np.linalg.qr(iterates[-1])
        iterates.append(r @ q)
    return np.array(iterates)
