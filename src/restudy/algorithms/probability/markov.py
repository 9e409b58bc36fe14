"""Finite Markov chains. A transition matrix is column-stochastic: entry (i, j) is the chance of moving from j to i."""

import math
from bisect import bisect_right
from dataclasses import dataclass

import networkx as nx
import numpy as np

_MOST_SQUARINGS = 100


@dataclass(frozen=True)
class Structure:
    """What follows from which moves are possible. A closed class is a set of connected states that is never left."""

    closed_classes: int
    transient_states: int
    periodic: bool
    disconnected: bool

    @property
    def faults(self) -> list[str]:
        """Why the chain is not ergodic, or nothing if it is."""
        found = {"cyclic": self.periodic, "absorbing": self.transient_states > 0, "disconnected": self.disconnected}
        return [fault for fault, present in found.items() if present]


def structure(transitions: np.ndarray) -> Structure:
    graph = nx.from_numpy_array(transitions.T > 0, create_using=nx.DiGraph)
    closed = list(nx.attracting_components(graph))
    return Structure(
        closed_classes=len(closed),
        transient_states=len(graph) - sum(map(len, closed)),
        periodic=not all(nx.is_aperiodic(graph.subgraph(states)) for states in closed),
        disconnected=not nx.is_weakly_connected(graph),
    )


def first_positive_power(transitions: np.ndarray) -> int | None:
    """The least t for which every entry of P^t is positive. By Wielandt's bound it is (n - 1)² + 1 at most, or none."""
    possible = far = np.sign(transitions)  # signs, so that no small probability underflows
    for _ in range(math.ceil(math.log2((len(possible) - 1) ** 2 + 1))):
        far = np.sign(far @ far)
    if not far.all():
        return None
    power, reached = 1, possible
    while not reached.all():
        power, reached = power + 1, np.sign(possible @ reached)
    return power


def stationary_by_solving(transitions: np.ndarray) -> np.ndarray:
    """Solve Pq = q, with one redundant equation replaced by sum(q) = 1. The chain must have one closed class."""
    equations = transitions - np.diag(np.diag(transitions))
    equations -= np.diag(equations.sum(axis=0))  # P - I, without the cancellation in p - 1 where p is near 1
    equations[-1] = 1
    return np.linalg.solve(equations, np.eye(len(equations))[-1]).clip(0)


def stationary_by_squaring(transitions: np.ndarray) -> np.ndarray:
    """Square the matrix until its columns, one for each start, agree. NaN if they never do."""
    power = transitions
    for _ in range(_MOST_SQUARINGS):
        if np.ptp(power, axis=1).max() < 1e-13:
            return power[:, 0]
        power = power @ power
        power /= power.sum(axis=0)  # squaring would otherwise double the rounding error each time
    return np.full(len(power), np.nan)


def stationary_by_eigenvector(transitions: np.ndarray) -> np.ndarray:
    """The eigenvector of eigenvalue 1, scaled to sum to 1. The chain must have one closed class."""
    eigenvalues, eigenvectors = np.linalg.eig(transitions)
    vector = np.abs(eigenvectors[:, np.abs(eigenvalues - 1).argmin()])
    return vector / vector.sum()


def eigenvalue_moduli(transitions: np.ndarray) -> np.ndarray:
    """From the largest, which is 1, downwards."""
    return np.sort(np.abs(np.linalg.eigvals(transitions)))[::-1].round(12)


def propagate(transitions: np.ndarray, start: np.ndarray, steps: int) -> np.ndarray:
    """The distribution after 0, 1, ..., `steps` steps. `start` may hold several distributions, as columns."""
    history = [start]
    for _ in range(steps):
        history.append(transitions @ history[-1])
    return np.array(history)


def distances_from(stationary: np.ndarray, transitions: np.ndarray, steps: int) -> np.ndarray:
    """The total variation distance from `stationary`, with a row for each step and a column for each starting state."""
    history = propagate(transitions, np.eye(len(transitions)), steps)
    return np.abs(history - stationary[:, None]).sum(axis=1) / 2


def imbalance(transitions: np.ndarray, stationary: np.ndarray) -> float:
    """The largest difference between the flows from j to i and from i to j. Detailed balance makes it zero."""
    flows = transitions * stationary
    return round(float(np.abs(flows - flows.T).max()), 12)


def walk(transitions: np.ndarray, start: int, steps: int, rng: np.random.Generator) -> np.ndarray:
    """The states that one walker visits after leaving `start`."""
    cumulative = transitions.cumsum(axis=0)
    thresholds = (cumulative / cumulative[-1]).T.tolist()
    path = [start]
    for uniform in rng.random(steps).tolist():
        path.append(bisect_right(thresholds[path[-1]], uniform))
    return np.array(path[1:])
