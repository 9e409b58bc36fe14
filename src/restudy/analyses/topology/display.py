"""Barcodes, diagrams and complexes as drawings and tables."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection

from restudy.reporting import figures

MOST_BARS = 25
_FEATURES = ("Components", "Loops", "Voids")


def feature(dimension: int) -> str:
    return _FEATURES[dimension] if dimension < len(_FEATURES) else f"Dimension {dimension}"


def _span(barcode: Sequence[np.ndarray], end: float | None) -> tuple[float, float]:
    """Where the axis starts, and where bars that never die are drawn to."""
    scales = np.concatenate(barcode).ravel()
    scales = scales[np.isfinite(scales)]
    low, high = (float(scales.min()), float(scales.max())) if scales.size else (0.0, 1.0)
    return low, high + 0.1 * (high - low or 1) if end is None else end


def draw_barcode(
    axes: Axes, barcode: Sequence[np.ndarray], axis: str = "Scale", end: float | None = None, most: int = MOST_BARS
) -> None:
    """The longest bars of each dimension, in a band of its own. An arrow marks a bar that has not died."""
    low, end = _span(barcode, end)
    for dimension, every in enumerate(barcode):
        bars = every[:most]
        heights = dimension + np.linspace(-0.45, 0.45, len(bars) + 2)[1:-1]
        axes.hlines(heights, bars[:, 0], np.minimum(bars[:, 1], end), color=f"C{dimension}", linewidth=1.2)
        endless = heights[np.isinf(bars[:, 1])]
        axes.plot(np.full(len(endless), end), endless, ">", color=f"C{dimension}", markersize=4)
    figures.name_rows(axes, [feature(dimension) for dimension in range(len(barcode))])
    axes.set(xlabel=axis, xlim=(low - 0.03 * (end - low), end + 0.04 * (end - low)))


def draw_diagram(axes: Axes, barcode: Sequence[np.ndarray], end: float | None = None) -> None:
    """Each bar as the point (birth, death), the longest 2,000 of each dimension. The dotted line is infinity."""
    low, end = _span(barcode, end)
    for dimension, every in enumerate(barcode):
        births, deaths = every[:2000, 0], np.minimum(every[:2000, 1], end)
        axes.plot(births, deaths, figures.MARKERS[dimension], color=f"C{dimension}", markersize=3, alpha=0.7)
    axes.axhline(end, color=figures.GREY, linewidth=0.8, linestyle=":")
    axes.annotate("∞", (low + 0.5 * (end - low), end), ha="center", va="bottom")
    figures.diagonal(axes, low)
    limits = (low - 0.05 * (end - low), end + 0.1 * (end - low))
    axes.set(xlabel="Birth", ylabel="Death", xlim=limits, ylim=limits, aspect="equal")


def draw_complex(axes: Axes, places: np.ndarray, simplices: Sequence[Sequence[int]]) -> None:
    """The vertices, edges and filled triangles of a complex, at the given places in the plane."""
    triangles = [places[list(simplex)] for simplex in simplices if len(simplex) == 3]
    edges = [places[list(simplex)] for simplex in simplices if len(simplex) == 2]
    axes.add_collection(PolyCollection(triangles, facecolors=figures.LIGHT, linewidths=0))
    axes.add_collection(LineCollection(edges, colors=figures.BLUE, linewidths=0.7))
    axes.plot(places[:, 0], places[:, 1], "o", color="black", markersize=2.5)
    axes.set_aspect("equal")
    axes.set_axis_off()


def bar_table(barcode: Sequence[np.ndarray], most: int | None = None) -> pd.DataFrame:
    """A row for each bar, or for the `most` longest of each dimension."""
    parts = [
        pd.DataFrame({"dimension": dimension, "birth": bars[:most, 0], "death": bars[:most, 1]})
        for dimension, bars in enumerate(barcode)
    ]
    table = pd.concat(parts, ignore_index=True)
    return table.assign(length=table["death"] - table["birth"])


def bar_values(barcode: Sequence[np.ndarray]) -> dict[str, float | None]:
    """For each dimension k, as hk: the counts of bars, and the two longest of those that die."""
    values: dict[str, float | None] = {}
    for dimension, bars in enumerate(barcode):
        dying = bars[np.isfinite(bars[:, 1])][:2].tolist()
        found = {
            "bars": len(bars),
            "endless": int(np.isinf(bars[:, 1]).sum()),
            "birth": dying[0][0] if dying else None,
            "death": dying[0][1] if dying else None,
            "longest": dying[0][1] - dying[0][0] if dying else 0.0,
            "second": dying[1][1] - dying[1][0] if len(dying) > 1 else 0.0,
        }
        values |= {f"h{dimension}.{key}": value for key, value in found.items()}
    return values
