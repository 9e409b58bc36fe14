"""What the tables and options of a decision problem must satisfy."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from restudy.columns import as_text, complete_rows, require_numbers
from restudy.errors import StudyError, listing


def model_rows(data: pd.DataFrame, names: Sequence[str], numbers: Sequence[str]) -> pd.DataFrame:
    """The columns of a table that states a model, where leaving a row out would state another model."""
    rows = complete_rows(data, [*names, *numbers])
    require_numbers(rows, numbers)
    for name in rows.columns:
        if data[name].isna().any() or (name in numbers and np.isinf(rows[name]).any()):
            raise StudyError(f"The column '{name}' has missing or infinite values, and the model needs every row.")
    return rows


def require_one_row_each(rows: pd.DataFrame, names: list[str]) -> None:
    repeated = rows.loc[rows.duplicated(names), names]
    if len(repeated):
        which = listing(f"{name} {as_text(value)}" for name, value in repeated.iloc[0].items())
        raise StudyError(f"There is more than one row for {which}.")


def mean_and_error(runs: np.ndarray) -> tuple[float, float]:
    """The mean of independent runs, and its Monte Carlo standard error."""
    return float(runs.mean()), float(runs.std(ddof=1) / np.sqrt(len(runs)))
