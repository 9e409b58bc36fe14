"""Kernel density estimates, alone and for every pair of columns."""

from typing import Any

import numpy as np
import pandas as pd

from restudy.algorithms.density import binned_density, count_modes, normal_bandwidth
from restudy.analyses.checks import rows_left_out
from restudy.analyses.eda.relations import mark_groups
from restudy.columns import label, numeric_rows
from restudy.errors import StudyError, listing
from restudy.reporting import figures
from restudy.reporting.numbers import fixed, number
from restudy.result import Check, Figure, Result, Table

_MOST_IN_A_MATRIX = 6


def kernel_density(data: pd.DataFrame, *, columns: list[str], scales: list[float] | None = None) -> Result:
    """Estimate the density of one or two numbers with a Gaussian kernel, at several bandwidths, and count its modes.

    A mode counts if it reaches a twentieth of the highest.

    scales: Multiples of the bandwidth that would suit normal data. Default: 0.2, 1 and 3.
    """
    scales = scales or [0.2, 1, 3]
    if len(columns) not in (1, 2) or min(scales) <= 0:
        raise StudyError("Give one or two columns, and scales above 0.")
    rows = numeric_rows(data, columns, least=3)
    x, names = rows[columns].to_numpy(float), [label(data, column) for column in columns]
    figure, grid = figures.panels(len(scales), height=2.4, sharex=True, sharey=True)
    records = []
    for axes, scale in zip(grid, scales, strict=True):
        bandwidth = scale * normal_bandwidth(x)
        places, density = binned_density(x, bandwidth)
        if len(columns) == 1:
            axes.hist(
                x[:, 0],
                int(np.clip(np.ptp(x) / bandwidth[0], 2, 200)),
                density=True,
                color=figures.LIGHT,
                histtype="stepfilled",
            )
            axes.plot(places[0], density)
            figures.points(axes, x[:, 0], np.zeros(len(x)), marker="|", linewidths=0.5, s=40, color="black")
        else:
            _contours(axes, places, density)
            figures.points(axes, *x.T, s=4, color="black")
        widths = listing(number(width, 2) for width in bandwidth)
        axes.set(title=f"Bandwidth {widths}", xlabel=figures.shorten(names[0], 30))
        integral = density.sum() * np.prod([along[1] - along[0] for along in places])
        records.append((scale, widths, count_modes(density), integral))
    grid[0].set_ylabel(figures.shorten(names[1]) if len(names) == 2 else "Density")
    for limit, column in zip(["xlim", "ylim"], x.T, strict=False):
        grid[0].set(**{limit: (column.min() - 0.2 * np.ptp(column), column.max() + 0.2 * np.ptp(column))})
    table = pd.DataFrame(records, columns=["scale", "bandwidth", "modes", "integral"])
    error = float((table.integral - 1).abs().max())
    over = "the points and a histogram whose bins are as wide as the bandwidth" if len(columns) == 1 else "the points"
    return Result(
        values={"n": len(x)} | {f"modes_{position}": modes for position, modes in enumerate(table.modes, 1)},
        tables={"estimates": Table(table, "The modes and the integral at each bandwidth.", row_level=False)},
        figures={
            "densities": Figure(
                figure,
                f"Kernel density estimates of {listing(names)}, over {over}.{figures.thinning_note(len(x))}",
                "Densities from rough to smooth.",
                row_level=True,
            )
        },
        checks=[
            rows_left_out(data, rows, "estimates"),
            Check(
                "integrates_to_one",
                error < 1e-3,
                f"The integrals are within {number(error, 1)} of one.",
                "Widen the bandwidth.",
                error,
                "estimates",
            ),
        ],
    )


def _contours(axes: Any, places: list[np.ndarray], density: np.ndarray) -> None:
    axes.contour(
        *places, density.T, density.max() * np.array([0.1, 0.3, 0.5, 0.7, 0.9]), colors=figures.BLUE, linewidths=0.7
    )


def scatter_matrix(data: pd.DataFrame, *, columns: list[str], by: str | None = None) -> Result:
    """Plot every pair of up to six numbers: points below the diagonal, densities on and above it, with Pearson's r.

    by: A category that marks the points.
    """
    if not 2 <= len(columns) <= _MOST_IN_A_MATRIX:
        raise StudyError(f"Give from 2 to {_MOST_IN_A_MATRIX} columns. For more, use correlations.", ("columns",))
    rows = numeric_rows(data, columns, also=[by], least=3)
    x, size = rows[columns].to_numpy(float), len(columns)
    correlation = np.corrcoef(x, rowvar=False)
    figure, grid = figures.panels(size**2, columns=size, height=min(1.9, 5.8 / size), sharex="col")
    for position, axes in enumerate(grid):
        down, across = divmod(position, size)
        pair = x[:, list(dict.fromkeys([across, down]))]
        if down > across:
            mark_groups(axes, rows, columns[across], columns[down], by, s=6)
        elif down == across:
            places, density = binned_density(pair, normal_bandwidth(pair))
            axes.fill_between(places[0], density, color=figures.LIGHT)
        else:
            _contours(axes, *binned_density(pair, normal_bandwidth(pair)))
            axes.set_title(f"r = {fixed(correlation[down, across], 2)}", loc="center", size=8, pad=2)
        if across or not down:
            axes.set_yticks([])
        axes.locator_params(axis="x", nbins=3)
        axes.set(
            xlabel=figures.shorten(label(data, columns[across]), 96 // size) * (down == size - 1),
            ylabel=figures.shorten(label(data, columns[down]), 88 // size) * (across == 0),
        )
    if by:
        figure.legend(*grid[size].get_legend_handles_labels(), loc="outside upper right", ncols=6, markerscale=2)
    caption = (
        f"Every pair of {size} columns{f', marked by {label(data, by)}' if by else ''}, "
        f"with their densities and Pearson's r.{figures.thinning_note(len(x))}"
    )
    return Result(
        values={"n": len(x)}
        | {f"r.{columns[a]}.{columns[b]}": correlation[a, b] for a, b in zip(*np.triu_indices(size, 1), strict=True)},
        tables={
            "correlations": Table(
                pd.DataFrame(correlation, pd.Index(columns, name="column"), columns),
                "Pearson's r.",
                shown=False,
                row_level=False,
            )
        },
        figures={"pairs": Figure(figure, caption, f"A grid of {size} by {size} plots.", row_level=True)},
        checks=[rows_left_out(data, rows, "pairs")],
    )
