"""The chapter's claims as checks."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

from restudy import Check

_REMEDY = "This is a theorem, so look for a mistake in the options or the code."
_FALSE_ALARM = 1e-7


def claim(id: str, holds: bool | np.bool_, statement: str, about: str) -> Check:
    return Check(
        id, holds, statement if holds else f"This should hold, and does not: {statement}", _REMEDY, about=about
    )


def equal(found: ArrayLike, expected: ArrayLike) -> bool:
    """Equal but for the error of rounding and of numerical integration."""
    return np.allclose(found, expected, rtol=1e-6, atol=1e-8)


def at_most(shares: ArrayLike, chances: ArrayLike, repeats: int) -> bool:
    """Whether simulated shares fit probabilities no larger than `chances`, allowing for the simulation's noise."""
    most = stats.binom.isf(_FALSE_ALARM, repeats, np.clip(chances, 0, 1))
    return bool((np.round(np.asarray(shares) * repeats) <= most).all())
