"""Any estimator with scikit-learn's interface as a candidate."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import sklearn
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression

from restudy.algorithms.prediction.candidates import Baseline, Candidate, Predictor, Problem, Setting
from restudy.algorithms.prediction.encoding import Style
from restudy.algorithms.prediction.selection import Rows
from restudy.algorithms.prediction.spaces import Search

_SCALING_FOLDS = 3


class EstimatorFailed(Exception):
    """An estimator refused its parameters or its rows. The message says which one, and why."""


class Estimator(Candidate):
    """`template` is never fitted itself. Each `random_state` that it leaves open is set from the problem's seed."""

    def __init__(
        self,
        problem: Problem,
        name: str,
        template: Any,
        search: Search,
        style: Style = "scaled",
        most_rows: int = 100_000,
    ) -> None:
        super().__init__(problem)
        self.name = self.title = name
        self.template, self.search, self.style, self.most_rows = template, search, style, most_rows

    def settings(self, rows: int) -> list[Setting]:
        return self.search.grid()

    def train(self, rows: Rows, setting: Setting) -> Predictor:
        with sklearn.config_context(skip_parameter_validation=False):
            try:
                predict = self._train(self._model(setting), rows)
                trial = predict(rows.x[:5])
            except (ValueError, TypeError) as error:
                raise EstimatorFailed(
                    f"{self.name} could not be fitted{f' with {setting}' * bool(setting)}: {error}"
                ) from error
        if trial.ndim != 1 + bool(self.problem.classes):
            raise EstimatorFailed(f"{self.name} must predict one number for each row.")
        return predict

    def _model(self, setting: Setting) -> Any:
        model = clone(self.template).set_params(**clone(setting, safe=False))
        unseeded = [key for key, value in model.get_params().items() if key.endswith("random_state") and value is None]
        return model.set_params(**dict.fromkeys(unseeded, self.problem.seed))

    def _train(self, model: Any, rows: Rows) -> Predictor:
        if not self.problem.classes or hasattr(model, "predict_proba"):
            return self._predictor(model.fit(rows.x, rows.y), rows.y)
        splits = [(train, held) for train, held in rows.splits(_SCALING_FOLDS) if np.ptp(rows.y[train]) > 0]
        y = np.concatenate([rows.y[:0], *(rows.y[held] for _, held in splits)])
        if len(np.unique(y)) < 2:
            return Baseline(self.problem).train(rows, {})
        margins = [
            _margins(clone(model).fit(rows.x[train], rows.y[train]), rows.x[held], self.problem.classes)
            for train, held in splits
        ]
        scaling = LogisticRegression(max_iter=1000).fit(np.vstack(margins), y)
        return self._predictor(_PlattScaled(model.fit(rows.x, rows.y), scaling, self.problem.classes), y)


@dataclass(frozen=True)
class _PlattScaled:
    """Probabilities for a classifier that has none: a logistic regression on its margins for rows it had not seen."""

    model: Any
    scaling: LogisticRegression
    classes: int

    def predict_proba(self, x: np.ndarray) -> np.ndarray:
        return self.scaling.predict_proba(_margins(self.model, x, self.classes))


def _margins(model: Any, x: np.ndarray, classes: int) -> np.ndarray:
    """A column for each class: the decision function, or failing that a mark for the class predicted."""
    if not hasattr(model, "decision_function"):
        return np.eye(classes)[model.predict(x).astype(int)]
    margins, scores = np.zeros((len(x), classes)), model.decision_function(x)
    margins[:, model.classes_] = scores if scores.ndim == 2 else np.column_stack([-scores, scores])
    return margins
