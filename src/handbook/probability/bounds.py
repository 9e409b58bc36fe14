"""Bounds on tail probabilities, against the tails themselves."""

import math
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from handbook.probability.claims import at_most, claim
from restudy import Figure, Result, Table
from restudy.reporting import figures

_ROLLS, _CHANCE = 120, 1 / 6
_VARIANCE = _CHANCE * (1 - _CHANCE) / _ROLLS  # of the share of rolls that show one face


def markov_bound(mean: float, threshold: Any, lowest: float = 0) -> Any:
    return (mean - lowest) / (threshold - lowest)


def chebyshev_bound(variance: float, gap: Any, sides: int = 2) -> Any:
    return variance / gap**2 if sides == 2 else variance / (variance + gap**2)


def hoeffding_bound(n: int, gap: Any, width: float = 1, sides: int = 2) -> Any:
    return sides * np.exp(-2 * n * gap**2 / width**2)


def markov_inequality(*, lowest: float = 10, mean: float = 20, threshold: float = 50) -> Result:
    """Compare Markov's bound, plain and shifted, with the tail of an exponential amount above a known minimum."""
    law = stats.expon(loc=lowest, scale=mean - lowest)

    def tails(at: Any) -> dict[str, Any]:
        return {"actual": law.sf(at), "plain": markov_bound(mean, at), "shifted": markov_bound(mean, at, lowest)}

    line = np.linspace(mean, 4 * mean, 200)
    actual, plain, shifted = tails(line).values()
    figure = figures.lines(
        line,
        {"Actual tail": actual, "Markov": plain, f"Markov, knowing X ≥ {lowest:g}": shifted},
        xlabel="Threshold",
        ylabel="Chance of reaching it",
        caption=(
            f"Bounds for any amount with a mean of {mean:g}, and the tail of {lowest:g} plus an exponential amount."
        ),
    )
    holds = (actual <= np.minimum(plain, shifted)).all()
    return Result(
        values=tails(threshold),
        figures={"tails": figure},
        checks=[claim("markov", holds, "The tail lies beneath both bounds at every threshold.", "tails")],
    )


def chebyshev_inequality(*, draws: int = 10) -> Result:
    """Compare Chebyshev's bound with the exact two-sided tails of one exponential draw and of a mean of several."""
    gaps = np.array([0.5, 1, 1.5, 2, 3])
    frame, holds = pd.DataFrame({"k": gaps}), []
    values: dict[str, float] = {}
    for n, name in ((1, "one draw"), (draws, f"mean of {draws}")):
        law = stats.gamma(n, scale=1 / n)  # the mean of n exponential draws, each with a mean and variance of 1
        actual, bound = law.cdf(1 - gaps) + law.sf(1 + gaps), chebyshev_bound(law.var(), gaps)
        frame[f"Bound, {name}"], frame[f"Actual, {name}"] = bound.round(14), actual
        values |= {f"bound_{n}": bound[gaps == 2].item(), f"actual_{n}": actual[gaps == 2].item()}
        holds.append((actual <= bound).all())
    caption = "The chance of missing the mean by kσ or more, where σ is the standard deviation of one exponential draw."
    return Result(
        values=values,
        tables={"tails": Table(frame, caption, "A bound of 1 or more says nothing.", row_level=False)},
        checks=[claim("chebyshev", all(holds), "No tail exceeds its bound.", "tails")],
    )


def hoeffding_inequality(rng: np.random.Generator, *, repeats: int = 200_000) -> Result:
    """Bound how far the share of threes in 120 rolls strays from 1/6, on both sides and on the upper side alone."""
    law, extra = stats.binom(_ROLLS, _CHANCE), np.arange(1, 25)
    expected, gaps = round(law.mean()), extra / _ROLLS
    excess = law.rvs((repeats, 1), random_state=rng) - expected
    two_sided = {"Chebyshev": chebyshev_bound(_VARIANCE, gaps), "Hoeffding": hoeffding_bound(_ROLLS, gaps)}
    one_sided = {
        "Markov": markov_bound(_CHANCE, _CHANCE + gaps),
        "Chebyshev, one-sided": chebyshev_bound(_VARIANCE, gaps, sides=1),
        "Hoeffding, one-sided": hoeffding_bound(_ROLLS, gaps, sides=1),
    }
    upper = law.sf(expected + extra - 1)
    sides = {
        "Either side": (abs(excess) >= extra, upper + law.cdf(expected - extra), two_sided),
        "Upper side": (excess >= extra, upper, two_sided | one_sided),
    }
    colours = {"Chebyshev": figures.BLUE, "Hoeffding": figures.ORANGE, "Markov": figures.GREEN}
    figure, grid = figures.panels(2, height=3.4, sharey=True)
    holds = []
    for axes, (title, (beyond, exact, bounds)) in zip(grid, sides.items(), strict=True):
        simulated, tightest = beyond.mean(axis=0), np.min(list(bounds.values()), axis=0)
        holds.append((exact <= tightest).all() and at_most(simulated, tightest, repeats))
        for name, bound in bounds.items():
            axes.plot(gaps, bound, "-" if name in two_sided else "--", color=colours[name.split(",")[0]], label=name)
        axes.plot(gaps, exact, color=figures.GREY, linewidth=0.8, label="Exact tail")
        axes.plot(gaps[simulated > 0], simulated[simulated > 0], "o", color="black", markersize=2.5, label="Simulated")
        axes.set(title=title, xlabel="Gap ε between the share and 1/6", yscale="log", ylim=(1e-6, 3))
    grid[0].set_ylabel("Chance of a gap of ε or more")
    figure.legend(handles=grid[1].lines, loc="outside lower center", ncols=4)
    doubled = {name: bound[expected - 1] for name, bound in (two_sided | one_sided | {"Exact": upper}).items()}
    frame = pd.Series(doubled, name="probability").sort_values(ascending=False).rename_axis("source")
    caption = (
        f"Bounds on the share of threes in {_ROLLS} rolls, with its exact tail and that of {repeats:,} simulations."
    )
    return Result(
        values={name.lower(): doubled[name] for name in ("Markov", "Chebyshev", "Hoeffding", "Exact")},
        tables={
            "doubled": Table(frame.reset_index(), f"The chance of {2 * expected} threes or more.", row_level=False)
        },
        figures={"tails": Figure(figure, caption, "Falling curves on a logarithmic axis, all above the dots.")},
        checks=[claim("bounds", all(holds), "The exact and simulated tails lie beneath every bound.", "tails")],
    )


