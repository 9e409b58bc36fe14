"""Demonstrations for the chapter on getting and preparing data."""

import numpy as np
import pandas as pd

from restudy import Check, Figure, Result, Table
from restudy.algorithms.imputation import impute_once, pool
from restudy.analyses.preparation.inspection import by_row, first_rows
from restudy.analyses.preparation.scaling import Scaler, standardized
from restudy.columns import complete_rows, label, numeric_rows
from restudy.intake.raw import Account
from restudy.intake.steps import Cleaner
from restudy.reporting import figures


def round_trip(data: pd.DataFrame, rng: np.random.Generator, *, keys: list[str], stacked: list[str]) -> Result:
    """Stack columns with the workflow's own steps, drop the empty rows, spread them again, and compare each cell."""
    complete_rows(data, keys)
    cleaner = Cleaner(Account("the table"), {}, rng, flow=[])
    wide = data[[*keys, *stacked]]
    long = cleaner.apply_step(wide, {"lengthen": stacked, "names_to": "name", "values_to": "value"}).dropna()
    rebuilt = cleaner.apply_step(long, {"widen": "value", "names_from": "name", "by": keys})
    rebuilt = rebuilt.rename(columns=lambda name: name.removeprefix("value_"))
    differing = len(wide.compare(rebuilt))
    finding = f"After stacking and spreading again, {differing} of the {len(wide)} rows differ from the source."
    return Result(
        values={"rows": len(wide), "long_rows": len(long), "differing": differing},
        tables={"source": first_rows(data.drop(columns=stacked[3:]), 3, "The wide source, to its third week")},
        checks=[Check("round_trip", not differing, finding, "Keep the empty rows.", differing, "source")],
    )


def split_on_absence(data: pd.DataFrame, *, outcome: str, column: str) -> Result:
    """Fit a tree of one split to a category's levels, and count the gaps that the table still has."""
    from sklearn.tree import DecisionTreeRegressor

    rows = numeric_rows(data, [outcome], also=[column])
    indicators = pd.get_dummies(rows[column])
    tree = DecisionTreeRegressor(max_depth=1, random_state=0).fit(indicators.to_numpy(), rows[outcome])
    level = indicators.columns[tree.tree_.feature[0]]
    sides = rows[outcome].groupby(np.where(indicators[level], level, "any other")).agg(n="size", mean="mean")
    caption = f"The best single split of {label(data, outcome)} on one level of {label(data, column)}."
    return Result(
        values={"level": level} | {f"{name}.missing": count for name, count in data.isna().sum().items()},
        tables={"split": Table(sides.rename_axis(column), caption, row_level=False)},
    )


def imputation_coverage(
    rng: np.random.Generator, *, size: int = 200, imputations: int = 10, repeats: int = 300
) -> Result:
    """Estimate a true mean of 0 from a column that is more often missing where a related one is large."""
    from scipy.special import expit, stdtrit

    found: list[tuple[str, float, float, float]] = []
    for _ in range(repeats):
        x = rng.normal(size=size)
        y = 0.6 * x + 0.8 * rng.normal(size=size)
        gaps = rng.random(size) < expit(x - 0.5)
        line = np.polynomial.Polynomial.fit(x[~gaps], y[~gaps], 1)
        singles = {
            "no gaps": y,
            "complete rows": y[~gaps],
            "mean fill": np.where(gaps, y[~gaps].mean(), y),
            "regression fill": np.where(gaps, line(x), y),
        }
        found += [(name, v.mean(), v.std(ddof=1) / np.sqrt(len(v)), len(v) - 1) for name, v in singles.items()]
        observed = np.column_stack([x, np.where(gaps, np.nan, y)])
        copies = np.array([impute_once(observed, np.zeros(2, bool), rng)[:, 1] for _ in range(imputations)])
        pooled = pool(copies.mean(axis=1), copies.std(axis=1, ddof=1) / np.sqrt(size), size - 1)
        found.append(("multiple imputation", float(pooled.estimate), float(pooled.std_error), float(pooled.df)))
    runs = pd.DataFrame(found, columns=["treatment", "estimate", "std_error", "df"])
    runs["covers"] = runs.estimate.abs() <= stdtrit(runs.df, 0.975) * runs.std_error
    table = runs.groupby("treatment", sort=False, as_index=False).agg(
        bias=("estimate", "mean"), SD=("estimate", "std"), std_error=("std_error", "mean"), coverage=("covers", "mean")
    )
    caption = (
        f"Estimates of a mean in {repeats} simulated tables: their bias and actual spread, "
        "the standard error that they claim, and how often the 95% interval holds the truth."
    )
    return Result(
        values=by_row(table.assign(key=table.treatment.str.split().str[0]), "key", ["bias", "coverage"]),
        tables={"treatments": Table(table, caption, row_level=False)},
    )


