"""Values shaded by where they are: on a grid, in an image, or in regions of a map."""

import json
import math
from pathlib import Path
from typing import Any

import matplotlib.path
import numpy as np
import pandas as pd
from matplotlib.collections import PathCollection

from restudy.analyses.checks import rows_left_out
from restudy.columns import as_text, complete_rows, label, numeric_rows, require_columns, require_numbers
from restudy.errors import StudyError, TooLittleData, listing, unknown
from restudy.reporting import figures
from restudy.reporting.numbers import counted
from restudy.result import Check, Figure, Result, Table

_MOST_CELLS_ACROSS = 150


def heat_map(data: pd.DataFrame, *, x: str, y: str, column: str) -> Result:
    """Shade a grid of positions by a number's mean there. Positions that take more than 150 values are binned."""
    rows = numeric_rows(data, [x, y, column])
    grid = rows[column].groupby([_cells(rows[y]), _cells(rows[x])]).mean().unstack()
    figure, axes = figures.canvas(height=3.8)
    mesh = axes.pcolormesh(grid.columns, grid.index, grid, shading="nearest", rasterized=True)
    figure.colorbar(mesh, label=label(data, column))
    axes.set(xlabel=label(data, x), ylabel=label(data, y))
    cells = grid.rename_axis(index="y", columns="x").stack().dropna().reset_index(name="mean")
    top = cells.loc[cells["mean"].idxmax()]
    return Result(
        values={"n": len(rows), "highest": top["mean"], "highest_x": top.x, "highest_y": top.y},
        tables={"cells": Table(cells, "The mean in each cell.", shown=False)},
        figures={
            "grid": Figure(
                figure, f"{label(data, column)} at each position.", "A shaded grid with a colour bar.", row_level=True
            )
        },
        checks=[rows_left_out(data, rows, "grid")],
    )


def _cells(positions: pd.Series) -> np.ndarray:
    if positions.nunique() <= _MOST_CELLS_ACROSS:
        return positions.to_numpy(float)
    codes, edges = pd.cut(positions, 40, labels=False, retbins=True)
    return ((edges[1:] + edges[:-1]) / 2)[codes]


def image_grid(
    data: pd.DataFrame,
    *,
    labels: str | None = None,
    pixels: list[str] | None = None,
    width: int | None = None,
    count: int = 20,
) -> Result:
    """Show the first rows as grey-scale images, darker for more.

    labels: The column that labels each image.
    pixels: The columns that hold the pixels, row by row. Default: all but `labels`.
    width: The pixels in a row of an image. Default: the image is square.
    count: How many rows to show, up to 100.
    """
    require_columns(data, [labels], "labels")
    pixels = pixels or [name for name in data.columns if name != labels]
    require_numbers(data, pixels, "pixels")
    width = width or math.isqrt(len(pixels))
    if width < 1 or len(pixels) % width or not 1 <= count <= 100:
        raise StudyError(
            f"The {len(pixels)} pixels must fill rows of the `width` {width}, and `count` lie between 1 and 100."
        )
    rows = complete_rows(data, [*pixels, labels], least=1).head(count)
    images = rows[pixels].to_numpy(float).reshape(len(rows), -1, width)
    figure, grid = figures.panels(len(rows), columns=10, height=0.8)
    for position, axes in enumerate(grid):
        axes.imshow(images[position], cmap="gray_r", vmin=images.min(), vmax=images.max(), interpolation="nearest")
        axes.set_title(figures.shorten(as_text(rows[labels].iloc[position]), 9) if labels else "", loc="center", pad=2)
        axes.set_axis_off()
    caption = f"The first {counted(len(rows), 'row')} as images of {images.shape[1]} by {width} pixels."
    return Result(
        values={"images": len(rows), "width": width},
        figures={"images": Figure(figure, caption, "Small grey-scale images.", row_level=True)},
    )


