"""Reading a model's table. No row may be left out, since the optimum of the rest answers another question."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from restudy.columns import as_text, complete_rows, require_numbers
from restudy.errors import StudyError, listing


def whole_table(
    data: pd.DataFrame, keys: Sequence[str], amounts: Sequence[str], signed: Sequence[str] = ()
) -> pd.DataFrame:
    """The columns, with `keys` as text that identifies a row. `amounts` cannot be negative, and `signed` can."""
    rows = complete_rows(data, [*keys, *amounts, *signed])
    if len(rows) < len(data):
        gaps = listing(f"'{name}'" for name in rows if data[name].isna().any())
        raise StudyError(f"Values are missing in {gaps}. A model needs every row whole: fill them, or filter them out.")
    require_numbers(rows, [*amounts, *signed])
    for name in [*amounts, *signed]:
        rows[name] = rows[name].astype(float)
        if not np.isfinite(rows[name]).all():
            raise StudyError(f"The column '{name}' must hold finite numbers.")
        if name in amounts and rows[name].min() < 0:
            raise StudyError(f"The column '{name}' cannot be negative, and holds {rows[name].min():g}.")
    for name in keys:
        rows[name] = [as_text(value) for value in rows[name]]
    if (repeated := rows.duplicated(list(keys))).any():
        raise StudyError(f"More than one row is for {listing(rows.loc[repeated, list(keys)].iloc[0])}.")
    return rows.reset_index(drop=True)
