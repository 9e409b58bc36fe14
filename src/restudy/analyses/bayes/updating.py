"""Bayes' rule where it can be worked exactly: for classes, for candidate means and for a normal mean."""

from typing import Any, Literal

import numpy as np
import pandas as pd
from scipy import special, stats

from restudy.algorithms.bayes.exact import equal_tailed
from restudy.analyses.checks import require_level, rows_left_out
from restudy.columns import as_category, as_text, complete_rows, label, numeric_rows, require_numbers
from restudy.errors import StudyError, listing, unknown
from restudy.options import require_positive
from restudy.reporting import figures
from restudy.reporting.numbers import counted, number, percent, with_interval
from restudy.result import Check, Figure, Result, Table

_MOST_CLASSES = 100
_CONFLICT_BEYOND = 3
_ROWS_TO_ESTIMATE_SD = 30


def bayes_rule(data: pd.DataFrame, *, outcome: str, given: str, observed: Any) -> Result:
    """Find how probable each class of the outcome is once another category has been observed, by Bayes' rule.

    The prior is each class's share of the rows, so the result holds only where the classes are as common as here.

    given: The column that is observed.
    observed: The level that it takes.
    """
    rows = complete_rows(data, [outcome, given])
    classes, signs = as_category(rows[outcome]), as_category(rows[given])
    if not 2 <= classes.nunique() <= _MOST_CLASSES:
        raise StudyError(f"It takes 2 to {_MOST_CLASSES} classes, and '{outcome}' has {classes.nunique()}.")
    if as_text(observed) not in signs.cat.categories:
        raise StudyError(unknown(f"level of '{given}' called", observed, signs.cat.categories), ("observed",))
    seen = signs == as_text(observed)
    table = update(classes.value_counts(normalize=True, sort=False), seen.groupby(classes).mean())
    table["counted_directly"] = classes[seen].value_counts(normalize=True)
    evidence = table["joint"].sum()
    caption = f"{label(data, outcome)}, given that {label(data, given)} is {as_text(observed)}."
    note = f"The evidence, the sum of the joint column, is {number(evidence)}."
    return Result(
        values={"n": len(rows), "evidence": evidence, **table["posterior"].rename("{}.posterior".format)},
        tables={"update": Table(table.rename_axis("class"), caption, note, row_level=False)},
        checks=[rows_left_out(data, rows, "update")],
    )


def update(prior: pd.Series, likelihood: pd.Series) -> pd.DataFrame:
    """Bayes' rule, with a row for each hypothesis."""
    joint = prior * likelihood
    return pd.DataFrame({"prior": prior, "likelihood": likelihood, "joint": joint, "posterior": joint / joint.sum()})


def map_estimate(
    data: pd.DataFrame,
    *,
    outcome: str,
    candidates: list[float],
    scale: float,
    prior: list[float] | None = None,
    noise: Literal["normal", "laplace"] = "normal",
) -> Result:
    """Choose the most probable of some candidate means, beside the maximum likelihood choice and their average.

    candidates: The means that the outcome might have.
    scale: The noise's known standard deviation if normal, or its mean absolute deviation if Laplace.
    prior: A weight for each candidate. Default: all alike.
    noise: How the values scatter around their mean.
    """
    rows = complete_rows(data, [outcome])
    require_numbers(rows, [outcome])
    table = weigh_candidates(rows[outcome].to_numpy(float), candidates, prior, scale, noise)

    def winners(score: str) -> str:
        tied = np.isclose(table[score], table[score].max(), rtol=1e-12, atol=1e-9)
        return listing(map(as_text, table.index[tied]))

    best, likeliest, average = winners("log_joint"), winners("log_likelihood"), table["posterior"] @ table.index
    caption = f"Candidate means of {label(data, outcome)}, under {noise.title()} noise of scale {number(scale)}."
    return Result(
        values={"n": len(rows), "map": best, "maximum_likelihood": likeliest, "average": average},
        tables={"candidates": Table(table, caption, row_level=False)},
        checks=[rows_left_out(data, rows, "candidates")],
        summary=f"The posterior is highest at {best}, and the likelihood at {likeliest}. "
        f"Weighted by their posteriors, the candidates average {number(average)}.",
    )


def weigh_candidates(
    values: np.ndarray, candidates: list[float], prior: list[float] | None, scale: float, noise: str
) -> pd.DataFrame:
    """Bayes' rule in logarithms, since a product of many densities underflows."""
    require_positive(scale=scale)
    if len(candidates) < 2 or len(set(candidates)) < len(candidates):
        raise StudyError("Give at least two candidates, all different.", ("candidates",))
    weights = np.ones(len(candidates)) if prior is None else np.array(prior, float)
    if len(weights) != len(candidates) or not (weights > 0).all():
        raise StudyError(f"Give a prior weight above 0 for each of the {len(candidates)} candidates.", ("prior",))
    density = stats.norm if noise == "normal" else stats.laplace
    table = pd.DataFrame({"prior": weights / weights.sum()}, pd.Index(candidates, name="candidate"))
    table["log_likelihood"] = [density.logpdf(values, mean, scale).sum() for mean in candidates]
    table["log_joint"] = np.log(table["prior"]) + table["log_likelihood"]
    table["posterior"] = special.softmax(table["log_joint"])
    with np.errstate(over="ignore"):
        table["times_less_probable"] = np.exp(table["log_joint"].max() - table["log_joint"])
    return table


