"""Means, variances and random samples in one pass."""

from typing import Literal

import numpy as np
import pandas as pd

from restudy.algorithms.streaming.moments import Deviations, Sums
from restudy.algorithms.streaming.sampling import IndependentReservoirs, PrioritySample, Reservoir, Sampler
from restudy.analyses.streaming.passes import BATCH_ROWS, Passes, require_room
from restudy.batches import Batches
from restudy.columns import label
from restudy.errors import StudyError, TooLittleData
from restudy.options import require_at_least
from restudy.reporting.numbers import counted
from restudy.result import Result, Table

Scheme = Literal["reservoir", "with_replacement", "priority"]
_SAMPLERS: dict[str, type[Sampler]] = {
    "reservoir": Reservoir,
    "with_replacement": IndependentReservoirs,
    "priority": PrioritySample,
}


def streaming_moments(batches: Batches, *, column: str, batch_rows: int = BATCH_ROWS) -> Result:
    """Find a column's mean and variance in one pass, by merging the summaries of batches.

    The values come from merged deviations, which keep their digits. Plain sums of squares are shown beside them.

    batch_rows: The most rows to hold at a time.
    """
    passes = Passes(batches, numbers=[column], batch_rows=batch_rows)
    chunks = (block[:, 0] for block in passes.blocks())
    first = next(chunks)
    sums, deviations = Sums.of(first), Deviations.of(first)
    for chunk in chunks:
        sums, deviations = sums + Sums.of(chunk), deviations + Deviations.of(chunk)
    merged: dict[str, Sums | Deviations] = {"Sums": sums, "Deviations": deviations}
    table = pd.DataFrame(
        [(name, kept.n, kept.mean, kept.variance) for name, kept in merged.items()],
        columns=["merged", "n", "mean", "variance"],
    )
    caption = f"{label(passes.header, column)}, from batches of {counted(passes.batch_rows, 'row')}."
    return Result(
        values={
            "n": passes.n,
            "mean": deviations.mean,
            "variance": deviations.variance,
            "sd": deviations.variance**0.5,
        },
        tables={"moments": Table(table, caption, row_level=False)},
        checks=[passes.rows_left_out()],
    )


def stream_sample(
    batches: Batches,
    rng: np.random.Generator,
    *,
    columns: list[str],
    size: int = 100,
    scheme: Scheme = "reservoir",
    amount: str | None = None,
    batch_rows: int = BATCH_ROWS,
) -> Result:
    """Draw a random sample of complete rows in one pass, uniformly or by an amount.

    A priority sample also estimates the total amount at each level of the first column. A level with no row in the
    sample is not listed, and the standard error of a level with few rows is itself rough.

    columns: The columns to keep.
    scheme: A reservoir is drawn without replacement, as if one row after another in proportion to the amounts left.
    amount: A column of sizes, none negative. Default: all rows are equal.
    batch_rows: The most rows to read at a time.
    """
    require_at_least(2 if scheme == "priority" else 1, size=size)
    if not columns:
        raise StudyError("Name at least one column to keep.", ("columns",))
    require_room(size * len(columns), "Lower `size`.")
    passes = Passes(batches, numbers=[amount] if amount else [], others=columns, batch_rows=batch_rows)
    sampler = _SAMPLERS[scheme](size, rng)
    sample = _sample(passes, sampler, amount)
    values: dict[str, float] = {"n": passes.n, "size": len(sample)}
    tables = {"sample": Table(sample, "The sampled rows.", shown=len(sample) <= 20, row_level=True)}
    if isinstance(sampler, PrioritySample):
        amounts = _amounts(sample, amount)
        parts = pd.DataFrame({"n": 1, "total": sampler.estimates(amounts), "variance": sampler.variances(amounts)})
        levels = parts.groupby(sample[columns[0]], observed=True).sum()
        levels["standard_error"] = np.sqrt(levels.pop("variance"))
        caption = f"{label(passes.header, amount) if amount else 'Rows'}: totals estimated from {len(sample)} rows."
        tables["totals"] = Table(levels, caption, shown=len(levels) <= 50, row_level=len(levels) > len(sample) / 2)
        values |= {
            "threshold": sampler.threshold,
            "total": parts.total.sum(),
            "standard_error": parts.variance.sum() ** 0.5,
        }
    return Result(values=values, tables=tables, checks=[passes.rows_left_out()])


def _amounts(rows: pd.DataFrame, amount: str | None) -> np.ndarray:
    return rows[amount].to_numpy(float) if amount else np.ones(len(rows))


def _sample(passes: Passes, sampler: Sampler, amount: str | None) -> pd.DataFrame:
    kept: list[pd.DataFrame] = []
    for rows in passes:
        amounts = _amounts(rows, amount)
        if (amounts < 0).any():
            raise StudyError(f"The column '{amount}' has a negative amount, which cannot be a chance of being drawn.")
        if (positive := amounts > 0).any():
            kept = [pd.concat([*kept, rows[positive]]).iloc[sampler.offer(amounts[positive])]]
    if not kept:
        raise TooLittleData(f"The column '{amount}' has no amount above zero.")
    return kept[0].reset_index(drop=True)
