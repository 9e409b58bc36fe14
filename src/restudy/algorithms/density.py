"""Gaussian kernel density estimates on a grid, in time that grows with the rows plus the grid, not their product."""

from itertools import product

import numpy as np
from scipy import ndimage

_REACH = 4  # bandwidths beyond the data


def normal_bandwidth(x: np.ndarray) -> np.ndarray:
    """For each column, the bandwidth that would be best for normal data (Silverman's rule)."""
    rows, dimensions = x.shape
    return x.std(axis=0, ddof=1) * (4 / ((dimensions + 2) * rows)) ** (1 / (dimensions + 4))


def binned_density(x: np.ndarray, bandwidth: np.ndarray) -> tuple[list[np.ndarray], np.ndarray]:
    """The grid along each column, and the density on it. Each row is shared among its nearest grid points."""
    low, high = x.min(axis=0) - _REACH * bandwidth, x.max(axis=0) + _REACH * bandwidth
    least, most = (512, 16_384) if x.shape[1] == 1 else (128, 512)
    sizes = np.clip(np.ceil(5 * (high - low) / bandwidth), least, most).astype(int)
    step = (high - low) / (sizes - 1)
    below, remainder = np.divmod((x - low) / step, 1)
    mass = np.zeros(sizes.prod())
    for corner in map(np.array, product((0, 1), repeat=x.shape[1])):
        cells = np.ravel_multi_index(tuple((below + corner).astype(int).T), sizes, mode="clip")
        mass += np.bincount(cells, np.where(corner, remainder, 1 - remainder).prod(axis=1), len(mass))
    density = ndimage.gaussian_filter(mass.reshape(sizes), bandwidth / step, mode="constant", truncate=6)
    return list(map(np.linspace, low, high, sizes)), density / (len(x) * step.prod())


def count_modes(density: np.ndarray, least: float = 0.05) -> int:
    """The local maxima that reach at least this share of the highest."""
    peaks = (density == ndimage.maximum_filter(density, size=3)) & (density >= least * density.max())
    return int(ndimage.label(peaks, np.ones((3,) * density.ndim))[1])
