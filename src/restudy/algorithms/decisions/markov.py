"""A finite Markov decision process. A policy is an array of actions, with a row a period and a column a state."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse


@dataclass(frozen=True)
class Transitions:
    """One entry for each way that a decision can turn out. States and actions are numbered from 0."""

    state: np.ndarray
    action: np.ndarray
    next_state: np.ndarray
    probability: np.ndarray
    reward: np.ndarray


class Process:
    """Every state must have an action, and the probabilities of each of its actions must sum to one."""

    def __init__(self, rows: Transitions, horizon: int, start: int, discount: float = 1) -> None:
        self.horizon, self.start, self.discount = horizon, start, discount
        self.states, self.actions = int(rows.state.max()) + 1, int(rows.action.max()) + 1
        pair, pairs = rows.state * self.actions + rows.action, self.states * self.actions
        outcomes = np.bincount(pair, minlength=pairs)
        self.allowed = outcomes.reshape(self.states, -1) > 0
        mean_reward = np.bincount(pair, rows.probability * rows.reward, pairs).reshape(self.states, -1)
        self.mean_reward = np.where(self.allowed, mean_reward, -np.inf)
        self._matrix = sparse.csr_array((rows.probability, (pair, rows.next_state)), shape=(pairs, self.states))

        # The outcomes of all pairs lie end to end, one unit of probability a pair, so one search samples any of them.
        order = np.lexsort((rows.next_state, pair))
        self._next_state, self._reward = rows.next_state[order], rows.reward[order]
        self._cumulative = np.cumsum(rows.probability[order])
        self._last = np.cumsum(outcomes) - 1
        self._first = self._last - outcomes + 1
        self._offset = np.r_[0, self._cumulative][self._first]

    def action_values(self, future: np.ndarray) -> np.ndarray:
        """The expected reward of each action in each state, plus the value `future` of where it leads."""
        return self.mean_reward + self.discount * (self._matrix @ future).reshape(self.states, -1)

    def step(self, state: np.ndarray, action: np.ndarray, uniform: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The next states and the rewards that these uniform numbers pick."""
        pair = state * self.actions + action
        row = np.searchsorted(self._cumulative, self._offset[pair] + uniform, side="right")
        row = np.clip(row, self._first[pair], self._last[pair])
        return self._next_state[row], self._reward[row]

    def every_period(self, rule: np.ndarray) -> np.ndarray:
        return np.broadcast_to(rule, (self.horizon, self.states))


def backward_induction(process: Process) -> tuple[np.ndarray, np.ndarray]:
    """The optimal policy and values. The values have one more row, of zeros, for the end."""
    policy = np.zeros((process.horizon, process.states), int)
    values = np.zeros((process.horizon + 1, process.states))
    for period in reversed(range(process.horizon)):
        worth = process.action_values(values[period + 1])
        policy[period], values[period] = worth.argmax(axis=1), worth.max(axis=1)
    return policy, values


def expected_total(process: Process, policy: np.ndarray) -> float:
    """The exact expected reward of a policy from the starting state."""
    values, states = np.zeros(process.states), np.arange(process.states)
    for rule in policy[::-1]:
        values = process.action_values(values)[states, rule]
    return float(values[process.start])


def simulated_totals(process: Process, policy: np.ndarray, uniforms: np.ndarray) -> np.ndarray:
    """The total reward of each run. `uniforms` has a row a period and a column a run."""
    state, total = np.full(uniforms.shape[1], process.start), np.zeros(uniforms.shape[1])
    for period, uniform in enumerate(uniforms):
        state, reward = process.step(state, policy[period, state], uniform)
        total += process.discount**period * reward
    return total
