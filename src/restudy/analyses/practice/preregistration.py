"""Keep the tests that were planned apart from those that the data suggested."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from restudy.analyses.checks import rows_left_out
from restudy.columns import as_category, label, numeric_rows
from restudy.errors import StudyError, TooLittleData, listing
from restudy.reporting.numbers import ABSENT, counted, number, p_value, percent, with_interval
from restudy.result import Result, Table


def preregistered_tests(
    data: pd.DataFrame,
    *,
    outcome: str,
    planned: list[str],
    origin: str,
    bias: str,
    exploratory: list[str] | None = None,
    alpha: float = 0.05,
) -> Result:
    """Compare a mean between two levels of each of some columns, and give a verdict only where that was planned.

    Each comparison is Welch's t test of the second level minus the first, on the rows that have both columns. The
    planned tests share `alpha` by Bonferroni's rule, and their intervals are widened to match. Nothing here can tell
    when the plan was written: commit or register the entry before you see the data.

    planned: The two-level columns whose tests were fixed in advance.
    origin: How the data were gathered.
    bias: What could make the estimates wrong, however many rows there were.
    exploratory: Two-level columns that were chosen after a look at the data.
    alpha: The largest acceptable chance of any false rejection among the planned tests.
    """
    names = [*planned, *(exploratory or [])]
    if not 0 < alpha < 1:
        raise StudyError(f"alpha must lie between 0 and 1, such as 0.05, and is {alpha}.", ("alpha",))
    if not planned:
        raise StudyError("Name at least one planned comparison.", ("planned",))
    if repeated := sorted({name for name in names if names.count(name) > 1}):
        raise StudyError(f"A comparison is listed once, as planned or as exploratory. Repeated: {listing(repeated)}.")
    each = alpha / len(planned)
    tests = pd.DataFrame([_welch(data, outcome, name, each if name in planned else alpha) for name in names])
    tests.insert(1, "planned", tests.column.isin(planned))
    rejected = tests.planned & (tests.p_value < each)
    display = pd.DataFrame(
        {
            "Comparison": tests.comparison,
            "Status": np.where(tests.planned, "planned", "exploratory"),
            "n": [f"{number(row.n_second)} and {number(row.n_first)}" for row in tests.itertuples()],
            "Left out": tests.left_out.map(number),
            "Difference (CI)": [
                with_interval(row.estimate, row.conf_low, row.conf_high, reference=0) for row in tests.itertuples()
            ],
            "p": tests.p_value.map(p_value),
            "Null hypothesis": np.select([rejected, tests.planned], ["rejected", "not rejected"], ABSENT),
        }
    )
    plan = (
        f"The plan has {counted(len(planned), 'two-sided Welch test')}, at level {each:.3g} each and {alpha:g} in all."
    )
    note = f"Planned intervals are at {percent(1 - each)}."
    if exploratory:
        note += f" Exploratory ones are at {percent(1 - alpha)}, and make no allowance for having been chosen."
    numbers = tests.set_index("column")[["estimate", "conf_low", "conf_high", "p_value"]]
    return Result(
        values={f"{name}.{key}": value for (name, key), value in numbers.stack().items()}
        | {"alpha_each": each, "rejected": rejected.sum()},
        tables={"tests": Table(tests, f"Differences in mean {label(data, outcome)}.", note, display, row_level=False)},
        checks=[rows_left_out(data, data[[outcome, *planned]].dropna(), "tests")],
        summary=f"{plan} Origin of the data: {origin.rstrip('. ')}. Possible bias: {bias.rstrip('. ')}.",
        methods=plan,
    )


def _welch(data: pd.DataFrame, outcome: str, name: str, alpha: float) -> dict[str, Any]:
    rows = numeric_rows(data, [outcome], also=[name], least=4)
    by = as_category(rows[name])
    levels = list(by.cat.categories)
    if len(levels) != 2:
        raise StudyError(f"A comparison needs two levels, and '{name}' has {len(levels)}. Recode or filter it.")
    first, second = (rows[outcome][by == level].to_numpy(float) for level in levels)
    if min(len(first), len(second)) < 2 or np.ptp(first) == np.ptp(second) == 0:
        raise TooLittleData(f"Each level of '{name}' needs two rows, and '{outcome}' must vary within one of them.")
    test = stats.ttest_ind(second, first, equal_var=False)
    low, high = test.confidence_interval(1 - alpha)
    return {
        "column": name,
        "comparison": f"{label(data, name)}: {levels[1]} against {levels[0]}",
        "n_first": len(first),
        "n_second": len(second),
        "left_out": len(data) - len(rows),
        "estimate": second.mean() - first.mean(),
        "level": 1 - alpha,
        "conf_low": low,
        "conf_high": high,
        "p_value": test.pvalue,
    }
