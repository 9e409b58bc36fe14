"""The figures and tables that show how well predictions for unseen rows do."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import roc_curve

from restudy.reporting import figures
from restudy.reporting.masking import MASK, mask_note, masked_cells
from restudy.reporting.numbers import number
from restudy.result import Figure, Table

Parts = tuple[dict[str, Any], dict[str, Any]]  # tables and figures
_MOST_CLASSES_SHOWN = 8


def class_performance(y: np.ndarray, predicted: np.ndarray, levels: list[str], rows: str, mask_below: int) -> Parts:
    """`rows` says which rows were predicted. Two levels get one curve, for the event; more get one each."""
    frequent = np.sort(np.argsort(-np.bincount(y, minlength=len(levels)), kind="stable")[:_MOST_CLASSES_SHOWN])
    shown = [code for code in ([1] if len(levels) == 2 else frequent) if 0 < (y == code).sum() < len(y)]
    figure, (ranking, calibration) = figures.panels(2, height=3.2)
    curves, bins = [], []
    for colour, code in enumerate(shown):
        false_rate, true_rate, _ = roc_curve(y == code, predicted[:, code])
        kept = np.unique(np.linspace(0, len(false_rate) - 1, 300).round().astype(int))
        curves.append(
            pd.DataFrame(
                {"level": levels[code], "false_positive_rate": false_rate[kept], "true_positive_rate": true_rate[kept]}
            )
        )
        bins.append(_calibration(y == code, predicted[:, code], max(mask_below, 20)).assign(level=levels[code]))
        ranking.plot(false_rate[kept], true_rate[kept], color=f"C{colour}", label=figures.shorten(levels[code], 22))
        calibration.vlines(bins[-1].predicted, bins[-1].conf_low, bins[-1].conf_high, color=f"C{colour}", linewidth=0.8)
        calibration.plot(
            bins[-1].predicted,
            bins[-1].observed,
            f"{figures.MARKERS[colour]}-",
            color=f"C{colour}",
            markersize=3.5,
            linewidth=0.8,
        )
    for axes in (ranking, calibration):
        figures.diagonal(axes)
    ranking.set(xlabel="False positive rate", ylabel="True positive rate", title="ROC curve")
    calibration.set(xlabel="Predicted probability", ylabel="Observed share", title="Calibration")
    if len(shown) > 1:
        ranking.legend(loc="lower right")
    subject = f"the event {levels[1]}" if len(levels) == 2 else "each level against the rest"
    caption = (
        f"Ranking and calibration for {subject} in {rows}. Calibration has 95% intervals, "
        "and is perfect on the dashed line."
    )
    tables = {"confusion": _confusion(y, predicted, levels, rows, mask_below)}
    if not shown:
        return tables, {}
    tables["roc"] = Table(pd.concat(curves), "The ROC curve.", shown=False, row_level=False)
    tables["calibration"] = Table(pd.concat(bins), "The calibration curve.", shown=False, row_level=False)
    return tables, {"performance": Figure(figure, caption, "An ROC curve beside a calibration curve.")}


def _calibration(event: np.ndarray, risk: np.ndarray, least_rows: int) -> pd.DataFrame:
    """Up to ten equally full bins of risk, with Wilson's interval for the share of events."""
    edges = np.quantile(risk, np.linspace(0, 1, int(np.clip(len(risk) // least_rows, 1, 10)) + 1)[1:-1])
    rows = pd.DataFrame({"predicted": risk, "observed": event}).groupby(np.searchsorted(edges, risk))
    bins = rows.mean().assign(n=rows.size())
    z2 = 1.96**2
    centre = (bins.observed * bins.n + z2 / 2) / (bins.n + z2)
    reach = np.sqrt(z2 * bins.n * bins.observed * (1 - bins.observed) + z2**2 / 4) / (bins.n + z2)
    return bins.assign(conf_low=centre - reach, conf_high=centre + reach)


def _confusion(y: np.ndarray, predicted: np.ndarray, levels: list[str], rows: str, mask_below: int) -> Table:
    counts = np.bincount(y * len(levels) + predicted.argmax(axis=1), minlength=len(levels) ** 2).reshape(
        len(levels), -1
    )
    hidden = masked_cells(counts, mask_below)
    frame = pd.DataFrame(counts, columns=[f"Predicted {level}" for level in levels]).astype("Int64").mask(hidden)
    display = frame.astype(object).map(lambda count: MASK if count is pd.NA else number(count))
    for table in (frame, display):
        table.insert(0, "Observed", levels)
    rule = f"{levels[1]} where its probability exceeds one half" if len(levels) == 2 else "the most probable level"
    caption = f"Observed against predicted levels in {rows}, predicting {rule}."
    return Table(
        frame, caption, mask_note(mask_below) if hidden.any() else "", display, len(levels) <= 12, row_level=False
    )


def numeric_performance(y: np.ndarray, predicted: np.ndarray, outcome: str, rows: str) -> Parts:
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
    return {}, {
        "performance": Figure(figure, caption, "Two scatter plots against the predicted values.", row_level=True)
    }
