"""How often the intervals of `regression` hold the truth, where the classical assumptions fail."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import special

from restudy import Check, Result, Table
from restudy.algorithms.regression import sandwich
from restudy.analyses.inference.estimation import Sample, estimate
from restudy.reporting.numbers import fixed

SLOPE = 0.5
_LEAST_COVERAGE = 0.93
_MOST_WIDTH = 1.25
_CLUSTER_SIZES = np.geomspace(3, 60, 20).round().astype(int)
Scenario = Callable[[np.random.Generator], tuple[np.ndarray, Sample]]


def unequal_variances(rng: np.random.Generator) -> tuple[np.ndarray, Sample]:
    """100 rows with an evenly spread predictor, and errors whose standard deviation is its size."""
    x = rng.uniform(-1, 1, 100)
    return x, Sample(1 + SLOPE * x + rng.normal(0, np.abs(x)), "gaussian")


def high_leverage(rng: np.random.Generator) -> tuple[np.ndarray, Sample]:
    """100 rows with a skewed predictor, to which the errors' standard deviation is proportional."""
    x = rng.lognormal(0, 0.5, 100)
    return x, Sample(1 + SLOPE * x + rng.normal(0, x), "gaussian")


def overdispersion(rng: np.random.Generator) -> tuple[np.ndarray, Sample]:
    """200 counts with the variance μ + μ² / 2, fitted as Poisson."""
    x = rng.normal(size=200)
    return x, Sample(rng.poisson(np.exp(1 + SLOPE * x) * rng.gamma(2, 1 / 2, len(x))), "poisson")


def unequal_clusters(rng: np.random.Generator) -> tuple[np.ndarray, Sample]:
    """20 clusters of 3 to 60 rows, which share their predictor and 30% of their errors' variance."""
    clusters = np.repeat(np.arange(len(_CLUSTER_SIZES)), _CLUSTER_SIZES)
    x, shared = rng.normal(size=(2, len(_CLUSTER_SIZES)))[:, clusters]
    errors = np.sqrt(0.3) * shared + np.sqrt(0.7) * rng.normal(size=len(x))
    return x, Sample(1 + SLOPE * x + errors, "gaussian", clusters=clusters)


def slope_intervals(x: np.ndarray, sample: Sample) -> tuple[float, dict[str, float]]:
    """The slope, and the half-width of its default 95% interval and of the others that the same fit gives."""
    found, n = estimate(np.column_stack([np.ones(len(x)), x]), sample), len(x)
    slope = found.fit.estimate[1]
    others = {"classical": sandwich.classical(found.fit, n - 2 if sample.family == "gaussian" else np.inf)}
    if sample.clusters is not None:
        count = sample.clusters.max() + 1
        others["CR1"] = sandwich.plain(found.fit, sample.clusters, count / (count - 1) * (n - 1) / (n - 2), count - 1)
    else:
        others["Satterthwaite"] = replace(found.covariance, df=sandwich.effective_rows(found.fit)[1])  # type: ignore[arg-type]
    reaches = {name: special.stdtrit(other.df, 0.975) * other.std_errors()[1] for name, other in others.items()}
    return slope, {"default": found.table.at[1, "conf_high"] - slope} | reaches


def _simulate(scenario: Scenario, rng: np.random.Generator, repeats: int) -> pd.DataFrame:
    draws = [slope_intervals(*scenario(rng)) for _ in range(repeats)]
    slopes, reaches = np.array([slope for slope, _ in draws]), pd.DataFrame([reach for _, reach in draws])
    coverage = reaches.ge(np.abs(slopes - SLOPE), axis=0).mean()
    width = reaches.mean() / (special.ndtri(0.975) * slopes.std(ddof=1))
    # The delta method: each draw's pull on the logarithm of a mean over a standard deviation.
    pulls = (reaches / reaches.mean()).sub((slopes - slopes.mean()) ** 2 / (2 * slopes.var()), axis=0)
    return pd.DataFrame(
        {
            "coverage": coverage,
            "coverage_error": np.sqrt(coverage * (1 - coverage) / repeats),
            "width": width,
            "width_error": width * pulls.std() / np.sqrt(repeats),
        }
    )


def interval_coverage(rng: np.random.Generator, *, repeats: int = 2000) -> Result:
    """Simulate the coverage and width of 95% intervals under unequal variances, overdispersion and clusters."""
    scenarios = (unequal_variances, overdispersion, unequal_clusters, high_leverage)
    found = {scenario.__name__: _simulate(scenario, rng, repeats) for scenario in scenarios}
    table = pd.concat(found, names=["scenario", "interval"]).reset_index()
    display = pd.DataFrame(
        {
            "Scenario": table.scenario.str.replace("_", " ").str.capitalize(),
            "Interval": table.interval,
            "Coverage": [f"{row.coverage:.1%} ± {row.coverage_error:.1%}" for row in table.itertuples()],
            "Width / oracle": [f"{fixed(row.width, 2)} ± {fixed(row.width_error, 2)}" for row in table.itertuples()],
        }
    )
    caption = f"95% intervals for a slope in {repeats:,} samples of each kind, ± one Monte Carlo standard error."
    note = "The default is HC3, and with clusters CR2 on Satterthwaite's degrees of freedom."
    return Result(
        values={
            f"{row.scenario}.{row.interval}.{name}": getattr(row, name)
            for row in table.itertuples()
            for name in ("coverage", "width")
        },
        tables={"coverage": Table(table, caption, note, display, row_level=False)},
        checks=[check for name, rows in found.items() for check in _checks(name, rows.loc["default"])],
    )


def _checks(scenario: str, default: pd.Series) -> Iterator[Check]:
    subject = f"Under {scenario.replace('_', ' ')} the default"
    finding = f"{subject} covers {default.coverage:.1%}, where at least {_LEAST_COVERAGE:.0%} is asked."
    remedy = "With data like these, set se: satterthwaite."
    passed = default.coverage >= _LEAST_COVERAGE
    yield Check(f"{scenario}_coverage", passed, finding, remedy, default.coverage, "coverage")
    finding = f"{subject} is {default.width:.2f} times as wide as the oracle, where {_MOST_WIDTH} is allowed."
    remedy = "With data like these, its intervals waste some precision."
    yield Check(f"{scenario}_width", default.width <= _MOST_WIDTH, finding, remedy, default.width, "coverage")
