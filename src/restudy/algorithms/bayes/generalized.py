"""Posterior draws for logistic, multinomial, ordinal and Poisson regression."""

from typing import NamedTuple

import numpy as np
from scipy import special

from restudy.algorithms.bayes.samplers import sample_around_mode

INTERCEPT_SD = 5.0


class Coefficients(NamedTuple):
    """By chain and draw. `slopes` has a row for each equation. An ordinal model's intercepts are its thresholds."""

    intercepts: np.ndarray
    slopes: np.ndarray
    acceptance: float


def sample_glm(
    x: np.ndarray, y: np.ndarray, family: str, prior_sd: float, draws: int, rng: np.random.Generator
) -> Coefficients:
    """`x` has no intercept, and `y` holds counts or levels coded from 0.

    The priors are independent normals, set where the columns of x are standardized: `prior_sd` for the slopes, and
    INTERCEPT_SD for the intercepts, around the log of the mean count or else 0. Thresholds are also kept in order.
    """
    centre, scale = x.mean(axis=0), x.std(axis=0)
    z = ((x - centre) / scale).T
    count = 1 if family == "poisson" else int(y.max())
    equations = 1 if family == "ordinal" else count
    prior_mean = np.log(y.mean()) if family == "poisson" else 0.0
    log_likelihood = {"poisson": _poisson, "ordinal": _ordinal}.get(family, _multinomial)

    def unpack(theta: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        intercepts = _increasing(theta[..., :count]) if family == "ordinal" else theta[..., :count]
        return intercepts, theta[..., count:].reshape(*theta.shape[:-1], equations, len(z))

    def log_posterior(theta: np.ndarray) -> np.ndarray:
        intercepts, slopes = unpack(theta)
        distance = (((intercepts - prior_mean) / INTERCEPT_SD) ** 2).sum(axis=1)
        distance += ((slopes / prior_sd) ** 2).sum(axis=(1, 2))
        log_jacobian = theta[:, 1:count].sum(axis=1) if family == "ordinal" else 0
        return log_likelihood(intercepts, slopes @ z, y) - distance / 2 + log_jacobian

    guess = np.concatenate([np.full(count, prior_mean), np.zeros(equations * len(z))])
    run = sample_around_mode(log_posterior, guess, draws, rng)
    intercepts, slopes = unpack(run.draws)
    shift = (slopes / scale) @ centre
    return Coefficients(intercepts + (shift if family == "ordinal" else -shift), slopes / scale, run.accepted.mean())


def _increasing(free: np.ndarray) -> np.ndarray:
    """Thresholds from the first of them and the logarithms of their gaps."""
    return np.concatenate([free[..., :1], np.exp(free[..., 1:])], axis=-1).cumsum(axis=-1)


def _poisson(intercepts: np.ndarray, effects: np.ndarray, y: np.ndarray) -> np.ndarray:
    log_mean = intercepts + effects[:, 0]
    return log_mean @ y - np.exp(log_mean).sum(axis=1)


def _multinomial(intercepts: np.ndarray, effects: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Each level against level 0. With two levels this is logistic regression."""
    log_odds = intercepts[:, :, None] + effects
    observed = y == np.arange(1, log_odds.shape[1] + 1)[:, None]
    log_total = np.logaddexp.reduce(log_odds, axis=1, initial=0)
    return (log_odds * observed).sum(axis=(1, 2)) - log_total.sum(axis=1)


def _ordinal(thresholds: np.ndarray, effects: np.ndarray, y: np.ndarray) -> np.ndarray:
    """logit P(y ≤ k) = threshold k − xβ."""
    infinity = np.full((len(thresholds), 1), np.inf)
    limits = np.hstack([-infinity, thresholds, infinity])
    upper, lower = limits[:, y + 1] - effects[:, 0], limits[:, y] - effects[:, 0]
    # F(u) − F(l) = F(u) F(−l) (1 − exp(l − u)), in which nothing cancels.
    return (special.log_expit(upper) + special.log_expit(-lower) + np.log(-np.expm1(lower - upper))).sum(axis=1)
