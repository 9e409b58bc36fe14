"""Start from weights that were learned on something else."""

import copy

import numpy as np
import pandas as pd
import torch
from torch import nn

from handbook.deep_learning.parts import curves, digit_pairs, table, together
from restudy import Figure, Result
from restudy.algorithms.networks.architectures import dense
from restudy.algorithms.networks.training import Pair, Recipe, accuracy, outputs, seeded, train
from restudy.reporting import figures


def head_starts(data: pd.DataFrame, rng: np.random.Generator, *, outcome: str) -> Result:
    """Compare random starting weights with those from unlabelled images, and with those from a related task."""
    training, validation, test = digit_pairs(data, rng, outcome)
    with seeded(rng):
        return together(_pretraining(training, validation), _fine_tuning(training, validation, test))


def _pretraining(training: Pair, validation: Pair) -> Result:
    scratch = dense([64, 48, 32, 10], "sigmoid")
    pretrained, signal = copy.deepcopy(scratch), training[0]
    for index, (fan_in, fan_out) in {0: (64, 48), 2: (48, 32)}.items():
        layer = pretrained[index : index + 2]
        train(nn.Sequential(layer, nn.Linear(fan_out, fan_in)), (signal, signal), Recipe(25, 0.02, batch_size=64))
        signal = outputs(layer, signal)
    recipe = Recipe(10, rate=0.5, optimizer="sgd")
    starts = {"Random start": scratch, "Pretrained": pretrained}
    losses = {name: train(model, training, recipe, validation).validation for name, model in starts.items()}
    figure, axes = figures.canvas(height=2.5)
    curves(axes, losses, xlabel="Epoch with labels", ylabel="Validation log loss")
    caption = "Two sigmoid layers, started at random or each as an autoencoder of its own input."
    return Result(
        values={"random.loss": losses["Random start"][-1], "pretrained.loss": losses["Pretrained"][-1]},
        figures={"pretraining": Figure(figure, caption, "Two loss curves.")},
    )


def _smudged(rows: Pair) -> Pair:
    """The same digits from a worse scanner: each pixel is averaged with its right neighbour, and noise is added."""
    images = rows[0].reshape(-1, 8, 8)
    blurred = (images + images.roll(-1, dims=2)).flatten(1) / 2
    return blurred + 0.1 * torch.randn_like(blurred), rows[1]


def _fine_tuning(training: Pair, pool: Pair, test: Pair) -> Result:
    pretrained = dense([64, 64, 10])
    train(pretrained, training, Recipe(15, rate=0.01, batch_size=64))
    pool, test = _smudged(pool), _smudged(test)
    scores: dict[str, list[float]] = {"unchanged": [accuracy(pretrained, test)], "tuned": [], "scratch": []}
    for _ in range(5):
        order = torch.randperm(len(pool[1]))
        chosen = torch.cat([order[pool[1][order] == digit][:3] for digit in range(10)])
        for name, model in {"tuned": copy.deepcopy(pretrained), "scratch": dense([64, 64, 10])}.items():
            train(model, (pool[0][chosen], pool[1][chosen]), Recipe(80, rate=0.002 if name == "tuned" else 0.01))
            scores[name].append(accuracy(model, test))
    titles = ["Pretrained, unchanged", "Pretrained and fine-tuned", "Trained from scratch"]
    rows = [(title, np.mean(each), min(each), max(each)) for title, each in zip(titles, scores.values(), strict=True)]
    caption = "Accuracy on smudged test digits, over five draws of 30 smudged training images."
    return Result(
        values={f"{name}.accuracy": np.mean(each) for name, each in scores.items()},
        tables={"tuning": table(rows, ["network", "mean", "lowest", "highest"], caption)},
    )
