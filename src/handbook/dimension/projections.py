"""Cheap ways to keep distances: landmarks and random projections."""

import timeit
from functools import partial

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist, pdist, squareform

from restudy import Check, Figure, Result, Table
from restudy.algorithms.dimension import factorization, scaling
from restudy.columns import numeric_rows
from restudy.reporting import figures


def landmarks(data: pd.DataFrame, rng: np.random.Generator, *, columns: list[str], count: int = 20) -> Result:
    """Map half of the rows by full MDS and from a few landmarks, then place the other half from those landmarks."""
    old, new = np.array_split(rng.permutation(numeric_rows(data, columns, least=2 * count).to_numpy(float)), 2)
    marks = old[:count]
    place = partial(scaling.triangulate, cdist(marks, marks), dimensions=2)
    full = scaling.classical_mds(squareform(pdist(old)), 2).points
    placed, added = place(cdist(old, marks)), place(cdist(new, marks))
    figure, (left, right) = figures.panels(2, height=2.7)
    figures.points(left, *full.T)
    figures.points(right, *placed[count:].T, label="Other rows")
    figures.points(right, *placed[:count].T, marker="s", label="Landmarks")
    figures.points(right, *added.T, marker="^", label="New rows")
    for axes, title in [(left, "Full MDS"), (right, "Landmark MDS")]:
        axes.set(title=title, xlabel="Coordinate 1", ylabel="Coordinate 2")
    figure.legend(loc="outside lower right", ncols=3)
    stresses = {"full": (old, full), "landmark": (old, placed), "new": (new, added)}
    stresses["exact"] = old, scaling.classical_mds(squareform(pdist(old)), len(columns)).points
    return Result(
        values={name: scaling.stress(pdist(rows), points) for name, (rows, points) in stresses.items()},
        figures={
            "maps": Figure(figure, f"{len(old)} rows, mapped whole and from {count}.", "Two scatter plots.", True)
        },
    )


def random_projections(rng: np.random.Generator, *, count: int = 400, tolerance: float = 0.5) -> Result:
    """Project a mixture of three Gaussians with one pair of near twins from 2,000 dimensions, at random and by PCA."""
    from sklearn.cluster import KMeans
    from sklearn.metrics import adjusted_rand_score
    from sklearn.random_projection import johnson_lindenstrauss_min_dim

    source = np.arange(count) % 3
    spread = rng.normal(size=(count, 2000)) / np.sqrt(np.arange(1, 2001))
    points = rng.normal(0, 0.1, (3, 2000))[source] + spread
    points[-1] = points[-4] + rng.normal(0, 0.001, 2000)
    needed, squared = int(johnson_lindenstrauss_min_dim(count, eps=tolerance)), pdist(points) ** 2
    scores, rows = factorization.principal_scores(points, count), {}
    for size in (5, 20, 60, 150, needed, 380):
        projected = scaling.gaussian_projection(points, size, rng)
        errors, by_pca = (np.abs(pdist(image) ** 2 / squared - 1) for image in (projected, scores[:, :size]))
        clusters = KMeans(3, n_init=5, random_state=0).fit_predict(projected)
        rows[size] = {
            "typical_pair": np.median(errors),
            "worst_pair": errors.max(),
            "worst_by_PCA": by_pca.max(),
            "neighbours_kept": scaling.neighbours_kept(points, projected, 10),
            "mixture_recovery": adjusted_rand_score(source, clusters),
        }
    table = pd.DataFrame(rows).T
    curves = {"Typical pair": table.typical_pair, "Worst pair": table.worst_pair, "Worst by PCA": table.worst_by_PCA}
    caption = "Relative error of squared distances, under a random projection and under PCA."
    worst, note = rows[needed]["worst_pair"], "Mixture recovery: the adjusted Rand index of k-means."
    finding = f"At the lemma's {needed} dimensions the worst pair is off by {worst:.2f}, against {tolerance} allowed."
    return Result(
        values={"needed": needed, "count": count} | rows[needed],
        tables={"errors": Table(table.reset_index(names="dimensions"), caption, note, row_level=False)},
        figures={
            "errors": figures.lines(table.index, curves, xlabel="Dimensions", ylabel="Error", caption=caption, log="x")
        },
        checks=[Check("within", worst <= tolerance, finding, "The lemma lets some draws fail.", worst, "errors")],
    )


def fast_projections(rng: np.random.Generator, *, width: int = 4096, size: int = 512) -> Result:
    """Time the dense and the Hadamard projection on sparse rows, beside plain sampling of coordinates."""
    points = rng.normal(size=(100, width)) * (rng.random((100, width)) < 0.002)
    points[:, :100] += np.eye(100)
    projections = {
        "dense": lambda: scaling.gaussian_projection(points, size, rng),
        "fast": lambda: scaling.fast_projection(points, size, rng),
        "sampling": lambda: points[:, rng.choice(width, size, replace=False)] * np.sqrt(width / size),
    }
    rows = {
        name: {
            "worst_pair": np.abs((pdist(project()) / pdist(points)) ** 2 - 1).max(),
            "milliseconds": 1000 * min(timeit.repeat(project, number=1, repeat=3)),
        }
        for name, project in projections.items()
    }
    table = pd.DataFrame(rows).T.reset_index(names="projection")
    caption = f"100 sparse rows, from {width:,} dimensions to {size}. The time includes drawing the projection."
    return Result(
        values={f"{name}.{key}": value for name, row in rows.items() for key, value in row.items()},
        tables={"projections": Table(table, caption, row_level=False)},
        timed=True,
    )
