"""Through what a treatment acts, and for whom it acts more."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from restudy.analyses.causal import estimates
from restudy.analyses.causal.cases import Cases, as_numbers, indicators, read_cases
from restudy.analyses.causal.estimates import SIGNIFICANT, Estimate, Slopes, slopes
from restudy.analyses.checks import require_level, rows_left_out, sentences
from restudy.columns import kind, label
from restudy.errors import StudyError
from restudy.reporting import figures
from restudy.reporting.numbers import number, p_is, percent
from restudy.result import Check, Figure, Result

_GRID = 1000
_MOST_LEVELS = 20


def mediation(
    data: pd.DataFrame,
    *,
    outcome: str | None = None,
    positive: Any = None,
    group: str | None = None,
    treatment: str,
    mediator: str,
    treated: Any = None,
    covariates: list[str] | None = None,
    level: float = 0.95,
) -> Result:
    """Split a treatment's effect into a direct part and a part that passes through a mediator, in linear models.

    The indirect effect's interval comes from the distribution of the product of its two slopes, which is skewed.
    Its p-value is the larger of theirs.

    treatment: A number, or a column of two levels.
    mediator: A number or a column of two levels, measured between the treatment and the outcome.
    treated: The level that counts as treated. Default: yes, true or 1, else the later level.
    covariates: Common causes of any two of the three, none of them affected by the treatment.
    level: The intervals' confidence level.
    """
    require_level(level)
    cases = read_cases(data, outcome, positive, treatment, treated, covariates, group, also=[mediator], doses=True)
    between, levels = as_numbers(cases.rows[mediator])
    causes = np.column_stack([cases.treated, between])
    a = slopes(between, cases.treated, cases.controls, cases.clusters)[0]
    both = slopes(cases.y, causes, cases.controls, cases.clusters)
    direct, b = both[0], both[1]
    indirect = Estimate(a.value * b.value, np.hypot(a.value * b.std_error, b.value * a.std_error), min(a.df, b.df))
    total = slopes(cases.y, cases.treated, cases.controls, cases.clusters)[0]
    frame = estimates.effect_frame({"Total": total, "Direct": direct, "Indirect": indirect}, level)
    frame.loc["Indirect", ["conf_low", "conf_high"]] = _product_interval(a, b, level)
    frame.loc["Indirect", "p_value"] = max(a.p_value, b.p_value)
    name = label(data, mediator) + (f" = {levels[1]}" if levels else "")
    note = sentences(
        f"The indirect part passes through {name}. The split assumes that nothing but the covariates confounds the "
        "treatment, or the mediator with the outcome, which randomizing the treatment does not ensure.",
        estimates.errors_sentence(cases.clusters),
    )
    interaction = slopes(cases.y, cases.treated * between, np.column_stack([cases.controls, causes]), cases.clusters)
    finding = f"The test for an interaction of treatment and mediator gives {p_is(interaction.p_value)}."
    remedy = "The mediator's slope depends on the treatment, so no single split holds. Report the total effect."
    return Result(
        values={"n": len(between), "a": a.value, "b": b.value} | estimates.effect_values(frame),
        tables={"effects": estimates.effect_table(frame, level, estimates.effect_caption(cases), note, "Part")},
        checks=[
            rows_left_out(data, cases.rows, estimates.ABOUT),
            estimates.enough_units(frame),
            _absent("no_interaction", interaction, finding, remedy),
        ],
        methods=f"We split the effect of {cases.contrast} on {cases.outcome} by the product of slopes. {note}",
    )


def _product_interval(a: Estimate, b: Estimate, level: float) -> np.ndarray:
    """Quantiles of the product of two independent t variables, from a grid of each one's quantiles."""
    shares = (np.arange(_GRID) + 0.5) / _GRID
    grids = [slope.value + slope.std_error * special.stdtrit(slope.df, shares) for slope in (a, b)]
    return np.quantile(np.outer(*grids), [(1 - level) / 2, (1 + level) / 2])


def _absent(id: str, terms: Slopes, finding: str, remedy: str) -> Check:
    return Check(id, terms.p_value >= SIGNIFICANT, finding, remedy, terms.p_value, estimates.ABOUT)


