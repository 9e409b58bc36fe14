"""Barcodes of samples from known spaces, given by coordinates or by distances alone."""

from collections.abc import Callable
from itertools import product

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import cdist, pdist, squareform

from handbook.topology.samples import barcode_of, circle, noisy, sphere, spread_out, torus
from restudy.algorithms.topology.persistence import betti_at, farthest_points, finite, lengths, rips_barcode
from restudy.analyses.topology.display import bar_values, draw_barcode, draw_diagram
from restudy.reporting import figures
from restudy.result import Check, Figure, Result, Table

Metric = Callable[[np.ndarray, np.ndarray], np.ndarray]
LONG = 0.6


def noisy_shapes(rng: np.random.Generator) -> Result:
    """Recover the holes of a circle, a sphere and a torus from noisy points."""
    clouds = {
        "Circle": noisy(rng, circle(50), 0.05),
        "Sphere": spread_out(noisy(rng, sphere(rng, 2000), 0.03), 90),
        "Torus": spread_out(noisy(rng, torus(rng, 4000), 0.03), 250),
    }
    figure, grid = figures.panels(6, columns=2, height=2.3, width_ratios=[3, 2])
    rows, gap, end = [], 0.0, 2.2
    for left, right, (name, points) in zip(grid[::2], grid[1::2], clouds.items(), strict=True):
        barcode = rips_barcode(squareform(pdist(points)), 2, max_scale=end)
        draw_barcode(left, barcode, end=end, most=12)
        draw_diagram(right, barcode, end=end)
        left.set_title(f"{name}, {len(points)} points")
        deaths = np.sort(finite(barcode[0])[:, 1])
        gap = max(gap, np.abs(deaths - linkage(points, "single")[:, 2]).max())
        holes = lengths(np.concatenate(barcode[1:]))
        long = [int(np.sum(lengths(bars) > LONG)) for bars in barcode[1:]]
        rows.append(
            [name, *long, holes[holes > LONG].min(), np.sum(holes <= LONG), holes[holes <= LONG].max(initial=0)]
        )
    table = pd.DataFrame(
        rows, columns=["shape", "long_loops", "long_voids", "shortest_long", "others", "longest_other"]
    )
    caption = "The 12 longest bars of each dimension, and the whole diagram. An arrow marks a bar that never dies."
    finding = f"The deaths of components {'equal' if gap < 1e-9 else 'differ from'} SciPy's single-linkage heights."
    return Result(
        values={"long": LONG},
        figures={"barcodes": Figure(figure, caption, "Three barcodes and diagrams, each with a few long bars.")},
        tables={"long": Table(table, f"Loops and voids whose bars are longer than {LONG}.", row_level=False)},
        checks=[Check("single_linkage", gap < 1e-9, finding, "Check the filtration's scale.", gap, "long")],
    )


def glued_distances(first: np.ndarray, second: np.ndarray, twisted: bool = False) -> np.ndarray:
    """Distances in the unit square with opposite sides glued. With a twist, crossing left or right flips it."""
    flipped = np.column_stack([second[:, 0], 1 - second[:, 1]]) if twisted else second
    copies = [(flipped if across else second) + np.array([across, up]) for across, up in product((-1, 0, 1), repeat=2)]
    return np.min([cdist(first, copy) for copy in copies], axis=0)


