"""Demonstrations of how tests err, and of the regressions that they are."""

import math
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import stats

from restudy import Check, Result, Table
from restudy.analyses.hypotheses.findings import table_of, values_of
from restudy.analyses.hypotheses.means import mean_finding
from restudy.analyses.hypotheses.planning import t_test_power
from restudy.columns import complete_rows, label
from restudy.formula import Design, Formula
from restudy.reporting.numbers import fixed, number


def error_rates(rng: np.random.Generator, *, effect: float, n: int, repeats: int = 10_000) -> Result:
    """Count the errors of the pooled t test at the 5% level, without a true effect and with one."""
    first, second = rng.normal(size=(2, repeats, n))
    rates = {
        "type_1": (
            "Type I: rejects, with no effect",
            np.mean(stats.ttest_ind(first, second, axis=1).pvalue < 0.05),
            0.05,
        ),
        "type_2": (
            f"Type II: misses an effect of {effect:g}",
            np.mean(stats.ttest_ind(first, second + effect, axis=1).pvalue >= 0.05),
            1 - float(t_test_power(n, effect, 0.05, samples=2)),
        ),
    }
    return _rates(rates, "Error", f"Errors in {repeats:,} experiments with two groups of {n}.", repeats)


def fishing(rng: np.random.Generator, *, predictors_tried: int = 20, n: int = 30, repeats: int = 4000) -> Result:
    """Correlate an outcome with many irrelevant predictors, and count the studies that find at least one."""
    outcome, noise = rng.normal(size=(repeats, 1, n)), rng.normal(size=(repeats, predictors_tried, n))
    smallest = stats.pearsonr(outcome, noise, axis=-1).pvalue.min(axis=1)
    thresholds = {"alone": ("None", 0.05), "corrected": ("Bonferroni", 0.05 / predictors_tried)}
    rates = {
        key: (f"{name}: p < {alpha:g}", np.mean(smallest < alpha), 1 - (1 - alpha) ** predictors_tried)
        for key, (name, alpha) in thresholds.items()
    }
    caption = (
        f"The share of {repeats:,} studies in which one of {predictors_tried} irrelevant predictors is significant."
    )
    return _rates(rates, "Correction", caption, repeats)


def _rates(rates: dict[str, tuple[str, float, float]], header: str, caption: str, repeats: int) -> Result:
    """Simulated rates beside the exact ones."""
    frame = pd.DataFrame(rates.values(), columns=["case", "simulated", "exact"])
    display = pd.DataFrame(
        [(name, f"{simulated:.1%}", f"{exact:.1%}") for name, simulated, exact in rates.values()],
        columns=[header, "Simulated", "Exact"],
    )
    worst = ((frame.simulated - frame.exact).abs() / np.sqrt(frame.exact * (1 - frame.exact) / repeats)).max()
    finding = f"The rates are within {worst:.1f} simulation errors of the exact ones."
    return Result(
        values=dict(zip(rates, frame.simulated, strict=True)),
        tables={"rates": Table(frame, caption, display=display, row_level=False)},
        checks=[
            Check("matches_theory", worst < 5, finding, "Compare the formula with the simulation.", worst, "rates")
        ],
    )


def negligible_effect(rng: np.random.Generator, *, effect: float, matters: float, n: int = 1_000_000) -> Result:
    """Test a tiny true mean in a huge sample, and again in a random subsample sized for the mean that matters."""
    sample = rng.normal(effect, 1, n)
    size = math.ceil(((stats.norm.ppf(0.975) + stats.norm.ppf(0.8)) / matters) ** 2)
    parts = {"all": sample, "subsample": rng.choice(sample, size, replace=False)}
    found = {
        key: replace(mean_finding(part, 0, "two-sided", 0.95, "Mean"), test=f"t, {len(part):,} rows")
        for key, part in parts.items()
    }
    return Result(
        values=values_of(found) | {"subsample_power": float(t_test_power(size, effect, 0.05, samples=1))},
        tables={"test": table_of(found, f"Tests of a zero mean, where the truth is {effect:g} and the SD is 1.", 0.95)},
    )


def as_regressions(data: pd.DataFrame, *, column: str, against: list[str]) -> Result:
    """Regress a column on each of some others in turn by least squares, with classical standard errors."""
    from statsmodels.regression.linear_model import OLS

    values: dict[str, float] = {}
    tables = {}
    for name in against:
        rows = complete_rows(data, [column, name], least=5)
        design = Design(Formula.of(column, [name]), rows)
        fit = OLS(rows[column].to_numpy(float), design.matrix(rows)).fit()
        frame = pd.DataFrame(
            {
                "term": design.names,
                "estimate": fit.params,
                "std_error": fit.bse,
                "t": fit.tvalues,
                "p_value": fit.pvalues,
            }
        )
        values |= {f"{name}.t": fit.tvalues[-1], f"{name}.f": fit.fvalue, f"{name}.p_value": fit.f_pvalue}
        note = f"F = {fixed(fit.fvalue, 2)} on {number(fit.df_model)} and {number(fit.df_resid)} degrees of freedom."
        caption = f"The regression of {label(data, column)} on {label(data, name)}."
        tables[name] = Table(frame, caption, note, row_level=False)
    return Result(values, tables)
