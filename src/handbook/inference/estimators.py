"""Demonstrations of how estimates behave, where the truth is known."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from scipy import optimize, special, stats

from restudy import Check, Figure, Result, Table
from restudy.reporting import figures
from restudy.reporting.numbers import fixed


def sampling_distribution(
    rng: np.random.Generator, *, mean: float = 10, sd: float = 2, n: int = 5, repeats: int = 100_000
) -> Result:
    """Draw many small samples from one normal population, and compare each estimator's average with its target."""
    samples = rng.normal(mean, sd, (repeats, n))
    means, variances = samples.mean(axis=1), samples.var(axis=1, ddof=1)
    shrinkage = np.sqrt(2 / (n - 1)) * special.poch((n - 1) / 2, 0.5)
    estimators = {
        "mean": ("Mean", means, mean, mean),
        "variance": ("Variance, over n − 1", variances, sd**2, sd**2),
        "ml_variance": ("Variance, over n", samples.var(axis=1), sd**2, sd**2 * (n - 1) / n),
        "sd": ("Standard deviation s", np.sqrt(variances), sd, sd * shrinkage),
    }
    frame = pd.DataFrame(
        [(name, target, theory, draws.mean(), draws.std()) for name, draws, target, theory in estimators.values()],
        columns=["estimator", "target", "average_in_theory", "simulated_average", "std_error"],
    )
    errors = (frame.simulated_average - frame.average_in_theory).abs() / (frame.std_error / np.sqrt(repeats))
    figure, axes = figures.canvas(height=2.4)
    line = mean + sd * np.linspace(-3, 3, 200)
    axes.hist(means, 60, density=True, color=figures.LIGHT, label=f"Means of {n}")
    axes.plot(line, stats.norm.pdf(line, mean, sd / np.sqrt(n)), label="Normal, SD σ/√n")
    axes.plot(line, stats.norm.pdf(line, mean, sd), linestyle="--", label="Population")
    axes.set(xlabel="Value", ylabel="Density")
    axes.legend()
    display = frame.drop(columns="estimator").map(lambda value: fixed(value, 2))
    display.columns = ["Target", "Average in theory", "Simulated average", "Standard error"]
    display.insert(0, "Estimator", frame.estimator)
    return Result(
        values=dict(zip(estimators, frame.simulated_average, strict=True))
        | {"std_error": means.std(), "theory": sd / np.sqrt(n)},
        tables={"bias": Table(frame, f"Four estimators in {repeats:,} samples of {n}.", "", display, row_level=False)},
        figures={"means": Figure(figure, "The sampling distribution of the mean.", "A narrow bell within a wide one.")},
        checks=[
            Check(
                "matches_theory",
                errors.max() < 5,
                f"The averages are within {errors.max():.1f} simulation errors of theory.",
                "Compare the formulas with the simulation.",
                errors.max(),
                "bias",
            )
        ],
    )