def angles_between_lines(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Distances on the unit sphere with opposite points glued, which is the projective plane."""
    return 2 * np.arcsin(np.minimum(cdist(first, second), cdist(first, -second)) / 2)


def _landmark_distances(points: np.ndarray, metric: Metric, count: int) -> np.ndarray:
    chosen, _ = farthest_points(lambda point: metric(points, points[[point]])[:, 0], count)
    return metric(points[chosen], points[chosen])


def spaces_without_coordinates(rng: np.random.Generator) -> Result:
    """Compute barcodes from the distances alone: in three glued surfaces, and among subspaces."""
    square = rng.uniform(size=(1500, 2))
    surfaces: dict[str, tuple[np.ndarray, Metric, float]] = {
        "Flat torus": (square, glued_distances, 0.22),
        "Klein bottle": (square, lambda first, second: glued_distances(first, second, twisted=True), 0.22),
        "Projective plane": (sphere(rng, 1500), angles_between_lines, 0.6),
    }
    figure, grid = figures.panels(6, columns=2, height=1.7, sharey=True)
    panels, rows = iter(grid), []
    for name, (points, metric, scale) in surfaces.items():
        distances = _landmark_distances(points, metric, 200)
        row: dict[str, str | float] = {"surface": name, "scale": scale}
        for field in (2, 3):
            barcode, axes = rips_barcode(distances, 2, field, 1.3 * scale), next(panels)
            draw_barcode(axes, barcode, end=1.3 * scale, most=6)
            figures.reference_line(axes, x=scale)
            axes.set_title(f"{name}, modulo {field}")
            row[f"Betti modulo {field}"] = ", ".join(map(str, betti_at(barcode, scale)))
        rows.append(row)
    caption = "The 6 longest bars of each dimension, for 200 well-spread points. Arrows mark bars alive at the end."
    planes, values = _turning_planes(rng)
    return Result(
        values=values,
        figures={"fields": Figure(figure, caption, "Six barcodes: two lose bars modulo 3."), "planes": planes},
        tables={"betti": Table(pd.DataFrame(rows), "Bars alive at the dashed line, by dimension.", row_level=False)},
    )


def _turning_planes(rng: np.random.Generator) -> tuple[Figure, dict[str, float | None]]:
    """Fit a plane to each of 60 sets of points in six dimensions, while the true plane makes half a turn."""
    projections, means = [], []
    for angle in np.linspace(0, np.pi, 60, endpoint=False):
        basis = np.array([[np.cos(angle), np.sin(angle), 0, 0, 0, 0], [0, 0, 1, 0, 0, 0]])
        points = noisy(rng, rng.normal(size=(20, 2)) @ basis, 0.15)
        fitted = np.linalg.svd(points, full_matrices=False).Vh[:2]
        projections.append((fitted.T @ fitted).ravel())
        means.append(points.mean(axis=0))
    barcode = rips_barcode(squareform(pdist(np.array(projections))) / np.sqrt(2))
    figure, (left, right) = figures.panels(2, height=2.9)
    draw_diagram(left, barcode, end=1.1)
    draw_diagram(right, barcode_of(np.array(means)), end=1.1)
    left.set_title("Sets as planes")
    right.set_title("Sets as their means")
    caption = "Diagrams of the same 60 sets under two distances. Circles are components and squares are loops."
    return Figure(figure, caption, "Only the left diagram has a loop far from the diagonal."), bar_values(barcode)


def _sierpinski(rng: np.random.Generator, count: int) -> np.ndarray:
    corners = circle(3)[rng.integers(3, size=(count, 20))]
    return np.einsum("j,ijk->ik", 0.5 ** np.arange(1, 21), corners)


def fractal_dimension(rng: np.random.Generator) -> Result:
    """Estimate dimension from how fast the total length of the components' bars grows with the sample."""
    shapes: dict[str, tuple[Callable[[int], np.ndarray], float]] = {
        "Line segment": (lambda count: rng.uniform(size=(count, 1)), 1),
        "Sierpiński triangle": (lambda count: _sierpinski(rng, count), np.log2(3)),
        "Square": (lambda count: rng.uniform(size=(count, 2)), 2),
        "Cube": (lambda count: rng.uniform(size=(count, 3)), 3),
    }
    sizes, totals, rows = [100, 200, 400, 800, 1600], {}, []
    for name, (draw, truth) in shapes.items():
        totals[name] = [np.mean([linkage(draw(size), "single")[:, 2].sum() for _ in range(3)]) for size in sizes]
        slope = np.polyfit(np.log(sizes), np.log(totals[name]), 1)[0]
        rows.append((name, slope, 1 / (1 - slope), truth))
    table = pd.DataFrame(rows, columns=["shape", "slope", "estimated_dimension", "true_dimension"])
    caption = "The total length of the finite bars of dimension 0, averaged over three samples."
    return Result(
        values={"sierpinski": table["estimated_dimension"][1], "cube": table["estimated_dimension"][3]},
        figures={"growth": figures.lines(sizes, totals, xlabel="Points", ylabel="Length", caption=caption, log="xy")},
        tables={"estimates": Table(table.round(3), "Dimensions from the slopes.", row_level=False)},
    )
