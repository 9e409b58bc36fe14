"""Save a figure as SVG, with the same bytes every time."""

import math
import warnings
from pathlib import Path

import matplotlib as mpl
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.figure import Figure
from matplotlib.ticker import AutoLocator, FuncFormatter, LogFormatter, NullFormatter

from restudy.reporting.numbers import number, power_of_ten

_MOST_VECTOR_POINTS = 600


def save_svg(figure: Figure, path: Path) -> float:
    """Returns the figure's width in inches."""
    for axes in figure.axes:
        for points in axes.collections:
            if isinstance(points, PathCollection) and len(points.get_offsets()) > _MOST_VECTOR_POINTS:
                points.set_rasterized(True)
        _make_room_for_ticks(axes)
        for axis in (axes.xaxis, axes.yaxis):
            # Labels are never parsed as maths, since they come from the data, so a log axis needs plain ones.
            if isinstance(axis.get_major_formatter(), LogFormatter):
                low, high = sorted(axis.get_view_interval())
                axis.set_major_formatter(FuncFormatter(_log_tick))
                axis.set_minor_formatter(FuncFormatter(_minor_log_tick) if 0 < high < 30 * low else NullFormatter())
    with mpl.rc_context({"svg.hashsalt": "restudy"}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # text stays text, so the reader's fonts draw it
        figure.savefig(path, format="svg", metadata={"Date": None, "Creator": None})
    return round(figure.get_figwidth(), 2)


def _make_room_for_ticks(axes: Axes) -> None:
    """Matplotlib counts on labels of about four characters, so longer ones would run into each other."""
    if type(locator := axes.xaxis.get_major_locator()) is AutoLocator and axes.axison:
        longest = max(len(f"{tick:.6g}") for tick in locator()) if len(locator()) else 0
        if longest > 4:
            inches = axes.get_position().width * axes.figure.get_figwidth()  # type: ignore[union-attr]
            locator.set_params(nbins=int(min(max(inches / (0.08 * (longest + 3)), 2), len(locator()))))


def _log_tick(value: float, position: int) -> str:
    return power_of_ten(round(math.log10(value))) if value > 0 and not 1e-3 <= value <= 1e4 else number(float(value), 1)


def _minor_log_tick(value: float, position: int) -> str:
    return number(float(value), 1) if f"{value:.0e}"[0] in "25" else ""
