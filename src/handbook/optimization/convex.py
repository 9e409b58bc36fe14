"""Convexity, convex programmes, their duals, and methods for objectives with kinks."""

import cvxpy as cp
import numpy as np
from scipy.optimize import minimize

from handbook.optimization.linear import UNDER_LOGARITHM, under_logarithm
from handbook.optimization.parts import claim, solved, table
from restudy import Figure, Result, Table
from restudy.algorithms.optimization import paths
from restudy.algorithms.optimization.descent import descend, frank_wolfe_metric
from restudy.reporting import figures


def _convexity(rng: np.random.Generator) -> Table:
    """Each function comes with the least eigenvalue of its Hessian, and as cvxpy would read it."""
    z, rows = cp.Variable(2), []
    functions = {
        "x1² + exp(x2) − x2": (
            lambda x, library=np: x[0] ** 2 + library.exp(x[1]) - x[1],
            lambda x: np.diag([2, np.exp(x[1])]),
        ),
        "(x1² − 1)² + x2²": (
            lambda x, library=np: (x[0] ** 2 - 1) ** 2 + x[1] ** 2,
            lambda x: np.diag([12 * x[0] ** 2 - 4, 2]),
        ),
    }
    a, b = rng.uniform(-2, 2, (2, 2, 500))
    for name, (f, hessian) in functions.items():
        below = (f((a + b) / 2) > (f(a) + f(b)) / 2).sum()
        least = np.linalg.eigvalsh([hessian(x) for x in a.T]).min()
        ends = {tuple(minimize(f, start).x.round(2)) for start in a.T[:20]}
        rows.append((name, below, least, f(z, cp).is_convex(), len(ends)))
    columns = ["function", "chords_below", "least_eigenvalue", "convex_by_rules", "minima_found"]
    return table(rows, columns, "Two functions, on 500 random chords and points and from 20 starts.")


def _lasso(rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray, float]:
    X = rng.normal(size=(60, 5))
    return X, X @ [2, -1, 0, 0, 0] + rng.normal(size=60), 0.3


def _fits(rng: np.random.Generator) -> Table:
    from sklearn.linear_model import Lasso
    from sklearn.svm import SVC

    X, y, penalty = _lasso(rng)
    w, intercept, side = cp.Variable(5), cp.Variable(), np.sign(y)
    squares = cp.sum_squares(X @ w - y) / (2 * len(y))
    hinge = cp.sum(cp.pos(1 - cp.multiply(side, X @ w + intercept)))
    models = {
        "Least squares": (squares, np.linalg.lstsq(X, y)[0]),
        "Lasso": (
            squares + penalty * cp.norm1(w),
            Lasso(penalty, fit_intercept=False, tol=1e-10, random_state=0).fit(X, y).coef_,
        ),
        "Linear SVM": (
            cp.sum_squares(w) / 2 + hinge,
            SVC(kernel="linear", tol=1e-8, random_state=0).fit(X, side).coef_[0],
        ),
    }
    rows = [(name, solved(objective), abs(w.value - library).max()) for name, (objective, library) in models.items()]
    return table(rows, ["model", "optimum", "largest_difference"], "Coefficients from cvxpy against a library's fit.")


def _location_error(rng: np.random.Generator) -> float:
    """Squared ranges are linear in the position p and in t = |p|², which is relaxed to t ≥ |p|²."""
    sensors, source = np.array([[0, 0], [10, 0], [0, 10], [10, 10], [5, -2]]), np.array([3, 6])
    ranges = np.linalg.norm(sensors - source, axis=1) + rng.normal(0, 0.1, 5)
    p, t = cp.Variable(2), cp.Variable()
    solved(cp.norm2(t - 2 * sensors @ p + (sensors**2).sum(axis=1) - ranges**2), [cp.sum_squares(p) <= t])
    return float(np.linalg.norm(p.value - source))


def _kkt(problem: paths.Smooth, x: np.ndarray, prices: np.ndarray) -> tuple[float, ...]:
    g, stationarity = problem.g(x), problem.gradient(x) + problem.jacobian(x).T @ prices
    return abs(stationarity).max(), max(0, g.max()), max(0, -prices.min()), abs(prices * g).max()


