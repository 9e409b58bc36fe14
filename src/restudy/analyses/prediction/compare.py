"""Compare predictive models without leakage."""

import warnings
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import pandas as pd
import sklearn
from sklearn.exceptions import ConvergenceWarning

from restudy.algorithms.prediction import scoring
from restudy.algorithms.prediction.candidates import CANDIDATES, Candidate, Problem
from restudy.algorithms.prediction.scoring import Score
from restudy.algorithms.prediction.selection import Rows, Selection, permutation_losses, select, single_column_skill
from restudy.algorithms.prediction.splitting import linked
from restudy.analyses.checks import left_out_sentence, require_level, rows_left_out, sentences
from restudy.analyses.eda.quality import first_copies
from restudy.analyses.prediction.performance import class_performance, numeric_performance
from restudy.columns import as_category, as_outcome, complete_rows, kind, label, usable_predictors
from restudy.errors import StudyError, TooLittleData, listing
from restudy.reporting import figures
from restudy.reporting.numbers import counted, number, percent, with_interval
from restudy.result import Check, Figure, Result, Table

CandidateName = Literal["baseline", "linear", "splines", "neighbours", "forest", "boosting"]
_NESTED_BELOW_ROWS, _NESTED_BELOW_UNITS = 200, 25
_OUTER_FOLDS, _INNER_FOLDS = 5, 3
_MOST_CLASSES = 50
_GIVES_AWAY = 0.95
_METRICS = {"roc_auc": ("AUC", "logit"), "rmse": ("RMSE", "log"), "log_loss": ("log loss", "log")}


@dataclass(frozen=True)
class _Assessment:
    """Predictions for rows that played no part in choosing or fitting the model that made them."""

    rows: Rows
    folds: np.ndarray
    predicted: dict[str, np.ndarray]  # by "chosen", "linear" and "baseline"
    importance: list[Score]
    importance_units: np.ndarray


def compare(
    data: pd.DataFrame,
    rng: np.random.Generator,
    *,
    outcome: str,
    positive: Any = None,
    predictors: list[str] | None = None,
    id: str | None = None,
    group: str | None = None,
    order_by: str | None = None,
    mask_below: int = 0,
    candidates: list[CandidateName] | None = None,
    folds: int = 5,
    level: float = 0.95,
) -> Result:
    """Find how well the outcome can be predicted, by the simplest model that does as well as the best.

    A fifth of the rows is locked away first and scored once: the latest fifth under `order_by`. Below 200 rows or 25
    groups, nested cross-validation takes its place. Groups and copied rows never straddle a split.

    candidates: Default: all. The baseline and the linear model always take part.
    folds: The number of cross-validation folds in the training rows.
    level: The intervals' confidence level.
    """
    require_level(level)
    if folds < 2:
        raise StudyError("Cross-validation takes at least 2 folds.", ("folds",))
    known = complete_rows(data, [outcome, group, order_by], least=20)
    used, left_out = usable_predictors(data, predictors, [outcome, id, group, order_by])
    if outcome in used:
        raise StudyError(f"The outcome '{outcome}' is also among the predictors. Take it out of them.", ("predictors",))
    if not used:
        raise TooLittleData(sentences("No column can serve as a predictor.", left_out_sentence(data, left_out)))
    target = as_outcome(known[outcome], positive)
    levels = list(target.cat.categories) if kind(target) == "category" else []
    rows = _rows(data.loc[known.index], target, used, group, order_by, rng)
    problem = Problem(
        np.array([kind(data[name]) == "category" for name in used]), len(levels), int(rng.integers(2**31))
    )
    entrants: list[Candidate] = [
        family(problem)
        for name, family in CANDIDATES.items()
        if name in ("baseline", "linear", *(candidates or CANDIDATES))
    ]
    nested = len(rows) < _NESTED_BELOW_ROWS or len(np.unique(rows.units)) < _NESTED_BELOW_UNITS
    splits = rows.splits(_OUTER_FOLDS)[0 if nested else -1 :]
    if not splits or len(np.unique(rows.units[splits[0][0]])) < 2:
        raise TooLittleData("The rows have too few distinct groups or times to hold some out.")
    training = rows if nested else rows[splits[0][0]]
    with sklearn.config_context(skip_parameter_validation=True), warnings.catch_warnings():
        warnings.simplefilter(
            "ignore", ConvergenceWarning
        )  # an unfinished fit is judged by its predictions like any other
        selection = select(training, entrants, folds)
        assessment = _assess(rows, splits, entrants, None if nested else selection, rng)
        skill = single_column_skill(training)

    metric = "rmse" if not levels else "roc_auc" if len(levels) == 2 else "log_loss"
    values = _values(assessment, metric, level) | {"selected": selection.chosen.candidate.name, "n": len(rows)}
    values |= {"n_train": len(training), "n_test": 0 if nested else len(assessment.rows), "nested": nested}
    values |= {"positive": levels[1]} if len(levels) == 2 else {}
    subject = label(data, outcome) + (f" = {levels[1]}" if len(levels) == 2 else "")
    held = (
        f"the {counted(len(assessment.rows), 'row')} of the outer folds"
        if nested
        else f"the {counted(len(assessment.rows), 'test row')}"
    )
    chosen, y = assessment.predicted["chosen"], assessment.rows.y
    tables, drawn = (
        class_performance(y, chosen, levels, held, mask_below)
        if levels
        else numeric_performance(y, chosen, subject, held)
    )
    tables["importance"], drawn["importance"] = _importance(assessment, data, used, subject, level)
    side = np.where(np.isin(np.arange(len(rows)), [] if nested else splits[0][1]), "test", "train")
    tables["split"] = Table(
        pd.DataFrame({"row": data.index.get_indexer(known.index), "set": side}),
        "Each row's set.",
        shown=False,
        row_level=True,
    )
    return Result(
        values=values,
        tables={"cv": _cv_table(selection, metric, subject, len(training), left_out_sentence(data, left_out))} | tables,
        figures=drawn,
        checks=[
            rows_left_out(data, known, "cv"),
            *_checks(assessment, skill, [label(data, name) for name in used], level),
        ],
        summary=_summary(values, selection.chosen.candidate, subject, held, level),
        methods=_methods(
            selection, subject, len(used), nested, group and label(data, group), order_by and label(data, order_by)
        ),
    )


