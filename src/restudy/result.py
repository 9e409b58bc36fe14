"""What an analysis returns."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import matplotlib.figure
    import numpy as np
    import pandas as pd


@dataclass(frozen=True)
class Check:
    """A verdict on one assumption, with the number behind it and what to do if it fails.

    `about` is the key of the table or figure that the check is printed beside.
    """

    id: str
    passed: bool | np.bool_
    finding: str
    remedy: str = ""
    value: float | None = None
    about: str = ""


@dataclass(frozen=True)
class Table:
    """A table, stored at full precision as `<key>.csv`.

    `display` is what the reader sees, where that differs from `frame` rounded. `shown=False` keeps the table out of
    the report. `row_level` says whether its rows describe single units; left at None, it is judged from the table.
    `counts` names the columns that count rows of the data, which a study's `mask_below` applies to.
    """

    frame: pd.DataFrame
    caption: str = ""
    note: str = ""
    display: pd.DataFrame | None = None
    shown: bool = True
    row_level: bool | None = None
    counts: Sequence[str] = ("n", "count", "rows")


@dataclass(frozen=True)
class Figure:
    """A figure, stored as `<key>.svg`. `row_level` marks one that draws single units, such as a scatter plot.

    `html` is a whole interactive page, which an HTML report shows in a sandbox below the figure.
    """

    figure: matplotlib.figure.Figure
    caption: str = ""
    alt: str = ""
    row_level: bool = False
    html: str = ""


@dataclass(frozen=True)
class Result:
    """The outcome of one analysis. Every part is optional, and all text in it is plain text, never markup.

    `values` is flat: numbers, text, booleans or None. A table may be a bare data frame and a figure a bare
    matplotlib figure. `summary` holds the findings and `methods` says what was done, both in full sentences.
    `timed` marks an analysis whose subject is time itself: `restudy verify` does not compare it.
    `objects`, such as a fitted model, are pickled for an analysis that `uses` this one. They count as row-level.
    """

    values: Mapping[str, Any] = field(default_factory=dict)
    tables: Mapping[str, Any] = field(default_factory=dict)
    figures: Mapping[str, Any] = field(default_factory=dict)
    checks: Sequence[Check] = ()
    summary: str = ""
    methods: str = ""
    timed: bool = False
    objects: Mapping[str, Any] = field(default_factory=dict)
