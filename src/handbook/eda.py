"""Demonstrations for the chapter on exploration."""

import numpy as np
import pandas as pd

from restudy import Check, Figure, Result, Table
from restudy.columns import label, numeric_rows
from restudy.reporting import figures
from restudy.reporting.numbers import fixed, number


def dot_plot_of_heads(rng: np.random.Generator, *, tosses: int = 20, observed: int = 14, repeats: int = 100) -> Result:
    """Stack one dot for each simulated count of heads from a fair coin, so that a tail probability can be counted."""
    from scipy.stats import binom

    heads = pd.Series(rng.binomial(tosses, 0.5, repeats))
    in_tail, height = heads >= observed, heads.groupby(heads).cumcount() + 1
    figure, axes = figures.canvas(height=2.8)
    axes.scatter(heads[~in_tail], height[~in_tail], s=30, label=f"Fewer than {observed}")
    axes.scatter(heads[in_tail], height[in_tail], s=30, marker="s", label=f"{observed} or more")
    axes.set(xlabel=f"Heads in {tosses} tosses", ylabel="Simulations", xticks=range(0, tosses + 1, 2), ylim=(0, None))
    axes.locator_params(axis="y", integer=True)
    axes.legend()
    return Result(
        values={
            "repeats": repeats,
            "in_tail": in_tail.sum(),
            "estimate": in_tail.mean(),
            "exact": binom.sf(observed - 1, tosses, 0.5),
        },
        tables={
            "counts": Table(
                heads.value_counts().sort_index().rename_axis("heads"), "The dots in each stack.", shown=False
            )
        },
        figures={
            "dots": Figure(
                figure, f"{repeats} simulated counts of heads, one dot each.", "Stacks of dots around ten heads."
            )
        },
    )


def cdf_against_truth(rng: np.random.Generator, *, sizes: list[int]) -> Result:
    """Draw the empirical distribution function of normal samples over the true one, and measure the largest gap."""
    from scipy.special import ndtr

    figure, grid = figures.panels(len(sizes), height=2.3, sharey=True)
    line, gaps = np.linspace(-3.5, 3.5, 200), {}
    for axes, size in zip(grid, sizes, strict=True):
        sample, shares = np.sort(rng.normal(size=size)), np.arange(size + 1) / size
        gaps[size] = max((shares[1:] - ndtr(sample)).max(), (ndtr(sample) - shares[:-1]).max())
        axes.plot(line, ndtr(line), color=figures.ORANGE, label="True")
        axes.step([line[0], *sample, line[-1]], [*shares, 1], where="post", linewidth=1, label="Empirical")
        axes.set(title=f"n = {size}, largest gap {number(gaps[size], 2)}", xlabel="Value", xlim=line[[0, -1]])
    grid[0].set_ylabel("Share at or below")
    grid[0].legend()
    caption = "Empirical distribution functions of standard normal samples, over the true one."
    return Result(
        values={f"gap_{size}": gap for size, gap in gaps.items()},
        figures={"steps": Figure(figure, caption, "Staircases closing in on a curve.")},
    )


def uncorrelated_but_related(rng: np.random.Generator, *, points: int = 200) -> Result:
    """Show a parabola: a strong relation whose Pearson correlation is near zero."""
    x = np.linspace(-1, 1, points)
    y = x**2 + rng.normal(0, 0.05, points)
    linear, curved = np.corrcoef(x, y)[0, 1], np.corrcoef(x**2, y)[0, 1]
    figure, axes = figures.canvas(width=3.6, height=2.3)
    figures.points(axes, x, y)
    axes.set(xlabel="x", ylabel="y", xticks=[-1, 0, 1])
    finding = f"The correlation of y is {fixed(linear, 2)} with x and {fixed(curved, 2)} with its square."
    return Result(
        values={"with_x": linear, "with_square": curved},
        figures={
            "parabola": Figure(figure, "Simulated points with y close to the square of x.", "Points along a parabola.")
        },
        checks=[
            Check("hidden_by_r", abs(linear) < 0.1 and curved > 0.9, finding, "Use more points.", linear, "parabola")
        ],
    )


def misleading_charts(data: pd.DataFrame, *, time: str, column: str) -> Result:
    """Draw one series honestly, and in four ways that mislead without showing a single false value."""
    rows = numeric_rows(data, [column], also=[time], least=40).sort_values(time)
    span = len(rows) // 8
    steepest = rows[column].diff(span).to_numpy()[span:].argmin()
    window, recent = rows.iloc[steepest : steepest + span + 1], rows.tail(4)
    records = rows[rows[column] == rows[column].cummax()]
    figure, grid = figures.panels(5, height=2.1)
    for axes, shown, title in zip(
        grid,
        [rows, rows, window, records],
        ["Honest", "Flipped axis", "Selected range", "Omitted points"],
        strict=False,
    ):
        axes.plot(shown[time], shown[column], linewidth=1)
        axes.set(title=title, ylim=(0, 1.05 * rows[column].max()))
        axes.tick_params(axis="x", labelrotation=45)
    grid[1].invert_yaxis()
    floor = recent[column].min() - 0.1 * np.ptp(recent[column])
    grid[4].bar(range(len(recent)), recent[column] - floor, bottom=floor, tick_label=recent[time].astype(str).str[:7])
    grid[4].set_title("Truncated axis")
    grid[4].tick_params(axis="x", labelrotation=45)
    figure.supylabel(label(data, column), size=8.5)
    heights = recent[column] - floor
    return Result(
        values={
            "true_ratio": recent[column].max() / recent[column].min(),
            "drawn_ratio": heights.max() / heights.min(),
        },
        figures={
            "charts": Figure(
                figure,
                f"Five charts of {label(data, column)}.",
                "One honest chart and four that mislead.",
                row_level=True,
            )
        },
    )


def with_clusters(data: pd.DataFrame, *, columns: list[str], radius: float) -> pd.DataFrame:
    """A cleaning step that adds each complete row's DBSCAN cluster, found on standardized columns."""
    from sklearn.cluster import DBSCAN

    rows = data[columns].dropna()
    found = DBSCAN(eps=radius, min_samples=8).fit_predict((rows - rows.mean()) / rows.std())
    return data.assign(
        cluster=pd.Series([f"cluster {code + 1}" if code >= 0 else "noise" for code in found], rows.index)
    )
