"""Power and sample size, for use before there are data."""

import math
from bisect import bisect_left

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import stats

from restudy.errors import StudyError
from restudy.reporting import figures
from restudy.reporting.numbers import percent
from restudy.result import Figure, Result, Table


def t_test_sample_size(
    *, effects: list[float], alphas: list[float] | None = None, power: float = 0.8, samples: int = 2
) -> Result:
    """Find the sample size at which a two-sided t test has a stated power, and plot power against size.

    Beside it is the size at which the margin of error equals the effect, which has a power of about a half. The bare
    keys are those of the first effect and level.

    effects: The true effects to plan for, as Cohen's d.
    alphas: The significance levels. Default: 0.05.
    samples: 2 for two groups of n each, or 1 for one sample or n pairs.
    """
    alphas = alphas or [0.05]
    if samples not in (1, 2):
        raise StudyError("A t test has 1 or 2 samples.", ("samples",))
    if not effects or not all(0.001 <= effect <= 10 for effect in effects):
        raise StudyError("Each effect must lie between 0.001 and 10 standard deviations.", ("effects",))
    if not all(0 < alpha < power < 1 for alpha in alphas):
        raise StudyError("Each alpha must lie between 0 and the power, and the power below 1.", ("alphas",))
    plans = pd.DataFrame([_plan(effect, alpha, power, samples) for alpha in alphas for effect in effects])
    unit = "Rows in each group" if samples == 2 else "Rows or pairs"
    sizes = np.geomspace(2, 2 * plans.n.max(), 80)
    figure, grid = figures.panels(len(alphas), height=2.6, sharey=True)
    for axes, alpha in zip(grid, alphas, strict=True):
        for position, effect in enumerate(effects):
            dashes = ["-", "--", "-.", ":"][position % 4]
            axes.plot(sizes, t_test_power(sizes, effect, alpha, samples), linestyle=dashes, label=f"d = {effect:g}")
        figures.reference_line(axes, y=power)
        axes.set(title=f"α = {alpha:g}", xlabel=unit, xscale="log", ylim=(0, 1.02))
        axes.xaxis.set_major_formatter("{x:g}")
    grid[0].set_ylabel("Power")
    figure.legend(*grid[0].get_legend_handles_labels(), loc="outside right upper")
    display = pd.DataFrame(
        [
            (f"{row.d:g}", f"{row.alpha:g}", row.n, f"{row.power:.1%}", row.margin_n, f"{row.margin_power:.1%}")
            for row in plans.itertuples()
        ],
        columns=["d", "α", f"n for {percent(power)} power", "Its power", "n for margin = d", "Its power"],
    )
    return Result(
        values={key: column.iloc[0] for key, column in plans.items()},
        tables={"sizes": Table(plans, f"{unit} that a two-sided t test needs.", display=display, row_level=False)},
        figures={
            "power": Figure(figure, "The power of the test. The horizontal line is the aim.", "Curves rising to 1.")
        },
    )


def t_test_power(n: ArrayLike, effect: float, alpha: float, samples: int) -> np.ndarray:
    """The chance of rejecting in either tail, from the noncentral t law."""
    n = np.asarray(n)
    df, shift = samples * (n - 1), effect * np.sqrt(n / samples)
    critical = stats.t.isf(alpha / 2, df)
    return stats.nct.sf(critical, df, shift) + stats.nct.sf(critical, df, -shift)


def _plan(effect: float, alpha: float, power: float, samples: int) -> dict[str, float]:
    margin_n = max(2, math.ceil(samples * (stats.norm.isf(alpha / 2) / effect) ** 2))
    enough = range(100 * margin_n + math.ceil(200 / effect**2))
    n = bisect_left(enough, power, lo=2, key=lambda size: float(t_test_power(size, effect, alpha, samples)))
    reached, margin_power = t_test_power([n, margin_n], effect, alpha, samples)
    return {"d": effect, "alpha": alpha, "n": n, "power": reached, "margin_n": margin_n, "margin_power": margin_power}
