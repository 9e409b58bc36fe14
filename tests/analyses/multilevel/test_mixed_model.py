"""The linear mixed model against lme4's lmer, closed forms and planted parameters."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx

from restudy import StudyError
from restudy.analyses.multilevel.mixed import mixed_model


def failed(result):
    return {check.id for check in result.checks if not check.passed}


def test_random_slopes_match_lmer_and_the_balanced_degrees_of_freedom(example):
    sleep = example("generalized-models/sleepstudy.csv")
    result = mixed_model(sleep, group="Subject", formula="Reaction ~ Days", random="Days")
    table, values = result.tables["coefficients"].frame, result.values
    assert list(table.columns) == ["term", "estimate", "std_error", "statistic", "p_value", "conf_low", "conf_high"]
    assert list(table.estimate) == approx([251.405105, 10.467286])
    assert list(table.std_error) == approx([6.8245967, 1.5457896], rel=1e-4)
    spreads = [values[key] for key in ("sd.intercept", "sd.Days", "residual_sd", "correlation.intercept.Days")]
    assert spreads == approx([24.740658, 5.9221377, 25.5917957, 0.065551], rel=1e-4)
    assert values["Days.df"] == approx(17, rel=1e-4)  # the t test of 18 subjects' own slopes
    assert not failed(result)


def test_unbalanced_groups_match_lmer_and_a_redundant_term_stays_empty(example):
    formula = "weight ~ Time + C(Diet) + I(2 * Time)"
    result = mixed_model(example("chickweight.csv"), group="Chick", formula=formula, random=["Time"])
    table = result.tables["coefficients"].frame
    assert list(table.estimate[:5]) == approx([26.3561188, 8.4437782, 2.838662, 2.0045257, 9.2548444], rel=1e-4)
    assert list(table.std_error[:3]) == approx([2.29072959, 0.54031018, 2.36270142], rel=1e-4)
    assert np.isnan(table.estimate[5]) and failed(result) == {"redundant_terms"}


def test_groups_with_equal_means_are_singular_and_give_the_plain_standard_error(rng):
    y = rng.normal(size=(8, 5))
    table = pd.DataFrame({"y": (y - y.mean(axis=1, keepdims=True)).ravel(), "g": np.repeat(range(8), 5)})
    result = mixed_model(table, group="g", formula="y ~ 1")
    assert failed(result) == {"singular_fit"}
    assert result.values["(Intercept).std_error"] == approx(table.y.sem())


def test_planted_parameters_are_found_in_100_000_rows(rng):
    g, x = rng.integers(5000, size=100_000), rng.normal(size=100_000)
    y = rng.normal(0, 2, 5000)[g] + rng.normal(1, 0.5, 5000)[g] * x + rng.normal(size=100_000)
    values = mixed_model(pd.DataFrame({"y": y, "x": x, "g": g}), group="g", outcome="y", random="x").values
    assert [values[key] for key in ("x.estimate", "sd.intercept", "sd.x", "residual_sd")] == approx(
        [1, 2, 0.5, 1], rel=0.05
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"formula": "Reaction ~ Subject"}, "own intercepts"),
        ({"formula": "Reaction ~ Days", "random": "Day"}, "Did you mean 'Days'"),
        ({"formula": "I(2 * Days) ~ Days"}, "exactly"),
        ({"formula": "Reaction ~ C(person)"}, "every group apart"),
        ({"formula": "Reaction ~ Days", "random": "person"}, "vary within groups"),
    ],
)
def test_a_model_that_cannot_be_fitted_is_refused(example, options, message):
    sleep = example("generalized-models/sleepstudy.csv").assign(person=np.arange(180) // 10)
    with pytest.raises(StudyError, match=message):
        mixed_model(sleep, group="Subject", **options)
