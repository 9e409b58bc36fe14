"""Why least squares works: its algebra, its geometry and its optimality."""

import numpy as np
import pandas as pd

from restudy import Check, Figure, Result, Table
from restudy.analyses.linear_models.model import f_test, fit_formula
from restudy.columns import label
from restudy.reporting import figures
from restudy.reporting.numbers import number


def identity(id: str, left: np.ndarray | float, right: np.ndarray | float, claim: str, about: str) -> Check:
    """A check that two ways of computing a quantity agree, but for rounding."""
    holds = np.allclose(left, right, rtol=1e-7, atol=1e-9)
    return Check(id, holds, claim if holds else f"This does not hold: {claim}", "Look for lost digits.", about=about)


def normal_equations(data: pd.DataFrame, *, formula: str) -> Result:
    """Solve least squares with explicit matrices, as a textbook does, and compare with the QR fit used elsewhere."""
    model = fit_formula(data, formula)
    x, y, names = model.x, model.y, pd.Index(model.design.names, name="term")
    slopes = np.linalg.solve(x.T @ x, x.T @ y)
    hat = x @ np.linalg.solve(x.T @ x, x.T)
    residual = y - hat @ y
    covariance = residual @ residual / model.df * np.linalg.inv(x.T @ x)
    centred = x[:, 1:] - x[:, 1:].mean(axis=0)
    alone = centred.T @ (y - y.mean()) / np.square(centred).sum(axis=0)
    solution = pd.DataFrame({"alone": [np.nan, *alone], "normal_equations": slopes, "QR": model.fit.estimate}, names)
    cosines = residual @ x / np.linalg.norm(x, axis=0) / np.linalg.norm(residual)
    matrix = pd.DataFrame(covariance, names, names).assign(root_of_diagonal=np.sqrt(np.diag(covariance)))
    errors = model.coefficients().std_error.to_numpy()

    figure, (left, right) = figures.panels(2, height=2.7, width_ratios=[2, 3])
    figures.shade(left, x / np.abs(x).max(axis=0), [], ["1", *names[1:]], cmap="Blues", vmin=0)
    left.set(title="X, each column over its largest", ylabel="Row")
    reach = np.abs(hat).max()
    figure.colorbar(right.imshow(hat, cmap="RdBu_r", vmin=-reach, vmax=reach, interpolation="none"))
    right.set(title="H", xlabel="Observed row", ylabel="Fitted row")
    caption = "The design matrix, and the hat matrix: the weight of each observed value in each fitted one."
    return Result(
        values={f"{name}.alone": slope for name, slope in zip(names[1:], alone, strict=True)},
        tables={
            "solution": Table(solution, "Each predictor's slope alone, and all together.", row_level=False),
            "covariance": Table(matrix, "The estimated covariance of the coefficients.", row_level=False),
        },
        figures={"matrices": Figure(figure, caption, "Two shaded matrices.", row_level=True)},
        checks=[
            identity("solution", slopes, model.fit.estimate, "The two solutions agree.", "solution"),
            identity("orthogonal", cosines, 0, "The residuals are orthogonal to every column.", "solution"),
            identity("projection", hat @ hat, hat, "H is a projection: applied twice, it changes no more.", "solution"),
            identity("errors", matrix.root_of_diagonal, errors, "These roots are the standard errors.", "covariance"),
        ],
    )


def three_deviations(data: pd.DataFrame, *, formula: str) -> Result:
    """Draw each row's total, explained and residual deviation under a model of one predictor."""
    model = fit_formula(data, formula)
    x, y, fitted, mean = model.x[:, 1], model.y, model.fit.eta, np.full(len(model.y), model.y.mean())
    spans = {"Total": (mean, y), "Explained": (mean, fitted), "Residual": (fitted, y)}
    sums = {name: np.square(end - start).sum() for name, (start, end) in spans.items()}
    figure, grid = figures.panels(3, sharey=True)
    for axes, (name, (start, end)) in zip(grid, spans.items(), strict=True):
        axes.vlines(x, start, end, color=figures.ORANGE)
        axes.plot(np.sort(x), fitted[np.argsort(x)], color="black", linewidth=0.8)
        figures.points(axes, x, y)
        figures.reference_line(axes, y=y.mean())
        axes.set(title=f"{name}: {number(sums[name])}", xlabel=label(data, model.design.names[1]))
    grid[0].set_ylabel(model.outcome)
    caption = "Three kinds of deviation, each with its sum of squares. The dashed line is the mean."
    parts = sums["Explained"] + sums["Residual"]
    return Result(
        values={"r_squared": model.r_squared},
        figures={"deviations": Figure(figure, caption, "Vertical bars between points, line and mean.", True)},
        checks=[identity("sum", parts, sums["Total"], "The two parts add up to the total.", "deviations")],
    )


