"""Approximate policies. `levels` and `amounts` are the numbers that the states and the actions stand for."""

from typing import Literal

import numpy as np
from numpy.polynomial import legendre

from restudy.algorithms.decisions.markov import Process, simulated_totals

Rule = Literal["top_up", "act_below", "act_above"]


def myopic_policy(process: Process) -> np.ndarray:
    return process.every_period(process.mean_reward.argmax(axis=1))


def threshold_policy(
    process: Process, levels: np.ndarray, amounts: np.ndarray, rule: Rule, trigger: float, target: float
) -> np.ndarray:
    """At the trigger or past it, take the allowed action nearest to what the rule wants; elsewhere, the smallest."""
    triggered = levels >= trigger if rule == "act_above" else levels <= trigger
    wanted = np.where(triggered, target - levels if rule == "top_up" else target, amounts.min())
    distance = np.where(process.allowed, np.abs(amounts - wanted[:, None]), np.inf)
    return process.every_period(distance.argmin(axis=1))


def bonus_policy(process: Process, levels: np.ndarray, bonus: float) -> np.ndarray:
    """Maximize this period's reward plus a bonus for each unit of the next state."""
    return process.every_period(process.action_values(bonus * levels).argmax(axis=1))


def fitted_value_iteration(
    process: Process, levels: np.ndarray, degree: int, samples: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Go backwards, fitting a polynomial to the Bellman values of simulated states. Returns the policy and the fits."""
    basis = legendre.legvander(2 * (levels - levels.min()) / np.ptp(levels) - 1, degree)
    visited = _explore(process, samples, rng)
    policy = np.zeros((process.horizon, process.states), int)
    values = np.zeros((process.horizon + 1, process.states))
    for period in reversed(range(process.horizon)):
        worth, seen = process.action_values(values[period + 1]), visited[period]
        policy[period] = worth.argmax(axis=1)
        values[period] = basis @ np.linalg.lstsq(basis[seen], worth[seen].max(axis=1))[0]
    return policy, values


def _explore(process: Process, runs: int, rng: np.random.Generator) -> list[np.ndarray]:
    """The states of runs that start anywhere, and act myopically or, one time in four, at random."""
    visited, myopic = [rng.integers(process.states, size=runs)], myopic_policy(process)[0]
    for _ in range(process.horizon - 1):
        state = visited[-1]
        any_action = np.where(process.allowed[state], rng.random((runs, process.actions)), -1).argmax(axis=1)
        action = np.where(rng.random(runs) < 0.25, any_action, myopic[state])
        visited.append(process.step(state, action, rng.random(runs))[0])
    return visited


def rollout_policy(process: Process, depth: int, futures: int, rng: np.random.Generator) -> np.ndarray:
    """Try each action on the same sampled futures of `depth` periods, acting myopically after it."""
    states, actions = np.nonzero(process.allowed)
    myopic = myopic_policy(process)[0]
    policy = np.zeros((process.horizon, process.states), int)
    for period in range(process.horizon):
        state, action = states[:, None], actions[:, None]
        total = np.zeros((len(states), futures))
        for ahead in range(min(depth, process.horizon - period)):
            state, reward = process.step(state, action, rng.random(futures))
            total += process.discount**ahead * reward
            action = myopic[state]
        worth = np.full(process.allowed.shape, -np.inf)
        worth[states, actions] = total.mean(axis=1)
        policy[period] = worth.argmax(axis=1)
    return policy


def simulated_mean(process: Process, policy: np.ndarray, uniforms: np.ndarray) -> float:
    return float(simulated_totals(process, policy, uniforms).mean())
