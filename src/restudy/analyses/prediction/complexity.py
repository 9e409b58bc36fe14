"""Choose how complex a model should be: by held-out error, or by a penalized likelihood."""

import warnings
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.polynomial import Chebyshev
from scipy import special

from restudy.algorithms.prediction import scoring
from restudy.algorithms.regression.families import GAUSSIAN
from restudy.algorithms.regression.glm import fit_glm
from restudy.analyses.checks import rows_left_out
from restudy.analyses.generalized import terms
from restudy.analyses.inference.model_frame import choose_formula, code_outcome
from restudy.columns import label, numeric_rows
from restudy.errors import StudyError, TooLittleData, listing
from restudy.formula import Design, Formula
from restudy.reporting import figures
from restudy.reporting.numbers import counted, fixed
from restudy.result import Check, Figure, Result, Table

_COVARIANCES = {"spherical": "Spherical", "diag": "Diagonal", "tied": "Shared", "full": "Full"}
_MOST_MIXTURE_CELLS = 200_000


def overfitting_curve(
    data: pd.DataFrame, rng: np.random.Generator, *, outcome: str, x: str, training_rows: int = 10
) -> Result:
    """Fit polynomials of every degree to a few random rows, up to the one through them all, and score them on the rest.

    The degree chosen is the lowest whose held-out error is within one paired standard error of the least.

    training_rows: From 4 to 15, each with another value of x.
    """
    if outcome in (None, x) or not 4 <= training_rows <= 15:
        raise StudyError("Give an `outcome` other than `x`, and from 4 to 15 `training_rows`.")
    rows = numeric_rows(data, [outcome, x], least=training_rows + 10)
    y, along = rows.to_numpy(float).T
    shuffled = rng.permutation(len(y))
    distinct = shuffled[np.sort(np.unique(along[shuffled], return_index=True)[1])]
    if len(distinct) < training_rows:
        raise TooLittleData(f"'{x}' has only {len(distinct)} distinct values.")
    train = np.isin(np.arange(len(y)), distinct[:training_rows])
    curves = polynomials(along[train], y[train])
    fitted, unseen = ([scoring.rmse(y[side], curve(along[side])) for curve in curves] for side in (train, ~train))
    least, units = min(unseen, key=lambda score: score.value), np.arange((~train).sum())
    chosen = next(degree for degree, score in enumerate(unseen) if (gap := score - least).value <= gap.std_error(units))
    frame = pd.DataFrame(
        {"training_RMSE": [each.value for each in fitted], "held_out_RMSE": [each.value for each in unseen]}
    )

    figure, (errors, fits) = figures.panels(2, height=3)
    errors.plot(frame.training_RMSE, "o-", markersize=4, label="Training")
    errors.plot(frame.held_out_RMSE, "s--", markersize=4, label="Held out")
    figures.reference_line(errors, x=frame.held_out_RMSE.idxmin())
    errors.set(xlabel="Degree", ylabel="RMSE", ylim=(-0.1 * y.std(), 3 * y.std()), xticks=frame.index)
    errors.legend(loc="upper left")
    line = np.linspace(along.min(), along.max(), 400)
    figures.points(fits, along[~train], y[~train], color=figures.LIGHT)
    fits.plot(along[train], y[train], "ok", markersize=4, zorder=3)
    fits.plot(line, curves[chosen](line), color=figures.GREEN, label=f"Degree {chosen}")
    fits.plot(line, curves[-1](line), "--", color=figures.COLOURS[3], label=f"Degree {training_rows - 1}")
    fits.set(xlabel=label(data, x), ylabel=label(data, outcome), ylim=(y.min() - y.std(), y.max() + y.std()))
    fits.legend(loc="upper right", frameon=True)
    caption = (
        f"Polynomials fitted to {training_rows} rows (black) and scored on {counted(len(units), 'other')}. "
        "The two errors "
        "part for good at the vertical line, where the held-out error is least. Larger errors run off the top."
    )
    values = {"chosen": chosen, "chosen_rmse": unseen[chosen].value, "highest": training_rows - 1}
    return Result(
        values | {"highest_training_rmse": fitted[-1].value, "highest_rmse": unseen[-1].value},
        {"errors": Table(frame.rename_axis("degree"), "The errors of each degree.", shown=False, row_level=False)},
        {"curves": Figure(figure, caption, "Errors against the degree, beside two fitted curves.", row_level=True)},
        [rows_left_out(data, rows)],
    )


def polynomials(x: np.ndarray, y: np.ndarray) -> list[Chebyshev]:
    """The least-squares polynomial of each degree from 0 to the one that interpolates."""
    return [Chebyshev.fit(x, y, degree) for degree in range(len(x))]


