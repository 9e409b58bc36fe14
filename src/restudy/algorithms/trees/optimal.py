"""The shallow tree with the fewest training errors, by integer programming."""

from typing import Self

import numpy as np
from scipy import optimize, sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from restudy.algorithms.trees.impurity import class_counts, cuts
from restudy.algorithms.trees.multiway import Node, Question


class OptimalTree(ClassifierMixin, BaseEstimator):
    """The best binary tree of a given depth, over every midpoint of every column. It suits tiny tables only.

    The search gives up after `node_limit` branch-and-bound nodes. `proven_` says whether it finished,
    and no tree of this depth makes fewer than `least_errors_` training errors.
    """

    def __init__(self, depth: int = 2, node_limit: int = 2000) -> None:
        self.depth = depth
        self.node_limit = node_limit

    def fit(self, x: np.ndarray, y: np.ndarray) -> Self:
        x, y = validate_data(self, x, y, dtype=float)
        check_classification_targets(y)
        self.classes_, y = np.unique(y, return_inverse=True)
        classes, forks = len(self.classes_), 2**self.depth - 1
        questions = [
            Question(column, float(threshold))
            for column, values in enumerate(x.T)
            for threshold in cuts(*class_counts(values, y, classes))[0]
        ] or [Question(0, np.inf)]
        above = np.column_stack([x[:, question.column] > question.threshold for question in questions])
        solution = _solve(above, np.eye(classes)[y], self.depth, self.node_limit)
        if solution.x is None:
            raise RuntimeError(f"The solver found no tree: {solution.message}")
        asked = solution.x[: forks * len(questions)].reshape(forks, -1).argmax(axis=1)
        self.root_ = _build([questions[position] for position in asked], 0, x, y, classes)
        self.least_errors_ = len(y) + int(np.ceil(solution.mip_dual_bound - 1e-6))
        errors = sum(counts.sum() - counts.max() for _, counts in self.root_.leaves())
        self.proven_ = bool(errors == self.least_errors_)
        return self

    def predict_proba(self, x: np.ndarray) -> np.ndarray:
        check_is_fitted(self)
        return self.root_.shares(validate_data(self, x, dtype=float, reset=False))

    def predict(self, x: np.ndarray) -> np.ndarray:
        likeliest = self.predict_proba(x).argmax(axis=1)
        return self.classes_[likeliest]


def _solve(above: np.ndarray, is_class: np.ndarray, depth: int, node_limit: int) -> optimize.OptimizeResult:
    """Maximize the rows that are right, over asks[fork, question], says[leaf, class] and right[leaf, row]."""
    (rows, questions), classes, leaves = above.shape, is_class.shape[1], 2**depth
    each_fork, each_leaf, each_row = sparse.eye(leaves - 1), sparse.eye(leaves), sparse.eye(rows)
    # One line for each child in heap order, marking the leaves under it: the left children, then the right.
    under = np.vstack([np.repeat(np.eye(2**level), leaves // 2**level, axis=1) for level in range(1, depth + 1)])
    left, right = under[0::2], under[1::2]
    choose_one = sparse.block_diag(
        [sparse.kron(each_fork, np.ones((1, questions))), sparse.kron(each_leaf, np.ones((1, classes)))]
    )
    choices = choose_one.shape[1]
    # A row is right in a leaf only if every fork on the way sends it there, and the leaf says its class.
    earned = sparse.bmat(
        [
            [-sparse.kron(each_fork, 1.0 - above), None, sparse.kron(left, each_row)],
            [-sparse.kron(each_fork, 1.0 * above), None, sparse.kron(right, each_row)],
            [None, -sparse.kron(each_leaf, is_class), sparse.kron(each_leaf, each_row)],
        ]
    )
    choose_one.resize(choose_one.shape[0], earned.shape[1])
    return optimize.milp(
        np.concatenate([np.zeros(choices), -np.ones(leaves * rows)]),
        constraints=[optimize.LinearConstraint(choose_one, 1, 1), optimize.LinearConstraint(earned, ub=0)],
        integrality=1,
        bounds=optimize.Bounds(0, 1),
        options={"node_limit": node_limit, "mip_rel_gap": 0},
    )


def _build(asked: list[Question], fork: int, x: np.ndarray, y: np.ndarray, classes: int) -> Node:
    """The tree under a fork, without the questions that change no prediction."""
    counts = np.bincount(y, minlength=classes)
    if fork >= len(asked):
        return Node(counts)
    children = {
        answer: _build(asked, 2 * fork + 1 + int(answer), x[rows], y[rows], classes)
        for answer, rows in asked[fork].branches(x).items()
    }
    if len(children) == 1:
        return next(iter(children.values()))
    node = Node(counts, asked[fork], children)
    return node if len({leaf.argmax() for _, leaf in node.leaves()}) > 1 else Node(counts)
