"""Remedies for networks that do not learn, and for those that learn their training rows too well."""

import copy
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn

from handbook.deep_learning.parts import agreement, curves, digit_pairs, table, together
from restudy import Check, Figure, Result
from restudy.algorithms.networks.architectures import dense
from restudy.algorithms.networks.training import Pair, Recipe, outputs, seeded, train, usual_loss, weights
from restudy.reporting import figures


def training_remedies(data: pd.DataFrame, rng: np.random.Generator, *, outcome: str) -> Result:
    """Train digit classifiers with and without careful starting weights, batch normalization, penalties and dropout."""
    training, validation, _ = digit_pairs(data, rng, outcome)
    with seeded(rng):
        few = _few_and_mislabelled(training)
        return together(
            _initialization(training),
            _batch_normalization(training, validation),
            _penalties(few, validation),
            _dropout(few, validation),
        )


def _few_and_mislabelled(training: Pair) -> Pair:
    """200 rows, of which 40 get a random label: easy to overfit."""
    chosen = torch.randperm(len(training[0]))[:200]
    x, y = training[0][chosen], training[1][chosen]
    y[:40] = torch.randint(10, (40,))
    return x, y


def _signals(rows: Pair, fill: Callable[[Tensor], Any], bias: float) -> tuple[list[float], list[float]]:
    """The variance of the activations and the norm of the weights' gradient in each of 20 ReLU layers."""
    model = dense([64] * 21 + [10]).double()
    for layer in model:
        if isinstance(layer, nn.Linear):
            fill(layer.weight)
            nn.init.constant_(layer.bias, bias)
    signal, variances = rows[0][:200].double(), []
    for layer in model:
        signal = layer(signal)
        if isinstance(layer, nn.ReLU):
            variances.append(signal.var().item())
    gradients = torch.autograd.grad(usual_loss(signal, rows[1][:200]), weights(model)[:-1])
    return variances, [gradient.norm().item() for gradient in gradients]


def _initialization(training: Pair) -> Result:
    def scaled(gain: float) -> Callable[[Tensor], Any]:
        return lambda matrix: nn.init.xavier_normal_(matrix, gain * np.sqrt(2))

    starts = {"Xavier–He": (1, 0), "Xavier–He, bias 0.1": (1, 0.1), "Half as large": (0.5, 0), "Twice as large": (2, 0)}
    found = {name: _signals(training, scaled(gain), bias) for name, (gain, bias) in starts.items()}
    zero = _signals(training, nn.init.zeros_, 0)
    figure, grid = figures.panels(2, height=2.9)
    for index, (axes, name) in enumerate(zip(grid, ["Variance of activations", "Norm of gradient"], strict=True)):
        curves(axes, {start: both[index] for start, both in found.items()}, xlabel="Layer", ylabel=name, yscale="log")
        axes.plot(
            range(1, 21), [0.02] * 20, "kx", markersize=3, transform=axes.get_xaxis_transform(), label="Zero weights"
        )
        axes.legend().remove()
    figure.legend(*grid[0].get_legend_handles_labels(), loc="outside upper center", ncols=5, columnspacing=1)
    caption = "An untrained network of 20 ReLU layers of 64 units. Crosses stand for exact zeros, below any log scale."
    return Result(
        values={"zero.largest": max(*zero[0], *zero[1])},
        figures={
            "initialization": Figure(figure, caption, "Lines that stay level, fall or rise by many powers of ten.")
        },
    )


