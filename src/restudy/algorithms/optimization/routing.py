"""Capacitated vehicle routing. Stop 0 is the depot, and a route lists the clients between two visits to it."""

from itertools import pairwise, permutations

import numpy as np

from restudy.algorithms.optimization.programme import INFEASIBLE, Builder

Routes = list[list[int]]


def length(distance: np.ndarray, routes: Routes) -> float:
    return float(sum(distance[i, j] for route in routes for i, j in pairwise([0, *route, 0])))


def exact_routes(
    distance: np.ndarray, demand: np.ndarray, vehicles: int, capacity: float, seconds: float = 60
) -> Routes | None:
    """The shortest routes for at most `vehicles`, or None. Demands must be positive, or a loop may skip the depot."""
    n = len(demand)
    if demand.max() > capacity or demand.sum() > vehicles * capacity:
        return None
    model = Builder()
    arc = model.variables((n, n), cost=distance, upper=1 - np.eye(n), integer=True)
    load = model.variables((n,), lower=demand, upper=capacity)
    model.require([(arc[0], 1)], np.ceil(demand.sum() / capacity - 1e-9), vehicles)
    for client in range(1, n):
        model.require([(arc[client], 1)], 1, 1)
        model.require([(arc[:, client], 1)], 1, 1)
    for i, j in permutations(range(1, n), 2):
        # Miller-Tucker-Zemlin, with the term of Desrochers and Laporte for the reverse arc, which tightens it.
        reverse = (arc[j, i], capacity - demand[i] - demand[j])
        model.require([(load[i], 1), (load[j], -1), (arc[i, j], capacity), reverse], high=capacity - demand[j])
    answer = model.build().solve(seconds)
    if answer.status == INFEASIBLE:
        return None
    driven = answer.x[arc] > 0.5
    routes = [[int(first)] for first in np.flatnonzero(driven[0])]
    for route in routes:
        while following := int(driven[route[-1]].argmax()):
            route.append(following)
    return routes


def relocated_routes(distance: np.ndarray, demand: np.ndarray, vehicles: int, capacity: float) -> Routes | None:
    """Insert clients, largest first, then remove and reinsert each until none gains. None if one did not fit."""
    routes: Routes = [[] for _ in range(vehicles)]

    def insert(client: int) -> bool:
        places = [
            (distance[i, client] + distance[client, j] - distance[i, j], vehicle, position)
            for vehicle, route in enumerate(routes)
            if demand[route].sum() + demand[client] <= capacity * (1 + 1e-12)
            for position, (i, j) in enumerate(pairwise([0, *route, 0]))
        ]
        if places:
            _, vehicle, position = min(places)
            routes[vehicle].insert(position, client)
        return bool(places)

    clients = sorted(range(1, len(demand)), key=lambda client: -demand[client])
    if not all(map(insert, clients)):
        return None
    before = np.inf
    while (now := length(distance, routes)) < before * (1 - 1e-12):
        before = now
        for client in clients:
            next(route for route in routes if client in route).remove(client)
            insert(client)
    return [route for route in routes if route]
