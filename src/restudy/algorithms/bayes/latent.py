"""Normal models with a hidden layer: the true means of known groups, or the labels of unknown ones."""

from typing import NamedTuple

import numpy as np

from restudy.algorithms.bayes.samplers import CHAINS, WARM_UP, sample_around_mode

# The mixture's prior, for standardized values: σ² is inverse gamma, and the mean is worth a share of one row.
VARIANCE_SHAPE, VARIANCE_SCALE, MEAN_ROWS = 2.0, 0.1, 0.01


class Hierarchy(NamedTuple):
    """By chain and draw; `group_means` has a last axis for the group."""

    mean: np.ndarray
    between: np.ndarray
    within: np.ndarray
    group_means: np.ndarray


class Mixture(NamedTuple):
    """By chain, draw and component, in the order of the means. `membership` is by row and component."""

    weights: np.ndarray
    means: np.ndarray
    sds: np.ndarray
    membership: np.ndarray


def sample_hierarchy(y: np.ndarray, groups: np.ndarray, draws: int, rng: np.random.Generator) -> Hierarchy:
    """y ~ N(θ of its group, σ²) and θ ~ N(μ, τ²), with μ flat, and τ and σ half-normal on the scale of y's SD.

    The chain runs on log τ and log σ, with μ and θ integrated out and drawn afterwards. Cycling through all of them
    instead would stick wherever τ is small.
    """
    scale, sizes = y.std(ddof=1), np.bincount(groups)
    means = np.bincount(groups, y) / sizes
    squares = ((y - means[groups]) ** 2).sum()

    def pool(between: np.ndarray, within: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The precision of each raw mean about μ, then the posterior mean and precision of μ."""
        precisions = 1 / (between[..., None] ** 2 + within[..., None] ** 2 / sizes)
        total = precisions.sum(axis=-1)
        return precisions, precisions @ means / total, total

    def log_posterior(logs: np.ndarray) -> np.ndarray:
        between, within = scale * np.exp(logs.T)
        precisions, centre, total = pool(between, within)
        of_means = (np.log(precisions) - precisions * (means - centre[:, None]) ** 2).sum(axis=1) - np.log(total)
        of_deviations = -(len(y) - len(sizes)) * np.log(within**2) - squares / within**2
        log_prior = (logs - np.exp(2 * logs) / 2).sum(axis=1)  # with the Jacobian of the logarithm
        return (of_means + of_deviations) / 2 + log_prior

    guess = np.log([0.5, np.sqrt(squares / (len(y) - len(sizes))) / scale])
    between, within = scale * np.exp(np.moveaxis(sample_around_mode(log_posterior, guess, draws, rng).draws, -1, 0))
    precisions, centre, total = pool(between, within)
    mean = rng.normal(centre, 1 / np.sqrt(total))
    own_share = between[..., None] ** 2 * precisions
    expected = own_share * means + (1 - own_share) * mean[..., None]
    return Hierarchy(mean, between, within, rng.normal(expected, within[..., None] * np.sqrt(own_share / sizes)))


def sample_mixture(y: np.ndarray, components: int, draws: int, rng: np.random.Generator) -> Mixture:
    """Gibbs sampling of a normal mixture: the parameters given the labels, then the labels given the parameters."""
    z = (y - y.mean()) / y.std(ddof=1)
    shares = rng.dirichlet(np.full(components, 3), CHAINS).cumsum(axis=1)[:, :-1]
    labels = (z > np.quantile(z, shares)[:, :, None]).sum(axis=1)  # each chain starts from cuts of its own
    kept, membership = np.empty((3, CHAINS, draws, components)), np.zeros((components, len(y)))
    for sweep in range(-WARM_UP, draws):
        parameters = _draw_parameters(z, labels, components, rng)
        chances = _label_chances(z, *parameters[..., None])
        labels = (rng.random((CHAINS, 1, len(z))) > chances[:, :-1].cumsum(axis=1)).sum(axis=1)
        if sweep >= 0:
            kept[:, :, sweep] = parameters
            membership += chances.mean(axis=0) / draws
    weights, means, sds = kept
    return Mixture(weights, y.mean() + y.std(ddof=1) * means, y.std(ddof=1) * sds, membership.T)


def _draw_parameters(z: np.ndarray, labels: np.ndarray, components: int, rng: np.random.Generator) -> np.ndarray:
    """Weights, means and SDs. The prior treats all components alike, so they may be renamed in order of mean."""
    members = (labels[:, None, :] == np.arange(components)[:, None]).astype(float)
    counts, sums, squares = members.sum(axis=2), members @ z, members @ z**2
    rows = counts + MEAN_ROWS
    variances = (VARIANCE_SCALE + (squares - sums**2 / rows) / 2) / rng.gamma(VARIANCE_SHAPE + counts / 2)
    means = rng.normal(sums / rows, np.sqrt(variances / rows))
    gammas = rng.gamma(1 + counts)
    parameters = np.array([gammas / gammas.sum(axis=1, keepdims=True), means, np.sqrt(variances)])
    return np.take_along_axis(parameters, means.argsort(axis=1)[None], axis=2)


def _label_chances(z: np.ndarray, weights: np.ndarray, means: np.ndarray, sds: np.ndarray) -> np.ndarray:
    logs = np.log(weights / sds) - ((z - means) / sds) ** 2 / 2
    heights = np.exp(logs - logs.max(axis=1, keepdims=True))
    return heights / heights.sum(axis=1, keepdims=True)
