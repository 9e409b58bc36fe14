"""Hide small counts so that they cannot be worked out from the totals either."""

import numpy as np

MASK = "‡"


def mask_note(below: int) -> str:
    return f"{MASK} Hidden, because it is a count below {below} or would give one away."


def masked_rows(counts: np.ndarray, below: int, of_a_total: bool = True) -> np.ndarray:
    """Which counts to hide. Where they add up to a known total, a lone small one takes the next smallest with it."""
    return (
        masked_cells(counts[:, None], below, rows_add_up=False)[:, 0] if of_a_total else (counts > 0) & (counts < below)
    )


def masked_cells(counts: np.ndarray, below: int, rows_add_up: bool = True) -> np.ndarray:
    """Which cells of a table to hide, so that no row or column has just one hidden cell."""
    hidden = (counts > 0) & (counts < below)
    views = [(counts.T, hidden.T), (counts, hidden)][: 1 + rows_add_up]
    settled = not hidden.any()
    while not settled:
        settled = True
        for lines, flags in views:
            for line, flag in zip(lines, flags, strict=True):
                if flag.sum() == 1 and len(flag) > 1:
                    # A zero is the last choice, since a reader may know that it must be one.
                    flag[np.where(flag, np.inf, np.where(line > 0, line, line.max() + 1)).argmin()] = True
                    settled = False
    return hidden
