"""Summaries in numbers: of single columns, and of counts and rates by group."""

from typing import Literal

import numpy as np
import pandas as pd

from restudy.analyses.checks import rows_left_out
from restudy.analyses.eda.table_one import pooled
from restudy.analyses.inference.model_frame import sampling_weights
from restudy.columns import as_category, complete_rows, kind, label, require_columns, require_numbers
from restudy.errors import StudyError, TooLittleData, listing
from restudy.reporting import figures
from restudy.reporting.numbers import number, percent
from restudy.result import Check, Figure, Result, Table

QuantileRule = Literal["linear", "inverted_cdf", "hazen", "median_unbiased"]
_SKEWED = 1
_MOST_LEVELS = 30


def skewness(values: np.ndarray) -> float:
    """The third moment of the standardized values, with the divisor N."""
    return float(np.mean(((values - values.mean()) / values.std()) ** 3)) if np.ptp(values) else np.nan


def describe(
    data: pd.DataFrame,
    *,
    outcome: str | None = None,
    weights: str | None = None,
    columns: list[str] | None = None,
    quantiles: QuantileRule = "linear",
) -> Result:
    """Give the centre, spread and quartiles of each number, and the counts of each category's levels.

    Under `weights`, the weighted mean and the weighted shares stand beside the unweighted statistics.

    columns: Default: every number and category.
    quantiles: NumPy's rule for a quantile between two values. `linear` is also R's default.
    """
    require_columns(data, [*(columns or []), weights], "columns")
    mass = pd.Series(1.0 if weights is None else sampling_weights(data, weights), data.index)
    names = [
        name
        for name in columns or data.columns
        if kind(data[name]) in ("number", "category") and data[name].notna().any()
    ]
    if not names:
        raise TooLittleData("There is no number or category with values to describe.")
    roles, statistics, levels = [], {}, []
    for name in names:
        known = data[name].dropna()
        role = {outcome: "outcome", weights: "weight"}.get(name, "other")
        roles.append((name, role, kind(known), len(known), len(data) - len(known)))
        if kind(known) == "number":
            statistics[name] = _statistics(known.to_numpy(float), mass[known.index].to_numpy(), quantiles)
        else:
            parts = mass[known.index].groupby(pooled(known, _MOST_LEVELS), observed=True)
            levels += [(name, level, len(part), part.sum() / mass[known.index].sum()) for level, part in parts]
    tables = {
        "columns": Table(
            pd.DataFrame(roles, columns=["column", "role", "type", "n", "missing"]), "The columns.", row_level=False
        )
    }
    if statistics:
        frame = pd.DataFrame(statistics).rename_axis("statistic")
        skewed = [label(data, name, unit=False) for name in frame if abs(frame[name]["skewness"]) > _SKEWED]
        words = {
            "sd": "SD, divisor n − 1",
            "sd_population": "SD, divisor N",
            "iqr": "IQR",
            "q1": "Lower quartile",
            "q3": "Upper quartile",
        }
        lines = [[words.get(key) or label(frame, key), *map(number, row)] for key, row in frame.iterrows()]
        display = pd.DataFrame(lines, columns=["Statistic", *(label(data, name) for name in frame)])
        centre = f"the median for {listing(skewed)}, whose skewness exceeds {_SKEWED} in size, and otherwise " * bool(
            skewed
        )
        note = f"Quartiles follow the rule '{quantiles}'. The centre to report is {centre}the mean."
        tables["numbers"] = Table(frame, "Summaries of the numbers.", note, display, row_level=False)
    if levels:
        frame = pd.DataFrame(levels, columns=["column", "level", "n", "share"])
        tables["levels"] = Table(
            frame, "The levels of the categories.", "Shares are weighted." if weights else "", row_level=False
        )
    values = {f"{name}.{key}": value for name, found in statistics.items() for key, value in found.items()}
    return Result(values={"n": len(data)} | values, tables=tables)


def _statistics(values: np.ndarray, weights: np.ndarray, rule: QuantileRule) -> dict[str, float]:
    low, q1, median, q3, high = np.quantile(values, [0, 0.25, 0.5, 0.75, 1], method=rule)
    return {
        **{"mean": values.mean(), "weighted_mean": np.average(values, weights=weights)},
        **{"minimum": low, "q1": q1, "median": median, "q3": q3, "maximum": high, "iqr": q3 - q1},
        **{"sd": values.std(ddof=1) if len(values) > 1 else np.nan, "sd_population": values.std()},
        "skewness": skewness(values),
    }


