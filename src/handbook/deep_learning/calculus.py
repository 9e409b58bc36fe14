"""The arithmetic of a network: activations, the two passes, softmax, and steps down a valley."""

from itertools import pairwise
from typing import Any

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from handbook.deep_learning.parts import agreement, curves, table, together, vector
from restudy import Figure, Result
from restudy.algorithms.networks import backpropagation
from restudy.algorithms.networks.training import seeded
from restudy.reporting import figures


def network_arithmetic(rng: np.random.Generator) -> Result:
    """Work through what a network computes and how it is corrected, beside PyTorch's answers."""
    with seeded(rng):
        return together(_activations(), _forward_pass(), _softmax(), _backpropagation(rng), _valley())


def _activations() -> Result:
    shapes: dict[str, Any] = {
        "Step: 0 or 1": lambda u: (u.sign() + 1) / 2,
        "Sigmoid: 0 to 1": torch.sigmoid,
        "Tanh: −1 to 1": torch.tanh,
        "ReLU: 0 to ∞": torch.relu,
    }
    u = torch.linspace(-3, 3, 300, requires_grad=True)
    figure, grid = figures.panels(4, columns=4, height=2.2, sharey=True)
    for axes, (title, activation) in zip(grid, shapes.items(), strict=True):
        (slope,) = torch.autograd.grad(activation(u).sum(), u)
        axes.plot(u.detach(), activation(u).detach(), label="Activation")
        axes.plot(u.detach(), slope, "--", label="Derivative")
        axes.set(title=title, xlabel="u", ylim=(-1.2, 2.2))
    grid[0].legend(loc="upper left")
    first, second, x = nn.Linear(4, 16), nn.Linear(16, 3), torch.randn(100, 4)
    collapsed = functional.linear(x, second.weight @ first.weight, second.weight @ first.bias + second.bias)
    what = "On 100 random inputs, two layers without an activation and the one layer that they collapse to"
    return Result(
        figures={
            "activations": Figure(figure, "Four activations, with ranges and derivatives.", "Four rising curves.")
        },
        checks=[agreement("layers_collapse", what, second(first(x)), collapsed, "activations")],
    )


def _forward_pass() -> Result:
    layers = [(np.array([[3, -2], [1, 4]]), np.array([1, 1])), (np.array([[-4, 0], [3, 1]]), np.array([-2, 2]))]
    inputs, sums = backpropagation.forward(layers, np.array([-2, -4]))
    steps = {"Input x": inputs[0], "W₁x + b₁": sums[0], "h, after ReLU": inputs[1], "Output W₂h + b₂": sums[1]}
    caption = (
        "A forward pass. W₁ has the rows (3, −2) and (1, 4), and W₂ (−4, 0) and (3, 1); b₁ = (1, 1), b₂ = (−2, 2)."
    )
    return Result(
        tables={"forward": table([(name, vector(v)) for name, v in steps.items()], ["step", "vector"], caption)}
    )


def _softmax() -> Result:
    scores, truth = torch.tensor([2.0, 0.5, -1.0], requires_grad=True), torch.tensor(1)
    loss = functional.cross_entropy(scores, truth)
    (gradient,) = torch.autograd.grad(loss, scores)
    probabilities, label = (scores.exp() / scores.exp().sum()).detach(), functional.one_hot(truth, 3)
    columns = {"class": list("ABC"), "score": scores.tolist(), "probability": probabilities.tolist()}
    columns |= {"label": label.tolist(), "gradient": gradient.tolist()}
    what = "PyTorch's gradient and the probabilities minus the label"
    return Result(
        values={"softmax.total": probabilities.sum().item(), "softmax.loss": loss.item()},
        tables={"softmax": table(columns, list(columns), "Softmax of three scores, where the true class is B.")},
        checks=[agreement("softmax_gradient", what, gradient, probabilities - label, "softmax")],
    )


