"""Sketches of how often items occur. Each is updated with a whole batch at once."""

import itertools
import math
from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.special import bdtrc


def fingerprints(items: pd.Index) -> np.ndarray:
    """64 bits for each text, by SipHash with a fixed key, so the same in every batch and process."""
    return pd.util.hash_array(items.to_numpy(object), categorize=False)


class Hashes:
    """Random functions from 64-bit keys to fewer than 2³² buckets, by pairwise independent multiply-add-shift."""

    def __init__(self, count: int, buckets: int, rng: np.random.Generator) -> None:
        self.buckets = int(buckets)
        self.coefficients = rng.integers(2**64, size=(count, 3), dtype=np.uint64)

    def __call__(self, keys: np.ndarray) -> Iterator[np.ndarray]:
        high, low = keys >> 32, keys & 0xFFFFFFFF
        for a, b, c in self.coefficients:
            mixed = (a * high + b * low + c) >> 32
            yield ((mixed * self.buckets) >> 32).astype(np.intp)


class MisraGries:
    """At most k − 1 counters. None is too high, or too low by more than `lowered`, which is at most m / k.

    A batch is added whole, and then every counter is lowered by the k-th largest. With batches of one item this is
    the classic algorithm, and with k = 2 as well it is the majority vote.
    """

    def __init__(self, k: int) -> None:
        self.k = k
        self.counts = pd.Series(index=pd.Index([], dtype="str"), dtype="int64")
        self.lowered = 0

    def update(self, counts: pd.Series) -> None:
        merged = pd.concat([self.counts, counts]).groupby(level=0, sort=False).sum()
        cut = np.partition(merged.to_numpy(), -self.k)[-self.k] if len(merged) >= self.k else 0
        self.counts = merged[merged > cut] - cut
        self.lowered += cut

    def estimate(self, items: pd.Index) -> np.ndarray:
        return self.counts.reindex(items, fill_value=0).to_numpy()


class CountMin:
    """Rows of hashed counters, read by their minimum. Amounts may be negative, but no item's total may be."""

    def __init__(self, width: int, depth: int, rng: np.random.Generator) -> None:
        self.table = np.zeros((depth, width))
        self.hashes = Hashes(depth, width, rng)

    @staticmethod
    def shape(epsilon: float, delta: float) -> tuple[int, int]:
        """By Markov's inequality a row is over by more than ε F₁ at most half the time, and all rows must be."""
        return math.ceil(2 / epsilon), math.ceil(math.log2(1 / delta))

    def update(self, counts: pd.Series) -> None:
        amounts = counts.to_numpy(float)
        for row, buckets in zip(self.table, self.hashes(fingerprints(counts.index)), strict=True):
            np.add.at(row, buckets, amounts)

    def estimate(self, items: pd.Index) -> np.ndarray:
        cells = zip(self.table, self.hashes(fingerprints(items)), strict=True)
        return np.min([row[buckets] for row, buckets in cells], axis=0)

    @property
    def norm(self) -> float:
        """F₁, the sum of the counts, exactly."""
        return float(self.table[0].sum())


class CountSketch:
    """Rows of hashed counters to which each item adds with a random sign, read by their median."""

    def __init__(self, width: int, depth: int, rng: np.random.Generator) -> None:
        self.table = np.zeros((depth, width))
        self.hashes, self.coins = Hashes(depth, width, rng), Hashes(depth, 2, rng)

    @staticmethod
    def shape(epsilon: float, delta: float) -> tuple[int, int]:
        """By Chebyshev's inequality a row is off by more than ε F₂ at most one time in four, and most rows must be."""
        depth = next(rows for rows in itertools.count(1, 2) if bdtrc(rows // 2, rows, 1 / 4) <= delta)
        return math.ceil(4 / epsilon**2), depth

    def update(self, counts: pd.Series) -> None:
        amounts = counts.to_numpy(float)
        for row, buckets, signs in self._cells(counts.index):
            np.add.at(row, buckets, signs * amounts)

    def estimate(self, items: pd.Index) -> np.ndarray:
        return np.median([signs * row[buckets] for row, buckets, signs in self._cells(items)], axis=0)

    @property
    def norm(self) -> float:
        """An estimate of F₂, the root of the summed squared counts."""
        return float(np.median(np.linalg.norm(self.table, axis=1)))

    def _cells(self, items: pd.Index) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        keys = fingerprints(items)
        return zip(self.table, self.hashes(keys), (2 * coin - 1 for coin in self.coins(keys)), strict=True)


class BloomFilter:
    """A set as an array of bits, packed eight to a byte."""

    def __init__(self, bits: int, hashes: int, rng: np.random.Generator) -> None:
        self.bytes = np.zeros(math.ceil(bits / 8), np.uint8)
        self.hashes = Hashes(hashes, bits, rng)

    def add(self, keys: np.ndarray) -> None:
        for places in self.hashes(keys):
            np.bitwise_or.at(self.bytes, places // 8, (1 << places % 8).astype(np.uint8))

    def contains(self, keys: np.ndarray) -> np.ndarray:
        return np.all([(self.bytes[places // 8] >> places % 8) & 1 for places in self.hashes(keys)], axis=0)

    @property
    def false_positive_rate(self) -> float:
        """The chance that a new item finds all its bits set."""
        filled = np.bitwise_count(self.bytes).sum() / self.hashes.buckets
        return float(filled ** len(self.hashes.coefficients))
