"""Random matrix sketches, repeated against the exact SVD."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from restudy.algorithms.streaming import matrices
from restudy.columns import complete_rows
from restudy.reporting import figures
from restudy.result import Check, Figure, Result, Table


def low_rank_trials(
    data: pd.DataFrame, rng: np.random.Generator, *, rank: int = 3, epsilon: float = 0.1, repeats: int = 20
) -> Result:
    """Repeat row sampling and the Gaussian sketch at several sizes, and embed the span of a few columns."""
    matrix = complete_rows(data, data.columns, least=100).to_numpy(float)
    products = matrices.gram([matrix])
    squares, _ = matrices.spectrum(products)
    best, norm = np.sqrt(squares[rank:].sum()), np.sqrt(squares.sum())
    sketches: dict[str, tuple[str, Any, float]] = {
        "norm_squared": ("Rows sampled by squared length", matrices.norm_squared_sample, norm),
        "leverage": ("Rows sampled by leverage", partial(matrices.leverage_sample, products=products, rank=rank), best),
        "gaussian": ("A Gaussian sketch", matrices.gaussian_sketch, best),
    }
    tables, checks = {}, []
    for key, (name, sketch, scale) in sketches.items():
        bound, rows = best + epsilon * scale, []
        for size in (rank, 3 * rank, round(rank / epsilon)):
            found = (matrices.best_directions(sketch([matrix], size, rng), [matrix], rank) for _ in range(repeats))
            errors = np.array([matrices.projection_error(products, directions) for directions in found])
            rows.append((size, best, np.median(errors), errors.max(), bound, int(np.sum(errors <= bound))))
        table = pd.DataFrame(
            rows, columns=["sketch_rows", "best_error", "median_error", "worst_error", "bound", "runs_within_bound"]
        )
        tables[key] = Table(
            table, f"{name}: the error at rank {rank} in {repeats} runs, with ε = {epsilon}.", row_level=False
        )
        finding = f"With {size} rows, {np.sum(errors <= bound)} of {repeats} runs are within the bound."
        checks.append(Check(key, np.mean(errors <= bound) >= 0.9, finding, "Keep more rows.", about=key))
    tables["exact"] = _beside_svd(matrix, rank)
    stretches, figure = _embedding(matrix[:, np.argsort(-matrix.var(axis=0))[:8]], rng)
    return Result(
        values={"best": best, "norm": norm},
        tables=tables | {"stretches": Table(stretches, figure.caption, shown=False, row_level=False)},
        figures={"embedding": figure},
        checks=checks,
    )


def _beside_svd(matrix: np.ndarray, rank: int) -> Table:
    squares, vectors = matrices.spectrum(matrices.gram(np.array_split(matrix, 10)))
    _, values, directions = np.linalg.svd(matrix, full_matrices=False)
    cosines = np.abs(np.diag(directions @ vectors))
    table = pd.DataFrame({"eigenvalue": squares, "squared_singular_value": values**2, "cosine_of_vectors": cosines})
    table.insert(0, "direction", table.index + 1)
    return Table(table.head(rank), "The sum over ten batches beside the SVD of the whole table.", row_level=False)


def _embedding(matrix: np.ndarray, rng: np.random.Generator) -> tuple[pd.DataFrame, Figure]:
    """For an orthonormal basis Q, the extreme singular values of SQ bound ‖SAx‖ / ‖Ax‖ over all x."""
    basis, d = np.linalg.qr(matrix).Q, matrix.shape[1]
    sizes = np.repeat([4 * d, 10 * d, 25 * d, 100 * d], 5)
    values = np.array([np.linalg.svdvals(matrices.gaussian_sketch([basis], size, rng)) for size in sizes])
    table = pd.DataFrame({"sketch_rows": sizes, "smallest": values[:, -1], "largest": values[:, 0]})
    figure, axes = figures.canvas(height=2.8)
    grid = np.geomspace(sizes[0], sizes[-1])
    axes.fill_between(
        grid,
        1 - np.sqrt(d / grid),
        1 + np.sqrt(d / grid),
        color=figures.LIGHT,
        alpha=0.5,
        label="1 ± ε, where ℓ = d / ε²",
    )
    axes.semilogx(sizes, table.largest, "^", markersize=4, label="Largest")
    axes.semilogx(sizes, table.smallest, "v", markersize=4, label="Smallest")
    axes.set_xticks(np.unique(sizes), [str(size) for size in np.unique(sizes)])
    axes.minorticks_off()
    axes.set(xlabel="Rows of the sketch, ℓ", ylabel="Sketched length / true length")
    figure.legend(loc="outside upper center", ncols=3)
    caption = (
        f"The extreme changes of length in the span of the d = {d} most variable columns, "
        "in five sketches of each size."
    )
    return table, Figure(figure, caption, "Points near the edges of a band that narrows towards 1.")


def sparse_sketches(
    data: pd.DataFrame, rng: np.random.Generator, *, column: str, rank: int = 5, rows: int = 40, repeats: int = 10
) -> Result:
    """Sketch the counts of the 300 commonest words in passages of 20 words, in three ways."""
    words = complete_rows(data, [column], least=2000)[column].astype("str")
    codes = words.value_counts().index[:300].get_indexer(words)
    common = np.flatnonzero(codes >= 0)
    matrix = sparse.csr_array((np.ones(len(common)), (common // 20, codes[common])))
    (n, d), products = matrix.shape, (matrix.T @ matrix).toarray()
    best = np.sqrt(matrices.spectrum(products)[0][rank:].sum())
    sketches = {
        "Count sketch": ([matrices.count_sketch([matrix], rows, rng) for _ in range(repeats)], "nnz", matrix.nnz),
        "Gaussian": (
            [matrices.gaussian_sketch([matrix], rows, rng) for _ in range(repeats)],
            "nnz × ℓ",
            matrix.nnz * rows,
        ),
        "Frequent Directions": (
            [matrices.frequent_directions([matrix.toarray()], rows // 2)],
            "n × d × ℓ",
            n * d * rows,
        ),
    }
    found = []
    for name, (draws, order, work) in sketches.items():
        errors = [
            matrices.projection_error(products, matrices.best_directions(small, [matrix], rank)) for small in draws
        ]
        found.append((name, len(draws), 100 * (np.mean(errors) / best - 1), order, work))
    table = pd.DataFrame(found, columns=["sketch", "runs", "Mean excess error (%)", "order_of_work", "which_is"])
    caption = (
        f"Sketches of ℓ = {rows} rows: the error at rank {rank} beyond the best possible, and the work to build each."
    )
    return Result(
        values={"n": n, "d": d, "filled": matrix.nnz / (n * d)},
        tables={"sketches": Table(table, caption, row_level=False)},
    )
