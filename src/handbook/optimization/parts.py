"""Small pieces that the demonstrations share. None of their tables holds rows of anyone's data."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from restudy import Check, Table
from restudy.reporting import figures


def table(rows: Any, columns: list[str], caption: str) -> Table:
    return Table(pd.DataFrame(list(rows), columns=columns), caption, row_level=False)


def claim(name: str, holds: Any, finding: str) -> Check:
    """A statement that the chapter makes, tested on every build."""
    finding = f"{finding}." if holds else f"Expected, but not found: {finding}."
    return Check(name, bool(holds), finding, "Do not rely on this demonstration.")


def contours(
    axes: Axes, f: Callable[[np.ndarray], float], across: tuple[float, float], up: tuple[float, float]
) -> None:
    x, y = np.meshgrid(np.linspace(*across, 50), np.linspace(*up, 50))
    axes.contour(x, y, np.apply_along_axis(f, 0, np.array([x, y])), 12, colors=figures.GREY, linewidths=0.4)
    axes.set(xlabel="x1", ylabel="x2")


def solved(objective: Any, constraints: list[Any] | None = None) -> float:
    """Minimize with cvxpy, which leaves the solution in the variables."""
    import cvxpy as cp

    problem = cp.Problem(cp.Minimize(objective), constraints)
    problem.solve(solver=cp.CLARABEL)
    if problem.status != cp.OPTIMAL:
        raise ArithmeticError(f"The solver ended as {problem.status}.")
    return float(problem.value)
