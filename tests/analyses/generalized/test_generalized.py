"""Logistic, count and choice models against the texts' worked examples, R and closed forms."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx

from restudy import StudyError
from restudy.analyses.generalized.choices import choice_model
from restudy.analyses.generalized.counts import count_models
from restudy.analyses.generalized.likelihood import deviance_analysis
from restudy.analyses.generalized.probabilities import level_probabilities, logistic_curve

JOURNEYS = {"formula": "choice ~ mode + wait + gcost", "situation": "individual", "alternative": "mode"}


def pick(values, prefix, *keys):
    return [values[prefix + key] for key in keys]


def test_galton_matches_carters_table_with_its_profile_interval(example):
    result = deviance_analysis(example("eda/galton.csv", family={"type": "text"}), formula="sex ~ height")
    assert pick(result.values, "height.", "estimate", "std_error", "statistic", "drop") == approx(
        [0.796826, 0.0511719, 15.5715, 617.528], rel=1e-4
    )
    assert pick(result.values, "height.", "profile_low", "profile_high", "wald_low", "wald_high") == approx(
        [2.01583, 2.46438, 2.00678, 2.45253], rel=1e-5
    )
    assert pick(result.values, "", "null_deviance", "deviance", "aic") == approx([1243.75, 626.223, 630.223], rel=1e-5)
    residuals = result.tables["residuals"].frame.iloc[0]
    assert list(residuals) == approx([-2.54254, -0.506836, 0.0788574, 0.504609, 3.21879], rel=1e-5)


def test_whickham_matches_carter_recomputed(example):
    women = example("inference/whickham.csv")
    crude = deviance_analysis(women, formula="outcome ~ smoker", positive="Alive").values
    assert pick(crude, "smoker", "[Yes].ratio", "[Yes].p_value", ".drop_p_value") == approx(
        [1.46020, 0.00259021, 0.00241982], rel=1e-4
    )
    adjusted = deviance_analysis(women, formula="outcome ~ age + smoker", positive="Alive").values
    assert pick(adjusted, "", "age.estimate", "smoker[Yes].ratio", "deviance") == approx(
        [-0.123683, 0.814893, 945.020], rel=1e-5
    )


def test_poisson_deviance_has_its_closed_form_for_two_rates():
    table = pd.DataFrame({"y": [0, 2, 4, 5, 7, 6], "x": [0, 0, 0, 1, 1, 1]})
    values = deviance_analysis(table, formula="y ~ x", family="poisson").values
    assert values["x.drop"] == approx(2 * (6 * np.log(2 / 4) + 18 * np.log(6 / 4)))


def test_separation_is_refused():
    with pytest.raises(StudyError, match="separation"):
        deviance_analysis(pd.DataFrame({"y": [0, 0, 0, 1, 1, 1], "x": range(6)}), formula="y ~ x")


def test_the_logistic_curve_matches_maitys_example(example, rng):
    result = logistic_curve(example("generalized-models/default.csv"), rng, outcome="default", x="balance")
    assert pick(result.values, "", "intercept", "slope", "even_odds_at", "line_below_0", "baseline_error") == approx(
        [-10.6513, 0.00549892, 1936.99, 3123, 0.0333], rel=1e-5
    )


def test_bent_log_odds_fail_the_check(rng):
    x = rng.normal(size=500)
    table = pd.DataFrame({"x": x, "y": rng.logistic(x**2 - 1) > 0})
    assert [check.id for check in logistic_curve(table, rng, outcome="y", x="x").checks if not check.passed] == [
        "linearity"
    ]


def test_a_saturated_multinomial_model_returns_the_observed_shares():
    table = pd.DataFrame({"y": list("aabc" + "abbcc"), "x": [0] * 4 + [1] * 5})
    values = level_probabilities(table, formula="y ~ x", x="x").values
    assert pick(values, "", "a.first", "b.first", "a.last", "c.last") == approx([0.5, 0.25, 0.2, 0.4])


def test_count_models_match_glm_and_glm_nb(example):
    values = count_models(example("generalized-models/quine.csv"), formula="Days ~ Sex + Age + Lrn").values
    keys = "estimate", "std_error", "p_value"
    assert pick(values, "quasi_poisson.Lrn[SL].", *keys) == approx([0.34551793, 0.19714034, 0.081851287], rel=1e-4)
    assert pick(values, "negative_binomial.Lrn[SL].", *keys) == approx([0.2837855, 0.19360238, 0.14269836], rel=1e-4)
    assert values["theta"] == approx(1.1652324, rel=1e-5)


def test_bicycle_hires_match_maitys_example_recomputed(example):
    values = count_models(example("generalized-models/bikeshare.csv"), formula="bikers ~ temp").values
    assert pick(values, "", "poisson.temp.estimate", "dispersion") == approx([2.19416, 96.2026], rel=1e-5)


def test_choices_match_clogit_and_a_copy_matches_adding_its_rows(example):
    travel = example("generalized-models/travel.csv")
    values = choice_model(travel, duplicate="bus", **JOURNEYS).values
    assert pick(values, "", "mode[car].estimate", "wait.estimate", "gcost.std_error") == approx(
        [-5.776358875, -0.097090523, 0.0043827919]
    )
    offers = pd.concat([travel, travel[travel["mode"] == "bus"]], ignore_index=True)
    constants = np.array([values.get(f"mode[{mode}].estimate", 0) for mode in offers["mode"]])
    appeal = np.exp(constants + values["wait.estimate"] * offers.wait + values["gcost.estimate"] * offers.gcost)
    shares = appeal / appeal.groupby(offers.individual).transform("sum")
    assert values["bus.with_copy"] == approx(shares[offers["mode"] == "bus"].sum() / 210)


def test_a_gap_costs_its_whole_situation_and_two_choices_are_refused(example):
    travel = example("generalized-models/travel.csv")
    assert choice_model(travel.assign(wait=travel.wait.where(travel.index > 0)), **JOURNEYS).values["n"] == 836
    with pytest.raises(StudyError, match="exactly one"):
        choice_model(travel.assign(individual=np.arange(840) // 8), **JOURNEYS)
