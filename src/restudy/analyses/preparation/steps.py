"""Cleaning steps that a study names under `apply`. The log counts the cells that each one changes."""

import re

import pandas as pd

from restudy.columns import kind, require_columns
from restudy.errors import StudyError
from restudy.expressions import Expression, as_truth


def extract_pattern(data: pd.DataFrame, *, column: str, pattern: str, upper: bool = False) -> pd.DataFrame:
    """Add a column for each named group of a regular expression. It is missing where the group does not match.

    upper: Turn what is found into capitals.
    """
    require_columns(data, [column], "column")
    try:
        names = list(re.compile(pattern).groupindex)
    except re.error as error:
        raise StudyError(f"The pattern is not a regular expression: {error}.", ("pattern",)) from None
    if not names:
        raise StudyError("The pattern needs a named group, as in (?P<title>Mrs?).", ("pattern",))
    if taken := [name for name in names if name in data.columns]:
        raise StudyError(f"There is already a column '{taken[0]}'. Name the group otherwise.", ("pattern",))
    found = data[column].astype("str").str.extract(pattern)
    return data.assign(**{name: found[name].str.upper() if upper else found[name] for name in names})


def fill_gaps(
    data: pd.DataFrame,
    *,
    column: str,
    value: float | str | None = None,
    source: str | None = None,
    where: str | None = None,
) -> pd.DataFrame:
    """Fill a column's gaps with one value, or from another column.

    value: A number, or the level that a category's gaps get.
    source: The column to copy from, such as one that a join brought.
    where: A condition that a row must meet to be filled.
    """
    require_columns(data, [column, source])
    if (value is None) == (source is None):
        raise StudyError("Give either `value` or `source`.")
    values = data[column]
    filling = data[source] if source else pd.Series(value, data.index)
    if kind(values).replace("text", "category") != kind(filling).replace("text", "category"):
        raise StudyError(f"The column '{column}' is of type {kind(values)}, and what should fill it is not.")
    gaps = values.isna() & filling.notna()
    if where:
        gaps &= as_truth(Expression(where)(data)).fillna(False).astype(bool)
    if isinstance(values.dtype, pd.CategoricalDtype):
        values = values.cat.add_categories(sorted(set(filling[gaps]) - set(values.cat.categories)))
        filling = filling.astype(object).where(gaps).astype(values.dtype)
    return data.assign(**{column: values.mask(gaps, filling)})
