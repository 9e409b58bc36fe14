"""The rules of probabilities and of moments, each worked out in two ways."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from scipy import integrate, stats

from handbook.probability.claims import claim, equal
from restudy import Figure, Result, Table
from restudy.reporting import figures

Event = Callable[[float], bool]


def sample_spaces() -> Result:
    """Measure the same kinds of event on a die, by adding, and on a waiting time, by integrating."""

    def die(event: Event) -> float:
        return sum(1 / 6 for face in range(1, 7) if event(face))

    def wait(event: Event) -> float:
        return integrate.quad(lambda time: event(time) * np.exp(-time), 0, 50, points=[1, 2, 3])[0]

    frame = pd.DataFrame(
        {
            "die": _measure(die, a=lambda face: face % 2 == 1, b=lambda face: face > 3),
            "waiting_time": _measure(wait, a=lambda time: time < 2, b=lambda time: 1 < time < 3),
        }
    ).rename_axis("quantity")
    p = frame.T
    axioms = (frame >= 0).all(axis=None) and equal(p["P(Ω)"], 1) and equal(p["P(A)"] + p["P(not A)"], 1)
    sum_rule = equal(p["P(A or B)"], p["P(A) + P(B) − P(A and B)"])
    caption = (
        "On a fair die, A is an odd face and B a face above 3. For an exponential waiting time with a mean of one "
        "minute, A is under two minutes and B between one and three."
    )
    return Result(
        tables={"events": Table(frame.round(12), caption, row_level=False)},
        checks=[
            claim("axioms", axioms, "Nothing is negative, P(Ω) is 1, and A and its complement add up to it.", "events"),
            claim("sum_rule", sum_rule, "The sum rule holds in both spaces.", "events"),
        ],
    )


def _measure(chance: Callable[[Event], float], a: Event, b: Event) -> dict[str, float]:
    both = chance(lambda x: a(x) and b(x))
    return {
        "P(Ω)": chance(lambda _: True),
        "P(A)": chance(a),
        "P(not A)": chance(lambda x: not a(x)),
        "P(B)": chance(b),
        "P(A and B)": both,
        "P(A or B)": chance(lambda x: a(x) or b(x)),
        "P(A) + P(B) − P(A and B)": chance(a) + chance(b) - both,
        "P(B | A) = P(A and B) / P(A)": both / chance(a),
        "Odds of A": chance(a) / (1 - chance(a)),
    }


def moment_rules() -> Result:
    """Find the moments of a discrete heel and a continuous height, of their sum, and of the height rescaled."""
    sizes, chances = np.array([1, 2, 3, 4]), np.array([0.1, 0.1, 0.5, 0.3])
    metres = np.linspace(0.9, 2.6, 1001)
    density = stats.norm.pdf(metres, 1.755, 0.1)

    def moments(variable: Callable[[Any, Any], Any]) -> dict[str, float]:
        def expect(values: np.ndarray) -> float:
            return chances @ integrate.trapezoid(values * density, metres)

        x = variable(*np.meshgrid(metres, sizes))
        mean = expect(x)
        centred = expect((x - mean) ** 2)
        return {"mean": mean, "centred": centred, "raw": expect(x**2) - mean**2, "sd": np.sqrt(centred)}

    heel, height = moments(lambda _, s: s), moments(lambda h, _: h)
    rescaled, total = moments(lambda h, _: 100 * h), moments(lambda h, s: 100 * h + s)
    names = ["Heel S (cm)", "Height H (m)", "100 H (cm)", "100 H + S (cm)"]
    frame = pd.DataFrame([heel, height, rescaled, total], pd.Index(names, name="variable"))
    linear = equal(total["mean"], 100 * height["mean"] + heel["mean"])
    scaled = equal(rescaled["centred"], 100**2 * height["centred"])
    caption = (
        "A heel of 1, 2, 3 or 4 cm with chances 0.1, 0.1, 0.5 and 0.3, and an independent normal height. "
        "Each expected value is a sum over heels of an integral over heights."
    )
    display = frame.map("{:.4g}".format).reset_index()
    display.columns = pd.Index(["Variable", "Mean", "E[(X − μ)²]", "E[X²] − μ²", "Standard deviation"])
    return Result(
        values={f"{name}.{key}": found[key] for name, found in (("heel", heel), ("total", total)) for key in found},
        tables={"moments": Table(frame, caption, display=display, row_level=False)},
        checks=[
            claim("linearity", linear, "The mean of 100 H + S is 100 E[H] + E[S].", "moments"),
            claim("two_formulas", equal(frame.centred, frame.raw), "The two formulas give one variance.", "moments"),
            claim("rescaling", scaled, "Multiplying by 100 multiplies the variance by 100².", "moments"),
        ],
    )


def gaussian_slice(*, correlation: float = 0.8, at: float = 1.0) -> Result:
    """Draw a spherical and a correlated Gaussian, and compare a slice through the second with a normal curve."""
    figure, (left, middle, right) = figures.panels(3, height=2.3)
    line = np.linspace(-3, 3, 121)
    plane = np.dstack(np.meshgrid(line, line))
    correlated = stats.multivariate_normal(cov=[[1, correlation], [correlation, 1]])
    spherical = stats.multivariate_normal(cov=np.eye(2))
    for axes, law, title in ((left, spherical, "Spherical"), (middle, correlated, f"Correlation {correlation}")):
        axes.contour(line, line, law.pdf(plane), levels=5, colors=figures.BLUE, linewidths=0.9)
        axes.set(title=title, xlabel="x", ylabel="y", aspect="equal")
    middle.axvline(at, color=figures.ORANGE)

    area = integrate.quad(lambda y: correlated.pdf([at, y]), -np.inf, np.inf)[0]
    cut = correlated.pdf(np.column_stack([np.full_like(line, at), line])) / area
    predicted = stats.norm(correlation * at, np.sqrt(1 - correlation**2))
    right.plot(line, cut, color=figures.ORANGE)
    right.plot(line[::4], predicted.pdf(line[::4]), "o", color="black", markersize=2)
    right.set(title=f"The slice at x = {at:g}", xlabel="y", ylabel="Density", box_aspect=1)
    caption = "Contours of two Gaussian densities. The slice, scaled to an area of one, meets the dots of the formula."
    return Result(
        values={"mean": predicted.mean(), "sd": predicted.std()},
        figures={"slice": Figure(figure, caption, "Circles, tilted ellipses cut by a line, and a bell curve.")},
        checks=[claim("slice", equal(cut, predicted.pdf(line)), "The scaled slice is that normal density.", "slice")],
    )
