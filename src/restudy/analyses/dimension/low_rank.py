"""A table as a matrix of low rank: to compress it, to search it, or to fill its gaps."""

import warnings
from typing import Any, Literal

import numpy as np
import pandas as pd

from restudy.algorithms.dimension import factorization
from restudy.analyses.checks import rows_left_out
from restudy.analyses.dimension.measurements import measurements, number_columns, row_names
from restudy.columns import as_text, complete_rows
from restudy.errors import StudyError, TooLittleData, listing, unknown
from restudy.options import require_between
from restudy.reporting import figures
from restudy.reporting.numbers import counted, fixed, number
from restudy.result import Check, Figure, Result, Table

Factorization = Literal["svd", "qr", "sdd", "nmf"]
_MOST_CELLS = 5_000_000


def _require_cells(shape: tuple[int, ...], remedy: str) -> None:
    rows, columns = shape
    if rows * columns > _MOST_CELLS:
        raise StudyError(f"A matrix of {rows:,} by {columns:,} is over the limit of {_MOST_CELLS:,} cells. {remedy}")


def low_rank_approximation(
    data: pd.DataFrame,
    *,
    rank: int,
    algorithm: Factorization | list[Factorization] = "svd",
    columns: list[str] | None = None,
    outcome: str | None = None,
    id: str | None = None,
) -> Result:
    """Write a table of numbers as a product of two thin factors, and report the error and the storage.

    Nothing is centred or scaled. Incomplete rows and constant columns are left out and reported.

    algorithm: One or several of svd, qr (with pivoting), sdd (semi-discrete) and nmf (non-negative).
    columns: Default: all numbers but the outcome and identifiers.
    """
    found = measurements(data, columns, [outcome, id], scale=False)
    matrix, checks = found.points, list(found.checks)
    _require_cells(matrix.shape, "Use pca, which scales.")
    require_between("rank", rank, 1, min(matrix.shape) - 1)
    summary: dict[str, dict[str, float]] = {}
    parts, size = [], np.linalg.norm(matrix)
    figure, axes = figures.canvas(height=2.8)
    for name in [algorithm] if isinstance(algorithm, str) else algorithm or ["svd"]:
        if name == "nmf":  # its factors are not nested, so it has one point and no curve
            left, right, converged = _non_negative(matrix, rank)
            finding = "" if converged else "The non-negative factors were still changing."
            checks.append(Check("converged", converged, finding, "Try a lower rank.", about="errors"))
        else:
            left, right = _nested(name, matrix, rank)
        ranks = [rank] if name == "nmf" else list(range(1, rank + 1))
        errors = [np.linalg.norm(matrix - left[:, :count] @ right[:count]) / size for count in ranks]
        axes.plot(ranks, errors, marker=figures.MARKERS[len(summary)], markersize=4, label=name.upper())
        bits = rank * (2 * sum(matrix.shape) + 64 if name == "sdd" else 64 * sum(matrix.shape))
        spectral = np.linalg.norm(matrix - left @ right, 2)
        summary[name] = {"relative_error": errors[-1], "spectral_error": spectral, "kilobytes": bits / 8000}
        index = pd.MultiIndex.from_product([[name], range(1, rank + 1)], names=["algorithm", "part"])
        parts.append(pd.DataFrame(right, index, found.names))
    axes.set(xlabel="Rank", ylabel="Relative Frobenius error", ylim=(0, None))
    axes.locator_params(axis="x", integer=True)
    axes.legend()
    singular = np.linalg.svdvals(matrix)
    table = pd.DataFrame(summary).T.rename(index=str.upper).reset_index(names="algorithm")
    return Result(
        values={"n": len(matrix), "next_singular_value": singular[rank]}
        | {"least_error": np.linalg.norm(singular[rank:]) / size}
        | {f"{name}.{key}": value for name, row in summary.items() for key, value in row.items()},
        tables={
            "errors": Table(table, f"Error and storage at rank {rank}.", row_level=False),
            "parts": Table(
                pd.concat(parts).reset_index(allow_duplicates=True), "The right factors.", shown=False, row_level=False
            ),
        },
        figures={"errors": Figure(figure, "The error of each approximation against its rank.", "Falling lines.")},
        checks=checks,
    )


