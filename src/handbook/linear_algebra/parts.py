"""What the chapter's demonstrations share: the texts' matrices, and short ways to report."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from restudy import Check, Result, Table
from restudy.analyses.matrices.matrix import agreement

A = np.array([[4.0, 2, 2], [4, 6, 8], [-2, 2, 4]])  # Languages
B = np.array([[2.0, 1, 6], [1, 3, 4], [6, 4, -2]])  # Languages
TALL = np.array([[4.0, 3], [2, 2], [-1, -3], [-5, -2]])  # Phillips, section 7.2


def table(rows: Iterable[Sequence[Any]], columns: list[str], caption: str, shown: bool = True) -> Table:
    return Table(pd.DataFrame(list(rows), columns=columns, dtype=object), caption, shown=shown, row_level=False)


def vector_text(vector: np.ndarray) -> str:
    return f"({', '.join(f'{round(entry, 12) + 0:.4g}' for entry in vector)})".replace("-", "−")


def equal(id: str, claim: str, left: ArrayLike, right: ArrayLike, about: str) -> Check:
    """Check a claimed equality by the largest difference between the two sides."""
    return agreement(id, claim, float(np.abs(np.asarray(left) - np.asarray(right)).max()), about)


def together(*parts: Result) -> Result:
    return Result(
        values={key: value for part in parts for key, value in part.values.items()},
        tables={key: value for part in parts for key, value in part.tables.items()},
        figures={key: value for part in parts for key, value in part.figures.items()},
        checks=[check for part in parts for check in part.checks],
    )
