"""Gaussian mixtures by EM, in the 14 covariance families of Celeux and Govaert (1995) and mclust.

A covariance is volume x orientation x shape x orientation'. A family's three letters say whether the volume, the shape
and the orientation are Equal across components, Variable, or the Identity.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.spatial.distance import pdist, squareform

FAMILIES = ("EII", "VII", "EEI", "VEI", "EVI", "VVI", "EEE", "VEE", "EVE", "VVE", "EEV", "VEV", "EVV", "VVV")
_MOST_ROUNDS = 2000


@dataclass(frozen=True)
class Mixture:
    family: str
    proportions: np.ndarray
    means: np.ndarray
    covariances: np.ndarray
    memberships: np.ndarray
    log_likelihoods: list[float]  # after each round
    converged: bool

    @property
    def parameters(self) -> int:
        return parameter_count(self.family, *self.means.shape)

    @property
    def bic(self) -> float:
        """Lower is better. mclust prints its negative."""
        return self.parameters * np.log(len(self.memberships)) - 2 * self.log_likelihoods[-1]


def parameter_count(family: str, k: int, p: int) -> int:
    volumes, shapes, orientations = ({"I": 0, "E": 1, "V": k}[letter] for letter in family)
    return k - 1 + k * p + volumes + shapes * (p - 1) + orientations * p * (p - 1) // 2


def fit_mixture(points: np.ndarray, memberships: np.ndarray, family: str, tolerance: float = 1e-6) -> Mixture | None:
    """EM from starting memberships, until the log-likelihood per row gains less than `tolerance`.

    Rows with no membership sit out the first round. Returns None where a component collapses, since the likelihood
    then has no maximum.
    """
    n, p = points.shape
    axes, variances = np.eye(p)[None], np.ones((memberships.shape[1], p))
    spread, trace, converged = points.var(axis=0), [-np.inf], False
    while not converged and len(trace) <= _MOST_ROUNDS:
        sizes = memberships.sum(axis=0)
        if sizes.min() < 1e-6:
            return None
        means = memberships.T @ points / sizes[:, None]
        centred = points - means[:, None]
        scatter = (centred * memberships.T[:, :, None]).mT @ centred
        axes = _orientation(family, scatter, axes, variances, first=len(trace) == 1)
        with np.errstate(all="ignore"):
            variances = _variances(family, (scatter @ axes * axes).sum(axis=1), sizes, variances)
        if not (variances > 1e-9 * spread @ axes**2).all() or not np.isfinite(variances).all():
            return None
        memberships, log_likelihood = _expectation(centred @ axes, variances, sizes / sizes.sum())
        converged = abs(log_likelihood - trace[-1]) < tolerance * n
        trace.append(log_likelihood)
    covariances = axes * variances[:, None] @ axes.mT
    return Mixture(family, sizes / sizes.sum(), means, covariances, memberships, trace[1:], converged)


def _expectation(rotated: np.ndarray, variances: np.ndarray, proportions: np.ndarray) -> tuple[np.ndarray, float]:
    squared_distances = (rotated**2 @ (1 / variances)[:, :, None])[:, :, 0].T
    log_joint = np.log(proportions) - (squared_distances + np.log(2 * np.pi * variances).sum(axis=1)) / 2
    log_density = np.logaddexp.reduce(log_joint, axis=1)
    return np.exp(log_joint - log_density[:, None]), log_density.sum()


def _orientation(family: str, scatter: np.ndarray, axes: np.ndarray, variances: np.ndarray, first: bool) -> np.ndarray:
    """The components' axes as columns: the best given the variances, or where no formula exists, better ones."""
    if family[2] == "I":
        return axes
    if family[2] == "V":
        return np.linalg.eigh(scatter).eigenvectors
    if family[1] == "E" or first:
        pooled = (scatter / _geometric_mean(variances)[:, :, None]).sum(axis=0)
        return np.linalg.eigh(pooled).eigenvectors[None]
    return _rotated(axes[0], scatter, 1 / variances)[None]


