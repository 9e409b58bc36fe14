"""Teaching versions of the solvers, which keep every step. They suit small, well-scaled problems.

Unless a function says otherwise, it maximizes c·x subject to Ax ≤ b and x ≥ 0.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy.optimize import linprog

TOLERANCE = 1e-9


def basic_solutions(A: np.ndarray, b: np.ndarray) -> dict[tuple[int, ...], np.ndarray]:
    """The solution of Ax = b on each set of independent columns, feasible or not."""
    solutions = {}
    for basis in combinations(range(A.shape[1]), len(b)):
        if np.linalg.matrix_rank(A[:, basis]) == len(b):
            solutions[basis] = np.zeros(A.shape[1])
            solutions[basis][list(basis)] = np.linalg.solve(A[:, basis], b)
    return solutions


def simplex(c: np.ndarray, A: np.ndarray, b: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The vertices visited from the origin (so b ≥ 0), and the last tableau. Bland's rule rules out cycling."""
    m, n = A.shape
    tableau = np.block([[A, np.eye(m), b[:, None]], [-c, np.zeros(m + 1)]])
    basis, path = list(range(n, n + m)), [np.zeros(n)]
    while (improving := np.flatnonzero(tableau[-1, :-1] < -TOLERANCE)).size:
        entering = improving[0]
        blocking = np.flatnonzero(tableau[:m, entering] > TOLERANCE)
        if not blocking.size:
            raise ValueError("The programme is unbounded.")
        leaving = min(blocking, key=lambda row: (round(tableau[row, -1] / tableau[row, entering], 9), basis[row]))
        pivot_row = tableau[leaving] / tableau[leaving, entering]
        tableau -= np.outer(tableau[:, entering], pivot_row)
        tableau[leaving], basis[leaving] = pivot_row, entering
        vertex = np.zeros(n + m)
        vertex[basis] = tableau[:m, -1]
        path.append(vertex[:n])
    return np.array(path), tableau


@dataclass(frozen=True)
class Smooth:
    """Minimize a convex f subject to g(x) ≤ 0. `hessian` is the Lagrangian's, given x and the multipliers."""

    gradient: Callable[[np.ndarray], np.ndarray]
    g: Callable[[np.ndarray], np.ndarray]
    jacobian: Callable[[np.ndarray], np.ndarray]
    hessian: Callable[[np.ndarray, np.ndarray], np.ndarray]


def _newton_step(problem: Smooth, x: np.ndarray, prices: np.ndarray, target: float) -> tuple[np.ndarray, np.ndarray]:
    """Towards stationarity and slack times multiplier = target, halved until both stay well above zero."""
    slack, jacobian = -problem.g(x), problem.jacobian(x)
    system = np.block([[problem.hessian(x, prices), jacobian.T], [-prices[:, None] * jacobian, np.diag(slack)]])
    residual = np.r_[problem.gradient(x) + jacobian.T @ prices, prices * slack - target]
    move, change = np.split(np.linalg.solve(system, -residual), [len(x)])
    with np.errstate(invalid="ignore"):
        while not (np.all(-problem.g(x + move) > 0.05 * slack) and np.all(prices + change > 0.05 * prices)):
            move, change = move / 2, change / 2
    return x + move, prices + change


def interior_point(problem: Smooth, start: np.ndarray, shrink: float = 0.3) -> np.ndarray:
    """Primal-dual iterates from a strictly feasible start, each aiming at `shrink` times the mean product."""
    path, prices = [start], 1 / -problem.g(start)
    while (product := np.mean(-problem.g(path[-1]) * prices)) > TOLERANCE and len(path) < 200:
        x, prices = _newton_step(problem, path[-1], prices, shrink * product)
        path.append(x)
    return np.array(path)


def central_path(problem: Smooth, start: np.ndarray, targets: np.ndarray) -> np.ndarray:
    x, prices, path = start, targets[0] / -problem.g(start), []
    for target in targets:
        for _ in range(8):
            x, prices = _newton_step(problem, x, prices, target)
        path.append(x)
    return np.array(path)


def ellipsoid(
    c: np.ndarray, A: np.ndarray, b: np.ndarray, radius: float, steps: int
) -> tuple[np.ndarray, list[tuple[np.ndarray, np.ndarray]]]:
    """The best feasible centre, and each centre and shape matrix, from a ball that holds the optimum."""
    n = len(c)
    A, b = np.vstack([A, -np.eye(n)]), np.r_[b, np.zeros(n)]
    centre, shape, history, feasible = np.zeros(n), radius**2 * np.eye(n), [], []
    for _ in range(steps):
        history.append((centre, shape))
        excess = A @ centre - b
        if excess.max() <= 0:
            feasible.append(centre)
        cut = A[excess.argmax()] if excess.max() > 0 else -c
        axis = shape @ cut / np.sqrt(cut @ shape @ cut)
        centre = centre - axis / (n + 1)
        shape = n**2 / (n**2 - 1) * (shape - 2 / (n + 1) * np.outer(axis, axis))
    return max(feasible, key=lambda x: c @ x), history


@dataclass(frozen=True)
class Node:
    parent: int | None
    branch: str
    bound: float
    fate: str
    incumbent: float


def branch_and_bound(c: np.ndarray, A: np.ndarray, b: np.ndarray) -> list[Node]:
    """Depth-first search for the best whole x in a bounded region. The last node's incumbent is the optimum."""
    nodes: list[Node] = []
    incumbent = -np.inf
    stack: list[tuple[int | None, str, np.ndarray]] = [(None, "root", np.tile([0, np.inf], (len(c), 1)))]
    while stack:
        parent, branch, box = stack.pop()
        relaxed = linprog(-c, A, b, bounds=box)
        bound = -relaxed.fun if relaxed.success else np.nan
        if not relaxed.success:
            fate = "infeasible"
        elif bound <= incumbent + TOLERANCE:
            fate = "pruned"
        elif (distance := abs(relaxed.x - relaxed.x.round())).max() < 1e-7:
            fate, incumbent = "new incumbent", bound
        else:
            fate, j = "branched", distance.argmax()
            down, up = box.copy(), box.copy()
            down[j, 1], up[j, 0] = np.floor(relaxed.x[j]), np.ceil(relaxed.x[j])
            stack += [(len(nodes), f"x{j + 1} ≤ {down[j, 1]:g}", down), (len(nodes), f"x{j + 1} ≥ {up[j, 0]:g}", up)]
        nodes.append(Node(parent, branch, bound, fate, incumbent))
    return nodes


def gomory_cuts(c: np.ndarray, A: np.ndarray, b: np.ndarray, most: int = 50) -> tuple[np.ndarray, ...]:
    """The relaxed optimum before each cut and after the last, and A and b with the cuts. Both must be whole."""
    optima = []
    for _ in range(most):
        path, tableau = simplex(c, A, b)
        optima.append(path[-1])
        if np.allclose(path[-1], path[-1].round(), atol=1e-7, rtol=0):
            break
        fractions = tableau[:-1] - np.floor(tableau[:-1] + TOLERANCE)
        weights = fractions[fractions[:, -1].argmax(), len(c) : -1]
        A, b = np.vstack([A, np.floor(weights @ A + TOLERANCE)]), np.r_[b, np.floor(weights @ b + TOLERANCE)]
    return np.array(optima), A, b
