"""What an analysis asks of a clean table: its columns' kinds, labels and levels."""

import re
from collections.abc import Iterable, Sequence
from typing import Any, Literal

import numpy as np
import pandas as pd

from restudy.errors import StudyError, TooLittleData, unknown

Kind = Literal["number", "category", "date", "text"]
_FEW_LEVELS = 20
_YES, _NO = ("yes", "y", "true", "1"), ("no", "n", "false", "0")
_ID_NAME = re.compile(r"(?i:(^|[\W_])(id|uuid|rownames?|row_name)$|^id[\W_])|[a-z]I[dD]$")
_UNIT_NAME = re.compile(r"(?i)(subject|patient|participant|person|respondent)([\W_]?(no|nr|number|code))?$")


def require_columns(data: pd.DataFrame, names: Iterable[str | None], key: str = "") -> None:
    """Stop at a name that is not a column. `key` is the option that gave the names."""
    for name in names:
        if name is not None and name not in data.columns:
            raise StudyError(unknown("column", name, data.columns), (key,) if key else ())


def require_numbers(data: pd.DataFrame, names: Sequence[str], key: str = "") -> None:
    require_columns(data, names, key)
    for name in names:
        if kind(data[name]) != "number":
            raise StudyError(f"The column '{name}' must hold numbers, but it is of type {kind(data[name])}.")


def complete_rows(data: pd.DataFrame, names: Iterable[str | None], least: int = 2) -> pd.DataFrame:
    """The named columns, in the rows that have all of them. A name that is None is passed over."""
    wanted = list(dict.fromkeys(name for name in names if name is not None))
    require_columns(data, wanted)
    for name in wanted:
        if len(data) and data[name].isna().all():
            raise TooLittleData(f"The column '{name}' has no values.")
    rows = data[wanted].dropna()
    if len(rows) < least:
        raise TooLittleData(f"It takes at least {least} rows with all the columns used, and there are {len(rows)}.")
    return rows


def numeric_rows(
    data: pd.DataFrame, names: Sequence[str], also: Iterable[str | None] = (), least: int = 2
) -> pd.DataFrame:
    """As `complete_rows`, where `names` must be numbers that vary. The columns in `also` may be of any kind."""
    rows = complete_rows(data, [*names, *also], least)
    require_numbers(rows, names)
    for name in names:
        if rows[name].min() == rows[name].max():
            raise TooLittleData(f"The column '{name}' does not vary in the rows that can be used.")
    return rows


def kind(column: pd.Series) -> Kind:
    """Text counts as a category where its values are few or repeat."""
    if isinstance(column.dtype, pd.CategoricalDtype) or pd.api.types.is_bool_dtype(column):
        return "category"
    if pd.api.types.is_numeric_dtype(column):
        return "number"
    if pd.api.types.is_datetime64_any_dtype(column):
        return "date"
    declared_text = column.name in column.attrs.get("text", ())
    return "category" if not declared_text and is_category(column.nunique(), column.count()) else "text"


def is_category(distinct: int, filled: int) -> bool:
    return distinct <= filled / 2 or distinct <= min(_FEW_LEVELS, filled - 1)


def label(data: pd.DataFrame, name: str, unit: bool = True) -> str:
    """A column's name for readers: its declared label or its own name in words, with its unit."""
    words = data.attrs.get("labels", {}).get(name)
    if words is None:
        words = str(name).replace("_", " ").strip() or str(name)
        first = words.split()[0]
        words = words[0].upper() + words[1:] if first.isascii() and first.islower() and len(first) > 1 else words
    declared_unit = data.attrs.get("units", {}).get(name)
    return f"{words} ({declared_unit})" if unit and declared_unit else words


def as_text(value: Any) -> str:
    """A value as a level is spelled: 2.0 is "2", and True is "true"."""
    if isinstance(value, bool | np.bool_):
        return str(value).lower()
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e15:
        return str(int(value))
    return str(value).removesuffix(" 00:00:00")


