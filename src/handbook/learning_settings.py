"""Learning where the truth is known: a noisy threshold, and a small world with a slippery floor."""

from itertools import islice

import numpy as np
import pandas as pd

from restudy.algorithms.learning.reinforcement import DecisionProcess, q_learning
from restudy.reporting import figures
from restudy.result import Check, Figure, Result, Table

BOUNDARY, NOISE = 0.6, 0.2
CELLS = [(column, row) for row in range(3) for column in range(4) if (column, row) != (1, 1)]
EXITS = {(3, 2): 1.0, (3, 1): -1.0}
HEADINGS = {"↑": (0, 1), "→": (1, 0), "↓": (0, -1), "←": (-1, 0)}


def noisy_threshold(rows: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """A uniform x, and whether it is above the boundary, with some of the answers flipped."""
    x = rng.random(rows)
    return x, (x > BOUNDARY) ^ (rng.random(rows) < NOISE)


def true_risk(threshold: np.ndarray) -> np.ndarray:
    """The error rate of the rule x > threshold."""
    return NOISE + (1 - 2 * NOISE) * np.abs(threshold - BOUNDARY)


def empirical_risk_minimization(rng: np.random.Generator, *, rows: int = 30, repeats: int = 2000) -> Result:
    """Pick the best of eleven thresholds on a sample, and set its training error beside its true risk."""
    thresholds = np.arange(11) / 10
    x, y = (drawn.reshape(repeats, rows, 1) for drawn in noisy_threshold(repeats * rows, rng))
    empirical, true = ((x > thresholds) != y).mean(axis=1), true_risk(thresholds)
    chosen = empirical.argmin(axis=1)
    rules = pd.DataFrame(
        {"rule": [f"x > {at:.1f}" for at in thresholds], "empirical_risk": empirical[0], "true_risk": true}
    )
    rules["chosen"] = np.where(rules.index == chosen[0], "✓", "")
    return Result(
        values={
            "rule": rules.rule[chosen[0]],
            "empirical": empirical[0].min(),
            "true": true[chosen[0]],
            "repeats": repeats,
            "mean_empirical": empirical.min(axis=1).mean(),
            "mean_true": true[chosen].mean(),
        },
        tables={
            "rules": Table(
                rules,
                f"Each rule's error rate on a sample of {rows} rows, and in truth. A tie goes to the first.",
                row_level=False,
            )
        },
    )


def largest_gap(excess: np.ndarray) -> np.ndarray:
    """The largest |empirical - true risk| over all ways to label the bins, which can be settled bin by bin.

    `excess[..., bin, class]` is the share of a sample in that cell less its probability.
    """
    return np.maximum(excess.max(axis=-1).sum(axis=-1), -excess.min(axis=-1).sum(axis=-1))


def uniform_convergence(rng: np.random.Generator, *, bins: list[int], repeats: int = 500) -> Result:
    """Plot the worst gap between empirical and true risk among all rules that give each of some bins of x a class."""
    sizes = np.array([10, 30, 100, 300, 1000, 3000, 10_000])
    figure, axes = figures.canvas(height=3.2)
    curves = []
    for position, count in enumerate(bins):
        above = np.clip(np.arange(1, count + 1) - BOUNDARY * count, 0, 1)  # the part of each bin past the boundary
        positive = NOISE + (1 - 2 * NOISE) * above
        cells = np.column_stack([1 - positive, positive]).ravel() / count
        excess = np.array([rng.multinomial(size, cells, repeats) / size - cells for size in sizes])
        gap = np.quantile(largest_gap(excess.reshape(len(sizes), repeats, count, 2)), 0.95, axis=1)
        bound = np.sqrt((count * np.log(2) + np.log(2 / 0.05)) / (2 * sizes))
        axes.loglog(
            sizes, gap, marker=figures.MARKERS[position], markersize=4, color=f"C{position}", label=f"{count} bins"
        )
        axes.loglog(sizes, bound, "--", linewidth=0.9, color=f"C{position}")
        curves.append(pd.DataFrame({"bins": count, "size": sizes, "gap": gap, "bound": bound}))
    axes.set(xlabel="Sample size", ylabel="Largest gap in risk")
    axes.legend()
    gaps = pd.concat(curves)
    holds = (gaps.gap <= gaps.bound).all()
    finding = f"The gaps {'stay under' if holds else 'exceed'} Hoeffding's bound."
    caption = (
        f"The largest gap over all rules: its 95th percentile in {repeats} samples (solid), "
        "and Hoeffding's bound (dashed)."
    )
    return Result(
        values={f"gap_{row.bins}_{row.size}": row.gap for row in gaps.itertuples()},
        tables={"gaps": Table(gaps, "The gaps and their bounds.", shown=False, row_level=False)},
        figures={"gaps": Figure(figure, caption, "Parallel falling lines on log axes, higher for more bins.")},
        checks=[Check("bound_holds", holds, finding, "Simulate more samples.", about="gaps")],
    )


def grid_world(discount: float) -> DecisionProcess:
    """Russell and Norvig's world of four by three cells. A step costs 0.04, and one in five veers to a side."""
    steps = list(HEADINGS.values())
    moves = np.zeros((len(CELLS), len(steps), len(CELLS)))
    for state, (column, row) in enumerate(CELLS):
        if (column, row) in EXITS:
            continue
        for action in range(len(steps)):
            for turn, chance in ((0, 0.8), (1, 0.1), (-1, 0.1)):
                across, up = steps[(action + turn) % len(steps)]
                arrival = (column + across, row + up)
                moves[state, action, CELLS.index(arrival) if arrival in CELLS else state] += chance
    rewards = np.array([[EXITS.get(cell, -0.04)] * len(steps) for cell in CELLS])
    return DecisionProcess(moves, rewards, discount)


def learn_the_grid(
    rng: np.random.Generator, *, episodes: int = 1000, runs: int = 5, discount: float = 0.95, exploration: float = 0.3
) -> Result:
    """Run Q-learning in the grid world, and follow the exact return of the policy that it would choose."""
    world = grid_world(discount)
    optimum = world.value(world.best_policy())[0]
    marks = np.unique(np.geomspace(1, episodes, 40).round().astype(int))
    returns = pd.DataFrame(index=pd.Index(marks, name="episodes"))
    for run in range(1, runs + 1):
        tables = q_learning(world.simulator(rng), (len(CELLS), len(HEADINGS)), 0, discount, exploration, rng)
        policies = [q.argmax(axis=1) for q in islice(tables, episodes)]
        returns[f"run_{run}"] = [world.value(policies[mark - 1])[0] for mark in marks]
    return Result(
        values={
            "optimum": optimum,
            "first": returns.iloc[0].mean(),
            "last": returns.iloc[-1].mean(),
            "episodes": episodes,
        },
        tables={"returns": Table(returns.reset_index(), "Each run's return.", shown=False, row_level=False)},
        figures={"learning": _learning_figure(returns, optimum, policies[-1])},
    )


def _learning_figure(returns: pd.DataFrame, optimum: float, policy: np.ndarray) -> Figure:
    figure, (world, curve) = figures.panels(2, height=2.7)
    for cell, action in zip(CELLS, policy, strict=True):
        colour = figures.LIGHT if cell in EXITS else "white"
        world.bar(cell[0], 1, width=1, bottom=cell[1] - 0.5, color=colour, edgecolor=figures.GREY)
        sign = f"{EXITS[cell]:+.0f}".replace("-", "−") if cell in EXITS else list(HEADINGS)[action]
        world.text(*cell, sign, ha="center", va="center", size=14)
    world.bar(1, 1, width=1, bottom=0.5, color=figures.GREY)
    world.text(0, -0.35, "start", ha="center", va="center", size=8)
    world.set(aspect="equal", ylim=(-0.55, 2.55))
    world.set_axis_off()
    curve.plot(returns, color=figures.LIGHT, linewidth=0.8)
    curve.plot(returns.mean(axis=1), color=figures.BLUE)
    figures.reference_line(curve, y=optimum)
    curve.set(xscale="log", xlabel="Episodes", ylabel="Expected return from the start")
    caption = (
        f"Left: the policy that the last run learned. Right: the greedy policy's exact return in {returns.shape[1]} "
        "runs, their mean, and the optimum (dashed)."
    )
    return Figure(figure, caption, "A grid with an arrow in each cell, and curves that rise towards a dashed line.")
