"""Demonstrations for the chapter on classification."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from scipy import special
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neural_network import MLPClassifier
from sklearn.svm import SVC

from restudy import Check, Figure, Result, Table
from restudy.algorithms.classification.kernels import Kernel, kernel_matrix
from restudy.algorithms.classification.linear import HINGES, HingeClassifier, Perceptron
from restudy.analyses.classification.drawing import draw_classes, legend_above
from restudy.reporting import figures
from restudy.reporting.numbers import number

_LEVELS = ["y = −1", "y = +1"]


def _draw_line(axes: Axes, intercept: float, normal: np.ndarray, **style: Any) -> None:
    """Draw where intercept + normal·x is zero."""
    foot = -intercept * normal / (normal @ normal)
    axes.axline(tuple(foot), tuple(foot + np.array([-normal[1], normal[0]])), **style)


def _discs(rng: np.random.Generator, centres: list[tuple[float, float]], size: int) -> np.ndarray:
    """`size` uniform points within 1 of each centre."""
    count = size * len(centres)
    offsets = np.sqrt(rng.random(count)) * np.exp(2j * np.pi * rng.random(count))
    return np.repeat(centres, size, axis=0) + np.column_stack([offsets.real, offsets.imag])


def halfspaces(rng: np.random.Generator) -> Result:
    """Draw a separating halfspace, and that of least squares, which rows far on the right side pull away."""
    x, y = _discs(rng, [(0.5, 0.5), (0.5, 0.5), (2.3, 2.3), (10, 7)], 25), np.repeat([0, 1], 50)
    models = {"Widest margin": SVC(C=1e6, kernel="linear", random_state=0), "Least squares": RidgeClassifier(alpha=0)}
    figure, grid = figures.panels(2, height=3.3, sharex=True, sharey=True)
    lines = []
    for axes, (name, model) in zip(grid, models.items(), strict=True):
        wrong = model.fit(x, y).predict(x) != y
        length = np.linalg.norm(model.coef_)
        normal, offset = model.coef_.ravel() / length, model.intercept_.item() / length
        draw_classes(axes, x, y, _LEVELS)
        axes.scatter(x[wrong, 0], x[wrong, 1], s=40, fc="none", ec="black", linewidths=0.6, label="Misclassified")
        _draw_line(axes, offset, normal, color="black", linewidth=1)
        start = np.array([5, 1]) - (normal @ [5, 1] + offset) * normal
        axes.annotate("w", start, start + 2 * normal, arrowprops={"arrowstyle": "<-", "shrinkB": 0})
        axes.set(title=name, xlabel="x₁", xlim=(-2, 12), ylim=(-2, 9), aspect="equal")
        lines.append((name, *normal, offset, wrong.sum()))
    grid[0].set_ylabel("x₂")
    legend_above(figure)
    table = pd.DataFrame(lines, columns=["classifier", "w₁", "w₂", "offset", "misclassified"])
    caption = "Two halfspaces for the same separable points. The normal w points to the side that is called +1."
    return Result(
        values={"separator_wrong": table.misclassified[0], "least_squares_wrong": table.misclassified[1]},
        tables={"planes": Table(table, "Each line's unit normal and offset, and its errors.", row_level=False)},
        figures={"planes": Figure(figure, caption, "One line separates the classes and one cuts through a class.")},
    )


def surrogate_losses(rng: np.random.Generator) -> Result:
    """Plot the losses, and measure how far one mislabelled row turns the boundary under each hinge."""
    z = np.linspace(-2, 2.5, 451)
    losses = {"Zero-one": 1.0 * (z < 0)} | {_spelled(name): hinge.loss(z) for name, hinge in HINGES.items()}
    losses |= {"Logistic": np.logaddexp(0, -z), "ReLU": np.maximum(0, -z)}
    curves = figures.lines(z, losses, xlabel="z = y f(x)", ylabel="Loss", caption="Six losses of a row's signed score.")
    curves.figure.axes[0].set_ylim(-0.1, 3.2)
    x, y = _discs(rng, [(-1, 0), (1, 0)], 100), np.repeat([0, 1], 100)
    spoiled = np.vstack([x, [-6, 5]]), np.append(y, 1)
    figure, grid = figures.panels(3, height=2.5, sharex=True, sharey=True)
    turns = {}
    for axes, loss in zip(grid, HINGES, strict=True):
        before, after = HingeClassifier(loss).fit(x, y).weights_, HingeClassifier(loss).fit(*spoiled).weights_
        turns[loss] = abs(np.angle(complex(*after[1:]) / complex(*before[1:]), deg=True))
        draw_classes(axes, *spoiled, _LEVELS, size=9)
        _draw_line(axes, before[0], before[1:], color=figures.GREY, linestyle="--", label="Without the outlier")
        _draw_line(axes, after[0], after[1:], color="black", label="With it")
        axes.set(title=f"{_spelled(loss)}: {turns[loss]:.0f}°", xlim=(-7, 4), ylim=(-3, 6), xlabel="x₁", aspect="equal")
    grid[0].set_ylabel("x₂")
    legend_above(figure)
    caption = "The angle by which one mislabelled row, at the top left, turns the boundary."
    bounded = bool((losses["Hinge"] >= losses["Zero-one"]).all())
    finding = f"The hinge is {'never' if bounded else 'somewhere'} below the zero-one loss."
    return Result(
        values={f"{loss}.turn": turn for loss, turn in turns.items()},
        figures={"losses": curves, "outlier": Figure(figure, caption, "Boundaries with and without an outlier.")},
        checks=[Check("hinge_bounds", bounded, finding, "Correct the loss.", about="losses")],
    )


def _spelled(name: str) -> str:
    return name.replace("_", " ").capitalize()


def exclusive_or(rng: np.random.Generator) -> Result:
    """Give exclusive-or to a perceptron and to a network with one hidden layer."""
    x, y = np.array([[0, 0], [0, 1], [1, 0], [1, 1]]), np.array([0, 1, 1, 0])
    single = Perceptron(max_passes=100).fit(x, y)
    network = MLPClassifier((16,), "tanh", solver="lbfgs", max_iter=2000, random_state=int(rng.integers(2**31)))
    table = pd.DataFrame(x, columns=["x₁", "x₂"]).assign(
        exclusive_or=y, perceptron=single.predict(x), network=network.fit(x, y).predict(x)
    )
    wrong = {f"{name}_wrong": np.count_nonzero(table[name] != y) for name in ("perceptron", "network")}
    return Result(
        values=wrong | {"passes": len(single.updates_), "last_updates": single.updates_[-1]},
        tables={"truth": Table(table, "Exclusive-or, and what each model makes of it.", row_level=False)},
    )


def approach_to_bayes(rng: np.random.Generator, *, repeats: int = 20) -> Result:
    """Trace the errors of naive Bayes and a logistic model on independent normal features, as rows are added."""
    columns, shift, sizes = 10, 0.6, [10, 30, 100, 300, 1000, 3000]
    optimum = special.ndtr(-shift * np.sqrt(columns) / 2)

    def draw(size: int) -> tuple[np.ndarray, np.ndarray]:
        y = np.arange(size) % 2
        return rng.normal(size=(size, columns)) + shift * y[:, None], y

    # The true chance of each class is known, so only the excess over the optimum has to be simulated.
    unseen, _ = draw(5000)
    chance = special.expit(shift * (unseen - shift / 2).sum(axis=1))
    price, best = np.abs(2 * chance - 1), chance > 0.5
    lines = []
    for size in np.repeat(sizes, repeats):
        x, y = draw(size)
        models = GaussianNB().fit(x, y), LogisticRegression().fit(x, y)
        lines.append((size, *(optimum + np.mean(price * (model.predict(unseen) != best)) for model in models)))
    errors = pd.DataFrame(lines, columns=["training_rows", "Naive Bayes", "Logistic"]).groupby("training_rows").mean()
    caption = f"Mean errors over {repeats} simulated training sets, with {columns} independent normal features."
    series = dict(errors) | {"Bayes optimum": np.full(len(sizes), optimum)}
    drawn = figures.lines(sizes, series, xlabel="Training rows", ylabel="Error on new rows", caption=caption, log="x")
    return Result(
        values={"optimum": optimum, "first": errors.iloc[0, 0], "last": errors.iloc[-1, 0], "most_rows": sizes[-1]},
        tables={"errors": Table(errors, caption, shown=False, row_level=False)},
        figures={"errors": drawn},
    )


def lift(x: np.ndarray) -> np.ndarray:
    """The six features whose dot products are the kernel (u·v + 1)²."""
    first, second = x.T
    root = np.sqrt(2)
    return np.column_stack([first**2, second**2, root * first * second, root * first, root * second, np.ones(len(x))])


def kernel_trick(rng: np.random.Generator) -> Result:
    """Lift two rings until a plane separates them, and test five kernels' matrices for Mercer's condition."""
    y = np.repeat([0, 1], 60)
    ring = (2 - y + rng.uniform(-0.2, 0.2, len(y))) * np.exp(2j * np.pi * rng.random(len(y)))
    x = np.column_stack([ring.real, ring.imag])
    lifted = lift(x)
    plane = SVC(C=1e6, kernel="linear", random_state=0).fit(lifted[:, :2], y)
    figure, (flat, raised) = figures.panels(2, height=3.1)
    draw_classes(flat, x, y, _LEVELS)
    draw_classes(raised, lifted[:, :2], y, _LEVELS)
    _draw_line(raised, plane.intercept_[0], plane.coef_[0], color="black", linewidth=1)
    flat.set(xlabel="x₁", ylabel="x₂", aspect="equal")
    raised.set(xlabel="x₁²", ylabel="x₂²", aspect="equal")
    legend_above(figure)
    kernels: list[Kernel] = ["linear", "polynomial", "gaussian", "laplace", "sigmoid"]
    grams = {kernel: kernel_matrix(x, x, kernel) for kernel in kernels}
    mercer = pd.DataFrame(
        [
            (name.capitalize(), np.allclose(gram, gram.T), np.linalg.eigvalsh(gram)[0].round(10) + 0)
            for name, gram in grams.items()
        ],
        columns=["kernel", "symmetric", "smallest_eigenvalue"],
    )
    pair, gap = np.array([[1.0], [2.0]]), np.abs(lifted @ lifted.T - grams["polynomial"]).max()
    finding = f"The quadratic kernel and the lifted dot product differ by at most {number(gap, 1)}."
    caption = f"The kernel matrices of the {len(y)} points, with eigenvalues rounded to ten decimals."
    return Result(
        values={
            "lifted_wrong": np.count_nonzero(plane.predict(lifted[:, :2]) != y),
            "pair_eigenvalue": np.linalg.eigvalsh(kernel_matrix(pair, pair, "sigmoid"))[0],
        },
        tables={"mercer": Table(mercer, caption, row_level=False)},
        figures={"lift": Figure(figure, "Two rings, and two of their lifted features.", "A line parts squared rings.")},
        checks=[Check("same_products", gap < 1e-9, finding, "Correct the lift.", gap, "lift")],
    )
