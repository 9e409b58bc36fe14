"""The demonstrations against Carter (2021), exact theory and R 4.2."""

from pytest import approx

from handbook.inference import decisions, estimators


def test_simulations_agree_with_theory(rng):
    results = [
        estimators.sampling_distribution(rng),
        decisions.error_rates(rng, effect=0.5, n=30),
        decisions.fishing(rng, repeats=1000),
    ]
    assert all(check.passed for result in results for check in result.checks)
    assert results[-1].tables["rates"].frame.exact[0] == approx(0.641514)


def test_coin_examples_match_carter(rng):
    result = estimators.likelihood_maxima(rng)
    assert (result.values["grid"], result.values["ratio"]) == approx((0.62, 0.0819687 / 0.0044729), rel=1e-4)
    assert result.checks[0].passed
    assert estimators.coin_intervals(rng).values["exact"] == approx(0.943112)


def test_a_negligible_effect_is_significant_only_in_the_huge_sample(rng):
    values = decisions.negligible_effect(rng, effect=0.01, matters=0.2).values
    assert values["p_value"] < 0.001 and values["conf_high"] < 0.02 and values["subsample_power"] < 0.06


def test_regressions_give_the_classical_tests_of_r(example):
    births = example("birthwt.csv", race={"type": "category"})
    values = decisions.as_regressions(births, column="bwt", against=["smoke", "lwt", "race"]).values
    assert [values["smoke.t"], values["lwt.t"], values["race.f"]] == approx([-2.652893, 2.58484, 4.912513])
