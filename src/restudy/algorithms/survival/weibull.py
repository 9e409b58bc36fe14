"""The Weibull law S(t) = exp(−(t / scale)^shape), fitted to censored times."""

import numpy as np
from scipy import optimize, special


def fit_weibull(time: np.ndarray, event: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The logarithms of the shape and the scale, and their covariance. Some event must precede the last time."""
    logs, events = np.log(time), event.sum()

    def profile_score(log_shape: float) -> float:
        shape = np.exp(log_shape)
        return 1 / shape + logs[event].mean() - special.softmax(shape * logs) @ logs

    log_shape = optimize.brentq(profile_score, -40, 40)
    shape = np.exp(log_shape)
    log_scale = (special.logsumexp(shape * logs) - np.log(events)) / shape
    z = shape * (logs - log_scale)
    crossed = -shape * z @ np.exp(z)
    information = np.array([[events + z**2 @ np.exp(z), crossed], [crossed, shape**2 * events]])
    return np.array([log_shape, log_scale]), np.linalg.inv(information)
