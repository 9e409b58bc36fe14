"""From a table's columns to a matrix, and from matrices to a figure."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from restudy.columns import complete_rows, require_numbers
from restudy.errors import StudyError
from restudy.reporting import figures
from restudy.reporting.numbers import number
from restudy.result import Check, Figure, Table

EPSILON = float(np.finfo(float).eps)
_MOST_COLUMNS = 2000
_ROWS_DRAWN, _COLUMNS_DRAWN = 8, 7
_CHARACTER, _LINE = 0.075, 0.2  # inches


def matrix_rows(data: pd.DataFrame, columns: Sequence[str], also: Sequence[str] = ()) -> pd.DataFrame:
    """The rows that have all the columns. Unlike a variable, a matrix's column may be constant."""
    if not 1 <= len(columns) <= _MOST_COLUMNS:
        raise StudyError(f"A matrix takes from 1 to {_MOST_COLUMNS} columns, and {len(columns)} are named.")
    if len({*columns, *also}) < len(columns) + len(also):
        raise StudyError("A column is named twice. Name each once.")
    rows = complete_rows(data, [*columns, *also])
    require_numbers(rows, columns)
    for name in columns:
        if not np.isfinite(rows[name].to_numpy(float)).all():
            raise StudyError(f"The column '{name}' holds an infinite value.")
    return rows


def whole_matrix(data: pd.DataFrame, columns: Sequence[str], also: Sequence[str] = ()) -> np.ndarray:
    """The columns as a matrix. A gap is refused, since without its row this would be another matrix."""
    rows = matrix_rows(data, columns, also)
    if len(rows) < len(data):
        name = next(name for name in rows.columns if data[name].isna().any())
        raise StudyError(
            f"The column '{name}' has missing values, and a matrix needs every entry. Fill or filter them."
        )
    matrix = rows[list(columns)].to_numpy(float)
    if not matrix.any():
        raise StudyError("Every entry of the matrix is zero.")
    return matrix


def require_square(matrix: np.ndarray, purpose: str, remedy: str = "") -> None:
    rows, columns = matrix.shape
    if rows != columns:
        raise StudyError(f"{purpose} needs a square matrix, and this one is {rows:,} by {columns:,}. {remedy}".strip())


def is_symmetric(matrix: np.ndarray) -> bool:
    return bool(np.allclose(matrix, matrix.T, rtol=1e-12, atol=0))


def column_lengths(matrix: np.ndarray) -> np.ndarray:
    """What to divide by for columns of unit length. A column of zeros stays as it is."""
    lengths = np.linalg.norm(matrix, axis=0)
    return np.where(lengths > 0, lengths, 1)


def relative_error(found: ArrayLike, truth: ArrayLike) -> float:
    return float(np.linalg.norm(np.asarray(found) - np.asarray(truth)) / np.linalg.norm(np.asarray(truth)))


def orthogonality_loss(q: np.ndarray) -> float:
    return float(np.linalg.norm(q.T @ q - np.eye(q.shape[1])))


def agreement(id: str, claim: str, error: float, about: str, tolerance: float = 1e-10) -> Check:
    """A claim that two things are equal but for round-off."""
    finding = f"{claim} ({f'error {number(error, 2)}' if error else 'exactly'})."
    return Check(id, error <= tolerance, finding, "That is more than round-off: do not use this result.", error, about)


def stored_matrix(matrix: np.ndarray, caption: str, row_level: bool = True) -> Table:
    """A matrix at full precision, for its file only."""
    return Table(pd.DataFrame(matrix, columns=range(1, matrix.shape[1] + 1)), caption, shown=False, row_level=row_level)


def draw_matrices(matrices: Mapping[str, ArrayLike], caption: str, row_level: bool = False) -> Figure:
    """Write out matrices side by side, in brackets. A vector is a column, and an entry lost in round-off is a 0."""
    arrays = {name: np.asarray(given, float).reshape(len(np.asarray(given)), -1) for name, given in matrices.items()}
    figure, axes = figures.canvas()
    left = top = bottom = 0.0
    for name, matrix in arrays.items():
        cells = _cells(matrix)
        step = _CHARACTER * max(map(len, cells.flat)) + 0.12
        width, height = step * cells.shape[1] + 0.1, _LINE * len(cells)
        room = max(width, _CHARACTER * len(name))
        if left and left + room > figures.WIDTH:
            left, top = 0, bottom + 0.15
        axes.text(left, top + 0.1, name, va="center", color=figures.BLUE)
        for (i, j), cell in np.ndenumerate(cells):
            colour = figures.GREY if cell == "0" else "black"
            axes.text(left + step * (j + 1), top + 0.36 + _LINE * i, cell, ha="right", va="center", color=colour)
        for edge, tip in (left, left + 0.05), (left + width, left + width - 0.05):
            axes.plot([tip, edge, edge, tip], top + 0.25 + height * np.array([0, 0, 1, 1]), "k", linewidth=0.7)
        left, bottom = left + room + 0.25, max(bottom, top + 0.25 + height)
    axes.set(xlim=(-0.02, max(figures.WIDTH, axes.dataLim.x1 + 0.02)), ylim=(bottom + 0.03, 0))
    axes.set_axis_off()
    figure.set_figheight(bottom + 0.12)
    if any(len(matrix) > _ROWS_DRAWN or matrix.shape[1] > _COLUMNS_DRAWN for matrix in arrays.values()):
        caption += f" Only the first {_ROWS_DRAWN} rows and {_COLUMNS_DRAWN} columns are drawn."
    return Figure(figure, caption, f"The entries of {len(arrays)} matrices. {caption}", row_level=row_level)


def _cells(matrix: np.ndarray) -> np.ndarray:
    corner = matrix[:_ROWS_DRAWN, :_COLUMNS_DRAWN]
    corner = np.where(np.abs(corner) > 20 * EPSILON * np.abs(matrix).max(), corner, 0)
    return np.array([[f"{entry:.4g}".replace("-", "−") for entry in row] for row in corner])
