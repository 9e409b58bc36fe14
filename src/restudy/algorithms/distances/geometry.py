"""The metric axioms, and the distances that SciPy lacks."""

from typing import NamedTuple

import numpy as np
from scipy import special

_TOLERANCE = 1e-9


class Violations(NamedTuple):
    """How often each axiom fails. `worst` is (a, b, c) with d(a, c) furthest above d(a, b) + d(b, c), if any is."""

    negative: np.ndarray
    nonzero_to_itself: np.ndarray
    zero_to_another: np.ndarray
    asymmetric: np.ndarray
    triangles: int
    worst: tuple[int, int, int] | None

    @property
    def verdict(self) -> str:
        zeros, asymmetric = len(self.zero_to_another), len(self.asymmetric)
        if len(self.negative) or len(self.nonzero_to_itself) or self.triangles or (zeros and asymmetric):
            return "none"
        return "pseudometric" if zeros else "quasimetric" if asymmetric else "metric"


def violations(distances: np.ndarray) -> Violations:
    """Try the axioms on every ordered pair and triple of distinct objects. The arrays list the pairs that fail."""
    slack = _TOLERANCE * np.abs(distances).max()
    itself, zero = np.eye(len(distances), dtype=bool), np.abs(distances) <= slack / 1000
    triangles, largest, worst = 0, slack, None
    for via in range(len(distances)):
        excess = distances - distances[:, [via]] - distances[via]
        triangles += int((excess > slack).sum())
        if excess.max() > largest:
            start, end = divmod(int(excess.argmax()), len(distances))
            largest, worst = excess.max(), (start, via, end)
    asymmetric = np.abs(distances - distances.T) > slack
    failures = [distances < -slack, itself & ~zero, ~itself & zero, asymmetric]
    negative, nonzero, zeros, one_way = map(np.argwhere, failures)
    return Violations(negative, nonzero, zeros, one_way, triangles, worst)


def centred_gram(distances: np.ndarray) -> np.ndarray:
    """The inner products that points with these distances would have about their mean."""
    squares = distances**2
    return -(squares - squares.mean(axis=0) - squares.mean(axis=1, keepdims=True) + squares.mean()) / 2


def is_euclidean(distances: np.ndarray) -> bool:
    """Whether points of some Euclidean space have these distances: so if the Gram matrix has no negative eigenvalue."""
    slack = _TOLERANCE * np.abs(distances).max()
    if max(-distances.min(), np.abs(distances - distances.T).max(), distances.diagonal().max()) > slack:
        return False
    eigenvalues = np.linalg.eigvalsh(centred_gram(distances))
    return bool(eigenvalues[0] >= -_TOLERANCE * eigenvalues[-1])


def distance_of_similarity(similarity: np.ndarray) -> np.ndarray:
    own = similarity.diagonal()
    return np.sqrt(np.maximum(own[:, None] + own - 2 * similarity, 0))


def kl_divergences(counts: np.ndarray, smoothing: float) -> np.ndarray:
    """KL(row i || row j) in nats, after adding `smoothing` to every count and scaling each row to sum to one."""
    shares = (counts + smoothing) / (counts + smoothing).sum(axis=1, keepdims=True)
    return np.array([special.rel_entr(row, shares).sum(axis=1) for row in shares])


def gromov_hausdorff(first: np.ndarray, second: np.ndarray) -> float:
    """Half the least distortion of a correspondence between two tiny metric spaces, by branch and bound."""
    n, m = len(first), len(second)
    clash = np.abs(first[:, None, :, None] - second[None, :, None, :])  # of the matches (i, j) and (k, l)
    best = np.inf

    def extend(cost: np.ndarray, distortion: float, left: frozenset[int], right: frozenset[int]) -> None:
        """`cost` is the distortion after adding each match. `left` and `right` hold the points still unmatched."""
        nonlocal best
        if not left and not right:
            best = distortion
            return
        matches = [(min(left), j) for j in range(m)] if left else [(i, min(right)) for i in range(n)]
        for i, j in sorted(matches, key=cost.__getitem__):
            if cost[i, j] < best:
                after = np.maximum(np.maximum(cost, clash[i, j]), cost[i, j])
                extend(after, cost[i, j], left - {i}, right - {j})

    extend(np.zeros((n, m)), 0.0, frozenset(range(n)), frozenset(range(m)))
    return float(best / 2)


def frank_wolfe_metric(close: np.ndarray, far: np.ndarray, steps: int) -> tuple[np.ndarray, np.ndarray, float]:
    """The matrix M that maximizes the least squared far distance while the squared close distances sum to one.

    `close` and `far` hold one pair's difference in each row. Also returns that least distance after each step, and
    an upper bound on its maximum. The softmin sharpens as the steps shrink, which a fixed smoothing would not allow.
    """
    spreads, axes = np.linalg.eigh(close.T @ close)
    whiten = axes / np.sqrt(np.maximum(spreads, 1e-10 * spreads[-1]))
    far = far @ whiten
    matrix = np.eye(far.shape[1]) / far.shape[1]
    squares = (far**2).mean(axis=1)
    path, bound = [], np.inf
    for step in range(1, steps + 1):
        smoothing = squares.min() / np.sqrt(step)
        shares = special.softmax(-squares / smoothing)
        eigenvalues, eigenvectors = np.linalg.eigh((far.T * shares) @ far)
        direction, rate = eigenvectors[:, -1], 2 / (step + 2)
        matrix = (1 - rate) * matrix + rate * np.outer(direction, direction)
        squares = (1 - rate) * squares + rate * (far @ direction) ** 2
        path.append(squares.min())
        bound = min(bound, eigenvalues[-1])
    return whiten @ matrix @ whiten.T, np.array(path), float(bound)
