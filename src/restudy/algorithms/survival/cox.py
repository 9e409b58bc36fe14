"""Cox's partial likelihood with Efron's rule for ties. After one sort, every step is linear in the rows."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from restudy.algorithms.regression.basis import Basis
from restudy.algorithms.regression.newton import maximize
from restudy.algorithms.survival.risk_sets import RiskSets


class PartialLikelihood:
    """The likelihood and its derivatives in the columns of `x`, at the linear predictor `eta`.

    Efron's rule makes d steps of d tied events. At the k-th, a `share` k/d of each tied row has left the risk set.
    """

    def __init__(self, sets: RiskSets, x: np.ndarray, eta: np.ndarray) -> None:
        self.sets, self.x = sets, x
        self.slot = np.repeat(np.arange(len(sets.times)), sets.events)
        earlier = np.cumsum(sets.events) - sets.events
        self.share = (np.arange(len(self.slot)) - earlier[self.slot]) / sets.events[self.slot]
        eta = eta - (eta.max() + eta.min()) / 2
        self.risk = np.exp(eta)
        at_risk, tied = sets.sums(np.column_stack([self.risk, x * self.risk[:, None]]))
        sums = at_risk[self.slot] - self.share[:, None] * tied[self.slot]
        self.total, self.mean = sums[:, 0], sums[:, 1:] / sums[:, :1]
        self.value = float(eta[sets.event].sum() - np.log(self.total).sum())

    def _by_time(self, per_step: np.ndarray) -> np.ndarray:
        return np.bincount(self.slot, per_step, len(self.sets.times))

    def _expected(self, per_step: np.ndarray | float) -> np.ndarray:
        """For each row, the sum over the steps of its chance of being the event, times `per_step`."""
        hazard = per_step / self.total
        cumulative, missed = np.cumsum(self._by_time(hazard)), self._by_time(hazard * self.share)
        return self.risk * (cumulative[self.sets.slot] - self.sets.event * missed[self.sets.slot])

    def gradient(self, weight: np.ndarray) -> np.ndarray:
        """`weight` has an entry for each distinct time."""
        return (self.sets.event * weight[self.sets.slot]) @ self.x - weight[self.slot] @ self.mean

    def information(self, weight: np.ndarray) -> np.ndarray:
        per_step = weight[self.slot]
        return (self.x.T * self._expected(per_step)) @ self.x - (self.mean.T * per_step) @ self.mean

    def scores(self) -> np.ndarray:
        """Each row's contribution to the gradient."""
        sets = self.sets
        scores = self.x * (sets.event - self._expected(1.0))[:, None]
        for column, mean in zip(scores.T, self.mean.T, strict=True):
            mean_at_time = self._by_time(mean) / np.maximum(sets.events, 1)
            column += self._expected(mean) - sets.event * mean_at_time[sets.slot]
        return scores


@dataclass(frozen=True)
class CoxFit:
    """`estimate` is NaN where a column is `redundant` or `infinite`. The inverse information is `root @ root.T`."""

    estimate: np.ndarray
    redundant: np.ndarray
    infinite: np.ndarray
    root: np.ndarray
    converged: bool
    likelihood: PartialLikelihood

    def influence(self) -> np.ndarray:
        """About how much each row moves each estimate."""
        return self.likelihood.scores() @ self.root @ self.root.T


def fit_cox(x: np.ndarray, sets: RiskSets) -> CoxFit:
    """`x` has no intercept, and at least one column that varies."""
    basis = Basis.of(np.column_stack([np.ones(len(x)), x]))
    q, back, redundant = basis.q[:, 1:], basis.back[1:, 1:], basis.redundant[1:]
    evenly = np.ones(len(sets.times))

    def objective(theta: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        likelihood = PartialLikelihood(sets, q, q @ theta)
        return likelihood.value, likelihood.gradient(evenly), likelihood.information(evenly)

    best = maximize(objective, np.zeros(q.shape[1]))
    infinite = ~best.determines(back)
    estimate = np.where(redundant | infinite | (not best.converged), np.nan, back @ best.position)
    eta = q @ best.position if best.converged else np.zeros(len(x))  # a fit that ran away would overflow
    likelihood = PartialLikelihood(sets, x - x.mean(axis=0), eta)
    return CoxFit(estimate, redundant, infinite, back @ best.root, best.converged, likelihood)


def proportionality_tests(fit: CoxFit, terms: list[list[int]]) -> np.ndarray:
    """For each term's columns, the p-value of the score test that their coefficients drift over time.

    Time is measured by the share who have had the event, as in R's cox.zph. It is NaN where there is nothing to test.
    """
    likelihood, sets = fit.likelihood, fit.likelihood.sets
    clock = 1 - np.append(1, sets.survival()[:-1])
    clock -= np.average(clock, weights=sets.events)
    score, crossed = likelihood.gradient(clock), likelihood.information(clock) @ fit.root
    variance = likelihood.information(clock**2) - crossed @ crossed.T
    p_values = np.full(len(terms), np.nan)
    for index, term in enumerate(terms):
        columns = [column for column in term if np.isfinite(fit.estimate[column]) and variance[column, column] > 0]
        if columns and np.count_nonzero(sets.events) > 2:
            solution, _, rank, _ = np.linalg.lstsq(variance[np.ix_(columns, columns)], score[columns])
            p_values[index] = special.chdtrc(rank, score[columns] @ solution)
    return p_values