def moderation(
    data: pd.DataFrame,
    *,
    outcome: str | None = None,
    positive: Any = None,
    group: str | None = None,
    treatment: str,
    moderator: str,
    at: list[float] | None = None,
    treated: Any = None,
    covariates: list[str] | None = None,
    level: float = 0.95,
) -> Result:
    """Estimate a treatment's effect at several values of a third variable, and test whether it differs.

    treatment: A number, or a column of two levels.
    moderator: A category of up to 20 levels, or a number with which the effect changes along a line.
    at: The values of a numeric moderator to show. Default: its 10th, 50th and 90th percentiles.
    treated: The level that counts as treated. Default: yes, true or 1, else the later level.
    covariates: Columns measured before the treatment, to adjust for.
    level: The intervals' confidence level.
    """
    require_level(level)
    cases = read_cases(data, outcome, positive, treatment, treated, covariates, group, also=[moderator], doses=True)
    column, name = cases.rows[moderator], label(data, moderator)
    checks = [rows_left_out(data, cases.rows, estimates.ABOUT)]
    if kind(column) == "number" and column.nunique() > 2:
        effects, contrasts, interaction = _along_line(cases, column, at)
        checks.append(_straight(cases, column.to_numpy(float)))
    else:
        effects, contrasts, interaction = _by_level(cases, column, at)
    frame, changes = estimates.effect_frame(effects, level), estimates.effect_frame(contrasts, level)
    note = sentences(
        "It assumes that the treatment is as good as random, given the moderator and any covariates.",
        estimates.errors_sentence(cases.clusters),
    )
    caption = f"{estimates.effect_caption(cases).removesuffix('.')}, by {name}."
    test = f"The test of the interaction gives F = {number(interaction.statistic)}, {p_is(interaction.p_value)}."
    return Result(
        values={"n": len(column), "interaction_f": interaction.statistic, "interaction_p_value": interaction.p_value}
        | estimates.effect_values(frame.add_prefix("at ", axis=0)),
        tables={
            "effects": estimates.effect_table(frame, level, caption, note, name),
            "interaction": estimates.effect_table(changes, level, "How the effect changes.", test, name),
        },
        figures={"effects": _forest(frame, level, name, cases.outcome)},
        checks=[*checks, estimates.enough_units(frame)],
        methods=f"We let the effect of {cases.contrast} on {cases.outcome} vary with {name}, by least squares. {note}",
    )


def _forest(frame: pd.DataFrame, level: float, moderator: str, outcome: str) -> Figure:
    axis, caption = f"Effect on {outcome} ({percent(level)} CI)", f"The effect at each value of {moderator}."
    drawn = figures.forest(list(frame.index), {"": frame[estimates.LIMITS]}, axis=axis, caption=caption, reference=0)
    drawn.figure.axes[0].set_ylabel(figures.shorten(moderator, 20))
    return drawn


_Moderated = tuple[dict[str, Estimate], dict[str, Estimate], Slopes]  # effects, their changes, and the interaction


def _by_level(cases: Cases, column: pd.Series, at: list[float] | None) -> _Moderated:
    if at is not None:
        raise StudyError(f"`at` is for a moderator of many numbers, and '{column.name}' has levels.", ("at",))
    if not 2 <= column.nunique() <= _MOST_LEVELS:
        raise StudyError(f"The moderator '{column.name}' needs 2 to {_MOST_LEVELS} levels, and has {column.nunique()}.")
    parts = indicators(column)
    each, interaction = estimates.effects_within(cases, parts.to_numpy())
    first, *others = parts.columns
    effects = {name: each[position] for position, name in enumerate(parts.columns)}
    changes = {f"{name} against {first}": interaction[position] for position, name in enumerate(others)}
    return effects, changes, interaction


def _along_line(cases: Cases, column: pd.Series, at: list[float] | None) -> _Moderated:
    values = column.to_numpy(float)
    places = np.unique(at or np.quantile(values, [0.1, 0.5, 0.9], method="nearest"))
    if places[0] < values.min() or places[-1] > values.max():
        raise StudyError(f"`at` must lie within '{column.name}': {values.min():g} to {values.max():g}.", ("at",))
    controls, effects = np.column_stack([cases.controls, values]), {}
    for place in places:  # with the moderator centred there, the treatment's own slope is its effect there
        terms = np.column_stack([cases.treated, cases.treated * (values - place)])
        effects[f"{place:.6g}"] = slopes(cases.y, terms, controls, cases.clusters)[0]
    interaction = slopes(cases.y, cases.treated * values, np.column_stack([controls, cases.treated]), cases.clusters)
    return effects, {"Per unit": interaction[0]}, interaction


def _straight(cases: Cases, values: np.ndarray) -> Check:
    centred = values - values.mean()
    line = np.column_stack([cases.controls, cases.treated, centred, centred**2, cases.treated * centred])
    bend = slopes(cases.y, cases.treated * centred**2, line, cases.clusters)
    finding = f"The test for a bend in how the effect changes gives {p_is(bend.p_value)}."
    return _absent("linear_moderation", bend, finding, "Cut the moderator into a category of a few levels.")
