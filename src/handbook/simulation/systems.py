"""Demonstrations of simulated systems: a flow, a road and an epidemic."""

import numpy as np
import pandas as pd
from scipy.integrate import odeint

from restudy import Figure, Result, Table
from restudy.analyses.simulation.replications import estimate_values, estimates
from restudy.reporting import figures

DRIVERS = pd.DataFrame(
    {"Class": ["Brisk", "Hesitant"], "Share": [0.7, 0.3], "Top speed": [5, 4], "Chance of dawdling": [0.15, 0.4]}
)
HEALTHY, UNDIAGNOSED, DIAGNOSED, TREATED = range(4)
INFECTIOUSNESS = np.array([0, 0.15, 0.15, 0.01])  # infections a year, by stage, if everyone else is healthy
EXIT = np.array([0.02, 0.08, 0.08, 0.03])  # yearly chance of being replaced by a healthy newcomer
STARTS_TREATMENT, DROPS_OUT = 0.6, 0.1
TEST_COST, TREATMENT_COST = 10, 300


def lorenz_velocity(point: np.ndarray, _time: float) -> list[float]:
    x, y, z = point
    return [10 * (y - x), x * (28 - z) - y, x * y - 8 / 3 * z]


def lorenz_attractor(*, duration: int, transient: int) -> Result:
    """Integrate the Lorenz equations from two starts a millionth apart."""
    times = np.linspace(0, duration, 100 * duration + 1)
    orbit, twin = (odeint(lorenz_velocity, [1 + nudge, 1, 1], times, rtol=1e-10, atol=1e-10) for nudge in (0, 1e-6))
    kept, apart = times >= transient, np.linalg.norm(orbit - twin, axis=1) > 1
    figure, axes = figures.canvas(height=4.2, projection="3d")
    axes.plot(*orbit[kept].T, linewidth=0.4)
    axes.set(xlabel="x", ylabel="y", zlabel="z")
    axes.locator_params(nbins=4)
    caption = f"The orbit from (1, 1, 1), between times {transient} and {duration}."
    return Result(
        values={"parted": times[apart][0], "height": orbit[kept, 2].mean(), "twin_height": twin[kept, 2].mean()},
        figures={"orbit": Figure(figure, caption, "A curve in three dimensions that winds around two lobes.")},
    )


