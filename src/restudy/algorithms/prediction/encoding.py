"""Turn mixed columns with gaps into what an estimator takes, learning only from the rows that it is fitted on."""

from typing import Any, Literal

import numpy as np

Style = Literal["scaled", "splines", "filled", "native"]
_MOST_LEVELS = {"native": 250, "filled": 20}
_MOST_INDICATORS = 50
_KNOTS = (0.02, 0.25, 0.5, 0.75, 0.98)


class Encoder:
    """`x` holds numbers, and level codes in the columns marked `categorical`, with NaN for missing.

    `scaled` and `filled` put in the median, mark where they did, and give each frequent level an indicator.
    `splines` adds a natural cubic spline for each number. `native` keeps gaps and codes, for trees that take both.
    """

    def __init__(self, x: np.ndarray, categorical: np.ndarray, style: Style) -> None:
        self._style, self._categorical = style, categorical
        self._levels = [_frequent(column, _MOST_LEVELS.get(style, _MOST_INDICATORS)) for column in x[:, categorical].T]
        numbers = x[:: max(1, len(x) // 100_000)][:, ~categorical]
        absent = np.isnan(numbers)
        self._has_gaps, self._empty = absent.any(axis=0), absent.all(axis=0)
        if style != "native":
            self._medians = np.nanmedian(np.where(self._empty, 0, numbers), axis=0)
            filled = np.where(absent, self._medians, numbers)
            knots = np.quantile(filled, _KNOTS, axis=0).T if style == "splines" else np.empty(0)
            self._splines = [_cardinal_splines(np.unique(own)) for own in knots]
            wide = self._widen(filled)
            self._centre, self._spread = wide.mean(axis=0), np.where(np.ptp(wide, axis=0) > 0, wide.std(axis=0), 1)

    def __call__(self, x: np.ndarray) -> np.ndarray:
        numbers, codes = x[:, ~self._categorical], np.nan_to_num(x[:, self._categorical], nan=-1)
        if self._style == "native":
            native = x.copy()
            native[:, np.flatnonzero(~self._categorical)[self._empty]] = 0
            for position, column, levels in zip(np.flatnonzero(self._categorical), codes.T, self._levels, strict=True):
                native[:, position] = np.where(np.isin(column, levels), np.searchsorted(levels, column), len(levels))
            return native
        absent = np.isnan(numbers)
        scaled = (self._widen(np.where(absent, self._medians, numbers)) - self._centre) / self._spread
        indicators = [column[:, None] == levels for column, levels in zip(codes.T, self._levels, strict=True)]
        encoded = np.hstack([scaled, absent[:, self._has_gaps], *indicators])
        return encoded if encoded.shape[1] else np.zeros((len(x), 1))

    def sources(self) -> np.ndarray:
        """For each encoded column of a `scaled` or `filled` encoder, the column of `x` that it comes from."""
        numbers, categories = np.flatnonzero(~self._categorical), np.flatnonzero(self._categorical)
        indicators = np.repeat(categories, [len(levels) for levels in self._levels])
        return np.concatenate([numbers, numbers[self._has_gaps], indicators])

    def learned(self) -> np.ndarray:
        """For each column of `x`: the median that fills its gaps, its centre and its spread, or else NaN."""
        statistics = np.full((len(self._categorical), 3), np.nan)
        if self._style != "native":
            widths = [len(splines.x) if splines else 1 for splines in self._splines] or [1] * len(self._medians)
            own = np.cumsum([0, *widths])[:-1]
            statistics[~self._categorical] = np.column_stack([self._medians, self._centre[own], self._spread[own]])
        return statistics

    def _widen(self, filled: np.ndarray) -> np.ndarray:
        if not self._splines:
            return filled
        return np.hstack([_bumps(column, splines) for column, splines in zip(filled.T, self._splines, strict=True)])


def _frequent(codes: np.ndarray, most: int) -> np.ndarray:
    """The commonest levels that occur more than once, sorted. Missing is the level -1."""
    levels, counts = np.unique(np.nan_to_num(codes, nan=-1), return_counts=True)
    return np.sort(levels[np.argsort(-counts, kind="stable")[: min(most, np.count_nonzero(counts > 1))]])


def _cardinal_splines(knots: np.ndarray) -> Any:
    """The natural cubic splines that are 1 at one knot, from the second on, and 0 at the others."""
    from scipy.interpolate import CubicSpline

    return CubicSpline(knots, np.eye(len(knots))[:, 1:], bc_type="natural") if len(knots) > 2 else None


def _bumps(values: np.ndarray, splines: Any) -> np.ndarray:
    """The value itself, and its splines, which are flat beyond the knots."""
    if splines is None:
        return values[:, None]
    return np.column_stack([values, splines(np.clip(values, splines.x[0], splines.x[-1]))])
