"""Refuse an analysis's numeric option when it is out of range, and name it."""

import numpy as np
from numpy.typing import ArrayLike

from restudy.errors import StudyError


def require_positive(**options: ArrayLike | None) -> None:
    """Each option is None, a number or a list of numbers."""
    for name, value in options.items():
        if value is not None and not np.all(np.isfinite(value) & np.greater(value, 0)):
            raise StudyError(f"`{name}` must be above 0 and finite, and is {value!s}.", (name,))


def require_at_least(least: float, **options: float) -> None:
    for name, value in options.items():
        if not value >= least:
            raise StudyError(f"`{name}` must be at least {least}, and is {value}.", (name,))


def require_between(name: str, value: float, least: float, most: float) -> None:
    if not least <= value <= most:
        raise StudyError(f"`{name}` must be from {least:,.10g} to {most:,.10g}, and is {value:,.10g}.", (name,))
