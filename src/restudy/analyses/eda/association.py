"""The strength of association between columns of any two kinds."""

from itertools import combinations

import numpy as np
import pandas as pd

from restudy.analyses.eda.table_one import pooled
from restudy.columns import kind

MEASURES = (
    "Spearman's correlation for two numbers, the correlation ratio of ranks for a number and a category, "
    "and Cramér's V for two categories"
)


class Associations:
    """Each pair uses the rows where both are known. The measures for categories are corrected for their bias."""

    def __init__(self, data: pd.DataFrame) -> None:
        self._is_category = {name: kind(column) == "category" for name, column in data.items()}
        self._values = {
            name: pooled(column, 30).cat.codes.replace(-1, np.nan).to_numpy(float)
            if self._is_category[name]
            else column.rank().to_numpy(float)
            for name, column in data.items()
        }

    def between(self, first: str, second: str) -> float:
        first, second = sorted((first, second), key=self._is_category.__getitem__)
        a, b = self._values[first], self._values[second]
        both = ~np.isnan(a + b)
        a, b = (self._restricted(name, both) for name in (first, second))
        if len(a) < 3 or np.ptp(a) == 0 or np.ptp(b) == 0:
            return np.nan
        if self._is_category[first]:
            return _cramers_v(a, b)
        return _correlation_ratio(a, b) if self._is_category[second] else float(np.corrcoef(a, b)[0, 1])

    def _restricted(self, name: str, rows: np.ndarray) -> np.ndarray:
        """The ranks or codes among some rows. Counting the old ranks gives the new ones without sorting again."""
        doubled = (2 * self._values[name][rows]).astype(int)
        counts = np.bincount(doubled)
        return (
            (np.cumsum(counts > 0) - 1)[doubled]
            if self._is_category[name]
            else (np.cumsum(counts) - counts / 2)[doubled]
        )

    def matrix(self, names: list[str]) -> pd.DataFrame:
        matrix = np.eye(len(names))
        for first, second in combinations(range(len(names)), 2):
            matrix[first, second] = matrix[second, first] = self.between(names[first], names[second])
        return pd.DataFrame(matrix, names, names)


def _correlation_ratio(ranks: np.ndarray, codes: np.ndarray) -> float:
    """Kelley's epsilon: the root of the share of variance between the levels, less what chance gives."""
    sizes = np.bincount(codes)
    if len(sizes) == len(ranks):
        return np.nan
    within = np.square(ranks - (np.bincount(codes, ranks) / sizes)[codes]).sum() / (len(ranks) - len(sizes))
    return float(np.sqrt(max(0, 1 - within / ranks.var(ddof=1))))


def _cramers_v(first: np.ndarray, second: np.ndarray) -> float:
    """With Bergsma's (2013) correction."""
    shape, rows = (first.max() + 1, second.max() + 1), len(first)
    counts = np.bincount(np.ravel_multi_index((first, second), shape), minlength=np.prod(shape)).reshape(shape)
    phi_squared = (counts**2 / np.outer(counts.sum(axis=1), counts.sum(axis=0))).sum() - 1
    free = np.array(shape) - 1
    room = (free - free**2 / (rows - 1)).min()
    return float(np.sqrt(np.clip((phi_squared - free.prod() / (rows - 1)) / room, 0, 1))) if room > 0 else np.nan
