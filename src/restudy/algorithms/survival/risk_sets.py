"""Who is still at risk at each time, and the Kaplan-Meier estimate that follows from it."""

import numpy as np
from scipy import special

from restudy.algorithms.regression.sandwich import cluster_sums


class RiskSets:
    """The distinct `times`, each row's `slot` among them, and the counts at each. `event` is boolean."""

    def __init__(self, time: np.ndarray, event: np.ndarray) -> None:
        self.times, self.slot = np.unique(time, return_inverse=True)
        self.event = event
        self.events = np.bincount(self.slot, event).astype(int)
        self.leaving = np.bincount(self.slot)
        self.at_risk = np.cumsum(self.leaving[::-1])[::-1]

    def sums(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """At each time, the columns' sums over the rows at risk and over the rows that have their event."""
        at_risk = np.cumsum(cluster_sums(values, self.slot)[::-1], axis=0)[::-1]
        return at_risk, cluster_sums(values * self.event[:, None], self.slot)

    def survival(self) -> np.ndarray:
        return np.cumprod(1 - self.events / self.at_risk)

    def survival_limits(self, level: float) -> tuple[np.ndarray, np.ndarray]:
        """Pointwise limits from Greenwood's variance on the log-log scale. There are none where the curve is 0."""
        survival = self.survival()
        with np.errstate(divide="ignore", invalid="ignore"):
            greenwood = np.cumsum(self.events / self.at_risk / (self.at_risk - self.events))
            power = np.exp(special.ndtri((1 + level) / 2) * np.sqrt(greenwood) / -np.log(survival))
        return survival**power, survival ** (1 / power)

    def median(self, curve: np.ndarray) -> float:
        """When a curve falls to a half: the middle of the stretch if it rests there, and NaN if it never does."""
        reached, passed = self.times[curve <= 0.5 + 1e-9], self.times[curve < 0.5 - 1e-9]
        if not len(reached):
            return np.nan
        return float(reached[0] + passed[0]) / 2 if len(passed) else float(reached[0])
