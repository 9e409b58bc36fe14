"""Regression for effects and their uncertainty."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from restudy.algorithms.regression.glm import GeneralizedFit
from restudy.analyses.checks import left_out_sentence, require_level, rows_left_out, sentences
from restudy.analyses.inference import diagnostics, marginal
from restudy.analyses.inference.effects import Effects, Scale, readable_steps, term_values
from restudy.analyses.inference.estimation import ErrorKind, Estimates, FamilyName, Sample, estimate
from restudy.analyses.inference.model_frame import choose_formula, cluster_codes, code_outcome, sampling_weights
from restudy.columns import complete_rows, label
from restudy.errors import StudyError, listing
from restudy.expressions import Expression
from restudy.formula import Design, Formula
from restudy.reporting.numbers import counted, percent
from restudy.result import Result, Table

COLUMNS = ["term", "estimate", "std_error", "statistic", "p_value", "conf_low", "conf_high"]
_MODELS = {
    "gaussian": ("linear regression", Scale("difference", ratio=False)),
    "binomial": ("logistic regression", Scale("odds ratio", ratio=True)),
    "poisson": ("Poisson regression", Scale("rate ratio", ratio=True)),
    "negative_binomial": ("negative binomial regression", Scale("rate ratio", ratio=True)),
    "gamma": ("gamma regression with a log link", Scale("mean ratio", ratio=True)),
    "multinomial": ("multinomial logistic regression", Scale("odds ratio", ratio=True)),
    "ordinal": ("proportional-odds logistic regression", Scale("odds ratio", ratio=True)),
}


def regression(
    data: pd.DataFrame,
    *,
    outcome: str | None = None,
    positive: Any = None,
    predictors: list[str] | None = None,
    id: str | None = None,
    group: str | None = None,
    weights: str | None = None,
    order_by: str | None = None,
    mask_below: int = 0,
    formula: str | None = None,
    family: FamilyName | None = None,
    offset: str | None = None,
    se: ErrorKind | None = None,
    level: float = 0.95,
) -> Result:
    """Estimate crude and adjusted associations with an outcome, with intervals and checks of the assumptions.

    Uses every row that is complete. Under separation, a two-level outcome is fitted by Firth's method, and any other
    model leaves the affected estimates empty.

    formula: Such as `log(y) ~ a * b + spline(c) + I(d**2) + C(e)`. Default: the outcome on the predictors.
    family: Default: gaussian, binomial or multinomial, by the outcome's type.
    offset: A column or expression added on the link scale, such as `log(years)`.
    se: Default: hc3, or cr2 under a group. cr1 is Stata's. With weights they are always design-based.
    level: The intervals' confidence level.
    """
    require_level(level)
    model, left_out = choose_formula(data, formula, outcome, predictors, [id, group, weights, order_by])
    positive = positive if model.response and outcome in (None, model.response.name) else None
    rows, sample = _sample(data, model, family, positive, Expression(offset) if offset else None, group, weights)
    _check_options(sample, model, se, offset)
    sample = replace(sample, se=se, level=level)
    design = Design(model, rows)
    x = design.matrix(rows)
    found = estimate(x, sample)
    adjusted = _labelled(found.table, design, sample, range(x.shape[1]))
    crude = _crude(x, design, sample)
    fits = {"Crude": crude, "Adjusted": adjusted} if len(crude) else {"Adjusted": adjusted}
    rare = _rare_columns(x, mask_below)
    for fit in fits.values():
        fit.loc[fit.position.isin(rare), COLUMNS[1:]] = np.nan

    name, scale = _MODELS[sample.family]
    effects = Effects(design, fits, readable_steps(x, design), scale, level)
    target, what = _describe_outcome(rows, model, sample)
    errors = found.errors + (
        f", grouped by {label(data, group, unit=False)}" if group and se not in ("hc3", "classical") else ""
    )
    caption = (
        f"{scale.name.capitalize()}s {'for' if scale.ratio else 'in'} {target}, "
        f"from {name} on {counted(len(rows), 'row')}."
    )
    note = sentences(
        "A crude estimate has the term alone in the model; an adjusted one, all terms." if len(crude) else "",
        f"With {errors}.",
        left_out_sentence(data, left_out),
        f"Terms that rest on fewer than {mask_below} rows are not shown." if rare else "",
    )
    tables = {
        "effects": effects.table(caption, note),
        "coefficients": Table(
            adjusted[COLUMNS], f"The coefficients for {target}, on the link scale.", shown=False, row_level=False
        ),
    }
    if sample.family == "ordinal":
        cuts = [f"{low}|{high}" for low, high in zip(sample.levels, sample.levels[1:], strict=False)]
        thresholds = found.table.tail(len(cuts)).assign(term=cuts)[COLUMNS]
        tables["thresholds"] = Table(
            thresholds, "The thresholds between levels, on the logit scale.", shown=False, row_level=False
        )
    drawn = {"forest": effects.forest(caption)}
    bends = marginal.bending_columns(design)
    if (bends or sample.family != "gaussian") and model.columns and not rare:
        tables["marginal_effects"] = _marginal_effects(rows, effects, sample, found, what)
        if bends and found.fit.finite.all():
            tables["predictions"], drawn["predictions"] = marginal.prediction_curves(rows, design, sample, found, what)
    if sample.family == "gaussian" and isinstance(found.fit, GeneralizedFit):
        drawn["residuals"] = diagnostics.residual_figure(found.fit, target)
    words = [" × ".join(design.labels[name] for name in term) for term in model.terms if term]
    terms = [*adjusted.term, *(tables["thresholds"].frame.term if "thresholds" in tables else [])]
    return Result(
        values=_values(data, sample, found) | term_values(adjusted, scale),
        tables=tables,
        figures={key: figure for key, figure in drawn.items() if figure},
        checks=[
            rows_left_out(data, rows, diagnostics.ABOUT),
            *diagnostics.regression_checks(x, design, sample, found, terms),
        ],
        summary=sentences(f"A {name} of {target} used {counted(len(rows), 'row')}.", effects.findings()),
        methods=(
            f"We related {target} to "
            f"{listing(words, most=20) or 'a constant'} "
            f"by {name} "
            f"on the {counted(len(rows), 'complete row')}, with {errors}, "
            f"and give {percent(level)} confidence intervals."
        ),
    )


def _sample(
    data: pd.DataFrame,
    model: Formula,
    family: FamilyName | None,
    positive: Any,
    offset: Expression | None,
    group: str | None,
    weights: str | None,
) -> tuple[pd.DataFrame, Sample]:
    assert model.response is not None
    rows = complete_rows(
        data, [*model.response.columns, *model.columns, *(offset.columns if offset else []), group, weights]
    )
    for expression in filter(
        None, [offset, model.response.expression, *(factor.expression for factor in model.factors.values())]
    ):
        rows = rows[expression(rows).notna()]
    y, family, levels = code_outcome(model.response(rows), family, positive)
    shift = offset(rows).to_numpy(float) if offset else 0.0
    return rows, Sample(y, family, levels, shift, sampling_weights(rows, weights), cluster_codes(rows, group))


def _check_options(sample: Sample, model: Formula, se: ErrorKind | None, offset: str | None) -> None:
    if se in ("cr1", "cr2") and sample.clusters is None:
        raise StudyError(f"The standard errors {se} need a `group`.", ("se",))
    if se and sample.weights is not None:
        raise StudyError("With `weights` the standard errors are design-based. Remove `se`.", ("se",))
    if offset and sample.family in ("multinomial", "ordinal"):
        raise StudyError(f"The {sample.family} family takes no offset.", ("offset",))
    if sample.family == "ordinal" and (() not in model.terms or len(model.terms) < 2):
        raise StudyError("An ordinal model needs a term, and keeps its intercepts as thresholds.", ("formula",))


def _labelled(table: pd.DataFrame, design: Design, sample: Sample, positions: Any) -> pd.DataFrame:
    """Name the rows of a fit to the design's columns at `positions`."""
    positions = list(positions)[sample.family == "ordinal" :]
    equations = sample.levels[1:] if sample.family == "multinomial" else [""]
    keys = [
        (
            f"{level}:{design.names[position]}" if level else design.names[position],
            position,
            level and f"{level} against {sample.levels[0]}",
        )
        for level in equations
        for position in positions
    ]
    return pd.concat([pd.DataFrame(keys, columns=["term", "position", "comparison"]), table.head(len(keys))], axis=1)


