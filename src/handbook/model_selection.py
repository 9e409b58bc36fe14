"""Demonstrations for the chapter on model selection."""

import numpy as np
import pandas as pd
from numpy.polynomial import Polynomial

from restudy import Check, Figure, Result, Table
from restudy.columns import numeric_rows
from restudy.reporting import figures
from restudy.reporting.numbers import number


def losses_and_an_outlier(
    data: pd.DataFrame, rng: np.random.Generator, *, outcome: str, x: str, above: float
) -> Result:
    """Fit lines by squared and by absolute error, before and after a training value is typed ten times too large."""
    from sklearn.linear_model import LinearRegression, QuantileRegressor

    rows = numeric_rows(data, [outcome, x], least=20).sample(frac=1, random_state=rng)
    y, along, cut = rows[outcome].to_numpy(float), rows[[x]].to_numpy(float), round(0.7 * len(rows))
    mistyped = np.where(np.arange(len(y)) == y[:cut].argmax(), 10 * y, y)
    records = []
    values: dict[str, object] = {}
    for state, observed in (("clean", y), ("outlier", mistyped)):
        for loss, model in (("squared", LinearRegression()), ("absolute", QuantileRegressor(alpha=0))):
            errors = observed - model.fit(along[:cut], observed[:cut]).predict(along)
            scores = [
                score for part in np.split(errors, [cut]) for score in (np.sqrt(np.mean(part**2)), np.abs(part).mean())
            ]
            records.append((state, loss, model.coef_[0], *scores))
            values |= {
                f"{state}.{loss}.{key}": value
                for key, value in zip(("slope", "rmse", "mae"), records[-1][2:5], strict=True)
            }
    columns = ["rows", "loss", "slope", "training_RMSE", "training_MAE", "held-out_RMSE", "held-out_MAE"]

    predicted = LinearRegression().fit(along[:cut], y[:cut]).predict(along[cut : cut + 5])
    each = pd.DataFrame({"observed": y[cut : cut + 5], "predicted": predicted}, list("12345"))
    each["squared_loss"] = (each.observed - each.predicted) ** 2
    each["zero-one_loss"] = ((each.observed > above) != (each.predicted > above)).astype(float)
    each.loc["Mean"] = each.mean()
    caption = (
        "Five held-out rows under least squares. "
        f"The zero-one loss is for the question whether the value exceeds {above:g}."
    )
    return Result(
        values,
        {
            "losses": Table(each.rename_axis("row"), caption, row_level=False),
            "fits": Table(
                pd.DataFrame(records, columns=columns),
                "Lines that minimize each loss in 70% of the rows.",
                row_level=False,
            ),
        },
    )