def information_criteria(
    data: pd.DataFrame,
    *,
    outcome: str | None = None,
    positive: Any = None,
    formulas: list[str],
    family: Literal["gaussian", "binomial", "poisson"] = "gaussian",
) -> Result:
    """Compare regressions of one outcome by AIC and BIC, on the rows that all of them can use.

    Lower is better. A Gaussian model's variance counts as a parameter, as in R.

    formulas: The competing models, such as `y ~ a + b`.
    family: The law of the outcome.
    """
    models = [choose_formula(data, text, outcome, None, [])[0] for text in formulas]
    if len(models) < 2 or len({model.response and model.response.name for model in models}) > 1:
        raise StudyError("Give at least two formulas, all with the same left side.", ("formulas",))
    rows = data
    for model in models:
        rows = rows.loc[terms.model_rows(rows, model).index]
    frame = pd.DataFrame(
        [
            (text, *_likelihood(model, rows, family, outcome, positive))
            for text, model in zip(formulas, models, strict=True)
        ],
        columns=["model", "log_likelihood", "parameters"],
    )
    for name, price in (("AIC", 2), ("BIC", np.log(len(rows)))):
        frame[name] = price * frame.parameters - 2 * frame.log_likelihood
    frame["above_least_AIC"] = frame.AIC - frame.AIC.min()
    values = {f"best_by_{name.lower()}": frame.model[frame[name].idxmin()] for name in ("AIC", "BIC")}
    caption = f"{family.capitalize()} models of the same {counted(len(rows), 'row')}. Lower AIC and BIC are better."
    used = rows[list(dict.fromkeys(column for model in models for column in model.columns))]
    return Result(
        values | {"n": len(rows)}, {"criteria": _to_one_decimal(frame, caption)}, checks=[rows_left_out(data, used)]
    )


def _likelihood(
    model: Formula, rows: pd.DataFrame, family: Any, outcome: str | None, positive: Any
) -> tuple[float, int]:
    """The greatest log likelihood, with all its constants, and the number of free parameters."""
    design = Design(model, rows)
    if family == "gaussian":
        y, law = code_outcome(terms.response(model, rows), family, None)[0], GAUSSIAN
    else:
        observed = terms.DiscreteOutcome.of(model, rows, family, outcome, positive)
        y, law = observed.y, observed.family
    fit = fit_glm(design.matrix(rows), y, law)
    terms.require_finite(fit, design.names)
    rank, squares = fit.root.shape[1], -2 * fit.log_likelihood
    if family != "gaussian":
        return fit.log_likelihood - special.gammaln(y + 1).sum(), rank
    if rank >= len(y) or squares <= 1e-20 * (y @ y):
        raise TooLittleData("A model fits every row exactly, so its likelihood has no maximum.")
    return -len(y) / 2 * (np.log(2 * np.pi * squares / len(y)) + 1), rank + 1


def _to_one_decimal(frame: pd.DataFrame, caption: str) -> Table:
    display = frame.assign(
        **{name: frame[name].map(lambda value: fixed(value, 1)) for name in frame.select_dtypes(float)}
    )
    return Table(frame, caption, display=display.rename(columns=lambda name: label(frame, name)), row_level=False)


def mixture_bic_curves(data: pd.DataFrame, rng: np.random.Generator, *, columns: list[str], most: int = 5) -> Result:
    """Plot the BIC of Gaussian mixtures against the number of components, for four forms of covariance.

    Each is the best of six starts on standardized columns, and its BIC is in the columns' own units.

    most: The largest number of components, up to 20.
    """
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.mixture import GaussianMixture

    if not 2 <= most <= 20 or not columns or len(data) * len(columns) > _MOST_MIXTURE_CELLS:
        raise StudyError(f"Give `columns` with at most {_MOST_MIXTURE_CELLS:,} cells, and `most` from 2 to 20.")
    rows = numeric_rows(data, columns, least=most * (len(columns) + 2))
    x, units = ((rows - rows.mean()) / rows.std()).to_numpy(float), 2 * len(rows) * np.log(rows.std()).sum()
    bic, unusable = pd.DataFrame(np.nan, range(1, most + 1), list(_COVARIANCES.values())), []
    for form, title in _COVARIANCES.items():
        for count in bic.index:
            mixture = GaussianMixture(
                count, covariance_type=form, tol=1e-6, max_iter=2000, n_init=6, random_state=rng.integers(2**31)
            )
            with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
                mixture.fit(x)
            variances = np.linalg.eigvalsh(mixture.covariances_) if form in ("tied", "full") else mixture.covariances_
            if mixture.converged_ and variances.min() > 10 * mixture.reg_covar:
                bic.loc[count, title] = mixture.bic(x) + units
            else:
                unusable.append(f"{title.lower()} with {count}")
    ranked = bic.stack().dropna().sort_values().rename_axis(["components", "covariance"]).rename("BIC").reset_index()
    ranked["above_least"] = ranked.BIC - ranked.BIC.min()
    caption = f"BIC of mixtures for {listing(label(data, name) for name in columns)}. Lower is better."
    curves = figures.lines(bic.index, dict(bic.items()), xlabel="Components", ylabel="BIC", caption=caption)
    curves.figure.axes[0].set_xticks(bic.index)
    finding = (
        f"Left out, as unfinished or collapsed onto equal values: {listing(unusable)}."
        if unusable
        else "Every fit converged."
    )
    return Result(
        {"components": ranked.components[0], "covariance": ranked.covariance[0].lower(), "lead": ranked.above_least[1]},
        {
            "best": _to_one_decimal(ranked.head(5), "The five mixtures of lowest BIC."),
            "all": Table(ranked, "Every mixture.", shown=False, row_level=False),
        },
        {"curves": curves},
        [rows_left_out(data, rows), Check("converged", not unusable, finding, "Try fewer components or columns.")],
    )
