"""Projections that keep different points apart. A basis has orthonormal columns."""

import numpy as np

from restudy.algorithms.dimension.factorization import signed


def unit_secants(points: np.ndarray, drop: float = 0.0) -> np.ndarray:
    """The direction between each two different points, without the share `drop` of the pairs that are closest."""
    first, second = np.triu_indices(len(points), 1)
    secants = points[first] - points[second]
    lengths = np.linalg.norm(secants, axis=1)
    kept = lengths >= np.quantile(lengths[lengths > 0], drop)
    return secants[kept] / lengths[kept, None]


def projected_lengths(secants: np.ndarray, basis: np.ndarray) -> np.ndarray:
    projected = secants @ basis
    return np.sqrt(np.einsum("ij,ij->i", projected, projected))


def shortest(secants: np.ndarray, basis: np.ndarray) -> float:
    return float(projected_lengths(secants, basis).min())


def secant_svd(secants: np.ndarray) -> np.ndarray:
    """The right singular vectors, whose first k maximize the sum of squared projected lengths."""
    return signed(np.linalg.eigh(secants.T @ secants).eigenvectors[:, ::-1])


def secant_avoidance(secants: np.ndarray, start: np.ndarray, rounds: int = 40) -> np.ndarray:
    """SAP (Kvinge, Farnell, Kirby and Peterson, 2018): keep tilting the basis towards the shortest projected secant.

    A round watches only the secants that were shortest when it began. The best basis met is returned, which is no
    worse than the start and need not be the best there is.
    """
    basis, best, longest = start, start, -1.0
    for step in np.geomspace(0.05, 0.001, rounds):
        lengths = projected_lengths(secants, basis)
        if lengths.min() > longest:
            best, longest = basis, lengths.min()
        watched = secants[np.argpartition(lengths, min(500, len(lengths) - 1))[:500]]
        watched = np.vstack([watched, secants[:: 1 + len(secants) // 500]])
        for _ in range(15):
            basis = _tilted(basis, watched[projected_lengths(watched, basis).argmin()], step)
    return basis if shortest(secants, basis) > longest else best


def _tilted(basis: np.ndarray, secant: np.ndarray, step: float) -> np.ndarray:
    """Turn the secant's shadow a little towards the secant, and leave the rest of the subspace where it is."""
    within = secant @ basis
    shadow, length = basis @ within, np.linalg.norm(within)
    within = within / length if length > 1e-12 else np.eye(len(within))[0]
    old = basis @ within
    new = (1 - step) * old + step * (secant - shadow)
    return basis + np.outer(new / np.linalg.norm(new) - old, within)


def hierarchical_secants(points: np.ndarray, clusters: int, each: int, rng: np.random.Generator) -> np.ndarray:
    """Hierarchical SAP's secants: among `each` points of every cluster, and among a fifth of those overall."""
    from sklearn.cluster import KMeans

    labels = KMeans(clusters, random_state=int(rng.integers(2**31))).fit_predict(points)
    samples = [rng.permutation(points[labels == cluster])[:each] for cluster in range(clusters)]
    anchors = np.vstack([sample[: 1 + each // 5] for sample in samples])
    return np.vstack([unit_secants(part) for part in [anchors, *samples] if len(np.unique(part, axis=0)) > 1])


def kappa_profile(secants: np.ndarray, axes: np.ndarray, most: int) -> np.ndarray:
    """The shortest secant that SAP reaches in 1 to `most` dimensions.

    Each search starts from the best of the leading `axes`, the secants' singular vectors, and the last solution
    with one more direction, so that the profile cannot fall.
    """
    singular = secant_svd(secants)
    basis, profile = axes[:, :0], []
    for count in range(1, most + 1):
        worst = secants[projected_lengths(secants, basis).argmin()]
        starts = [axes[:, :count], singular[:, :count], np.linalg.qr(np.column_stack([basis, worst])).Q]
        basis = secant_avoidance(secants, max(starts, key=lambda start: shortest(secants, start)), rounds=25)
        profile.append(shortest(secants, basis))
    return np.array(profile)