def choropleth(data: pd.DataFrame, *, region: str, column: str, boundaries: str, name_property: str = "name") -> Result:
    """Shade regions by a number, darker for more, on a map that keeps areas in proportion.

    region: The column that names each row's region.
    boundaries: The path of a GeoJSON file of polygons, in longitude and latitude.
    name_property: The property of each polygon that holds its name.
    """
    rows = complete_rows(data, [region, column], least=1)
    require_numbers(rows, [column])
    values = rows[column].set_axis(rows[region].map(as_text).astype(str))
    if values.index.has_duplicates:
        raise StudyError(
            f"The region '{values.index[values.index.duplicated()][0]}' has several rows. Aggregate or filter first."
        )
    shapes = _read_boundaries(Path(boundaries), name_property)
    shaded, unmatched = (
        values.reindex([name for name, _ in shapes]),
        values.index.difference([name for name, _ in shapes]),
    )
    if shaded.isna().all():
        raise TooLittleData(f"No region matches the map. {unknown('region', values.index[0], shaded.index)}")
    figure, axes = figures.canvas(height=3.1, aspect="equal")
    colours = matplotlib.colormaps["Blues"].with_extremes(bad="#BBBBBB")
    patches = PathCollection(
        _outlines(shapes),
        array=np.ma.masked_invalid(shaded.to_numpy(float)),
        cmap=colours,
        edgecolor="#666666",
        linewidth=0.2,
    )
    axes.add_collection(patches)
    axes.autoscale(tight=True)
    axes.set_axis_off()
    figure.colorbar(patches, label=label(data, column), shrink=0.7)
    finding = (
        f"The map has no region called {listing(unmatched, most=5)}." if len(unmatched) else "Every row is on the map."
    )
    return Result(
        values={
            "n": len(rows),
            "mapped": len(values) - len(unmatched),
            "unmatched": len(unmatched),
            "highest": shaded.idxmax(),
            "highest_value": shaded.max(),
        },
        tables={
            "regions": Table(
                shaded.rename_axis("region").reset_index(name="value"), "Each region's value.", shown=False
            )
        },
        figures={
            "map": Figure(
                figure, f"{label(data, column)} by region. Grey regions have no value.", "A shaded map.", row_level=True
            )
        },
        checks=[
            Check(
                "regions_matched",
                unmatched.empty,
                finding,
                "Recode the names to the map's, or use a finer map.",
                len(unmatched),
                "map",
            )
        ],
    )


def _read_boundaries(path: Path, name_property: str) -> list[tuple[str, list[np.ndarray]]]:
    """Each region's name and its rings of points."""
    try:
        shapes = []
        for feature in json.loads(path.read_bytes())["features"]:
            geometry: Any = feature["geometry"] or {"type": ""}
            if name_property not in feature["properties"]:
                raise StudyError(unknown("property", name_property, feature["properties"]), ("name_property",))
            polygons = {"Polygon": [geometry.get("coordinates")], "MultiPolygon": geometry.get("coordinates")}.get(
                geometry["type"]
            )
            if polygons:
                shapes.append(
                    (
                        as_text(feature["properties"][name_property]),
                        [np.array(ring, float)[:, :2] for polygon in polygons for ring in polygon],
                    )
                )
        return shapes
    except (OSError, ValueError, KeyError, TypeError, IndexError) as error:
        raise StudyError(
            f"{path} cannot be read as a GeoJSON collection of features: {error}", ("boundaries",)
        ) from None


def _outlines(shapes: list[tuple[str, list[np.ndarray]]]) -> list[matplotlib.path.Path]:
    """In the cylindrical equal-area projection that is true to shape at the map's typical latitude."""
    points = np.vstack([ring for _, rings in shapes for ring in rings])
    if (np.abs(points) > [360, 90]).any():
        raise StudyError("The boundaries must be in degrees of longitude and latitude.", ("boundaries",))
    squeeze = np.cos(np.radians(np.median(np.abs(points[:, 1])))) ** 2

    def outline(ring: np.ndarray) -> matplotlib.path.Path:
        return matplotlib.path.Path(
            np.column_stack([np.radians(ring[:, 0]) * squeeze, np.sin(np.radians(ring[:, 1]))]), closed=True
        )

    return [matplotlib.path.Path.make_compound_path(*map(outline, rings)) for _, rings in shapes]
