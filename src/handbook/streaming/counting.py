"""Hashes and frequency sketches, audited against the exact count of every item."""

import hashlib
import math
import re

import numpy as np
import pandas as pd

from restudy.algorithms.streaming.counters import BloomFilter, CountMin, CountSketch, MisraGries, fingerprints
from restudy.columns import complete_rows
from restudy.reporting import figures
from restudy.result import Check, Figure, Result, Table

_FAULT = "The sketch is at fault, or was very unlucky."


def one_word_per_row(data: pd.DataFrame, *, column: str) -> pd.DataFrame:
    return pd.DataFrame({"word": re.findall(r"[a-z]+(?:'[a-z]+)?", " ".join(data[column]).lower())})


def salted(keys: np.ndarray, buckets: int, rng: np.random.Generator) -> np.ndarray:
    salt = rng.bytes(8)
    digests = (hashlib.sha1(salt + str(key).encode(), usedforsecurity=False).digest() for key in keys)
    return np.array([int.from_bytes(digest) % buckets for digest in digests])


def multiplicative(keys: np.ndarray, buckets: int, rng: np.random.Generator) -> np.ndarray:
    return (buckets * (keys * rng.random() % 1)).astype(int)


def hash_families(rng: np.random.Generator, *, repeats: int = 200) -> Result:
    """Hash the first 500 multiples of 8 in four ways."""
    keys = 8 * np.arange(1, 501)
    families = {
        "Salted SHA-1": (32, [salted(keys, 32, rng) for _ in range(repeats)]),
        "Multiplicative": (32, [multiplicative(keys, 32, rng) for _ in range(20 * repeats)]),
        "Remainder by 32": (32, [keys % 32]),
        "Remainder by 31": (31, [keys % 31]),
    }
    figure, grid = figures.panels(4, columns=2, height=1.8, sharex=True, sharey=True)
    rows = []
    for axes, (name, (buckets, draws)) in zip(grid, families.items(), strict=True):
        loads = np.array([np.bincount(hashed, minlength=buckets) for hashed in draws])
        rates = np.sum(loads * (loads - 1), axis=1) / (len(keys) * (len(keys) - 1))
        rows.append((name, len(draws), 1 / buckets, rates.mean(), rates.max()))
        axes.bar(range(buckets), loads[0])
        axes.set_title(name)
    figure.supxlabel("Bucket", fontsize="medium")
    figure.supylabel("Keys", fontsize="medium")
    table = pd.DataFrame(rows, columns=["family", "functions_drawn", "one_over_buckets", "mean_rate", "worst_rate"])
    caption = "Bucket loads of 500 multiples of 8, under one function of each family."
    return Result(
        tables={"collisions": Table(table, "The share of pairs of keys that collide.", row_level=False)},
        figures={"loads": Figure(figure, caption, "Four bar charts. The remainder by 32 fills only four buckets.")},
    )


def audit(data: pd.DataFrame, rng: np.random.Generator, *, column: str, delta: float = 0.05) -> Result:
    """Ask Misra-Gries, Count-Min and Count Sketch about every item of a column."""
    stream = complete_rows(data, [column], least=1000)[column].astype("str")
    counts = stream.value_counts()
    batches = [stream.iloc[start : start + 1000].value_counts() for start in range(0, len(stream), 1000)]
    moments = {"distinct": len(counts), "length": len(stream), "norm": float(np.linalg.norm(counts))}
    reference = pd.DataFrame(
        [moments.values()], columns=["F₀, distinct items", "F₁, length", "F₂, root of summed squares"]
    )
    undercounts = _misra_gries(batches, counts)
    overcounts = _count_min(batches, rng, 0.002, delta)
    errors, comparison = _at_equal_size(batches, counts, rng, 0.05, delta)
    signed = comparison.iloc[1]
    low_and_close = (undercounts.least_undercount >= 0) & (undercounts.largest_undercount <= undercounts.bound)
    high_and_close = (overcounts.least_error >= 0) & (overcounts.share_beyond_bound <= delta)
    return Result(
        values=moments | {"signed_beyond": signed.share_beyond_bound},
        tables={
            "moments": Table(reference, "The exact frequency moments.", row_level=False),
            "majority": Table(_majority(), "The majority vote on three short streams.", row_level=False),
            "misra_gries": Table(undercounts, f"Misra-Gries, over all {len(counts):,} items.", row_level=False),
            "count_min": Table(
                overcounts, f"Count-Min over all items, with ε = 0.002 and δ = {delta}.", row_level=False
            ),
            "comparison": Table(comparison, "Both sketches in the same memory, over all items.", row_level=False),
        },
        figures={"errors": _error_figure(errors)},
        checks=[
            Check(
                "misra_gries",
                low_and_close.all(),
                "No estimate is too high, or more than m / k too low.",
                _FAULT,
                about="misra_gries",
            ),
            Check(
                "count_min",
                high_and_close.all(),
                "No estimate is too low, and at most a share δ exceed the bound.",
                _FAULT,
                about="count_min",
            ),
            Check(
                "count_sketch",
                signed.share_beyond_bound <= delta,
                "At most a share δ of Count Sketch's errors exceed its bound.",
                _FAULT,
                about="comparison",
            ),
        ],
    )