def normal_mean_posterior(
    data: pd.DataFrame,
    *,
    outcome: str,
    prior_mean: float,
    prior_sd: float,
    sd: float | None = None,
    level: float = 0.95,
) -> Result:
    """Update a normal prior for a mean, show how much the prior weighs, and check that the data do not contradict it.

    prior_mean: What the mean was expected to be, from knowledge other than these rows.
    prior_sd: How far off that expectation might be.
    sd: The known standard deviation of one row. Default: that of the rows, treated as known.
    level: The credible interval's probability.
    """
    require_level(level)
    require_positive(prior_sd=prior_sd, sd=sd)
    rows = numeric_rows(data, [outcome])
    n, mean, name = len(rows), rows[outcome].mean(), label(data, outcome)
    noise = sd or rows[outcome].std()
    prior, likelihood = stats.norm(prior_mean, prior_sd), stats.norm(mean, noise / np.sqrt(n))
    worth = (noise / prior_sd) ** 2
    centre = (worth * prior_mean + n * mean) / (worth + n)
    posterior = stats.norm(centre, noise / np.sqrt(worth + n))
    low, high = equal_tailed(posterior, level)
    distance = (mean - prior_mean) / np.hypot(prior_sd, likelihood.std())
    checks = [rows_left_out(data, rows, "update"), _prior_agrees(distance)]
    if sd is None:
        finding = f"The standard deviation, {number(noise)}, comes from {counted(n, 'row')} and is treated as known."
        remedy = "The interval is too narrow. Give `sd`, or use bayesian_comparison, which allows for this."
        checks.append(Check("sd_known", n >= _ROWS_TO_ESTIMATE_SD, finding, remedy, n, "update"))
    trace = _trace(prior_mean, prior_sd, mean, noise, n)
    grid = np.linspace(*equal_tailed(posterior, 1 - 1e-12), 500)
    return Result(
        values={
            "n": n,
            "sample_mean": mean,
            "prior_worth": worth,
            "estimate": centre,
            "estimate_on_grid": grid @ special.softmax(prior.logpdf(grid) + likelihood.logpdf(grid)),
            "posterior_sd": posterior.std(),
            "conf_low": low,
            "conf_high": high,
            "distance": distance,
        },
        tables={
            "weight": Table(
                trace, "The posterior mean under other priors and sample sizes.", shown=False, row_level=False
            )
        },
        figures={
            "update": _three_curves({"Posterior": posterior, "Likelihood": likelihood, "Prior": prior}, name),
            "weight": _trace_figure(trace, noise),
        },
        checks=checks,
        summary=f"The prior, normal with mean {number(prior_mean)} and SD {number(prior_sd)}, is worth "
        f"{number(worth)} rows beside the {number(n)} observed. The posterior mean of {name}, with its "
        f"{percent(level)} interval, is {with_interval(centre, low, high)}.",
    )


def _prior_agrees(distance: float) -> Check:
    """`distance` is standard normal when the data come from the prior."""
    finding = f"The sample mean is {number(abs(distance), 2)} standard deviations from where the prior predicts it."
    remedy = "Look for a wrong unit or another population before you use a compromise between the two."
    return Check("prior_conflict", abs(distance) <= _CONFLICT_BEYOND, finding, remedy, distance, "update")


def _trace(prior_mean: float, prior_sd: float, mean: float, noise: float, n: int) -> pd.DataFrame:
    axes = [[1, n, 100 * n], prior_sd * np.logspace(-2.5, 1.5, 41)]
    trace = pd.MultiIndex.from_product(axes, names=["sample_size", "prior_sd"]).to_frame(index=False)
    worth, size = (noise / trace["prior_sd"]) ** 2, trace["sample_size"]
    return trace.assign(prior_worth=worth, posterior_mean=(worth * prior_mean + size * mean) / (worth + size))


def _trace_figure(trace: pd.DataFrame, noise: float) -> Figure:
    figure, axes = figures.canvas(height=3.0)
    for (size, part), dashes in zip(trace.groupby("sample_size"), [":", "-", "--"], strict=True):
        axes.plot(part["prior_sd"] ** 2, part["posterior_mean"], dashes, label=counted(size, "row"))
    axes.set(xscale="log", xlabel="Prior variance", ylabel="Posterior mean")
    axes.legend()

    def worth(variance: Any) -> Any:  # its own inverse
        return noise**2 / np.maximum(variance, 1e-100)

    top = axes.secondary_xaxis("top", functions=(worth, worth), xlabel="The prior's worth in rows")
    for axis in (axes.xaxis, top.xaxis):
        axis.set_major_formatter("{x:g}")
    caption = (
        "The posterior mean under tighter and looser priors, had the same sample mean come from fewer or more rows."
    )
    return Figure(figure, caption, "Three S-shaped curves from the prior mean to the sample mean.")


def _three_curves(curves: dict[str, Any], name: str) -> Figure:
    x = np.sort(np.concatenate([np.linspace(*equal_tailed(curve, 0.9995), 150) for curve in curves.values()]))
    return figures.lines(
        x,
        {title: curve.pdf(x) for title, curve in curves.items()},
        xlabel=f"{name}: the mean",
        ylabel="Density",
        caption="Prior, likelihood (scaled to an area of 1) and posterior.",
    )
