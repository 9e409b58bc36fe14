"""A generalized linear model with a normal random intercept, integrated out by adaptive Gauss-Hermite quadrature."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from restudy.algorithms.multilevel.optimum import minimize_deviance
from restudy.algorithms.regression.basis import Basis
from restudy.algorithms.regression.families import Family
from restudy.algorithms.regression.glm import GeneralizedFit
from restudy.algorithms.regression.sandwich import cluster_sums

NODES = 25
_POINTS, _WEIGHTS = special.roots_hermitenorm(NODES)
_CERTAIN_BELOW = 1e-8  # the working weight of a row whose outcome is predicted perfectly


@dataclass(frozen=True)
class InterceptFit:
    estimate: np.ndarray
    std_error: np.ndarray
    group_sd: float
    converged: bool


@dataclass(frozen=True)
class _Model:
    """η = xβ + offset + σu, where each group's u is standard normal."""

    x: np.ndarray
    y: np.ndarray
    offset: np.ndarray
    groups: np.ndarray
    family: Family

    def peaks(self, fixed: np.ndarray, sd: float) -> tuple[np.ndarray, np.ndarray]:
        """The mode and width of each group's integrand, by Newton steps that move η by at most 1."""
        mode = np.zeros(self.groups.max() + 1)
        for _ in range(100):
            eta = fixed + sd * mode[self.groups]
            curvature = 1 + sd**2 * np.bincount(self.groups, self.family.weight(eta))
            step = (sd * np.bincount(self.groups, self.family.score(self.y, eta)) - mode) / curvature
            mode += step / np.maximum(1, np.abs(sd * step))
            if not np.abs(step).max() > 1e-9:
                break
        return mode, 1 / np.sqrt(curvature)

    def deviance(self, position: np.ndarray) -> tuple[float, np.ndarray]:
        """At β and σ. The gradient is the rows' score, averaged over what the data say about u."""
        fixed, sd = self.x @ position[:-1] + self.offset, position[-1]
        mode, width = self.peaks(fixed, sd)
        u = mode[:, None] + width[:, None] * _POINTS
        eta = fixed[:, None] + sd * u[self.groups]
        log_weights = np.log(width[:, None] * _WEIGHTS) + (_POINTS**2 - u**2) / 2
        log_terms = log_weights + cluster_sums(self.family.kernel(self.y[:, None], eta), self.groups)
        scores = special.softmax(log_terms, axis=1)[self.groups] * self.family.score(self.y[:, None], eta)
        gradient = np.append(scores.sum(axis=1) @ self.x, np.sum(scores * u[self.groups]))
        return -2 * special.logsumexp(log_terms, axis=1).sum(), -2 * gradient


def fit_random_intercept(
    x: np.ndarray, y: np.ndarray, offset: np.ndarray, groups: np.ndarray, pooled: GeneralizedFit
) -> InterceptFit:
    """Maximum likelihood from `pooled`, the fit without groups, which must have a finite estimate for some term.

    Under separation the perfectly predicted rows say nothing about the other terms, and are set aside.
    """
    used = pooled.family.weight(pooled.eta) > (_CERTAIN_BELOW if pooled.separated.any() else -1)
    basis = Basis.of(x[used])
    scale = np.sqrt(np.sum(used))
    codes = np.unique(groups[used], return_inverse=True)[1]
    model = _Model(basis.q * scale, y[used], offset[used], codes, pooled.family)
    start = np.append((pooled.eta - offset)[used] @ basis.q / scale, 1)
    best = minimize_deviance(model.deviance, start, units=len(codes))
    back = basis.back * scale
    return InterceptFit(
        estimate=np.where(pooled.finite & best.converged, back @ best.position[:-1], np.nan),
        std_error=np.sqrt(np.diag(back @ best.covariance[:-1, :-1] @ back.T)),
        group_sd=abs(best.position[-1]) if best.converged else np.nan,
        converged=best.converged,
    )
