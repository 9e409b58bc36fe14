"""Linear classifiers of two classes, trained step by step. Each treats the intercept as the weight of a constant 1."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.optimize import nnls
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data


class SignClassifier(ClassifierMixin, BaseEstimator):
    """Predicts the second of two classes where its score is positive. A subclass learns from labels of -1 and +1."""

    def fit(self, x: Any, y: Any) -> Self:
        x, y = validate_data(self, x, y, dtype=float)
        check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        if len(self.classes_) != 2:
            raise ValueError(f"Only binary classification is supported, and y has {len(self.classes_)} class(es).")
        self._learn(x, 2.0 * codes - 1)
        return self

    def decision_function(self, x: Any) -> np.ndarray:
        check_is_fitted(self)
        return self._score(validate_data(self, x, dtype=float, reset=False))

    def predict(self, x: Any) -> np.ndarray:
        positive = self.decision_function(x) > 0
        return self.classes_[positive.astype(int)]

    def _learn(self, x: np.ndarray, signs: np.ndarray) -> None:
        raise NotImplementedError

    def _score(self, x: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags


def with_constant(x: np.ndarray) -> np.ndarray:
    return np.column_stack([np.ones(len(x)), x])


def signed_rows(x: np.ndarray, signs: np.ndarray) -> np.ndarray:
    """The rows y (1, x), whose product with the weights is positive where the class is right."""
    return signs[:, None] * with_constant(x)


def shortest_weights(signed: np.ndarray) -> np.ndarray | None:
    """The shortest w with `signed @ w >= 1`, or None if there is none: Lawson and Hanson's least-distance program."""
    system = np.vstack([signed.T, np.ones(len(signed))])
    target = np.eye(len(system))[-1]
    solution, distance = nnls(system, target, maxiter=30 * len(signed))
    residual = system @ solution - target
    return -residual[:-1] / residual[-1] if distance > 1e-6 else None


class Perceptron(SignClassifier):
    """Cycle through the rows, and add each misclassified one to the weights. A score of zero counts as a mistake."""

    def __init__(self, max_passes: int = 200) -> None:
        self.max_passes = max_passes

    def _learn(self, x: np.ndarray, signs: np.ndarray) -> None:
        signed = signed_rows(x, signs)
        self.weights_, self.mistakes_ = np.zeros(signed.shape[1]), np.zeros(len(x), int)
        self.updates_: list[int] = []  # in each pass
        while len(self.updates_) < self.max_passes and self.updates_[-1:] != [0]:
            self.updates_.append(0)
            for position, row in enumerate(signed):
                if row @ self.weights_ <= 0:
                    self.weights_ += row
                    self.mistakes_[position] += 1
                    self.updates_[-1] += 1

    def _score(self, x: np.ndarray) -> np.ndarray:
        return with_constant(x) @ self.weights_


@dataclass(frozen=True)
class Hinge:
    """A loss of z = y f(x). `pull` is minus its slope. In the dual problem a pull of a gains a - `softness` a²."""

    loss: Callable[[np.ndarray], np.ndarray]
    pull: Callable[[np.ndarray], np.ndarray]
    softness: float


HINGES = {
    "hinge": Hinge(lambda z: np.maximum(0, 1 - z), lambda z: 1.0 * (z < 1), 0),
    "smoothed_hinge": Hinge(
        lambda z: np.where(z <= 0, 0.5 - z, np.maximum(0, 1 - z) ** 2 / 2), lambda z: np.clip(1 - z, 0, 1), 1 / 2
    ),
    "squared_hinge": Hinge(lambda z: np.maximum(0, 1 - z) ** 2, lambda z: 2 * np.maximum(0, 1 - z), 1 / 4),
}


class HingeClassifier(SignClassifier):
    """Minimize mean loss + `penalty` |w|² / 2 by gradient descent, for a `loss` among `HINGES`.

    It stops when the dual problem proves that the objective is within `tol` of its minimum.
    """

    def __init__(self, loss: str = "hinge", penalty: float = 0.01, tol: float = 1e-4, max_steps: int = 20_000) -> None:
        self.loss, self.penalty, self.tol, self.max_steps = loss, penalty, tol, max_steps

    def objective(self, weights: np.ndarray, signed: np.ndarray) -> float:
        return HINGES[self.loss].loss(signed @ weights).mean() + self.penalty * (weights @ weights) / 2

    def gradient(self, weights: np.ndarray, signed: np.ndarray) -> np.ndarray:
        return self.penalty * weights - HINGES[self.loss].pull(signed @ weights) @ signed / len(signed)

    def _lower_bound(self, pulls: np.ndarray, signed: np.ndarray) -> float:
        force = pulls @ signed / len(signed)
        return np.mean(pulls - HINGES[self.loss].softness * pulls**2) - force @ force / (2 * self.penalty)

    def _learn(self, x: np.ndarray, signs: np.ndarray) -> None:
        signed = signed_rows(x, signs)
        curvature = 2 * np.linalg.norm(signed, 2) ** 2 / len(x) + self.penalty
        self.weights_, mean_pulls = np.zeros(signed.shape[1]), np.zeros(len(x))
        self.trace_ = [self.objective(self.weights_, signed)]
        for step in range(self.max_steps):
            self.weights_ -= self.gradient(self.weights_, signed) / (curvature + self.penalty * step / 2)
            self.trace_.append(self.objective(self.weights_, signed))
            pulls = HINGES[self.loss].pull(signed @ self.weights_)
            mean_pulls += (pulls - mean_pulls) * 4 / (step + 4)  # an average that favours the late steps
            if self.trace_[-1] - self._lower_bound(mean_pulls, signed) < self.tol:
                return
        warnings.warn("Gradient descent did not reach the minimum.", ConvergenceWarning, stacklevel=2)

    def _score(self, x: np.ndarray) -> np.ndarray:
        return with_constant(x) @ self.weights_
