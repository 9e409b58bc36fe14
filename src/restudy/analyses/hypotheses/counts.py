"""Tests on counts: proportions, contingency tables and the fit of a discrete law."""

from itertools import pairwise
from typing import Any, Literal

import numpy as np
import pandas as pd
from scipy import stats

from restudy.algorithms.hypotheses.effect_sizes import root_chi_square
from restudy.algorithms.hypotheses.laws import LAWS
from restudy.analyses.checks import require_level, rows_left_out
from restudy.analyses.hypotheses.findings import (
    Finding,
    Interval,
    interval_text,
    levels_of,
    table_of,
    values_of,
)
from restudy.columns import as_category, as_outcome, as_text, complete_rows, label, numeric_rows
from restudy.errors import StudyError, TooLittleData, unknown
from restudy.reporting.numbers import fixed, number, percent
from restudy.result import Check, Result, Table

_LEAST_EXPECTED = 5


def proportion_test(
    data: pd.DataFrame,
    *,
    column: str,
    event: Any = None,
    by: str | None = None,
    reference: float = 0.5,
    level: float = 0.95,
) -> Result:
    """Test one proportion against a stated value, or two against each other, by the z test.

    The intervals are Wilson's, and Newcombe's for a difference, with the plain normal (Wald) ones beside them. An
    exact test follows, for small counts. There is no continuity correction. The effect size is Cohen's h.

    event: The level that is counted. Default, for two levels: yes, true or 1, else the later.
    by: A column with two levels. The difference is the second level's proportion minus the first's.
    reference: The proportion under the null hypothesis, where there is no `by`.
    """
    require_level(level)
    if not 0 < reference < 1:
        raise StudyError(f"The reference must lie between 0 and 1, and is {reference}.", ("reference",))
    rows = complete_rows(data, [column, by])
    event, happened = _events(rows[column], event)
    counts = happened.groupby(levels_of(rows, by, 2) if by else np.full(len(rows), "All rows")).agg(["sum", "size"])
    events, sizes = counts.to_numpy(int).T
    shares = events / sizes
    wilson = np.array(
        [stats.binomtest(k, n).proportion_ci(level, "wilson") for k, n in zip(events, sizes, strict=True)]
    )
    margins = stats.norm.ppf((1 + level) / 2) * np.sqrt(shares * (1 - shares) / sizes)
    estimates = [
        (name, n, share, *limits, share - margin, share + margin)
        for name, n, share, limits, margin in zip(counts.index, sizes, shares, wilson, margins, strict=True)
    ]
    null = events.sum() / len(rows) if by else reference
    if by:
        if null in (0, 1):
            raise TooLittleData(f"The column '{column}' does not vary in the rows that can be used.")
        name, gap, margin = " − ".join(counts.index[::-1]), shares[1] - shares[0], np.hypot(*margins)
        low = gap - np.hypot(shares[1] - wilson[1, 0], wilson[0, 1] - shares[0])
        high = gap + np.hypot(wilson[1, 1] - shares[1], shares[0] - wilson[0, 0])
        estimates.append((name, len(rows), gap, low, high, gap - margin, gap + margin))
        found = _two_proportions(events, sizes, name, (gap, low, high), level)
    else:
        found = _one_proportion(events[0], sizes[0], reference, (shares[0], *wilson[0]), level)
    frame = pd.DataFrame(
        estimates, columns=["level", "n", "estimate", "conf_low", "conf_high", "wald_low", "wald_high"]
    )
    display = pd.DataFrame(
        [(row[0], number(row[1]), interval_text(row[2:5]), interval_text([row[2], *row[5:]])) for row in estimates],
        columns=[label(data, by) if by else "Rows", "n", "Wilson or Newcombe", "Normal approximation"],
    )
    subject = f"The proportion with {label(data, column)} = {event}"
    return Result(
        values=values_of(found) | frame.iloc[-1][["wald_low", "wald_high"]].to_dict(),
        tables={
            "proportions": Table(frame, f"{subject}, with {percent(level)} intervals.", "", display, row_level=False),
            "test": table_of(
                found, f"{subject}, {f'by {label(data, by)}' if by else f'against {reference:g}'}.", level
            ),
        },
        checks=[rows_left_out(data, rows, "test"), _enough(np.outer(sizes, [null, 1 - null]), "Use the exact test.")],
    )


