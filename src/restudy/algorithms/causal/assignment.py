"""Random assignment to two arms."""

import numpy as np


def assign(rng: np.random.Generator, blocks: np.ndarray, share: float = 0.5) -> np.ndarray:
    """Choose a share of each block's units at random. Blocks are coded from 0.

    A count that is not whole is rounded up or down at random, so that every unit has exactly that chance.
    """
    sizes = np.bincount(blocks)
    counts = np.floor(share * sizes + rng.random(len(sizes)))
    order = np.lexsort((rng.permutation(len(blocks)), blocks))
    rank_in_block = np.argsort(order) - (np.cumsum(sizes) - sizes)[blocks]
    return rank_in_block < counts[blocks]
