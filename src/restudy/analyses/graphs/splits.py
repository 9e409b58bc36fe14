"""Splitting a graph by its Laplacian, by moving single vertices, or by cutting its spanning tree."""

import numpy as np
import pandas as pd
from matplotlib.collections import LineCollection
from scipy import sparse
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.sparse.csgraph import connected_components, laplacian, minimum_spanning_tree
from scipy.spatial.distance import pdist, squareform

from restudy.algorithms.graphs import partitions
from restudy.analyses.checks import rows_left_out
from restudy.analyses.graphs.drawing import drawings, layout, matrices
from restudy.analyses.graphs.edges import by_size, read_graph, require_at_most, seeded, sizes
from restudy.columns import label, numeric_rows
from restudy.errors import StudyError
from restudy.reporting import figures
from restudy.result import Check, Figure, Result, Table

_MOST_VERTICES = 2000
_MOST_STEPS = 1_000_000
_ZERO = 1e-10


def fiedler_bisection(
    data: pd.DataFrame,
    rng: np.random.Generator,
    *,
    source: str,
    target: str,
    strength: str | None = None,
    parts: int = 2,
) -> Result:
    """Give the spectra of an undirected graph's Laplacians, and split it by the sign of the Fiedler vector.

    It takes up to 2,000 vertices. Each further split is made in the part with the smallest second eigenvalue.

    source: The column with one end of each edge.
    target: The column with the other end.
    strength: A column of numbers that are larger for closer ties.
    parts: The number of parts to end with.
    """
    graph = read_graph(data, source, target, strength, about="spectra")
    require_at_most(graph.size, _MOST_VERTICES, "vertices", "The full spectrum")
    if not 2 <= parts <= graph.size:
        raise StudyError(f"The graph can be split into 2 to {graph.size} parts.", ("parts",))
    adjacency = graph.adjacency.toarray()
    degrees = adjacency.sum(axis=1)
    scale = 1 / np.sqrt(np.where(degrees > 0, degrees, 1))
    plain = np.diag(degrees) - adjacency
    normalized = plain * np.outer(scale, scale)
    from_adjacency = np.diag(degrees > 0) - adjacency * np.outer(scale, scale)
    halves, labels = (by_size(partitions.recursive_bisection(adjacency, count)) for count in (2, parts))
    severed = laplacian(adjacency * (labels[:, None] == labels))
    spectra = pd.DataFrame(
        {
            "rank": np.arange(1, graph.size + 1),
            "plain": _spectrum(plain),
            "normalized": _spectrum(normalized),
            "plain_after_cuts": _spectrum(severed),
        }
    )
    members = pd.DataFrame({"vertex": graph.names, "part": labels + 1})
    groupings = {"The first split": halves, f"{parts} parts": labels}
    titled = {"Plain Laplacian": plain, "Normalized Laplacian": normalized}
    return Result(
        values=graph.counts
        | {
            "fiedler_value": spectra["plain"][1],
            "zeros": (spectra["plain"] == 0).sum(),
            "zeros_after_cuts": (spectra["plain_after_cuts"] == 0).sum(),
            "largest_row_sum": np.abs(plain.sum(axis=1)).max(),
            "formula_gap": np.abs(normalized - from_adjacency).max().round(12),
            "sizes": sizes(labels),
            "modularity": partitions.modularity(graph.adjacency, labels),
        },
        tables={
            "spectra": Table(spectra.head(12), "The smallest eigenvalues of the Laplacians.", row_level=False),
            "eigenvalues": Table(spectra, "All eigenvalues of the Laplacians.", shown=False, row_level=False),
            "vertices": Table(members, "The part of each vertex.", shown=False, row_level=True),
        },
        figures=matrices("matrices", graph, titled, "The two Laplacians.")
        | drawings("parts", graph, layout(graph, rng), groupings, "Splits by the sign of the Fiedler vector."),
        checks=graph.checks,
    )


