"""The demonstrations of risk and of reinforcement learning, against simulation, brute force and value iteration."""

from itertools import product

import numpy as np
from pytest import approx

from handbook.learning_settings import (
    empirical_risk_minimization,
    grid_world,
    largest_gap,
    learn_the_grid,
    noisy_threshold,
    true_risk,
    uniform_convergence,
)


def test_the_true_risk_matches_a_large_sample(rng):
    x, y = noisy_threshold(200_000, rng)
    thresholds = np.array([0, 0.3, 0.6, 1])
    assert ((x > thresholds[:, None]) != y).mean(axis=1) == approx(true_risk(thresholds), abs=0.005)


def test_the_winner_looks_better_than_the_best_rule_is(rng):
    values = empirical_risk_minimization(rng).values
    assert values["mean_empirical"] < 0.2 < values["mean_true"]


def test_the_largest_gap_matches_trying_every_rule(rng):
    excess = rng.normal(size=(5, 2))
    assert largest_gap(excess) == approx(max(abs(excess[range(5), rule].sum()) for rule in product([0, 1], repeat=5)))


def test_gaps_grow_with_the_space_and_stay_under_hoeffdings_bound(rng):
    result = uniform_convergence(rng, bins=[2, 16], repeats=200)
    assert result.checks[0].passed and result.values["gap_2_100"] < result.values["gap_16_100"]


def test_policy_iteration_matches_value_iteration():
    world, value = grid_world(0.95), np.zeros(11)
    for _ in range(500):
        value = (world.rewards + 0.95 * world.moves @ value).max(axis=1)
    assert world.value(world.best_policy()) == approx(value)


def test_q_learning_approaches_the_optimum(rng):
    values = learn_the_grid(rng, runs=2).values
    assert values["optimum"] - 0.05 < values["last"] <= values["optimum"] + 1e-9
