"""Candidate changes to a queue, compared by simulation. It needs SimPy, from the extra `simulation`."""

from collections.abc import Generator
from typing import Any

import numpy as np
import pandas as pd
import simpy
from scipy.special import stdtrit

from restudy.analyses.checks import require_level
from restudy.analyses.decisions.inputs import mean_and_error, model_rows, require_one_row_each
from restudy.columns import as_text
from restudy.errors import StudyError, listing
from restudy.options import require_between
from restudy.reporting import figures
from restudy.result import Check, Result, Table

_MOST_CUSTOMERS = 5_000_000


def queue_what_if(
    data: pd.DataFrame,
    rng: np.random.Generator,
    *,
    option: str,
    servers: str,
    arrival_gap: str,
    service_time: str,
    cost: str,
    waiting_cost: float,
    customers: int = 100,
    service_cv: float = 1,
    runs: int = 100,
    level: float = 0.95,
) -> Result:
    """Simulate each way of running a queue on the same random customers, and recommend the cheapest.

    Each row is one option. A run starts empty, and customers arrive at random and are served in turn.

    arrival_gap: The mean time between arrivals.
    service_time: The mean time to serve one customer, in the same unit.
    cost: The cost of the option for one run.
    waiting_cost: The cost of one customer waiting one unit of time.
    customers: The customers in a run.
    service_cv: The standard deviation of the gamma service times over their mean. 1 is exponential.
    """
    require_level(level)
    require_between("runs", runs, 10, 100_000)
    require_between("service_cv", service_cv, 0.01, 10)
    require_between("waiting_cost", waiting_cost, 0, np.inf)
    rows = model_rows(data, [option], [servers, arrival_gap, service_time, cost])
    require_one_row_each(rows, [option])
    require_between("customers", customers, 1, _MOST_CUSTOMERS // (runs * len(rows)))
    if (rows[[servers, arrival_gap, service_time]] <= 0).to_numpy().any() or (rows[servers] % 1).any():
        raise StudyError("Times must be above zero, and servers must be whole numbers above zero.")
    gaps = rng.exponential(size=(runs, customers))
    work = rng.gamma(service_cv**-2, service_cv**2, (runs, customers))
    waits = np.array(
        [
            [mean_wait(gap * gaps[run], service * work[run], int(count)) for run in range(runs)]
            for count, gap, service in rows[[servers, arrival_gap, service_time]].to_numpy(float)
        ]
    )
    totals = rows[cost].to_numpy(float)[:, None] + waiting_cost * customers * waits
    names, best = [as_text(name) for name in rows[option]], int(totals.mean(axis=1).argmin())

    # The winner is picked after looking, so the intervals are widened to hold for every pair at once.
    pairs = len(rows) * (len(rows) - 1) / 2
    extra = _intervals(totals - totals[best], 1 - (1 - level) / pairs)
    wait = _intervals(waits, level)
    table = pd.DataFrame({"option": names, "mean_wait": wait[:, 0], "total_cost": totals.mean(axis=1)})
    table[["extra_cost", "conf_low", "conf_high"]] = extra
    rivals = [name for row, name in enumerate(names) if row != best and extra[row, 1] <= 0]
    finding = f"cannot be told from {listing(rivals)}" if rivals else "is cheaper than every other option"
    caption = (
        f"Means of {runs} common runs. The intervals of the cost beyond the best hold jointly at {100 * level:g}%."
    )
    return Result(
        values={
            "best": names[best],
            "best_wait": wait[best, 0],
            "first_wait": wait[0, 0],
            "saving": extra[0, 0],
            "saving_low": extra[0, 1],
            "saving_high": extra[0, 2],
        },
        tables={"options": Table(table, caption, row_level=False)},
        figures={
            "waits": figures.forest(
                names,
                {"Wait": wait},
                axis="Mean wait",
                caption=f"Mean waits with {100 * level:g}% Monte Carlo intervals.",
            )
        },
        checks=[
            Check(
                "clear_winner",
                not rivals,
                f"'{names[best]}' {finding}.",
                "Raise `runs`, or choose among these on other grounds.",
                about="options",
            )
        ],
    )


def mean_wait(gaps: np.ndarray, services: np.ndarray, servers: int) -> float:
    """One run of a first-come, first-served queue."""
    clock = simpy.Environment()
    desk, waits = simpy.Resource(clock, servers), []

    def customer(arrival: float, service: float) -> Generator[simpy.Event, Any, None]:
        yield clock.timeout(arrival)
        with desk.request() as turn:
            yield turn
            waits.append(clock.now - arrival)
            yield clock.timeout(service)

    for arrival, service in zip(gaps.cumsum().tolist(), services.tolist(), strict=True):
        clock.process(customer(arrival, service))
    clock.run()
    return float(np.mean(waits))


def _intervals(options: np.ndarray, level: float) -> np.ndarray:
    """The mean of each row of runs, with its lower and upper limit."""
    mean, error = np.array([mean_and_error(runs) for runs in options]).T
    reach = stdtrit(options.shape[1] - 1, (1 + level) / 2) * error
    return np.column_stack([mean, mean - reach, mean + reach])