def scaling_pitfalls(data: pd.DataFrame, rng: np.random.Generator, *, columns: list[str]) -> Result:
    """Add a nearly constant column before z-scoring, and a misplaced decimal point before either scaling."""
    x = numeric_rows(data, columns, least=10)
    centring = np.eye(len(x)) - 1 / len(x)
    gap = np.abs(centring @ x.to_numpy() - (x - x.mean()).to_numpy()).max()

    noisy = x.assign(**{"nearly constant": 1 + 1e-4 * rng.normal(size=len(x))})
    variances = pd.DataFrame({"as given": noisy.var(), "after z-scores": standardized(noisy).var()})
    shares = (variances / variances.sum()).rename_axis("column")

    first = x[columns[:1]].astype(float)
    slipped = first.copy()
    slipped.iloc[0] *= 10
    widths = pd.DataFrame(
        {
            name: [np.ptp(learn(rows).scale(rows).iloc[1:].to_numpy()) for learn in (Scaler.min_max, Scaler.z_score)]
            for name, rows in {"as given": first, "with the outlier": slipped}.items()
        },
        pd.Index(["min-max", "z-score"], name="scaling"),
    )
    caption = f"The range that the other scaled values of {columns[0]} span when one is ten times too large."
    return Result(
        values={
            "centring_gap": gap,
            "noise_share": shares.iloc[-1, -1],
            "squeezed_range": widths.loc["min-max", "with the outlier"],
        },
        tables={
            "shares": Table(shares, "Each column's share of the total squared distance.", row_level=False),
            "outlier": Table(widths, caption, row_level=False),
        },
    )


def rings_made_separable(rng: np.random.Generator, *, points: int = 200) -> Result:
    """Fit a linear classifier to a disc inside a ring, without and with the squares and the product."""
    from sklearn.preprocessing import PolynomialFeatures
    from sklearn.svm import SVC

    outer = np.arange(points) % 2 == 1
    radius, angle = rng.uniform(0, 1, points) + 1.5 * outer, rng.uniform(0, 2 * np.pi, points)
    x = radius[:, None] * np.column_stack([np.cos(angle), np.sin(angle)])
    accuracy = {}
    for degree in (1, 2):
        features = PolynomialFeatures(degree, include_bias=False).fit_transform(x)
        accuracy[f"degree_{degree}"] = (
            SVC(kernel="linear", C=10, random_state=0).fit(features, outer).score(features, outer)
        )
    figure, grid = figures.panels(2, height=2.8)
    for axes, shown, power in zip(grid, (x, x**2), ("", "²"), strict=True):
        figures.points(axes, *shown[~outer].T)
        figures.points(axes, *shown[outer].T, marker="s")
        axes.set(xlabel=f"x₁{power}", ylabel=f"x₂{power}", aspect="equal")
    grid[1].plot([0, 1.25**2], [1.25**2, 0], color=figures.GREY, linewidth=1)
    caption = "Two simulated classes, which a line separates once both coordinates are squared."
    return Result(values=accuracy, figures={"rings": Figure(figure, caption, "A disc in a ring, and two bands.")})


def sampling_biases(
    rng: np.random.Generator, *, size: int = 200, offset: float = 3.0, standards: int = 20, repeats: int = 1000
) -> Result:
    """Estimate a mean weight of 70 from volunteers, with non-response, and on a scale that reads too high."""
    from scipy.special import expit

    population = 70 + 12 * standardized(pd.DataFrame(rng.normal(size=20_000)))[0].to_numpy()
    willing = expit((70 - population) / 12)  # the heavier a person, the less willing to be weighed
    sample = rng.choice(population, (repeats, size))
    volunteers = rng.choice(population, (repeats, size), p=willing / willing.sum())
    answers = rng.random(sample.shape) < 0.6 + 0.4 * expit((70 - sample) / 12)
    readings = sample + rng.normal(offset, 1, sample.shape)
    measured_error = rng.normal(offset, 1, (repeats, standards)).mean(axis=1)
    estimates = {
        "Random sample": sample.mean(axis=1),
        "Volunteers": volunteers.mean(axis=1),
        "Non-response": sample.mean(axis=1, where=answers),
        "Miscalibrated": readings.mean(axis=1),
        "Corrected": readings.mean(axis=1) - measured_error,
    }
    errors = {name: values - population.mean() for name, values in estimates.items()}
    ranges = [(values.mean(), *np.quantile(values, [0.025, 0.975])) for values in errors.values()]
    caption = f"The average error of {repeats} simulated surveys of {size} people, and the middle 95% of the errors."
    return Result(
        values={name.split()[0].lower(): values.mean() for name, values in errors.items()},
        figures={
            "errors": figures.forest(
                list(errors), {"": ranges}, axis="Error in the mean weight (kg)", caption=caption, reference=0
            )
        },
    )
