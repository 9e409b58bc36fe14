"""Which columns enter a model by default, and which estimates are withheld."""

import pandas as pd
import pytest

from restudy.analyses.inference.regression import regression


@pytest.fixture
def table(rng):
    return pd.DataFrame({name: rng.normal(size=41) for name in "yxz"} | {"site": pd.Categorical(["a", *"bc" * 20])})


@pytest.mark.parametrize("formula", ["y ~ . - site", "y ~ .-site", "y~.-site"])
def test_a_dot_stands_for_the_predictors_however_it_is_spaced(table, formula):
    assert list(regression(table, formula=formula).tables["coefficients"].frame.term) == ["(Intercept)", "x", "z"]


def test_masking_withholds_what_rests_on_a_rare_reference_level(table):
    estimates = regression(table, formula="y ~ site + x", mask_below=5).tables["coefficients"].frame
    assert list(estimates.dropna(subset="estimate").term) == ["x"]


def test_an_overridden_role_is_no_predictor_and_a_new_reference_is_not_compared(project):
    project.study(
        outcome="bwt",
        weights="lwt",
        columns={"race": {"type": "category"}},
        inference={"fit": {"method": "regression", "weights": None}},
        variants={"rest": {"clean": [{"filter": "race != '1'", "reason": "First level"}]}},
    )
    project.run("snakemake", "inference")
    assert "age.estimate" in project.values("inference/fit") and "lwt.estimate" not in project.values("inference/fit")
    compared = project.values("inference/sensitivity")
    assert "fit.rest.age.estimate" in compared and "fit.rest.race[3].estimate" not in compared
    assert "same_reference" in project.result("inference/sensitivity/checks.json").read_text()
