"""Complexes that are small enough to check by hand."""

from collections.abc import Sequence
from itertools import combinations, product

import gudhi
import numpy as np
import pandas as pd
from matplotlib.patches import Circle
from scipy.spatial.distance import pdist

from handbook.topology.samples import barcode_of, circle, noisy
from restudy.algorithms.topology.homology import Simplex, alternating_sum, closure, homology
from restudy.algorithms.topology.persistence import betti_at, sublevel_barcode
from restudy.analyses.topology.display import bar_table, draw_barcode, draw_complex
from restudy.reporting import figures
from restudy.result import Check, Figure, Result, Table

TRIANGLES = {
    "Equilateral": np.array([[0, 0], [1, 0], [0.5, np.sqrt(0.75)]]),
    "Acute": np.array([[0, 0], [1, 0], [0.5, 0.65]]),
    "Obtuse": np.array([[0, 0], [1, 0], [0.5, 0.3]]),
}


def small_point_sets(rng: np.random.Generator) -> Result:
    """Grow a Rips complex, set it against a Čech complex, and find holes above the dimension of the points."""
    nested, counts = _nested_complexes(noisy(rng, circle(18), 0.1))
    scales = pd.DataFrame(
        [(name, pdist(corners).max(), _cech_scale(corners)) for name, corners in TRIANGLES.items()],
        columns=["triangle", "Rips scale", "Čech scale"],
    )
    sets = {f"{count} on a circle": circle(count) for count in (6, 9, 12, 14)}
    sets["Corners of a cube"] = np.array(list(product([-1.0, 1.0], repeat=3)))
    bars = pd.concat(bar_table(barcode_of(points, 6)).assign(points=name) for name, points in sets.items())
    alike = bars[bars["dimension"] > 0].round(9).groupby(["points", "dimension", "birth", "death"], sort=False)
    return Result(
        values={"equilateral_cech": scales["Čech scale"][0], "highest_dimension": bars["dimension"].max()},
        figures={"nested": nested, "cech": _rips_against_cech(TRIANGLES["Equilateral"], 1.06)},
        tables={
            "nested": Table(counts, "The simplices and holes at each scale.", row_level=False),
            "cech": Table(
                scales, "The scale at which a triangle is filled, if its longest side is 1.", row_level=False
            ),
            "higher": Table(
                alike.size().reset_index(name="bars"),
                "Every Rips bar of dimensions 1 to 6, for even points on the unit circle and for (±1, ±1, ±1).",
                row_level=False,
            ),
        },
    )


def _nested_complexes(points: np.ndarray) -> tuple[Figure, pd.DataFrame]:
    scales, barcode, rows = (0.2, 0.4, 0.8, 1.3, 2.0), barcode_of(points), []
    figure, grid = figures.panels(len(scales), columns=5, height=1.6)
    for axes, scale in zip(grid, scales, strict=True):
        tree = gudhi.RipsComplex(points=points, max_edge_length=scale).create_simplex_tree(max_dimension=2)
        simplices = [simplex for simplex, _ in tree.get_simplices()]
        draw_complex(axes, points, simplices)
        axes.set_title(f"r = {scale}", loc="center")
        sizes = [len(simplex) for simplex in simplices]
        rows.append([scale, sizes.count(1), sizes.count(2), sizes.count(3), *betti_at(barcode, scale)])
    counts = pd.DataFrame(rows, columns=["scale", "vertices", "edges", "triangles", "components", "loops"])
    return Figure(figure, "Rips complexes of one noisy circle.", "Points join into a ring, which then fills."), counts


def _cech_scale(corners: np.ndarray) -> float:
    """The diameter of the smallest disc that holds a triangle."""
    squared_radius = gudhi.DelaunayCechComplex(points=corners).create_simplex_tree().filtration([0, 1, 2])
    return 2 * np.sqrt(squared_radius)


