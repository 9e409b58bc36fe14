"""Simulations in which a regression gets a known effect wrong."""

import numpy as np
import pandas as pd

from restudy import Figure, Result, Table
from restudy.analyses.causal import estimates
from restudy.analyses.causal.estimates import Estimate
from restudy.analyses.causal.instruments import instrumental_variables
from restudy.reporting import figures


def _slope(y: np.ndarray, x: np.ndarray, *adjusted: np.ndarray) -> Estimate:
    return estimates.slopes(y, x, np.column_stack([np.ones(len(y)), *adjusted]), None)[0]


def confounding_and_proxies(rng: np.random.Generator, *, correlations: list[float], n: int = 2000) -> Result:
    """Regress y on x, which share the cause u and nothing else, adjusting for u and for ever weaker proxies of it."""
    u, x_noise, y_noise, proxy_noise = rng.normal(size=(4, n))
    x, y = u + x_noise, u + y_noise
    found = {"The cause": _slope(y, x, u)}
    for r in correlations:
        found[f"Proxy, r = {r}"] = _slope(y, x, r * u + np.sqrt(1 - r**2) * proxy_noise)
    found["Nothing"] = _slope(y, x)
    unexplained = 1 - np.array([1, *correlations, 0]) ** 2
    frame = estimates.effect_frame(found, 0.95).assign(expected=unexplained / (1 + unexplained))
    figure, axes = figures.canvas(height=1.1 + 0.25 * len(frame))
    figures.intervals(axes, list(frame.index), {"Estimate (95% CI)": frame[estimates.LIMITS]})
    axes.plot(frame.expected, np.arange(len(frame)), "|", color=figures.ORANGE, markersize=12, label="By the formula")
    figures.reference_line(axes, x=0)
    axes.set(xlabel="Slope of y on x", ylabel="Adjusted for")
    axes.legend()
    caption = f"The slope of y on x in {n} simulated rows. The true effect is 0."
    return Result(
        values={"crude": frame.estimate.iloc[-1], "adjusted": frame.estimate.iloc[0]}
        | {f"proxy_{r}": frame.estimate.iloc[row] for row, r in enumerate(correlations, 1)},
        tables={"slopes": Table(frame, caption, shown=False, row_level=False)},
        figures={"slopes": Figure(figure, caption, "Estimates that move away from zero as the proxy weakens.")},
    )


def collider(rng: np.random.Generator, *, n: int = 1000) -> Result:
    """Regress skill on an unrelated luck, then adjust for the success that both cause, then select on it."""
    luck, skill, noise = rng.normal(size=(3, n))
    success = luck + skill + noise
    top = success > np.quantile(success, 0.75)
    found = {
        "Unadjusted": _slope(skill, luck),
        "Adjusted for success": _slope(skill, luck, success),
        "Top quarter only": _slope(skill[top], luck[top]),
    }
    frame = estimates.effect_frame(found, 0.95)
    figure, axes = figures.canvas(height=3)
    figures.points(axes, luck[~top], skill[~top], color=figures.GREY, label="The rest")
    figures.points(axes, luck[top], skill[top], color=figures.ORANGE, marker="s", alpha=0.8, label="Top quarter")
    axes.axline((luck.mean(), skill.mean()), slope=found["Unadjusted"].value, color="black", linestyle="--")
    axes.axline((luck[top].mean(), skill[top].mean()), slope=found["Top quarter only"].value, color=figures.ORANGE)
    axes.set(xlabel="Luck", ylabel="Skill")
    figure.legend(loc="outside upper right", ncols=2, markerscale=2)
    caption = f"The slope of skill on luck in {n} simulated careers. The true effect is 0."
    lines = "Least-squares lines through all careers (dashed), and through the most successful quarter."
    return Result(
        values=estimates.effect_values(frame),
        tables={"effects": estimates.effect_table(frame, 0.95, caption, "")},
        figures={"careers": Figure(figure, lines, "A round cloud whose upper right part slopes down.", row_level=True)},
    )


def hidden_confounder(rng: np.random.Generator, *, n: int = 2000) -> Result:
    """Use an instrument where the true effect is 1, and an unmeasured cause makes least squares tend to 5/3."""
    nudge, hidden, dose_noise, noise = rng.normal(size=(4, n))
    dose = nudge + hidden + dose_noise
    data = pd.DataFrame({"nudge": nudge, "dose": dose, "response": dose + 2 * hidden + noise})
    return instrumental_variables(data, outcome="response", treatment="dose", instruments=["nudge"])