def _batch_normalization(training: Pair, validation: Pair) -> Result:
    models = {name: dense([64, 32, 32, 32, 32, 10], batch_norm=name == "With") for name in ("Without", "With")}
    recipe = Recipe(8, rate=0.1, batch_size=100, optimizer="sgd")
    rows = training[0][:1000], training[1][:1000]
    losses = {name: train(model, rows, recipe, validation).validation for name, model in models.items()}
    batch, layer = outputs(models["With"][0], rows[0][:100]), models["With"][1].train()
    standardized = (batch - batch.mean(dim=0)) / (batch.var(dim=0, correction=0) + 1e-5).sqrt()
    by_hand = layer.get_parameter("weight") * standardized + layer.get_parameter("bias")
    figure, axes = figures.canvas(height=2.5)
    curves(axes, {f"{name} batch normalization": each for name, each in losses.items()}, ylabel="Validation log loss")
    what = "On one batch, the formula with the learned scales and shifts and PyTorch's layer"
    return Result(
        values={"plain.loss": losses["Without"][-1], "normalized.loss": losses["With"][-1]},
        figures={
            "normalization": Figure(figure, "Four hidden layers, trained by SGD at one rate.", "Two loss curves.")
        },
        checks=[agreement("batch_normalization", what, by_hand, layer(batch), "normalization")],
    )


def _penalties(few: Pair, validation: Pair) -> Result:
    start = dense([64, 64, 10])
    penalties = {"none": ("No penalty", 0, 0), "l2": ("L2, λ = 0.005", 0.005, 0), "l1": ("L1, λ = 0.001", 0, 0.001)}
    figure, (spread, learning) = figures.panels(2, height=2.7)
    losses, rows, values = {}, [], {}
    for name, (title, l2, l1) in penalties.items():
        model = copy.deepcopy(start)
        recipe = Recipe(300, rate=0.2, batch_size=200, optimizer="sgd", momentum=0.9, l2=l2, l1=l1)
        history = train(model, few, recipe, validation)
        flat = torch.cat([matrix.detach().flatten() for matrix in weights(model)])
        spread.hist(flat, 61, histtype="step", log=True, label=title)
        losses[title], values[f"{name}.loss"] = history.validation, history.validation[-1]
        rows.append(
            (title, history.training[-1], history.validation[-1], 100 * (flat.abs() < 0.005).double().mean().item())
        )
    spread.set(xlabel="Weight", ylabel="Number of weights")
    curves(learning, losses, ylabel="Validation log loss")
    columns = ["penalty", "training_loss", "validation_loss", "percent_near_zero"]
    return Result(
        values=values,
        tables={"penalties": table(rows, columns, "After the last epoch. Near zero means within 0.005.")},
        figures={"penalties": Figure(figure, "One network under three penalties.", "Histograms and loss curves.")},
        checks=[_shrinkage(start, few)],
    )


def _shrinkage(start: nn.Module, few: Pair, rate: float = 0.1, l2: float = 0.05) -> Check:
    model, before = copy.deepcopy(start), weights(start)[0]
    (gradient,) = torch.autograd.grad(usual_loss(start(few[0]), few[1]), before)
    train(model, few, Recipe(1, rate, len(few[0]), "sgd", l2=l2))
    factor = 1 - 2 * rate * l2
    what = f"With η = {rate} and λ = {l2}, the weights after one step and {factor:g} w − η∇L"
    return agreement("l2_shrinks", what, weights(model)[0], factor * before - rate * gradient, "penalties")


def _dropout(few: Pair, validation: Pair) -> Result:
    figure, grid = figures.panels(2, height=2.6, sharey=True)
    values = {}
    for axes, (name, chance) in zip(grid, {"no_dropout": 0, "dropout": 0.7}.items(), strict=True):
        model = dense([64, 64, 10], dropout=chance)
        history = train(model, few, Recipe(250, rate=0.01, batch_size=200), validation)
        series = {"Training": history.training, "Validation": history.validation}
        curves(axes, series, title=f"Dropout of {chance}" if chance else "No dropout")
        values[f"{name}.loss"] = history.validation[-1]
    grid[0].set_ylabel("Log loss")
    once, again = (outputs(model, validation[0]) for _ in range(2))
    caption = "Units are removed for the training loss, and all are present for the validation loss."
    return Result(
        values=values,
        figures={"dropout": Figure(figure, caption, "Training and validation curves with and without dropout.")},
        checks=[agreement("dropout_is_off", "Two evaluations of the network with dropout", once, again, "dropout")],
    )
