"""The common figures, in one style. reports/_style/matplotlibrc sets the fonts, sizes and colours."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import matplotlib.figure
import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator
from numpy.typing import ArrayLike

from restudy.reporting.numbers import number
from restudy.result import Figure

WIDTH = 6.3  # inches: the text block of a page
COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#555555", "#882255"]  # C0 to C7
BLUE, ORANGE, GREEN = COLOURS[:3]
LIGHT, GREY = "#A9CFE8", "#777777"
MARKERS = "osD^vP*X"
_MOST_POINTS = 5000


def canvas(width: float = WIDTH, height: float = 3.2, **options: Any) -> tuple[matplotlib.figure.Figure, Axes]:
    figure = matplotlib.figure.Figure((width, height), layout="constrained")
    return figure, figure.add_subplot(**options)


def panels(
    count: int, columns: int = 3, height: float = 2.4, **options: Any
) -> tuple[matplotlib.figure.Figure, list[Axes]]:
    """`count` axes in rows of `columns`, each row `height` inches tall."""
    columns = min(columns, count)
    rows = math.ceil(count / columns)
    figure = matplotlib.figure.Figure((WIDTH, rows * height), layout="constrained")
    grid = list(figure.subplots(rows, columns, squeeze=False, **options).flat)
    for spare in grid[count:]:
        spare.remove()
    return figure, grid[:count]


def shorten(text: str, most: int = 36) -> str:
    text = " ".join(str(text).split())
    return text if len(text) <= most else f"{text[: most - 1 - most // 3]}…{text[-(most // 3) :]}"


def reference_line(axes: Axes, *, x: float | None = None, y: float | None = None) -> None:
    draw, at = (axes.axhline, y) if x is None else (axes.axvline, x)
    draw(at or 0, color=GREY, linewidth=0.8, linestyle="--", zorder=0)


def diagonal(axes: Axes, at: float = 0) -> None:
    axes.axline((at, at), slope=1, color=GREY, linewidth=0.8, linestyle="--", zorder=0)


def points(axes: Axes, x: ArrayLike, y: ArrayLike, **style: Any) -> None:
    """Scatter points, fainter the more there are. Beyond 5,000, evenly spaced rows are drawn."""
    across, up = thinned(np.asarray(x)), thinned(np.asarray(y))
    defaults: dict[str, Any] = {
        "s": 14 if len(up) < 500 else 6,
        "alpha": float(np.clip(12 / math.sqrt(len(up) or 1), 0.2, 0.8)),
    }
    defaults.update(linewidths=0)
    axes.scatter(across, up, **(defaults | style))


def thinned(rows: Any) -> Any:
    """At most 5,000 evenly spaced rows of an array or a data frame."""
    return rows[:: math.ceil(len(rows) / _MOST_POINTS) or 1]


def thinning_note(rows: int) -> str:
    """What a caption must add when `points` or `thinned` was given this many rows."""
    return f" One row in {math.ceil(rows / _MOST_POINTS)} is drawn." if rows > _MOST_POINTS else ""


def name_rows(axes: Axes, names: Sequence[str]) -> None:
    axes.set_yticks(range(len(names)), [shorten(name) for name in names])
    axes.set_ylim(len(names) - 0.4, -0.6)
    axes.tick_params(axis="y", length=0)
    axes.xaxis.grid(True)


def intervals(axes: Axes, names: Sequence[str], series: Mapping[str, ArrayLike], log: bool = False) -> None:
    """One row for each name. Each series holds an estimate, a lower and an upper limit in each row."""
    for position, (title, rows) in enumerate(series.items()):
        estimate, low, high = np.asarray(rows, float).reshape(-1, 3).T
        height = np.arange(len(names)) + 0.3 * (position - (len(series) - 1) / 2)
        axes.hlines(height, low, high, color=f"C{position}", linewidth=1.2)
        axes.plot(estimate, height, MARKERS[position], color=f"C{position}", markersize=4, label=title)
    name_rows(axes, names)
    if log:
        axes.set_xscale("log")
        low_end, high_end = axes.get_xlim()
        span = high_end / low_end
        axes.xaxis.set_major_locator(
            MaxNLocator(5) if span < 5 else LogLocator(subs=(1, 2, 5) if span < 300 else (1,), numticks=8)
        )
        axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
        axes.xaxis.set_minor_locator(NullLocator())


def forest(
    names: Sequence[str],
    series: Mapping[str, ArrayLike],
    *,
    axis: str,
    caption: str,
    reference: float | None = None,
    log: bool = False,
) -> Figure:
    figure, axes = canvas(height=0.9 + len(names) * (0.14 + 0.06 * len(series)))
    intervals(axes, names, series, log)
    axes.set_xlabel(shorten(axis, 70))
    if reference is not None:
        reference_line(axes, x=reference)
    if len(series) > 1:
        figure.legend(loc="outside upper right", ncols=len(series))
    return Figure(figure, caption, f"Points with horizontal intervals for {len(names)} rows, on an axis of {axis}.")


def bars(names: Sequence[str], lengths: ArrayLike, *, axis: str, caption: str) -> Figure:
    figure, axes = canvas(height=0.7 + 0.22 * len(names))
    axes.barh(range(len(names)), lengths, height=0.7)
    name_rows(axes, names)
    axes.set_xlabel(axis)
    return Figure(figure, caption, f"Horizontal bars of {axis} for {len(names)} rows.")


def histogram(values: ArrayLike, *, axis: str, caption: str, reference: float | None = None) -> Figure:
    values = np.asarray(values, float)
    figure, axes = canvas(height=2.6)
    axes.hist(values, bins=int(np.clip(2 * len(values) ** (1 / 3), 5, 60)), edgecolor="white", linewidth=0.4)
    axes.set(xlabel=axis, ylabel="Count")
    if reference is not None:
        reference_line(axes, x=reference)
    return Figure(
        figure, caption, f"A histogram of {axis}, from {number(values.min())} to {number(values.max())}.", True
    )


def lines(
    x: ArrayLike, series: Mapping[str, ArrayLike], *, xlabel: str, ylabel: str, caption: str, log: str = ""
) -> Figure:
    """One line for each series, told apart by dashes as well as colour. `log` names the log axes: x, y or xy."""
    figure, axes = canvas(height=2.9)
    for position, (name, values) in enumerate(series.items()):
        axes.plot(x, values, linestyle=["-", "--", "-.", ":"][position % 4], label=shorten(name))
    axes.set(xlabel=xlabel, ylabel=ylabel, **{f"{axis}scale": "log" for axis in log})
    if len(series) > 1:
        axes.legend()
    return Figure(figure, caption, f"Lines of {ylabel} against {xlabel}.")


def shade(axes: Axes, matrix: ArrayLike, rows: Sequence[str], columns: Sequence[str], **style: Any) -> Any:
    """A matrix as shaded cells with named rows and columns. Returns what a colour bar needs."""
    cells = axes.pcolormesh(np.ma.masked_invalid(np.asarray(matrix, float)), edgecolors="white", linewidth=0.3, **style)
    axes.set_yticks(np.arange(len(rows)) + 0.5, [shorten(name, 24) for name in rows])
    slanted: dict[str, Any] = (
        {"rotation": 45, "ha": "right", "rotation_mode": "anchor"} if sum(map(len, columns)) > 40 else {}
    )
    axes.set_xticks(np.arange(len(columns)) + 0.5, [shorten(name, 24) for name in columns], **slanted)
    axes.invert_yaxis()
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    return cells
