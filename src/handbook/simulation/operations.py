"""Demonstrations with a bank's queues, and the chapter's simulated tables."""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.optimize import Bounds, LinearConstraint, milp

from restudy import Check, Result, Table
from restudy.algorithms.simulation.draws import estimate
from restudy.algorithms.simulation.queues import erlang_wait, waiting_times
from restudy.analyses.simulation.queues import compare_servers
from restudy.analyses.simulation.replications import estimate_values, estimates

Morning = tuple[np.ndarray, np.ndarray]  # arrival and service times, in minutes


def bank(rng: np.random.Generator, *, arrival_rate: float, mean_service: float, servers: list[int]) -> Result:
    """Simulate a bank with exponential gaps and services, for which the long-run wait is known."""
    shape = (50, 450)
    gaps, services = rng.exponential(1 / arrival_rate, shape), rng.exponential(mean_service, shape)
    result = compare_servers(gaps, services, servers, warm_up=50)
    exact = {f"exact_{count}": erlang_wait(arrival_rate, mean_service, count) for count in servers}
    return replace(result, values={**result.values, **exact}, summary="")


def cheapest_choices(costs: np.ndarray, sizes: np.ndarray, budget: int) -> np.ndarray:
    """One column of `costs` for each row, at least total cost, where the columns' `sizes` share a budget."""
    rows, columns = costs.shape
    one_each = LinearConstraint(np.kron(np.eye(rows), np.ones(columns)), 1, 1)
    within_budget = LinearConstraint(np.tile(sizes, rows), ub=budget)
    solution = milp(costs.ravel(), integrality=1, bounds=Bounds(0, 1), constraints=[one_each, within_budget])
    if not solution.success:
        raise ValueError(f"No choice was found within the budget: {solution.message}")
    return solution.x.reshape(rows, columns).argmax(axis=1)


def staffing(rng: np.random.Generator, *, hourly: dict[str, int], tellers: int, replications: int) -> Result:
    """Simulate the waiting at each branch with 2 to 4 tellers, share out the tellers, and try the plan afresh."""
    sizes = np.array([2, 3, 4])
    trial, fresh = ([[_morning(rate, rng) for _ in range(replications)] for rate in hourly.values()] for _ in range(2))
    waiting = np.array([[_hours_waited(mornings, size) for size in sizes] for mornings in trial])
    plan = sizes[cheapest_choices(waiting.mean(axis=2), sizes, tellers)]
    planned = np.sum([_hours_waited(mornings, size) for mornings, size in zip(fresh, plan, strict=True)], axis=0)
    even = np.sum([_hours_waited(mornings, tellers // len(hourly)) for mornings in fresh], axis=0)
    costs = pd.DataFrame({"Branch": list(hourly), "Customers an hour": list(hourly.values())})
    for size, hours in zip(sizes, waiting.swapaxes(0, 1), strict=True):
        costs[f"{size} tellers"] = [f"{found.mean:.2f} ± {found.mc_error:.2f}" for found in map(estimate, hours)]
    caption = "Hours that customers wait in a morning, ± the Monte Carlo error, and the tellers chosen."
    compared = {"Even split": even, "Plan": planned, "Change": planned - even}
    gain = estimate(even - planned)
    finding = f"On fresh mornings the plan saves {gain.conf_low:.1f} to {gain.conf_high:.1f} hours (95% interval)."
    return Result(
        values=estimate_values(even=even, planned=planned),
        tables={
            "costs": Table(costs.assign(Chosen=plan), caption, row_level=False),
            "compared": estimates(
                compared, f"Hours waited at all branches, on the same {replications} fresh mornings."
            ),
        },
        checks=[Check("plan_is_better", gain.conf_low > 0, finding, "Use more replications.", about="compared")],
    )


def _morning(hourly: int, rng: np.random.Generator) -> Morning:
    """Three hours of Poisson arrivals, with exponential services of 4 minutes on average."""
    customers = rng.poisson(3 * hourly)
    return np.sort(rng.uniform(0, 180, customers)), rng.exponential(4, customers)


def _hours_waited(mornings: list[Morning], tellers: int) -> np.ndarray:
    return np.array([waiting_times(*morning, tellers).sum() / 60 for morning in mornings])


def simulated_customers(rng: np.random.Generator, customers: int = 300) -> pd.DataFrame:
    """Draws with the bank's means, where service times have half the standard deviation of exponential ones."""
    return pd.DataFrame({"gap": rng.exponential(1 / 0.7, customers), "service": rng.gamma(4, 0.5, customers)}).round(2)


def simulated_trips(rng: np.random.Generator, days: int = 14) -> pd.DataFrame:
    """Rides among five stations: a trickle all day, to work around 8 and home around 17."""
    stations, places = np.array(["Hill", "Rail", "Park", "Campus", "Offices"]), np.array([0, 5, 9, 12, 16])
    rates = np.zeros((24, 5, 5))
    rates[6:22] = 0.15 * (1 - np.eye(5))
    for home, work, riders in ((0, 3, 9), (1, 4, 17), (0, 4, 4)):
        rates[7:10, home, work] += riders * np.array([0.25, 0.5, 0.25])
        rates[16:19, work, home] += riders * np.array([0.25, 0.5, 0.25])
    counts = rng.poisson(rates, (days, *rates.shape))
    day, hour, origin, destination = np.unravel_index(np.repeat(np.arange(counts.size), counts.ravel()), counts.shape)
    minute = 60 * (24 * day + hour) + rng.integers(60, size=len(day))
    trips = {
        "start": pd.Timestamp("2024-06-03") + pd.to_timedelta(minute, unit="min"),
        "origin": stations[origin],
        "destination": stations[destination],
        "minutes": 3 + abs(places[origin] - places[destination]) + rng.poisson(2, len(day)),
    }
    return pd.DataFrame(trips).sort_values("start", kind="stable")
