"""A first-come, first-served queue with several servers."""

from collections.abc import Generator

import numpy as np
import simpy


def waiting_times(arrivals: np.ndarray, services: np.ndarray, servers: int) -> np.ndarray:
    """How long each customer waits to be served, when the queue starts empty. `arrivals` are ascending times."""
    clock = simpy.Environment()
    counter = simpy.Resource(clock, servers)
    waits = np.zeros(len(arrivals))

    def customer(index: int, arrival: float, service: float) -> Generator[simpy.Event, None, None]:
        yield clock.timeout(arrival)
        with counter.request() as turn:
            yield turn
            waits[index] = clock.now - arrival
            yield clock.timeout(service)

    for index, (arrival, service) in enumerate(zip(arrivals.tolist(), services.tolist(), strict=True)):
        clock.process(customer(index, arrival, service))
    clock.run()
    return waits


def mean_queue_length(arrivals: np.ndarray, waits: np.ndarray, start: float, end: float) -> float:
    """The number waiting, averaged over the time from `start` to `end`."""
    time_in_queue = np.clip(arrivals + waits, start, end) - np.clip(arrivals, start, end)
    return float(time_in_queue.sum() / (end - start))


def erlang_wait(arrival_rate: float, mean_service: float, servers: int) -> float:
    """The long-run mean wait when gaps and services are exponential (Erlang's C formula)."""
    load = arrival_rate * mean_service
    if load >= servers:
        return np.inf
    blocked = 1.0
    for server in range(1, servers + 1):
        blocked = load * blocked / (server + load * blocked)
    must_wait = servers * blocked / (servers - load * (1 - blocked))
    return must_wait * mean_service / (servers - load)
