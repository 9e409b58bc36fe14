"""Gradient methods on functions whose minimum is known."""

from collections.abc import Iterator
from itertools import count

import numpy as np
from scipy.optimize import minimize, minimize_scalar, rosen, rosen_der, rosen_hess
from scipy.special import expit

from handbook.optimization.parts import claim, contours, table
from restudy import Figure, Result
from restudy.algorithms.optimization.descent import backtrack, descend, golden_section
from restudy.reporting import figures

HESSIAN, START = np.diag([1.0, 10.0]), np.array([9.0, 2.0])


def bowl(x: np.ndarray) -> float:
    return float(x @ HESSIAN @ x / 2)


def bowl_slope(x: np.ndarray) -> np.ndarray:
    return HESSIAN @ x


def fixed_steps() -> Result:
    """Descend a quadratic bowl with several steps, check the promised rates, and race Newton's method."""
    flattest, steepest = np.linalg.eigvalsh(HESSIAN)
    condition = steepest / flattest
    rules = {
        "Tiny, 0.005": 0.005,
        "1/L": 1 / steepest,
        "2/(L + m)": 2 / (steepest + flattest),
        "Too long, 0.205": 0.205,
        "Decreasing, 0.3/√k": lambda k, *_: 0.3 / np.sqrt(k),
    }
    runs = {name: descend(bowl_slope, START, rule, most=200) for name, rule in rules.items()}
    gaps = {name: np.array([bowl(x) for x in path]) for name, path in runs.items()}
    figure, (left, right) = figures.panels(2, height=3.1)
    contours(left, bowl, (-1, 10), (-3, 3))
    for position, name in enumerate(rules):
        right.semilogy(gaps[name], color=f"C{position}", label=name)
        if name in ("1/L", "2/(L + m)"):
            left.plot(*runs[name].T, ".-", color=f"C{position}", linewidth=0.8)
    k = np.arange(1, len(gaps["1/L"]))
    bound = steepest * START @ START / (2 * k)
    right.semilogy(k, bound, "k:", label="Bound for 1/L")
    right.set(xlabel="Step", ylabel="Objective gap")
    figure.legend(loc="outside upper center", ncols=3)
    errors, rate = np.linalg.norm(runs["2/(L + m)"], axis=1), (condition - 1) / (condition + 1)

    start = np.array([-1.2, 1.0])
    newton = minimize(rosen, start, method="trust-exact", jac=rosen_der, hess=rosen_hess, options={"gtol": 1e-3})
    plain = descend(rosen_der, start, 0.0015, most=30_000, tolerance=1e-3)
    race = [("Gradient descent", len(plain) - 1, rosen(plain[-1])), ("Newton, trust region", newton.nit, newton.fun)]
    ends = [(name, len(path) - 1, gaps[name][-1], np.linalg.norm(bowl_slope(path[-1]))) for name, path in runs.items()]
    return Result(
        values={"condition": condition, "rate": rate, "descent_steps": len(plain) - 1, "newton_steps": newton.nit},
        tables={
            "steps": table(ends, ["rule", "steps", "objective", "gradient_norm"], "After at most 200 steps."),
            "newton": table(
                race, ["method", "steps", "objective"], "Rosenbrock's valley, to a gradient norm of 0.001."
            ),
        },
        figures={"paths": Figure(figure, "Two paths, and the gap under five rules.", "A smooth path and a zigzag.")},
        checks=[
            claim("sublinear", (gaps["1/L"][1:] <= bound).all(), "With the step 1/L the gap stays below its bound"),
            claim("linear", (errors[1:] <= rate * errors[:-1] * 1.000001).all(), "The best step contracts at its rate"),
        ],
    )


def line_searches() -> Result:
    """Choose each step by formula, by golden section and by backtracking."""

    def brackets(x: np.ndarray, slope: np.ndarray) -> np.ndarray:
        return golden_section(lambda size: bowl(x - size * slope), 0, 1)

    rules = {
        "Exact": lambda _, x, slope: slope @ slope / (slope @ HESSIAN @ slope),
        "Golden section": lambda _, x, slope: brackets(x, slope)[-1].mean(),
        "Backtracking": lambda _, x, slope: backtrack(bowl, x, slope),
    }
    figure, (left, middle, right) = figures.panels(3, height=2.6)
    first = bowl_slope(START)
    left.hlines(range(10), *brackets(START, first)[:10].T, color="C1")
    left.set(xlabel="Bracket for the first step", ylabel="Round")
    for (name, rule), style in zip(rules.items(), ["-", "--", ":"], strict=True):
        path = descend(bowl_slope, START, rule, most=20)
        middle.plot([rule(0, x, bowl_slope(x)) for x in path[:-1]], style, label=name)
        right.semilogy([bowl(x) for x in path], style)
    middle.set(xlabel="Step", ylabel="Step size")
    right.set(xlabel="Step", ylabel="Objective")
    figure.legend(loc="outside upper center", ncols=3)
    exact, golden, _ = (rule(0, START, first) for rule in rules.values())
    library = minimize_scalar(lambda size: bowl(START - size * first), method="golden").x
    return Result(
        values={"exact": exact, "golden": golden},
        figures={"steps": Figure(figure, "Three line searches on the bowl.", "Brackets, step sizes and objectives.")},
        checks=[claim("agree", np.allclose([golden, library], exact), "Formula, golden section and SciPy agree")],
    )


