"""Classifiers of two classes whose score is a weighted sum of kernels, centred on some of the training rows."""

import warnings
from typing import Literal

import numpy as np
from scipy.optimize import minimize
from scipy.spatial.distance import cdist
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import SVC

from restudy.algorithms.classification.linear import SignClassifier

Kernel = Literal["linear", "polynomial", "gaussian", "laplace", "sigmoid"]


def kernel_matrix(u: np.ndarray, v: np.ndarray, kernel: Kernel, width: float = 1.0, degree: int = 2) -> np.ndarray:
    """The kernel of each row of `u` with each of `v`. Laplace's uses Euclidean distance, unlike scikit-learn's."""
    match kernel:
        case "linear":
            return u @ v.T
        case "polynomial":
            return (u @ v.T / width**2 + 1) ** degree
        case "gaussian":
            return np.exp(-cdist(u, v, "sqeuclidean") / (2 * width**2))
        case "laplace":
            return np.exp(-cdist(u, v) / width)
        case "sigmoid":
            return np.tanh(u @ v.T / width**2)
    raise ValueError(f"There is no kernel '{kernel}'.")


class KernelMachine(SignClassifier):
    """Scores x by `intercept_` + the sum of `weights_` times its kernels with `centres_`, the rows `support_`."""

    kernel: Kernel
    width: float
    degree: int

    def gram(self, u: np.ndarray, v: np.ndarray) -> np.ndarray:
        return kernel_matrix(u, v, self.kernel, self.width, self.degree)

    def _keep(self, x: np.ndarray, weights: np.ndarray, intercept: float) -> None:
        self.support_ = np.flatnonzero(weights)
        self.centres_, self.weights_, self.intercept_ = x[self.support_], weights[self.support_], intercept

    def _score(self, x: np.ndarray) -> np.ndarray:
        return self.gram(x, self.centres_) @ self.weights_ + self.intercept_


class KernelSVM(KernelMachine):
    """A support vector machine, solved by scikit-learn's `SVC`, which is kept as `solver_`. `cost` is its C."""

    def __init__(self, kernel: Kernel = "gaussian", width: float = 1.0, degree: int = 2, cost: float = 1.0) -> None:
        self.kernel, self.width, self.degree, self.cost = kernel, width, degree, cost

    def _learn(self, x: np.ndarray, signs: np.ndarray) -> None:
        self.solver_ = SVC(C=self.cost, kernel="precomputed", max_iter=10**7, random_state=0)
        self.solver_.fit(self.gram(x, x), signs)
        weights = np.zeros(len(x))
        weights[self.solver_.support_] = self.solver_.dual_coef_[0]
        self._keep(x, weights, self.solver_.intercept_[0])


class KernelPerceptron(KernelMachine):
    """The perceptron as a count of the mistakes on each row. Adding 1 to the kernel supplies the intercept."""

    def __init__(self, kernel: Kernel = "gaussian", width: float = 1.0, degree: int = 2, max_passes: int = 200) -> None:
        self.kernel, self.width, self.degree, self.max_passes = kernel, width, degree, max_passes

    def _learn(self, x: np.ndarray, signs: np.ndarray) -> None:
        gram, scores = self.gram(x, x) + 1, np.zeros(len(x))
        self.mistakes_ = np.zeros(len(x), int)
        for _ in range(self.max_passes):
            before = self.mistakes_.sum()
            for row, sign in enumerate(signs):
                if sign * scores[row] <= 0:
                    self.mistakes_[row] += 1
                    scores += sign * gram[row]
            if self.mistakes_.sum() == before:
                break
        self._keep(x, self.mistakes_ * signs, self.mistakes_ @ signs)


class KernelDescent(KernelMachine):
    """Minimize mean hinge loss + `penalty` |w|² / 2 by stochastic steps of size 1 / (`penalty` t), as in Pegasos.

    Adding 1 to the kernel supplies the intercept. It stops when the duality gap is below `tol`.
    """

    def __init__(
        self,
        kernel: Kernel = "gaussian",
        width: float = 1.0,
        degree: int = 2,
        penalty: float = 0.01,
        tol: float = 1e-3,
        max_passes: int = 2000,
        random_state: int | None = 0,
    ) -> None:
        self.kernel, self.width, self.degree, self.penalty = kernel, width, degree, penalty
        self.tol, self.max_passes, self.random_state = tol, max_passes, random_state

    def _learn(self, x: np.ndarray, signs: np.ndarray) -> None:
        rng, gram = np.random.default_rng(self.random_state), self.gram(x, x) + 1
        # After t steps the weights are counts * signs / (penalty t), and the scores are sums / (penalty t).
        counts, sums, steps = np.zeros(len(x)), np.zeros(len(x)), 0
        self.trace_ = []
        for passes in range(1, self.max_passes + 1):
            for row in rng.permutation(len(x)):
                if signs[row] * sums[row] <= self.penalty * steps:
                    counts[row] += 1
                    sums += signs[row] * gram[row]
                steps += 1
            weights, scores = counts * signs / (self.penalty * steps), sums / (self.penalty * steps)
            shrinkage = self.penalty * (weights @ scores) / 2
            self.trace_.append(np.maximum(0, 1 - signs * scores).mean() + shrinkage)
            lower_bound = counts.mean() / passes - shrinkage
            if self.trace_[-1] - lower_bound < self.tol:
                break
        else:
            warnings.warn("Stochastic descent did not reach the minimum.", ConvergenceWarning, stacklevel=2)
        self._keep(x, weights, weights.sum())


def solve_dual(x: np.ndarray, signs: np.ndarray, cost: float) -> tuple[np.ndarray, bool]:
    """The linear SVM's multipliers, from a general solver of constrained problems, and whether it converged."""
    signed = signs[:, None] * x
    products = signed @ signed.T
    found = minimize(
        lambda a: (a @ products @ a / 2 - a.sum(), products @ a - 1),
        np.zeros(len(x)),
        jac=True,
        method="SLSQP",
        bounds=[(0, cost)] * len(x),
        constraints={"type": "eq", "fun": lambda a: a @ signs, "jac": lambda _: signs},
        options={"ftol": 1e-10, "maxiter": 1000},
    )
    multipliers = np.where(found.x < 1e-6 * found.x.max(), 0, found.x)
    return np.where(multipliers > cost * (1 - 1e-6), cost, multipliers), found.success


def dual_intercept(scores: np.ndarray, signs: np.ndarray, multipliers: np.ndarray, cost: float) -> float:
    """The mean of y - w·x over the rows on the margin. With none, the middle of the range that the others allow."""
    implied, free = signs - scores, (multipliers > 0) & (multipliers < cost)
    if free.any():
        return implied[free].mean()
    from_below = (multipliers == 0) == (signs > 0)
    return (implied[from_below].max() + implied[~from_below].min()) / 2
