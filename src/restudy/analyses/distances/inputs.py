"""A table's rows as points or as texts, with an account of what was left out."""

from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from restudy.algorithms.distances.text import words
from restudy.analyses.checks import rows_left_out
from restudy.columns import as_text, complete_rows, require_columns, require_numbers
from restudy.errors import StudyError, TooLittleData, listing
from restudy.result import Check

Scale = Literal["sd", "range", "none"]
SCALED = {"sd": "divided by their standard deviations", "range": "divided by their ranges", "none": "as they are"}


class Usable(NamedTuple):
    """The usable `rows`, indexed by their position in the table, and the `columns` that count."""

    rows: pd.DataFrame
    columns: list[str]
    checks: list[Check]

    def points(self, scale: Scale) -> np.ndarray:
        values = self.rows[self.columns].to_numpy(float)
        if scale == "none":
            return values
        return values / (values.std(axis=0, ddof=1) if scale == "sd" else np.ptp(values, axis=0))


def usable_numbers(data: pd.DataFrame, columns: list[str], by: str | None = None, keep: bool = False) -> Usable:
    """The complete rows. Constant columns are named and left out, unless `keep` says that they matter."""
    data = data.reset_index(drop=True)
    rows = complete_rows(data, [*columns, by])
    require_numbers(rows, columns, "columns")
    if infinite := [name for name in columns if np.isinf(rows[name].to_numpy(float)).any()]:
        raise StudyError(f"There are infinite values in {listing(infinite)}.", ("columns",))
    varying, constant = varying_columns(rows, columns)
    if keep:
        return Usable(rows, list(dict.fromkeys(columns)), [rows_left_out(data, rows)])
    return Usable(rows, varying, [rows_left_out(data, rows), constant])


def varying_columns(rows: pd.DataFrame, columns: list[str]) -> tuple[list[str], Check]:
    varying = [name for name in dict.fromkeys(columns) if rows[name].dropna().pipe(_varies)]
    if not varying:
        raise TooLittleData("None of the columns varies in the rows that can be used.")
    constant = [name for name in columns if name not in varying]
    finding = f"Left out as constant: {listing(constant)}." if constant else ""
    return varying, Check("constant_columns", True, finding, value=len(constant))


def _varies(values: pd.Series) -> bool:
    return len(values) > 1 and bool((values != values.iloc[0]).any())


def usable_texts(data: pd.DataFrame, column: str, by: str | None = None) -> tuple[pd.DataFrame, Check]:
    """The rows whose text has a word in it, indexed by their position in the table."""
    data = data.reset_index(drop=True)
    rows = complete_rows(data, [column, by])
    texts = [as_text(text) for text in rows[column]]
    rows = rows.assign(**{column: texts})[[bool(words(text)) for text in texts]]
    if len(rows) < 2:
        raise TooLittleData(f"It takes at least two rows with words in the column '{column}'.")
    return rows, rows_left_out(data, rows)


def row_names(data: pd.DataFrame, positions: pd.Index | np.ndarray, id: str | None) -> list[str]:
    require_columns(data, [id], "id")
    return [as_text(name) for name in data[id].iloc[positions]] if id else [f"row {place}" for place in positions]


def require_at_most(count: int, most: int, things: str, remedy: str) -> None:
    if count > most:
        raise StudyError(f"This compares every pair, so it takes at most {most:,} {things}, not {count:,}. {remedy}")


def nearest_others(distances: np.ndarray) -> np.ndarray:
    """Marks each row's nearest other row, and those that tie with it but for round-off."""
    others = np.where(np.eye(len(distances), dtype=bool), np.inf, distances)
    return others <= others.min(axis=1, keepdims=True) * (1 + 1e-9) + 1e-14


def same_class_share(distances: np.ndarray, classes: pd.Series | np.ndarray) -> float:
    """How often a row's nearest other row is of its class. Tied neighbours share the vote."""
    nearest, codes = nearest_others(distances), pd.factorize(classes)[0]
    return float(np.mean((nearest & (codes[:, None] == codes)).sum(axis=1) / nearest.sum(axis=1)))
