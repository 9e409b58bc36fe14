"""Tabular Q-learning, and the exact answers of the Markov decision process that it samples."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

Step = Callable[[int, int], tuple[float, int | None]]  # state and action -> reward and next state, None at the end


@dataclass(frozen=True)
class DecisionProcess:
    """`moves[s, a, t]` is the chance of going from s to t under action a. With the chance left over, the episode ends.

    `rewards[s, a]` is paid for the step, and `discount` is below 1.
    """

    moves: np.ndarray
    rewards: np.ndarray
    discount: float

    def value(self, policy: np.ndarray) -> np.ndarray:
        """The expected discounted return from each state, when `policy` gives each state's action."""
        states = np.arange(len(policy))
        return np.linalg.solve(
            np.eye(len(policy)) - self.discount * self.moves[states, policy], self.rewards[states, policy]
        )

    def best_policy(self) -> np.ndarray:
        """Policy iteration: act greedily on the present policy's values until that gains nothing."""
        policy = np.zeros(len(self.moves), int)
        while True:
            value = self.value(policy)
            action_values = self.rewards + self.discount * self.moves @ value
            if (action_values.max(axis=1) <= value + 1e-10).all():
                return policy
            policy = action_values.argmax(axis=1)

    def simulator(self, rng: np.random.Generator) -> Step:
        cumulative = self.moves.cumsum(axis=2)

        def step(state: int, action: int) -> tuple[float, int | None]:
            arrival = int(cumulative[state, action].searchsorted(rng.random(), side="right"))
            return self.rewards[state, action], arrival if arrival < len(self.moves) else None

        return step


def q_learning(
    step: Step, shape: tuple[int, int], start: int, discount: float, exploration: float, rng: np.random.Generator
) -> Iterator[np.ndarray]:
    """The table of action values after each episode, without end. It learns from sampled steps alone.

    `shape` counts the states and the actions. With chance `exploration` an action is random instead of greedy.
    """
    q, visits = np.zeros(shape), np.zeros(shape)
    while True:
        state: int | None = start
        while state is not None:
            action = int(rng.integers(shape[1]) if rng.random() < exploration else q[state].argmax())
            reward, arrival = step(state, action)
            target = reward if arrival is None else reward + discount * q[arrival].max()
            visits[state, action] += 1
            rate = visits[state, action] ** -0.7  # any power in (0.5, 1] meets the conditions for convergence
            q[state, action] += rate * (target - q[state, action])
            state = arrival
        yield q.copy()
