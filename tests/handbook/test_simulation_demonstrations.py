from itertools import product

import numpy as np
from pytest import approx

from handbook.simulation import operations, sampling, systems


def test_chance_of_a_streak_matches_enumeration():
    series = ["".join(shots) for shots in product("hm", repeat=8)]
    exact = sum(0.4 ** shots.count("h") * 0.6 ** shots.count("m") for shots in series if "hhh" in shots)
    assert sampling.chance_of_streak(8, 0.4, 3) == approx(exact)


def test_samplers_match_their_closed_forms(rng):
    for result, name, exact in [
        (sampling.streaks(rng, shots=3, chance=0.5, length=2, replications=4000), "longest", 11 / 8),
        (sampling.inverse_transform(rng, rate=5, draws=4000, shares=[1, 2]), "time", 0.2),
        (sampling.directions(rng, draws=9000), "square", 2 - 2**0.5),
        (sampling.rejection(rng, proposals=4000), "accepted", 1 / (30 * 0.2 * 0.8**4)),
        (sampling.resampled_extremes(rng, sizes=[20], samples=500, draws=300), "never_20", 0.99**20),
    ]:
        assert result.values[f"{name}.mean"] == approx(exact, abs=4 * result.values[f"{name}.mc_error"])


def test_lorenz_flow_rests_at_its_known_fixed_point():
    assert systems.lorenz_velocity(np.array([72**0.5, 72**0.5, 27]), 0) == approx([0, 0, 0], abs=1e-12)


def test_traffic_without_dawdling_has_the_known_flow(rng):
    for cars in (10, 40):
        _, speeds = systems.drive(np.full((1, cars), 5), np.zeros((1, cars)), 100, 100, rng)
        assert speeds[-1].sum() == min(5 * cars, 100 - cars)


def test_one_year_of_the_epidemic_matches_its_expectation(rng):
    start = np.tile([systems.HEALTHY, systems.UNDIAGNOSED], (1, 50_000))
    prevalence, cost = systems.epidemic(start, rng.random((1, 3, *start.shape)), testing=0.5)
    assert prevalence[1] == approx(0.5 * 0.92 + 0.5 * 0.98 * (1 - np.exp(-0.075)), abs=0.004)
    assert cost == approx(5, abs=0.08)


def test_staffing_programme_matches_brute_force(rng):
    costs, sizes = rng.random((4, 3)), np.array([2, 3, 4])
    plans = [list(plan) for plan in product(range(3), repeat=4) if sizes[list(plan)].sum() <= 10]
    assert operations.cheapest_choices(costs, sizes, 10).tolist() == min(plans, key=lambda p: costs[range(4), p].sum())