def sorted_levels(levels: Iterable[str]) -> list[str]:
    """Numbers by size, and words alphabetically whatever their case."""
    levels = list(levels)
    try:
        return sorted(levels, key=lambda level: (float(level), level))
    except ValueError:
        return sorted(levels, key=lambda level: (level.casefold(), level.swapcase()))


def as_category(column: pd.Series) -> pd.Series:
    """Any column as a category of the levels that occur in it, in their declared or else sorted order."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        return column.cat.remove_unused_categories().cat.rename_categories(as_text)
    category = column.astype("category").cat.rename_categories(as_text)
    return category.cat.reorder_categories(sorted_levels(category.cat.categories))


def as_outcome(column: pd.Series, positive: Any = None) -> pd.Series:
    """An outcome as numbers, or as a category. With two values it is a category whose second level is the event."""
    if kind(column) in ("date", "text"):
        raise StudyError(
            f"The outcome '{column.name}' holds {kind(column)} values, not numbers or a category.", ("outcome",)
        )
    distinct = column.nunique()
    if distinct < 2:
        raise TooLittleData(f"The outcome '{column.name}' does not vary in the rows that can be used.")
    if distinct > 2 and positive is not None:
        raise StudyError(
            f"`positive` is for an outcome of two levels, and '{column.name}' has {distinct}.", ("positive",)
        )
    if distinct > 2:
        return column.astype(float) if kind(column) == "number" else as_category(column)
    outcome = as_category(column)
    levels = sorted_levels(outcome.cat.categories)
    if positive is None:
        says_yes = [level for level in levels if level.casefold() in _YES]
        says_no = [level for level in levels if level.casefold() in _NO]
        event = says_yes[0] if says_yes and says_no else outcome.cat.categories[1]
    else:
        spellings = {as_text(positive), *(("yes", "Yes") if positive is True else ())}
        event = next((level for level in levels if level in spellings), "")
        if not event:
            raise StudyError(unknown(f"level of '{column.name}' called", as_text(positive), levels), ("positive",))
    return outcome.cat.reorder_categories([*(level for level in levels if level != event), event])


def looks_like_identifier(column: pd.Series) -> bool:
    """Whether a column is named like an identifier, or numbers the rows from 0 or 1 under a name that says so."""
    name = str(column.name)
    if (_ID_NAME.search(name) or _UNIT_NAME.match(name)) and column.nunique() > 5:
        return True
    counts_rows = len(column) > _FEW_LEVELS and pd.api.types.is_integer_dtype(column) and column.iloc[0] in (0, 1)
    return counts_rows and name.casefold() in ("row", "index", "no", "nr", "#", "obs", "case") and column.is_unique


def usable_predictors(
    data: pd.DataFrame, predictors: Sequence[str] | None, other_roles: Iterable[str | None]
) -> tuple[list[str], dict[str, str]]:
    """The declared predictors, or else every usable column without another role; and those left out, with why."""
    taken = {*other_roles, *data.attrs.get("set_aside", [])}  # a role that an entry overrides is still no predictor
    if predictors is not None:
        require_columns(data, predictors, "predictors")
        for name in predictors:
            if kind(data[name]) in ("date", "text"):
                remedy = "Derive a number from it, or declare `type: category` for it."
                raise StudyError(f"The predictor '{name}' holds {kind(data[name])} values. {remedy}", ("predictors",))
        return list(dict.fromkeys(predictors)), {}
    reasons = {name: _why_unusable(data[name]) for name in data.columns if name not in taken}
    return [name for name, reason in reasons.items() if not reason], {name: why for name, why in reasons.items() if why}


def _why_unusable(column: pd.Series) -> str:
    values = column.dropna()
    if values.empty:
        return "empty"
    if (values == values.iloc[0]).all():
        return "constant"
    if looks_like_identifier(column):
        return "an identifier"
    return {"date": "a date", "text": "free text"}.get(kind(column), "")