def _rows(
    data: pd.DataFrame,
    target: pd.Series,
    used: list[str],
    group: str | None,
    order_by: str | None,
    rng: np.random.Generator,
) -> Rows:
    y = target.cat.codes.to_numpy(int) if kind(target) == "category" else target.to_numpy(float)
    if kind(target) == "category" and (y.max() >= _MOST_CLASSES or np.sort(np.bincount(y))[-2] < _OUTER_FOLDS):
        raise TooLittleData(
            f"The outcome needs 2 to {_MOST_CLASSES} levels, two of them with at least {_OUTER_FOLDS} rows."
        )
    x = np.empty((len(data), len(used)))
    for position, name in enumerate(used):
        codes = as_category(data[name]).cat.codes if kind(data[name]) == "category" else None
        x[:, position] = data[name].to_numpy(float, na_value=np.nan) if codes is None else codes.where(codes >= 0)
    units = linked(first_copies(data[[*used, target.name]]), *([pd.factorize(data[group])[0]] if group else []))
    if len(np.unique(units)) < _OUTER_FOLDS:
        raise TooLittleData(
            f"It takes at least {_OUTER_FOLDS} independent groups of rows, and there are {len(np.unique(units))}."
        )
    times = data[order_by].rank(method="dense").to_numpy(float) if order_by else None
    return Rows(x, y, units, rng.random(len(y)), times)


