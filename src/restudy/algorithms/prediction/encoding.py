"""Turn mixed columns with gaps into what an estimator takes, learning only from the rows that it is fitted on."""

from typing import Literal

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
            self._knots = [np.unique(np.quantile(column, _KNOTS)) for column in filled.T] if style == "splines" else []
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

    def _widen(self, filled: np.ndarray) -> np.ndarray:
        if not self._knots:
            return filled
        return np.hstack([_bumps(column, knots) for column, knots in zip(filled.T, self._knots, strict=True)])


def _frequent(codes: np.ndarray, most: int) -> np.ndarray:
    """The commonest levels that occur more than once, sorted. Missing is the level -1."""
    levels, counts = np.unique(np.nan_to_num(codes, nan=-1), return_counts=True)
    return np.sort(levels[np.argsort(-counts, kind="stable")[: min(most, np.count_nonzero(counts > 1))]])


def _bumps(values: np.ndarray, knots: np.ndarray) -> np.ndarray:
    """The value itself, and the natural cubic splines that are 1 at one knot and 0 at the others, flat outside."""
    if len(knots) < 3:
        return values[:, None]
    from scipy.interpolate import CubicSpline

    splines = CubicSpline(knots, np.eye(len(knots)), bc_type="natural")
    return np.column_stack([values, splines(np.clip(values, knots[0], knots[-1]))[:, 1:]])
