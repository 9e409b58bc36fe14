"""Demonstrations on random graphs."""

import math
import time

import igraph
import numpy as np
import pandas as pd
from scipy import sparse

from restudy import Figure, Result, Table
from restudy.algorithms.graphs.ranking import damped_walk
from restudy.analyses.graphs.edges import seeded
from restudy.reporting import figures

_PAGES = 100
_PLANTED = {42: 30, 22: 20}  # page: links


def erdos_renyi(rng: np.random.Generator, *, vertices: int = 200, draws: int = 100) -> Result:
    """Follow the largest component, and the chance of being connected, as independent edges grow likelier."""
    rows = []
    with seeded(rng):
        for degree in np.arange(1, 21) / 2:
            chance = degree / (vertices - 1)
            graphs = (igraph.Graph.Erdos_Renyi(vertices, chance) for _ in range(draws))
            largest = np.array([max(graph.components().sizes()) for graph in graphs]) / vertices
            rows.append((degree, chance, largest.mean(), np.mean(largest == 1)))
    frame = pd.DataFrame(rows, columns=["mean_degree", "chance", "largest_share", "connected"])
    figure, axes = figures.canvas()
    axes.plot(frame["chance"], frame["largest_share"], "o-", label="Share of vertices in the largest component")
    axes.plot(frame["chance"], frame["connected"], "s--", label="Share of graphs that are connected")
    for threshold in (1 / vertices, math.log(vertices) / vertices):
        figures.reference_line(axes, x=threshold)
    axes.set(xlabel="Chance p of each edge", ylabel="Share")
    figure.legend(loc="outside upper center", ncols=2)
    caption = f"{draws} graphs of {vertices} vertices at each p. The vertical lines mark 1/n and ln(n)/n."
    at_three = frame.set_index("mean_degree").loc[3]
    return Result(
        values={"largest_share": at_three["largest_share"], "connected": at_three["connected"]},
        tables={"shares": Table(frame, caption, shown=False, row_level=False)},
        figures={"shares": Figure(figure, caption, "Two curves that rise from zero to one, the second later.")},
    )


def random_webs(rng: np.random.Generator, *, webs: int = 200) -> Result:
    """Count how often two pages with many links lead by PageRank, when the links point to them and away from them."""
    places: dict[str, list[np.ndarray]] = {"Incoming": [], "Outgoing": []}
    for _ in range(webs):
        links = _random_web(rng)
        for direction, adjacency in {"Incoming": links, "Outgoing": links.T}.items():
            scores = damped_walk(sparse.csr_array(adjacency), 0.15).scores
            places[direction].append(1 + (scores > scores[list(_PLANTED), None]).sum(axis=1))
    rows, values = [], {}
    for direction, found in places.items():
        first, second = np.transpose(found)
        rows.append((direction, (first == 1).sum(), (second <= 2).sum(), (np.maximum(first, second) == 2).sum()))
        values[direction.lower()] = np.mean(first == 1)
    frame = pd.DataFrame(rows, columns=["Planted links", "Page 42 first", "Page 22 in the top two", "Both lead"])
    return Result(values, {"leads": Table(frame, f"The number of webs, out of {webs}.", row_level=False)})


def _random_web(rng: np.random.Generator) -> np.ndarray:
    """An adjacency matrix with 5 to 15 ones in each column, but for the planted ones, and none on the diagonal."""
    counts = rng.integers(5, 16, _PAGES)
    counts[list(_PLANTED)] = list(_PLANTED.values())
    lots = rng.random((_PAGES, _PAGES)) + np.eye(_PAGES)
    return (lots.argsort(axis=0).argsort(axis=0) < counts).astype(float)


def removal_times(rng: np.random.Generator) -> Result:
    """Time Girvan-Newman and Louvain on ever larger graphs of four planted groups."""
    rows = []
    with seeded(rng):
        for size in (32, 64, 128):
            chances = np.where(np.eye(4), 24, 2) / size
            graph = igraph.Graph.Preference(size, [1] * 4, chances.tolist())
            row: dict[str, float] = {"vertices": size, "edges": graph.ecount()}
            for name, detect in {
                "Girvan–Newman": graph.community_edge_betweenness,
                "Louvain": graph.community_multilevel,
            }.items():
                start = time.process_time()
                detect()
                row[f"{name} (ms)"] = 1000 * (time.process_time() - start)
            rows.append(row)
    table = Table(pd.DataFrame(rows), "Processor time on graphs of four planted groups.", row_level=False)
    return Result(tables={"times": table}, timed=True)