def _nested(name: str, matrix: np.ndarray, rank: int) -> factorization.Factors:
    if name == "svd":
        return factorization.truncated_svd(matrix, rank)
    if name == "qr":
        return factorization.truncated_qr(matrix, rank, pivoting=True)
    left, weights, right = factorization.semi_discrete(matrix, rank)
    return left * weights, right


def _non_negative(matrix: np.ndarray, rank: int) -> tuple[np.ndarray, np.ndarray, bool]:
    from sklearn.decomposition import NMF
    from sklearn.exceptions import ConvergenceWarning

    if matrix.min() < 0:
        raise StudyError(f"nmf needs a table without negative numbers, and it has {number(matrix.min())}.")
    model = NMF(rank, init="nndsvd", max_iter=2000, tol=1e-3, random_state=0)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return model.fit_transform(matrix), model.components_, model.n_iter_ < model.max_iter


def latent_semantic_index(
    data: pd.DataFrame, *, document: str, term: str, query: list[str], ranks: list[int]
) -> Result:
    """Score documents against a query, by the full term-document matrix and by its SVD and QR of lower rank.

    The table has a row for each occurrence of a term in a document. Each document's counts are scaled to length one.
    The QR decomposition is unpivoted, so it depends on the documents' alphabetical order.

    query: The terms to look for.
    ranks: The ranks to try.
    """
    used = complete_rows(data, [document, term])
    _require_cells((used[term].nunique(), used[document].nunique()), "Drop the rarest terms first.")
    counts = pd.crosstab(used[term].astype(object).map(as_text), used[document].astype(object).map(as_text))
    if min(counts.shape) < 3:
        raise TooLittleData("It takes at least 3 documents and 3 terms.")
    for word in query or [""]:
        if word not in counts.index:
            raise StudyError(unknown("term", word, counts.index), ("query",))
    weighted = counts.to_numpy(float) / np.linalg.norm(counts, axis=0)
    wanted = counts.index.isin(query) / np.sqrt(len(set(query)))
    scores, errors = {"full": wanted @ weighted}, {}
    for name, truncated in [("qr", factorization.truncated_qr), ("svd", factorization.truncated_svd)]:
        for rank in ranks or [0]:
            require_between("ranks", rank, 1, min(counts.shape))
            reduced = np.matmul(*truncated(weighted, rank))
            scores[f"{name}_{rank}"] = wanted @ reduced
            errors[f"{name}_{rank}"] = {
                "decomposition": name.upper(),
                "rank": rank,
                "frobenius_error": np.linalg.norm(weighted - reduced) / np.linalg.norm(weighted),
                "spectral_error": np.linalg.norm(weighted - reduced, 2) / np.linalg.norm(weighted, 2),
            }
    ranked = pd.DataFrame(scores, counts.columns).round(12).sort_values("full", ascending=False, kind="stable")
    titles = {key: f"{row['decomposition']}, rank {row['rank']}" for key, row in errors.items()}
    table = ranked.reset_index(names="document")
    display = ranked.head(20).map(fixed, decimals=3).rename(columns=titles | {"full": "Full"})
    display = display.reset_index(names="Document")
    diagonal = np.abs(np.linalg.qr(weighted, mode="r").diagonal())
    return Result(
        values={"diagonal": listing(fixed(entry, 2) for entry in diagonal)}
        | {f"{key}.best": listing(ranked[key].nlargest(2).index) for key in ranked}
        | {f"{key}.{norm}": row[norm] for key, row in errors.items() for norm in ("frobenius_error", "spectral_error")},
        tables={
            "scores": Table(table, f"Scores for the query {listing(query)}.", display=display, row_level=True),
            "errors": Table(pd.DataFrame(errors.values()), "Relative errors of the reduced matrices.", row_level=False),
        },
        figures={"map": _terms_and_documents(weighted, counts)},
        checks=[rows_left_out(data, used, "scores")],
    )


