"""The within transformation, which removes whatever is constant in a group."""

import numpy as np

from restudy.algorithms.regression.sandwich import cluster_sums


def within_groups(x: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Each column less its group's mean. A column that is constant within groups becomes exactly 0."""
    first = np.unique(groups, return_index=True)[1]
    shifted = x - x[first][groups]
    return shifted - (cluster_sums(shifted, groups) / np.bincount(groups)[:, None])[groups]
