"""The figures and tables that show how well predictions for unseen rows do."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from sklearn.metrics import roc_curve

from restudy.algorithms.prediction.calibration import net_benefit
from restudy.analyses.prediction.measures import Predictions, as_values, by_subgroup, measures, measures_table
from restudy.analyses.prediction.model import Coding
from restudy.reporting import figures
from restudy.reporting.masking import MASK, mask_note, masked_cells
from restudy.reporting.numbers import number, percent
from restudy.result import Check, Figure, Table

_MOST_CLASSES_SHOWN = 8
_CUTOFFS = (0.1, 0.25, 0.5, 0.75, 0.9)


@dataclass(frozen=True)
class Audience:
    """How to report. `rows` says in words which rows were predicted, and `rule` how their classes were called."""

    rows: str
    rule: str
    level: float
    mask_below: int


@dataclass
class Performance:
    values: dict[str, Any] = field(default_factory=dict)
    tables: dict[str, Table] = field(default_factory=dict)
    figures: dict[str, Figure] = field(default_factory=dict)
    checks: list[Check] = field(default_factory=list)


def calling_rule(levels: list[str], threshold: float | None) -> str:
    if threshold is None:
        return "the most probable level"
    return f"{levels[1]} where its probability exceeds {number(threshold)}"


def performance(
    unseen: Predictions, coding: Coding, data: pd.DataFrame, subgroups: dict[str, pd.Series], audience: Audience
) -> Performance:
    found = measures(unseen, audience.level, audience.mask_below)
    headline = dict(zip(["test_score", "test_low", "test_high"], found[unseen.metric], strict=True))
    report = Performance({"metric": unseen.metric} | headline | as_values(found))
    predictions = f"the predictions of {coding.subject} in {audience.rows}"
    report.tables["measures"] = measures_table(found, f"Measures of {predictions}.", audience.rule, audience.level)
    if coding.levels:
        report.tables["confusion"] = _confusion(unseen.confusion(), coding.levels, audience)
        report.checks.append(_enough_events(unseen))
        _add_curves(report, unseen, coding.levels, audience)
    else:
        report.figures["performance"] = _numeric_performance(unseen.y, unseen.predicted, coding.subject, audience.rows)
    if len(coding.levels) == 2:
        report.values["positive"] = coding.levels[1]
    if subgroups:
        report.tables["subgroups"], values = by_subgroup(
            unseen, data, subgroups, f"Errors by subgroup of {predictions}.", audience.level, audience.mask_below
        )
        report.values |= values
    return report


def _enough_events(unseen: Predictions) -> Check:
    enough = np.bincount(unseen.y, minlength=unseen.classes).min() >= 10
    finding = "Every level has at least 10 unseen rows." if enough else "A level has fewer than 10 unseen rows."
    return Check(
        "enough_test_events", enough, finding, "Read the scores and their intervals as rough.", about="measures"
    )


def _add_curves(report: Performance, unseen: Predictions, levels: list[str], audience: Audience) -> None:
    """Two levels get one curve of each kind, for the event. More get one each, and no decision curve."""
    y, binary = unseen.y, len(levels) == 2
    frequent = np.sort(np.argsort(-np.bincount(y, minlength=len(levels)), kind="stable")[:_MOST_CLASSES_SHOWN])
    shown = [int(code) for code in ([1] if binary else frequent) if 0 < (y == code).sum() < len(y)]
    if not shown:
        return
    figure, (ranking, calibration, *decision) = figures.panels(2 + binary, height=2.5 if binary else 3.2)
    curves, bins = [], []
    for colour, code in enumerate(shown):
        false_rate, true_rate, _ = roc_curve(y == code, unseen.predicted[:, code])
        curve = pd.DataFrame(
            {"level": levels[code], "false_positive_rate": false_rate, "true_positive_rate": true_rate}
        )
        curves.append(curve.iloc[np.unique(np.linspace(0, len(curve) - 1, 300).round().astype(int))])
        bins.append(_calibration(unseen, code, audience).assign(level=levels[code]))
        ranking.plot(*curves[-1].iloc[:, 1:].to_numpy().T, color=f"C{colour}", label=figures.shorten(levels[code], 22))
        calibration.vlines(bins[-1].predicted, bins[-1].conf_low, bins[-1].conf_high, color=f"C{colour}", linewidth=0.8)
        style = f"{figures.MARKERS[colour]}-C{colour}"
        calibration.plot(bins[-1].predicted, bins[-1].observed, style, markersize=3.5, linewidth=0.8)
    for axes in (ranking, calibration):
        figures.diagonal(axes)
        axes.locator_params(nbins=3)
    ranking.set(xlabel="False positive rate", ylabel="True positive rate", title="ROC curve")
    calibration.set(xlabel="Predicted probability", ylabel="Observed share", title="Calibration")
    report.tables["roc"] = Table(pd.concat(curves), "The ROC curve.", shown=False, row_level=False)
    report.tables["calibration"] = Table(pd.concat(bins), "The calibration curve.", shown=False, row_level=False)
    subject = f"the event {levels[1]}" if binary else "each level against the rest"
    caption = (
        f"Performance for {subject} in {audience.rows}, with {percent(audience.level)} intervals. "
        "On the dashed diagonals, ranking is by chance and calibration is perfect."
    )
    if binary:
        report.values["area_under_curve"] = np.trapezoid(true_rate, false_rate)
        report.tables["decision"] = _decision_curve(decision[0], unseen, audience.level)
        report.tables |= {} if audience.mask_below else {"cutoffs": _cutoffs(unseen, levels, audience)}
        caption += " The decision curve sets acting on the model against acting on all rows (dashed) or on none (zero)."
    else:
        ranking.legend(loc="lower right")
    report.figures["performance"] = Figure(
        figure, caption, "An ROC curve, a calibration curve" + " and a decision curve" * binary + "."
    )


def _calibration(unseen: Predictions, code: int, audience: Audience) -> pd.DataFrame:
    """Up to ten equally full bins of risk, with the share of events in each."""
    risk, records = unseen.predicted[:, code], []
    count = int(np.clip(len(risk) // max(audience.mask_below, 20), 1, 10))
    bin_of = np.searchsorted(np.quantile(risk, np.linspace(0, 1, count + 1)[1:-1]), risk)
    for inside in bin_of == np.unique(bin_of)[:, None]:
        records.append((risk[inside].mean(), *unseen.share(unseen.y == code, audience.level, inside), inside.sum()))
    return pd.DataFrame(records, columns=["predicted", "observed", "conf_low", "conf_high", "n"])


def _decision_curve(axes: Axes, unseen: Predictions, level: float) -> Table:
    y, risk, records = unseen.y, unseen.predicted[:, 1], []
    for threshold in np.linspace(0, np.clip(np.quantile(risk, 0.995), 0.02, 0.9), 31)[1:]:
        benefit = net_benefit(y, risk > threshold, threshold)
        everyone = net_benefit(y, np.ones(len(y)), threshold).value
        records.append((threshold, benefit.value, *benefit.interval(unseen.units, level), everyone))
    curve = pd.DataFrame(records, columns=["threshold", "net_benefit", "conf_low", "conf_high", "act_on_all"])
    axes.fill_between(curve.threshold, curve.conf_low, curve.conf_high, color=figures.LIGHT, linewidth=0)
    axes.plot(curve.threshold, curve.net_benefit)
    axes.plot(curve.threshold, curve.act_on_all, "--", color=figures.ORANGE, linewidth=1)
    axes.axhline(0, color=figures.GREY, linewidth=0.8)
    limits = min(-0.2 * y.mean(), curve.net_benefit.min()), max(1.1 * y.mean(), curve.conf_high.max())
    axes.set(xlabel="Threshold", ylabel="Net benefit", title="Decision curve", ylim=limits)
    axes.locator_params(nbins=3)
    return Table(curve, "The decision curve.", shown=False, row_level=False)


def _cutoffs(unseen: Predictions, levels: list[str], audience: Audience) -> Table:
    records = []
    for cutoff in _CUTOFFS:
        (_, false), (_, true) = counts = replace(
            unseen, decided=(unseen.predicted[:, 1] > cutoff).astype(int)
        ).confusion()
        records.append((cutoff, true / counts[1].sum(), false / counts[0].sum(), counts.trace() / counts.sum()))
    frame = pd.DataFrame(records, columns=["cutoff", "true_positive_rate", "false_positive_rate", "accuracy"])
    caption = f"Predicting {levels[1]} above each of five probabilities, in {audience.rows}."
    return Table(frame, caption, shown=False, row_level=False)


def _confusion(counts: np.ndarray, levels: list[str], audience: Audience) -> Table:
    hidden = masked_cells(counts, audience.mask_below)
    frame = pd.DataFrame(counts, columns=[f"Predicted {level}" for level in levels]).astype("Int64").mask(hidden)
    display = frame.astype(object).map(lambda count: MASK if count is pd.NA else number(count))
    for table in (frame, display):
        table.insert(0, "Observed", levels)
    caption = f"Observed against predicted levels in {audience.rows}, predicting {audience.rule}."
    note = mask_note(audience.mask_below) if hidden.any() else ""
    return Table(frame, caption, note, display, shown=len(levels) <= 12, row_level=False)


def _numeric_performance(y: np.ndarray, predicted: np.ndarray, outcome: str, rows: str) -> Figure:
    figure, (agreement, residuals) = figures.panels(2, height=3)
    figures.points(agreement, predicted, y)
    figures.diagonal(agreement, float(np.mean(y)))
    figures.points(residuals, predicted, y - predicted)
    figures.reference_line(residuals, y=0)
    agreement.set(xlabel="Predicted", ylabel=figures.shorten(f"Observed {outcome}", 44))
    residuals.set(xlabel="Predicted", ylabel="Observed minus predicted")
    caption = (
        f"Observed values and errors against the predictions of {outcome} in {rows}.{figures.thinning_note(len(y))}"
    )
    return Figure(figure, caption, "Two scatter plots against the predicted values.", row_level=True)
