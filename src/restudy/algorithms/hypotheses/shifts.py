"""Hodges-Lehmann estimates: the shifts that rank tests are about, with the intervals that invert those tests.

Each is an order statistic of about n² sums. Bisection finds it without storing them.
"""

import math
from collections.abc import Callable

import numpy as np
from scipy import special

EXACT_BELOW = 50  # values in a sample, as in R


def pseudomedian(values: np.ndarray, level: float) -> tuple[float, float, float]:
    """The median of the averages of all pairs, each value with itself included, and its limits."""
    n, halves = len(values), np.sort(values) / 2
    pairs = n * (n + 1) // 2
    if n < EXACT_BELOW:
        cut = _exact_cut(_signed_rank_counts(n), level)
    else:
        cut = _normal_cut(pairs, pairs * (2 * n + 1) / 12, level)
    return _centre_and_limits(lambda rank: _ranked_sum(halves, halves, rank, once=True), pairs, cut)


def location_shift(first: np.ndarray, second: np.ndarray, level: float) -> tuple[float, float, float]:
    """The median of all differences, second minus first, and its limits."""
    m, n = len(first), len(second)
    if max(m, n) < EXACT_BELOW:
        cut = _exact_cut(_rank_sum_counts(m, n), level)
    else:
        cut = _normal_cut(m * n, m * n * (m + n + 1) / 12, level)
    left, right = np.sort(-first), np.sort(second)
    return _centre_and_limits(lambda rank: _ranked_sum(left, right, rank), m * n, cut)


def _centre_and_limits(ranked: Callable[[int], float], count: int, cut: int) -> tuple[float, float, float]:
    centre = (ranked((count + 1) // 2) + ranked(count // 2 + 1)) / 2
    return (centre, ranked(cut), ranked(count + 1 - cut)) if cut > 0 else (centre, -np.inf, np.inf)


def _ranked_sum(left: np.ndarray, right: np.ndarray, rank: int, once: bool = False) -> float:
    """The rank-th smallest left[i] + right[j] of two sorted arrays. `once` keeps to j >= i."""
    starts = np.arange(len(left)) if once else 0
    margin = np.abs(left).max() + np.abs(right).max()
    low, high = -2 * margin, 2 * margin
    for _ in range(60):
        middle = (low + high) / 2
        below = np.maximum(np.searchsorted(right, middle - left, side="right") - starts, 0).sum()
        low, high = (low, middle) if below >= rank else (middle, high)
    ends = np.searchsorted(right, high - left, side="right")
    return (left + right[ends - 1])[ends > starts].max()


def _exact_cut(counts: np.ndarray, level: float) -> int:
    """How many values of the statistic lie in the lower tail that the test rejects."""
    return int(np.sum(np.cumsum(counts) / counts.sum() <= (1 - level) / 2))


def _normal_cut(pairs: int, variance: float, level: float) -> int:
    return math.floor(pairs / 2 + 0.5 - special.ndtri((1 + level) / 2) * math.sqrt(variance))


def _signed_rank_counts(n: int) -> np.ndarray:
    """The subsets of 1 to n that have each sum."""
    counts = np.zeros(n * (n + 1) // 2 + 1)
    counts[0] = 1
    for rank in range(1, n + 1):
        counts[rank:] = counts[rank:] + counts[:-rank]
    return counts


def _rank_sum_counts(m: int, n: int) -> np.ndarray:
    """The orderings that give each U: the coefficients of the product of (1 - q^(n + i)) / (1 - q^i) up to i = m."""
    counts = [1] + [0] * (m * n)  # Python's integers, since the terms cancel
    for i in range(1, m + 1):
        for u in range(m * n, n + i - 1, -1):
            counts[u] -= counts[u - n - i]
        for u in range(i, m * n + 1):
            counts[u] += counts[u - i]
    return np.array(counts, float)
