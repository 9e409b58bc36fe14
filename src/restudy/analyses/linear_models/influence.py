"""How much a linear model depends on single rows."""

import numpy as np
import pandas as pd

from restudy.algorithms.regression.families import GAUSSIAN
from restudy.algorithms.regression.glm import fit_glm
from restudy.analyses.checks import rows_left_out
from restudy.analyses.linear_models.model import LinearModel, fit_formula, flat
from restudy.columns import as_text
from restudy.errors import TooLittleData
from restudy.reporting import figures
from restudy.reporting.numbers import number
from restudy.result import Check, Figure, Result, Table


def influence_diagnostics(data: pd.DataFrame, *, formula: str, id: str | None = None) -> Result:
    """Plot each row's residuals, leverage and Cook's distance, and refit without the most influential row.

    formula: A linear model with an intercept, such as `y ~ a + b`.
    """
    model = fit_formula(data, formula, [id])
    if model.df < 2 or model.fit.leverage.max() > 1 - 1e-8:
        raise TooLittleData("A coefficient or the error variance rests on one row, so that row cannot be left out.")
    found = _influence(model)
    positions = 1 + np.flatnonzero(data.index.isin(model.rows.index))
    found.insert(0, "row", [*map(as_text, model.rows[id])] if id else [f"row {place}" for place in positions])
    top = int(found.cook.argmax())
    without = fit_glm(np.delete(model.x, top, axis=0), np.delete(model.y, top), GAUSSIAN)
    refit = model.coefficients()[["estimate", "std_error"]].assign(without=without.estimate)
    refit["shift_in_standard_errors"] = (refit.without - refit.estimate) / refit.std_error
    largest, leverage_z = found.cook[top], (found.leverage - found.leverage.mean()) / found.leverage.std()
    finding = f"The largest Cook's distance is {number(largest)}."
    remedy = "Check that row for errors, and report the fit both with and without it."
    return Result(
        values={"n": len(found), "cook": largest, "largest_studentized": found.studentized.abs().max()}
        | {f"leverage_beyond_{sds}_sd": (leverage_z > sds).sum() for sds in (2, 3)}
        | flat(refit),
        tables={
            "refit": Table(refit, "The coefficients with and without the most influential row.", row_level=False),
            "rows": Table(found, "Each row's diagnostics.", shown=False, row_level=True),
        },
        figures={"influence": _influence_figure(found, positions)},
        checks=[
            rows_left_out(data, model.rows, "refit"),
            Check("influence", largest <= 0.5, finding, remedy, largest, "refit"),
        ],
    )


def _influence(model: LinearModel) -> pd.DataFrame:
    leverage = model.fit.leverage
    standardized = model.fit.residual / np.sqrt(model.fit.dispersion * (1 - leverage))
    remaining = np.maximum(model.df - standardized**2, np.finfo(float).eps)
    return pd.DataFrame(
        {
            "standardized": standardized,
            "studentized": standardized * np.sqrt((model.df - 1) / remaining),
            "leverage": leverage,
            "cook": standardized**2 / model.x.shape[1] * leverage / (1 - leverage),
        }
    )


def _influence_figure(found: pd.DataFrame, positions: np.ndarray) -> Figure:
    panels = {
        "standardized": ("Standardized residual", [-2, 2]),
        "studentized": ("Leave-one-out residual", [-2, 2]),
        "leverage": ("Leverage", found.leverage.mean() + np.array([2, 3]) * found.leverage.std()),
        "cook": ("Cook's distance", [0.5, 1]),
    }
    figure, grid = figures.panels(4, columns=2, height=2.1, sharex=True)
    for axes, (column, (title, limits)) in zip(grid, panels.items(), strict=True):
        figures.points(axes, positions, found[column])
        for limit in limits:
            figures.reference_line(axes, y=limit)
        for row in found[column].abs().nlargest(2).index:
            place = positions[row], found[column][row]
            axes.plot(*place, "o", color=figures.ORANGE, markersize=4)
            axes.annotate(figures.shorten(found.row[row], 20), place, (4, 1), textcoords="offset points", fontsize=7)
        axes.set(title=title, xlabel="Row" if axes in grid[2:] else "")
        axes.margins(y=0.12)
    caption = (
        "Each row's diagnostics, with the two largest named. Dashed lines: residuals of ±2, leverage two and three "
        f"standard deviations above its mean, and distances of 0.5 and 1.{figures.thinning_note(len(found))}"
    )
    return Figure(figure, caption, "Four scatter plots with cutoff lines.", row_level=True)