def leak_on_noise(rng: np.random.Generator, *, rows: int = 100, columns: int = 1000, keep: int = 20) -> Result:
    """Find which transforms look at other rows, and select predictors of a coin toss before and inside the folds."""
    from sklearn import feature_selection, impute, preprocessing
    from sklearn.decomposition import PCA
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import cross_val_score
    from sklearn.pipeline import make_pipeline

    x, y = rng.normal(size=(rows, columns)), rng.permutation(rows) % 2
    selector = feature_selection.SelectKBest(k=keep)
    transforms = {
        "Exponential": (preprocessing.FunctionTransformer(np.exp), x),
        "Products of columns": (preprocessing.PolynomialFeatures(), x[:, :3]),
        "Cut at a fixed value": (preprocessing.Binarizer(), x),
        "Fill with the mean": (impute.SimpleImputer(), np.where(x > 1, np.nan, x)),
        "z-scores": (preprocessing.StandardScaler(), x),
        "Principal components": (PCA(2, svd_solver="full"), x[:, :3]),
        "Selection by F": (selector, x),
    }
    records = []
    for name, (transform, given) in transforms.items():
        alone, together = (transform.fit(given[:count], y[:count]).transform(given[:1]) for count in (rows // 2, rows))
        row_wise = np.allclose(alone, together)
        records.append(
            (name, *(("Row-wise", "Before the split") if row_wise else ("Aggregating", "Training rows only")))
        )
    leaky = cross_val_score(LogisticRegression(), selector.fit_transform(x, y), y).mean()
    clean = cross_val_score(make_pipeline(selector, LogisticRegression()), x, y).mean()
    scores = pd.DataFrame(
        {"selection": ["On all rows, before the folds", "Inside each fold"], "accuracy": [leaky, clean]}
    )
    kinds = pd.DataFrame(records, columns=["transform", "kind", "allowed"])
    return Result(
        {"leaky": leaky, "clean": clean},
        {
            "kinds": Table(
                kinds, "A transform aggregates if a row's result changed when more rows were added.", row_level=False
            ),
            "scores": Table(
                scores,
                f"Five-fold accuracy for {rows} coin tosses, from {keep} of {number(columns)} columns of noise.",
                row_level=False,
            ),
        },
    )


def fold_counts(data: pd.DataFrame, rng: np.random.Generator, *, outcome: str, predictors: list[str]) -> Result:
    """Run `compare` with five folds, ten folds and leave-one-out, on the same training rows."""
    from restudy.analyses.prediction.compare import compare

    seed, names = rng.integers(2**31), ["baseline", "linear", "neighbours"]
    schemes: dict[str, dict] = {
        "Five folds": {"folds": 5},
        "Ten folds": {"folds": 10},
        "Leave one out": {"resampling": "leave_one_out"},
    }
    records, values = [], {}
    by_split: dict[str, pd.Series] = {}
    for scheme, options in schemes.items():
        result = compare(
            data,
            np.random.default_rng(seed),
            outcome=outcome,
            predictors=predictors,
            candidates=["neighbours"],
            **options,
        )
        splits = result.tables["resamples"].frame.set_index("split")
        for name in names:
            losses = splits[f"{name}_loss"]
            records.append(
                (
                    scheme,
                    name,
                    result.values[f"{name}.cv_loss"],
                    losses.std(),
                    "yes" * (name == result.values["selected"]),
                )
            )
            by_split |= {f"{scheme}: {name}": losses} if name != "baseline" and "folds" in options else {}
        values[scheme.lower().replace(" ", "_")] = result.values["linear.cv_loss"]
    summary = pd.DataFrame(records, columns=["scheme", "model", "mean", "standard_deviation", "chosen"])
    caption = f"The mean squared error in each fold of the same {result.values['n_train']} training rows."
    return Result(
        values,
        {
            "folds": Table(pd.DataFrame(by_split).rename_axis("fold"), caption, row_level=False),
            "summary": Table(summary, "Its mean, and its standard deviation between folds.", row_level=False),
        },
    )


def bias_and_variance(
    rng: np.random.Generator, *, rows: int = 25, noise: float = 0.4, highest: int = 12, repeats: int = 2000
) -> Result:
    """Refit polynomials to fresh noise around one period of a sine, and split their error into its parts."""
    x = np.linspace(-1, 1, rows)
    truth = np.sin(np.pi * x)
    samples, fresh = truth[:, None] + rng.normal(0, noise, (2, rows, repeats))
    figure, (fits, parts) = figures.panels(2, height=3)
    records = []
    for degree in range(highest + 1):
        basis = np.polynomial.legendre.legvander(x, degree)
        fitted = basis @ np.linalg.lstsq(basis, samples)[0]
        bias = np.mean((fitted.mean(axis=1) - truth) ** 2)
        records.append((degree, bias, fitted.var(axis=1).mean(), np.mean((fresh - fitted) ** 2)))
    frame = pd.DataFrame(records, columns=["degree", "squared_bias", "variance", "error"]).set_index("degree")
    line = np.linspace(-1, 1, 200)
    for degree, colour in ((1, figures.BLUE), (highest, figures.ORANGE)):
        curves = np.array([Polynomial.fit(x, sample, degree)(line) for sample in samples.T[:8]])
        fits.plot(line, curves.T, color=colour, linewidth=0.6)[0].set_label(f"Degree {degree}")
    fits.plot(line, np.sin(np.pi * line), "k", label="Truth")
    fits.set(xlabel="x", ylabel="Fitted value")
    for (name, values), style in zip(frame.items(), ("C0--", "C1-.", "k-"), strict=True):
        parts.plot(values, style, label=str(name).replace("_", " ").capitalize())
    figures.reference_line(parts, y=noise**2)
    parts.set(xlabel="Degree", ylabel="Mean square")
    fits.legend()
    parts.legend()
    gap = (frame.error / (frame.squared_bias + frame.variance + noise**2) - 1).abs().max()
    finding = f"Squared bias, variance and noise add up to the error on fresh values, to within {gap:.1%}."
    caption = (
        f"Eight refits at two degrees, and the parts of the error over {number(repeats)} samples. "
        "The level line is the noise."
    )
    return Result(
        {"best": frame.error.idxmin()},
        {"parts": Table(frame, "The parts of the error.", shown=False, row_level=False)},
        {"parts": Figure(figure, caption, "Bundles of fitted curves, beside falling bias and rising variance.")},
        [Check("parts_add_up", gap < 0.05, finding, "Use more repeats.", gap)],
    )


def with_length(data: pd.DataFrame, *, column: str) -> pd.DataFrame:
    """A cleaning step that sorts texts by their number of words."""
    words = data[column].astype("string").str.split().str.len().astype(float)
    return data.assign(length=pd.cut(words, [0, 3, 7, np.inf], labels=["1 to 3 words", "4 to 7 words", "8 or more"]))