def _majority() -> pd.DataFrame:
    rows = []
    for stream in ("ABACABA", "AAABBCC", "BCBCAAA"):
        vote = MisraGries(2)
        for item in stream:
            vote.update(pd.Series({item: 1}))
        candidate = vote.counts.index[0]
        rows.append((" ".join(stream), candidate, stream.count(candidate), stream.count(candidate) > len(stream) / 2))
    return pd.DataFrame(rows, columns=["stream", "candidate", "true_count", "is_a_majority"])


def _misra_gries(batches: list[pd.Series], counts: pd.Series) -> pd.DataFrame:
    rows = []
    for k in (10, 50, 250):
        sketch = MisraGries(k)
        for batch in batches:
            sketch.update(batch)
        under = counts - sketch.estimate(counts.index)
        rows.append((k - 1, under.min(), under.max(), counts.sum() / k))
    return pd.DataFrame(rows, columns=["counters", "least_undercount", "largest_undercount", "bound"])


def _errors(sketch: CountMin | CountSketch, batches: list[pd.Series]) -> np.ndarray:
    for batch in batches:
        sketch.update(batch)
    counts = pd.concat(batches).groupby(level=0).sum()
    return sketch.estimate(counts.index) - counts.to_numpy()


def _count_min(batches: list[pd.Series], rng: np.random.Generator, epsilon: float, delta: float) -> pd.DataFrame:
    deletions = [-batch for batch in batches[: len(batches) // 2]]
    rows = []
    for name, stream in {"Insertions": batches, "First half then deleted": batches + deletions}.items():
        sketch = CountMin(*CountMin.shape(epsilon, delta), rng)
        errors, bound = _errors(sketch, stream).astype(int), epsilon * sketch.norm
        rows.append((name, int(sketch.norm), errors.min(), errors.max(), bound, np.mean(errors > bound)))
    return pd.DataFrame(
        rows, columns=["stream", "total", "least_error", "largest_error", "bound", "share_beyond_bound"]
    )


def _at_equal_size(
    batches: list[pd.Series], counts: pd.Series, rng: np.random.Generator, epsilon: float, delta: float
) -> tuple[dict[str, np.ndarray], pd.DataFrame]:
    width, depth = CountSketch.shape(epsilon, delta)
    sketches: dict[str, CountMin | CountSketch] = {
        "Count-Min": CountMin(width, depth, rng),
        "Count Sketch": CountSketch(width, depth, rng),
    }
    errors = {name: _errors(sketch, batches) for name, sketch in sketches.items()}
    bounds = [2 / width * counts.sum(), epsilon * np.linalg.norm(counts)]
    rows = [
        (name, error.mean(), np.abs(error).mean(), int(np.abs(error).max()), bound, np.mean(np.abs(error) > bound))
        for (name, error), bound in zip(errors.items(), bounds, strict=True)
    ]
    columns = ["sketch", "mean_error", "mean_absolute_error", "largest_error", "bound", "share_beyond_bound"]
    return errors, pd.DataFrame(rows, columns=columns)


def _error_figure(errors: dict[str, np.ndarray]) -> Figure:
    figure, axes = figures.canvas(height=2.6)
    reach = max(np.abs(error).max() for error in errors.values())
    axes.hist(list(errors.values()), np.arange(-reach - 0.5, reach + 1), label=list(errors))
    axes.set(xlabel="Estimate minus true count", ylabel="Items")
    axes.legend()
    return Figure(
        figure,
        "The errors of the two sketches.",
        "Count Sketch's errors centre on zero; Count-Min's lie at or above it.",
    )


def bloom_rates(rng: np.random.Generator, *, stored: int = 5000, absent: int = 50_000) -> Result:
    """Measure a Bloom filter's false positives against its bits and hashes."""
    inside, outside = np.split(fingerprints(pd.RangeIndex(stored + absent).astype("str")), [stored])
    figure, axes = figures.canvas()
    hash_counts, rows, missed = np.arange(1, 13), [], 0
    for index, bits in enumerate((4, 8, 12)):
        formula, observed = (1 - np.exp(-hash_counts / bits)) ** hash_counts, []
        for hashes in hash_counts:
            bloom = BloomFilter(bits * stored, hashes, rng)
            bloom.add(inside)
            missed += int(np.sum(~bloom.contains(inside)))
            observed.append(bloom.contains(outside).mean())
        axes.semilogy(hash_counts, formula, color=f"C{index}", linewidth=1)
        axes.plot(
            hash_counts, observed, figures.MARKERS[index], color=f"C{index}", markersize=4, label=f"{bits} bits an item"
        )
        rows.append(pd.DataFrame({"bits": bits, "hashes": hash_counts, "observed": observed, "formula": formula}))
    axes.set(xlabel="Hash functions", ylabel="False positive rate")
    figure.legend(loc="outside upper center", ncols=3)
    caption = f"False positives among {absent:,} absent items with {stored:,} stored (points), and the formula (lines)."
    return Result(
        values={"false_negatives": missed, "best_at_eight_bits": 8 * math.log(2)},
        tables={"rates": Table(pd.concat(rows, ignore_index=True), caption, shown=False, row_level=False)},
        figures={"rates": Figure(figure, caption, "Three U-shaped curves, lower for more bits.")},
        checks=[
            Check("no_false_negatives", not missed, f"The filters denied {missed} stored items.", _FAULT, about="rates")
        ],
    )
