"""Comparing two matrices that share their rows, or their columns."""

import numpy as np
import pandas as pd
from scipy import linalg

from restudy.algorithms.matrices.orthogonal import generalized_svd
from restudy.analyses.checks import rows_left_out
from restudy.analyses.matrices.matrix import agreement, column_lengths, matrix_rows
from restudy.columns import as_category
from restudy.errors import StudyError, TooLittleData, listing
from restudy.result import Result, Table


def column_space_angles(data: pd.DataFrame, *, first: list[str], second: list[str], centre: bool = False) -> Result:
    """Find the principal angles between the spaces that two sets of columns span.

    first: One set of independent columns.
    second: The other.
    centre: Whether to subtract each column's mean, which makes the cosines the canonical correlations.
    """
    if not (first and second):
        raise StudyError("Both `first` and `second` must name at least one column.")
    rows = matrix_rows(data, list(dict.fromkeys([*first, *second])))
    bases = []
    for names in sorted([first, second], key=len):
        matrix = rows[names].to_numpy(float)
        matrix = _centred(matrix) if centre else matrix
        _require_independent(matrix, names)
        bases.append(np.linalg.qr(matrix).Q)
    smaller, larger = bases
    cross = larger.T @ smaller
    cosines = linalg.svdvals(cross)
    sines = linalg.svdvals(smaller - larger @ cross)[::-1]  # a cosine alone cannot tell a tiny angle from none
    degrees = np.degrees(np.arctan2(sines, cosines))
    angles = pd.DataFrame({"pair": range(1, len(degrees) + 1), "cosine": cosines, "degrees": degrees})
    caption = f"The angles between the span of {listing(first)} and that of {listing(second)}."
    return Result(
        values={"n": len(rows), "smallest": degrees[0], "largest": degrees[-1]},
        tables={"angles": Table(angles, caption, row_level=False)},
        checks=[rows_left_out(data, rows, "angles")],
    )


def generalized_singular_values(data: pd.DataFrame, *, columns: list[str], by: str) -> Result:
    """Find the combinations of columns that vary most in one of two groups relative to the other, by the GSVD.

    Each group is centred and divided by the root of its n - 1, so that (cosine / sine)² is a ratio of variances.
    This describes the sample: the extreme ratios are chosen for being extreme, and overstate the population's.

    by: A category with two levels. The cosines belong to the first, and the sines to the second.
    """
    rows = matrix_rows(data, columns, also=[by])
    parts = dict(list(rows[columns].groupby(as_category(rows[by]), observed=True)))
    if len(parts) != 2:
        raise StudyError(f"The column '{by}' must have two levels, and has {len(parts)}.", ("by",))
    if min(map(len, parts.values())) <= len(columns):
        raise TooLittleData(f"Each level of '{by}' needs more rows than the {len(columns)} columns.")
    a, b = (_centred(part.to_numpy(float)) / np.sqrt(len(part) - 1) for part in parts.values())
    for matrix in a, b:
        _require_independent(matrix, columns)
    found, (first, second) = generalized_svd(a, b), parts
    ratios = (found.cosines / found.sines) ** 2
    index = pd.RangeIndex(1, len(columns) + 1, name="direction")
    pairs = pd.DataFrame({"cosine": found.cosines, "sine": found.sines, "variance_ratio": ratios}, index)
    pairs["varies_more_in"] = np.where(ratios > 1, first, second)
    directions = pd.DataFrame(found.directions(), pd.Index(columns, name="column"), [f"direction {k}" for k in index])
    squares = np.sum((a @ found.directions()) ** 2, axis=0) + np.sum((b @ found.directions()) ** 2, axis=0)
    return Result(
        values={"n": len(rows), "largest_ratio": ratios[0], "smallest_ratio": ratios[-1]},
        tables={
            "pairs": Table(pairs, f"Each direction's cosine ({first}) and sine ({second}).", row_level=False),
            "directions": Table(directions, "The columns' weights.", shown=len(columns) < 7, row_level=False),
        },
        checks=[
            agreement("reconstructs", "The factors give both matrices back", found.error(a, b), "pairs", 1e-8),
            agreement("unit_squares", "Each direction's c² + s² is 1", np.abs(squares - 1).max(), "pairs", 1e-8),
            rows_left_out(data, rows, "pairs"),
        ],
    )


def _centred(matrix: np.ndarray) -> np.ndarray:
    shifted = matrix - matrix[0]  # makes a constant column exactly zero
    return shifted - shifted.mean(axis=0)


def _require_independent(matrix: np.ndarray, names: list[str]) -> None:
    if np.linalg.matrix_rank(matrix / column_lengths(matrix)) < len(names):
        raise TooLittleData(f"Among {listing(names)}, a column is constant or a combination of the others. Drop it.")