def _terms_and_documents(weighted: np.ndarray, counts: pd.DataFrame) -> Figure:
    terms, right = factorization.truncated_svd(weighted, 3)
    documents = right.T * np.linalg.norm(terms, axis=0)
    figure, grid = figures.panels(2, height=3.6)
    for axes, up in zip(grid, (1, 2), strict=True):
        for places, names, colour, side in [(terms, counts.index, "C0", 1), (documents, counts.columns, "C1", -1)]:
            figures.points(axes, places[:, 0], places[:, up], color=colour, marker="o" if side > 0 else "s")
            spots = pd.Series(names).groupby([places[:, 0].round(6), places[:, up].round(6)]).agg(", ".join)
            for spot, text in spots.tail(15).items():
                style: dict[str, Any] = {
                    "color": colour,
                    "fontsize": 7,
                    "ha": "left" if side > 0 else "right",
                    "va": "center",
                }
                axes.annotate(figures.shorten(text, 20), spot, (4 * side, 0), textcoords="offset points", **style)
        axes.set(xlabel="Direction 1", ylabel=f"Direction {up + 1}")
        axes.margins(0.22, 0.06)
    caption = "Terms (blue circles) and documents (orange squares) in the first three singular directions."
    return Figure(figure, caption, "Two scatter plots of named points.", row_level=True)


def complete_matrix(
    data: pd.DataFrame,
    rng: np.random.Generator,
    *,
    columns: list[str] | None = None,
    outcome: str | None = None,
    id: str | None = None,
) -> Result:
    """Fill the gaps of a table of numbers by shrinking its singular values, and test that on hidden cells.

    The columns are standardized. A tenth of the known cells choose the penalty and another tenth measure the error,
    before the final fit to all of them. Filled cells carry no uncertainty, so do not run tests on them.

    columns: Default: all numbers but the outcome and identifiers.
    """
    names = number_columns(data, columns, [outcome, id])
    constant = [name for name in names if data[name].nunique() < 2]
    table = data[names].drop(columns=constant).astype(float)
    if table.shape[1] < 2 or table.count().sum() < 100:
        raise TooLittleData("It takes at least 2 columns that vary, and 100 known cells in them.")
    _require_cells(table.shape, "Complete it in parts.")
    lot = np.where(table.notna(), rng.integers(10, size=table.shape), -1)
    tuning, testing = lot == 0, lot == 1
    matrix = ((table - table.mean()) / table.std()).to_numpy()
    training = np.where(tuning | testing, np.nan, matrix)
    means = pd.DataFrame(training).mean().fillna(0).to_numpy()

    def error(fit: np.ndarray, cells: np.ndarray) -> float:
        return float(np.sqrt(np.mean((fit + means - matrix)[cells] ** 2)))

    fit, path = np.zeros(matrix.shape), []
    for penalty in np.linalg.norm(np.nan_to_num(training - means), 2) * np.geomspace(1, 0.02, 8):
        fit = factorization.soft_impute(training - means, penalty, fit).fit
        path.append((error(fit, tuning), penalty, error(fit, testing)))
    _, penalty, hidden_error = min(path)
    baseline = error(np.zeros(matrix.shape), testing)
    final = factorization.soft_impute(matrix, penalty)
    filled = table.where(table.notna(), final.fit * table.std().to_numpy() + table.mean().to_numpy())
    filled = filled.set_axis(row_names(data, np.arange(len(data)), id)).reset_index(allow_duplicates=True)
    finding = (
        f"On {counted(testing.sum(), 'hidden cell')} the error was {number(hidden_error)} standard deviations, "
        f"against {number(baseline)} for column means."
    )
    remedy = "The columns say little about each other, so the filled values are hardly better than means."
    unsettled = "" if final.converged else "The fit was still changing at the last step."
    steps = np.arange(len(final.objective)) + 1
    caption = f"The objective of the final fit, at a penalty of {number(penalty)}."
    return Result(
        values={"filled": table.isna().sum().sum(), "penalty": penalty, "rank": final.rank, "columns": table.shape[1]}
        | {"objective": final.objective[-1], "hidden_error": hidden_error, "mean_fill_error": baseline},
        tables={"completed": Table(filled, "The completed table.", shown=False, row_level=True)},
        figures={
            "objective": figures.lines(steps, {"": final.objective}, xlabel="Step", ylabel="Objective", caption=caption)
        },
        checks=[
            Check("beats_means", hidden_error < 0.95 * baseline, finding, remedy, hidden_error, "objective"),
            Check("converged", final.converged, unsettled, "Drop the emptiest rows or columns."),
            Check("constant_columns", True, f"Left out as constant or empty: {listing(constant)}." if constant else ""),
        ],
    )
