"""The simulations against the closed forms that the chapter states."""

import numpy as np
from pytest import approx

from handbook.causal import biases, designs


def test_biases_approach_their_formulas(rng):
    proxies = biases.confounding_and_proxies(rng, correlations=[0.8], n=10_000).values
    assert proxies == approx({"crude": 0.5, "adjusted": 0, "proxy_0.8": 0.36 / 1.36}, abs=0.04)
    collider = biases.collider(rng, n=10_000).values
    assert (collider["unadjusted.estimate"], collider["adjusted_for_success.estimate"]) == approx((0, -0.5), abs=0.04)
    hidden = biases.hidden_confounder(rng, n=10_000).values
    assert (hidden["least_squares.estimate"], hidden["two_stages.estimate"]) == approx((5 / 3, 1), abs=0.08)


def test_knockout_finds_the_planted_changes(rng):
    frame = designs.gene_knockout(rng, cultures=3000).tables["effects"].frame
    assert list(frame.estimate) == approx(list(frame.truth), abs=0.2)


def test_blocking_leaves_only_the_noise_within_blocks(rng):
    values = designs.blocking_gain(rng, blocks=100, repeats=500).values
    assert values["blocked_sd"] == approx(np.sqrt(4 / 400), rel=0.15)
    assert values["efficiency"] == approx(1 + np.linspace(-3, 3, 100).var(), rel=0.3)


def test_the_stored_trial_has_the_planted_effects(example):
    stored, fresh = example("causal/trial.csv"), designs.simulated_trial(np.random.default_rng(0))
    assert stored.to_numpy(float) == approx(fresh.to_numpy(float))