def _crude(x: np.ndarray, design: Design, sample: Sample) -> pd.DataFrame:
    """Each term alone, on the same rows. A term whose column is also in another term means nothing alone."""
    model = design.formula
    uses = [column for term in model.terms for name in term for column in model.factors[name].columns]
    alone = [
        term
        for term in model.terms
        if len(term) == 1 and all(uses.count(column) == 1 for column in model.factors[term[0]].columns)
    ]
    if len(model.terms) <= 2 or () not in model.terms or not alone:
        return pd.DataFrame()
    fits = []
    for term in alone:
        positions = [0, *design.positions[term]]
        fits.append(_labelled(estimate(x[:, positions], sample).table, design, sample, positions))
    return pd.concat(fits).query("position > 0").reset_index(drop=True)


def _rare_columns(x: np.ndarray, below: int) -> list[int]:
    counts = [np.count_nonzero(column) for column in x.T] if below else []
    return [
        position
        for position, count in enumerate(counts)
        if 0 < count < below or (0 < len(x) - count < below and x[:, position].max() == 1)
    ]


def _describe_outcome(rows: pd.DataFrame, model: Formula, sample: Sample) -> tuple[str, str]:
    """The outcome in words, and the quantity that is predicted."""
    assert model.response is not None
    name = model.response.name if model.response.expression else label(rows, model.response.name)
    if sample.family == "binomial":
        target = f"{name} = {sample.levels[1]}"
        return target, f"the probability of {target}"
    if sample.family == "ordinal":
        return f"higher {name} ({' < '.join(sample.levels)})", f"the probability of each level of {name}"
    return name, f"the probability of each level of {name}" if sample.levels else f"the mean of {name}"


