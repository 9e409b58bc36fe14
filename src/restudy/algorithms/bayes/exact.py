"""Posteriors and intervals that need no sampler. A distribution is a frozen one from scipy.stats."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import optimize, stats

from restudy.algorithms.regression.basis import Basis

_NODES = 4000


def equal_tailed(distribution: Any, level: float) -> tuple[float, float]:
    return distribution.ppf((1 - level) / 2), distribution.ppf((1 + level) / 2)


def highest_density(distribution: Any, level: float) -> tuple[float, float]:
    """The shortest interval that holds `level` of a distribution with one peak, which may be at an end."""

    def width(below: float) -> float:
        return distribution.ppf(below + level) - distribution.ppf(below)

    inner = optimize.minimize_scalar(width, bounds=(0, 1 - level), options={"xatol": 1e-10}).x
    below = min([0, 1 - level, inner], key=width)
    return distribution.ppf(below), distribution.ppf(below + level)


def plausible_range(distribution: Any, mode: float, cutoff: float) -> tuple[float, float]:
    """Where the density is at least `cutoff` times its peak."""
    floor = cutoff * distribution.pdf(mode)

    def limit(end: float) -> float:
        if distribution.pdf(end) >= floor:
            return end
        return optimize.brentq(lambda x: distribution.pdf(x) - floor, mode, end)

    low, high = np.nan_to_num(distribution.support(), neginf=distribution.ppf(1e-15), posinf=distribution.isf(1e-15))
    return limit(low), limit(high)


class Difference:
    """The distribution of `second` − `first`, for independent ones, by quadrature over the narrower of them."""

    def __init__(self, first: Any, second: Any) -> None:
        self.first, self.second = first, second
        widths = [np.ptp(equal_tailed(part, 0.5)) for part in (first, second)]
        self._over_first = widths[0] <= widths[1]
        self._nodes = (first if self._over_first else second).ppf((np.arange(_NODES) + 0.5) / _NODES)

    def sf(self, x: float) -> float:
        if self._over_first:
            return self.second.sf(self._nodes + x).mean()
        return self.first.cdf(self._nodes - x).mean()

    def ppf(self, share: float) -> float:
        tail = min(share, 1 - share) / 4
        low = self.second.ppf(tail) - self.first.isf(tail)
        high = self.second.isf(tail) - self.first.ppf(tail)
        return optimize.brentq(lambda x: 1 - self.sf(x) - share, low, high, xtol=1e-9 * (high - low))


@dataclass(frozen=True)
class LinearPosterior:
    """Given σ, the coefficients are normal with covariance σ² root root'; σ² is `squares` over a χ² on `df`."""

    mean: np.ndarray
    root: np.ndarray
    squares: float
    df: int
    log_bayes_factor: float  # against the model with the intercept alone

    def of(self, x: np.ndarray, noise: bool = False) -> Any:
        """The t distribution of xβ in each row of x, or with `noise` that of a new outcome there."""
        spread = ((x @ self.root) ** 2).sum(axis=1) + noise
        return stats.t(self.df, x @ self.mean, np.sqrt(spread * self.squares / self.df))

    def replicate(self, x: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Draw the parameters, and from them a whole new set of outcomes."""
        sigma = np.sqrt(self.squares / rng.chisquare(self.df))
        coefficients = self.mean + sigma * self.root @ rng.standard_normal(len(self.mean))
        return rng.normal(x @ coefficients, sigma)


def linear_posterior(x: np.ndarray, y: np.ndarray, g: float) -> LinearPosterior:
    """Zellner's g-prior on the slopes, flat on the intercept and log σ. `x` has full rank and the intercept first."""
    basis, (rows, width) = Basis.of(x), x.shape
    centred = y - y.mean()
    projection = basis.q.T @ centred
    kept = g / (1 + g)
    shrinkage = np.array([1, *[kept] * (width - 1)])
    mean = basis.back @ (shrinkage * projection)
    mean[0] += y.mean()
    squares = ((centred - basis.q @ projection) ** 2).sum() + projection @ projection / (1 + g)
    log_bayes_factor = (rows - 1) / 2 * np.log(centred @ centred / squares) - (width - 1) / 2 * np.log1p(g)
    return LinearPosterior(mean, basis.back * np.sqrt(shrinkage), squares, rows - 1, log_bayes_factor)