def union_bound(rng: np.random.Generator, *, repeats: int = 100_000) -> Result:
    """Bound from below the chance that no face of a die comes up too often in 120 rolls."""
    limits = np.array([24, 26, 28, 32, 40])
    commonest = rng.multinomial(_ROLLS, [_CHANCE] * 6, repeats).max(axis=1)
    failed, gaps = (commonest[:, None] >= limits).mean(axis=0), limits / _ROLLS - _CHANCE
    one_fails = {
        "chebyshev": chebyshev_bound(_VARIANCE, gaps),
        "hoeffding": hoeffding_bound(_ROLLS, gaps),
        "exact_tail": stats.binom.sf(limits - 1, _ROLLS, _CHANCE),
    }
    all_hold = {name: np.maximum(0, 1 - 6 * chance) for name, chance in one_fails.items()}
    frame = pd.DataFrame({"limit": limits, **all_hold, "simulated": 1 - failed})
    display = frame.map("{:.5f}".format).assign(limit=limits)
    display.columns = pd.Index(["Limit", "From Chebyshev", "From Hoeffding", "From the exact tail", "Simulated"])
    caption = (
        f"Lower bounds on the chance that all six counts stay under a limit, and the share of {repeats:,} simulations "
        "in which they did."
    )
    holds = at_most(failed, 6 * one_fails["exact_tail"], repeats)
    return Result(
        values={name: bound[-1] for name, bound in all_hold.items()},
        tables={"limits": Table(frame, caption, "A negative bound is shown as zero.", display, row_level=False)},
        checks=[claim("union", holds, "No share falls short of a bound by more than simulation noise.", "limits")],
    )


def pac_sample_sizes(
    rng: np.random.Generator, *, tolerances: list[float], failures: list[float], repeats: int = 100_000
) -> Result:
    """Find the draws that two bounds ask for to estimate a proportion, and simulate the case of largest variance."""
    rows = []
    for tolerance in tolerances:
        for failure in failures:
            row = {"tolerance": tolerance, "allowed": failure}
            needed = {
                "chebyshev": 0.25 / (failure * tolerance**2),
                "hoeffding": math.log(2 / failure) / (2 * tolerance**2),
            }
            for name, draws in needed.items():
                n = math.ceil(round(draws, 6))
                errors = abs(rng.binomial(n, 0.5, repeats) / n - 0.5).round(12)
                row |= {f"{name}_draws": n, f"{name}_failed": (errors >= tolerance).mean()}
            rows.append(row)
    frame = pd.DataFrame(rows)
    holds = all(at_most(frame[f"{name}_failed"], frame.allowed, repeats) for name in ("chebyshev", "hoeffding"))
    caption = (
        f"The draws needed for a tolerance ε and an allowed failure probability δ, and the share of {repeats:,} "
        "simulated studies of a fair coin that missed by ε or more."
    )
    return Result(
        values=rows[-1],
        tables={"sizes": Table(frame, caption, row_level=False)},
        checks=[claim("pac", holds, "Failures stay under the allowed probability in every row.", "sizes")],
    )


def all_quantiles(
    rng: np.random.Generator, *, tolerance: float = 0.1, failure: float = 0.05, repeats: int = 1000
) -> Result:
    """Measure the worst gap between the empirical and the true CDF, at the sample sizes that two bounds ask for."""
    sizes = {
        "Union bound": math.ceil(2 / tolerance**2 * math.log(4 / (tolerance * failure))),
        "DKW": math.ceil(math.log(2 / failure) / (2 * tolerance**2)),
    }
    figure, grid = figures.panels(2, height=2.2, sharex=True)
    values: dict[str, float] = {}
    failed = []
    for axes, (name, n) in zip(grid, sizes.items(), strict=True):
        truth, steps = stats.norm.cdf(np.sort(rng.normal(size=(repeats, n)))), np.arange(n + 1) / n
        gaps = np.maximum(steps[1:] - truth, truth - steps[:-1]).max(axis=1)
        axes.hist(gaps, 25, color=figures.BLUE)
        figures.reference_line(axes, x=tolerance)
        axes.set(title=f"{name}: n = {n}", xlabel="Worst gap between the two CDFs", ylabel="Samples")
        failed.append((gaps > tolerance).mean())
        key = name.split()[0].lower()
        values |= {f"{key}.draws": n, f"{key}.within": 1 - failed[-1], f"{key}.exact": stats.kstwo.cdf(tolerance, n)}
    caption = f"The worst gap in each of {repeats} normal samples. The dashed line is the tolerance."
    statement = f"Up to simulation noise, at most {failure:.0%} of the gaps exceed the tolerance at either size."
    return Result(
        values=values,
        figures={"gaps": Figure(figure, caption, "Two histograms, almost wholly left of a dashed line.")},
        checks=[claim("all_quantiles", at_most(failed, failure, repeats), statement, "gaps")],
    )