def _marginal_effects(rows: pd.DataFrame, effects: Effects, sample: Sample, found: Estimates, what: str) -> Table:
    design, factors = effects.design, effects.design.formula.factors
    steps = {term[0]: effects.steps[positions[0]] for term, positions in design.positions.items() if len(term) == 1}
    empty = effects.main.position[effects.main.estimate.isna()]
    withheld = {
        column for position in empty for name in design.coefficients[position].term for column in factors[name].columns
    }
    table = marginal.marginal_effects(marginal.Margins(rows, design, sample, found), what, steps, withheld)
    return replace(table, shown=len(table.frame) > 0)


def _values(data: pd.DataFrame, sample: Sample, found: Estimates) -> dict[str, Any]:
    fit = found.fit
    values: dict[str, Any] = {
        "n": len(sample.y),
        "rows_left_out": len(data) - len(sample.y),
        "family": sample.family,
        "estimator": "firth"
        if found.firth
        else "least squares"
        if sample.family == "gaussian"
        else "maximum likelihood",
        "uncertainty": found.errors,
    }
    if sample.clusters is not None:
        values["groups"] = int(sample.clusters.max()) + 1
    if sample.family == "binomial":
        values |= {"positive": sample.levels[1], "events": int(sample.y.sum())}
    if isinstance(fit, GeneralizedFit) and sample.family == "gaussian":
        centred = sample.y - sample.offset - np.average(sample.y - sample.offset, weights=sample.weights)
        total = np.average(centred**2, weights=sample.weights) * len(centred)
        values |= {
            "r_squared": 1 - fit.residual @ fit.residual / total if total else None,
            "residual_sd": np.sqrt(fit.dispersion),
        }
    if isinstance(fit, GeneralizedFit) and sample.family in ("gamma", "negative_binomial"):
        values |= {"dispersion": fit.dispersion} if fit.theta is None else {"theta": fit.theta}
    return values
