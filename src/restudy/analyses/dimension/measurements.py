"""What the chapter's analyses share: a table's numbers as a matrix, and a map of its rows."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from restudy.analyses.checks import rows_left_out
from restudy.columns import as_category, complete_rows, kind, looks_like_identifier, require_columns, require_numbers
from restudy.errors import StudyError, TooLittleData, listing
from restudy.reporting import figures
from restudy.result import Check

_COLOURS = [*figures.COLOURS, "#999933", "#332288"]


@dataclass(frozen=True)
class Measurements:
    points: np.ndarray
    names: list[str]
    rows: np.ndarray  # positions in the table
    checks: list[Check]
    note: str  # a sentence on the columns and their scale


def number_columns(data: pd.DataFrame, columns: list[str] | None, other_roles: list[str | None]) -> list[str]:
    """The given columns, or else every number that has values and is neither an identifier nor in another role."""
    require_columns(data, [*(columns or []), *other_roles])
    if columns is None:
        numbers = [name for name in data if kind(data[name]) == "number" and name not in other_roles]
        columns = [name for name in numbers if data[name].notna().any() and not looks_like_identifier(data[name])]
    require_numbers(data, columns, "columns")
    for name in columns:
        if np.isinf(data[name]).any():
            raise StudyError(f"The column '{name}' holds an infinite value.")
    return list(dict.fromkeys(columns))


def measurements(
    data: pd.DataFrame, columns: list[str] | None, other_roles: list[str | None], scale: bool, least: int = 3
) -> Measurements:
    """The complete rows of the columns that vary, standardized if `scale` is set."""
    names = number_columns(data, columns, other_roles)
    used = complete_rows(data, names, least)
    constant = [name for name in names if used[name].min() == used[name].max()]
    varying = [name for name in names if name not in constant]
    if len(varying) < 2:
        raise TooLittleData(f"It takes at least 2 columns of numbers that vary, and there are {len(varying)}.")
    points = used[varying].to_numpy(float)
    if scale:
        points = (points - points.mean(axis=0)) / points.std(axis=0, ddof=1)
    checks = [rows_left_out(data, used)]
    if constant:
        finding = f"Left out for being constant: {listing(constant)}."
        checks.append(Check("constant_columns", True, finding, value=len(constant)))
    note = f"{len(varying)} columns ({listing(varying, 8)}), {'standardized' if scale else 'in their own units'}"
    return Measurements(points, varying, np.flatnonzero(data[names].notna().all(axis=1)), checks, note)


def row_names(data: pd.DataFrame, rows: np.ndarray, id: str | None) -> pd.Index:
    """The identifiers of some rows, or else their positions in the table."""
    return pd.Index(data[id].iloc[rows], name="id") if id else pd.Index(rows, name="row")


def draw_rows(axes: Axes, places: np.ndarray, by: pd.Series | None = None, key: bool = True) -> None:
    """Scatter the first two coordinates, coloured by up to ten levels or by a number. `key` explains the colours."""
    if by is None:
        figures.points(axes, places[:, 0], places[:, 1])
        return
    places, by = figures.thinned(places), figures.thinned(by)
    figure, title = axes.get_figure(root=True), figures.shorten(str(by.name), 20)
    assert figure is not None
    if kind(by) == "number" and by.nunique() > len(_COLOURS):
        figures.points(axes, places[:, 0], places[:, 1], c=by.to_numpy(float, na_value=np.nan), alpha=0.9)
        if key:
            figure.colorbar(axes.collections[-1], ax=figure.axes, label=title, shrink=0.7)
        return
    levels = as_category(by)
    if levels.nunique() > len(_COLOURS):
        raise StudyError(f"Colours can tell {len(_COLOURS)} levels apart, and '{by.name}' has more.", ("by",))
    for position, level in enumerate(levels.cat.categories):
        style = {"color": _COLOURS[position], "marker": figures.MARKERS[position % 8], "s": 9, "alpha": 0.75}
        figures.points(axes, *places[(levels == level).to_numpy(), :2].T, label=figures.shorten(level, 20), **style)
    if levels.isna().any():
        figures.points(axes, *places[levels.isna().to_numpy(), :2].T, label="(missing)", color="#BBBBBB", s=9)
    if key:
        figure.legend(*axes.get_legend_handles_labels(), loc="outside right center", title=title, markerscale=1.5)
