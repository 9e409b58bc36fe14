"""Fits that take in one column at a time."""

import numpy as np
import pandas as pd

from restudy.algorithms.sparse import pursuit
from restudy.algorithms.sparse.paths import standardize
from restudy.analyses.checks import rows_left_out
from restudy.analyses.linear_models.features import draw_paths, feature_matrix
from restudy.columns import label
from restudy.errors import StudyError, TooLittleData, listing
from restudy.reporting import figures
from restudy.result import Check, Figure, Result, Table

_MOST_STEPS = 500


def least_angle_regression(data: pd.DataFrame, *, outcome: str, predictors: list[str]) -> Result:
    """Trace the lasso's exact path from zero to least squares, and list the order in which the columns enter.

    The columns are standardized. A column leaves when its slope reaches zero. The path ends after 500 steps at most.
    """
    from sklearn.linear_model import lars_path

    rows, names, x, y = feature_matrix(data, outcome, predictors)
    (z, _, _), (target, _, spread) = standardize(x), standardize(y)
    _, _, slopes = lars_path(z, target, method="lasso", max_iter=_MOST_STEPS)
    slopes[np.abs(slopes) < 1e-12] = 0
    size = spread * np.abs(slopes).sum(axis=0)
    active = (slopes[:, :-1] != 0) | (slopes[:, 1:] != 0)  # between each knot and the next
    changes = np.diff(active.astype(int), axis=1, prepend=0)
    events = pd.DataFrame(
        [
            (knot + 1, names[column], "enters" if changes[column, knot] > 0 else "leaves", size[knot])
            for knot, column in np.argwhere(changes.T)
        ],
        columns=["step", "term", "event", "sum_of_absolute_slopes"],
    )
    figure, axes = figures.canvas(height=3.4)
    draw_paths(axes, size, spread * slopes, names, marker=".")
    axes.set(xlabel="Sum of absolute slopes", ylabel="Slope per SD")
    figure.legend(loc="outside right upper")
    gap = np.abs((target - z @ slopes[:, -1]) @ z).max() / len(y)
    finding = f"The path {'ends at' if gap < 1e-6 else 'stops short of'} the least-squares fit."
    remedy = "Use fewer columns, and none that repeats others."
    caption = f"The path of the slopes for {label(data, outcome)}, straight between its knots."
    path = pd.DataFrame(spread * slopes.T, columns=names)
    return Result(
        values={"n": len(y), "steps": len(size) - 1, "order": listing(events.term.unique())},
        tables={
            "events": Table(events, "The changes in the set of columns, in order.", row_level=False),
            "path": Table(path, "The slopes at each knot.", shown=False, row_level=False),
        },
        figures={"path": Figure(figure, caption, "Broken lines that fan out from zero.")},
        checks=[rows_left_out(data, rows, "events"), Check("converged", gap < 1e-6, finding, remedy, gap, "path")],
    )


def matching_pursuit(
    data: pd.DataFrame, *, outcome: str, predictors: list[str], steps: int = 5, penalty: float = 0, centre: bool = True
) -> Result:
    """Choose columns greedily by matching pursuit and by its orthogonal form, and list the steps of each.

    Columns are compared at equal length, and the coefficients are in their own units.

    steps: The most steps to take, up to 500.
    penalty: The s in ‖r - xγ‖² + s |γ|, which shrinks each step of the plain form. The orthogonal form has none.
    centre: Subtract the means first, which fits an intercept.
    """
    if not 1 <= steps <= _MOST_STEPS or penalty < 0:
        raise StudyError(f"It takes 1 to {_MOST_STEPS} steps, and a penalty that is not negative.")
    rows, names, x, y = feature_matrix(data, outcome, predictors)
    if centre:
        x, y = x - standardize(x)[1], y - y.mean()
    histories = {
        "plain": pursuit.matching_pursuit(x, y, steps, penalty),
        "orthogonal": pursuit.matching_pursuit(x, y, steps, refit=True),
    }
    if not histories["plain"]:
        raise TooLittleData("No column improves the fit by enough to pay the penalty.")
    values: dict[str, float | str] = {"n": len(y), "norm": float(np.linalg.norm(y))}
    tables = {}
    for form, history in histories.items():
        before = [np.zeros(len(names)), *(step.coefficients for step in history[:-1])]
        table = pd.DataFrame(
            {
                "step": range(1, len(history) + 1),
                "column": [names[step.column] for step in history],
                "change": [(step.coefficients - old)[step.column] for step, old in zip(history, before, strict=True)],
                "coefficient": [step.coefficients[step.column] for step in history],
                "residual_norm": [step.residual_norm for step in history],
            }
        )
        tables[form] = Table(table, f"The steps of {form} matching pursuit.", row_level=False)
        values |= {f"{form}.support": listing(table.column.unique())}
        values |= {f"{form}.norm_{count}": step.residual_norm for count, step in enumerate(history, 1)}
    final = pd.DataFrame({form: history[-1].coefficients for form, history in histories.items()}, index=names)
    chosen = final[(final != 0).any(axis=1)].rename_axis("column")
    tables["coefficients"] = Table(chosen, "The final coefficients of the columns that either chose.", row_level=False)
    return Result(values=values, tables=tables, checks=[rows_left_out(data, rows, "plain")])
