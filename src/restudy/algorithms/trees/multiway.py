"""Quinlan's trees: a branch for each level of a category, the gain ratio, and pruning by pessimistic error."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Literal, Self

import numpy as np
from scipy import special
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from restudy.algorithms.trees.impurity import class_counts, cuts, purity_gain, split_information

Pruning = Literal["none", "replacement", "raising"]


@dataclass(frozen=True)
class Question:
    """Which level does a column hold? Or, with a threshold, is it above that (1) or not (0)?"""

    column: int
    threshold: float | None = None

    def branches(self, x: np.ndarray) -> dict[float, np.ndarray]:
        """A mask of the rows for each answer that occurs."""
        answers = x[:, self.column] if self.threshold is None else x[:, self.column] > self.threshold
        return {float(answer): answers == answer for answer in np.unique(answers)}


Path = tuple[tuple[Question, float], ...]


@dataclass(frozen=True)
class Node:
    """The training rows of each class that come here. A leaf has no question."""

    counts: np.ndarray
    question: Question | None = None
    children: dict[float, "Node"] = field(default_factory=dict)

    def leaves(self, path: Path = ()) -> Iterator[tuple[Path, np.ndarray]]:
        """The questions and answers that lead to each leaf, and its counts."""
        if self.question is None:
            yield path, self.counts
            return
        for answer, child in self.children.items():
            yield from child.leaves((*path, (self.question, answer)))

    def shares(self, x: np.ndarray) -> np.ndarray:
        """The class shares where each row ends. A level without a branch ends at the node that asks for it."""
        shares = np.tile(self.counts / self.counts.sum(), (len(x), 1))
        for answer, rows in self.question.branches(x).items() if self.question else ():
            if answer in self.children:
                shares[rows] = self.children[answer].shares(x[rows])
        return shares


def pessimistic_errors(node: Node, confidence: float) -> float:
    """The sum over leaves of their rows times the exact upper binomial limit for their error rate."""
    counts = np.array([leaf for _, leaf in node.leaves()])
    rows, right = counts.sum(axis=1), counts.max(axis=1)
    return float(rows @ special.betaincinv(rows - right + 1, right, 1 - confidence))


class MultiwayTree(ClassifierMixin, BaseEstimator):
    """A tree grown and pruned by the rules of C4.5, or of ID3 with `criterion="gain", min_rows=1, pruning="none"`.

    C4.5's fractional rows for missing values, and its charge for choosing among many thresholds, are left out.

    categorical: The positions of the columns that hold level codes. The others are cut in two at a midpoint.
    min_rows: At least two branches of a split must have this many rows.
    min_gain: A split must gain this many bits, after weighting by its node's share of all rows.
    pruning: `replacement` may put a leaf in a subtree's place, and `raising` also the subtree's largest branch.
    confidence: The tail probability of the limit that pruning takes for the error rate. Less prunes more.
    """

    def __init__(
        self,
        criterion: Literal["gain", "gain_ratio"] = "gain_ratio",
        categorical: Sequence[int] = (),
        max_depth: int = 100,
        min_rows: int = 2,
        min_gain: float = 0.0,
        pruning: Pruning = "raising",
        confidence: float = 0.25,
    ) -> None:
        self.criterion = criterion
        self.categorical = categorical
        self.max_depth = max_depth
        self.min_rows = min_rows
        self.min_gain = min_gain
        self.pruning = pruning
        self.confidence = confidence

    def fit(self, x: np.ndarray, y: np.ndarray) -> Self:
        if self.criterion not in ("gain", "gain_ratio") or self.pruning not in ("none", "replacement", "raising"):
            raise ValueError("The criterion is gain or gain_ratio, and the pruning is none, replacement or raising.")
        if not 0 < self.confidence < 1:
            raise ValueError("The confidence must lie between 0 and 1.")
        x, y = validate_data(self, x, y, dtype=float)
        check_classification_targets(y)
        self.classes_, y = np.unique(y, return_inverse=True)
        self.n_raised_ = 0
        grown = self._grow(x, y, self.max_depth, self.min_gain * len(y))
        self.root_ = grown if self.pruning == "none" else self._prune(grown, x, y)
        self.n_leaves_ = len(list(self.root_.leaves()))
        return self

    def predict_proba(self, x: np.ndarray) -> np.ndarray:
        check_is_fitted(self)
        return self.root_.shares(validate_data(self, x, dtype=float, reset=False))

    def predict(self, x: np.ndarray) -> np.ndarray:
        likeliest = self.predict_proba(x).argmax(axis=1)
        return self.classes_[likeliest]

    def _leaf(self, y: np.ndarray) -> Node:
        return Node(np.bincount(y, minlength=len(self.classes_)))

    def _grow(self, x: np.ndarray, y: np.ndarray, depth: int, least_bits: float) -> Node:
        leaf = self._leaf(y)
        offers = dict(self._offers(x, y)) if depth > 0 and np.ptp(y) else {}
        if not offers:
            return leaf
        gains = np.array([purity_gain(branches, "entropy") for branches in offers.values()])
        merit = gains
        if self.criterion == "gain_ratio":
            # A lopsided split has almost no split information, so only gains of at least the average compete.
            ratios = gains / [split_information(branches) for branches in offers.values()]
            merit = np.where(gains >= gains.mean() - 1e-12, ratios, -1)
        best = int(merit.argmax())
        if gains[best] * len(y) <= least_bits:
            return leaf
        question = list(offers)[best]
        children = {
            answer: self._grow(x[rows], y[rows], depth - 1, least_bits) for answer, rows in question.branches(x).items()
        }
        return Node(leaf.counts, question, children)

    def _offers(self, x: np.ndarray, y: np.ndarray) -> Iterator[tuple[Question, np.ndarray]]:
        """Each column's best permitted question, with the class counts of its branches."""
        for column in range(x.shape[1]):
            values, counts = class_counts(x[:, column], y, len(self.classes_))
            if column in self.categorical:
                if np.count_nonzero(counts.sum(axis=1) >= self.min_rows) >= 2:
                    yield Question(column), counts
                continue
            thresholds, sides = cuts(values, counts)
            permitted = np.flatnonzero(sides.sum(axis=2).min(axis=1) >= self.min_rows)
            if len(permitted):
                best = permitted[purity_gain(sides[permitted], "entropy").argmax()]
                yield Question(column, float(thresholds[best])), sides[best]

    def _prune(self, node: Node, x: np.ndarray, y: np.ndarray) -> Node:
        """From the bottom up, keep whichever promises the fewest errors: a leaf, the largest branch or the subtree."""
        if node.question is None:
            return node
        children = {
            answer: self._prune(node.children[answer], x[rows], y[rows])
            for answer, rows in node.question.branches(x).items()
        }
        options = {"leaf": self._leaf(y)}
        if self.pruning == "raising":
            options["branch"] = self._refill(max(children.values(), key=lambda child: child.counts.sum()), x, y)
        options["subtree"] = Node(node.counts, node.question, children)
        best = min(options, key=lambda name: pessimistic_errors(options[name], self.confidence))
        if best != "branch":
            return options[best]
        self.n_raised_ += 1
        return self._prune(options[best], x, y)

    def _refill(self, node: Node, x: np.ndarray, y: np.ndarray) -> Node:
        """The same questions, with these rows sent down them. A new level gets a new leaf."""
        leaf = self._leaf(y)
        if node.question is None:
            return leaf
        children = {
            answer: self._refill(node.children.get(answer, leaf), x[rows], y[rows])
            for answer, rows in node.question.branches(x).items()
        }
        return Node(leaf.counts, node.question, children)
