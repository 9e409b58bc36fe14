"""Choose and fit a model on training rows, and predict the rows that were set aside."""

from dataclasses import dataclass, replace

import numpy as np
import sklearn

from restudy.algorithms.prediction import scoring
from restudy.algorithms.prediction.calibration import Rule, best_threshold
from restudy.algorithms.prediction.candidates import Candidate
from restudy.algorithms.prediction.comparison import Comparison, NoSplit, choose, split_numbers
from restudy.algorithms.prediction.estimators import EstimatorFailed
from restudy.algorithms.prediction.importance import permutation_losses, single_column_skill
from restudy.algorithms.prediction.pipeline import Pipeline, fit
from restudy.algorithms.prediction.selection import Resampling, Rows
from restudy.analyses.prediction.holdout import Holdout
from restudy.analyses.prediction.measures import Predictions
from restudy.analyses.prediction.model import Coding, Model, decide, row_hashes
from restudy.errors import StudyError, TooLittleData

_USUAL_FOLDS, _INNER_FOLDS = 5, 3


@dataclass(frozen=True)
class Procedure:
    """All that is decided before the rows are seen."""

    candidates: list[Candidate]
    resampling: Resampling
    choice: str | None
    threshold: float | Rule | None

    def run(self, rows: Rows) -> tuple[Comparison, Pipeline, float | None]:
        """The comparison, the chosen model refitted to all these rows, and the threshold for two classes."""
        found = choose(rows, self.candidates, self.resampling, self.choice)
        threshold = self.threshold
        if isinstance(threshold, str):
            threshold = best_threshold(found.y, found.chosen.predicted[:, 1], threshold)
        return found, fit(found.chosen.candidate, rows, found.chosen.setting), threshold


@dataclass(frozen=True)
class Assessment:
    """`unseen` is for the rows at `positions`, which had no part in choosing or fitting what predicted them."""

    comparison: Comparison
    model: Model
    training_rows: int
    positions: np.ndarray
    unseen: Predictions
    rivals: dict[str, np.ndarray]  # what the linear model and the baseline predict for the same rows
    importance: list[scoring.Score]
    importance_units: np.ndarray
    skill: np.ndarray


def assess(rows: Rows, holdout: Holdout, procedure: Procedure, coding: Coding, rng: np.random.Generator) -> Assessment:
    try:
        with sklearn.config_context(skip_parameter_validation=True):
            return _assess(rows, holdout, procedure, coding, rng)
    except EstimatorFailed as error:
        raise StudyError(str(error), ("candidates",)) from error
    except NoSplit:
        raise TooLittleData("The rows have too few distinct groups or times to hold some out.") from None


def _assess(rows: Rows, holdout: Holdout, procedure: Procedure, coding: Coding, rng: np.random.Generator) -> Assessment:
    training = rows if holdout.nested else rows[holdout.splits[0][0]]
    final = procedure.run(training)
    if procedure.resampling.folds == _USUAL_FOLDS:
        procedure = replace(procedure, resampling=replace(procedure.resampling, folds=_INNER_FOLDS))
    predicted, decided, rises, shuffled = [], [], [], []
    rivals: dict[str, list[np.ndarray]] = {"linear": [], "baseline": []}
    for train, held in holdout.splits:
        known, unseen = rows[train] if holdout.nested else training, rows[held]
        found, pipeline, threshold = procedure.run(known) if holdout.nested else final
        predicted.append(pipeline(unseen.x))
        decided.append(decide(predicted[-1], threshold))
        for name, parts in rivals.items():
            rival = found.tuned[name]
            parts.append(
                predicted[-1] if rival is found.chosen else fit(rival.candidate, known, rival.setting)(unseen.x)
            )
        shuffled.append(unseen.at_most(np.clip(100_000 // rows.x.shape[1], 200, 2000)))
        rises.append(permutation_losses(pipeline, shuffled[-1], rng, repeats=3))
    positions = np.concatenate([held for _, held in holdout.splits])
    return Assessment(
        comparison=final[0],
        model=_model(*final, coding, training.x),
        training_rows=len(training),
        positions=positions,
        unseen=Predictions(
            rows.y[positions],
            np.concatenate(predicted),
            np.concatenate(decided),
            rows.units[positions],
            split_numbers(holdout.splits),
        ),
        rivals={name: np.concatenate(parts) for name, parts in rivals.items()},
        importance=[scoring.mean(rise) for rise in np.hstack(rises)],
        importance_units=np.concatenate([part.units for part in shuffled]),
        skill=single_column_skill(training),
    )


def _model(found: Comparison, pipeline: Pipeline, threshold: float | None, coding: Coding, x: np.ndarray) -> Model:
    chosen, seen = found.chosen, np.unique(row_hashes(x))
    limits = np.array([np.fmin.reduce(x), np.fmax.reduce(x)])
    seen = seen if len(seen) > 0.95 * len(x) else seen[:0]
    return Model(
        chosen.candidate.name, chosen.candidate.title, chosen.setting, coding, pipeline, threshold, limits, seen
    )
