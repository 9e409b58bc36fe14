"""Random correlation matrices."""

import numpy as np


def draw_lkj(dimension: int, concentration: float, count: int, rng: np.random.Generator) -> np.ndarray:
    """`count` correlation matrices R with density proportional to det(R)^(concentration - 1).

    The onion method: each row of the Cholesky factor is a unit vector, whose part left of the diagonal has a
    uniform direction and a beta-distributed squared length.
    """
    factors = np.zeros((count, dimension, dimension))
    factors[:, 0, 0] = 1
    for row in range(1, dimension):
        squared_length = rng.beta(row / 2, concentration + (dimension - 1 - row) / 2, count)
        direction = rng.normal(size=(count, row))
        direction /= np.linalg.norm(direction, axis=1, keepdims=True)
        factors[:, row, :row] = np.sqrt(squared_length)[:, None] * direction
        factors[:, row, row] = np.sqrt(1 - squared_length)
    return factors @ factors.transpose(0, 2, 1)
