"""Set the results of a study's variants beside its own, in one table and one plot."""

import math

import numpy as np
import pandas as pd

from restudy.errors import listing
from restudy.formula import INTERCEPT
from restudy.reporting import figures
from restudy.reporting.numbers import number, with_interval
from restudy.reporting.store import store
from restudy.reporting.stored import Stored
from restudy.result import Check, Figure, Result, Table
from restudy.tasks.task import Task

_LIMITS = ["estimate", "conf_low", "conf_high"]
_MOST_PANELS = 12


def run(task: Task) -> None:
    results = list(map(Stored, task.needs))
    labelled = list(zip(task.settings["results"], results, strict=True))
    mains = {analysis: result for (analysis, _), result in reversed(labelled)}
    moved = {(analysis, variant): _new_references(result, mains[analysis]) for (analysis, variant), result in labelled}
    rows = [
        (analysis, variant, result.values.get("n"), *row)
        for (analysis, variant), result in labelled
        for row in _estimates(result)
        if not any(f"{factor}[" in str(row[0]) for factor in moved[analysis, variant])
    ]
    frame = pd.DataFrame(rows, columns=["analysis", "variant", "n", "term", *_LIMITS]).astype(
        dict.fromkeys(_LIMITS, float)
    )
    compared = frame[frame.duplicated(["analysis", "term"], keep=False)]
    groups = list(compared.groupby(["analysis", "term"], sort=False))
    several = frame.analysis.nunique() > 1
    labels = {
        row["term"]: row["label"]
        for result in results
        if "effects" in result.tables
        for row in result.records("effects")
        if {"term", "label"} <= row.keys()
    }
    titles = [f"{analysis}: " * several + labels.get(term, term) for (analysis, term), _ in groups]
    lines = []
    for title, (_, group) in zip(titles, groups, strict=True):
        lines.append([title, "", ""])
        lines += [
            [
                f"\u2003{row.variant}",
                number(row.n),
                with_interval(row.estimate, row.conf_low, row.conf_high, reference=0),
            ]
            for row in group.itertuples()
        ]
    caption = (
        "Each estimate in the main analysis and in the study's variants. Coefficients are on the link scale, "
        "for one unit."
    )
    display = pd.DataFrame(lines, columns=["Term and variant", "n", "Estimate (CI)"])
    signed = [group.estimate.dropna() for _, group in groups]
    flips = sum(estimates.min() < 0 < estimates.max() for estimates in signed)
    names = list(dict.fromkeys(variant for (_, variant), _ in labelled))[1:]
    variants = len(names)
    failed = [
        f"{variant} ({check['id'].replace('_', ' ')})"
        for (analysis, variant), result in labelled
        for check in result.checks
        if not check["passed"]
    ]
    result = Result(
        values={"variants": variants, "sign_changes": flips}
        | {
            f"{row.analysis}.{row.variant}.{row.term}.{key}": getattr(row, key)
            for row in frame.itertuples()
            for key in _LIMITS
        },
        tables={
            "estimates": Table(
                frame, caption, f"Failed checks: {', '.join(failed)}." if failed else "", display, row_level=False
            )
        },
        figures={"estimates": _figure(titles, [group for _, group in groups], caption)} if groups else {},
        checks=[
            Check(
                "same_reference",
                False,
                f"Under {variant}, {analysis} has another reference level for {listing(factors)}, "
                "so those contrasts are left out.",
                "Put a level that every variant keeps first in `levels`. Until then, "
                "terms that interact with it differ in meaning too.",
                about="estimates",
            )
            for (analysis, variant), factors in moved.items()
            if factors
        ],
        summary=(
            f"Across the main analysis and {variants} variant{'s' * (variants > 1)}, "
            f"{flips or 'none'} of {len(groups)} estimates changed sign."
        ),
        methods=f"We repeated the analysis under these variants: {'; '.join(names)}.",
    )
    store(result, task.product, None)


def _new_references(result: Stored, main: Stored) -> list[str]:
    """The categories whose reference level is not that of the main analysis."""
    references = {key: level for key, level in result.values.items() if key.endswith(".reference")}
    return [key.removesuffix(".reference") for key, level in references.items() if main.values.get(key, level) != level]


def _estimates(result: Stored) -> list[tuple[object, ...]]:
    """A result's coefficients or, without any, its numbers, each with the limits named like it."""
    if "coefficients" in result.tables and {"term", *_LIMITS} <= set(result.table("coefficients")[0]):
        return [
            (row["term"], *(row[key] for key in _LIMITS))
            for row in result.records("coefficients")
            if not row["term"].endswith(INTERCEPT)
        ]
    values = {key: value for key, value in result.values.items() if type(value) in (int, float) and key != "n"}
    return [
        (
            key,
            value,
            *(values.get(f"{key}_{end}", values.get(f"{key.removesuffix('_score')}_{end}")) for end in ("low", "high")),
        )
        for key, value in values.items()
        if not key.endswith(("_low", "_high")) or key.startswith("conf_")
    ]


def _figure(titles: list[str], groups: list[pd.DataFrame], caption: str) -> Figure:
    if len(groups) > _MOST_PANELS:
        caption += f" The first {_MOST_PANELS} of {len(groups)} are drawn."
    titles, groups = titles[:_MOST_PANELS], groups[:_MOST_PANELS]
    variants = list(dict.fromkeys(variant for group in groups for variant in group.variant))
    height = min(0.7 + 0.2 * len(variants), 8 / math.ceil(len(groups) / 3))
    figure, grid = figures.panels(len(groups), columns=2 if len(groups) in (2, 4) else 3, height=height, sharey=True)
    for axes, title, group in zip(grid, titles, groups, strict=True):
        estimates = group.drop_duplicates("variant").set_index("variant").reindex(variants)[_LIMITS]
        figures.intervals(axes, variants, {"": estimates})
        axes.set_title(figures.shorten(title, 24))
        axes.locator_params(axis="x", nbins=3)
        if np.isfinite(estimates.conf_low).any() and not title.endswith("score"):
            figures.reference_line(axes, x=0)
    return Figure(figure, caption, "A panel of intervals for each estimate, with a row for each variant.")
