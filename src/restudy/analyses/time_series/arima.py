"""ARIMA models, for forecasts and for the errors of a regression."""

import warnings
from dataclasses import dataclass

import numpy as np

from restudy.errors import StudyError, TooLittleData

_MOST_WORK = 2e7  # rows × (longest lag)², the size of the Kalman filter's output


@dataclass(frozen=True)
class Orders:
    """The (p, d, q) of the steps and of the seasons."""

    steps: tuple[int, ...]
    seasons: tuple[int, ...] = (0, 0, 0)
    period: int = 0

    def __post_init__(self) -> None:
        if any(len(orders) != 3 or min(orders) < 0 for orders in (self.steps, self.seasons)):
            raise StudyError("An order is three whole numbers [p, d, q], none of them negative.")
        if any(self.seasons) and self.period <= max(1, self.steps[0], self.steps[2]):
            raise StudyError("Seasonal terms need a `period` longer than the other lags, such as 12.", ("period",))

    def __str__(self) -> str:
        seasonal = "({},{},{})".format(*self.seasons) if any(self.seasons) else ""
        return "ARIMA({},{},{})".format(*self.steps) + seasonal

    @property
    def coefficients(self) -> int:
        return sum(self.steps[::2]) + sum(self.seasons[::2])

    @property
    def reach(self) -> int:
        return sum(self.steps) + self.period * sum(self.seasons)

    def difference(self, y: np.ndarray) -> np.ndarray:
        for _ in range(self.seasons[1]):
            y = y[self.period :] - y[: -self.period]
        return np.diff(y, self.steps[1])


class Arima:
    """statsmodels' exact likelihood on a standardized series, since its search and its start depend on the scale."""

    def __init__(self, y: np.ndarray, orders: Orders, x: np.ndarray | None = None) -> None:
        from statsmodels.tsa.statespace.sarimax import SARIMAX

        if len(y) * (orders.reach + 1) ** 2 > _MOST_WORK:
            raise StudyError(f"{orders} is too large for {len(y):,} rows. Use a shorter period or fewer rows.")
        changes = orders.difference(y)
        if not changes.std() > 1e-9 * y.std():
            raise TooLittleData("Differencing leaves a constant, so there is nothing to fit.")
        self.lost, self.centre, self.spread = len(y) - len(changes), y.mean() if x is None else 0, changes.std()
        self.has_mean = x is None and not self.lost
        x = np.ones((len(y), 1)) if self.has_mean else x
        model = SARIMAX(
            (y - self.centre) / self.spread, x, orders.steps, (*orders.seasons, orders.period * any(orders.seasons))
        )
        with warnings.catch_warnings(action="ignore"):  # on starting values, and on convergence, which is checked
            self.fit = model.fit(disp=False, maxiter=300, factr=1e4, cov_type="approx")
            if not self.fit.mle_retvals["converged"]:
                self.fit = model.fit(self.fit.params, method="powell", disp=False, maxiter=300, cov_type="approx")
        if not self.fit.mle_retvals["converged"]:
            raise StudyError(f"The fit of {orders} did not converge. Try lower orders.")
        self.residuals = self.fit.standardized_forecasts_error[0, self.lost :]

    def forecast(self, steps: int, level: float) -> np.ndarray:
        """A row for each step: the forecast and its limits."""
        found = self.fit.get_forecast(steps, exog=np.ones((steps, 1)) if self.has_mean else None)
        return self.centre + self.spread * np.column_stack([found.predicted_mean, found.conf_int(alpha=1 - level)])
