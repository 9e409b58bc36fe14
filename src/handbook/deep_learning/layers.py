"""What hidden layers can represent."""

from typing import Any

import numpy as np
import torch
from scipy.optimize import linprog
from scipy.spatial import KDTree
from torch import nn

from handbook.deep_learning.parts import table, together
from restudy import Figure, Result
from restudy.algorithms.networks.architectures import dense
from restudy.algorithms.networks.training import (
    Pair,
    Recipe,
    outputs,
    seeded,
    tensor,
    train,
    train_full_batch,
    usual_loss,
)
from restudy.reporting import figures


def hidden_layers(rng: np.random.Generator) -> Result:
    """Train small networks on shapes that one neuron cannot separate, and on a curve."""
    with seeded(rng):
        return together(_boundaries(rng), _representations(rng), _approximation())


def rings(rng: np.random.Generator, count: int, noise: float) -> Pair:
    """Class 0 on a circle of radius 0.7 and class 1 on one of radius 2, with normal noise."""
    classes, angles = np.arange(count) % 2, rng.uniform(0, 2 * np.pi, count)
    points = np.where(classes, 2, 0.7)[:, None] * np.column_stack([np.cos(angles), np.sin(angles)])
    return tensor(points + rng.normal(0, noise, points.shape)), tensor(classes)


def separable(points: np.ndarray, classes: np.ndarray) -> bool:
    """Whether some hyperplane has the two classes on opposite sides, by linear programming."""
    signed = (2 * classes - 1)[:, None] * np.column_stack([points, np.ones(len(points))])
    return linprog(np.zeros(signed.shape[1]), -signed, -np.ones(len(points)), bounds=(None, None)).success


def intrinsic_dimension(points: np.ndarray, neighbours: int = 10) -> float:
    """The maximum-likelihood estimate, from how fast the number of neighbours grows with distance."""
    distances = KDTree(points).query(points, neighbours + 1)[0][:, 1:]
    return 1 / np.log(distances[:, -1:] / distances[:, :-1]).mean()


def _scatter(axes: Any, points: np.ndarray, classes: np.ndarray) -> None:
    for code, name in enumerate(["Inner", "Outer"]):
        axes.scatter(*points[classes == code].T, s=6, marker=figures.MARKERS[code], linewidths=0, label=name)


def _boundaries(rng: np.random.Generator) -> Result:
    (x, y), (test_x, test_y) = rings(rng, 300, 0.25), rings(rng, 2000, 0.25)
    designs = {"neuron": ("One neuron", []), "shallow": ("Two layers", [8]), "deep": ("Four layers", [8, 8, 8])}
    ticks = torch.linspace(-3, 3, 100)
    figure, grid = figures.panels(3, height=2.4, sharey=True)
    errors = {}
    for axes, (name, (title, hidden)) in zip(grid, designs.items(), strict=True):
        model = dense([2, *hidden, 1], "tanh").append(nn.Sigmoid())
        train_full_batch(model, (x, y.float()), steps=40)
        errors[f"{name}.error"] = error = ((outputs(model, test_x)[:, 0] > 0.5) != test_y).double().mean().item()
        surface = outputs(model, torch.cartesian_prod(ticks, ticks)).reshape(100, 100).T
        axes.contourf(ticks, ticks, surface, [-1, 0.5, 2], colors=figures.COLOURS[:2], alpha=0.15)
        _scatter(axes, x.numpy(), y.numpy())
        axes.set(title=f"{title}: {error:.1%} wrong", aspect="equal", xlabel="x₁")
    grid[0].set_ylabel("x₂")
    caption = "The training points and the class predicted everywhere, with the error on 2,000 new points."
    return Result(errors, figures={"boundaries": Figure(figure, caption, "Two rings, cut by a line and by two loops.")})


def _representations(rng: np.random.Generator) -> Result:
    x, y = rings(rng, 400, noise=0)
    starts = [dense([2, 3, 1], "sigmoid").append(nn.Sigmoid()) for _ in range(4)]
    for start in starts:
        train(start, (x, y.float()), Recipe(400, rate=0.1, batch_size=400, l2=1e-5))
    model = min(starts, key=lambda start: usual_loss(outputs(start, x), y.float()).item()).double()
    x, classes = x.double(), y.numpy()  # in single precision, saturated units would give many points one value
    stages = {"Input": x, "Hidden layer": outputs(model[:2], x), "Output": outputs(model, x)}
    points = {name: stage.numpy() for name, stage in stages.items()}
    figure, (before, spare, after) = figures.panels(3, height=2.5)
    spare.remove()
    middle = figure.add_subplot(spare.get_subplotspec(), projection="3d")
    _scatter(before, points["Input"], classes)
    _scatter(middle, points["Hidden layer"], classes)
    for code, name in enumerate(["Inner", "Outer"]):
        after.hist(points["Output"][classes == code, 0], bins=20, range=(0, 1), label=name)
    before.set(title="Input", xlabel="x₁", ylabel="x₂", aspect="equal")
    middle.set(title="Hidden layer", xticks=[0, 1], yticks=[0, 1], zticks=[0, 1])
    after.set(title="Output", xlabel="Output", ylabel="Points")
    after.legend(loc="upper center")
    rows = [
        (
            name,
            each.shape[1],
            *(intrinsic_dimension(each[classes == code]) for code in (0, 1)),
            separable(each, classes),
        )
        for name, each in points.items()
    ]
    columns = ["layer", "coordinates", "inner_dimension", "outer_dimension", "linearly_separable"]
    caption = "Two circles on their way through a 2-3-1 sigmoid network: the best of four starts."
    return Result(
        tables={"representations": table(rows, columns, "Each class's estimated dimension after each layer.")},
        figures={"representations": Figure(figure, caption, "Nested circles, two loops in a cube, and two bars.")},
    )


def _approximation() -> Result:
    def curve(x: torch.Tensor) -> torch.Tensor:
        return torch.sin(2.5 * x) + 0.4 * x.abs()

    x, between = torch.linspace(-3, 3, 150)[:, None], torch.linspace(-3, 3, 701)[:, None]
    figure, (fits, by_width) = figures.panels(2, height=2.6)
    fits.plot(between, curve(between), color=figures.LIGHT, linewidth=4, label="Target")
    errors = {}
    for width in (1, 2, 4, 8, 16):
        model = dense([1, width, 1], "tanh")
        train_full_batch(model, (x, curve(x)), steps=300)
        errors[width] = usual_loss(outputs(model, between), curve(between)).sqrt().item()
        if width in (2, 16):
            fits.plot(between, outputs(model, between), "--" if width == 2 else "-", label=f"{width} units")
    fits.set(xlabel="x", ylabel="y", ylim=(-1.1, 3.2))
    fits.legend(ncols=3, loc="upper center", columnspacing=0.8)
    by_width.plot(list(map(str, errors)), list(errors.values()), "o-")
    by_width.set(xlabel="Hidden units", ylabel="Root mean squared error", yscale="log")
    caption = "One hidden layer of tanh units fitted to sin 2.5x + 0.4|x|."
    return Result(
        values={f"width_{width}.error": error for width, error in errors.items()},
        figures={"approximation": Figure(figure, caption, "A wavy curve with two fits, and a falling error.")},
    )
