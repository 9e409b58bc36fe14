"""The demonstrations of the chapter on generalized models, against closed forms and their own guarantees."""

import numpy as np
from pytest import approx

from handbook.generalized_models import censoring_bias, digit_confusions, four_families, logistic_descent


def test_with_one_indicator_every_family_fits_the_two_means(example):
    births = example("birthwt.csv")
    result = four_families(births, predictors=["smoke"], responses={"normal": "bwt", "gamma": "bwt"})
    others, smokers = births.groupby("smoke").bwt.mean()
    assert (result.values["difference"], result.values["ratio"]) == approx((smokers - others, smokers / others))
    assert result.checks[0].passed


def test_descent_reaches_carters_coefficients_for_galton(example):
    result = logistic_descent(example("eda/galton.csv", family={"type": "text"}), outcome="sex", x="height", steps=200)
    last_step = result.tables["steps"].frame.iloc[-2]
    assert (last_step.intercept, last_step.slope) == approx((-52.9842, 0.796826), rel=1e-5)
    assert result.checks[0].passed


def test_most_digits_are_read_correctly(rng):
    assert digit_confusions(rng).values["accuracy"] > 0.9


def test_ignoring_censoring_hides_the_planted_effect(rng):
    values = censoring_bias(rng).values
    assert values["kaplan_meier"] == approx(12, abs=2)
    assert max(values["all_times"], values["deaths_only"]) < 12 / np.log(2) / 2