def _assess(
    rows: Rows, splits: list[Any], entrants: list[Candidate], selection: Selection | None, rng: np.random.Generator
) -> _Assessment:
    """Without a selection, one is made afresh within each split's training rows."""
    predicted: dict[str, list[np.ndarray]] = {"chosen": [], "linear": [], "baseline": []}
    rises, shuffled = [], []
    for train, held in splits:
        training, unseen = rows[train], rows[held]
        found = selection or select(training, entrants, _INNER_FOLDS)
        winner = found.chosen.candidate.name
        models = {name: found.tuned[name].fit(training) for name in dict.fromkeys([winner, "linear", "baseline"])}
        for role, parts in predicted.items():
            parts.append(models[winner if role == "chosen" else role](unseen.x))
        shuffled.append(unseen.at_most(np.clip(100_000 // rows.x.shape[1], 200, 2000)))
        rises.append(permutation_losses(models[winner], shuffled[-1], rng, repeats=3))
    importance = [Score(float(rise.mean()), (rise - rise.mean()) / len(rise)) for rise in np.hstack(rises)]
    return _Assessment(
        rows[np.concatenate([held for _, held in splits])],
        np.concatenate([np.full(len(held), index) for index, (_, held) in enumerate(splits)]),
        {role: np.concatenate(parts) for role, parts in predicted.items()},
        importance,
        np.concatenate([part.units for part in shuffled]),
    )


def _score(metric: str, y: np.ndarray, predicted: np.ndarray, folds: np.ndarray) -> Score:
    if metric == "roc_auc":
        return scoring.roc_auc(y, predicted, folds)
    return scoring.rmse(y, predicted) if metric == "rmse" else scoring.mean_loss(y, predicted)


def _values(assessment: _Assessment, metric: str, level: float) -> dict[str, Any]:
    y, units = assessment.rows.y, assessment.rows.units
    scores = {role: _score(metric, y, predicted, assessment.folds) for role, predicted in assessment.predicted.items()}
    low, high = scores["chosen"].interval(units, level, _METRICS[metric][1])
    if metric == "roc_auc" and scores["chosen"].value == 1:
        # No spread to go by: bound the AUC by the chance that this many independent pairs are all in order.
        low = ((1 - level) / 2) ** (1 / min(len(np.unique(units[y == code])) for code in (0, 1)))
    gain = scores["chosen"] - scores["linear"]
    return {
        "metric": metric,
        **{"test_score": scores["chosen"].value, "test_low": low, "test_high": high},
        **{"baseline_score": scores["baseline"].value, "linear_score": scores["linear"].value},
        "versus_linear": gain.value,
        **dict(zip(["versus_linear_low", "versus_linear_high"], gain.interval(units, level), strict=True)),
    }


def _cv_table(selection: Selection, metric: str, subject: str, training: int, left_out: str) -> Table:
    rows, records = selection.validated, []
    for name, tuned in selection.tuned.items():
        score = _score(metric, rows.y, tuned.predicted, selection.folds)
        setting = ", ".join(f"{key} {value}" for key, value in tuned.setting.items())
        records.append(
            (name, score.value, score.std_error(rows.units), scoring.losses(rows.y, tuned.predicted).mean(), setting)
        )
    frame = pd.DataFrame(records, columns=["candidate", "score", "std_error", "loss", "setting"])
    loss = "Mean squared error" if metric == "rmse" else "Log loss"
    display = pd.DataFrame(
        {
            "Model": [
                tuned.candidate.title.capitalize() + " (chosen)" * (tuned is selection.chosen)
                for tuned in selection.tuned.values()
            ],
            _METRICS[metric][0].replace("log", "Log"): frame.score.map(number),
            "Standard error": frame.std_error.map(lambda error: number(error, 2)),
            loss: frame.loss.map(lambda value: number(value, 4)),
            "Best setting": frame.setting,
        }
    )
    sampled = f"a random {number(selection.compared)} of " if selection.compared < training else ""
    caption = f"Cross-validated predictions of {subject} in {sampled}the {counted(training, 'training row')}."
    note = sentences(
        f"The chosen model is the simplest whose {loss.lower()} is within one standard error of the lowest.", left_out
    )
    return Table(frame, caption, note, display, row_level=False)


def _importance(
    assessment: _Assessment, data: pd.DataFrame, used: list[str], subject: str, level: float
) -> tuple[Table, Figure]:
    records = [
        (name, rise.value, *rise.interval(assessment.importance_units, level))
        for name, rise in zip(used, assessment.importance, strict=True)
    ]
    frame = pd.DataFrame(records, columns=["predictor", "importance", "conf_low", "conf_high"])
    frame = frame.sort_values("importance", ascending=False, kind="stable")
    top = frame.head(15)
    caption = sentences(
        f"Permutation importance for {subject}, with {percent(level)} intervals from "
        f"{counted(len(assessment.importance_units), 'held-out row')}.",
        f"The first {len(top)} of {len(frame)} predictors are drawn." if len(top) < len(frame) else "",
        "It shows what the model relies on, not what causes the outcome.",
    )
    axis = f"Rise in {'log loss' if assessment.rows.has_classes else 'mean squared error'} when shuffled"
    figure = figures.forest(
        [label(data, name) for name in top.predictor], {"": top.iloc[:, 1:]}, axis=axis, caption=caption, reference=0
    )
    return Table(frame, caption, shown=False, row_level=False), figure


def _checks(assessment: _Assessment, skill: np.ndarray, names: list[str], level: float) -> list[Check]:
    rows, strongest = assessment.rows, int(skill.argmax())
    alone = (
        f"The strongest single predictor, {names[strongest]}, "
        f"explains {percent(max(skill[strongest], 0))} of the outcome's variation."
    )
    remedy = (
        "Make sure that it is known before the outcome and not derived from it. If it is not, "
        "take it out of the predictors."
    )
    gain = scoring.mean_loss(rows.y, assessment.predicted["baseline"]) - scoring.mean_loss(
        rows.y, assessment.predicted["chosen"]
    )
    better = gain.interval(rows.units, level)[0] > 0
    verdict = f"On unseen rows the chosen model is {'' if better else 'not '}clearly better than a constant."
    checks = [
        Check("gives_away", skill[strongest] < _GIVES_AWAY, alone, remedy, skill[strongest], "cv"),
        Check(
            "beats_baseline",
            better,
            verdict,
            "Do not use it to predict. More rows or other predictors may help.",
            gain.value,
            "cv",
        ),
    ]
    if rows.has_classes:
        fewest = int(np.bincount(rows.y, minlength=assessment.predicted["chosen"].shape[1]).min())
        finding = (
            "Every level has at least 10 unseen rows." if fewest >= 10 else "A level has fewer than 10 unseen rows."
        )
        checks.append(
            Check(
                "enough_test_events",
                fewest >= 10,
                finding,
                "Read the test score and its interval as rough.",
                about="cv",
            )
        )
    return checks


def _summary(values: dict[str, Any], chosen: Candidate, subject: str, held: str, level: float) -> str:
    name = _METRICS[values["metric"]][0]
    score = with_interval(values["test_score"], values["test_low"], values["test_high"]).replace(
        "(", f"({percent(level)} CI "
    )
    gain = with_interval(
        values["versus_linear"], values["versus_linear_low"], values["versus_linear_high"], reference=0
    )
    scored = "the whole procedure, choice included, has" if values["nested"] else "it has"
    return sentences(
        f"The model chosen to predict {subject} is the "
        f"{chosen.title}{' model' * (chosen.name in ('splines', 'neighbours', 'boosting'))}.",
        f"In {held} {scored} {'a' if name == 'log loss' else 'an'} {name} of {score}, "
        f"against {number(values['baseline_score'])} for a constant.",
        f"Its {name} differs from the linear model's by {gain}." if values["versus_linear"] else "",
    )


def _methods(
    selection: Selection, subject: str, predictors: int, nested: bool, group: str | None, order_by: str | None
) -> str:
    folds = len(np.unique(selection.folds))
    return sentences(
        f"To predict {subject} from {counted(predictors, 'predictor')}, "
        f"we compared these models by {folds}-fold cross-validation:",
        f"{listing(tuned.candidate.title for tuned in selection.tuned.values())}.",
        "Imputation, encoding and scaling were learned within each fold, and settings were tuned on the folds alone.",
        "We chose the simplest model whose loss was within one standard error of the lowest.",
        (
            "Performance was estimated by nested cross-validation, "
            f"repeating the whole choice within {_OUTER_FOLDS} outer folds."
        )
        if nested
        else (
            f"It was scored once on a {'final' if order_by else 'stratified'} fifth of the rows, "
            "which had been set aside beforehand."
        ),
        f"Rows of one {group} stayed on one side of every split, and intervals allow for that." if group else "",
        f"Every split trained on earlier and validated on later {order_by}." if order_by else "",
    )
