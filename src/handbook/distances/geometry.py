"""Demonstrations of what distances look like, and of which axioms they keep."""

from itertools import product

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist

from restudy import Check, Figure, Result, Table
from restudy.algorithms.distances import geometry
from restudy.analyses.distances import inputs
from restudy.analyses.distances.rows import axiom_report, distance_matrix
from restudy.columns import label, numeric_rows
from restudy.reporting import figures

# The weights of the shared items, of those in neither set, and of those in just one.
SET_WEIGHTS = {
    "Jaccard": (1, 0, 1),
    "Hamming": (1, 1, 1),
    "Andberg": (1, 0, 2),
    "Rogers-Tanimoto": (1, 1, 2),
    "Sørensen-Dice": (2, 0, 1),
}


def four_verdicts() -> Result:
    """Try the axioms on several ways to measure between the corners of a sloping field."""
    corners = np.array([[0, 0], [1, 0], [1, 1], [0, 1], [0.5, 0.5]])
    straight, heights = cdist(corners, corners), corners[:, 1]
    matrices = {
        "straight line": straight,
        "along the grid": cdist(corners, corners, "cityblock"),
        "height alone": np.abs(heights - heights[:, None]),
        "climbing costs extra": straight + np.maximum(heights - heights[:, None], 0),
        "straight line, squared": straight**2,
    }
    return axiom_report(matrices, ["SW", "SE", "NE", "NW", "the middle"])


def unit_balls(rng: np.random.Generator) -> Result:
    """Draw the Lp unit balls, follow Lp to its limit, and see which distances survive a rotation."""
    angles = np.linspace(0, 2 * np.pi, 721)
    circle = np.column_stack([np.cos(angles), np.sin(angles)])
    figure, (balls, limit) = figures.panels(2, height=2.9)
    for p, style in zip([0.5, 1, 2, 4, np.inf], [":", "--", "-", "-.", "-"], strict=True):
        balls.plot(
            *(circle.T / np.linalg.norm(circle, p, axis=1)), linestyle=style, label=f"p = {p:g}".replace("inf", "∞")
        )
    balls.set(aspect="equal", xlabel="First coordinate", ylabel="Second coordinate")
    figure.legend(loc="outside upper center", ncols=5)
    gap, powers = np.array([3.0, 4.0]), np.geomspace(1, 32, 60)
    limit.plot(powers, [np.linalg.norm(gap, p) for p in powers], color="black")
    figures.reference_line(limit, y=gap.max())
    limit.set(xlabel="p", ylabel="Distance from (0, 0) to (3, 4)")

    turned = np.linalg.qr(rng.normal(size=(2, 2)))[0] @ gap
    x = np.linspace(0, 1, 100_001)
    records = [
        (name, np.linalg.norm(gap, p), np.linalg.norm(turned, p), np.linalg.norm(x - x**2, p) * x[1] ** (1 / p))
        for name, p in {"Manhattan": 1, "Euclidean": 2, "Minkowski, p = 3": 3, "L-infinity": np.inf}.items()
    ]
    table = pd.DataFrame(records, columns=["distance", "points", "rotated", "functions"])
    caption = "From (0, 0) to (3, 4), the same after a random rotation, and from x to x² on the unit interval."
    return Result(
        values={"largest_gap": table.functions.iloc[-1]},
        tables={"distances": Table(table, caption, row_level=False)},
        figures={
            "balls": Figure(figure, "The unit balls, and a distance as p grows.", "Nested shapes, and a falling curve.")
        },
    )


def mahalanobis_ellipse(data: pd.DataFrame, *, x: str, y: str) -> Result:
    """Draw the points at Mahalanobis distance 1 and 2 from the mean, and find the furthest row by each distance."""
    points = numeric_rows(data, [x, y], least=3).to_numpy(float)
    mean, covariance = points.mean(axis=0, keepdims=True), np.cov(points.T)
    plain = cdist(points, mean)[:, 0]
    under = cdist(points, mean, "mahalanobis", VI=np.linalg.inv(covariance))[:, 0]
    mismatch = np.abs(cdist(points, mean, "mahalanobis", VI=np.eye(2))[:, 0] - plain).max()
    angles = np.linspace(0, 2 * np.pi, 200)
    ellipse = np.linalg.cholesky(covariance) @ [np.cos(angles), np.sin(angles)]
    figure, axes = figures.canvas(height=3.0)
    figures.points(axes, *points.T, color=figures.GREY)
    for radius, style in [(1, "-"), (2, "--")]:
        axes.plot(*(mean.T + radius * ellipse), style, color=figures.BLUE, label=f"Distance {radius}")
    axes.plot(*points[plain.argmax()], "s", color=figures.GREEN, label="Furthest, Euclidean")
    axes.plot(*points[under.argmax()], "D", color=figures.ORANGE, label="Furthest, Mahalanobis")
    axes.set(xlabel=label(data, x), ylabel=label(data, y), aspect="equal")
    figure.legend(loc="outside upper center", ncols=4)
    finding = "With the identity matrix, every Mahalanobis distance equals the Euclidean one."
    return Result(
        values={"largest": under.max(), "its_euclidean": plain[under.argmax()], "largest_euclidean": plain.max()},
        figures={
            "ellipse": Figure(figure, "Mahalanobis distance from the mean.", "Points and two tilted ellipses.", True)
        },
        checks=[Check("identity", mismatch < 1e-9, finding, "Suspect round-off.", mismatch, "ellipse")],
    )


