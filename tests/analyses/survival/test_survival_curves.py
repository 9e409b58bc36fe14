"""Survival curves against R's survfit (log-log limits) and survreg."""

import numpy as np
import pandas as pd
from pytest import approx

from restudy.analyses.survival.curves import kaplan_meier, weibull_survival


def test_medians_and_their_limits_match_survfit(example):
    result = kaplan_meier(example("generalized-models/braincancer.csv"), time="time", event="status", by="diagnosis")
    found = result.tables["medians"].frame[["median", "conf_low", "conf_high"]].to_numpy()
    np.testing.assert_allclose(
        found, [[11.02, 6.39, 19.9], [47.8, 6.1, np.nan], [np.nan, 51.02, np.nan], [29.7, 11.57, np.nan]]
    )


def test_without_censoring_the_median_is_the_ordinary_one():
    table = pd.DataFrame({"t": [1, 2, 4, 9], "died": 1})
    assert kaplan_meier(table, time="t", event="died").values["All.median"] == 3


def test_the_weibull_law_matches_survreg(example):
    values = weibull_survival(example("generalized-models/braincancer.csv"), time="time", event="status").values
    for name, estimate, log_error in [("shape", 0.8881865, 0.14625301), ("scale", 75.09198432, 0.22150921)]:
        assert values[f"{name}.estimate"] == approx(estimate)
        assert values[f"{name}.conf_high"] == approx(estimate * np.exp(1.959964 * log_error))
