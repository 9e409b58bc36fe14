"""Survival curves, without a model and with Weibull's."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from restudy.algorithms.survival.risk_sets import RiskSets
from restudy.algorithms.survival.weibull import fit_weibull
from restudy.analyses.checks import require_level, rows_left_out
from restudy.analyses.survival.follow_up import FollowUp, curve_figure, draw_curve, median_table
from restudy.columns import complete_rows, label
from restudy.errors import StudyError, TooLittleData
from restudy.reporting import figures
from restudy.reporting.numbers import percent
from restudy.result import Figure, Result, Table


def kaplan_meier(
    data: pd.DataFrame,
    *,
    time: str,
    event: str,
    outcome: str | None = None,
    positive: Any = None,
    by: str | None = None,
    level: float = 0.95,
) -> Result:
    """Estimate the share who are still without an event at each time, from censored follow-up.

    time: The time to the event, or to the end of follow-up.
    event: Coded 0/1, or 1/2 with 2 for the event, or a category of two levels, whose event `positive` can name.
    by: A category with a curve for each level.
    level: The confidence level of the bands, and of the medians' intervals.
    """
    require_level(level)
    rows = complete_rows(data, [time, event, by])
    follow_up = FollowUp.of(rows, time, event, outcome, positive)
    curves = follow_up.risk_sets(rows[by] if by else None)
    medians = median_table(curves, follow_up, level)
    return Result(
        values=follow_up.counts() | {f"{row.curve}.median": row.median for row in medians.frame.itertuples()},
        tables={"medians": medians},
        figures={"survival": curve_figure(curves, follow_up, level, label(data, by, unit=False) if by else "")},
        checks=[rows_left_out(data, rows)],
    )


def weibull_survival(
    data: pd.DataFrame, *, time: str, event: str, outcome: str | None = None, positive: Any = None, level: float = 0.95
) -> Result:
    """Fit a Weibull law to waiting times by maximum likelihood, and draw it over the Kaplan-Meier curve.

    time: The time to the event, or to the end of follow-up.
    event: Coded as for `kaplan_meier`. Where nothing is censored, it is 1 in every row.
    level: The intervals' confidence level.
    """
    require_level(level)
    rows = complete_rows(data, [time, event])
    follow_up = FollowUp.of(rows, time, event, outcome, positive)
    if follow_up.time.min() == 0:
        raise StudyError(f"A Weibull law needs times above 0, and '{time}' has a 0.", ("time",))
    if len(np.unique(follow_up.time[follow_up.event])) < 2:
        raise TooLittleData("A Weibull law needs events at two different times.")
    logs, covariance = fit_weibull(follow_up.time, follow_up.event)
    reach = special.ndtri((1 + level) / 2) * np.sqrt(np.diag(covariance))
    limits = np.exp(np.column_stack([logs, logs - reach, logs + reach]))
    table = pd.DataFrame(limits, pd.Index(["shape", "scale"], name="parameter"), ["estimate", "conf_low", "conf_high"])
    shape, scale = table.estimate

    figure, axes = figures.canvas(height=2.9)
    draw_curve(axes, RiskSets(follow_up.time, follow_up.event), level, "Kaplan-Meier")
    grid = np.linspace(0, follow_up.time.max(), 200)
    axes.plot(grid, np.exp(-((grid / scale) ** shape)), "--", color=figures.ORANGE, label="Weibull")
    axes.set(xlabel=follow_up.axis, xlim=(0, None))
    axes.legend()
    caption = f"The time to {follow_up.meaning}: the fitted law, and the empirical curve in its {percent(level)} band."
    values = {f"{name}.{key}": value for (name, key), value in table.stack().items()}
    return Result(
        values=follow_up.counts() | values | {"median": scale * np.log(2) ** (1 / shape)},
        tables={
            "parameters": Table(
                table.reset_index(), f"The Weibull law, with {percent(level)} intervals.", row_level=False
            )
        },
        figures={"survival": Figure(figure, caption, "A smooth falling curve over a step curve.", row_level=True)},
        checks=[rows_left_out(data, rows)],
    )