def frequencies(data: pd.DataFrame, *, column: str, by: str | None = None, pie: bool = False) -> Result:
    """Count a category's levels, as a table and as bars, and cross them with another category.

    by: A second category, for a two-way table with margins and each row's shares.
    pie: Draw the same counts as a pie beside the bars.
    """
    rows = complete_rows(data, [column, by], least=1)
    first = pooled(rows[column], _MOST_LEVELS)
    counts = (
        first.value_counts(sort=False)
        .rename_axis("level")
        .reset_index(name="n")
        .assign(share=lambda table: table.n / len(rows))
    )
    name = label(data, column)
    tables = {"counts": Table(counts, f"The levels of {name}.", row_level=False)}
    if by:
        crossed = pd.crosstab(first.array, pooled(rows[by], 10).array)
        frame = pd.DataFrame(crossed.to_numpy(), list(crossed.index), list(crossed.columns))
        frame = pd.concat([frame, frame.sum().to_frame("All rows").T])
        totals = frame.sum(axis=1)
        display = frame.apply(
            lambda part: [
                f"{number(n)} ({percent(n / total, aligned=True)})" for n, total in zip(part, totals, strict=True)
            ]
        )
        display = (
            display.assign(**{"All columns": totals.map(number)}).rename_axis(name).reset_index(allow_duplicates=True)
        )
        caption = f"{name} by {label(data, by)}: counts, with their share of the row."
        tables["crossed"] = Table(
            frame.assign(**{"All columns": totals}).rename_axis("level"), caption, display=display, row_level=False
        )
    figure, grid = figures.panels(1 + pie, height=max(2.2, 0.7 + 0.2 * len(counts)))
    colours = [f"C{position}" for position in range(len(counts))]
    grid[0].barh(range(len(counts)), counts.n, height=0.7, color=colours if pie else None)
    figures.name_rows(grid[0], list(counts.level))
    grid[0].set_xlabel("Rows")
    if pie:
        grid[1].pie(
            counts.n,
            labels=[figures.shorten(level, 18) for level in counts.level],
            colors=colours,
            startangle=90,
            counterclock=False,
        )
    return Result(
        values={"n": len(rows)}
        | {f"{row.level}.{key}": getattr(row, key) for row in counts.itertuples() for key in ("n", "share")},
        tables=tables,
        figures={
            "counts": Figure(
                figure, f"The rows at each level of {name}.", f"Bars{' and a pie' * pie} of {len(counts)} counts."
            )
        },
        checks=[rows_left_out(data, rows, "counts")],
    )


def stratified_rates(data: pd.DataFrame, *, events: str, by: str, within: str, trials: str | None = None) -> Result:
    """Compare two groups' rates within strata and pooled, and notice where pooling reverses their order.

    events: The number of events in each row, or 0 and 1 for single trials.
    by: The category of two levels to compare.
    within: The category that forms the strata.
    trials: The number of trials in each row. Default: one.
    """
    rows = complete_rows(data, [events, by, within, trials])
    require_numbers(rows, [events, *filter(None, [trials])])
    counts = pd.DataFrame(
        {
            "group": as_category(rows[by]),
            "stratum": as_category(rows[within]),
            "events": rows[events],
            "trials": rows[trials] if trials else 1,
        }
    )
    groups = list(counts.group.cat.categories)
    if len(groups) != 2 or not counts.events.between(0, counts.trials).all():
        raise StudyError(f"'{by}' must have two levels, and '{events}' must lie between 0 and the number of trials.")
    cells = counts.groupby(["stratum", "group"], observed=True)[["events", "trials"]].sum()
    totals = cells.groupby("group", observed=True).sum()
    rates = (cells.events / cells.trials).unstack("group").dropna()
    if rates.empty:
        raise TooLittleData(f"No level of '{within}' has rows of both groups.")
    mix = cells.trials.groupby("stratum", observed=True).sum()[rates.index]
    standardized, pooled_rates = rates.mul(mix / mix.sum(), axis=0).sum(), totals.events / totals.trials
    gaps, pooled_gap = rates[groups[1]] - rates[groups[0]], pooled_rates[groups[1]] - pooled_rates[groups[0]]
    reverses = bool((gaps * pooled_gap < 0).all())
    frame = pd.concat(
        [cells.reset_index().astype({"stratum": str}), totals.reset_index().assign(stratum="Pooled")], ignore_index=True
    )
    frame = frame.assign(
        rate=frame.events / frame.trials, share=frame.trials / frame.group.astype(str).map(totals.trials)
    )
    caption = f"Rates of {label(data, events)} by {label(data, by)}, within each {label(data, within)} and pooled."
    finding = (
        f"Pooling {'reverses' if reverses else 'does not reverse'} the order that the groups have in every stratum."
    )
    return Result(
        values={"n": len(rows), "reverses": reverses}
        | {f"{group}.pooled": pooled_rates[group] for group in groups}
        | {f"{group}.standardized": standardized[group] for group in groups},
        tables={"rates": Table(frame, caption, "The share is of the group's own trials.", row_level=False)},
        checks=[
            rows_left_out(data, rows, "rates"),
            Check(
                "no_reversal",
                not reverses,
                finding,
                "Report the strata, or rates standardized to one mix of them.",
                pooled_gap,
                "rates",
            ),
        ],
    )