def _rips_against_cech(corners: np.ndarray, scale: float) -> Figure:
    figure, grid = figures.panels(2, height=2.3)
    for axes, name, filled_at in zip(grid, ("Rips", "Čech"), (pdist(corners).max(), _cech_scale(corners)), strict=True):
        triangle: list[Sequence[int]] = [(0, 1, 2)] if filled_at <= scale else []
        draw_complex(axes, corners, [*combinations(range(3), 2), *triangle])
        for x, y in corners.tolist():
            axes.add_patch(Circle((x, y), scale / 2, color=figures.ORANGE, alpha=0.2, linewidth=0))
        axes.set_title(name, loc="center")
    caption = f"Three points 1 apart, at scale {scale}. The discs meet in pairs, but no point lies in all three."
    return Figure(figure, caption, "A filled triangle beside an empty one, with discs around their corners.")


def glued_square(twisted: bool) -> list[Simplex]:
    """A triangulated 3 × 3 grid with opposite sides glued: a torus, or with a twist a Klein bottle."""

    def vertex(i: int, j: int) -> int:
        return 3 * (i % 3) + (-j if twisted and i == 3 else j) % 3

    return [
        (vertex(i, j), corner, vertex(i + 1, j + 1))
        for i, j in product(range(3), repeat=2)
        for corner in (vertex(i + 1, j), vertex(i, j + 1))
    ]


def triangulations() -> dict[str, Sequence[Simplex]]:
    torus = glued_square(twisted=False)
    # Two tori each lose their first triangle, and share its rim.
    other_torus = [tuple(v if v in torus[0] else v + 9 for v in triangle) for triangle in torus]
    projective_plane = [(5, i, (i + 1) % 5) for i in range(5)] + [(i, (i + 1) % 5, (i + 3) % 5) for i in range(5)]
    return {
        "Circle": [(0, 1), (1, 2), (0, 2)],
        "Figure eight": [(0, 1), (1, 2), (0, 2), (0, 3), (3, 4), (0, 4)],
        "Sphere": list(combinations(range(4), 3)),
        "Torus": torus,
        "Double torus": torus[1:] + other_torus[1:],
        "Wedge of sphere, disc and torus": [*combinations((0, 9, 10, 11), 3), (0, 12, 13), *torus],
        "Klein bottle": glued_square(twisted=True),
        "Projective plane": projective_plane,
    }


def known_surfaces() -> Result:
    """Count the holes of triangulated spaces, and follow the height up a torus that stands on its rim."""
    rows, agree = [], True
    for name, largest in triangulations().items():
        simplices = closure(largest)
        counts = [len(level) for level in simplices]
        two, three = ([group.betti for group in homology(simplices, field)] for field in (2, 3))
        agree &= alternating_sum(counts) == alternating_sum(two) == alternating_sum(three)
        rows.append(
            [name, _triple(counts), alternating_sum(counts), _triple(two), _triple(three), alternating_sum(two)]
        )
    headings = ["space", "simplices", "χ from simplices", "Betti modulo 2", "Betti modulo 3", "χ from Betti"]
    finding = f"The alternating sums {'agree for every space, in both fields' if agree else 'disagree'}."
    caption = "Simplices and Betti numbers in dimensions 0, 1 and 2."
    height, births = _upright_torus()
    return Result(
        values={f"torus_birth_{position}": birth for position, birth in enumerate(births, start=1)},
        tables={"betti": Table(pd.DataFrame(rows, columns=headings), caption, row_level=False)},
        figures={"height": height},
        checks=[Check("euler_characteristic", agree, finding, "Check the triangulations.", about="betti")],
    )


def _triple(counts: list[int]) -> str:
    return ", ".join(map(str, [*counts, 0][:3]))


def _upright_torus() -> tuple[Figure, list[float]]:
    degrees = np.arange(0, 360, 5)
    height = np.outer(2 + np.cos(np.radians(degrees)), np.sin(np.radians(degrees)))
    barcode = sublevel_barcode(height.round(12), periodic=True)
    figure, (left, right) = figures.panels(2, height=2.4)
    bands = left.contourf(degrees, degrees, height, levels=np.arange(-3, 4))
    figure.colorbar(bands, label="Height")
    left.set(xlabel="Angle around the ring (°)", ylabel="Angle around the tube (°)")
    draw_barcode(right, barcode, "Height")
    caption = "Height on an upright torus of radii 2 and 1, cut open and laid flat, and its sublevel barcode."
    return Figure(figure, caption, "Contours beside four endless bars."), np.concatenate(barcode)[:, 0].tolist()
