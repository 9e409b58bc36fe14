"""Demonstrations of how random draws are made and used."""

import numpy as np
import pandas as pd
from scipy import stats

from restudy import Figure, Result, Table
from restudy.algorithms.simulation.draws import box_muller, select
from restudy.analyses.simulation.replications import estimate_values, estimates
from restudy.reporting import figures


def chance_of_streak(shots: int, chance: float, length: int) -> float:
    """The exact probability of `length` hits in a row, by following the distribution of the current streak."""
    current = np.eye(length)[0]
    for _ in range(shots):
        current = np.concatenate([[(1 - chance) * current.sum()], chance * current[:-1]])
    return float(1 - current.sum())


def streaks(rng: np.random.Generator, *, shots: int, chance: float, length: int, replications: int) -> Result:
    """Estimate the mean longest streak of independent shots, and the chance of a long one."""
    current, longest = np.zeros(replications), np.zeros(replications)
    for _ in range(shots):
        current = (current + 1) * (rng.random(replications) < chance)
        longest = np.maximum(longest, current)
    tail = [chance_of_streak(shots, chance, each) for each in range(1, shots + 1)]
    table = estimates(
        {"Longest streak": longest, f"Chance of {length} or more": longest >= length},
        f"{replications:,} simulated series of {shots} shots, beside the exact answers.",
    )
    table.frame["Exact"] = [sum(tail), tail[length - 1]]
    return Result(
        values=estimate_values(longest=longest, long=longest >= length) | {"exact": tail[length - 1]},
        tables={"estimates": table},
    )


def inverse_transform(rng: np.random.Generator, *, rate: float, draws: int, shares: list[float]) -> Result:
    """Turn the same uniform numbers into exponential draws, and into choices among weighted items."""
    uniforms = rng.random(draws)
    times = -np.log1p(-uniforms) / rate
    figure, (left, right) = figures.panels(2)
    for axes, values, law, name in (
        (left, uniforms, stats.uniform(), "Uniform u"),
        (right, times, stats.expon(scale=1 / rate), f"−ln(1 − u) / {rate:g}"),
    ):
        line = np.linspace(0, values.max(), 200)
        axes.hist(values, 20, density=True, color=figures.LIGHT, edgecolor="white")
        axes.plot(line, law.pdf(line), color=figures.ORANGE)
        axes.set(xlabel=name, ylabel="Density")
    chances = np.array(shares) / sum(shares)
    items = pd.DataFrame(
        {
            "Item": range(1, len(shares) + 1),
            "Weight": chances,
            "Cumulative": chances.cumsum(),
            "Share drawn": np.bincount(select(chances, uniforms), minlength=len(shares)) / draws,
            "Monte Carlo error": np.sqrt(chances * (1 - chances) / draws),
        }
    )
    return Result(
        values=estimate_values(time=times),
        tables={"items": Table(items, f"Items chosen by the same {draws:,} numbers.", row_level=False)},
        figures={"densities": Figure(figure, "Draws under their true densities.", "A flat and a falling histogram.")},
    )


def normal_pairs(rng: np.random.Generator, *, pairs: int) -> Result:
    """Make normal pairs by the Box-Muller transform, and compare their moments and quantiles with the normal's."""
    x, y = box_muller(*rng.random((2, pairs)))
    figure, (left, right) = figures.panels(2, height=2.8)
    figures.points(left, x, y)
    left.set(xlabel="x", ylabel="y", aspect="equal")
    quantiles = stats.norm.ppf((np.arange(pairs) + 0.5) / pairs)
    for name, values in {"x": x, "y": y}.items():
        right.plot(quantiles, np.sort(values), label=name)
    figures.diagonal(right)
    right.set(xlabel="Normal quantile", ylabel="Quantile of the draws")
    right.legend()
    table = estimates({"x": x, "x²": x**2, "x⁴": x**4, "y": y, "y²": y**2, "y⁴": y**4, "xy": x * y}, "Their moments.")
    table.frame["Exact"] = [0, 1, 3, 0, 1, 3, 0]
    return Result(
        values={"correlation": np.corrcoef(x, y)[0, 1], "error": pairs**-0.5},
        tables={"moments": table},
        figures={"pairs": Figure(figure, f"{pairs:,} Box-Muller pairs.", "A round cloud, and two straight lines.")},
    )


