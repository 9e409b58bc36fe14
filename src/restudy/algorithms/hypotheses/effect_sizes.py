"""Intervals for effect sizes, from the noncentrality of a test statistic (Steiger, 2004).

A very small statistic gives an interval that has shrunk to zero, so the upper limit is raised to the estimate.
"""

from collections.abc import Callable

import numpy as np
from scipy import optimize, special


def explained_share(f: float, df: float, df_error: float, level: float) -> tuple[float, float, float]:
    """Partial eta squared, SS / (SS + SS of error), and its limits."""
    limits = _noncentrality(lambda shift: special.ncfdtr(df, df_error, shift, f), level)
    low, high = limits / (limits + df + df_error + 1)
    share = f * df / (f * df + df_error)
    return share, low, max(high, share)


def root_chi_square(chi_square: float, df: int, most: float, level: float) -> tuple[float, float, float]:
    """sqrt(chi_square / most) and its limits: Cohen's w if `most` is n, Cramér's V if it is the largest possible."""
    low, high = np.sqrt(_noncentrality(lambda shift: special.chndtr(chi_square, df, shift), level) / most)
    size = np.sqrt(chi_square / most)
    return size, low, max(high, size)


def _noncentrality(cdf: Callable[[float], float], level: float) -> np.ndarray:
    """The noncentralities that put the observed statistic at either edge of the central `level` of its law."""

    def solve(probability: float) -> float:
        if cdf(0) <= probability:
            return 0.0
        high = 1.0
        while (below := cdf(high)) > probability:
            high *= 2
        return np.nan if np.isnan(below) else optimize.brentq(lambda shift: cdf(shift) - probability, 0, high)

    return np.array([solve((1 + level) / 2), solve((1 - level) / 2)])