def _backpropagation(rng: np.random.Generator) -> Result:
    x = rng.uniform(-1, 1, (100, 2))
    y = 3 * x[:, :1] * x[:, 1:]
    layers = [
        (rng.normal(0, 2 / np.sqrt(fan_in + fan_out), (fan_out, fan_in)), np.full(fan_out, 0.1))
        for fan_in, fan_out in pairwise([2, 16, 8, 1])
    ]
    ours = [gradient for layer in backpropagation.backward(layers, x, y) for gradient in layer]
    theirs = _automatic_gradients(layers, x, y)
    names = [f"{kind} of layer {layer}" for layer in (1, 2, 3) for kind in ("Weights", "Biases")]
    rows = [
        (name, " × ".join(map(str, own.shape)), np.linalg.norm(own), np.linalg.norm(other))
        for name, own, other in zip(names, ours, theirs, strict=True)
    ]
    losses = []
    for _ in range(600):
        losses.append(backpropagation.squared_error(layers, x, y))
        layers = backpropagation.descend(layers, x, y, rate=0.05)
    figure, axes = figures.canvas(height=2.4)
    curves(axes, {"Loss": losses}, xlabel="Step", ylabel="Mean squared error", yscale="log")
    flat = [np.concatenate([gradient.ravel() for gradient in side]) for side in (ours, theirs)]
    caption = "The length of each gradient at the start, by the recursion above and by automatic differentiation."
    return Result(
        values={"descent.first": losses[0], "descent.last": losses[-1]},
        tables={"gradients": table(rows, ["parameters", "shape", "chain_rule", "autograd"], caption)},
        figures={"descent": Figure(figure, "Descent along those gradients, at a rate of 0.05.", "A falling loss.")},
        checks=[agreement("chain_rule", "Entry by entry, the two gradients", flat[0], flat[1], "gradients")],
    )


def _automatic_gradients(layers: list[backpropagation.Layer], x: np.ndarray, y: np.ndarray) -> list[np.ndarray]:
    parameters = [torch.tensor(array, requires_grad=True) for layer in layers for array in layer]
    signal = torch.tensor(x)
    for weights, biases in zip(parameters[::2], parameters[1::2], strict=True):
        output = functional.linear(signal, weights, biases)
        signal = output.relu()
    loss = functional.mse_loss(output, torch.tensor(y))
    return [gradient.numpy() for gradient in torch.autograd.grad(loss, parameters)]


def valley_path(kind: Any, steepness: float, **options: float) -> np.ndarray:
    """100 steps of an optimizer on (x² + steepness × y²) / 2, from (−1, 0.5)."""
    point = torch.tensor([-1, 0.5], dtype=torch.double, requires_grad=True)
    optimizer, path = kind([point], **options), [point.tolist()]
    for _ in range(100):
        optimizer.zero_grad()
        ((point[0] ** 2 + steepness * point[1] ** 2) / 2).backward()
        optimizer.step()
        path.append(point.tolist())
    return np.array(path)


def _valley() -> Result:
    momenta = {"plain": 0, "moderate": 0.8, "heavy": 0.97}
    paths = {name: valley_path(torch.optim.SGD, 100, lr=0.015, momentum=value) for name, value in momenta.items()}
    paths["adam"] = valley_path(torch.optim.Adam, 100, lr=0.015)
    paths["momentum"] = valley_path(torch.optim.SGD, 100, lr=0.015, momentum=0.9)
    by_momentum = {f"Momentum {value}" if value else "Plain descent": paths[name] for name, value in momenta.items()}
    return Result(
        values={f"{name}.distance": np.linalg.norm(path[-1]) for name, path in paths.items()},
        figures={
            "momentum": _path_plot(by_momentum),
            "adam": _path_plot({"Momentum 0.9": paths["momentum"], "Adam": paths["adam"]}),
        },
    )


def _path_plot(paths: dict[str, np.ndarray]) -> Figure:
    x, y = np.meshgrid(np.linspace(-1.1, 0.9, 60), np.linspace(-0.65, 0.65, 60))
    figure, grid = figures.panels(len(paths), height=2.4, sharey=True)
    for axes, (title, path) in zip(grid, paths.items(), strict=True):
        axes.contour(x, y, (x**2 + 100 * y**2) / 2, [0.1, 0.5, 2, 6, 12], colors=figures.LIGHT, linewidths=0.7)
        axes.plot(*path.T, linewidth=0.7)
        axes.plot(*path[-1], "o", color=figures.ORANGE, markersize=4)
        axes.plot(0, 0, "k+")
        axes.set(title=title, xlabel="x", xticks=[-1, -0.5, 0, 0.5])
    grid[0].set_ylabel("y")
    caption = "100 steps at a rate of 0.015 on (x² + 100y²) / 2. The dot is the last step and the cross the minimum."
    return Figure(figure, caption, "Paths down a narrow valley, drawn over its contours.")