def cosine_and_angle() -> Result:
    """Compare the cosine and angular distances of a few vectors, one of which is a longer copy of another."""
    vectors = np.array([[1.0, 0], [1, 1], [0, 1], [5, 0]])
    names = [f"({x:g}, {y:g})" for x, y in vectors]
    cosine, angular = distance_matrix(vectors, "cosine"), distance_matrix(vectors, "angular")
    table = pd.DataFrame({"to": names, "similarity": 1 - cosine[0], "cosine": cosine[0], "angular": angular[0]})
    report = axiom_report({"cosine": cosine[:3, :3], "angular": angular[:3, :3]}, names[:3])
    shown = Table(
        table.round(12).iloc[[3, 1, 2]], "The cosine similarity and the two distances from (1, 0).", row_level=False
    )
    return Result(values=report.values, tables={"distances": shown, **report.tables})


def set_similarities(*, first: list[int], second: list[int], universe: int) -> Result:
    """Compute five similarities of two sets of numbers below `universe`, and try the axioms on all subsets of four."""
    a, b, everything = set(first), set(second), set(range(universe))
    parts = {
        "A": a,
        "B": b,
        "union": a | b,
        "intersection": a & b,
        "A without B": a - b,
        "B without A": b - a,
        "symmetric difference": a ^ b,
        "complement of the union": everything - (a | b),
    }
    bits = np.array([[item in part for item in range(universe)] for part in parts.values()], int)
    sizes = pd.DataFrame({"set": list(parts), "items": map(_spelled, parts.values()), "size": bits.sum(axis=1)})
    sizes.insert(2, "record", [" ".join(map(str, row)) for row in bits])
    similarities = {name: _set_similarity(bits, *weights)[0, 1] for name, weights in SET_WEIGHTS.items()}
    subsets = np.array(list(product([0, 1], repeat=4)))
    report = axiom_report(
        {name: 1 - _set_similarity(subsets, *weights) for name, weights in SET_WEIGHTS.items()},
        [_spelled(set(np.flatnonzero(subset))) for subset in subsets],
    )
    table = pd.DataFrame({"similarity": list(similarities), "value": list(similarities.values())})
    return Result(
        values={"differing": len(a ^ b), **similarities, **report.values},
        tables={
            "parts": Table(sizes, f"Two sets of the numbers from 0 to {universe - 1}.", row_level=False),
            "similarities": Table(table, "The similarities of A and B.", row_level=False),
            **report.tables,
        },
    )


def _set_similarity(bits: np.ndarray, shared: int, neither: int, just_one: int) -> np.ndarray:
    agree = shared * bits @ bits.T + neither * (1 - bits) @ (1 - bits).T
    total = agree + just_one * cdist(bits, bits, "cityblock")
    return np.divide(agree, total, out=np.ones_like(total), where=total > 0)


def _spelled(items: set[int]) -> str:
    return "{" + ", ".join(map(str, sorted(items))) + "}"


def from_similarities(data: pd.DataFrame, *, columns: list[str], by: str) -> Result:
    """Turn the dot product and a Gaussian kernel into distances, try the axioms, and embed the kernel's distance."""
    usable = inputs.usable_numbers(data.drop_duplicates(), columns, by)
    points = usable.points("none")
    euclidean = cdist(points, points)
    kernel = np.exp(-(euclidean**2))
    matrices = {
        "dot product, norm rule": geometry.distance_of_similarity(points @ points.T),
        "kernel, norm rule": geometry.distance_of_similarity(kernel),
        "kernel, one minus": 1 - kernel,
    }
    figure, (curve, plane) = figures.panels(2, height=2.8)
    pairs = np.triu_indices(len(points), 1)
    order = np.argsort(euclidean[pairs])
    for (name, matrix), style in zip(matrices.items(), [":", "-", "--"], strict=True):
        curve.plot(euclidean[pairs][order], matrix[pairs][order], style, label=name.capitalize())
    curve.set(xlabel="Euclidean distance", ylabel="Converted distance", xlim=(0, 3), ylim=(0, 3))
    curve.legend(loc="upper left")
    eigenvalues, eigenvectors = np.linalg.eigh(geometry.centred_gram(matrices["kernel, norm rule"]))
    places = eigenvectors[:, [-1, -2]] * np.sqrt(eigenvalues[[-1, -2]])
    for level, marker in zip(usable.rows[by].unique(), figures.MARKERS, strict=False):
        figures.points(plane, *places[usable.rows[by] == level].T, marker=marker, label=level)
    plane.set(xlabel="First coordinate", ylabel="Second coordinate")
    plane.legend()
    report = axiom_report(matrices, inputs.row_names(data, usable.rows.index, None))
    mismatch = np.abs(matrices["dot product, norm rule"] - euclidean).max()
    finding = "The norm rule turns the dot product into the Euclidean distance."
    caption = "Three conversions, and the rows placed in a plane by their kernel distances."
    return Result(
        values={"kept": eigenvalues[-2:].sum() / eigenvalues.sum(), **report.values},
        tables={"axioms": report.tables["axioms"]},
        figures={"kernel": Figure(figure, caption, "Curves that level off, and groups of points.", True)},
        checks=[Check("dot_product", mismatch < 1e-6, finding, "Suspect round-off.", mismatch, "kernel")],
    )