def convex_programmes(rng: np.random.Generator) -> Result:
    """Test convexity, solve a curved programme from several starts, and check its dual and KKT conditions."""
    x = cp.Variable(2)
    constraints = [cp.sum(x) <= 4, x[1] <= cp.log(x[0]), x[1] >= 0]
    optimum = solved(x[0] ** 2 / 2, constraints)
    prices = np.array([float(row.dual_value) for row in constraints])
    cap = paths.Smooth(
        lambda z: -2 * z, lambda z: np.r_[-1 - z, z - 2], lambda _: np.c_[[-1, 1]], lambda *_: -2 * np.eye(1)
    )
    residuals = [
        ("Convex, solver's answer", optimum, *_kkt(UNDER_LOGARITHM, x.value, prices)),
        ("−x² at x = −1", -1, *_kkt(cap, np.array([-1]), np.array([2, 0]))),
        ("−x² at x = 2", -4, *_kkt(cap, np.array([2]), np.array([0, 4]))),
    ]
    price = np.linspace(0.02, 3, 150)
    dual = price / 2 * (1 - np.log(price))
    bound = {"Dual function": dual, "Primal optimum": np.full(150, optimum)}

    region, axes = figures.canvas(width=4.6, height=2.6)
    under_logarithm(axes)
    runs = [paths.interior_point(UNDER_LOGARITHM, start) for start in np.array([[3.6, 0.2], [2.9, 0.9], [2, 0.1]])]
    for run in runs:
        axes.plot(*run.T, ".-", linewidth=0.8)
    notched, axes = figures.canvas(width=4.6, height=2.4)
    across = np.linspace(1, 4, 300)
    top = np.min([np.log(across), 4 - across, 9.5 + across**2 - 6 * across], axis=0)
    axes.fill_between(across, top, color=figures.LIGHT)
    axes.plot([2.3, 3.35], [0.78, 0.58], "o-", color=figures.ORANGE)
    axes.set(xlabel="x1", ylabel="x2")
    return Result(
        values={"optimum": optimum, "price": prices[1], "dual": dual.max(), "location_error": _location_error(rng)},
        tables={
            "convexity": _convexity(rng),
            "fits": _fits(rng),
            "kkt": table(
                residuals,
                ["point", "objective", "stationarity", "primal", "dual", "complementarity"],
                "Residuals of the KKT conditions.",
            ),
        },
        figures={
            "notched": Figure(notched, "A chord that leaves a region.", "A line across a notch in a shaded region."),
            "region": Figure(region, "The feasible set, and paths from three starts.", "Paths that meet in a corner."),
            "dual": figures.lines(price, bound, xlabel="Multiplier", ylabel="Value", caption="The dual's lower bound."),
        },
        checks=[
            claim(
                "starts", np.allclose([run[-1] for run in runs], x.value, atol=1e-4), "Every start reaches the optimum"
            ),
            claim("slater", UNDER_LOGARITHM.g(np.array([2, 0.3])).max() < 0, "(2, 0.3) is strictly feasible"),
        ],
    )


def kinked_objectives(rng: np.random.Generator) -> Result:
    """Minimize the lasso cost by subgradients, freely and within a ball, and learn a metric by Frank-Wolfe."""
    X, y, penalty = _lasso(rng)
    w = cp.Variable(5)
    objective = cp.sum_squares(X @ w - y) / (2 * len(y)) + penalty * cp.norm1(w)
    cases = {"Free": (np.asarray, []), "Within the unit ball": (_onto_ball, [cp.norm2(w) <= 1])}
    subgradient, grid = figures.panels(2, height=2.6, sharey=True)
    gaps = []
    for axes, (name, (project, constraints)) in zip(grid, cases.items(), strict=True):
        path = descend(
            lambda beta: X.T @ (X @ beta - y) / len(y) + penalty * np.sign(beta),
            np.zeros(5),
            lambda k, *_: 0.3 / np.sqrt(k),
            project=project,
        )
        cost = ((path @ X.T - y) ** 2).mean(axis=1) / 2 + penalty * abs(path).sum(axis=1)
        gap, steps = cost - solved(objective, constraints), np.arange(len(path)) + 1
        axes.loglog(steps, gap, linewidth=0.4, label="Current")
        axes.loglog(steps, np.minimum.accumulate(gap), label="Best so far")
        axes.set(title=name, xlabel="Iterate")
        gaps.append(gap.min())
    grid[0].set_ylabel("Cost above the solver's")
    grid[0].legend()

    close, far = rng.normal(size=(40, 3)) * [1, 2, 3], rng.normal(size=(20, 3)) * [1, 2, 3] + [4, 0, 0]
    whitened = far @ np.linalg.inv(np.linalg.cholesky(close.T @ close)).T
    metrics, M = frank_wolfe_metric(whitened, smoothing=0.005, steps=500), cp.Variable((3, 3), PSD=True)
    nearest = np.einsum("pi,tij,pj->tp", whitened, metrics, whitened).min(axis=1)
    best = -solved(-cp.min(cp.diag(whitened @ M @ whitened.T)), [cp.trace(M) == 3])
    progress = {"Frank-Wolfe": nearest, "Semidefinite programme": np.full(501, best)}
    valid = np.allclose(np.trace(metrics, axis1=1, axis2=2), 3) and np.linalg.eigvalsh(metrics).min() > -1e-9
    return Result(
        values={"free_gap": gaps[0], "ball_gap": gaps[1], "share_of_best": nearest[-1] / best},
        figures={
            "subgradient": Figure(subgradient, "Subgradient descent on a lasso cost.", "Jagged, falling lines."),
            "metric": figures.lines(
                range(501), progress, xlabel="Step", ylabel="Least squared distance", caption="The nearest far pair."
            ),
        },
        checks=[
            claim("in_ball", np.linalg.norm(path, axis=1).max() < 1 + 1e-9, "Every projected iterate is feasible"),
            claim("valid_metric", valid, "Every Frank-Wolfe iterate is semidefinite with trace 3"),
        ],
    )


def _onto_ball(x: np.ndarray) -> np.ndarray:
    return x / max(1, float(np.linalg.norm(x)))
