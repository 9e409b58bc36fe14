"""Choose among candidates by cross-validation on training rows."""

from dataclasses import dataclass

import numpy as np

from restudy.algorithms.prediction.candidates import Candidate, Predictor, Setting
from restudy.algorithms.prediction.scoring import losses, mean_loss
from restudy.algorithms.prediction.splitting import deal, periods

MOST_ROWS_COMPARED = 12_000
Split = tuple[np.ndarray, np.ndarray]


@dataclass(frozen=True)
class Rows:
    """`units` marks rows that stay together, `draws` is one uniform number for each, and `times` their order if any."""

    x: np.ndarray
    y: np.ndarray
    units: np.ndarray
    draws: np.ndarray
    times: np.ndarray | None

    def __getitem__(self, chosen: np.ndarray) -> "Rows":
        times = None if self.times is None else self.times[chosen]
        return Rows(self.x[chosen], self.y[chosen], self.units[chosen], self.draws[chosen], times)

    def __len__(self) -> int:
        return len(self.y)

    @property
    def has_classes(self) -> bool:
        return self.y.dtype.kind == "i"

    def splits(self, count: int) -> list[Split]:
        """Training and validation rows. Ordered rows are always validated on what comes after the training."""
        if self.times is None:
            fold = deal(self.y, self.units, count, self.draws, self.has_classes)
            pairs = [(fold != index, fold == index) for index in range(count)]
        else:
            fold = periods(self.times, self.units, count)
            pairs = [(fold < index, fold == index) for index in range(count)]
        return [(np.flatnonzero(train), np.flatnonzero(held)) for train, held in pairs if train.any() and held.any()]

    def at_most(self, rows: float) -> "Rows":
        """A stratified random sample of whole units, unless those are too large for it."""
        if len(self) <= rows:
            return self
        units = self.units if len(np.unique(self.units)) * rows / len(self) >= 50 else np.arange(len(self))
        parts = 100 * int(np.ceil(len(self) / rows))
        turn = deal(self.y, units, parts, self.draws, self.has_classes)
        return self[(turn * rows) % len(self) < rows]


@dataclass(frozen=True)
class Tuned:
    """A candidate at its best setting, with its predictions for the validation rows."""

    candidate: Candidate
    setting: Setting
    predicted: np.ndarray

    def fit(self, rows: Rows) -> Predictor:
        rows = rows.at_most(self.candidate.most_rows)
        return self.candidate.fit(rows.x, rows.y, self.setting)


@dataclass(frozen=True)
class Selection:
    """`validated` are the rows that were predicted, each in the fold given by `folds`."""

    tuned: dict[str, Tuned]
    chosen: Tuned
    validated: Rows
    folds: np.ndarray
    compared: int


def select(rows: Rows, candidates: list[Candidate], folds: int) -> Selection:
    """The simplest candidate whose loss is within one standard error, paired by row, of the smallest."""
    rows = rows.at_most(MOST_ROWS_COMPARED)
    splits = rows.splits(folds)
    validated = rows[np.concatenate([held for _, held in splits])]
    tuned = {}
    for candidate in candidates:
        settings = candidate.settings(len(rows))
        by_fold = [candidate.try_out(rows.x[train], rows.y[train], rows.x[held], settings) for train, held in splits]
        predictions = [np.concatenate(parts) for parts in zip(*by_fold, strict=True)]
        best = int(np.argmin([losses(validated.y, predicted).mean() for predicted in predictions]))
        tuned[candidate.name] = Tuned(candidate, settings[best], predictions[best])
    scores = {name: mean_loss(validated.y, entry.predicted) for name, entry in tuned.items()}
    least = min(scores.values(), key=lambda score: score.value)
    chosen = next(
        name for name, score in scores.items() if (gap := score - least).value <= gap.std_error(validated.units)
    )
    fold_of = np.concatenate([np.full(len(held), index) for index, (_, held) in enumerate(splits)])
    return Selection(tuned, tuned[chosen], validated, fold_of, len(rows))


def permutation_losses(predict: Predictor, rows: Rows, rng: np.random.Generator, repeats: int) -> np.ndarray:
    """For each column and row, how much the loss rises when the column is shuffled."""
    before = losses(rows.y, predict(rows.x))
    rises = np.empty((rows.x.shape[1], len(rows)))
    together = max(1, 2_000_000 // (repeats * rows.x.size))  # columns in one call, since each call has a fixed cost
    for start in range(0, len(rises), together):
        columns = range(start, min(start + together, len(rises)))
        shuffled = np.tile(rows.x, (len(columns), repeats, 1, 1))
        for block, column in zip(shuffled, columns, strict=True):
            block[:, :, column] = rng.permuted(block[:, :, column], axis=1)
        after = losses(np.tile(rows.y, len(columns) * repeats), predict(shuffled.reshape(-1, rows.x.shape[1])))
        rises[columns] = after.reshape(len(columns), repeats, -1).mean(axis=1) - before
    return rises


def single_column_skill(rows: Rows) -> np.ndarray:
    """For each column, the share of the outcome's variance that a tree on it alone explains in other rows."""
    from sklearn.tree import DecisionTreeRegressor

    rows = rows.at_most(4000)
    target = np.eye(rows.y.max() + 1)[rows.y] if rows.has_classes else rows.y[:, None]
    errors, total = np.zeros(rows.x.shape[1]), 0.0
    for train, held in rows.splits(2):
        total += np.square(target[held] - target[train].mean(axis=0)).sum()
        for position, column in enumerate(np.clip(rows.x.T, -1e38, 1e38)):
            tree = DecisionTreeRegressor(max_leaf_nodes=32, min_samples_leaf=2, random_state=0).fit(
                column[train, None], target[train]
            )
            errors[position] += np.square(target[held] - tree.predict(column[held, None]).reshape(len(held), -1)).sum()
    return 1 - errors / (total or np.inf) - (total == 0)
