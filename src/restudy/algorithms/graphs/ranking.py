"""Scores of vertices by power iteration. Entry (i, j) of an adjacency matrix is the link from i to j."""

from bisect import bisect
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import sparse

TOLERANCE = 1e-12
MOST_STEPS = 10_000


class Scores(NamedTuple):
    scores: np.ndarray
    steps: int
    converged: bool


def power_iteration(step: Callable[[np.ndarray], np.ndarray], start: np.ndarray) -> Scores:
    """Apply `step` and rescale to a sum of one, until the vector stays put."""
    current = start / start.sum()
    for count in range(1, MOST_STEPS + 1):
        previous, current = current, step(current)
        current = current / current.sum()
        if np.abs(current - previous).sum() < TOLERANCE:
            return Scores(current, count, True)
    return Scores(current, MOST_STEPS, False)


def transitions(adjacency: sparse.csr_array) -> sparse.csr_array:
    """Each row as shares of its sum. The row of a dangling vertex, which links nowhere, stays zero."""
    totals = adjacency.sum(axis=1)
    return sparse.diags_array(1 / np.where(totals > 0, totals, 1)) @ adjacency


def damped_walk(adjacency: sparse.csr_array, teleport: float, landing: np.ndarray | None = None) -> Scores:
    """PageRank. Teleports, and all moves from dangling vertices, end by the chances `landing` (default: equal)."""
    size = adjacency.shape[0]
    jump = np.full(size, 1 / size) if landing is None else landing
    incoming = transitions(adjacency).T.tocsr()

    def step(ranks: np.ndarray) -> np.ndarray:
        by_link = (1 - teleport) * (incoming @ ranks)
        return by_link + (1 - by_link.sum()) * jump

    return power_iteration(step, jump)


def dense_pagerank(adjacency: sparse.csr_array, teleport: float) -> np.ndarray:
    """PageRank as the leading eigenvector of the full matrix of moves."""
    size = adjacency.shape[0]
    moves = transitions(adjacency).toarray()
    moves[moves.sum(axis=1) == 0] = 1 / size
    values, vectors = np.linalg.eig((1 - teleport) * moves.T + teleport / size)
    leading = vectors[:, values.real.argmax()].real
    return leading / leading.sum()


def random_surfer(adjacency: sparse.csr_array, teleport: float, steps: int, rng: np.random.Generator) -> np.ndarray:
    """The share of its steps that one simulated surfer spends at each vertex."""
    size = adjacency.shape[0]
    cumulative = adjacency.toarray().cumsum(axis=1).tolist()
    visits, page = [0] * size, 0
    for coin, choice in rng.random((steps, 2)).tolist():
        links = cumulative[page]
        jumps = coin < teleport or links[-1] == 0
        page = int(choice * size) if jumps else bisect(links, choice * links[-1])
        visits[page] += 1
    return np.array(visits) / steps


def eigenvector_centrality(adjacency: sparse.csr_array) -> Scores:
    """The leading eigenvector of Aᵀ, of length one. The graph must be strongly connected."""

    def step(scores: np.ndarray) -> np.ndarray:
        received = scores @ adjacency
        return scores + received / received.sum()  # keeping half in place stops a bipartite graph from oscillating

    found = power_iteration(step, np.ones(adjacency.shape[0]))
    return found._replace(scores=found.scores / np.linalg.norm(found.scores))


def hits(adjacency: sparse.csr_array) -> tuple[Scores, np.ndarray]:
    """Kleinberg's hub and authority scores, each summing to one, from an equal start."""
    hubs = power_iteration(lambda scores: adjacency @ (scores @ adjacency), np.ones(adjacency.shape[0]))
    authorities = hubs.scores @ adjacency
    return hubs, authorities / authorities.sum()
