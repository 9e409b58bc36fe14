"""The paths that the solvers take on two-variable programmes."""

from itertools import combinations, pairwise
from math import comb

import numpy as np
from matplotlib.axes import Axes
from scipy.optimize import linprog

from handbook.optimization.parts import claim, table
from restudy import Figure, Result, Table
from restudy.algorithms.optimization import paths
from restudy.reporting import figures

PROFIT, USE, STOCK = np.array([12.0, 10]), np.array([[1.0, 0], [0, 1], [1, 1]]), np.array([3.0, 4, 6])
UNDER_LOGARITHM = paths.Smooth(
    gradient=lambda x: np.array([x[0], 0]),
    g=lambda x: np.array([x[0] + x[1] - 4, x[1] - np.log(x[0]), -x[1]]),
    jacobian=lambda x: np.array([[1, 1], [-1 / x[0], 1], [0, -1]]),
    hessian=lambda x, prices: np.diag([1 + prices[1] / x[0] ** 2, 0]),
)


def polygon(axes: Axes, A: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Shade Ax ≤ b, x ≥ 0, and return its vertices."""
    solutions = paths.basic_solutions(np.hstack([A, np.eye(len(b))]), b).values()
    corners = np.array([x[:2] for x in solutions if x.min() > -1e-9])
    corners = corners[np.argsort(np.arctan2(*(corners - corners.mean(axis=0)).T))]
    axes.fill(*corners.T, color=figures.LIGHT, alpha=0.5)
    axes.set(xlabel="x1", ylabel="x2")
    return corners


def under_logarithm(axes: Axes) -> None:
    x = np.linspace(1, 4, 200)
    axes.fill_between(x, np.minimum(np.log(x), 4 - x), color=figures.LIGHT, alpha=0.5)
    axes.set(xlabel="x1", ylabel="x2")


def _vertices(walk: np.ndarray) -> Figure:
    figure, axes = figures.canvas(width=4.4)
    for corner in polygon(axes, USE, STOCK):
        axes.plot(*corner, "k.")
        axes.annotate(f"{PROFIT @ corner:g}", corner, xytext=(5, 5), textcoords="offset points")
    for level in (40, 50, 66):
        axes.axline((level / 12, 0), slope=-1.2, color=figures.GREY, linestyle="--", linewidth=0.7)
    for here, there in pairwise(walk):
        axes.annotate("", there, here, arrowprops={"arrowstyle": "->", "color": figures.ORANGE, "linewidth": 2})
    axes.set(xlim=(-0.3, 4.5), ylim=(-0.3, 4.8))
    caption = "The profit at every vertex, lines of profit 40, 50 and 66, and the simplex path."
    return Figure(figure, caption, "A pentagon with arrows along two of its edges.")


def _interior() -> tuple[Figure, list[np.ndarray]]:
    A, b = np.vstack([USE, -np.eye(2)]), np.r_[STOCK, 0, 0]
    linear = paths.Smooth(lambda _: -PROFIT, lambda x: A @ x - b, lambda _: A, lambda *_: np.zeros((2, 2)))
    figure, grid = figures.panels(2, height=2.7)
    polygon(grid[0], USE, STOCK)
    under_logarithm(grid[1])
    ends = []
    for axes, problem, start in zip(grid, [linear, UNDER_LOGARITHM], np.array([[0.5, 1], [3.2, 0.2]]), strict=True):
        iterates = paths.interior_point(problem, start)
        axes.plot(*paths.central_path(problem, start, np.geomspace(300, 1e-4, 50)).T, label="Central path")
        axes.plot(*iterates.T, ".--", linewidth=0.8, label="Newton iterates")
        ends.append(iterates[-1])
    grid[0].legend(loc="lower right")
    return Figure(figure, "A linear and a convex programme, solved from inside.", "Curves into a corner."), ends


def _duality() -> tuple[Table, float]:
    """Each primal and dual constraint with its slack and multiplier, and the dual's optimum."""
    primal, dual = linprog(-PROFIT, USE, STOCK), linprog(STOCK, -USE.T, -PROFIT)
    gains = [primal.fun - linprog(-PROFIT, USE, STOCK + unit).fun for unit in np.eye(3)]
    names = ["x1 ≤ 3", "x2 ≤ 4", "x1 + x2 ≤ 6", "y1 + y3 ≥ 12", "y2 + y3 ≥ 10"]
    slack, multiplier = np.r_[primal.slack, dual.slack] + 0, np.r_[dual.x, primal.x] + 0
    rows = zip(names, slack, multiplier, slack * multiplier, [*gains, None, None], strict=True)
    columns = ["constraint", "slack", "multiplier", "product", "gain_from_one_more"]
    return table(rows, columns, "The primal and the dual, solved separately."), dual.fun


def linear_paths() -> Result:
    """Solve one programme by simplex, interior point and ellipsoids; list bases; and cut towards a parabola."""
    best, walk = linprog(-PROFIT, USE, STOCK).x, paths.simplex(PROFIT, USE, STOCK)[0]
    interior, (inside, curved) = _interior()
    duality, dual_optimum = _duality()

    centre, ellipsoids = paths.ellipsoid(PROFIT, USE, STOCK, radius=6, steps=70)
    shrinking, axes = figures.canvas(width=4.2, aspect="equal")
    polygon(axes, USE, STOCK)
    angles = np.linspace(0, 2 * np.pi, 100)
    for middle, shape in ellipsoids[:21:4]:
        axes.plot(*(middle[:, None] + np.linalg.cholesky(shape) @ [np.cos(angles), np.sin(angles)]), linewidth=0.8)

    solutions = paths.basic_solutions(np.array([[1, 0, 2, 1], [0, 1, 1, -1]]), np.array([4, 2]))
    bases = [(f"x{i + 1}, x{j + 1}", *x + 0, x.min() >= 0, x @ [3, 1, 9, 1]) for (i, j), x in solutions.items()]

    touch, tangents = np.array([0.0, 4.0]), []
    for _ in range(7):
        cut = linprog([-2.6, 1], np.column_stack([2 * touch, -np.ones(len(touch))]), touch**2, bounds=(None, None))
        tangents.append((len(touch), cut.x[0], -cut.fun, -cut.fun - 1.3**2))
        touch = np.append(touch, cut.x[0])
    A = np.vstack([np.repeat(np.eye(2), 3, axis=1), np.tile(np.eye(3), 2)])
    return Result(
        values={
            "dual": dual_optimum,
            "ellipsoid": PROFIT @ centre,
            "best_basis": min(row[-1] for row in bases if row[-2]),
            "bases_of_30": comb(30, 15),
        },
        tables={
            "walk": table(
                [(k, *x, PROFIT @ x) for k, x in enumerate(walk)], ["pivot", "x1", "x2", "profit"], "The path."
            ),
            "bases": table(bases, ["basis", "x1", "x2", "x3", "x4", "feasible", "cost"], "Every basic solution."),
            "duality": duality,
            "tangents": table(
                tangents, ["tangents", "x", "bound", "excess"], "The LP's optimum as tangents are added."
            ),
            "minors": _minors(A),
        },
        figures={
            "vertices": _vertices(walk),
            "interior": interior,
            "ellipsoids": Figure(shrinking, "Every fourth of the first ellipsoids.", "Ellipses closing on a vertex."),
        },
        checks=[
            claim("solvers_agree", np.allclose([walk[-1], inside, centre], best, atol=0.01), "All three match HiGHS"),
            claim("curved", np.allclose(curved, [1, 0], atol=1e-6), "The convex path ends at (1, 0)"),
        ],
    )


def _minors(A: np.ndarray) -> Table:
    counts = []
    for size in range(1, len(A) + 1):
        rows, columns = (list(combinations(range(n), size)) for n in A.shape)
        minors = np.linalg.det([A[np.ix_(i, j)] for i in rows for j in columns]).round()
        counts.append((size, *((minors == value).sum() for value in (-1, 0, 1)), (abs(minors) > 1).sum()))
    return table(counts, ["size", "minus_one", "zero", "one", "other"], "Determinants of all square submatrices.")


def integer_paths() -> Result:
    """Solve one integer programme by branch and bound, and by Gomory's cuts."""
    c, A, b = np.array([8.0, 5]), np.array([[9.0, 8], [7, 3]]), np.array([38.0, 16])
    optimum, nodes = -linprog(-c, A, b, integrality=1).fun, paths.branch_and_bound(c, A, b)
    tree, axes = figures.canvas(height=2.8)
    places: list[tuple[float, int]] = []
    for order, node in enumerate(nodes):
        across, depth = (0.0, 0) if node.parent is None else places[node.parent]
        if node.parent is not None:
            across, depth = across + (1 if "≥" in node.branch else -1), depth - 1
            axes.plot(*np.transpose([places[node.parent], (across, depth)]), color=figures.GREY)
        places.append((across, depth))
        bound = "" if np.isnan(node.bound) else f"{node.bound:.2f}, "
        box = {"boxstyle": "round", "facecolor": figures.LIGHT if "incumbent" in node.fate else "white"}
        axes.text(across, depth, f"{order + 1}. {node.branch}\n{bound}{node.fate}", ha="center", va="center", bbox=box)
    axes.margins(0.2, 0.1)
    axes.set_axis_off()

    optima, cut_A, cut_b = paths.gomory_cuts(c, A, b)
    added = ["none", *(f"{i:g} x1 + {j:g} x2 ≤ {k:g}" for (i, j), k in zip(cut_A[2:], cut_b[2:], strict=True))]
    cuts = zip(added, *optima.round(9).T + 0, optima @ c, strict=True)
    agree = np.allclose([nodes[-1].incumbent, optima[-1] @ c], optimum)
    return Result(
        values={"optimum": optimum, "relaxation": nodes[0].bound, "nodes": len(nodes), "cuts": len(optima) - 1},
        tables={"cuts": table(cuts, ["cut_added", "x1", "x2", "bound"], "The relaxation after each cut.")},
        figures={"tree": Figure(tree, "Nodes in the order searched, with their bounds.", "A binary search tree.")},
        checks=[claim("solvers_agree", agree, "Branching and cutting both reach the optimum of HiGHS")],
    )
