"""One-pass summaries and samples, repeated against a known truth."""

import math
import operator
from concurrent.futures import ThreadPoolExecutor
from functools import reduce
from typing import Any

import numpy as np
import pandas as pd

from restudy.algorithms.streaming.moments import Deviations, Sums
from restudy.algorithms.streaming.sampling import IndependentReservoirs, PrioritySample, Reservoir, Sampler, draw
from restudy.columns import numeric_rows
from restudy.reporting import figures
from restudy.result import Check, Figure, Result, Table


def cancellation(data: pd.DataFrame, *, column: str, chunks: int = 8) -> Result:
    """Map chunks to summaries, reduce them to one, and compare with the whole column as it moves away from zero."""
    values = numeric_rows(data, [column], least=chunks)[column].to_numpy(float)
    rows = []
    for name, shift in {"Nothing": 0, "10⁶": 1e6, "10⁹": 1e9, "10¹²": 1e12}.items():
        parts = np.array_split(values + shift, chunks)
        with ThreadPoolExecutor(2) as pool:
            sums = reduce(operator.add, pool.map(Sums.of, parts))
            deviations = reduce(operator.add, pool.map(Deviations.of, parts))
        rows.append((name, np.var(values + shift, ddof=1), sums.variance, deviations.variance))
    table = pd.DataFrame(rows, columns=["added_to_each_value", "whole_column", "merged_sums", "merged_deviations"])
    caption = f"The variance of the whole column at once, and merged from {chunks} chunks."
    return Result(values={"mean": values.mean()}, tables={"variances": Table(table, caption, row_level=False)})


def sample_as_sketch(
    rng: np.random.Generator, *, epsilon: float = 0.05, delta: float = 0.05, repeats: int = 400
) -> Result:
    """Answer every query "what share lies below x?" from a sample, in tables of growing size."""
    size = math.ceil(math.log(2 / delta) / (2 * epsilon**2))
    rows = []
    for n in (10**4, 10**5, 10**6, 10**7):
        shares = np.sort([rng.choice(n, size, replace=False) + 1 for _ in range(repeats)]) / n
        steps = np.arange(1, size + 1) / size
        errors = np.maximum(steps - shares, shares - 1 / n - (steps - 1 / size)).max(axis=1)
        rows.append((n, size, errors.mean(), np.quantile(errors, 1 - delta), np.mean(errors > epsilon)))
    table = pd.DataFrame(
        rows, columns=["table_rows", "sample", "mean_error", f"{1 - delta:.0%} quantile", "share_beyond_bound"]
    )
    caption = (
        f"The largest error over all queries, in {repeats} samples from the numbers 1 to n. The bound is {epsilon}."
    )
    return Result(values={"size": size}, tables={"errors": Table(table, caption, row_level=False)})


def positions(sampler: Sampler, weights: np.ndarray, batches: int) -> np.ndarray:
    """The positions that a sampler keeps when the weights arrive in this many batches."""
    return draw(sampler, ((part, weights[part]) for part in np.array_split(np.arange(len(weights)), batches)))


def reservoir_rates(rng: np.random.Generator, *, repeats: int = 600) -> Result:
    """Count how often each of eight positions is kept, in a stream that arrives two at a time."""
    places = np.arange(1, 9)
    schemes: dict[str, tuple[Any, int]] = {
        "One item": (Reservoir, 1),
        "Three, without replacement": (Reservoir, 3),
        "Three, with replacement": (IndependentReservoirs, 3),
    }
    figure, grid = figures.panels(2, height=2.9, sharey=True)
    rates = {}
    for axes, (title, weights) in zip(
        grid, {"Equal weights": np.ones(8), "Weight = position": 1.0 * places}.items(), strict=True
    ):
        axes.plot(places, weights / weights.sum(), color=figures.GREY, linewidth=1, label="Share of the weight")
        for index, (name, (kind, size)) in enumerate(schemes.items()):
            kept = np.concatenate([positions(kind(size, rng), weights, 4) for _ in range(repeats)])
            rates[f"{title}: {name}"] = shares = np.bincount(kept, minlength=8) / len(kept)
            axes.plot(
                places + 0.15 * (index - 1), shares, figures.MARKERS[index], color=f"C{index}", markersize=4, label=name
            )
        axes.set(title=title, xlabel="Position in the stream", xticks=places, ylim=(0, 0.3))
    grid[0].set_ylabel("Share of the items kept")
    figure.legend(*grid[0].get_legend_handles_labels(), loc="outside upper center", ncols=2)
    caption = f"How often each position is kept, in {repeats} runs of each scheme."
    return Result(
        values={"largest_standard_error": math.sqrt(2 / 9 * 7 / 9 / repeats)},
        tables={"rates": Table(pd.DataFrame({"position": places} | rates), caption, shown=False, row_level=False)},
        figures={
            "rates": Figure(figure, caption, "Points along a flat line for equal weights and a rising one otherwise.")
        },
    )


def priority_trials(
    data: pd.DataFrame, rng: np.random.Generator, *, amount: str, by: str, size: int, repeats: int = 1000
) -> Result:
    """Repeat a priority sample, in one pass and all at once from the same random numbers."""
    rows = numeric_rows(data, [amount], [by], least=size + 1)
    weights = rows[amount].to_numpy(float)
    codes, levels = pd.factorize(rows[by], sort=True)
    totals, same, survived = [], True, True
    for seed in rng.integers(2**63, size=repeats):
        sampler = PrioritySample(size, np.random.default_rng(seed))
        kept = positions(sampler, weights, 4)
        same &= np.array_equal(kept, positions(PrioritySample(size, np.random.default_rng(seed)), weights, 1))
        survived &= set(np.flatnonzero(weights > sampler.threshold)) <= set(kept)
        totals.append(np.bincount(codes[kept], sampler.estimates(weights[kept]), len(levels)))
    table = pd.DataFrame(
        {
            by: levels,
            "true_total": np.bincount(codes, weights),
            "mean_estimate": np.mean(totals, axis=0),
            "Monte Carlo error": np.std(totals, axis=0, ddof=1) / math.sqrt(repeats),
        }
    )
    remedy = "The sampler is at fault."
    return Result(
        tables={"totals": Table(table, f"The mean of {repeats:,} estimates beside the truth.", row_level=False)},
        checks=[
            Check("same_sample", same, "One pass and the whole table at once kept the same rows in every run.", remedy),
            Check("heavy_survive", survived, "Every row heavier than the threshold was kept in every run.", remedy),
        ],
    )
