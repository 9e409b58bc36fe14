"""Spectral clustering by repeated two-way cuts of a graph."""

from typing import Literal, NamedTuple

import numpy as np
from scipy.linalg import eigh
from scipy.sparse.csgraph import connected_components

Volume = Literal["edges", "degrees"]  # a part's volume: the edges that touch it, or the sum of its degrees


class Cut(NamedTuple):
    cost: float
    part: np.ndarray
    rest: np.ndarray


def neighbour_graph(distances: np.ndarray, neighbours: int) -> np.ndarray:
    """Join each row to its nearest rows: any affinity that falls with distance, thresholded row by row."""
    limits = np.partition(distances, neighbours, axis=1)[:, [neighbours]]
    near = (distances <= limits) & ~np.eye(len(distances), dtype=bool)
    return (near | near.T).astype(float)


def fiedler_vector(adjacency: np.ndarray) -> np.ndarray:
    """The eigenvector of the Laplacian D - A with the second smallest eigenvalue, its first entry negative."""
    vector = eigh(np.diag(adjacency.sum(axis=1)) - adjacency, subset_by_index=[1, 1])[1][:, 0]
    return -vector if vector[0] > 0 else vector


def sweep(adjacency: np.ndarray, order: np.ndarray, volume: Volume = "edges") -> np.ndarray:
    """The normalized cut between the first 1, 2, ..., n - 1 vertices of `order` and the rest."""
    ordered = adjacency[np.ix_(order, order)]
    degrees = ordered.sum(axis=1).cumsum()[:-1]
    crossing = degrees - 2 * np.tril(ordered).sum(axis=1).cumsum()[:-1]
    volumes = np.array([degrees, ordered.sum() - degrees])
    if volume == "edges":
        volumes = (volumes + crossing) / 2
    return (crossing / volumes).sum(axis=0)


def best_cut(adjacency: np.ndarray, members: np.ndarray) -> Cut:
    """The best cut of the members' subgraph along its Fiedler vector. One in pieces gives up its largest for free."""
    if len(members) < 2:
        return Cut(np.inf, members, members[:0])
    inner = adjacency[np.ix_(members, members)]
    count, pieces = connected_components(inner, directed=False)
    if count > 1:
        largest = pieces == np.bincount(pieces).argmax()
        return Cut(0.0, members[largest], members[~largest])
    order = np.argsort(fiedler_vector(inner))
    costs = sweep(inner, order)
    return Cut(costs.min(), *np.split(members[order], [costs.argmin() + 1]))


def recursive_cuts(adjacency: np.ndarray, k: int) -> tuple[np.ndarray, list[Cut]]:
    """Cut the part that is cheapest to cut until there are k. Returns the labels and the cuts in order."""
    labels, made = np.zeros(len(adjacency), int), []
    offers = [best_cut(adjacency, np.arange(len(adjacency)))]
    for label in range(1, k):
        offers.sort(key=lambda offer: offer.cost)
        made.append(cut := offers.pop(0))
        labels[cut.rest] = label
        if label < k - 1:
            offers += [best_cut(adjacency, cut.part), best_cut(adjacency, cut.rest)]
    return labels, made
