"""Two-stage least squares."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from restudy.algorithms.regression.basis import Basis
from restudy.algorithms.regression.sandwich import cluster_sums
from restudy.analyses.causal import estimates
from restudy.analyses.causal.cases import Cases, read_cases, with_constant
from restudy.analyses.causal.estimates import SIGNIFICANT, Slopes, slopes
from restudy.analyses.checks import require_level, rows_left_out, sentences
from restudy.columns import label
from restudy.errors import StudyError, listing
from restudy.formula import Design, Formula
from restudy.reporting.numbers import number, p_is, percent
from restudy.result import Check, Result

_STRONG = 10


def instrumental_variables(
    data: pd.DataFrame,
    *,
    outcome: str | None = None,
    positive: Any = None,
    group: str | None = None,
    treatment: str,
    instruments: list[str],
    treated: Any = None,
    covariates: list[str] | None = None,
    level: float = 0.95,
) -> Result:
    """Estimate the effect of a confounded treatment by two-stage least squares, beside ordinary least squares.

    A single instrument also gets Anderson and Rubin's confidence set, which is valid however weak the instrument is.
    Several get a test of whether they agree.

    treatment: A number, or a column of two levels.
    instruments: Columns that move the treatment and are related to the outcome in no other way.
    treated: The level that counts as treated. Default: yes, true or 1, else the later level.
    covariates: Columns that enter both stages.
    level: The intervals' confidence level.
    """
    require_level(level)
    if not instruments:
        raise StudyError("It takes at least one instrument.", ("instruments",))
    cases = read_cases(data, outcome, positive, treatment, treated, covariates, group, also=instruments, doses=True)
    z = with_constant(cases.rows, instruments)[:, 1:]
    first = slopes(cases.treated, z, cases.controls, cases.clusters)
    predicted = cases.treated - first.residual
    second = slopes(cases.y, predicted, cases.controls, cases.clusters, actual=cases.treated)
    ordinary = slopes(cases.y, cases.treated, cases.controls, cases.clusters)
    frame = estimates.effect_frame({"Least squares": ordinary[0], "Two stages": second[0]}, level)
    values = {"n": len(z), "first_stage_f": first.statistic} | estimates.effect_values(frame)
    checks = [rows_left_out(data, cases.rows, estimates.ABOUT), estimates.enough_units(frame), _strength(first)]
    robust_set = ""
    if z.shape[1] == 1:
        values["robust_low"], values["robust_high"], words = _anderson_rubin(cases, z, first, level)
        robust_set = f"Anderson and Rubin's {percent(level)} set, which allows for a weak instrument, is {words}."
    else:
        checks.append(_agreement(cases, z, predicted, second.residual))
    names = listing(label(data, name, unit=False) for name in instruments)
    given = " at equal covariates" if covariates else ""
    note = sentences(
        f"Two stages assume that any relation of {names} to the outcome{given} runs through the treatment.",
        estimates.errors_sentence(cases.clusters),
    )
    stage = estimates.effect_frame({name: first[at] for at, name in enumerate(_terms(cases, instruments))}, level)
    stage_caption = f"The first stage: how each instrument moves {label(data, treatment)}{given}."
    return Result(
        values=values,
        tables={
            "first_stage": estimates.effect_table(stage, level, stage_caption, "", "Instrument"),
            "effects": estimates.effect_table(
                frame, level, estimates.effect_caption(cases), sentences(note, robust_set)
            ),
        },
        checks=checks,
        methods=f"We estimated the effect of {cases.contrast} on {cases.outcome} by two-stage least squares. {note}",
    )


def _terms(cases: Cases, instruments: list[str]) -> list[str]:
    design = Design(Formula.of(None, instruments), cases.rows)
    return [": ".join(filter(None, [design.labels[term.term[0]], *term.parts])) for term in design.coefficients[1:]]


def _strength(first: Slopes) -> Check:
    finding = f"The first stage has a robust F of {number(first.statistic)}, where {_STRONG} is the customary least."
    remedy = "The two-stage interval cannot be trusted. Use one instrument, and Anderson and Rubin's set."
    return Check("instrument_strength", first.statistic >= _STRONG, finding, remedy, first.statistic, "first_stage")


def _anderson_rubin(cases: Cases, z: np.ndarray, first: Slopes, level: float) -> tuple[float, float, str]:
    """The effects b for which y - b × treatment shows no relation to the instrument: its limits, and in words.

    That slope is linear in b and its variance quadratic, so the set is where a quadratic is not positive.
    """
    unit = cases.y.std() / cases.treated.std()  # keeps the three variances of one size
    y = cases.y / unit
    stage, reduced = first[0], slopes(y, z, cases.controls, cases.clusters)[0]
    of_sum = slopes(y + cases.treated, z, cases.controls, cases.clusters)[0]
    covariance = (of_sum.std_error**2 - reduced.std_error**2 - stage.std_error**2) / 2
    critical = special.stdtrit(stage.df, (1 + level) / 2) ** 2
    square = stage.value**2 - critical * stage.std_error**2
    cross = stage.value * reduced.value - critical * covariance
    constant = reduced.value**2 - critical * reduced.std_error**2
    if (discriminant := cross**2 - square * constant) < 0:
        return -np.inf, np.inf, "every number"
    low, high = sorted(unit * (cross + sign * np.sqrt(discriminant)) / square for sign in (-1, 1))
    if square > 0:
        return low, high, f"{number(low)} to {number(high)}"
    return -np.inf, np.inf, f"every number below {number(low)} or above {number(high)}"


def _agreement(cases: Cases, z: np.ndarray, predicted: np.ndarray, residual: np.ndarray) -> Check:
    """Wooldridge's robust score test: what the first stage left unused must be unrelated to the residuals."""
    unused = Basis.of(np.column_stack([cases.controls, predicted, z])).q[:, 1 - z.shape[1] :]
    scores = unused * residual[:, None]
    if cases.clusters is not None:
        scores = cluster_sums(scores, cases.clusters)
    total = scores.sum(axis=0)
    p = special.chdtrc(len(total), total @ np.linalg.pinv(scores.T @ scores) @ total)
    finding = f"The test of whether the instruments imply the same effect gives {p_is(p)}."
    remedy = "One of them is not valid, or they move units whose effects differ. Try each alone."
    return Check("instruments_agree", p >= SIGNIFICANT, finding, remedy, p, estimates.ABOUT)
