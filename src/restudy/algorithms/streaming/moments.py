"""Summaries of numbers that can be computed on separate chunks and then added."""

from dataclasses import dataclass
from typing import Self

import numpy as np


@dataclass(frozen=True)
class Sums:
    """The count, the sum and the sum of squares. The variance cancels badly where the mean dwarfs the spread."""

    n: int
    total: float
    squares: float

    @classmethod
    def of(cls, values: np.ndarray) -> Self:
        return cls(len(values), float(values.sum()), float(values @ values))

    def __add__(self, other: Self) -> Self:
        return type(self)(self.n + other.n, self.total + other.total, self.squares + other.squares)

    @property
    def mean(self) -> float:
        return self.total / self.n

    @property
    def variance(self) -> float:
        return (self.squares - self.n * self.mean**2) / (self.n - 1)


@dataclass(frozen=True)
class Deviations:
    """The count, the mean and the squared deviations from it: Welford's update, in Chan's form for two chunks."""

    n: int
    mean: float
    squares: float

    @classmethod
    def of(cls, values: np.ndarray) -> Self:
        mean = float(values.mean())
        return cls(len(values), mean, float(np.sum((values - mean) ** 2)))

    def __add__(self, other: Self) -> Self:
        n, gap = self.n + other.n, other.mean - self.mean
        between = gap**2 * self.n * other.n / n
        return type(self)(n, self.mean + gap * other.n / n, self.squares + other.squares + between)

    @property
    def variance(self) -> float:
        return self.squares / (self.n - 1)
