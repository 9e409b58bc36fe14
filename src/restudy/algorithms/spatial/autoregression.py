"""Moran's I and the spatial error and lag models. W averages over each region's neighbours."""

from dataclasses import dataclass

import numpy as np
from scipy import optimize, sparse


def row_standardized(adjacency: sparse.csr_array) -> sparse.csr_array:
    return sparse.diags_array(1 / adjacency.sum(axis=1)) @ adjacency


def moran(values: np.ndarray, w: sparse.csr_array) -> float:
    centred = values - values.mean()
    return float(centred @ (w @ centred) / (centred @ centred))


@dataclass(frozen=True)
class SpatialFit:
    """The last entry of `estimate` and `std_error` is the strength of the dependence."""

    estimate: np.ndarray
    std_error: np.ndarray
    residuals: np.ndarray
    log_likelihood: float
    converged: bool


def normal_log_likelihood(residuals: np.ndarray) -> float:
    return float(-len(residuals) / 2 * (np.log(2 * np.pi * np.mean(residuals**2)) + 1))


def fit_spatial(x: np.ndarray, y: np.ndarray, adjacency: sparse.csr_array, *, lag: bool) -> SpatialFit:
    """Maximum likelihood for y = ρWy + Xβ + ε if `lag`, else for y = Xβ + u with u = ρWu + ε.

    `adjacency` is symmetric, so W has the real eigenvalues of a symmetric matrix, which give log |I − ρW|.
    """
    w, counts = row_standardized(adjacency), adjacency.sum(axis=1)
    eigenvalues = np.linalg.eigvalsh(adjacency.toarray() / np.sqrt(np.outer(counts, counts)))

    def least_squares(rho: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        design, target = x if lag else x - rho * (w @ x), y - rho * (w @ y)
        beta = np.linalg.lstsq(design, target)[0]
        return design, beta, target - design @ beta

    def loss(rho: float) -> float:
        return -normal_log_likelihood(least_squares(rho)[2]) - np.log1p(-rho * eigenvalues).sum()

    bounds = np.array([1 / eigenvalues[0], 1]) * (1 - 1e-9)
    best = optimize.minimize_scalar(loss, bounds=bounds, options={"xatol": 1e-9})
    design, beta, residuals = least_squares(best.x)
    spill = np.linalg.solve(np.eye(len(y)) - best.x * w.toarray(), w.toarray())
    slopes = np.column_stack([design, spill @ x @ beta if lag else np.zeros(len(y))])
    # The expected information in β and ρ, less what estimating σ² costs.
    information = slopes.T @ slopes / np.mean(residuals**2)
    information[-1, -1] += np.sum(spill * (spill + spill.T)) - 2 * np.trace(spill) ** 2 / len(y)
    converged = bool(best.success and np.abs(bounds - best.x).min() > 1e-6)
    return SpatialFit(
        np.append(beta, best.x), np.sqrt(np.diag(np.linalg.inv(information))), residuals, -best.fun, converged
    )
