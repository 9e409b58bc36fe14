"""Demonstrations for the chapter on generalized models."""

import numpy as np
import pandas as pd

from restudy import Check, Figure, Result, Table
from restudy.algorithms.regression import families
from restudy.algorithms.regression.glm import fit_glm
from restudy.algorithms.survival.risk_sets import RiskSets
from restudy.analyses.generalized.terms import DiscreteOutcome, require_finite
from restudy.columns import label, numeric_rows
from restudy.formula import Design, Formula
from restudy.reporting import figures
from restudy.reporting.numbers import number

_FAMILIES = {
    "normal": ("identity", families.GAUSSIAN),
    "binomial": ("logit", families.BINOMIAL),
    "Poisson": ("log", families.POISSON),
    "gamma": ("log", families.GAMMA),
}


def four_families(data: pd.DataFrame, *, predictors: list[str], responses: dict[str, str]) -> Result:
    """Fit a response of each family by one algorithm, and the normal one by least squares as well."""
    rows = numeric_rows(data, [*predictors, *responses.values()])
    x = Design(Formula.of(None, predictors), rows).matrix(rows)
    names, fits = ["Intercept", *(label(data, name) for name in predictors)], []
    for name, column in responses.items():
        link, family = _FAMILIES[name]
        fit = fit_glm(x, rows[column].to_numpy(float), family)
        require_finite(fit, names)
        fits.append([name, link, label(data, column), *fit.estimate])
    least_squares = np.linalg.lstsq(x, rows[responses["normal"]].to_numpy(float))[0]
    table = pd.DataFrame(fits, columns=["family", "link", "response", *names])
    slopes = table.set_index("family")[names]
    gap = np.abs(slopes.loc["normal"] / least_squares - 1).max()
    table.loc[len(table)] = ["least squares", "none", label(data, responses["normal"]), *least_squares]
    finding = f"The normal family {'reproduces' if gap < 1e-10 else 'misses'} least squares to ten digits."
    return Result(
        values={"difference": slopes.loc["normal"].iloc[-1], "ratio": np.exp(slopes.loc["gamma"].iloc[-1])},
        tables={"fits": Table(table, "Coefficients on each link's scale.", row_level=False)},
        checks=[Check("matches_least_squares", gap < 1e-10, finding, "Look for redundant predictors.", about="fits")],
    )


def logistic_descent(data: pd.DataFrame, *, outcome: str, x: str, steps: int = 3000) -> Result:
    """Descend the logistic loss in fixed steps, and compare where that leads with scikit-learn's unpenalized fit."""
    from sklearn.linear_model import LogisticRegression

    rows = numeric_rows(data, [x], [outcome])
    y = DiscreteOutcome.of(Formula.of(outcome, [x]), rows, "binomial").y
    centre, spread = rows[x].mean(), rows[x].std(ddof=0)
    design = np.column_stack([np.ones(len(y)), (rows[x] - centre) / spread])
    back = np.array([[1, -centre / spread], [0, 1 / spread]])

    def describe(name: str, beta: np.ndarray) -> list[object]:
        return [name, *back @ beta, -families.BINOMIAL.kernel(y, design @ beta).mean()]

    beta, path = np.zeros(2), []
    for step in range(1, steps + 1):
        gradient = (families.BINOMIAL.mean(design @ beta) - y) @ design / len(y)
        beta = beta - 4 * gradient  # on standardized columns the curvature is at most 1/4, so this never overshoots
        if step in (1, 10, 100, 1000, steps):
            path.append(describe(f"Step {step:,}", beta))
    library = LogisticRegression(alpha=0, fit_intercept=False, tol=1e-10).fit(design, y).coef_[0]
    table = pd.DataFrame([*path, describe("scikit-learn", library)], columns=["fit", "intercept", "slope", "mean_loss"])
    gap = np.abs(beta / library - 1).max()
    finding = f"Gradient descent {'matches' if gap < 1e-5 else 'misses'} the library to five digits."
    return Result(
        tables={"steps": Table(table, "Gradient descent on the logistic loss, from zero.", row_level=False)},
        checks=[Check("matches_library", gap < 1e-5, finding, "Take more steps.", gap, "steps")],
    )


def digit_confusions(rng: np.random.Generator, *, held_out: int = 600) -> Result:
    """Classify scikit-learn's handwritten digits by a multinomial logistic model of their 64 pixels."""
    from sklearn.datasets import load_digits
    from sklearn.linear_model import LogisticRegression

    pixels, digits = load_digits(return_X_y=True)
    test, train = np.split(rng.permutation(len(digits)), [held_out])
    model = LogisticRegression(max_iter=1000).fit(pixels[train] / 16, digits[train])
    counts = np.zeros((10, 10), int)
    np.add.at(counts, (digits[test], model.predict(pixels[test] / 16)), 1)
    figure, axes = figures.canvas(width=4.2, height=3.8)
    names = [str(digit) for digit in range(10)]
    figures.shade(axes, counts, names, names, cmap="Blues")
    for row, column in np.argwhere(counts):
        colour = "white" if counts[row, column] > counts.max() / 2 else "black"
        axes.text(column + 0.5, row + 0.5, number(counts[row, column]), ha="center", va="center", color=colour)
    axes.set(xlabel="Predicted digit", ylabel="True digit")
    caption = f"The confusion matrix of {held_out} held-out digits (Alpaydin and Kaynak's, from scikit-learn)."
    converged = model.n_iter_[0] < model.max_iter
    return Result(
        values={"accuracy": np.trace(counts) / held_out, "trained_on": len(train)},
        tables={"confusions": Table(pd.DataFrame(counts, columns=names), caption, shown=False, row_level=False)},
        figures={"confusions": Figure(figure, caption, "A ten by ten grid of counts, nearly all on the diagonal.")},
        checks=[Check("converged", converged, f"The fit {'converged' if converged else 'stopped early'}.", "Rescale.")],
    )


def censoring_bias(rng: np.random.Generator, *, patients: int = 5000, longest_follow_up: float = 60) -> Result:
    """Compare two simulated arms of known survival, with and without regard to censoring."""
    summaries = {}
    for arm, median in {"control": 12, "treated": 24}.items():
        survival = rng.exponential(median / np.log(2), patients)
        follow_up = rng.uniform(0, longest_follow_up, patients)
        time, died = np.minimum(survival, follow_up), survival <= follow_up
        sets = RiskSets(time, died)
        summaries[arm] = {
            "True mean": median / np.log(2),
            "Mean of all recorded times": time.mean(),
            "Mean of the deaths' times": time[died].mean(),
            "True median": median,
            "Kaplan-Meier median": sets.median(sets.survival()),
        }
    table = pd.DataFrame(summaries).rename_axis("months").eval("difference = treated - control")
    keys = ["true_mean", "all_times", "deaths_only", "true_median", "kaplan_meier"]
    caption = f"Two simulated arms of {patients:,} patients, each followed for up to {longest_follow_up:g} months."
    return Result(
        values=dict(zip(keys, table.difference, strict=True)),
        tables={"estimates": Table(table.reset_index(), caption, row_level=False)},
    )
