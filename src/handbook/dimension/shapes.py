"""Point sets whose dimension is known."""

import numpy as np


def moment_curve(angles: np.ndarray, harmonics: int) -> np.ndarray:
    """A closed curve (cos t, sin t, cos 2t, sin 2t, ...) in twice as many coordinates as harmonics."""
    return np.column_stack([wave(k * angles) for k in range(1, harmonics + 1) for wave in (np.cos, np.sin)])


def flat_torus(u: np.ndarray, v: np.ndarray) -> np.ndarray:
    return np.column_stack([np.cos(u), np.sin(u), np.cos(v), np.sin(v)])


def ring_torus(u: np.ndarray, v: np.ndarray) -> np.ndarray:
    radius = 2 + np.cos(v)
    return np.column_stack([radius * np.cos(u), radius * np.sin(u), np.sin(v)])


def sphere(count: int, dimension: int, rng: np.random.Generator) -> np.ndarray:
    points = rng.normal(size=(count, dimension + 1))
    return points / np.linalg.norm(points, axis=1, keepdims=True)


def random_basis(coordinates: int, rank: int, rng: np.random.Generator) -> np.ndarray:
    return np.linalg.qr(rng.normal(size=(coordinates, rank))).Q


def lorenz_orbit(until: float = 1000, step: float = 0.01) -> np.ndarray:
    """The Lorenz system with σ = 10, ρ = 28 and β = 8/3, from (1, 1, 1)."""
    from scipy.integrate import odeint

    def velocity(state: np.ndarray, _: float) -> tuple[float, float, float]:
        x, y, z = state.tolist()
        return 10 * (y - x), x * (28 - z) - y, x * y - 8 / 3 * z

    return odeint(velocity, [1.0, 1.0, 1.0], np.arange(0, until, step))
