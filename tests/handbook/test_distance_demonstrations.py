"""The demonstrations of distances against Phillips's worked examples and closed forms."""

import numpy as np
import pytest
from pytest import approx

from handbook.distances import geometry, hashing


def test_set_similarities_match_phillips():
    values = geometry.set_similarities(first=[0, 1, 2, 5, 6], second=[0, 2, 3, 5, 7, 9], universe=10).values
    assert [values[name] for name in geometry.SET_WEIGHTS] == approx([3 / 8, 1 / 2, 3 / 13, 1 / 3, 6 / 11])
    assert [values[f"{name}.verdict"] for name in geometry.SET_WEIGHTS] == ["metric"] * 4 + ["none"]
    for added, distance in [(7, 1 / 2), (4, 2 / 3)]:
        grown = geometry.set_similarities(first=[0, 1, 2, 5, 6, added], second=[0, 2, 3, 5, 7, 9], universe=10)
        assert 1 - grown.values["Jaccard"] == approx(distance)


def test_set_operations_match_phillips():
    parts = geometry.set_similarities(first=[1, 3, 5], second=[2, 3, 4], universe=7).tables["parts"].frame
    assert list(parts["items"][2:7]) == ["{1, 2, 3, 4, 5}", "{3}", "{1, 5}", "{2, 4}", "{1, 2, 4, 5}"]


def test_distances_between_functions_match_their_integrals(rng):
    found = geometry.unit_balls(rng).tables["distances"].frame.functions
    assert list(found) == approx([1 / 6, np.sqrt(1 / 30), (1 / 140) ** (1 / 3), 1 / 4])


@pytest.mark.parametrize("name", ["shifted_grid", "minhash_error", "s_curves", "binned_projections"])
def test_measured_rates_follow_their_formulas(name, rng):
    assert all(check.passed for check in getattr(hashing, name)(rng).checks)
