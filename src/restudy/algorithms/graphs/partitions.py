"""Scoring and searching the partitions of an undirected graph."""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components, laplacian

from restudy.algorithms.clustering.cuts import fiedler_vector


class Search(NamedTuple):
    sides: np.ndarray  # +1 inside the community and -1 outside, in the best state seen
    path: np.ndarray  # the modularity at the start and after each step


def modularity(adjacency: sparse.csr_array, labels: np.ndarray) -> float:
    """The share of edges inside communities, less the share that the degrees lead one to expect."""
    edges = adjacency.tocoo()
    total = edges.data.sum()
    inside = edges.data[labels[edges.row] == labels[edges.col]].sum() / total
    degree_shares = np.bincount(labels[edges.row], edges.data) / total
    return float(inside - degree_shares @ degree_shares)


def modularity_matrix(adjacency: np.ndarray) -> np.ndarray:
    """B / 4m, so that the modularity of a split s of +1 and -1 is the quadratic form in s."""
    degrees = adjacency.sum(axis=1)
    return (adjacency - np.outer(degrees, degrees) / degrees.sum()) / (2 * degrees.sum())


def greedy_moves(matrix: np.ndarray, start: np.ndarray) -> Search:
    """Move the vertex whose change of side gains most, until none gains. Neither side may be emptied."""
    sides = start.copy()
    path = [sides @ matrix @ sides]
    while True:
        gains = 4 * (matrix.diagonal() - sides * (matrix @ sides))
        gains[sides * sides.sum() == 2 - len(sides)] = -np.inf  # the last vertex of its side
        if gains.max() < 1e-12:
            return Search(sides, np.array(path))
        sides[gains.argmax()] *= -1
        path.append(path[-1] + gains.max())


def metropolis_moves(
    matrix: np.ndarray, start: np.ndarray, temperature: float, steps: int, rng: np.random.Generator
) -> Search:
    """Propose a random vertex, and move it with chance min(1, exp(gain / temperature))."""
    sides, best = start.copy(), start.copy()
    score = record = sides @ matrix @ sides
    path = [score]
    for vertex, allowance in zip(
        rng.integers(len(sides), size=steps), rng.exponential(temperature, steps), strict=True
    ):
        gain = 4 * (matrix[vertex, vertex] - sides[vertex] * (matrix[vertex] @ sides))
        if gain > -allowance:
            sides[vertex] *= -1
            score += gain
        if score > record:
            best, record = sides.copy(), score
        path.append(score)
    return Search(best, np.array(path))


def fiedler_split(adjacency: np.ndarray) -> tuple[float, np.ndarray]:
    """The Laplacian's second eigenvalue, and where its vector is positive. A graph in pieces gives up its largest."""
    count, pieces = connected_components(sparse.csr_array(adjacency), directed=False)
    if count > 1:
        return 0.0, pieces == np.bincount(pieces).argmax()
    vector = fiedler_vector(adjacency)
    return float(vector @ laplacian(adjacency) @ vector), vector > 1e-12


def recursive_bisection(adjacency: np.ndarray, parts: int) -> np.ndarray:
    """Split the part with the smallest second eigenvalue, until there are `parts`. Returns the labels."""
    labels = np.zeros(len(adjacency), int)
    offers: list[tuple[float, np.ndarray, np.ndarray]] = []
    fresh = [np.arange(len(adjacency))]
    for label in range(1, parts):
        for members in fresh:
            if len(members) > 1:
                value, side = fiedler_split(adjacency[np.ix_(members, members)])
                offers.append((value, members[side], members[~side]))
        offers.sort(key=lambda offer: offer[0])
        _, moved, kept = offers.pop(0)
        labels[moved] = label
        fresh = [moved, kept]
    return labels
