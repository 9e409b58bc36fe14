"""Assignment, weighting and the box search against brute force."""

from itertools import combinations_with_replacement, product

import numpy as np
import pytest
from pytest import approx

from restudy.algorithms.causal.assignment import assign
from restudy.algorithms.causal.boxes import best_box
from restudy.algorithms.causal.weighting import Propensity


def test_every_unit_has_the_same_chance_and_blocks_keep_their_share(rng):
    blocks = np.array([1, 0, 1, 2, 0, 1, 0, 0])
    draws = np.array([assign(rng, blocks, 0.25) for _ in range(3000)])
    assert draws.mean(axis=0) == approx(0.25, abs=0.03)
    assert set(draws[:, blocks == 0].sum(axis=1)) == {1}


@pytest.mark.parametrize("least", [5, 30, 70])
def test_best_box_matches_trying_every_box(rng, least):
    bins, scores = rng.integers(0, [4, 3, 2], (100, 3)), rng.normal(size=100)
    sides = product(*(combinations_with_replacement(range(count), 2) for count in (4, 3, 2)))
    boxes = [((bins >= low) & (bins <= high)).all(axis=1) for low, high in (np.transpose(box) for box in sides)]
    best = max((box for box in boxes if box.sum() >= least), key=lambda box: scores[box].mean())
    assert (best_box(bins, scores, least) == best).all()


@pytest.mark.parametrize("target", ["treated", "all", "overlap", "gain"])
def test_influence_matches_the_change_from_repeating_and_dropping_a_row(rng, target):
    n = 2000
    x = np.column_stack([np.ones(n), rng.uniform(-1, 1, n)])
    treated = (rng.logistic(size=n) < x[:, 1]).astype(float)
    y = 5 * x[:, 1] + treated * (1 + x[:, 1]) + rng.normal(size=n)

    def estimate(rows):
        model = Propensity.of(x[rows], treated[rows])
        return (
            model.gain(y[rows], x[rows], x[rows, 1] > 0)
            if target == "gain"
            else model.weighted_difference(y[rows], target)
        )

    rows = np.arange(n)
    changes = [(estimate(np.append(rows, row))[0] - estimate(np.delete(rows, row))[0]) / 2 for row in range(5)]
    assert estimate(rows)[1][:5] == approx(changes, rel=1e-3)
