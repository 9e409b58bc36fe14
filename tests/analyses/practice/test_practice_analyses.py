"""Planned tests, a regression beside boosting, and the dashboard."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx

from restudy import StudyError
from restudy.analyses.practice.dashboard import indicator_dashboard
from restudy.analyses.practice.flexibility import linear_versus_flexible
from restudy.analyses.practice.preregistration import preregistered_tests

PLAN = {"outcome": "bwt", "planned": ["smoke", "ht"], "origin": "One hospital", "bias": "Confounding"}


def test_planned_and_exploratory_tests_match_r(example):
    """R's t.test, with conf.level = 0.975 for the two planned tests."""
    result = preregistered_tests(example("birthwt.csv"), **PLAN, exploratory=["ui"])
    tests = result.tables["tests"]
    assert tests.frame[["estimate", "conf_low", "conf_high", "p_value"]].to_numpy() == approx(
        np.array(
            [
                [-283.776733, -518.855277, -48.6981900, 0.00700254817],
                [-435.398305, -1127.696557, 256.899947, 0.133178936],
                [-581.273292, -886.655252, -275.891332, 0.000455022562],
            ]
        )
    )
    assert list(tests.display["Null hypothesis"]) == ["rejected", "not rejected", "–"]


def test_planned_tests_share_their_level(example):
    """Smoking's p of 0.007 is below 0.01, but not below half of it."""
    assert preregistered_tests(example("birthwt.csv"), **PLAN, alpha=0.01).values["rejected"] == 0


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"planned": ["race"]}, "two levels"),
        ({"planned": []}, "at least one"),
        ({"exploratory": ["ht"]}, "listed once"),
        ({"alpha": 5}, "between 0 and 1"),
    ],
)
def test_a_faulty_plan_is_refused(example, options, message):
    with pytest.raises(StudyError, match=message):
        preregistered_tests(example("birthwt.csv"), **PLAN | options)


def test_leaving_one_out_matches_the_closed_form(rng):
    """A row's held-out residual is its residual over one minus its leverage."""
    data = pd.DataFrame(rng.normal(size=(30, 2)), columns=["x", "y"])
    design = np.column_stack([np.ones(30), data.x])
    hat = design @ np.linalg.pinv(design)
    held_out = (data.y - hat @ data.y) / (1 - hat.diagonal())
    values = linear_versus_flexible(data, rng, outcome="y", folds=30).values
    assert values["linear_error"] == approx(np.sqrt(np.mean(held_out**2)))
    assert values["constant_error"] == approx(data.y.std(ddof=0) * 30 / 29)


def test_boosting_finds_a_planted_interaction_that_the_regression_cannot(rng):
    data = pd.DataFrame(rng.normal(size=(600, 2)), columns=["a", "b"])
    values = linear_versus_flexible(data.assign(y=data.a * data.b > 0), rng, outcome="y", folds=3).values
    assert values["linear_error"] == approx(np.log(2), abs=0.03)
    assert values["gain_low"] > 0.2


def test_a_group_stays_in_one_fold(rng):
    """The predictor only identifies the group, which is of no use for a new one."""
    data = pd.DataFrame({"unit": range(40), "x": rng.normal(size=40), "y": rng.normal(size=40)}).loc[
        np.arange(800) % 40
    ]
    data = (data + rng.normal(0, 1e-3, data.shape) * [0, 1, 1]).reset_index(drop=True)
    by_row = linear_versus_flexible(data, rng, outcome="y", predictors=["x"], folds=3).values
    by_group = linear_versus_flexible(data, rng, outcome="y", group="unit", folds=3).values
    assert by_row["flexible_error"] < 0.6 * data.y.std() < by_group["flexible_error"]


@pytest.mark.parametrize(
    ("options", "message"),
    [({"outcome": "species"}, "two levels"), ({"order_by": "year"}, "future"), ({"group": "island"}, "too few")],
)
def test_a_comparison_that_cannot_be_fair_is_refused(example, rng, options, message):
    with pytest.raises(StudyError, match=message):
        linear_versus_flexible(example("eda/penguins.csv"), rng, **{"outcome": "body_mass_g"} | options)


def test_each_tile_follows_its_own_latest_value():
    data = pd.DataFrame({"year": [2003, 2001, 2002], "sales": [9, 1, 4], "late": [None, 5, 3]})
    result = indicator_dashboard(data, time="year", columns=["sales", "late"])
    assert result.tables["latest"].frame.to_numpy().tolist() == [
        ["sales", "2003", 9, "2002", 5],
        ["late", "2002", 3, "2001", -2],
    ]
    with pytest.raises(StudyError, match="repeats a time"):
        indicator_dashboard(data.assign(year=2001), time="year", columns=["sales"])
