"""The linear mixed model y = Xβ + Zb + ε with one grouping, by restricted maximum likelihood (REML).

Each group's b has the covariance σ²ΛΛ'. β and σ² are profiled out, as in lme4, and the rows enter only through each
group's cross-products, so a step of the search costs the same however large the groups are.
"""

from dataclasses import dataclass

import numpy as np

from restudy.algorithms.multilevel.optimum import jacobian, minimize_deviance
from restudy.algorithms.regression.basis import Basis
from restudy.algorithms.regression.sandwich import cluster_sums

_SINGULAR_BELOW = 1e-3  # a direction's standard deviation, relative to the residual one


@dataclass(frozen=True)
class MixedFit:
    """`df` is Satterthwaite's. `effects` holds each group's predicted b, whose covariance is `between`."""

    estimate: np.ndarray
    std_error: np.ndarray
    df: np.ndarray
    redundant: np.ndarray
    between: np.ndarray
    residual_variance: float
    effects: np.ndarray
    fitted: np.ndarray
    converged: bool
    singular: bool


@dataclass(frozen=True)
class _Profile:
    """The best β and σ² for one Λ. `gradient` is that of the deviance in the entries of Λ."""

    deviance: float
    gradient: np.ndarray
    beta: np.ndarray
    covariance: np.ndarray
    variance: float
    effects: np.ndarray


class _CrossProducts:
    def __init__(self, x: np.ndarray, y: np.ndarray, z: np.ndarray, groups: np.ndarray) -> None:
        xy = np.column_stack([x, y])
        self.df = len(y) - x.shape[1]
        self.total = xy.T @ xy
        self.zz = np.stack([cluster_sums(z * column[:, None], groups) for column in z.T], axis=1)
        self.zxy = np.stack([cluster_sums(xy * column[:, None], groups) for column in z.T], axis=1)

    def profile(self, factor: np.ndarray) -> _Profile:
        # By Woodbury's identity, V⁻¹ = I − Z K Z' for a group's V = I + ZΛΛ'Z'.
        inner = np.eye(len(factor)) + factor.T @ self.zz @ factor
        k = factor @ np.linalg.inv(inner) @ factor.T
        shrunk = k @ self.zxy
        gram = self.total - np.tensordot(self.zxy, shrunk, axes=([0, 1], [0, 1]))
        inverse = np.linalg.inv(gram[:-1, :-1])
        beta = inverse @ gram[:-1, -1]
        to_residual = np.append(-beta, 1)
        variance = gram[-1] @ to_residual / self.df
        log_determinants = np.linalg.slogdet(inner)[1].sum() + np.linalg.slogdet(gram[:-1, :-1])[1]

        zvz = self.zz - self.zz @ k @ self.zz
        zvxy = self.zxy - self.zz @ shrunk
        zvx, zvr = zvxy[..., :-1], zvxy @ to_residual
        slope = zvz.sum(axis=0) - np.tensordot(zvx @ inverse, zvx, axes=([0, 2], [0, 2])) - zvr.T @ zvr / variance
        return _Profile(
            deviance=log_determinants + self.df * np.log(variance),
            gradient=2 * slope @ factor,
            beta=beta,
            covariance=variance * inverse,
            variance=variance,
            effects=shrunk @ to_residual,
        )


def fit_mixed(x: np.ndarray, y: np.ndarray, z: np.ndarray, groups: np.ndarray) -> MixedFit:
    """`z` must have independent columns, and `groups` holds codes from 0."""
    fixed, random = Basis.of(x), Basis.of(z / np.sqrt(len(z)))
    least_squares = y @ fixed.q
    products = _CrossProducts(fixed.q, y - fixed.q @ least_squares, z @ random.back, groups)
    lower = np.tril_indices(z.shape[1])

    def factor(position: np.ndarray) -> np.ndarray:
        # sinh passes through 0, where a variance vanishes, and makes steps relative where a variance is large.
        matrix = np.zeros((z.shape[1],) * 2)
        matrix[lower] = np.sinh(position)
        return matrix

    def deviance(position: np.ndarray) -> tuple[float, np.ndarray]:
        found = products.profile(factor(position))
        return found.deviance, found.gradient[lower] * np.cosh(position)

    def variances(position: np.ndarray) -> np.ndarray:
        covariance = products.profile(factor(position)).covariance
        return np.where(fixed.redundant, np.nan, np.diag(fixed.back @ covariance @ fixed.back.T))

    best = minimize_deviance(deviance, np.eye(z.shape[1])[lower] / 2, units=len(products.zz))
    found, spread = products.profile(factor(best.position)), random.back @ factor(best.position)
    # Satterthwaite: the logarithm of a variance estimated on ν degrees of freedom has the variance 2/ν.
    slopes = jacobian(lambda position: np.log(variances(position)), best.position)
    uncertainty = 2 / products.df + np.sum(slopes @ best.covariance * slopes, axis=1)
    estimate, effects = fixed.back @ (least_squares + found.beta), found.effects @ random.back.T
    return MixedFit(
        estimate=np.where(fixed.redundant, np.nan, estimate),
        std_error=np.sqrt(variances(best.position)),
        df=2 / uncertainty,
        redundant=fixed.redundant,
        between=found.variance * spread @ spread.T,
        residual_variance=found.variance,
        effects=effects,
        fitted=x @ estimate + np.sum(z * effects[groups], axis=1),
        converged=best.converged,
        singular=bool(np.linalg.svd(factor(best.position), compute_uv=False)[-1] < _SINGULAR_BELOW),
    )