def _rotated(axes: np.ndarray, scatter: np.ndarray, precisions: np.ndarray) -> np.ndarray:
    """Turn each pair of shared axes by the angle that suits all components best (Jacobi's method)."""
    axes = axes.copy()
    for i, j in _disjoint_pairs(len(axes)):
        turned = axes.T @ scatter @ axes
        contrast = precisions[:, j] - precisions[:, i]
        across = (contrast * turned[:, i, j]).sum(axis=0)
        along = (contrast * (turned[:, i, i] - turned[:, j, j])).sum(axis=0)
        angle = np.arctan2(2 * across, along) / 2
        cos, sin = np.cos(angle), np.sin(angle)
        axes[:, i], axes[:, j] = cos * axes[:, i] + sin * axes[:, j], cos * axes[:, j] - sin * axes[:, i]
    return axes


@cache
def _disjoint_pairs(p: int) -> list[tuple[np.ndarray, np.ndarray]]:
    """All pairs of p axes, in batches within which no axis appears twice."""
    i, j = np.triu_indices(p, 1)
    return [(i[(i + j) % p == batch], j[(i + j) % p == batch]) for batch in range(p)]


def _variances(family: str, squares: np.ndarray, sizes: np.ndarray, previous: np.ndarray) -> np.ndarray:
    """Each component's variance along each axis, from its sums of squares along them."""
    if family[1] == "I":
        shapes = np.ones_like(squares)
    elif family[1] == "E":
        shapes = np.ones_like(squares) * (squares / _geometric_mean(previous)).sum(axis=0)
    else:
        shapes = squares
    shapes = shapes / _geometric_mean(shapes)
    totals = (squares / shapes).mean(axis=1, keepdims=True)
    volumes = totals.sum() / sizes.sum() if family[0] == "E" else totals / sizes[:, None]
    return volumes * shapes


def _geometric_mean(rows: np.ndarray) -> np.ndarray:
    return np.exp(np.log(rows).mean(axis=1, keepdims=True))


def gaussian_agglomeration(points: np.ndarray) -> np.ndarray:
    """mclust's start: merge the two clusters whose union costs least likelihood (Fraley 1998). Returns the merges."""
    spreads = np.where(np.ptp(points, axis=0) > 0, points.std(axis=0, ddof=1), 1)
    left, singular, _ = np.linalg.svd((points - points.mean(axis=0)) / spreads, full_matrices=False)
    means = left * np.sqrt(singular)
    n, p = means.shape
    floor = (means**2).mean()  # keeps the criterion finite for clusters too small to have a volume

    def criterion(sizes: np.ndarray, scatter: np.ndarray) -> np.ndarray:
        volumes, large = np.zeros(len(sizes)), sizes > p
        volumes[large] = np.abs(np.linalg.det(scatter[large] / sizes[large, None, None]))
        return sizes * np.log(volumes + (np.trace(scatter, axis1=1, axis2=2) + floor) / sizes)

    def unions(one: int, others: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        gaps, together = means[others] - means[one], sizes[others] + sizes[one]
        between = (sizes[others] * sizes[one] / together)[:, None, None] * gaps[:, :, None] * gaps[:, None]
        return together, scatter[others] + scatter[one] + between

    sizes, scatter, names = np.ones(n), np.zeros((n, p, p)), np.arange(n)
    own = criterion(sizes, scatter)
    costs = 2 * np.log((squareform(pdist(means, "sqeuclidean")) / 2 + floor) / 2) - 2 * own[0]
    np.fill_diagonal(costs, np.inf)
    merges = []
    for step in range(n - 1):
        kept, gone = np.unravel_index(costs.argmin(), costs.shape)
        merges.append((names[kept], names[gone]))
        (size,), (scatter[kept],) = unions(int(kept), np.array([gone]))
        means[kept] += (means[gone] - means[kept]) * sizes[gone] / size
        own[kept] += own[gone] + costs[kept, gone]
        sizes[kept], sizes[gone], names[kept] = size, 0, n + step
        costs[gone] = costs[:, gone] = np.inf
        others = np.flatnonzero(np.isfinite(costs[kept]))
        costs[kept, others] = costs[others, kept] = criterion(*unions(int(kept), others)) - own[others] - own[kept]
    return np.array(merges)
