"""Named distributions, against draws from them."""

import math
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from scipy import integrate, stats

from handbook.probability.claims import claim, equal
from restudy import Figure, Result, Table
from restudy.algorithms.probability.lkj import draw_lkj
from restudy.reporting import figures


def coin_tosses(rng: np.random.Generator, *, tosses: int = 40, repeats: int = 1000) -> Result:
    """Overlay the mass function and the CDF of a count of heads with simulated frequencies."""
    law, heads = stats.binom(tosses, 0.5), np.arange(tosses + 1)
    shares = np.bincount(law.rvs(repeats, random_state=rng), minlength=tosses + 1) / repeats
    figure, (left, right) = figures.panels(2, height=2.4)
    left.bar(heads, shares, color=figures.LIGHT)
    left.plot(heads, law.pmf(heads), "o", color=figures.ORANGE, markersize=2.5)
    right.bar(heads, shares.cumsum(), width=1, align="edge", color=figures.LIGHT)
    right.step(heads, law.cdf(heads), where="post", color=figures.ORANGE)
    left.set(title="Mass function", xlabel=f"Heads in {tosses} tosses", ylabel="Probability")
    right.set(title="CDF", xlabel=f"Heads in {tosses} tosses")
    caption = f"The binomial distribution (orange) over the frequencies in {repeats} simulated runs (blue)."
    return Result(
        values={"half": law.pmf(tosses // 2), "low": int(law.ppf(0.025)), "high": int(law.ppf(0.975))},
        figures={"heads": Figure(figure, caption, "Dots along the tops of bars, and a rising staircase.")},
    )


def densities(rng: np.random.Generator, *, draws: int = 10_000) -> Result:
    """Integrate the normal and Laplace densities to their CDFs, and compare their summaries with those of draws."""
    figure, (left, right) = figures.panels(2, height=2.4)
    line, rows, matches = np.linspace(-4, 4, 8001), [], []
    for position, (name, law) in enumerate({"Normal": stats.norm(), "Laplace": stats.laplace()}.items()):
        area = integrate.quad(law.pdf, -np.inf, line[0])[0]
        area += integrate.cumulative_trapezoid(law.pdf(line), line, initial=0)
        matches.append(equal(area, law.cdf(line)))
        style: dict[str, Any] = {"color": f"C{position}", "linestyle": ["-", "--"][position]}
        left.plot(line, law.pdf(line), label=name, **style)
        right.plot(line, law.cdf(line), **style)
        right.plot(line[::500], area[::500], "o", color=f"C{position}", markersize=3)
        sample = law.rvs(draws, random_state=rng)
        rows.append((f"{name}, exact", law.median(), law.mean(), law.std(), law.ppf(0.975)))
        rows.append(
            (f"{name}, drawn", np.median(sample), sample.mean(), sample.std(ddof=1), np.quantile(sample, 0.975))
        )
    left.set(title="Density", xlabel="x")
    right.set(title="CDF", xlabel="x")
    left.legend()
    frame = pd.DataFrame(rows, columns=["law", "median", "mean", "standard_deviation", "97.5% quantile"])
    caption = "Two densities of scale 1 and their CDFs. The dots are areas under the densities, found numerically."
    return Result(
        values={"laplace_sd": stats.laplace.std()},
        tables={"summaries": Table(frame, f"Exact summaries, and those of {draws:,} draws.", row_level=False)},
        figures={"curves": Figure(figure, caption, "A bell and a peak, and two rising curves.")},
        checks=[claim("integrates", all(matches), "Each density integrates to its CDF at every point.", "curves")],
    )


def gallery(rng: np.random.Generator, *, draws: int = 5000) -> Result:
    """Draw sixteen common distributions over samples from them, and list their uses, means and variances."""
    laws = _laws()
    figure, grid = figures.panels(len(laws), columns=4, height=1.45)
    rows = []
    for axes, (name, parameters, use, law) in zip(grid, laws, strict=True):
        sample = law.rvs(size=draws, random_state=rng)
        if sample.ndim == 2:
            _draw_vectors(axes, law, sample)
            mean, variance, sample = law.mean()[0], law.cov()[0, 0], sample[:, 0]
        else:
            (_draw_counts if hasattr(law.dist, "pmf") else _draw_amounts)(axes, law, sample)
            mean, variance = law.stats()
        axes.set(title=name, yticks=[])
        axes.spines["left"].set_visible(False)
        rows.append((f"{name} ({parameters})", use, mean, sample.mean(), variance, sample.var(ddof=1)))
    frame = pd.DataFrame(rows, columns=["law", "typical_use", "mean", "mean_of_draws", "variance", "variance_of_draws"])
    note = "The multinomial's moments are those of its first count. The Cauchy distribution has none."
    caption = f"Each mass function or density (orange) over {draws} draws (blue). Far tails are cut off."
    formula, library = math.comb(1000, 248) * 0.25**248 * 0.75**752, stats.binom.pmf(248, 1000, 0.25)
    return Result(
        values={"binomial_formula": formula, "binomial_library": library},
        tables={"laws": Table(frame, "The distributions drawn, with their moments.", note, row_level=False)},
        figures={"gallery": Figure(figure, caption, "Sixteen histograms, each under its distribution.")},
        checks=[claim("binomial", equal(formula, library), "The binomial formula agrees with SciPy.", "laws")],
    )


def _laws() -> list[tuple[str, str, str, Any]]:
    return [
        ("Bernoulli", "p 0.3", "One trial, 0 or 1", stats.bernoulli(0.3)),
        ("Binomial", "n 10, p 0.3", "Successes in n trials", stats.binom(10, 0.3)),
        ("Multinomial", "n 2, p 0.5, 0.3, 0.2", "Counts of several kinds", stats.multinomial(2, [0.5, 0.3, 0.2])),
        ("Discrete uniform", "1 to 6", "A fair die", stats.randint(1, 7)),
        ("Geometric", "p 0.3", "Trials up to and including the first success", stats.geom(0.3)),
        (
            "Hypergeometric",
            "10 of 50, 20 marked",
            "Marked items drawn without replacement",
            stats.hypergeom(50, 20, 10),
        ),
        ("Poisson", "rate 3", "Arrivals in a fixed time", stats.poisson(3)),
        ("Negative binomial", "r 3, p 0.4", "Failures before success r; overdispersed counts", stats.nbinom(3, 0.4)),
        ("Uniform", "0 to 2", "Rounding error; a value known only by its limits", stats.uniform(0, 2)),
        ("Triangular", "minimum 1, mode 2, maximum 6", "A three-point guess", stats.triang(c=1 / 5, loc=1, scale=5)),
        ("Normal", "mean 0, SD 1", "A sum of many small effects", stats.norm()),
        ("Exponential", "rate 0.5", "The wait for the next arrival", stats.expon(scale=2)),
        ("Gamma", "shape 3, scale 2", "The wait for several arrivals; costs", stats.gamma(3, scale=2)),
        ("Beta", "2, 5", "An uncertain proportion", stats.beta(2, 5)),
        ("Cauchy", "centre 0, scale 1", "A ratio of two centred normals", stats.cauchy()),
        ("Student's t", "5 degrees of freedom", "A mean over its standard error; heavy tails", stats.t(5)),
    ]


def _draw_counts(axes: Axes, law: Any, sample: np.ndarray) -> None:
    values = np.arange(law.ppf(0.001), law.ppf(0.995) + 1)
    axes.bar(values, (sample[:, None] == values).mean(axis=0), color=figures.LIGHT)
    axes.plot(values, law.pmf(values), "o", color=figures.ORANGE, markersize=2.5)
    axes.locator_params(axis="x", integer=True, nbins=6)


def _draw_vectors(axes: Axes, law: Any, sample: np.ndarray) -> None:
    vectors, counts = np.unique(sample, axis=0, return_counts=True)
    names = [",".join(map(str, vector)) for vector in vectors]
    axes.bar(names, counts / len(sample), color=figures.LIGHT)
    axes.plot(names, law.pmf(vectors), "o", color=figures.ORANGE, markersize=2.5)
    axes.tick_params(axis="x", labelrotation=90, labelsize=7)


def _draw_amounts(axes: Axes, law: Any, sample: np.ndarray) -> None:
    low, high = law.ppf([0.001, 0.999])
    if high > 100:  # a Cauchy tail would leave the centre a single bar
        low, high = -6, 6
    counts, edges = np.histogram(sample, 24, (low, high))
    axes.stairs(counts / len(sample) / np.diff(edges), edges, fill=True, color=figures.LIGHT)
    line = np.linspace(low, high, 200)
    axes.plot(line, law.pdf(line), color=figures.ORANGE, linewidth=1.1)


def cutoffs() -> Result:
    """Shade the normal's central and tail areas, draw t approaching it, and tabulate t, chi-square and F cutoffs."""
    figure, grid = figures.panels(3, height=2.2, sharey=True)
    line = np.linspace(-4, 4, 801)
    bell, z = stats.norm.pdf(line), {level: stats.norm.isf((1 - level) / 2) for level in (0.95, 0.99)}
    for axes, (level, cutoff) in zip(grid[:2], z.items(), strict=True):
        axes.fill_between(line, bell, where=abs(line) <= cutoff, color=figures.LIGHT, linewidth=0)
        axes.fill_between(line, bell, where=abs(line) >= cutoff, color=figures.ORANGE, linewidth=0)
        axes.plot(line, bell, color="black", linewidth=0.8)
        axes.set(title=f"{level:.0%} central, {(1 - level) / 2:.1%} a tail", xlabel="z", ylim=(0, 0.5))
        axes.set_xticks([-cutoff, 0, cutoff], [f"−{cutoff:.3f}", "0", f"{cutoff:.3f}"])
    grid[2].fill_between(line, bell, color=figures.LIGHT, linewidth=0)
    for degrees, style in ((1, ":"), (4, "--"), (30, "-")):
        grid[2].plot(line, stats.t.pdf(line, degrees), style, linewidth=1.1, label=f"{degrees} df")
    grid[2].set(title="t over the normal", xlabel="t")
    grid[2].legend(loc="upper right", handlelength=1.4, borderaxespad=0)
    grid[0].set_ylabel("Density")

    freedom = np.array([1, 4, 12, 30, 120])
    t, f = stats.t.isf(0.025, freedom), stats.f.isf(0.05, 1, freedom)
    columns = {"df": freedom, "t": t, "t²": t**2, "F(1, df)": f, "F(3, df)": stats.f.isf(0.05, 3, freedom)}
    frame = pd.DataFrame(columns | {"χ²(df)": stats.chi2.isf(0.05, freedom)})
    display = frame.map("{:.3f}".format).assign(df=freedom)
    caption = "Cutoffs that leave 5% outside: in both tails together for t, and in the upper tail for F and χ²."
    return Result(
        values={"z_95": z[0.95], "z_99": z[0.99], "t_12": stats.t.isf(0.025, 12)}
        | {"within_2_33": 1 - 2 * stats.norm.sf(2.33), "within_3": 1 - 2 * stats.norm.sf(3)},
        tables={"cutoffs": Table(frame, caption, display=display, row_level=False)},
        figures={
            "areas": Figure(
                figure, "Normal areas, and t densities over the shaded normal one.", "Bell curves with shaded tails."
            )
        },
        checks=[claim("t_squared", equal(t**2, f), "Each squared t cutoff is the cutoff of F(1, df).", "cutoffs")],
    )


def lkj_spread(
    rng: np.random.Generator, *, concentrations: list[float], dimension: int = 3, draws: int = 5000
) -> Result:
    """Sample correlation matrices at each concentration, and compare one entry with its beta distribution."""
    figure, grid = figures.panels(len(concentrations), height=2.2, sharey=True)
    line, valid = np.linspace(-1, 1, 201), []
    values: dict[str, float] = {}
    for axes, concentration in zip(grid, concentrations, strict=True):
        matrices = draw_lkj(dimension, concentration, draws, rng)
        valid.append(np.linalg.eigvalsh(matrices).min() > -1e-12 and equal(matrices.diagonal(axis1=1, axis2=2), 1))
        entry, shape = matrices[:, -1, -2], concentration - 1 + dimension / 2
        exact = stats.beta(shape, shape, loc=-1, scale=2)
        axes.hist(entry, 30, range=(-1, 1), density=True, color=figures.LIGHT)
        axes.plot(line, exact.pdf(line), color=figures.ORANGE)
        axes.set(title=f"η = {concentration:g}", xlabel="Correlation of the last two variables")
        values |= {f"sd_{concentration:g}": entry.std(ddof=1), f"exact_sd_{concentration:g}": exact.std()}
    grid[0].set_ylabel("Density")
    caption = f"One entry of {draws} sampled {dimension} × {dimension} correlation matrices, under its exact density."
    return Result(
        values=values,
        figures={"entry": Figure(figure, caption, "Histograms around zero, narrower at the higher concentration.")},
        checks=[claim("valid", all(valid), "Every draw has a unit diagonal and no negative eigenvalue.", "entry")],
    )
