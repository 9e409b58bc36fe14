"""The demonstrations of the chapter on Bayesian inference, against the texts' numbers and exact targets."""

from pytest import approx

from handbook.bayes import chains, rules


def test_screening_matches_carter():
    values = rules.screening_test(prevalence=0.05, sensitivity=0.8, false_positive_rate=0.15).values
    assert (values["positive"], values["disease"]) == approx((0.1825, 0.219178), abs=1e-6)


def test_model_averaging_matches_phillips_recomputed():
    values = rules.averaged_square(observed=1.6, means=[1, 2, 3], prior=[0.4, 0.5, 0.1], sd=2).values
    assert values == approx(
        {"best": 4, "averaged": 3.20502, "best_to_second": 1.28164, "best_to_last": 6.26161}, abs=1e-5
    )


def test_metropolis_reaches_its_exact_targets(rng):
    result = chains.metropolis(rng, heights=[2, 5, 9, 4, 3], heads=60, tails=40, draws=3000)
    assert all(check.passed for check in result.checks)


def test_the_hastings_ratio_reaches_the_target_and_the_printed_one_its_reciprocal(rng):
    result = chains.hastings_ratio(rng, target=[0.1, 0.2, 0.3, 0.4], upward=0.8)
    assert all(check.passed for check in result.checks)
    assert result.values["printed_first"] == approx(0.48, abs=0.025)


def test_gibbs_has_the_effective_size_of_its_autoregression(rng):
    result = chains.gibbs_normal(rng, correlation=0.8)
    assert all(check.passed for check in result.checks)
    assert result.values["ess"] == approx(20_000 * (1 - 0.64) / (1 + 0.64), rel=0.2)