def likelihood_maxima(rng: np.random.Generator, *, heads: int = 62, tosses: int = 100, n: int = 200) -> Result:
    """Find a binomial maximum on a grid, and minimize four written-out negative log-likelihoods numerically."""
    grid = np.arange(1, 1000) / 1000
    log_likelihood = stats.binom.logpmf(heads, tosses, grid)
    figure, axes = figures.canvas(height=2.4)
    near = log_likelihood > log_likelihood.max() - 15
    axes.plot(grid[near], log_likelihood[near])
    axes.plot(grid[log_likelihood.argmax()], log_likelihood.max(), "o", label="Best on the grid")
    axes.axvline(heads / tosses, color=figures.GREY, linestyle="--", linewidth=0.8, label="k / n")
    axes.set(xlabel="Probability of heads", ylabel="Log-likelihood")
    axes.legend()

    counts, waits, heights = rng.poisson(3, n), rng.exponential(2, n), rng.normal(5, 2, n)
    x = rng.uniform(0, 5, n)
    y = 1 + 2 * x + rng.normal(size=n)
    line = stats.linregress(x, y)

    def gaussian(residuals: np.ndarray, sd: float) -> float:
        return n * np.log(sd) + np.sum(residuals**2) / (2 * sd**2)

    # Each model has its negative log-likelihood, less any constant, and the library's estimates.
    models: dict[str, tuple[Callable[..., float], dict[str, float]]] = {
        "Poisson": (lambda mean: n * mean - counts.sum() * np.log(mean), {"mean": counts.mean()}),
        "Exponential": (
            lambda rate: rate * waits.sum() - n * np.log(rate),
            {"rate": 1 / stats.expon.fit(waits, floc=0)[1]},
        ),
        "Normal": (
            lambda mean, sd: gaussian(heights - mean, sd),
            dict(zip(["mean", "SD"], stats.norm.fit(heights), strict=True)),
        ),
        "Line with normal noise": (
            lambda intercept, slope, sd: gaussian(y - intercept - slope * x, sd),
            {"intercept": line.intercept, "slope": line.slope, "SD": np.std(y - line.intercept - line.slope * x)},
        ),
    }
    rows = [
        (model, name, found, library[name])
        for model, (objective, library) in models.items()
        for name, found in zip(library, _minimum(objective, len(library)), strict=True)
    ]
    frame = pd.DataFrame(rows, columns=["model", "parameter", "minimized", "formula_or_library"])
    display = pd.DataFrame(
        [(*row[:2], fixed(row[2], 5), fixed(row[3], 5)) for row in rows],
        columns=["Model", "Parameter", "Minimized", "Formula or library"],
    )
    gap = (frame.minimized - frame.formula_or_library).abs().max()
    agree = Check(
        "maxima_agree",
        gap < 1e-5,
        f"The gaps are {'all below' if gap < 1e-5 else 'above'} 0.00001.",
        "Search longer.",
        gap,
        "fits",
    )
    return Result(
        values={
            "grid": grid[log_likelihood.argmax()],
            "ratio": np.exp(log_likelihood.max()) / stats.binom.pmf(heads, tosses, 0.5),
        },
        tables={
            "fits": Table(frame, f"Estimates from {n} simulated values for each model.", "", display, row_level=False)
        },
        figures={"coin": Figure(figure, f"The log-likelihood of {heads} heads in {tosses} tosses.", "An arch.")},
        checks=[agree],
    )


def _minimum(objective: Callable[..., float], size: int) -> np.ndarray:
    """The last parameter must be positive."""
    bounds = [(None, None)] * (size - 1) + [(1e-6, None)]
    options = {"xatol": 1e-8, "fatol": 1e-10, "maxfev": 5000}
    best = optimize.minimize(
        lambda at: objective(*at), np.ones(size), method="Nelder-Mead", bounds=bounds, options=options
    )
    return best.x if best.success else np.full(size, np.inf)


def coin_intervals(rng: np.random.Generator, *, experiments: int = 100, tosses: int = 100) -> Result:
    """Draw the 95% z interval of each of many experiments with a fair coin, and count those that cover one half."""

    def margin(share: np.ndarray) -> np.ndarray:
        return stats.norm.ppf(0.975) * np.sqrt(share * (1 - share) / tosses)

    shares = rng.binomial(tosses, 0.5, experiments) / tosses
    covers = np.abs(shares - 0.5) <= margin(shares)
    possible = np.arange(tosses + 1)
    exact = stats.binom.pmf(possible, tosses, 0.5) @ (np.abs(possible / tosses - 0.5) <= margin(possible / tosses))
    figure, axes = figures.canvas(height=2.7)
    for chosen, name, marker in [(covers, "Covers", "."), (~covers, "Misses", "s")]:
        places, centres = np.flatnonzero(chosen) + 1, shares[chosen]
        axes.errorbar(places, centres, margin(centres), fmt=marker, markersize=4, linewidth=0.8, label=name)
    figures.reference_line(axes, y=0.5)
    axes.set(xlabel="Experiment", ylabel="Share of heads")
    figure.legend(loc="outside upper right", ncols=2)
    caption = f"The 95% intervals of {experiments} experiments with {tosses} tosses of a fair coin."
    return Result(
        values={"experiments": experiments, "covered": covers.sum(), "exact": exact},
        figures={"intervals": Figure(figure, caption, "Vertical intervals, nearly all of which cross one half.")},
    )
