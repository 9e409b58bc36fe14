"""The demonstrations of the chapter on decisions, against independent calculations."""

import numpy as np
from pytest import approx
from scipy.integrate import solve_ivp
from scipy.optimize import brentq
from scipy.stats import binom

from handbook.decisions import control, revenue


def test_beliefs_are_calibrated(rng):
    history = control.run_machines("belief", 0.6, rng.random((40, 2, 4000)))[1]
    belief, worn = history[:, 0], history[:, 1]
    for chosen in (belief < 0.2, belief > 0.6):
        assert worn[chosen].mean() == approx(belief[chosen].mean(), abs=0.02)


def test_the_dose_satisfies_pontryagins_principle():
    def rates(_, state):
        load, price, _cost = state
        dose = price * load / 2
        return [0.5 * load * (1 - load) - dose * load, -1 - price * (0.5 - load - dose), load + dose**2]

    def shoot(price):
        return solve_ivp(rates, (0, 10), [0.8, price, 0], rtol=1e-8).y[:, -1]

    first_price = brentq(lambda price: shoot(price)[1], 1.5, 2.49)
    assert control.best_schedule(20).fun == approx(shoot(first_price)[2], rel=2e-3)


def test_revenue_without_a_lock_matches_its_closed_form():
    """A waiting buyer pays 310 to 400 on ten of the 21 days, for surpluses that sum to 500."""
    indifferent = 300 / (405 - 500 / 21)
    assert revenue.lock_revenue(1000, 7) == approx(300 * (1 - indifferent) + indifferent**2 / 2 * 3550 / 21, rel=1e-3)


def test_one_fare_alone_sells_a_capped_binomial():
    sold = binom(60, 0.2).expect(lambda requests: np.minimum(requests, 10))
    assert revenue.network_revenue(lambda _period, fare, _gain: np.array(fare == 0)) == approx(100 * sold)
