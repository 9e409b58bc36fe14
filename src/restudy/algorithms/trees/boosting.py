"""AdaBoost for two classes, keeping what it did in each round."""

from collections.abc import Iterator
from typing import Self

import numpy as np
from scipy import special
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

_LEAST_ERROR = 1e-16  # keeps the vote of a flawless stump finite


class AdaBoost(ClassifierMixin, BaseEstimator):
    """A weighted vote of stumps, each fitted with more weight on the rows that the last one got wrong.

    It stops early at a stump that is flawless or no better than chance. `errors_` and `votes_` hold each round's
    weighted error and half log odds.
    """

    def __init__(self, rounds: int = 50, random_state: int | None = 0) -> None:
        self.rounds = rounds
        self.random_state = random_state

    def fit(self, x: np.ndarray, y: np.ndarray) -> Self:
        x, y = validate_data(self, x, y)
        check_classification_targets(y)
        self.classes_, y = np.unique(y, return_inverse=True)
        if len(self.classes_) != 2:
            raise ValueError(f"Only binary classification is supported, and there are {len(self.classes_)} class(es).")
        signs, weights = 2 * y - 1, np.full(len(y), 1 / len(y))
        self.stumps_, errors, votes = [], [], []
        for _ in range(self.rounds):
            stump = DecisionTreeClassifier(max_depth=1, random_state=self.random_state).fit(x, signs, weights)
            agrees = signs * stump.predict(x)
            error = weights[agrees < 0].sum()
            if error >= 0.5 - 1e-12:
                break
            vote = np.log((1 - error) / max(error, _LEAST_ERROR)) / 2
            self.stumps_.append(stump)
            errors.append(error)
            votes.append(vote)
            if error == 0:
                break
            weights = weights * np.exp(-vote * agrees)
            weights /= weights.sum()
        self.errors_, self.votes_ = np.array(errors), np.array(votes)
        return self

    def staged_decision_function(self, x: np.ndarray) -> Iterator[np.ndarray]:
        """The weighted sum of the votes after each round."""
        check_is_fitted(self)
        x = validate_data(self, x, reset=False)
        total = np.zeros(len(x))
        for stump, vote in zip(self.stumps_, self.votes_, strict=True):
            total = total + vote * stump.predict(x)
            yield total

    def decision_function(self, x: np.ndarray) -> np.ndarray:
        check_is_fitted(self)
        x = validate_data(self, x, reset=False)
        cast = (vote * stump.predict(x) for stump, vote in zip(self.stumps_, self.votes_, strict=True))
        return sum(cast, np.zeros(len(x)))

    def predict_proba(self, x: np.ndarray) -> np.ndarray:
        """The exponential loss is least where the sum of the votes is half the log odds."""
        return special.expit(np.outer(2 * self.decision_function(x), [-1, 1]))

    def predict(self, x: np.ndarray) -> np.ndarray:
        is_second = self.decision_function(x) > 0
        return self.classes_[is_second.astype(int)]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags


def training_error_bounds(errors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Freund and Schapire's product bound after each round, and the looser exponential one."""
    product = np.cumprod(2 * np.sqrt(errors * (1 - errors)))
    edges = 0.5 - errors
    return product, np.exp(-2 * np.cumsum(edges**2))
