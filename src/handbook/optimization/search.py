"""Searches that prove nothing, beside answers that are known."""

import time

import numpy as np
import pandas as pd
from scipy.optimize import linprog, minimize

from handbook.optimization.parts import claim, table
from restudy import Figure, Result
from restudy.algorithms.optimization import routing
from restudy.reporting import figures


def wells(x: np.ndarray) -> np.ndarray:
    return (x[0] ** 2 - 1) ** 2 + (x[1] ** 2 - 1) ** 2 + 0.3 * x[0] + 0.1 * x[1]


def _evolve(rng: np.random.Generator, value: np.ndarray, size: np.ndarray, capacity: float) -> list[float]:
    """The best fitness by generation, under tournaments of two, uniform crossover, mutation and one elite."""
    population, best = rng.random((40, len(value))) < 0.2, []
    for _ in range(60):
        fitness = population @ value * (population @ size <= capacity)
        best.append(fitness.max())
        first, second = rng.integers(40, size=(2, 2, 40))
        mothers, fathers = population[np.where(fitness[first] >= fitness[second], first, second)]
        children = np.where(rng.random(mothers.shape) < 0.5, mothers, fathers)
        children ^= rng.random(mothers.shape) < 1 / len(value)
        population = np.vstack([population[fitness.argmax()], children[1:]])
    return best


def _tabu(value: np.ndarray, size: np.ndarray, capacity: float, tenure: int = 1) -> list[float]:
    """The value after each move: the best feasible flip of an item that was not flipped lately, even if it loses."""
    chosen, values = np.zeros(len(value), bool), [0.0]
    flipped: list[int] = []
    for _ in range(8):
        neighbours = chosen ^ np.eye(len(value), dtype=bool)
        score = np.where(neighbours @ size <= capacity, neighbours @ value, -np.inf)
        score[flipped[-tenure:]] = -np.inf
        if np.isfinite(score.max()):
            flipped.append(score.argmax())
            chosen = neighbours[flipped[-1]]
            values.append(chosen @ value)
    return values


def heuristics(rng: np.random.Generator) -> Result:
    """Search four wells by grid and by many starts, and knapsacks by evolution and by tabu search."""
    grids = []
    for side in (6, 21, 101):
        points = np.reshape(np.meshgrid(*[np.linspace(-2, 2, side)] * 2), (2, -1))
        feasible = points[:, points.sum(axis=0) >= -1]
        best = feasible[:, wells(feasible).argmin()]
        grids.append((side**2, feasible.shape[1], *best, wells(best)))
    ends = pd.DataFrame([minimize(wells, start).x.round(2) for start in rng.uniform(-2, 2, (60, 2))]).value_counts()
    minima = sorted(((*x, wells(np.array(x)), times) for x, times in ends.items()), key=lambda row: row[2])

    size = rng.integers(5, 40, 30)
    value, capacity = size + rng.integers(0, 25, 30), size.sum() // 3
    optimum = -linprog(-value, [size], [capacity], bounds=(0, 1), integrality=1).fun
    evolved = _evolve(rng, value, size, capacity)
    small_value, small_size = np.array([10, 7, 6, 5, 1]), np.array([9, 4, 3, 3, 1])
    walk = _tabu(small_value, small_size, 10)
    first_peak = walk[np.flatnonzero(np.diff(walk) < 0)[0]]
    small_optimum = -linprog(-small_value, [small_size], [10], bounds=(0, 1), integrality=1).fun
    return Result(
        values={
            "minima": len(minima),
            "optimum": optimum,
            "evolved": evolved[-1],
            "tabu": max(walk),
            "first_peak": first_peak,
        },
        tables={
            "grids": table(grids, ["points", "evaluated", "x1", "x2", "objective"], "The best feasible grid point."),
            "minima": table(minima, ["x1", "x2", "objective", "starts"], "Where 60 random starts ended."),
        },
        figures={
            "genetic": figures.lines(
                range(60),
                {"Best in the population": evolved, "Exact optimum": [optimum] * 60},
                xlabel="Generation",
                ylabel="Value packed",
                caption="Evolving a knapsack of 30 items.",
            ),
            "tabu": figures.lines(
                range(len(walk)),
                {"Current": walk, "Exact optimum": [small_optimum] * len(walk)},
                xlabel="Move",
                ylabel="Value packed",
                caption="Tabu search on a small knapsack.",
            ),
        },
        checks=[claim("escapes", max(walk) > first_peak, "Tabu search escapes its first peak")],
    )


def routing_race(rng: np.random.Generator) -> Result:
    """Time exact routing and relocation on random instances of growing size."""
    rows = []
    for clients in np.repeat([4, 6, 8, 9], 2):
        places, demand = rng.random((clients + 1, 2)), np.r_[0, rng.integers(1, 6, clients)]
        distance, seconds, lengths = np.linalg.norm(places[:, None] - places, axis=2), [], []
        for method in (routing.exact_routes, routing.relocated_routes):
            began = time.process_time()
            routes = method(distance, demand, 3, demand.sum() / 2 + 5)
            seconds.append(time.process_time() - began)
            lengths.append(routing.length(distance, routes) if routes else np.nan)
        rows.append((clients, *seconds, round(lengths[1] / lengths[0] - 1, 9)))
    clients, exact, local, gap = np.transpose(rows)
    figure, (left, right) = figures.panels(2, height=2.6)
    left.semilogy(clients, exact, "o", label="Integer programme")
    left.semilogy(clients, local, "s", label="Relocation")
    left.set(xlabel="Clients", ylabel="Processor seconds")
    right.plot(clients, 100 * gap, "s", color="C1")
    right.set(xlabel="Clients", ylabel="Excess length (%)")
    figure.legend(loc="outside upper center", ncols=2)
    return Result(
        values={"largest_gap": gap.max()},
        figures={"race": Figure(figure, "Two random instances of each size.", "Exact times far above heuristic ones.")},
        timed=True,
    )


def random_demand(rng: np.random.Generator, *, draws: int = 20) -> Result:
    """Solve a five-client routing problem again for each draw of normal demands."""
    places = np.array([[0, 0], [2, 7], [6, 5], [8, -1], [-3, -6], [-7, -1]])
    distance, mean = np.linalg.norm(places[:, None] - places, axis=2), np.array([4, 3, 3.5, 4, 4])
    spreads, noise = [0.1, 0.5, 1, 2], rng.normal(size=(draws, 5))
    lengths = pd.DataFrame(np.nan, range(draws), spreads)
    for spread in spreads:
        for draw, demand in enumerate((mean + spread * noise).clip(0.1)):
            if routes := routing.exact_routes(distance, np.r_[0, demand], 2, 11):
                lengths.loc[draw, spread] = routing.length(distance, routes)
    failed = lengths.isna().mean()
    figure, (left, right) = figures.panels(2, height=2.4)
    left.errorbar(spreads, lengths.mean(), lengths.sem(), marker="o")
    right.errorbar(spreads, failed, lengths.isna().sem(), marker="o")
    left.set(xlabel="Standard deviation of demand", ylabel="Mean length, if feasible")
    right.set(xlabel="Standard deviation of demand", ylabel="Share infeasible")
    caption = f"Five clients and two vehicles, over {draws} draws. Bars are one Monte Carlo standard error."
    return Result(
        values={"infeasible": failed.iloc[-1]},
        figures={"spread": Figure(figure, caption, "Length and infeasible share against the spread of demand.")},
    )
