"""Gower's distance, for rows that mix numbers with categories and may have gaps."""

import numpy as np
from numpy.typing import ArrayLike


def gower_distances(
    rows: np.ndarray, nominal: ArrayLike, others: np.ndarray | None = None, ranges: np.ndarray | None = None
) -> np.ndarray:
    """The mean difference, over the columns that both rows have, from each of `rows` to each of `others`.

    Columns marked `nominal` hold codes, and differ by 0 or 1. The rest differ by a share of their range, which is
    taken from `rows` unless given. A gap is NaN, and so is the distance of two rows with no column in common.
    `others` defaults to `rows`.
    """
    others = rows if others is None else others
    if ranges is None:
        ranges = np.fmax.reduce(rows) - np.fmin.reduce(rows)
    total = np.zeros((len(rows), len(others)))
    shared = np.zeros(total.shape, np.int32)
    for ours, theirs, is_nominal, span in zip(rows.T, others.T, np.asarray(nominal), ranges, strict=True):
        difference = np.abs(ours[:, None] - theirs) / (span or 1)
        known = ~np.isnan(difference)
        np.add(total, difference > 0 if is_nominal else difference, out=total, where=known)
        shared += known
    with np.errstate(invalid="ignore"):
        return total / shared