def _events(column: pd.Series, event: Any) -> tuple[str, pd.Series]:
    category = as_category(column)
    if event is None:
        if len(category.cat.categories) != 2:
            raise StudyError(f"The column '{column.name}' does not have two levels. Name one as `event`.", ("event",))
        event = as_outcome(column).cat.categories[1]
    known = list(category.cat.categories)
    if len(known) == 1:  # no row need have the event, if it is a level that the column could have
        known = [*map(as_text, column.astype("category").cat.categories), "0", "1", "true", "false"]
    if as_text(event) not in known:
        raise StudyError(unknown(f"level of '{column.name}' called", as_text(event), known), ("event",))
    return as_text(event), category == as_text(event)


def _cohens_h(share: float, reference: float) -> tuple[str, float]:
    return "h", 2 * (np.arcsin(np.sqrt(share)) - np.arcsin(np.sqrt(reference)))


def _one_proportion(events: int, n: int, reference: float, interval: Interval, level: float) -> dict[str, Finding]:
    share = events / n
    z, effect = (share - reference) / np.sqrt(reference * (1 - reference) / n), _cohens_h(share, reference)
    exact = stats.binomtest(events, n, reference)
    low, high = exact.proportion_ci(level)
    return {
        "z": Finding("z", n, "Proportion", interval, z, 2 * stats.norm.sf(abs(z)), effect=effect),
        "exact": Finding("Exact binomial", n, "Proportion", (share, low, high), events, exact.pvalue, effect=effect),
    }


def _two_proportions(
    events: np.ndarray, sizes: np.ndarray, name: str, interval: Interval, level: float
) -> dict[str, Finding]:
    n, pooled = sizes.sum(), events.sum() / sizes.sum()
    z = interval[0] / np.sqrt(pooled * (1 - pooled) * np.sum(1 / sizes))
    effect = _cohens_h(events[1] / sizes[1], events[0] / sizes[0])
    found = {"z": Finding("z", n, name, interval, z, 2 * stats.norm.sf(abs(z)), effect=effect)}
    cells = np.column_stack([sizes - events, events])
    if cells.all():  # a logistic regression on one indicator has this closed form
        ratio = stats.contingency.odds_ratio(cells, kind="sample")
        low, high = ratio.confidence_interval(level)
        wald = np.log(ratio.statistic) / np.sqrt(np.sum(1 / cells))
        p = 2 * stats.norm.sf(abs(wald))
        found["logistic"] = Finding("Logistic Wald z", n, "Odds ratio", (ratio.statistic, low, high), wald, p)
    if cells.min() < 100:  # the conditional interval is slow for large counts, which have no need of it
        ratio = stats.contingency.odds_ratio(cells)
        low, high = ratio.confidence_interval(level)
        p = stats.fisher_exact(cells).pvalue
        found["exact"] = Finding("Fisher's exact", n, "Odds ratio", (ratio.statistic, low, high), events[1], p)
    return found


def chi_square_test(data: pd.DataFrame, *, column: str, by: str, level: float = 0.95) -> Result:
    """Test whether two categories are independent, or one has the same shares in all groups, with Cramér's V.

    Pearson's statistic has no continuity correction. The likelihood-ratio statistic G follows it.
    """
    require_level(level)
    rows = complete_rows(data, [column, by])
    observed = pd.crosstab(levels_of(rows, column), levels_of(rows, by))
    n, found = len(rows), {}
    pearson = stats.chi2_contingency(observed, correction=False)
    v, low, high = root_chi_square(pearson.statistic, pearson.dof, n * (min(observed.shape) - 1), level)
    for key, name in [("pearson", "Pearson's χ²"), ("log-likelihood", "Likelihood ratio G")]:
        test = stats.chi2_contingency(observed, correction=False, lambda_=key)
        found[key] = Finding(name, n, "Cramér's V", (v, low, min(high, 1)), test.statistic, test.pvalue, test.dof)
    expected = pd.DataFrame(pearson.expected_freq, observed.index, observed.columns)
    cells = pd.DataFrame({"observed": observed.stack(), "expected": expected.stack()}).rename_axis(["column", "by"])
    display = observed.map(number) + " (" + expected.map(lambda count: fixed(count, 1)) + ")"
    display = display.rename_axis(index=label(data, column), columns=None).reset_index(allow_duplicates=True)
    pair = f"{label(data, column)} by {label(data, by)}"
    return Result(
        values=values_of(found),
        tables={
            "counts": Table(cells, f"{pair}: observed (and expected) counts.", display=display, row_level=False),
            "test": table_of(found, f"{pair}: tests of no association.", level),
        },
        checks=[
            rows_left_out(data, rows, "test"),
            _enough(pearson.expected_freq, "Merge rare levels. For two by two, proportion_test has an exact test."),
        ],
    )


