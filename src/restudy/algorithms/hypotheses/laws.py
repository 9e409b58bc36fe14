"""Probability laws under their textbook parameters, fitted by likelihood or moments, and their distance from data.

SciPy's general fit frees a location that these laws do not have, and is too slow to repeat a thousand times.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from scipy import optimize, special, stats

Parameters = tuple[float, ...]


@dataclass(frozen=True)
class Law:
    """`arguments` turns the parameters into SciPy's, and `by_moments` takes a mean and a variance."""

    name: str
    parameters: tuple[str, ...]
    support: Literal["numbers", "positive numbers", "counts"]
    family: Any
    arguments: Callable[..., Parameters]
    by_moments: Callable[[float, float], Parameters]
    likelihood_fit: Callable[[np.ndarray], Parameters] | None = None  # None where the moments give the same

    def by_likelihood(self, x: np.ndarray) -> Parameters:
        return self.likelihood_fit(x) if self.likelihood_fit else self.by_moments(x.mean(), x.var())

    def fitted(self, x: np.ndarray) -> Any:
        return self.family(*self.arguments(*self.by_likelihood(x)))

    def allows(self, x: np.ndarray) -> bool:
        if self.support == "counts":
            return bool(np.all((x >= 0) & (x == np.round(x))))
        return self.support == "numbers" or bool(np.all(x > 0))


def _shape_where(equation: Callable[[float], float]) -> float:
    """The root of a monotone equation in a positive shape. SciPy raises if it finds none."""
    return np.exp(optimize.brentq(lambda log_shape: equation(np.exp(log_shape)), -10, 40))


def _gamma_likelihood(x: np.ndarray) -> Parameters:
    gap = -np.log(x / x.mean()).mean()
    shape = _shape_where(lambda shape: np.log(shape) - special.digamma(shape) - gap)
    return shape, x.mean() / shape


def _weibull_likelihood(x: np.ndarray) -> Parameters:
    logs = np.log(x / x.max())  # so that no power overflows

    def score(shape: float) -> float:
        powers = np.exp(shape * logs)
        return 1 / shape + logs.mean() - powers @ logs / powers.sum()

    shape = _shape_where(score)
    return shape, x.max() * np.exp(shape * logs).mean() ** (1 / shape)


def _weibull_moments(mean: float, variance: float) -> Parameters:
    target = np.log1p(variance / mean**2)
    shape = _shape_where(lambda shape: special.gammaln(1 + 2 / shape) - 2 * special.gammaln(1 + 1 / shape) - target)
    return shape, mean / special.gamma(1 + 1 / shape)


def _lognormal_moments(mean: float, variance: float) -> Parameters:
    log_variance = np.log1p(variance / mean**2)
    return np.log(mean) - log_variance / 2, np.sqrt(log_variance)


LAWS = {
    "normal": Law(
        "normal",
        ("mean", "sd"),
        "numbers",
        stats.norm,
        arguments=lambda mean, sd: (mean, sd),
        by_moments=lambda mean, variance: (mean, np.sqrt(variance)),
    ),
    "lognormal": Law(
        "lognormal",
        ("log_mean", "log_sd"),
        "positive numbers",
        stats.lognorm,
        arguments=lambda log_mean, log_sd: (log_sd, 0, np.exp(log_mean)),
        by_moments=_lognormal_moments,
        likelihood_fit=lambda x: (np.log(x).mean(), np.log(x).std()),
    ),
    "gamma": Law(
        "gamma",
        ("shape", "scale"),
        "positive numbers",
        stats.gamma,
        arguments=lambda shape, scale: (shape, 0, scale),
        by_moments=lambda mean, variance: (mean**2 / variance, variance / mean),
        likelihood_fit=_gamma_likelihood,
    ),
    "weibull": Law(
        "Weibull",
        ("shape", "scale"),
        "positive numbers",
        stats.weibull_min,
        arguments=lambda shape, scale: (shape, 0, scale),
        by_moments=_weibull_moments,
        likelihood_fit=_weibull_likelihood,
    ),
    "exponential": Law(
        "exponential",
        ("rate",),
        "positive numbers",
        stats.expon,
        arguments=lambda rate: (0, 1 / rate),
        by_moments=lambda mean, _: (1 / mean,),
    ),
    "poisson": Law(
        "Poisson",
        ("mean",),
        "counts",
        stats.poisson,
        arguments=lambda mean: (mean,),
        by_moments=lambda mean, _: (mean,),
    ),
    "geometric": Law(
        "geometric",
        ("probability",),
        "counts",
        stats.geom,
        arguments=lambda probability: (probability, -1),  # failures before the first success
        by_moments=lambda mean, _: (1 / (1 + mean),),
    ),
}


def distances(law: Law, x: np.ndarray) -> np.ndarray:
    """Fit a continuous law, and give the Kolmogorov-Smirnov, Cramér-von Mises and Anderson-Darling statistics."""
    x, n = np.sort(x), len(x)
    # The published tables for the normal law, and R, divide the variance by n - 1.
    parameters = (x.mean(), x.std(ddof=1)) if law.name == "normal" else law.by_likelihood(x)
    log_below, log_above = (tail(x, *law.arguments(*parameters)) for tail in (law.family.logcdf, law.family.logsf))
    midpoints = (np.arange(n) + 0.5) / n
    gaps = np.exp(log_below) - midpoints
    kolmogorov = np.abs(gaps).max() + 0.5 / n
    cramer = np.sum(gaps**2) + 1 / (12 * n)
    anderson = -n - 2 * midpoints @ (log_below + log_above[::-1])
    return np.array([kolmogorov, cramer, anderson])


def null_distances(law: Law, x: np.ndarray, repeats: int, rng: np.random.Generator) -> np.ndarray:
    """The distances of samples from the fitted law, each from its own fit: a parametric bootstrap."""
    fitted = law.fitted(x)
    return np.array([distances(law, fitted.rvs(len(x), random_state=rng)) for _ in range(repeats)])