def drive(
    top_speed: np.ndarray, dawdling: np.ndarray, cells: int, steps: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Positions and speeds by [step, road, car] under the Nagel-Schreckenberg rules, from an even spacing."""
    roads, cars = top_speed.shape
    position, speed = np.tile(np.arange(cars) * cells // cars, (roads, 1)), top_speed
    positions, speeds = [], []
    for _ in range(steps):
        gap = (np.roll(position, -1, axis=1) - position - 1) % cells
        speed = np.minimum(np.minimum(speed + 1, top_speed), gap)
        speed = np.maximum(speed - (rng.random(speed.shape) < dawdling), 0)
        position = (position + speed) % cells
        positions.append(position)
        speeds.append(speed)
    return np.array(positions), np.array(speeds)


def ring_road(rng: np.random.Generator, *, cars: list[int], cells: int, replications: int) -> Result:
    """Draw each driver's class at random, and watch a one-lane ring road for 150 steps after 150 to settle."""
    figure, grid = figures.panels(len(cars), height=3, sharey=True)
    shown: dict[str, np.ndarray] = {}
    values: dict[str, float] = {}
    for axes, count in zip(grid, cars, strict=True):
        classes = rng.choice(len(DRIVERS), (replications, count), p=DRIVERS["Share"])
        top_speed, dawdling = (DRIVERS[name].to_numpy()[classes] for name in ("Top speed", "Chance of dawdling"))
        position, speed = (part[150:] for part in drive(top_speed, dawdling, cells, 300, rng))
        step, moving = np.indices(position[:, 0].shape)[0], speed[:, 0] > 0
        for chosen, colour in ((moving, figures.LIGHT), (~moving, "black")):
            axes.scatter(position[:, 0][chosen], step[chosen], s=2, color=colour, linewidths=0, rasterized=True)
        axes.set(title=f"{count} cars", xlabel="Position (cells)")
        stopped = (speed == 0).mean(axis=(0, 2))
        shown |= {f"Speed, {count} cars": speed.mean(axis=(0, 2)), f"Share stopped, {count} cars": stopped}
        values |= estimate_values(**{f"stopped_{count}": stopped})
    grid[0].set_ylabel("Time step")
    caption = "One run at each density. Cars drive to the right, and those at a standstill are black."
    return Result(
        values=values,
        tables={
            "drivers": Table(DRIVERS, "The classes of driver. Speeds are in cells per step.", row_level=False),
            "traffic": estimates(shown, f"Traffic over {replications} replications."),
        },
        figures={"road": Figure(figure, caption, "Smooth tracks with few cars, and dark bands of jams with many.")},
    )


def epidemic(start: np.ndarray, luck: np.ndarray, testing: float) -> tuple[np.ndarray, np.ndarray]:
    """Prevalence by [year, replication], and the total cost per person.

    `luck` holds three uniform numbers for each year and person: for a test, a change of stage, and an exit.
    """
    stage, cost = start, np.zeros(len(start))
    prevalence = [(stage != HEALTHY).mean(axis=1)]
    for test, change, leave in luck:
        risk = 1 - np.exp(-INFECTIOUSNESS[stage].mean(axis=1, keepdims=True))
        tested = (stage <= UNDIAGNOSED) & (test < testing)
        cost += (TEST_COST * tested + TREATMENT_COST * (stage == TREATED)).mean(axis=1)
        transitions = [
            (leave < EXIT[stage], HEALTHY),
            ((stage == HEALTHY) & (change < risk), UNDIAGNOSED),
            ((stage == UNDIAGNOSED) & tested, DIAGNOSED),
            ((stage == DIAGNOSED) & (change < STARTS_TREATMENT), TREATED),
            ((stage == TREATED) & (change < DROPS_OUT), DIAGNOSED),
        ]
        stage = np.select(*zip(*transitions, strict=True), default=stage)
        prevalence.append((stage != HEALTHY).mean(axis=1))
    return np.array(prevalence), cost


def care_cascade(
    rng: np.random.Generator, *, people: int, years: int, usual: float, screening: float, replications: int
) -> Result:
    """Follow the same people, with the same luck, under two yearly chances of being tested."""
    start = rng.choice(4, (replications, people), p=[0.85, 0.08, 0.03, 0.04])
    luck = rng.random((years, 3, replications, people))
    (before, cost_before), (after, cost_after) = (epidemic(start, luck, chance) for chance in (usual, screening))
    change, extra = 100 * (after[-1] - before[-1]), cost_after - cost_before
    shown = {
        "Prevalence (%), usual care": 100 * before[-1],
        "Prevalence (%), screening": 100 * after[-1],
        "Change in prevalence (points)": change,
        "Cost, usual care": cost_before,
        "Cost, screening": cost_after,
        "Change in cost": extra,
    }
    unpaired = 100 * np.sqrt((before[-1].var(ddof=1) + after[-1].var(ddof=1)) / replications)
    caption = f"Prevalence after {years} years and undiscounted cost per person, over {replications} replications."
    return Result(
        values=estimate_values(change=change, extra=extra) | {"unpaired_error": unpaired},
        tables={"outcomes": estimates(shown, caption)},
        figures={
            "prevalence": figures.lines(
                range(years + 1),
                {"Usual care": 100 * before.mean(axis=1), "Screening": 100 * after.mean(axis=1)},
                xlabel="Year",
                ylabel="Prevalence (%)",
                caption=f"Mean prevalence among {people:,} people.",
            )
        },
    )
