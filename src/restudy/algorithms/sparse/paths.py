"""Paths of penalized least squares, with the scaling that belongs to each fit.

On standardized x and y the objective is ‖y - xβ‖² / 2n + λ (mix ‖β‖₁ + (1 - mix) ‖β‖² / 2).
"""

import warnings
from dataclasses import dataclass

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import enet_path

_MOST_SWEEPS = 20_000


@dataclass(frozen=True)
class Path:
    """`slopes` has a column for each penalty, in units of y for one standard deviation of each column of x."""

    slopes: np.ndarray
    centre: np.ndarray
    scale: np.ndarray
    mean: float
    converged: bool

    def predict(self, x: np.ndarray) -> np.ndarray:
        return self.mean + (x - self.centre) / self.scale @ self.slopes


def standardize(x: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The standardized columns, their means and their scales. A constant column becomes zero."""
    varies = np.ptp(x, axis=0) > 0
    centre, scale = np.where(varies, x.mean(axis=0), x[0]), np.where(varies, x.std(axis=0), 1)
    return (x - centre) / scale, centre, scale


def penalty_grid(mix: float, wide: bool, count: int = 50) -> np.ndarray:
    """Falling penalties that depend on no data, so that folds can share them.

    No correlation exceeds 1, so at 1 / mix every slope is zero. A lasso on a wide table stops before it interpolates.
    """
    return np.geomspace(1 / mix, (1e-2 if wide else 1e-4) / mix, count) if mix else np.geomspace(1e3, 1e-4, count)


def penalized_path(x: np.ndarray, y: np.ndarray, mix: float, penalties: np.ndarray) -> Path:
    """Ridge (mix 0) by the singular value decomposition, and the rest by coordinate descent.

    Ridge with no penalty is least squares, or its solution of least norm if there are many.
    """
    z, centre, scale = standardize(x)
    target, mean, spread = standardize(y)
    if mix == 0:
        left, singular, right = np.linalg.svd(z, full_matrices=False)
        kept = singular > 1e-10 * singular[0]
        factors = singular[kept, None] / (singular[kept, None] ** 2 + len(y) * penalties)
        return Path(
            spread * right[kept].T @ (factors * (target @ left[:, kept])[:, None]), centre, scale, float(mean), True
        )
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        _, slopes, _, sweeps = enet_path(
            z,
            target,
            l1_ratio=mix,
            alphas=penalties,
            tol=1e-6,
            max_iter=_MOST_SWEEPS,
            return_n_iter=True,
            random_state=0,
        )
    return Path(spread * slopes, centre, scale, float(mean), max(sweeps) < _MOST_SWEEPS)
