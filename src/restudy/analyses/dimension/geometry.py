"""How many dimensions a table's rows fill, and sets of rows as subspaces."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.spatial.distance import pdist, squareform

from restudy.algorithms.dimension import factorization, grassmann, intrinsic, secants
from restudy.algorithms.dimension.scaling import classical_mds
from restudy.analyses.checks import rows_left_out
from restudy.analyses.dimension.measurements import draw_rows, measurements
from restudy.columns import as_category, complete_rows
from restudy.errors import StudyError, TooLittleData
from restudy.options import require_between
from restudy.reporting import figures
from restudy.reporting.numbers import counted, number
from restudy.result import Check, Figure, Result, Table

_MOST_POINTS, _MOST_FOR_SECANTS, _MOST_AXES, _MOST_SUBSPACES = 5000, 300, 100, 500
_LONG_ENOUGH = 0.2  # the length at which a projected unit secant counts as kept


def intrinsic_dimension(
    data: pd.DataFrame,
    rng: np.random.Generator,
    *,
    columns: list[str] | None = None,
    scale: bool = True,
    outcome: str | None = None,
    id: str | None = None,
) -> Result:
    """Compare linear, secant, local, correlation and packing estimates of how many dimensions the rows fill.

    Repeated rows count once. To bound the cost, the nonlinear estimates use at most 5,000 random rows, and the secants
    at most 300 rows in the first 100 principal components. The radii span the closest 1% to 10% of the pairs.

    columns: Default: all numbers but the outcome and identifiers.
    scale: Whether to standardize the columns. Turn it off only if they share a unit.
    """
    found = measurements(data, columns, [outcome, id], scale, least=50)
    variances, axes = factorization.principal_components(found.points)
    distinct = found.points[~pd.DataFrame(found.points).duplicated()]
    if len(distinct) < 50:
        raise TooLittleData(f"It takes at least 50 different rows, and there are {len(distinct)}.")
    points = rng.choice(distinct, min(len(distinct), _MOST_POINTS), replace=False)
    low, high = np.quantile(pdist(points[:1000]), [0.01, 0.1])
    if high < 1.01 * low:
        raise TooLittleData("The rows lie on too coarse a grid for a dimension to be read from their distances.")
    radii = np.geomspace(low * (1 + 1e-9), high, 6)
    pairs, packed = intrinsic.correlation_integral(points, radii), intrinsic.packing_numbers(points, radii)
    profile = _secant_profile(points[:_MOST_FOR_SECANTS] @ axes[:, :_MOST_AXES])
    enough = factorization.components_for(variances)
    local = intrinsic.fukunaga_olsen(points, points[:200], neighbours=30)
    estimates: dict[str, tuple[str, Any]] = {
        "rank": ("Rank of the centred table", len(variances)),
        "pca": ("Components for 95% of the variance", enough),
        "pca_secant": (f"Components that keep every secant at {_LONG_ENOUGH}", _first_long(profile["pca"])),
        "sap": (f"SAP dimensions that keep every secant at {_LONG_ENOUGH}", _first_long(profile["sap"])),
        "local": ("Fukunaga–Olsen, median over patches of 30 rows", np.median(local)),
        "correlation": ("Correlation dimension", intrinsic.log_slope(radii, pairs)),
        "packing": ("Packing dimension", -intrinsic.log_slope(radii, packed)),
    }
    ceiling = 2 * np.log10(len(points))
    finding = f"{counted(len(points), 'row')} support a correlation dimension of up to about {number(ceiling, 2)}."
    remedy = "The estimate is near or past that ceiling. Read it as a lower bound."
    crowded = f"The finest packing holds {packed[0]:,} of the {len(points):,} rows."
    note = "The secant estimates fall with fewer rows. SAP is tried up to 10, and a patch can show at most 29."
    table = pd.DataFrame(estimates.values(), columns=["estimate", "dimension"])
    counts = pd.DataFrame({"radius": radii, "share_of_pairs": pairs, "packing_number": packed})
    return Result(
        values={"n": len(points), "ceiling": ceiling} | {key: value for key, (_, value) in estimates.items()},
        tables={
            "estimates": Table(table, "Estimates of the dimension.", note, row_level=False),
            "counts": Table(counts, "Close pairs and greedy packings at each radius.", row_level=False),
            "secants": Table(profile.reset_index(), "The shortest projected secant.", shown=False, row_level=False),
        },
        figures={"secants": _secant_figure(profile, enough)},
        checks=[
            *found.checks,
            Check(
                "sparse_packing",
                packed[0] < len(points) / 4,
                crowded,
                "That leaves it little room to grow, so the packing dimension is too low.",
                about="counts",
            ),
            Check("below_ceiling", estimates["correlation"][1] < 0.75 * ceiling, finding, remedy, ceiling, "estimates"),
        ],
        methods=f"Euclidean distances were taken over {found.note}.",
    )


def _secant_profile(scores: np.ndarray) -> pd.DataFrame:
    directions, identity = secants.unit_secants(scores, drop=0.01), np.eye(scores.shape[1])

    def shortest(basis: np.ndarray) -> np.ndarray:
        return np.sqrt(((directions @ basis) ** 2).cumsum(axis=1).min(axis=0))

    profile = pd.DataFrame({"pca": shortest(identity), "secant_svd": shortest(secants.secant_svd(directions))})
    profile["sap"] = pd.Series(secants.kappa_profile(directions, identity, min(10, len(identity))))
    return profile.set_axis(pd.RangeIndex(1, len(profile) + 1, name="dimensions"))


def _first_long(lengths: pd.Series) -> int | None:
    return next((int(count) for count in lengths.index[lengths >= _LONG_ENOUGH]), None)


def _secant_figure(profile: pd.DataFrame, enough: int) -> Figure:
    figure, axes = figures.canvas(height=2.8)
    for column, name, style in [("pca", "PCA", "o-"), ("secant_svd", "Secant SVD", "s--"), ("sap", "SAP", "^:")]:
        axes.plot(profile[column], style, markersize=3, label=name)
    figures.reference_line(axes, x=enough)
    axes.set(xlabel="Dimensions kept", ylabel="Shortest projected unit secant")
    axes.locator_params(axis="x", integer=True)
    axes.legend()
    caption = "The shortest secant under each projection. At the vertical line, PCA reaches 95% of the variance."
    return Figure(figure, caption, "Three lines that rise from zero.")


def subspace_map(
    data: pd.DataFrame,
    rng: np.random.Generator,
    *,
    by: str,
    size: int = 5,
    columns: list[str] | None = None,
    scale: bool = False,
    outcome: str | None = None,
    id: str | None = None,
) -> Result:
    """Split each class into sets of rows, and map the subspaces that the sets span by their principal angles.

    No row is in two sets, and at most 500 sets are made. The labels build the sets, so this classifies a set that is
    known to be of one class, never a single row.

    by: The column of classes.
    size: The number of rows in a set.
    columns: Default: all numbers but the outcome, identifiers and `by`.
    scale: Whether to standardize the columns, which also moves the origin that every subspace passes through.
    """
    labelled = data.loc[complete_rows(data, [by]).index]
    found = measurements(labelled, columns, [by, outcome, id], scale)
    require_between("size", size, 1, len(found.names) - 1)
    classes = as_category(labelled[by].iloc[found.rows])
    sets = []
    for level in classes.cat.categories:
        members = rng.permutation(np.flatnonzero(classes == level))
        sets += list(members[: len(members) // size * size].reshape(-1, size)[: _MOST_SUBSPACES // classes.nunique()])
        if len(members) < 2 * size:
            raise TooLittleData(f"The class '{level}' has too few rows for two sets of {size}.")
    if classes.nunique() < 2 or not sets:
        raise TooLittleData(f"It takes from 2 to 10 classes, and '{by}' has {classes.nunique()}.")
    rows = np.array(sets)
    spans = found.points[rows].mT
    if np.linalg.matrix_rank(spans).min() < size:
        raise StudyError(f"Some sets of {size} rows span fewer than {size} dimensions. Lower `size`.", ("size",))
    distances = grassmann.subspace_distances(np.linalg.qr(spans).Q)
    maps = {name: classical_mds(matrix, 2) for name, matrix in distances.items()}
    single, labels = factorization.principal_scores(found.points, 2)[rows[:, 0]], classes.iloc[rows[:, 0]]
    summary = {"single_rows": {"agreement": _agreement(single, labels), "negative_share": 0.0}}
    for name, found_map in maps.items():
        summary[name] = {"agreement": _agreement(found_map.points, labels), "negative_share": found_map.negative_share}
    figure, (left, right) = figures.panels(2, height=2.8)
    draw_rows(left, single, labels, key=False)
    draw_rows(right, maps["chordal"].points, labels)
    left.set(title="One row of each set, by PCA", xlabel="PC1", ylabel="PC2")
    right.set(title="Subspaces, by chordal MDS", xlabel="Coordinate 1", ylabel="Coordinate 2")
    table = pd.DataFrame(summary).T.rename(index=lambda name: name.replace("_", " ")).reset_index(names="map")
    note = "Agreement: the share of points whose nearest neighbour on the map is of their class."
    return Result(
        values={"sets": len(rows)} | {f"{name}.{key}": row[key] for name, row in summary.items() for key in row},
        tables={
            "maps": Table(table, "Class separation, and the share of negative eigenvalues.", note, row_level=False)
        },
        figures={"map": Figure(figure, f"{len(rows)} sets of {size} rows.", "Two scatter plots by class.", True)},
        checks=[rows_left_out(data, labelled[found.names].iloc[found.rows]), *found.checks[1:]],
    )


def _agreement(places: np.ndarray, labels: pd.Series) -> float:
    distances, codes = squareform(pdist(places)), labels.cat.codes.to_numpy()
    np.fill_diagonal(distances, np.inf)
    return float(np.mean(codes[distances.argmin(axis=1)] == codes))
