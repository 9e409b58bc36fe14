"""The settings among which a search looks."""

import itertools
import math
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

Tuning = Literal["grid", "random", "adaptive", "bayesian"]


@dataclass(frozen=True)
class Range:
    """Numbers from `low` to `high`, whole if both ends are. A grid takes `steps` of them."""

    low: float
    high: float
    log: bool = False
    steps: int = 5

    def grid(self) -> list[Any]:
        return list(dict.fromkeys(self.at(position) for position in np.linspace(0, 1, self.steps)))

    def at(self, position: float) -> Any:
        """The value at a position from 0 to 1, to four digits."""
        value = (
            self.low * (self.high / self.low) ** position if self.log else self.low + position * (self.high - self.low)
        )
        if isinstance(self.low, int) and isinstance(self.high, int):
            return round(value)
        return float(np.clip(float(f"{value:.4g}"), self.low, self.high))

    def coordinates(self, value: Any) -> list[float]:
        if self.log:
            return [math.log(value / self.low) / math.log(self.high / self.low)]
        return [(value - self.low) / (self.high - self.low)]


@dataclass(frozen=True)
class Choices:
    values: list[Any]

    def grid(self) -> list[Any]:
        return self.values

    def at(self, position: float) -> Any:
        return self.values[int(position * len(self.values))]

    def coordinates(self, value: Any) -> list[float]:
        """Numbers lie on a line by their rank, and anything else is equally far from the rest."""
        if all(type(each) in (int, float) for each in self.values):
            return [sorted(self.values).index(value) / max(len(self.values) - 1, 1)]
        return [float(each == value) for each in self.values]


@dataclass(frozen=True)
class Search:
    """A random or Bayesian search ends after `trials` settings, or after `patience` in a row that were no better."""

    space: dict[str, Range | Choices]
    tuning: Tuning = "grid"
    trials: int = 20
    patience: int | None = None

    @property
    def size(self) -> int:
        """The most settings that the search can try."""
        if self.tuning in ("random", "bayesian"):
            return self.trials
        return math.prod(len(axis.grid()) for axis in self.space.values())

    def grid(self) -> list[dict[str, Any]]:
        points = itertools.product(*(axis.grid() for axis in self.space.values()))
        return [dict(zip(self.space, point, strict=True)) for point in points]

    def sample(self, count: int, rng: np.random.Generator) -> list[dict[str, Any]]:
        """The distinct settings among `count` drawn at random."""
        drawn = [{name: axis.at(rng.random()) for name, axis in self.space.items()} for _ in range(count)]
        return list({repr(setting): setting for setting in drawn}.values())

    def coordinates(self, settings: list[dict[str, Any]]) -> np.ndarray:
        """Each setting as a point in the unit cube."""
        return np.array(
            [[at for name, axis in self.space.items() for at in axis.coordinates(each[name])] for each in settings]
        )