def useless_predictors(
    data: pd.DataFrame, rng: np.random.Generator, *, formula: str, most: int = 30, repeats: int = 200
) -> Result:
    """Add columns of pure noise to a model, and follow the average R² and adjusted R²."""
    model = fit_formula(data, formula)
    n, width = model.x.shape
    unexplained = np.zeros(most + 1)
    for _ in range(repeats):
        basis, _ = np.linalg.qr(np.column_stack([model.x, rng.normal(size=(n, most))]))
        gains = np.cumsum((model.fit.residual @ basis) ** 2)[width - 1 :]
        unexplained += (model.sse - gains) / model.sst / repeats
    added = np.arange(most + 1)
    curves = {"R²": 1 - unexplained, "Adjusted R²": 1 - unexplained * (n - 1) / (model.df - added)}
    caption = f"The fit of {formula} as columns of noise join it, averaged over {repeats} draws."
    return Result(
        values={"most": most, "r_squared": curves["R²"][-1], "adjusted": curves["Adjusted R²"][-1]},
        figures={"fit": figures.lines(added, curves, xlabel="Useless predictors", ylabel="Share", caption=caption)},
    )


def angles(data: pd.DataFrame, *, formula: str, reduced: str) -> Result:
    """Compute a correlation, R² and two F statistics from angles between vectors, and in the usual way."""
    full, small = fit_formula(data, formula), fit_formula(data, reduced)
    y, first = full.y - full.y.mean(), full.x[:, 1] - full.x[:, 1].mean()
    simple, overall = _angle(first, y), _angle(full.fit.eta - full.y.mean(), y)
    nested = _angle(full.fit.eta - small.fit.eta, small.fit.residual)
    tests = f_test(full.sst, len(y) - 1, full.sse, full.df), f_test(small.sse, small.df, full.sse, full.df)
    ratios = [full.df / test["df_added"] for test in tests]
    table = pd.DataFrame(
        [
            (f"Correlation with {full.design.names[1]}", simple, np.cos(simple), np.corrcoef(first, y)[0, 1]),
            ("R²", overall, np.cos(overall) ** 2, full.r_squared),
            ("Overall F", overall, ratios[0] / np.tan(overall) ** 2, tests[0]["f"]),
            (f"F against {reduced}", nested, ratios[1] / np.tan(nested) ** 2, tests[1]["f"]),
        ],
        columns=["quantity", "degrees", "from_the_angle", "as_usual"],
    )
    table["degrees"] = np.degrees(table.degrees)
    return Result(
        values={"degrees": np.degrees(overall)},
        tables={"angles": Table(table, f"The statistics of {formula} as functions of angles.", row_level=False)},
        checks=[identity("angles", table.from_the_angle, table.as_usual, "Both ways agree in each row.", "angles")],
    )


def _angle(first: np.ndarray, second: np.ndarray) -> float:
    return float(np.arccos(first @ second / np.linalg.norm(first) / np.linalg.norm(second)))


def gauss_markov(
    rng: np.random.Generator, *, slope: float = 1, noise: float = 1, shrink: float = 0.8, repeats: int = 20_000
) -> Result:
    """Estimate one slope from many samples in three ways, each a weighted sum of the outcomes."""
    x = np.linspace(-0.5, 0.5, 20)
    ends = np.zeros(len(x))
    ends[[0, -1]] = -1, 1
    weights = {"Least squares": x / (x @ x), "End points": ends, f"Least squares × {shrink:g}": shrink * x / (x @ x)}
    samples = 2 + slope * x + rng.normal(0, noise, (repeats, len(x)))
    estimates = pd.DataFrame({name: samples @ weight for name, weight in weights.items()})
    table = pd.DataFrame(
        {"mean": estimates.mean(), "variance": estimates.var(), "mean_squared_error": ((estimates - slope) ** 2).mean()}
    )
    figure, axes = figures.canvas(height=2.6)
    for (name, values), dashes in zip(estimates.items(), ("-", "--", ":"), strict=True):
        axes.hist(values, 60, density=True, histtype="step", linewidth=1.3, linestyle=dashes, label=name)
    figures.reference_line(axes, x=slope)
    axes.set(xlabel="Estimated slope", ylabel="Density")
    axes.legend()
    best, other, shrunken = table.itertuples()
    centred = all(abs(row.mean - slope) < 4 * np.sqrt(row.variance / repeats) for row in (best, other))
    claims = {
        "unbiased": (centred, "Least squares and the end points both centre on the truth."),
        "best": (best.variance < other.variance, "Least squares varies less."),
        "biased": (shrunken.mean_squared_error < best.mean_squared_error, "The shrunken slope has less error still."),
    }
    caption = f"Three estimates of a slope of {slope:g}, in {repeats:,} samples of {len(x)} rows."
    return Result(
        values={"variance_ratio": other.variance / best.variance},
        tables={"estimates": Table(table.rename_axis("estimator"), caption, row_level=False)},
        figures={"estimates": Figure(figure, caption, "Three bell-shaped histograms of different widths.")},
        checks=[
            Check(id, *claim, "It does not hold in this setting.", about="estimates") for id, claim in claims.items()
        ],
    )
