"""Estimates that weight by a fitted propensity score.

Each comes with every row's influence on it. The variance is the sum of the squared influences.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy import special

from restudy.algorithms.regression.families import BINOMIAL
from restudy.algorithms.regression.glm import GeneralizedFit, fit_glm

Target = Literal["treated", "all", "overlap"]


@dataclass(frozen=True)
class Propensity:
    """A logistic regression of a treatment, coded 0 and 1, on the columns of `x`."""

    x: np.ndarray
    treated: np.ndarray
    fit: GeneralizedFit

    @classmethod
    def of(cls, x: np.ndarray, treated: np.ndarray) -> "Propensity":
        return cls(x, treated, fit_glm(x, treated, BINOMIAL))

    @property
    def score(self) -> np.ndarray:
        return special.expit(self.fit.eta)

    def weights(self, target: Target = "all") -> np.ndarray:
        """The weights that make each arm resemble the target population."""
        chance_of_own_arm = special.expit((2 * self.treated - 1) * self.fit.eta)
        return self._tilt(target)[0] / chance_of_own_arm

    def _tilt(self, target: Target) -> tuple[np.ndarray | float, np.ndarray | float]:
        """The target's density relative to the sample's, and the slope of its logarithm in the log odds."""
        score = self.score
        if target == "all":
            return 1.0, 0.0
        return (score, 1 - score) if target == "treated" else (score * (1 - score), 1 - 2 * score)

    def _influence_through_fit(self, terms: np.ndarray, target: Target) -> np.ndarray:
        """How each row moves a sum of weighted terms by moving the fitted scores, and so everyone's weight."""
        log_weight_slope = self._tilt(target)[1] - (self.treated - self.score)
        gradient = (terms * log_weight_slope) @ self.x
        return self.fit.scores() @ (gradient @ self.fit.root)

    def weighted_difference(self, y: np.ndarray, target: Target) -> tuple[float, np.ndarray]:
        """The difference between the arms' weighted means."""
        weights, difference, terms = self.weights(target), 0.0, np.zeros(len(y))
        for sign, arm in ((1, self.treated == 1), (-1, self.treated == 0)):
            shares = weights[arm] / weights[arm].sum()
            mean = shares @ y[arm]
            difference += sign * mean
            terms[arm] = sign * shares * (y[arm] - mean)
        return difference, terms + self._influence_through_fit(terms, target)

    def gain(self, y: np.ndarray, predicted: np.ndarray, change: np.ndarray) -> tuple[float, np.ndarray]:
        """The doubly robust mean of `change` times each row's effect.

        `predicted` has a column for the outcome without treatment and one with it, from a fit to other rows.
        """
        error = y - np.where(self.treated == 1, predicted[:, 1], predicted[:, 0])
        correction = change * (2 * self.treated - 1) * self.weights() * error
        gains = change * (predicted[:, 1] - predicted[:, 0]) + correction
        influence = gains - gains.mean() + self._influence_through_fit(correction, "all")
        return gains.mean(), influence / len(y)
