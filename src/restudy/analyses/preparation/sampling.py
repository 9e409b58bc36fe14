"""Treat a table as a population, and see how well samples from it recover its mean."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from restudy.analyses.checks import rows_left_out
from restudy.analyses.preparation.inspection import by_row
from restudy.analyses.preparation.scaling import few_levels
from restudy.columns import label, numeric_rows
from restudy.errors import StudyError, TooLittleData
from restudy.reporting import figures
from restudy.result import Figure, Result, Table

_MOST_DRAWS = 20_000_000


@dataclass(frozen=True)
class _Samples:
    """One design's samples as rows of positions, their estimates, and the variance that theory gives those."""

    drawn: np.ndarray
    estimates: np.ndarray
    variance: float


def proportional_allocation(counts: np.ndarray, size: int) -> np.ndarray:
    """Whole numbers that sum to `size`, in proportion to `counts`. The largest remainders are rounded up."""
    whole, remainders = np.divmod(size * counts, counts.sum())
    whole[np.argsort(-remainders, kind="stable")[: size - whole.sum()]] += 1
    return whole


def _simple(y: np.ndarray, size: int, replace: bool, repeats: int, rng: np.random.Generator) -> _Samples:
    drawn = np.array([rng.choice(len(y), size, replace=replace) for _ in range(repeats)])
    correction = 1 if replace else (len(y) - size) / max(len(y) - 1, 1)
    return _Samples(drawn, y[drawn].mean(axis=1), correction * y.var() / size)


def _stratified(y: np.ndarray, strata: np.ndarray, size: int, repeats: int, rng: np.random.Generator) -> _Samples:
    """Each stratum's mean counts by its share of the population, so rounding the allocation costs no bias."""
    counts = np.bincount(strata)
    allocation, shares = proportional_allocation(counts, size), counts / len(y)
    if not allocation.all():
        raise TooLittleData("The smallest stratum would get no row. Draw more rows, or merge it with another.")
    members = [np.flatnonzero(strata == stratum) for stratum in range(len(counts))]
    parts = [_simple(y[rows], count, False, repeats, rng) for rows, count in zip(members, allocation, strict=True)]
    return _Samples(
        np.hstack([rows[part.drawn] for rows, part in zip(members, parts, strict=True)]),
        shares @ np.array([part.estimates for part in parts]),
        shares**2 @ np.array([part.variance for part in parts]),
    )


def compare_sampling_designs(
    data: pd.DataFrame, rng: np.random.Generator, *, column: str, size: int, by: str | None = None, repeats: int = 2000
) -> Result:
    """Draw many samples of a table with and without replacement, and by strata, and compare their means.

    size: The rows in each sample.
    by: The category whose levels are the strata, each sampled in proportion to its size.
    repeats: The samples of each design. With `size` it may make at most 20 million draws.
    """
    rows = numeric_rows(data, [column], also=[by])
    if not 1 <= size < len(rows):
        raise StudyError(f"The size must be from 1 to {len(rows) - 1}, one less than the rows.", ("size",))
    if not 2 <= repeats <= _MOST_DRAWS // size:
        raise StudyError(f"At this size it takes from 2 to {_MOST_DRAWS // size:,} repeats.", ("repeats",))
    y = rows[column].to_numpy(float)
    designs = {
        "with replacement": _simple(y, size, True, repeats, rng),
        "without replacement": _simple(y, size, False, repeats, rng),
    }
    tables = {}
    if by:
        strata = few_levels(rows[by])
        designs["stratified"] = _stratified(y, strata.cat.codes.to_numpy(), size, repeats, rng)
        caption = f"The shares by {label(data, by)} in the population, and their extremes over all samples."
        tables["strata"] = Table(_shares(strata, designs), caption, row_level=False)
    table = pd.DataFrame([{"design": name} | _summary(samples) for name, samples in designs.items()])
    caption = (
        f"Means of {label(data, column)} in samples of {size} from {len(rows)} rows: "
        f"the first sample, and then the average and the standard deviation of all {repeats}."
    )
    return Result(
        values={"population": len(rows), "mean": y.mean()}
        | by_row(table.assign(key=table.design.str.split().str[0]), "key", ["duplicates", "SD", "exact_SD"]),
        tables={"designs": Table(table, caption, row_level=False), **tables},
        figures={"means": _spreads(designs, y.mean(), label(data, column))},
        checks=[rows_left_out(data, rows, "designs")],
    )


def _summary(samples: _Samples) -> dict[str, float]:
    first = samples.drawn[0]
    return {
        "first_mean": samples.estimates[0],
        "duplicates": len(first) - len(set(first)),
        "average": samples.estimates.mean(),
        "SD": samples.estimates.std(ddof=1),
        "exact_SD": np.sqrt(samples.variance),
    }


def _shares(strata: pd.Series, designs: dict[str, _Samples]) -> pd.DataFrame:
    def extent(members: np.ndarray, design: str) -> list[float]:
        shares = members[designs[design].drawn].mean(axis=1)
        return [shares.min(), shares.max()]

    flags = {level: (strata == level).to_numpy() for level in strata.cat.categories}
    return pd.DataFrame(
        [
            (level, members.mean(), *extent(members, "without replacement"), extent(members, "stratified")[0])
            for level, members in flags.items()
        ],
        columns=["stratum", "population", "simple, least", "simple, greatest", "stratified"],
    )


def _spreads(designs: dict[str, _Samples], truth: float, name: str) -> Figure:
    figure, axes = figures.canvas(height=2.5)
    edges = np.histogram_bin_edges([samples.estimates for samples in designs.values()], 40).tolist()
    for (design, samples), dashes in zip(designs.items(), [":", "--", "-"], strict=False):
        axes.hist(samples.estimates, edges, histtype="step", linewidth=1.3, linestyle=dashes, label=design.capitalize())
    figures.reference_line(axes, x=truth)
    axes.set(xlabel=f"Sample mean of {name}", ylabel="Samples")
    axes.legend()
    return Figure(figure, "The means of each design's samples, around that of the population.", "Nested histograms.")