def modularity_search(
    data: pd.DataFrame,
    rng: np.random.Generator,
    *,
    source: str,
    target: str,
    strength: str | None = None,
    steps: int = 2000,
    temperature: float = 0.3,
) -> Result:
    """Improve one community against the rest of an undirected graph, by greedy and by Metropolis moves of a vertex.

    Both start from the vertex of highest degree alone, and from the Fiedler split. It takes up to 2,000 vertices.

    source: The column with one end of each edge.
    target: The column with the other end.
    strength: A column of numbers that are larger for closer ties.
    steps: The number of moves that Metropolis proposes, up to a million.
    temperature: The loss that is accepted with chance 1/e, in edges: one edge in m is worth 1/m of modularity.
    """
    if temperature <= 0 or not 1 <= steps <= _MOST_STEPS:
        raise StudyError(f"The temperature must be positive, and the steps from 1 to {_MOST_STEPS:,}.")
    graph = read_graph(data, source, target, strength, about="searches")
    require_at_most(graph.size, _MOST_VERTICES, "vertices", "This search")
    adjacency = graph.adjacency.toarray()
    matrix = partitions.modularity_matrix(adjacency)
    starts = {
        "One vertex": np.arange(graph.size) == adjacency.sum(axis=1).argmax(),
        "Fiedler split": partitions.fiedler_split(adjacency)[1],
    }
    with seeded(rng):
        louvain = np.array(graph.to_igraph().community_multilevel("strength").membership)
    figure, grid = figures.panels(2, height=2.7, sharey=True)
    rows, found = [], []
    for (start, inside), style in zip(starts.items(), ["-", "--"], strict=True):
        sides = np.where(inside, 1.0, -1.0)
        searches = {
            "Greedy": partitions.greedy_moves(matrix, sides),
            "Metropolis": partitions.metropolis_moves(matrix, sides, temperature / graph.edges.nnz, steps, rng),
        }
        for axes, (moves, search) in zip(grid, searches.items(), strict=True):
            axes.plot(search.path, style, label=start, marker="." if moves == "Greedy" else "")
            axes.set(title=moves, xlabel="Move" if moves == "Greedy" else "Proposal")
            axes.locator_params(axis="x", integer=True, nbins=5)
            rows.append((moves, start, search.path[0], search.path.max(), sizes(search.sides)))
            found.append(search.sides)
    grid[0].set_ylabel("Modularity")
    grid[0].legend(title="Start")
    frame = pd.DataFrame(rows, columns=["moves", "start", "at_start", "best", "sizes"])
    members = pd.DataFrame({"vertex": graph.names, "side": by_size(found[frame["best"].argmax()]) + 1})
    return Result(
        values=graph.counts
        | {f"{moves}.{start.replace(' ', '_')}".lower(): best for moves, start, _, best, _ in rows}
        | {"louvain": partitions.modularity(graph.adjacency, louvain), "louvain_communities": louvain.max() + 1},
        tables={
            "searches": Table(frame, "The modularity of each search's first and best split.", row_level=False),
            "vertices": Table(members, "The best split found.", shown=False, row_level=True),
        },
        figures={"paths": Figure(figure, "Modularity during the searches.", "Lines of modularity against the step.")},
        checks=graph.checks,
    )


def spanning_tree_clusters(data: pd.DataFrame, *, columns: list[str], k: int = 2, standardize: bool = True) -> Result:
    """Cluster up to 2,000 rows by deleting the longest edges of their minimum spanning tree.

    columns: Two or more numbers, between which distance is Euclidean. The first two are drawn.
    k: The number of clusters.
    standardize: Whether to divide each column by its standard deviation first.
    """
    if len(set(columns)) < max(len(columns), 2):
        raise StudyError("Name two or more different columns.", ("columns",))
    rows = numeric_rows(data, columns, least=3)
    require_at_most(len(rows), _MOST_VERTICES, "rows", "The spanning tree of all distances")
    if not 2 <= k < len(rows):
        raise StudyError(f"The rows can form 2 to {len(rows) - 1} clusters.", ("k",))
    points = rows.to_numpy(float)
    distances = pdist(points / points.std(axis=0, ddof=1) if standardize else points)
    positive = np.maximum(distances, np.finfo(float).tiny)  # a length of zero would mean no edge
    tree = minimum_spanning_tree(sparse.csr_array(squareform(positive))).tocoo()
    order = np.argsort(tree.data, kind="stable")
    ends, lengths = np.column_stack(tree.coords)[order], tree.data[order]
    kept = len(rows) - k
    labels = by_size(connected_components(sparse.coo_array((np.ones(kept), ends[:kept].T), tree.shape), False)[1])
    same = np.array_equal(labels, by_size(fcluster(linkage(distances, "single"), k, "maxclust")))
    finding = "The clusters equal those of single linkage." if same else "Edges of equal length tie at the cut."

    figure, axes = figures.canvas()
    axes.add_collection(LineCollection(list(points[ends[:kept], :2]), colors=figures.GREY, linewidths=0.6))
    axes.add_collection(LineCollection(list(points[ends[kept:], :2]), colors="black", linestyles="--"))
    for cluster in range(k):
        figures.points(axes, *points[labels == cluster, :2].T, marker=figures.MARKERS[cluster % len(figures.MARKERS)])
    axes.set(xlabel=label(data, columns[0]), ylabel=label(data, columns[1]))
    caption = f"The minimum spanning tree. Deleting what is dashed leaves clusters of {sizes(labels)} rows."
    members = pd.DataFrame({"row": data.index.get_indexer(rows.index), "cluster": labels + 1})
    return Result(
        values={
            "n": len(rows),
            "sizes": sizes(labels),
            "shortest_cut": lengths[kept],
            "longest_kept": lengths[kept - 1],
        },
        tables={"labels": Table(members, "The cluster of each row.", shown=False, row_level=True)},
        figures={"tree": Figure(figure, caption, "Points joined into a tree.", row_level=True)},
        checks=[
            rows_left_out(data, rows, "tree"),
            Check(
                "equals_single_linkage",
                same,
                finding,
                "The choice among them is arbitrary: try another k.",
                about="tree",
            ),
        ],
    )


def _spectrum(matrix: np.ndarray) -> np.ndarray:
    """The eigenvalues in rising order, cleared of round-off."""
    values = np.linalg.eigvalsh(matrix)
    return np.array([float(f"{value:.12g}") if value > _ZERO * values[-1] else 0.0 for value in values])
