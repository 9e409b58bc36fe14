"""Gradient descent and its rules for the step, keeping every iterate."""

from collections.abc import Callable

import numpy as np

Gradient = Callable[[np.ndarray], np.ndarray]
StepRule = Callable[[int, np.ndarray, np.ndarray], float]
GOLDEN = (np.sqrt(5) - 1) / 2


def descend(
    gradient: Gradient,
    start: np.ndarray,
    step: float | StepRule,
    most: int = 1000,
    tolerance: float = 1e-6,
    project: Gradient = np.asarray,
) -> np.ndarray:
    """Iterates until the gradient's norm is below `tolerance`. A rule is given the count, point and gradient."""
    path = [start]
    for k in range(1, most + 1):
        slope = gradient(path[-1])
        if np.linalg.norm(slope) < tolerance:
            break
        size = step(k, path[-1], slope) if callable(step) else step
        path.append(project(path[-1] - size * slope))
    return np.array(path)


def golden_section(f: Callable[[float], float], low: float, high: float, tolerance: float = 1e-7) -> np.ndarray:
    """The shrinking brackets around the minimum of a unimodal f, at one new evaluation each."""
    left, right = high - GOLDEN * (high - low), low + GOLDEN * (high - low)
    f_left, f_right, brackets = f(left), f(right), [(low, high)]
    while high - low > tolerance:
        if f_left < f_right:
            high, right, f_right = right, left, f_left
            left = high - GOLDEN * (high - low)
            f_left = f(left)
        else:
            low, left, f_left = left, right, f_right
            right = low + GOLDEN * (high - low)
            f_right = f(right)
        brackets.append((low, high))
    return np.array(brackets)


def backtrack(f: Callable[[np.ndarray], float], x: np.ndarray, slope: np.ndarray, shrink: float = 0.75) -> float:
    """Shrink a step of 1 until f falls by half of what the gradient promises."""
    size = 1.0
    while f(x - size * slope) > f(x) - size / 2 * slope @ slope:
        size *= shrink
    return size


def frank_wolfe_metric(far: np.ndarray, smoothing: float, steps: int) -> np.ndarray:
    """Semidefinite matrices M of trace d that raise the soft minimum of z·Mz over the rows z of `far`."""
    d = far.shape[1]
    path = [np.eye(d)]
    for t in range(1, steps + 1):
        distances = np.sum(far @ path[-1] * far, axis=1)
        weights = np.exp((distances.min() - distances) / smoothing)
        top = np.linalg.eigh(far.T * weights @ far).eigenvectors[:, -1]
        path.append((t - 1) / t * path[-1] + d / t * np.outer(top, top))
    return np.array(path)