def directions(rng: np.random.Generator, *, draws: int) -> Result:
    """Compare the directions of normal points with those of points in a square."""
    figure, grid = figures.panels(2, sharey=True)
    clouds = {"normal": rng.normal(size=(draws, 2)), "square": rng.uniform(-1, 1, (draws, 2))}
    diagonal = {}
    for axes, (name, cloud) in zip(grid, clouds.items(), strict=True):
        x, y = (cloud / np.linalg.norm(cloud, axis=1, keepdims=True)).T
        degrees = np.degrees(np.arctan2(y, x)) % 360
        diagonal[name] = abs(degrees % 90 - 45) < 22.5
        axes.hist(degrees, np.arange(0, 361, 7.5), color=figures.LIGHT, edgecolor="white")
        axes.axhline(draws / 48, color=figures.ORANGE)
        axes.set(title=f"From {name} draws", xlabel="Direction (degrees)", xticks=range(0, 361, 45))
    grid[0].set_ylabel("Vectors")
    caption = f"Directions of {draws:,} unit vectors in the plane. The line marks an even spread."
    return Result(
        values=estimate_values(**diagonal) | {"exact": 1 - np.tan(np.pi / 8)},
        figures={"angles": Figure(figure, caption, "A flat histogram, and one with four peaks.")},
    )


def rejection(rng: np.random.Generator, *, proposals: int) -> Result:
    """Sample the Beta(2, 5) density under a flat envelope as high as its mode."""
    target = stats.beta(2, 5)
    envelope = target.pdf(1 / 5)
    x, height = rng.random(proposals), envelope * rng.random(proposals)
    kept, line = height < target.pdf(x), np.linspace(0, 1, 200)
    figure, (left, right) = figures.panels(2, sharey=True)
    figures.points(left, x[kept], height[kept])
    figures.points(left, x[~kept], height[~kept], color=figures.GREY, alpha=0.15)
    left.axhline(envelope, color=figures.GREY)
    right.hist(x[kept], np.linspace(0, 1, 26), density=True, color=figures.LIGHT, edgecolor="white")
    for axes, title in ((left, "Proposals under the envelope"), (right, "Those accepted")):
        axes.plot(line, target.pdf(line), color=figures.ORANGE)
        axes.set(title=title, xlabel="x")
    left.set_ylabel("Density")
    caption = f"{proposals:,} proposals for the Beta(2, 5) density."
    return Result(
        values=estimate_values(accepted=kept)
        | {"exact": 1 / envelope, "gap": stats.kstest(x[kept], target.cdf).statistic},
        figures={"envelope": Figure(figure, caption, "Points under and over a curve, and a histogram along it.")},
    )


def resampled_extremes(rng: np.random.Generator, *, sizes: list[int], samples: int, draws: int) -> Result:
    """Resample samples of a lognormal law, and see how often a draw exceeds the law's 99th percentile."""
    extreme, rows = np.exp(stats.norm.ppf(0.99)), []
    values: dict[str, float] = {}
    for size in sizes:
        observed = rng.lognormal(size=(samples, size))
        share = np.array([np.mean(rng.choice(sample, draws) > extreme) for sample in observed])
        never, doubled = share == 0, share >= 0.02
        values |= estimate_values(**{f"never_{size}": never, f"doubled_{size}": doubled})
        rows.append((size, share.mean(), never.mean(), 0.99**size, doubled.mean()))
    columns = ["Sample size", "Mean share extreme", "Samples giving none", "In theory", "Samples giving 2% or more"]
    caption = (
        f"{samples:,} samples of each size, each resampled {draws:,} times. The true share of extremes is 0.01. "
        f"The shares of samples have a Monte Carlo error of at most {0.5 / samples**0.5:.3f}."
    )
    return Result(values, {"extremes": Table(pd.DataFrame(rows, columns=columns), caption, row_level=False)})
