"""The claims of the regression chapter's demonstrations."""

from dataclasses import replace

import numpy as np
import pytest
from pytest import approx

from handbook.regression import coverage, sparsity, theory
from restudy.analyses.inference.estimation import estimate

SAT = "sat ~ expend + ratio + salary + frac"


def test_the_demonstrations_pass_their_own_checks(example, rng):
    states = example("regression/sat.csv")
    results = [
        theory.normal_equations(states, formula=SAT),
        theory.three_deviations(states, formula="sat ~ frac"),
        theory.angles(states, formula=SAT, reduced="sat ~ frac"),
        theory.gauss_markov(rng),
        sparsity.more_columns_than_rows(rng),
        sparsity.constraint_geometry(),
    ]
    assert [check.id for result in results for check in result.checks if not check.passed] == []


def test_noise_takes_its_expected_share_of_the_residual(example, rng):
    values = theory.useless_predictors(example("regression/sat.csv"), rng, formula=SAT).values
    assert values["r_squared"] == approx(1 - (1 - 0.824562) * 15 / 45, abs=0.005)
    assert values["adjusted"] == approx(0.808968, abs=0.015)


@pytest.mark.parametrize("scenario", [coverage.unequal_variances, coverage.overdispersion, coverage.unequal_clusters])
def test_the_simulated_intervals_are_those_of_regression(rng, scenario):
    x, sample = scenario(rng)
    slope, reaches = coverage.slope_intervals(x, sample)
    for name, reach in reaches.items():
        asked = replace(sample, se=None if name == "default" else name.lower())
        assert estimate(np.vander(x, 2), asked).table.conf_high[0] == approx(slope + reach)


def test_a_capped_fit_gives_the_ridge_solution_of_phillips_example(example):
    table = example("regression/pursuit.csv").to_numpy(float)
    ridge = np.array([-0.287830, 0.261351, 0.166071, 4.92833, -0.228651, -1.86898, 0.333187])
    assert sparsity.capped_fit(table[:, :7], table[:, 7], 2, ridge @ ridge) == approx(ridge, abs=1e-3)


def test_a_tight_l1_cap_fits_worse_than_the_best_subset_and_a_loose_one_keeps_more(rng):
    subset, tight, loose = sparsity.l1_against_l0(rng).tables["fits"].frame.itertuples()
    assert subset.columns_kept == "1, 2, 3"
    assert tight.training_RMSE > subset.training_RMSE
    assert loose.columns_kept.count(",") > 2


def test_sensing_fails_with_few_measurements_and_succeeds_with_fewer_than_entries(rng):
    rates = sparsity.compressed_sensing(rng, repeats=20).tables["rates"].frame.to_numpy()
    assert rates[0, :2].max() < 0.3 < 0.9 < rates[-1, :2].min()
    assert rates[-1, 2] < 200
