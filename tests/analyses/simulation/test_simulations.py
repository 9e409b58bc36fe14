import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy import stats

from restudy import StudyError
from restudy.analyses.simulation.bikes import bike_dock_allocation, bike_share_simulation
from restudy.analyses.simulation.importance import importance_sampling
from restudy.analyses.simulation.queues import queue_simulation

STEADY = pd.DataFrame({"gap": [2.0] * 10, "service": 1.0})
ONE_WAY = pd.DataFrame(
    {"start": pd.to_datetime(["2024-06-03 08:10", "2024-06-04 08:40"] * 5), "from": 1, "to": 2, "minutes": 5}
)
SYSTEM = {"origin": "from", "destination": "to", "start": "start", "minutes": "minutes"}
SYSTEM |= {"docks": {"1": 20, "2": 20}, "bikes": {"1": 4, "2": 10}}


def test_exponential_queue_matches_the_closed_form(rng):
    values = queue_simulation(STEADY, rng, gap="gap", service="service", servers=[1], inputs="exponential").values
    assert values["wait_1.mean"] == approx(1, abs=4 * values["wait_1.mc_error"])
    assert values["length_1.mean"] == approx(0.5, abs=4 * values["length_1.mc_error"])


def test_an_overloaded_queue_is_flagged_and_grows_as_arithmetic_says(rng):
    result = queue_simulation(STEADY, rng, gap="service", service="gap", servers=[1, 2], customers=11, warm_up=0)
    assert (result.values["wait_1.mean"], result.values["change_2.mean"]) == (5, -5)
    assert [check.id for check in result.checks if not check.passed] == ["queue_is_stable"]


@pytest.mark.parametrize("bad", [{"servers": []}, {"servers": [0]}, {"replications": 1}, {"customers": 10**7}])
def test_a_queue_refuses_bad_options(rng, bad):
    with pytest.raises(StudyError):
        queue_simulation(STEADY, rng, **{"gap": "gap", "service": "service", "servers": [1]} | bad)


def test_importance_sampling_matches_its_variance_formula_and_keeps_its_bound(rng):
    bound = rng.lognormal(0, 2, 300)
    data = pd.DataFrame({"value": bound * rng.random(300), "bound": bound})
    values = importance_sampling(data, rng, column="value", bound="bound", error=bound.mean() / 8).values
    variance = bound.mean() * (data.value**2 / bound).mean() - data.value.mean() ** 2
    assert values["importance.sd"] == approx(np.sqrt(variance / 100), rel=0.08)
    assert values["importance.missed"] <= values["importance.bound"] < 1
    assert abs(values["importance.bias"]) < 4 * values["importance.mc_error"]
    with pytest.raises(StudyError, match="must lie"):
        importance_sampling(data, rng, column="bound", bound="value", error=1)


def test_lost_riders_match_the_poisson_excess(rng):
    values = bike_share_simulation(ONE_WAY, rng, **SYSTEM, days=400).values
    excess = stats.poisson(5).expect(lambda riders: np.maximum(riders - 4, 0))
    assert values["rides"] == 5
    assert values["no_bike.mean"] == approx(excess, abs=4 * values["no_bike.mc_error"])


@pytest.mark.parametrize("truck_minutes", [0, 90])
def test_bikes_move_to_where_rides_begin(rng, truck_minutes):
    result = bike_dock_allocation(ONE_WAY, rng, **SYSTEM, truck_minutes=truck_minutes)
    layouts, values = result.tables["layouts"].frame, result.values
    assert layouts[["New docks", "New bikes", "After the truck"]].sum().tolist() == [40, 14, 14]
    assert values["change.conf_high"] < 0
    assert values["shortfall"] == (0 if truck_minutes else values["needed"])


@pytest.mark.parametrize(
    ("bad", "message"),
    [({"bikes": {"1": 21, "2": 0}}, "`bikes`"), ({"origin": "minutes"}, "not in `docks`"), ({"start": "to"}, "dates")],
)
def test_a_bike_system_that_does_not_fit_is_refused(rng, bad, message):
    with pytest.raises(StudyError, match=message):
        bike_share_simulation(ONE_WAY, rng, **SYSTEM | bad)