def chi_square_fit_test(
    data: pd.DataFrame,
    *,
    column: str,
    law: Literal["poisson", "geometric"] = "poisson",
    shares: dict[Any, float] | None = None,
    level: float = 0.95,
) -> Result:
    """Test whether counts follow a fitted discrete law, or a category has stated shares, with Cohen's w.

    law: The law to fit, at the cost of a degree of freedom. Neighbouring values are merged until each cell expects 5.
    shares: Each level's share under the null hypothesis, in place of a law. Ratios such as 9, 3, 3 and 1 will do.
    """
    require_level(level)
    rows = complete_rows(data, [column]) if shares else numeric_rows(data, [column])
    cells = _stated_cells(rows[column], shares) if shares else _fitted_cells(rows[column], law)
    fitted = 0 if shares else len(LAWS[law].parameters)
    df = len(cells) - 1 - fitted
    if df < 1:
        raise TooLittleData(f"The column '{column}' fills too few cells to leave a degree of freedom.")
    statistic, p = stats.chisquare(cells.observed, cells.expected, ddof=fitted)
    effect = root_chi_square(statistic, df, len(rows), level)
    found = {"pearson": Finding("Pearson's χ²", len(rows), "Cohen's w", effect, statistic, p, df)}
    subject = f"{label(data, column)} against {'the stated shares' if shares else f'a fitted {LAWS[law].name} law'}"
    return Result(
        values=values_of(found) | {"cells": len(cells)},
        tables={
            "counts": Table(cells, f"{subject}: the rows in each cell.", row_level=False),
            "test": table_of(found, f"{subject}.", level),
        },
        checks=[rows_left_out(data, rows, "test"), _enough(cells.expected.to_numpy(), "Merge rare levels.")],
    )


def _stated_cells(column: pd.Series, shares: dict[Any, float]) -> pd.DataFrame:
    stated = pd.Series({as_text(name): share for name, share in shares.items()})
    counts = as_category(column).value_counts()
    if (stated <= 0).any() or not set(counts.index) <= set(stated.index):
        raise StudyError(f"Every level of '{column.name}' needs a positive share.", ("shares",))
    observed = [counts.get(name, 0) for name in stated.index]
    expected = len(column) * stated.to_numpy() / stated.sum()
    return pd.DataFrame({"cell": stated.index, "observed": observed, "expected": expected})


def _fitted_cells(column: pd.Series, law: str) -> pd.DataFrame:
    """Cells are closed from the left as they fill. The last is open above, so that the expected counts add up to n."""
    values, n = column.to_numpy(float), len(column)
    if not LAWS[law].allows(values):
        raise StudyError(f"A {LAWS[law].name} law is for counts, and '{column.name}' holds other numbers.")
    fitted, least = LAWS[law].fitted(values), max(_LEAST_EXPECTED / n, 0.001)
    starts = [0]
    while fitted.sf(end := fitted.ppf(fitted.cdf(starts[-1] - 1) + least)) >= least:
        starts.append(int(end) + 1)
    edges = np.array([*starts, np.inf])
    names = [f"{low}" if high == low + 1 else f"{low} to {high - 1}" for low, high in pairwise(starts)]
    return pd.DataFrame(
        {
            "cell": [*names, f"{starts[-1]} or more"],
            "observed": np.histogram(values, edges)[0],
            "expected": n * np.diff(fitted.cdf(edges - 1)),
        }
    )


def _enough(expected: np.ndarray, remedy: str) -> Check:
    """Cochran's rule: no expected count below 1, and at most a fifth of them below 5."""
    passed = expected.min() >= 1 and np.mean(expected < _LEAST_EXPECTED) <= 0.2
    finding = f"The smallest expected count is {number(expected.min())}."
    return Check("expected_counts", passed, finding, remedy, expected.min(), "test")
