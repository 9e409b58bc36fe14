"""Selling seats: the price of holding a fare, and which fares to offer on a network."""

from collections.abc import Callable
from itertools import product

import numpy as np
import pandas as pd

from restudy import Check, Result, Table
from restudy.reporting import figures

FARE, DAILY_RISE, TRIP_VALUE, LAST_DAY, HOLDING_COST = 300, 10, 405, 21, 2.5

SEATS, PERIODS = 10, 60
LEGS = np.array([[1, 0], [1, 0], [0, 1], [0, 1], [1, 1], [1, 1]])
FARES = np.array([100, 250, 120, 300, 170, 450])
REQUESTS = np.array([0.2, 0.05, 0.15, 0.05, 0.15, 0.04])


def lock_revenue(fee: float, hold: int) -> float:
    """The expected net revenue from a buyer who takes the best of waiting, buying now and locking the fare."""
    travels = (np.arange(5000) + 0.5) / 5000
    days = np.arange(1, LAST_DAY + 1)

    def deferred(held: int) -> tuple[np.ndarray, np.ndarray]:
        fares = np.where(days <= held, FARE, FARE + DAILY_RISE * days)
        buys = fares <= TRIP_VALUE
        return travels * np.mean(buys * (TRIP_VALUE - fares)), travels * np.mean(buys * fares)

    (wait_surplus, wait_fare), (lock_surplus, lock_fare) = deferred(0), deferred(hold)
    choice = np.argmax([wait_surplus, travels * TRIP_VALUE - FARE, lock_surplus - fee], axis=0)
    return float(np.choose(choice, [wait_fare, FARE, lock_fare + fee - HOLDING_COST * hold]).mean())


def fare_lock() -> Result:
    """Search the fees and hold lengths for the most expected revenue."""
    fees, without = np.arange(81), lock_revenue(0, 0)
    revenue = pd.DataFrame({hold: [lock_revenue(fee, hold) for fee in fees] for hold in range(1, LAST_DAY + 1)})
    hold = revenue.max().idxmax()
    curves = {f"{days} days": revenue[days] for days in sorted({7, 14, LAST_DAY, hold})}
    figure = figures.lines(
        fees,
        curves,
        xlabel="Fee",
        ylabel="Net revenue per buyer",
        caption="Expected revenue by fee and length of hold. The level line is the revenue with no lock on offer.",
    )
    figures.reference_line(figure.figure.axes[0], y=without)
    return Result(
        values={"hold": hold, "fee": revenue[hold].idxmax(), "revenue": revenue[hold].max(), "without": without},
        figures={"revenue": figure},
    )


def seat_values(leg: int) -> np.ndarray:
    """The value of the last seat, by period and seats left, on one leg alone that gets half of a through fare."""
    uses = LEGS[:, leg] == 1
    fares = (FARES / LEGS.sum(axis=1))[uses]
    values = np.zeros((PERIODS + 1, SEATS + 1))
    for period in reversed(range(PERIODS)):
        gain = np.maximum(fares - np.diff(values[period + 1])[:, None], 0)
        values[period, 1:] = values[period + 1, 1:] + gain @ REQUESTS[uses]
    return np.diff(values, prepend=0)


def network_revenue(offered: Callable[[int, int, np.ndarray], np.ndarray]) -> float:
    """The exact expected revenue of a rule, which is told the period, the fare's number and a sale's true gain."""
    values = np.zeros((SEATS + 1, SEATS + 1))
    for period in reversed(range(PERIODS)):
        earlier = values.copy()
        for fare, (first, second) in enumerate(LEGS):
            gain = np.zeros_like(values)
            after_sale = values[: SEATS + 1 - first, : SEATS + 1 - second]
            gain[first:, second:] = FARES[fare] + after_sale - values[first:, second:]
            earlier += REQUESTS[fare] * gain * offered(period, fare, gain)
        values = earlier
    return float(values[SEATS, SEATS])


def two_legs() -> Result:
    """Offer a fare while it covers the approximate value of its seats, and compare fixed offers and the optimum."""
    first, second = seat_values(0), seat_values(1)

    def covers_its_seats(period: int, fare: int, _: np.ndarray) -> np.ndarray:
        return FARES[fare] >= np.add.outer(LEGS[fare, 0] * first[period + 1], LEGS[fare, 1] * second[period + 1])

    def fixed(offer: np.ndarray) -> float:
        return network_revenue(lambda _period, fare, _gain: offer[fare])

    fixed_offers = [fixed(np.array(offer)) for offer in product([1, 0], repeat=len(FARES))]
    revenue = {
        "everything": fixed_offers[0],
        "fixed": max(fixed_offers),
        "bid": network_revenue(covers_its_seats),
        "optimum": network_revenue(lambda _period, _fare, gain: gain > 0),
    }
    names = ["Offer every fare", "Best fixed set of fares", "Approximate seat values", "Exact optimum"]
    table = pd.DataFrame({"rule": names, "revenue": list(revenue.values())})
    table["percent_of_optimum"] = 100 * table["revenue"] / revenue["optimum"]
    curves = {f"{seats} seats left": first[1:, seats] for seats in (2, 5, SEATS)}
    figure = figures.lines(
        np.arange(1, PERIODS + 1),
        curves,
        xlabel="Period",
        ylabel="Value of a seat",
        caption=(
            "The approximate value of a seat on the first leg. "
            f"Its cheap fare of {FARES[0]} is offered below the level line."
        ),
    )
    figures.reference_line(figure.figure.axes[0], y=FARES[0])
    finding = f"Seat values earn {revenue['bid'] - revenue['fixed']:.0f} more than the best fixed set."
    return Result(
        values=revenue,
        tables={"rules": Table(table, "The exact expected revenue of each rule.", row_level=False)},
        figures={"seats": figure},
        checks=[
            Check(
                "beats_fixed",
                revenue["bid"] > revenue["fixed"],
                finding,
                "Split the through fares otherwise.",
                about="rules",
            )
        ],
    )
