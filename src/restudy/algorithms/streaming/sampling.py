"""Samples of a fixed size from a stream of unknown length.

A sampler is offered the positive weights of a batch. It answers with the positions to keep, among the rows that it
kept before followed by the rows of the batch.
"""

from collections.abc import Iterable

import numpy as np


class Reservoir:
    """Without replacement: the rows with the highest keys w / e, for exponential e (Efraimidis and Spirakis)."""

    def __init__(self, size: int, rng: np.random.Generator) -> None:
        self.size, self.rng = size, rng
        self.keys = np.empty(0)
        self.threshold = 0.0  # the highest key that was turned away

    def offer(self, weights: np.ndarray) -> np.ndarray:
        keys = np.concatenate([self.keys, weights / self._noise(len(weights))])
        keep = np.arange(len(keys))
        if len(keys) > self.size:
            order = np.argpartition(-keys, self.size)
            keep = np.sort(order[: self.size])
            self.threshold = max(self.threshold, keys[order[self.size]])
        self.keys = keys[keep]
        return keep

    def _noise(self, count: int) -> np.ndarray:
        return self.rng.exponential(size=count)


class PrioritySample(Reservoir):
    """The rows with the highest priorities w / u, for uniform u (Duffield, Lund and Thorup)."""

    def _noise(self, count: int) -> np.ndarray:
        return 1 - self.rng.random(count)

    def estimates(self, weights: np.ndarray) -> np.ndarray:
        """What each kept row stands for. Their sum over any subset is unbiased for that subset's total."""
        return np.maximum(weights, self.threshold)

    def variances(self, weights: np.ndarray) -> np.ndarray:
        """Their sum over any subset is unbiased for the variance of its estimate, in a sample of two or more."""
        return self.threshold * np.maximum(self.threshold - weights, 0)


class IndependentReservoirs:
    """With replacement: reservoirs of one row, each taken over by a batch with its share of the weight so far."""

    def __init__(self, size: int, rng: np.random.Generator) -> None:
        self.size, self.rng = size, rng
        self.total = 0.0

    def offer(self, weights: np.ndarray) -> np.ndarray:
        held, arriving = self.size if self.total else 0, weights.sum()
        self.total += arriving
        newcomers = held + self.rng.choice(len(weights), self.size, p=weights / arriving)
        replaced = self.rng.random(self.size) < arriving / self.total
        return np.where(replaced, newcomers, np.arange(self.size))


Sampler = Reservoir | IndependentReservoirs


def draw(sampler: Sampler, stream: Iterable[tuple[np.ndarray, np.ndarray]]) -> np.ndarray:
    """The sample from batches of rows and their weights. A row of weight zero is never drawn."""
    kept: list[np.ndarray] = []
    for rows, weights in stream:
        if (positive := weights > 0).any():
            kept = [np.concatenate([*kept, rows[positive]])[sampler.offer(weights[positive])]]
    return kept[0]
