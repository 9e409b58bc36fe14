"""Cut-offs on a score, where a case above the cut-off is called an event."""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtr


class Tally(NamedTuple):
    """Rising cut-offs from minus to plus infinity, with the events and the other cases at or below each."""

    cuts: np.ndarray
    events: np.ndarray
    others: np.ndarray


def observed_tally(score: np.ndarray, event: np.ndarray) -> Tally:
    """Every split of these cases, cut midway between neighbouring scores."""
    distinct = np.unique(score)
    cuts = np.r_[-np.inf, (distinct[1:] + distinct[:-1]) / 2, np.inf]
    events, others = (np.searchsorted(np.sort(part), cuts, side="right") for part in (score[event], score[~event]))
    return Tally(cuts, events, others)


def normal_tally(score: np.ndarray, event: np.ndarray) -> Tally:
    """The counts to expect if the score is normal in each class."""
    cuts = np.r_[-np.inf, np.linspace(score.min(), score.max(), 4000), np.inf]
    events, others = (
        len(part) * ndtr((cuts - part.mean()) / part.std(ddof=1)) for part in (score[event], score[~event])
    )
    return Tally(cuts, events, others)


def cheapest_cut(tally: Tally, miss_cost: float) -> float:
    """The cut-off of least total cost, where a false alarm costs 1."""
    false_alarms = tally.others[-1] - tally.others
    return float(tally.cuts[np.argmin(miss_cost * tally.events + false_alarms)])


def best_band(tally: Tally, budget: float) -> tuple[float, float]:
    """The two cut-offs with the fewest errors outside them and at most the share `budget` between them.

    Widening a band never adds an error, so each lower cut-off need only be tried with its furthest upper one.
    """
    below = tally.events + tally.others
    upper = np.searchsorted(below, below + budget * below[-1] + 1e-9, side="right") - 1
    lower = np.argmin(tally.events + tally.others[-1] - tally.others[upper])
    return float(tally.cuts[lower]), float(tally.cuts[upper[lower]])


def tests_per_person(risks: np.ndarray, sequential: bool) -> np.ndarray:
    """The expected tests for pools, one a row, whose members are positive independently with these risks.

    A positive pool is retested whole, or else in sequence until its measured load is accounted for. Then a member
    is tested only if someone from there on is positive, and the last is known by subtraction.
    """
    size = risks.shape[1]
    any_from_here = 1 - np.cumprod(1 - risks[:, ::-1], axis=1)[:, ::-1]
    retests = any_from_here[:, :-1].sum(axis=1) if sequential else size * any_from_here[:, 0]
    return (1 + retests) / size
