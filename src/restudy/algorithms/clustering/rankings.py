"""A Gibbs sampler for a mixture of Plackett-Luce models, with the latent waiting times of Caron and Doucet (2012)."""

import numpy as np
from scipy.optimize import linear_sum_assignment


def sample_ranking_mixture(
    rankings: np.ndarray, k: int, rng: np.random.Generator, chains: int, draws: int
) -> tuple[np.ndarray, np.ndarray]:
    """Draw each group's worth of each item, as (chain, draw, group, item), and each ranking's mean memberships.

    A row of `rankings` lists items from the best down, numbered from 0 and padded with -1. The priors on the worths
    and the groups' shares are flat. A warm-up of half as many draws is dropped, and the groups of each draw are
    renumbered to agree with the draws before it.
    """
    n, items = len(rankings), rankings.max() + 1
    picked = (rankings[:, :, None] == np.arange(items)).astype(float)
    on_offer = 1 - (picked.cumsum(axis=1) - picked)
    made, listed = rankings >= 0, picked.sum(axis=1)
    kept, memberships = np.zeros((chains, draws, k, items)), np.zeros((n, k))
    for chain in range(chains):
        worths, shares = rng.gamma(1, size=(k, items)), np.full(k, 1 / k)
        for draw in range(-draws // 2, draws):
            worths *= rng.gamma(items, size=(k, 1)) / worths.sum(axis=1, keepdims=True)  # the scale has only its prior
            offered = np.where(made[:, :, None], on_offer @ worths.T, 1)
            log_joint = np.log(shares) + listed @ np.log(worths).T - np.log(offered).sum(axis=1)
            groups = (log_joint + rng.gumbel(size=(n, k))).argmax(axis=1)
            members = np.eye(k)[groups]
            waits = made * rng.exponential(1 / offered[np.arange(n), :, groups])
            exposure = np.einsum("ns,nsi->ni", waits, on_offer)
            worths = rng.gamma(1 + members.T @ listed) / (1 + members.T @ exposure)
            shares = rng.dirichlet(1 + members.sum(axis=0))
            if draw >= 0:
                order = linear_sum_assignment(memberships.T @ members, maximize=True)[1]
                memberships += members[:, order]
                kept[chain, draw] = (worths / worths.sum(axis=1, keepdims=True))[order]
    return kept, memberships / (chains * draws)
