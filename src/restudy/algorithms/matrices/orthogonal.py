"""Factorizations with orthonormal columns that LAPACK or SciPy does not offer."""

from dataclasses import dataclass

import numpy as np
from scipy import linalg


def gram_schmidt(matrix: np.ndarray, modified: bool = False) -> tuple[np.ndarray, np.ndarray]:
    """Q and R of independent columns. The modified form projects what is left of a column, not the original."""
    count = matrix.shape[1]
    q, r = matrix.astype(float), np.zeros((count, count))
    for j in range(count):
        for i in range(j):
            r[i, j] = q[:, i] @ (q[:, j] if modified else matrix[:, j])
            q[:, j] -= r[i, j] * q[:, i]
        r[j, j] = np.linalg.norm(q[:, j])
        q[:, j] /= r[j, j]
    return q, r


def givens_qr(matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The full Q and R, by rotations of neighbouring rows that clear one entry each."""
    q, r = np.eye(len(matrix)), matrix.astype(float)
    for j in range(matrix.shape[1]):
        for i in range(len(matrix) - 1, j, -1):
            cosine, sine = linalg.blas.drotg(r[i - 1, j], r[i, j])
            rotation, pair = np.array([[cosine, sine], [-sine, cosine]]), [i - 1, i]
            r[pair] = rotation @ r[pair]
            q[:, pair] = q[:, pair] @ rotation.T
    return q, np.triu(r)


@dataclass(frozen=True)
class GeneralizedSVD:
    """A = U diag(cosines) Xᵀ and B = V diag(sines) Xᵀ, with the cosines in falling order."""

    u: np.ndarray
    v: np.ndarray
    cosines: np.ndarray
    sines: np.ndarray
    x: np.ndarray

    def directions(self) -> np.ndarray:
        """The columns z for which Az has the length of a cosine and Bz that of its sine."""
        return np.linalg.inv(self.x.T)

    def error(self, a: np.ndarray, b: np.ndarray) -> float:
        """The larger of the two reconstructions' relative errors."""
        pairs = (a, self.u * self.cosines), (b, self.v * self.sines)
        return max(float(np.linalg.norm(given - left @ self.x.T) / np.linalg.norm(given)) for given, left in pairs)


def generalized_svd(a: np.ndarray, b: np.ndarray) -> GeneralizedSVD:
    """By the cosine-sine decomposition. Neither matrix may be wide, and stacked they must have full column rank."""
    count = a.shape[1]
    (q_a, r_a), (q_b, r_b) = np.linalg.qr(a), np.linalg.qr(b)  # so that no factor is as wide as the data are long
    q, r = linalg.qr(np.vstack([r_a, r_b]))
    (u, v), angles, (w_t, _) = linalg.cossin(q, p=count, q=count, separate=True)
    order = np.argsort(angles)
    x = (w_t @ r[:count]).T
    return GeneralizedSVD(
        q_a @ u[:, order], q_b @ v[:, order], np.cos(angles[order]), np.sin(angles[order]), x[:, order]
    )
