"""Tests for spread and for correlation."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from restudy.analyses.checks import require_level, rows_left_out
from restudy.analyses.hypotheses.findings import (
    Alternative,
    Finding,
    require_spread,
    samples_by,
    table_of,
    values_of,
)
from restudy.columns import label, numeric_rows
from restudy.errors import StudyError, TooLittleData
from restudy.reporting.numbers import number
from restudy.result import Check, Result


def variance_test(
    data: pd.DataFrame, *, column: str, by: str | None = None, sd: float | None = None, level: float = 0.95
) -> Result:
    """Test a standard deviation against a stated value, or two against each other.

    Both tests need normal data, however large the sample.

    by: A column with two levels, for the F test. The ratio is the second level's over the first's.
    sd: The standard deviation under the null hypothesis, for the chi-square test. With `by`, each level is tested.
    """
    require_level(level)
    if (by is None and sd is None) or (sd is not None and sd <= 0):
        raise StudyError("Give `by` to compare two groups, or a positive `sd` to test against.")
    found = {}
    if by:
        rows, samples = samples_by(data, column, by, most=2)
        require_spread(samples, column)
        found["ratio"] = _ratio_of_spreads(samples, level)
    else:
        rows = numeric_rows(data, [column])
        samples = {"all rows": rows[column].to_numpy(float)}
    if sd:
        found |= {name: _one_spread(name, sample, sd, level) for name, sample in samples.items()}
    kurtosis = stats.kurtosis(np.concatenate([stats.zscore(sample) for sample in samples.values()]))
    tails = Check(
        "normal_tails",
        kurtosis <= 0.5,  # beyond this, the variance of s² is over a quarter larger than the tests assume
        f"The excess kurtosis is {number(kurtosis, 2)}, where a normal law has 0.",
        "Heavy tails make these p-values too small. Transform the column, or use one_way_anova's check of spreads.",
        kurtosis,
        "test",
    )
    caption = f"{label(data, column)}: tests of the standard deviation (SD)."
    return Result(
        values=values_of(found),
        tables={"test": table_of(found, caption, level)},
        checks=[rows_left_out(data, rows, "test"), tails],
    )


def _one_spread(name: str, sample: np.ndarray, sd: float, level: float) -> Finding:
    df, s = len(sample) - 1, sample.std(ddof=1)
    law, statistic = stats.chi2(df), df * (s / sd) ** 2
    high, low = s * np.sqrt(df / np.array(law.interval(level)))
    p = _two_sided(law, statistic)
    effect = ("ratio", s / sd)
    return Finding(f"χ², SD = {sd:g}", len(sample), f"SD, {name}", (s, low, high), statistic, p, df, effect=effect)


def _ratio_of_spreads(samples: dict[str, np.ndarray], level: float) -> Finding:
    (first_name, first), (second_name, second) = samples.items()
    df = len(second) - 1, len(first) - 1
    law, f = stats.f(*df), second.var(ddof=1) / first.var(ddof=1)
    high, low = np.sqrt(f / np.array(law.interval(level)))
    quantity = f"SD, {second_name} / {first_name}"
    return Finding("F", len(first) + len(second), quantity, (np.sqrt(f), low, high), f, _two_sided(law, f), *df)


def _two_sided(law: Any, statistic: float) -> float:
    return 2 * min(law.cdf(statistic), law.sf(statistic))


def correlation_test(
    data: pd.DataFrame, *, column: str, x: str, alternative: Alternative = "two-sided", level: float = 0.95
) -> Result:
    """Test whether Pearson's correlation is zero, with Fisher's interval.

    x: The other column.
    alternative: `less` or `greater` gives a one-sided test and bound.
    """
    require_level(level)
    rows = numeric_rows(data, [column, x], least=4)
    found = {"t": pearson_finding(rows, column, x, alternative, level)}
    sides = "" if alternative == "two-sided" else f" One-sided: {alternative} than zero."
    return Result(
        values=values_of(found),
        tables={"test": table_of(found, f"{label(data, column)} and {label(data, x)}.{sides}", level)},
        checks=[rows_left_out(data, rows, "test")],
    )


def pearson_finding(rows: pd.DataFrame, column: str, x: str, alternative: Alternative, level: float) -> Finding:
    test = stats.pearsonr(rows[column].to_numpy(float), rows[x].to_numpy(float), alternative=alternative)
    r, df = test.statistic, len(rows) - 2
    if 1 - abs(r) < 1e-14:
        raise TooLittleData(f"'{column}' is an exact linear function of '{x}', so there is nothing to test.")
    low, high = test.confidence_interval(level)
    t = r * np.sqrt(df / (1 - r**2))
    return Finding("t", len(rows), "Correlation", (r, low, high), t, test.pvalue, df)
