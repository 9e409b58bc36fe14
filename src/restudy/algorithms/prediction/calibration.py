"""Whether predictions can be taken at face value, and what acting on them would be worth."""

from typing import Literal

import numpy as np
from scipy import special

from restudy.algorithms.prediction.scoring import Score, mean, ratio
from restudy.algorithms.regression.newton import maximize

Rule = Literal["youden", "f1"]


def calibration_intercept(y: np.ndarray, predicted: np.ndarray) -> Score:
    """What must be added to every predicted number, or log odds, to make the predictions right on average."""
    if predicted.ndim == 1:
        return mean(y - predicted)
    return _last_logistic_coefficient(np.ones((len(y), 1)), y, _log_odds(predicted))


def calibration_slope(y: np.ndarray, predicted: np.ndarray) -> Score:
    """The slope of the outcome on the predicted number, or logistic slope on the log odds. Below 1 is too bold."""
    line = predicted if predicted.ndim == 1 else _log_odds(predicted)
    if np.ptp(line) == 0:
        return _undefined(len(y))
    line = line - line.mean()
    if predicted.ndim == 1:
        return ratio(line * (y - y.mean()), line**2)
    return _last_logistic_coefficient(np.column_stack([np.ones(len(y)), line]), y, np.zeros(len(y)))


def _log_odds(predicted: np.ndarray) -> np.ndarray:
    return special.logit(np.clip(predicted[:, 1], 1e-12, 1 - 1e-12))


def _undefined(rows: int) -> Score:
    return Score(np.nan, np.full(rows, np.nan))


def _last_logistic_coefficient(x: np.ndarray, y: np.ndarray, offset: np.ndarray) -> Score:
    def objective(coefficients: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        line = x @ coefficients + offset
        risk = special.expit(line)
        return (y * line - np.logaddexp(0, line)).sum(), x.T @ (y - risk), (x.T * (risk * (1 - risk))) @ x

    best = maximize(objective, np.zeros(x.shape[1]))
    if not best.converged or best.flat.size or np.ptp(y) == 0:
        return _undefined(len(y))
    residuals = y - special.expit(x @ best.position + offset)
    return Score(float(best.position[-1]), residuals * (x @ (best.root @ best.root[-1])))


def best_threshold(y: np.ndarray, risk: np.ndarray, rule: Rule) -> float:
    """The cut between two risks above which calling an event gives the most sensitivity plus specificity, or F1."""
    risks, position = np.unique(risk, return_inverse=True)
    events, others = y.sum(), len(y) - y.sum()
    if len(risks) < 2 or not events or not others:
        return 0.5
    true = (events - np.cumsum(np.bincount(position, y)))[:-1]
    false = (others - np.cumsum(np.bincount(position, 1 - y)))[:-1]
    merit = true / events - false / others if rule == "youden" else 2 * true / (true + false + events)
    return float(risks[merit.argmax() :][:2].mean())


def net_benefit(y: np.ndarray, acted: np.ndarray, threshold: float) -> Score:
    """True positives per row, less the false ones weighted by the odds of the threshold (Vickers and Elkin)."""
    return mean(acted * np.where(y == 1, 1, -threshold / (1 - threshold)))
