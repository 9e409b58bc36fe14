"""Unit commitment: one on-off plan for all scenarios, and a dispatch for each.

Every unit is off before the first hour, which has no ramp limit. Later, a unit gives exactly its minimum in the hour
it starts and in the hour before it stops. Nothing is charged after the last hour, and surplus is spilled for free.
"""

from dataclasses import dataclass
from itertools import product

import numpy as np

from restudy.algorithms.optimization.programme import INFEASIBLE, Builder


@dataclass(frozen=True)
class Fleet:
    """One value for each generator."""

    minimum: np.ndarray
    maximum: np.ndarray
    ramp_up: np.ndarray
    ramp_down: np.ndarray
    hours_on: np.ndarray
    hours_off: np.ndarray
    start_cost: np.ndarray
    stop_cost: np.ndarray
    hourly_cost: np.ndarray
    energy_cost: np.ndarray


@dataclass(frozen=True)
class Scenarios:
    """For each scenario: its probability, its demand by hour, and a factor on each generator's output limits."""

    probability: np.ndarray
    demand: np.ndarray
    availability: np.ndarray

    @classmethod
    def equally_likely(cls, demand: np.ndarray, fleet: Fleet) -> "Scenarios":
        return cls(np.full(len(demand), 1 / len(demand)), demand, np.ones((len(demand), len(fleet.minimum))))


@dataclass(frozen=True)
class Schedule:
    cost: float  # expected, with the penalty
    on: np.ndarray  # generator, hour
    output: np.ndarray  # scenario, generator, hour
    unmet: np.ndarray  # scenario, hour


def commit(
    fleet: Fleet, scenarios: Scenarios, penalty: float | None, plan: np.ndarray | None = None, seconds: float = 60
) -> Schedule | None:
    """The cheapest schedule, or None. Without a penalty all demand must be met. `plan` fixes who is on."""
    (count, hours), units = scenarios.demand.shape, len(fleet.minimum)
    model, chance = Builder(), scenarios.probability[:, None]
    lower, upper = (0, 1) if plan is None else (plan, plan)
    on = model.variables((units, hours), fleet.hourly_cost[:, None], lower, upper, integer=plan is None)
    start = model.variables((units, hours), fleet.start_cost[:, None], upper=1)
    stop = model.variables((units, hours), fleet.stop_cost[:, None], upper=1)
    output = model.variables((count, units, hours), (chance * fleet.energy_cost)[..., None])
    unmet = model.variables((count, hours), chance * (penalty or 0), upper=0 if penalty is None else np.inf)

    for g, t in product(range(units), range(hours)):
        before = [(on[g, t - 1], -1)] if t else []
        model.require([(on[g, t], 1), *before, (start[g, t], -1), (stop[g, t], 1)], 0, 0)
        since_on, since_off = (max(0, t + 1 - max(1, int(least[g]))) for least in (fleet.hours_on, fleet.hours_off))
        model.require([(start[g, since_on : t + 1], 1), (on[g, t], -1)], high=0)
        model.require([(stop[g, since_off : t + 1], 1), (on[g, t], 1)], high=1)
    for s, g, t in product(range(count), range(units), range(hours)):
        least, most = scenarios.availability[s, g] * np.array([fleet.minimum[g], fleet.maximum[g]])
        now, earlier = output[s, g, t], output[s, g, t - 1]
        model.require([(now, 1), (on[g, t], -least)], low=0)
        model.require([(now, 1), (on[g, t], -most)], high=0)
        if t:
            model.require([(now, 1), (earlier, -1), (on[g, t - 1], -fleet.ramp_up[g]), (start[g, t], -least)], high=0)
            model.require([(earlier, 1), (now, -1), (on[g, t], -fleet.ramp_down[g]), (stop[g, t], -least)], high=0)
    for s, t in product(range(count), range(hours)):
        model.require([(output[s, :, t], 1), (unmet[s, t], 1)], low=scenarios.demand[s, t])

    answer = model.build().solve(seconds)
    if answer.status == INFEASIBLE:
        return None
    return Schedule(answer.fun, answer.x[on].round(), answer.x[output].clip(0), answer.x[unmet].round(6).clip(0))


def penalty_without_shortfall(fleet: Fleet, scenarios: Scenarios, penalty: float, seconds: float = 60) -> float | None:
    """The least penalty, from this one up, at which meeting all demand is optimal; None if it cannot be met.

    The optimal cost is concave and piecewise linear in the penalty, so Newton's method ends on the exact value.
    """
    safe = commit(fleet, scenarios, None, seconds=seconds)
    if safe is None:
        return None
    while (best := commit(fleet, scenarios, penalty, seconds=seconds)) and best.cost < safe.cost * (1 - 1e-7):
        penalty += (safe.cost - best.cost) / (scenarios.probability @ best.unmet.sum(axis=1))
    return penalty
