"""Matrices of lower rank by truncated SVD and truncated QR, and a recommender built on them."""

import numpy as np
import pandas as pd

from restudy.analyses.matrices.matrix import column_lengths, stored_matrix, whole_matrix
from restudy.columns import as_text
from restudy.errors import StudyError, unknown
from restudy.reporting import figures
from restudy.result import Check, Figure, Result, Table

_MOST_DRAWN = 10


def approximate_matrix(data: pd.DataFrame, *, columns: list[str], rank: int, unit_columns: bool = False) -> Result:
    """Approximate a matrix at a lower rank by SVD, which is the best possible, and by unpivoted QR.

    Nothing is centred. The coordinates of the rows, US, and of the columns, VS, are stored with the approximation.

    columns: The matrix's columns. QR keeps the first ones exactly, so it depends on their order.
    rank: How many terms to keep.
    unit_columns: Whether to scale each column to unit length first.
    """
    matrix = whole_matrix(data, columns)
    _require_rank(matrix, rank)
    matrix = matrix / column_lengths(matrix) if unit_columns else matrix
    u, singular, v_t = np.linalg.svd(matrix, full_matrices=False)
    r = np.linalg.qr(matrix, mode="r")
    by_svd, by_qr = _tail_shares(singular**2), _tail_shares(np.sum(r**2, axis=1))
    errors = pd.DataFrame(
        {"rank": range(1, len(r) + 1), "singular_value": singular, "error of SVD": by_svd, "error of QR": by_qr}
    )
    row_places, column_places = u[:, :rank] * singular[:rank], v_t[:rank].T * singular[:rank]
    approximation = pd.DataFrame(row_places @ v_t[:rank], columns=columns)
    return Result(
        values={
            "n": len(matrix),
            "svd_error": by_svd[rank - 1],
            "qr_error": by_qr[rank - 1],
            "svd_spectral_error": singular[rank] / singular[0],
            "qr_spectral_error": np.linalg.norm(r[rank:], 2) / singular[0],
        },
        tables={
            "errors": Table(errors, "The relative error at each rank, in the Frobenius norm.", row_level=False),
            "approximation": Table(approximation, f"The best approximation of rank {rank}.", row_level=True),
            "rows": stored_matrix(row_places, "The rows' coordinates."),
            "columns": stored_matrix(column_places, "The columns' coordinates.", row_level=False),
        },
    )


def recommend_items(data: pd.DataFrame, *, item: str, columns: list[str], liked: list[str], rank: int) -> Result:
    """Match a new user's liked items with known users, in full and at a lower rank, and suggest other items.

    A user's match is the dot product of the query with that user's column, both at unit length, or with the column's
    approximation. An item's score sums its entries over the users, weighted by their positive matches under the SVD.
    The suggestions are not validated against held-out ratings.

    item: The column that names each row's item.
    columns: One column for each known user: 1 or a rating where the user liked the item, else 0.
    liked: The items that the new user likes.
    rank: How many terms of the SVD, and rows of the unpivoted QR, to keep.
    """
    ratings = whole_matrix(data, columns, also=[item])
    _require_rank(ratings, rank)
    items = pd.Index(data[item].astype(object).map(as_text), name="item")
    query = _query(items, liked)
    matrix = ratings / column_lengths(ratings)
    q, r = np.linalg.qr(matrix)
    u, singular, v_t = np.linalg.svd(matrix, full_matrices=False)
    matches = {
        "full": query @ matrix,
        "qr": query @ q[:, :rank] @ r[:rank],
        "svd": (query @ u[:, :rank] * singular[:rank]) @ v_t[:rank],
    }
    users = pd.DataFrame(matches, pd.Index(columns, name="user")).round(12) + 0
    scores = pd.Series(matrix @ users.svd.clip(lower=0).to_numpy(), items, name="score").round(12)
    scores = scores[query == 0].sort_values(ascending=False, kind="stable")
    found = bool(scores.iloc[0] > 0)
    headers = ["Full matrix", f"QR of rank {rank}", f"SVD of rank {rank}"]
    remedy = "Name more liked items, or add users who share some."
    return Result(
        values={"n": len(items), "suggestion": scores.index[0] if found else None}
        | {f"best_{name}": users[name].idxmax() if users[name].max() > 0 else None for name in matches},
        tables={
            "matches": Table(users.set_axis(headers, axis=1), "Each known user's match.", row_level=False),
            "scores": Table(scores.reset_index(), "The score of each item that is not yet liked.", row_level=True),
        },
        figures={"scores": _score_bars(scores.head(_MOST_DRAWN))},
        checks=[
            Check("suggests", found, "" if found else "No other item has a positive score.", remedy, about="scores")
        ],
    )


def _require_rank(matrix: np.ndarray, rank: int) -> None:
    if not 1 <= rank < min(matrix.shape):
        message = (
            f"The rank must be at least 1 and below {min(matrix.shape)}, the matrix's shorter side, and is {rank}."
        )
        raise StudyError(message, ("rank",))


def _tail_shares(squares: np.ndarray) -> np.ndarray:
    """The root of the share that is left after one term, two terms and so on."""
    left = np.cumsum(squares[::-1])[::-1]
    return np.sqrt(np.append(left[1:], 0) / left[0])


def _query(items: pd.Index, liked: list[str]) -> np.ndarray:
    if items.has_duplicates:
        raise StudyError(f"The item '{items[items.duplicated()][0]}' has more than one row.", ("item",))
    for name in liked:
        if name not in items:
            raise StudyError(unknown("item", name, items), ("liked",))
    chosen = items.isin(liked)
    if chosen.all() or not chosen.any():
        raise StudyError("Name at least one liked item, and leave at least one to suggest.", ("liked",))
    return chosen / np.sqrt(chosen.sum())


def _score_bars(scores: pd.Series) -> Figure:
    bars = figures.bars(list(scores.index), scores, axis="Score", caption="The best suggestions for the new user.")
    return Figure(bars.figure, bars.caption, bars.alt, row_level=True)
