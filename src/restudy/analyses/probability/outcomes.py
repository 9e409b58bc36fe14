"""Rows as the outcomes of a random experiment: what the analyses of this area ask of them."""

import numpy as np
import pandas as pd

from restudy.columns import as_text, require_numbers
from restudy.errors import StudyError, unknown


def row_masses(rows: pd.DataFrame, mass: str | None) -> np.ndarray:
    """How much each row counts: the column `mass`, or else 1."""
    if mass is None:
        return np.ones(len(rows))
    require_numbers(rows, [mass], "mass")
    masses = rows[mass].to_numpy(float)
    if masses.min() < 0 or not 0 < masses.sum() < np.inf:
        raise StudyError(f"The column '{mass}' must be finite, never negative, and not all zero.", ("mass",))
    return masses


def position_of(level: object, levels: list[str], option: str) -> int:
    """Where the level that an option names stands among `levels`."""
    if as_text(level) not in levels:
        raise StudyError(unknown("level", as_text(level), levels), (option,))
    return levels.index(as_text(level))


def refuse_small_counts(counts: np.ndarray, mask_below: int) -> None:
    """Probabilities give away the counts behind them, so a table with a count to hide is not made at all."""
    if ((counts >= 1) & (counts < mask_below)).any():
        raise StudyError(f"The probabilities would reveal a count below {mask_below}. Merge the rare levels.")
