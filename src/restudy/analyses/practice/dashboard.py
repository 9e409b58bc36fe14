"""One view of where some indicators stand."""

from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter

from restudy.analyses.checks import rows_left_out
from restudy.columns import as_text, complete_rows, kind, label, require_numbers
from restudy.errors import StudyError
from restudy.reporting import figures
from restudy.reporting.numbers import number
from restudy.result import Figure, Result, Table

_MOST_TILES = 12


def indicator_dashboard(data: pd.DataFrame, *, time: str, columns: list[str], lag: int = 1, window: int = 60) -> Result:
    """Draw a tile for each indicator: its latest value, its change and its recent course.

    No date is built in, so the view moves on when the table grows. Each tile names the times that it compares, since
    one indicator may arrive later than another.

    time: A column of dates or numbers, with one row for each.
    columns: The indicators, at most 12.
    lag: How many observations back the change is measured from, such as 12 for a year of monthly values.
    window: How many of the latest observations are drawn.
    """
    if not 1 <= len(columns) <= _MOST_TILES:
        raise StudyError(f"One view holds 1 to {_MOST_TILES} indicators, not {len(columns)}.", ("columns",))
    if not 1 <= lag < window:
        raise StudyError("The lag must be at least 1, and less than the window.", ("lag",))
    dated = complete_rows(data, [time])
    require_numbers(data, columns, "columns")
    if kind(data[time]) not in ("date", "number"):
        raise StudyError(f"The column '{time}' must hold dates or numbers.", ("time",))
    if not dated[time].is_unique:
        raise StudyError(f"The column '{time}' repeats a time. Summarise the table to one row for each.", ("time",))
    figure, grid = figures.panels(len(columns), columns=2, height=2.2)
    records = []
    for axes, name in zip(grid, columns, strict=True):
        rows = complete_rows(data, [time, name], least=lag + 1).sort_values(time).tail(window)
        records.append({"indicator": name} | _tile(axes, rows[time], rows[name], lag, label(data, name)))
    latest, as_of = pd.DataFrame(records), as_text(dated[time].max())
    caption = f"The indicators as of {as_of}."
    remedy = "Each tile passes over its own gaps, so read the times that it names."
    return Result(
        values={"as_of": as_of}
        | {f"{record['indicator']}.{key}": record[key] for record in records for key in ("latest", "change")},
        tables={"latest": Table(latest, caption, shown=False, row_level=True)},
        figures={"view": Figure(figure, caption, "Tiles with a headline number above a line chart.", row_level=True)},
        checks=[rows_left_out(data, data[list(dict.fromkeys([time, *columns]))].dropna(), "view", remedy)],
    )


def _tile(axes: Axes, times: pd.Series, values: pd.Series, lag: int, title: str) -> dict[str, Any]:
    marked = [-1 - lag, -1]
    then, now = map(as_text, times.iloc[marked])
    before, latest = values.iloc[marked].astype(float)
    change = latest - before
    axes.plot(times, values, linewidth=1.2)
    axes.plot(times.iloc[marked], [before, latest], "o", color=figures.ORANGE, markersize=4)
    axes.set_title(figures.shorten(title, 44), pad=34)
    above: dict[str, Any] = {"xycoords": "axes fraction", "textcoords": "offset points", "va": "bottom"}
    axes.annotate(number(latest), (0, 1), (0, 6), size=19, color=figures.BLUE, **above)
    axes.annotate(f"at {now}\n{'+' * (change > 0)}{number(change)} since {then}", (1, 1), (0, 8), ha="right", **above)
    if kind(times) == "date":
        ticks = AutoDateLocator(minticks=3, maxticks=7)
        axes.xaxis.set(major_locator=ticks, major_formatter=ConciseDateFormatter(ticks))
    return {"time": now, "latest": latest, "since": then, "change": change}
