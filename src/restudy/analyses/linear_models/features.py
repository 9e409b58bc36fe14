"""Predictors as a matrix without an intercept, for the fits that centre their own columns."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from restudy.columns import numeric_rows
from restudy.errors import StudyError, TooLittleData
from restudy.formula import Design, Formula
from restudy.reporting import figures

_MOST_NAMED = 12


def feature_matrix(
    data: pd.DataFrame, outcome: str, predictors: list[str], also: Sequence[str | None] = (), least: int = 3
) -> tuple[pd.DataFrame, list[str], np.ndarray, np.ndarray]:
    """The complete rows, the columns' names, x and y. A category gives an indicator for each level but its first."""
    if not predictors or outcome in predictors:
        raise StudyError("It takes at least one predictor, and the outcome cannot be one.", ("predictors",))
    rows = numeric_rows(data, [outcome], [*predictors, *also], least)
    design = Design(Formula.of(None, predictors), rows)
    x = design.matrix(rows)[:, 1:]
    if not np.ptp(x, axis=0).any():
        raise TooLittleData("No predictor varies in the rows that can be used.")
    return rows, design.names[1:], x, rows[outcome].to_numpy(float)


def draw_paths(axes: Axes, along: np.ndarray, slopes: np.ndarray, names: Sequence[str], marker: str = "") -> None:
    """A line for each row of `slopes`. The first twelve are labelled for a legend, and the rest are grey."""
    if len(names) > _MOST_NAMED:
        axes.plot(along, slopes[_MOST_NAMED:].T, color="#CCCCCC", linewidth=0.6)
    for position, name in enumerate(names[:_MOST_NAMED]):
        dashes = "-" if position < len(figures.COLOURS) else "--"
        style: dict[str, Any] = {"color": f"C{position}", "linewidth": 1.1, "marker": marker, "markersize": 4}
        axes.plot(along, slopes[position], dashes, label=figures.shorten(name, 16), **style)
    figures.reference_line(axes, y=0)
