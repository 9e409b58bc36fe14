"""McFadden's conditional logit: each situation offers some rows, and one of them is chosen."""

import numpy as np

from restudy.algorithms.regression.basis import Basis, weighted_gram
from restudy.algorithms.regression.newton import Maximum, maximize
from restudy.algorithms.regression.sandwich import cluster_sums


def choice_probabilities(utility: np.ndarray, situations: np.ndarray) -> np.ndarray:
    """The softmax within each situation. Situations are coded from 0."""
    highest = np.full(situations.max() + 1, -np.inf)
    np.maximum.at(highest, situations, utility)
    appeal = np.exp(utility - highest[situations])
    return appeal / np.bincount(situations, appeal)[situations]


def fit_choices(basis: Basis, chosen: np.ndarray, situations: np.ndarray) -> Maximum:
    """The maximum of the likelihood, in the coordinates of `basis`."""
    q = basis.q

    def objective(theta: np.ndarray) -> tuple[float, np.ndarray, np.ndarray]:
        probability = choice_probabilities(q @ theta, situations)
        centred = q - cluster_sums(q * probability[:, None], situations)[situations]
        return float(np.log(probability[chosen]).sum()), chosen @ centred, weighted_gram(centred, probability)

    return maximize(objective, np.zeros(q.shape[1]))