def _updates(
    X: np.ndarray, y: np.ndarray, logistic: bool, subsets: Iterator[np.ndarray], step: float, budget: int = 6000
) -> tuple[np.ndarray, np.ndarray]:
    """Rows used and coefficients. It stops when the gradient, averaged over the last 200 rows or more, is small."""
    used, path = [0], [np.zeros(X.shape[1])]
    for rows in subsets:
        fitted = expit(X[rows] @ path[-1]) if logistic else X[rows] @ path[-1]
        path.append(path[-1] + step * X[rows].T @ (y[rows] - fitted) / len(rows))
        used.append(used[-1] + len(rows))
        window = -(-200 // len(rows))
        settled = len(path) > window and np.linalg.norm(path[-1] - path[-1 - window]) < 0.001 * step * window
        if settled or used[-1] >= budget:
            break
    return np.array(used), np.array(path)


def fitting_by_descent(rng: np.random.Generator) -> Result:
    """Fit a line by batch descent, and three models by one row, a few rows and all rows at a time."""
    n = 200
    x = rng.uniform(-2, 2, n)
    line, y = np.vander(x, 2, increasing=True), 3 + x + rng.normal(size=n)
    fits = descend(lambda beta: line.T @ (line @ beta - y) / n, np.zeros(2), 0.3)
    closed = np.linalg.lstsq(line, y)[0]
    lines, axes = figures.canvas(height=2.6)
    figures.points(axes, x, y, color=figures.LIGHT)
    for k in (0, 1, 2, 4, 8):
        axes.plot([-2, 2], fits[k, 0] + fits[k, 1] * np.array([-2, 2]), label=f"Step {k}")
    axes.axline((0, closed[0]), slope=closed[1], color="k", linestyle=":", label="Closed form")
    axes.set(xlabel="x", ylabel="y")
    lines.legend(loc="outside right upper")

    models = {
        "Linear": (line, y),
        "Quadratic": (np.vander(x, 3, increasing=True), y - x**2),
        "Logistic": (line, 1.0 * (rng.random(n) < expit(0.5 + 2 * x))),
    }
    schemes = {
        "One row, in turn": ((np.array([k % n]) for k in count()), 0.02),
        "One row, at random": ((rng.integers(n, size=1) for _ in count()), 0.02),
        "Ten rows, at random": ((rng.choice(n, 10, replace=False) for _ in count()), 0.1),
        "All rows": ((np.arange(n) for _ in count()), 0.3),
    }
    figure, grid = figures.panels(6, height=2.2)
    for (name, (X, outcome)), top, bottom in zip(models.items(), grid[:3], grid[3:], strict=True):
        for scheme, (subsets, step) in schemes.items():
            used, path = _updates(X, outcome, name == "Logistic", subsets, step)
            shown = np.unique(np.geomspace(1, len(used) - 1, 150).round().astype(int))
            score = path[shown] @ X.T
            loss = np.logaddexp(0, score) - outcome * score if name == "Logistic" else (outcome - score) ** 2
            top.plot(*path[[0, *shown], :2].T, linewidth=0.8, label=scheme if name == "Linear" else None)
            bottom.semilogx(used[shown], loss.mean(axis=1))
        top.set(title=name, xlabel="Intercept", ylabel="Coefficient of x")
        bottom.set(xlabel="Rows processed", ylabel="Mean loss")
    figure.legend(loc="outside upper center", ncols=2)
    return Result(
        values={"steps": len(fits) - 1, "intercept": fits[-1, 0], "slope": fits[-1, 1]},
        figures={
            "lines": Figure(lines, "Successive fits to simulated y = 3 + x + noise.", "Lines rising to the points."),
            "rows": Figure(figure, "Paths of the coefficients, and loss by rows processed.", "Noisy, fast descents."),
        },
        checks=[claim("closed_form", np.allclose(fits[-1], closed, atol=1e-4), "Descent ends at the closed form")],
    )
