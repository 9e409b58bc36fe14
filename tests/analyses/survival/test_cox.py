"""Cox's model against R's survival package."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx

from restudy import StudyError
from restudy.analyses.survival.hazards import cox

TIED = {"time": "half_year", "event": "status", "formula": "~ diagnosis + ki + gtv"}


@pytest.fixture
def tumours(example):
    table = example("generalized-models/braincancer.csv")
    return table.assign(half_year=np.ceil(table.time / 6), site=np.arange(88) // 4)


def failed(result):
    return {check.id for check in result.checks if not check.passed}


def test_heavy_ties_match_coxph_and_cox_zph(tumours):
    result = cox(tumours, **TIED)
    table = result.tables["coefficients"].frame
    assert list(table.estimate) == approx([-1.112652663, -2.221553619, -1.407228731, -0.054202401, 0.042891695])
    assert list(table.std_error) == approx([0.567723148, 0.432995671, 0.519540799, 0.017667869, 0.020609628])
    assert list(result.tables["proportional_hazards"].frame.p_value) == approx([0.76826156, 0.94828607, 0.62127893])
    assert result.values["n"] == 87 and failed(result) == {"events_per_parameter"}


def test_clustered_errors_match_coxph(tumours):
    table = cox(tumours, group="site", **TIED).tables["coefficients"].frame
    assert list(table.std_error) == approx([0.584377745, 0.475542256, 0.360214817, 0.014047303, 0.018562926])


@pytest.mark.parametrize(
    ("codes", "positive"),
    [([0, 1], None), ([1, 2], None), (["no", "yes"], None), ([False, True], None), (["well", "dead"], "dead")],
)
def test_every_coding_of_the_event_gives_the_fit_of_maitys_example(tumours, codes, positive):
    table = tumours.assign(status=np.array(codes)[tumours.status.astype(int)])
    values = cox(table, time="time", event="status", formula="~ gtv", positive=positive).values
    assert (values["gtv.estimate"], values["gtv.std_error"]) == approx((0.0475353, 0.0171234), rel=1e-5)
    assert (values["events"], values["censored"]) == (35, 53)


def test_infinite_and_redundant_terms_stay_empty_and_the_rest_matches_coxph(tumours):
    table = tumours.assign(lucky=(tumours.status == 0) & (np.arange(1, 89) % 5 == 0))
    result = cox(table, time="time", event="status", formula="~ lucky + gtv + I(2 * gtv)")
    found = result.tables["coefficients"].frame
    assert list(found.estimate) == approx([np.nan, 0.043059191, np.nan], nan_ok=True)
    assert found.std_error[1] == approx(0.017069263)
    assert failed(result) == {"infinite_estimate", "redundant_terms"}


def test_a_term_that_orders_the_events_perfectly_gets_no_estimate(tumours):
    result = cox(tumours.assign(copy=tumours.time), time="time", event="status", formula="~ copy")
    assert np.isnan(result.values["copy.estimate"]) and failed(result) & {"converged", "infinite_estimate"}


def test_crossing_hazards_fail_the_check(rng):
    arm = np.repeat([0, 1], 200)
    table = pd.DataFrame({"arm": arm, "time": rng.weibull(0.7 + 1.5 * arm), "died": 1})
    assert failed(cox(table, time="time", event="died")) == {"proportional_hazards"}


@pytest.mark.parametrize(
    ("change", "message"),
    [({"status": np.arange(88) % 3}, "0/1"), ({"status": 0}, "every row"), ({"time": -1}, "negative")],
)
def test_impossible_follow_up_is_refused(tumours, change, message):
    with pytest.raises(StudyError, match=message):
        cox(tumours.assign(**change), time="time", event="status", formula="~ gtv")
