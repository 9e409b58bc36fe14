"""Demonstrations of Voronoi diagrams, and of cuts in a graph."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.patches import Circle
from scipy.spatial import Delaunay, Voronoi
from scipy.spatial.distance import cdist

from restudy import Check, Figure, Result, Table
from restudy.algorithms.clustering import cuts
from restudy.algorithms.clustering.geometry import area, delaunay_edges, gabriel_edges, natural_neighbours
from restudy.reporting import figures

_FAR_CORNERS = 50 * np.array([[-1, -1], [-1, 1], [1, -1], [1, 1]])  # close the outer cells, beyond the picture
_VERTICES = "abcdefgh"
_EDGES = ["ab", "ac", "ad", "bd", "cd", "ce", "ef", "eg", "fg", "fh"]  # Phillips, chapter 10


def _draw_cells(axes: Axes, sites: np.ndarray) -> None:
    diagram = Voronoi(np.vstack([sites, _FAR_CORNERS]))
    ridges = [diagram.vertices[ridge] for ridge in diagram.ridge_vertices if min(ridge) >= 0]
    axes.add_collection(LineCollection(ridges, colors=figures.GREY, linewidths=0.7))
    axes.scatter(sites[:, 0], sites[:, 1], color="black", s=12, zorder=3)
    axes.set(xlim=(-0.1, 1.1), ylim=(-0.1, 1.1), aspect=1, xticks=[], yticks=[])


def _circumcircle(triangle: np.ndarray) -> tuple[np.ndarray, float]:
    sides = triangle[1:] - triangle[0]
    offset = np.linalg.solve(2 * sides, (sides**2).sum(axis=1))
    return triangle[0] + offset, float(np.linalg.norm(offset))


def voronoi(rng: np.random.Generator, *, n: int = 12) -> Result:
    """Draw the Voronoi cells, Delaunay triangles and Gabriel edges of random sites, and check how they are related."""
    sites, probes = rng.uniform(size=(n, 2)), rng.uniform(-0.1, 1.1, size=(2500, 2))
    diagram, delaunay, gabriel = Voronoi(sites), delaunay_edges(sites), gabriel_edges(sites)
    circles = [_circumcircle(sites[triangle]) for triangle in Delaunay(sites).simplices]
    empty = all(np.linalg.norm(sites - centre, axis=1).min() > radius * (1 - 1e-9) for centre, radius in circles)

    figure, (left, right) = figures.panels(2, height=3.2)
    left.scatter(probes[:, 0], probes[:, 1], c=cdist(probes, sites).argmin(axis=1), cmap="tab20", s=4, linewidths=0)
    right.add_collection(LineCollection(list(sites[sorted(delaunay)]), colors=figures.LIGHT, label="Delaunay only"))
    right.add_collection(
        LineCollection(list(sites[sorted(gabriel)]), colors=figures.BLUE, linewidths=2, label="Gabriel too")
    )
    for centre, radius in sorted(circles, key=lambda circle: circle[1])[:5]:
        right.add_patch(Circle(tuple(centre), radius, fill=False, color=figures.ORANGE, linewidth=0.8))
    for axes in left, right:
        _draw_cells(axes, sites)
    figure.legend(loc="outside lower right", ncols=2)
    caption = (
        "Left: Voronoi cells over random points coloured by their nearest site. Right: the dual, "
        "with its five smallest circumcircles."
    )
    edges, vertices, remedy = len(diagram.ridge_points), len(diagram.vertices), "Look for sites on one circle."
    return Result(
        values={
            "n": n,
            "edges": edges,
            "vertices": vertices,
            "most_edges": 3 * n - 6,
            "most_vertices": 2 * n - 5,
            "gabriel": len(gabriel),
        },
        figures={"cells": Figure(figure, caption, "Polygons around sites, and triangles between them.")},
        checks=[
            Check("empty_circles", empty, f"All {len(circles)} circumcircles were searched for a site inside.", remedy),
            Check(
                "gabriel_in_delaunay",
                gabriel <= delaunay,
                f"{len(gabriel & delaunay)} of the {len(gabriel)} Gabriel edges are Delaunay edges.",
                remedy,
            ),
        ],
    )


def stolen_areas() -> Result:
    """Insert a point among six sites, and weigh each site by the area that its cell gives up."""
    sites = np.array([[0.1, 0.2], [0.6, 0.05], [0.95, 0.45], [0.6, 0.7], [0.2, 0.8], [1.0, 1.0]])
    point = np.array([0.47, 0.45])
    cell, taken = natural_neighbours(sites, point)
    weights = np.array([area(polygon) for polygon in taken]) / area(cell)
    figure, axes = figures.canvas(width=3.6, height=3.4)
    _draw_cells(axes, sites)
    for place, (site, polygon, weight) in enumerate(zip(sites, taken, weights, strict=True)):
        axes.fill(*polygon.T, color=f"C{place}", alpha=0.5, linewidth=0)
        axes.annotate(f"{weight:.2f}", (site[0], site[1]), (0, 5), textcoords="offset points", ha="center")
    axes.plot(*point, "*", color="black", markersize=10)
    caption = "The cell of the starred point, coloured by the site that each part came from, and the sites' weights."
    finding = f"The parts add up to {weights.sum():.6f} of the new cell."
    return Result(
        values={"largest": weights.max(), "total": weights.sum(), "neighbours": (weights > 0).sum()},
        figures={"areas": Figure(figure, caption, "A polygon in five colours over a Voronoi diagram.")},
        checks=[Check("total_one", np.isclose(weights.sum(), 1), finding, "Keep the point inside the sites' hull.")],
    )


def graph_cuts() -> Result:
    """Cut the eight-vertex graph of Phillips's chapter 10 along its Fiedler vector, and then cut the parts."""
    adjacency = np.zeros((8, 8))
    for i, j in (map(_VERTICES.index, edge) for edge in _EDGES):
        adjacency[i, j] = adjacency[j, i] = 1
    fiedler = cuts.fiedler_vector(adjacency)
    order = np.argsort(fiedler.round(9), kind="stable")
    by_edges, by_degrees = cuts.sweep(adjacency, order, "edges"), cuts.sweep(adjacency, order, "degrees")

    def spelled(vertices: np.ndarray) -> str:
        return "".join(_VERTICES[vertex] for vertex in sorted(vertices))

    sizes = {"By sign": int((fiedler < 0).sum()), "Best along the order": int(by_edges.argmin()) + 1, "Lopsided": 7}
    rows = [
        (name, f"{spelled(order[:size])} | {spelled(order[size:])}", by_edges[size - 1], by_degrees[size - 1])
        for name, size in sizes.items()
    ]
    splits = pd.DataFrame(rows, columns=["split", "parts", "volume_as_edges", "volume_as_degrees"])
    steps = [(spelled(cut.part), spelled(cut.rest), cut.cost) for cut in cuts.recursive_cuts(adjacency, 4)[1]]
    hierarchy = pd.DataFrame(steps, pd.RangeIndex(1, 4, name="step"), ["part", "rest", "normalized_cut"])

    figure, (left, right) = figures.panels(2, height=2.2)
    places = np.array([[1, 1], [0, 0.5], [2, 0.5], [1, 0], [3, 0.5], [4, 1], [4, 0], [5, 1]])
    left.add_collection(LineCollection(list(places[np.argwhere(np.triu(adjacency))]), colors=figures.GREY, zorder=0))
    left.scatter(places[:, 0], places[:, 1], s=220, color=np.where(fiedler < 0, figures.BLUE, figures.ORANGE))
    for name, (x, y) in zip(_VERTICES, places, strict=True):
        left.annotate(name, (x, y), ha="center", va="center", color="white")
    left.margins(0.12)
    left.set_axis_off()
    right.bar(
        [_VERTICES[vertex] for vertex in order],
        fiedler[order],
        color=np.where(fiedler[order] < 0, figures.BLUE, figures.ORANGE),
    )
    right.set(xlabel="Vertex", ylabel="Fiedler vector")
    return Result(
        values={"best": by_edges.min(), "lopsided": by_edges[-1], "by_degrees": by_degrees.min()},
        tables={
            "splits": Table(splits, "The normalized cut of three splits, under both conventions.", row_level=False),
            "hierarchy": Table(hierarchy, "Cutting the parts again gives a hierarchy.", row_level=False),
        },
        figures={
            "order": Figure(figure, "A graph, and its vertices in the Fiedler vector's order.", "A graph and bars.")
        },
    )
