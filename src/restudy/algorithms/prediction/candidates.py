"""The predictive models that are compared, from the simplest to the most flexible."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from sklearn import ensemble, linear_model, neighbors

from restudy.algorithms.prediction.encoding import Encoder, Style

Setting = dict[str, Any]
Predictor = Callable[[np.ndarray], np.ndarray]
_BATCH_ROWS = 50_000


@dataclass(frozen=True)
class Problem:
    """`classes` is 0 for a numeric outcome; otherwise the outcome is coded from 0 and predictions are probabilities."""

    categorical: np.ndarray
    classes: int
    seed: int


class Candidate:
    """A family of models. `settings` are tried in cross-validation, the most restrained first."""

    name: ClassVar[str]
    title: ClassVar[str]
    style: ClassVar[Style] = "scaled"
    most_rows: ClassVar[float] = np.inf  # more would cost much time for little gain

    def __init__(self, problem: Problem) -> None:
        self.problem = problem

    def settings(self, rows: int) -> list[Setting]:
        return [{}]

    def train(self, x: np.ndarray, y: np.ndarray, setting: Setting) -> Predictor:
        """Fit to encoded rows."""
        raise NotImplementedError

    def path(self, x: np.ndarray, y: np.ndarray, new: np.ndarray, settings: list[Setting]) -> Iterator[np.ndarray]:
        """The predictions for `new` under each setting, all encoded. A family may share work between them."""
        return (self.train(x, y, setting)(new) for setting in settings)

    def try_out(self, x: np.ndarray, y: np.ndarray, new: np.ndarray, settings: list[Setting]) -> list[np.ndarray]:
        if np.ptp(y) == 0:
            return [Baseline(self.problem).train(x, y, {})(new)] * len(settings)
        encode = Encoder(x, self.problem.categorical, self.style)
        return list(self.path(encode(x), y, encode(new), settings))

    def fit(self, x: np.ndarray, y: np.ndarray, setting: Setting) -> Predictor:
        if np.ptp(y) == 0:
            return Baseline(self.problem).train(x, y, {})
        encode = Encoder(x, self.problem.categorical, self.style)
        predict = self.train(encode(x), y, setting)
        return lambda new: np.concatenate(
            [predict(encode(new[at : at + _BATCH_ROWS])) for at in range(0, len(new), _BATCH_ROWS)]
        )

    def _predictor(self, model: Any, y: np.ndarray, trust: float = np.inf) -> Predictor:
        return (lambda x: self._aligned(model.predict_proba(x), y, trust)) if self.problem.classes else model.predict

    def _aligned(self, probabilities: np.ndarray, y: np.ndarray, trust: float = np.inf) -> np.ndarray:
        """A column for every class, seen or not, and no certainty: a vote of `trust` gets one more, by base rates."""
        full = np.zeros((len(probabilities), self.problem.classes))
        full[:, np.bincount(y, minlength=self.problem.classes) > 0] = probabilities
        return full + (_base_rates(y, self.problem.classes) - full) / (1 + min(trust, 10 * len(y)))


def _base_rates(y: np.ndarray, classes: int) -> np.ndarray:
    return (np.bincount(y, minlength=classes) + 0.5) / (len(y) + classes / 2)


class Baseline(Candidate):
    name, title, style = "baseline", "constant baseline", "native"

    def train(self, x: np.ndarray, y: np.ndarray, setting: Setting) -> Predictor:
        constant = np.asarray(_base_rates(y, self.problem.classes) if self.problem.classes else y.mean())
        return lambda new: np.repeat(constant[None], len(new), axis=0)


class Linear(Candidate):
    name, title = "linear", "penalized linear model"
    most_rows = 500_000

    def settings(self, rows: int) -> list[Setting]:
        return [{"penalty": penalty} for penalty in (1000, 100, 10, 1, 0.1, *([] if self.problem.classes else [0.001]))]

    def _model(self, x: np.ndarray) -> Any:
        if not self.problem.classes:
            return linear_model.Ridge()
        solver = (
            "newton-cholesky"
            if x.shape[1] * (1 if self.problem.classes == 2 else self.problem.classes) <= 150
            else "lbfgs"
        )
        return linear_model.LogisticRegression(solver=solver, warm_start=True, max_iter=200)

    def _refit(self, model: Any, x: np.ndarray, y: np.ndarray, setting: Setting) -> Predictor:
        return self._predictor(model.set_params(alpha=setting["penalty"]).fit(x, y), y)

    def train(self, x: np.ndarray, y: np.ndarray, setting: Setting) -> Predictor:
        return self._refit(self._model(x), x, y, setting)

    def path(self, x: np.ndarray, y: np.ndarray, new: np.ndarray, settings: list[Setting]) -> Iterator[np.ndarray]:
        model = self._model(x)
        return (self._refit(model, x, y, setting)(new) for setting in settings)


class Splines(Linear):
    name, title, style = "splines", "additive splines", "splines"
    most_rows = 200_000

    def settings(self, rows: int) -> list[Setting]:
        return [{"penalty": penalty} for penalty in (1000, 100, 10, 1)]


class Neighbours(Candidate):
    name, title = "neighbours", "nearest neighbours"
    most_rows = 20_000

    def settings(self, rows: int) -> list[Setting]:
        return [{"neighbours": count} for count in (100, 40, 15, 5, 2) if count <= max(rows / 3, 2)]

    def _vote(self, nearest: np.ndarray, y: np.ndarray) -> np.ndarray:
        if not self.problem.classes:
            return y[nearest].mean(axis=1)
        shares = np.column_stack([(y[nearest] == level).mean(axis=1) for level in np.unique(y)])
        return self._aligned(shares, y, trust=nearest.shape[1])

    def _search(self, x: np.ndarray, setting: Setting) -> Any:
        return neighbors.NearestNeighbors(n_neighbors=min(setting["neighbours"], len(x)), algorithm="brute").fit(x)

    def train(self, x: np.ndarray, y: np.ndarray, setting: Setting) -> Predictor:
        search = self._search(x, setting)
        return lambda new: self._vote(search.kneighbors(new, return_distance=False), y)

    def path(self, x: np.ndarray, y: np.ndarray, new: np.ndarray, settings: list[Setting]) -> Iterator[np.ndarray]:
        nearest = self._search(x, settings[0]).kneighbors(new, return_distance=False)
        return (self._vote(nearest[:, : setting["neighbours"]], y) for setting in settings)


class Forest(Candidate):
    name, title, style = "forest", "random forest", "filled"
    most_rows = 100_000

    def settings(self, rows: int) -> list[Setting]:
        return [{"trees": 60, "leaf": 2 if rows < 1500 else 5}]

    def train(self, x: np.ndarray, y: np.ndarray, setting: Setting) -> Predictor:
        kind = ensemble.RandomForestClassifier if self.problem.classes else ensemble.RandomForestRegressor
        tried = "sqrt" if self.problem.classes else int(np.clip(x.shape[1] / 3, min(x.shape[1], 2), 20))
        model = kind(
            setting["trees"], min_samples_leaf=setting["leaf"], max_features=tried, random_state=self.problem.seed
        )
        model.set_params(max_samples=max(1500, len(x) // 2) if len(x) > 1500 else None)
        return self._predictor(model.fit(x, y), y, trust=setting["trees"])


class Boosting(Candidate):
    name, title, style = "boosting", "gradient boosting", "native"

    def settings(self, rows: int) -> list[Setting]:
        shapes = [(6, (25, 50, 75, 100, 150)), *([(24, (25, 50, 75, 100))] if rows >= 500 else [])]
        return [{"leaves": leaves, "rounds": rounds} for leaves, stops in shapes for rounds in stops]

    def _model(self, x: np.ndarray, y: np.ndarray, setting: Setting) -> Any:
        kind = (
            ensemble.HistGradientBoostingClassifier if self.problem.classes else ensemble.HistGradientBoostingRegressor
        )
        return kind(
            learning_rate=0.1 if self.problem.classes else 0.15,
            max_iter=setting["rounds"],
            max_leaf_nodes=setting["leaves"],
            min_samples_leaf=int(np.clip(len(x) // 20, 2, 20)),
            l2_regularization=1.0,
            categorical_features=self.problem.categorical if self.problem.categorical.any() else None,
            early_stopping=False,  # its inner split would ignore groups
            random_state=self.problem.seed,
        ).fit(x, y)

    def train(self, x: np.ndarray, y: np.ndarray, setting: Setting) -> Predictor:
        return self._predictor(self._model(x, y, setting), y)

    def path(self, x: np.ndarray, y: np.ndarray, new: np.ndarray, settings: list[Setting]) -> Iterator[np.ndarray]:
        for leaves in dict.fromkeys(setting["leaves"] for setting in settings):
            stops = [setting["rounds"] for setting in settings if setting["leaves"] == leaves]
            model = self._model(x, y, {"leaves": leaves, "rounds": max(stops)})
            stages = model.staged_predict_proba(new) if self.problem.classes else model.staged_predict(new)
            for rounds, predicted in enumerate(stages, 1):
                if rounds in stops:
                    yield self._aligned(predicted, y) if self.problem.classes else predicted


CANDIDATES = {kind.name: kind for kind in (Baseline, Linear, Splines, Neighbours, Forest, Boosting)}
