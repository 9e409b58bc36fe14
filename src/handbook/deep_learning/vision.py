"""Convolution by hand, the ideas of three famous image classifiers, and segmentation."""

import copy
from itertools import product

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn
from torch.nn import functional

from handbook.deep_learning.parts import agreement, curves, digit_pairs, table, together, vector
from restudy import Figure, Result
from restudy.algorithms.networks.architectures import Inception, Residual
from restudy.algorithms.networks.training import (
    Pair,
    Recipe,
    accuracy,
    outputs,
    parameter_count,
    seeded,
    train,
    usual_loss,
)
from restudy.reporting import figures


def image_layers(rng: np.random.Generator) -> Result:
    """Compute convolution and pooling by hand, and train a network of convolutions alone to outline objects."""
    with seeded(rng):
        return together(_convolution(), _pooling(), _segmentation())


def image_architectures(data: pd.DataFrame, rng: np.random.Generator, *, outcome: str) -> Result:
    """Train small relatives of AlexNet, GoogLeNet and ResNet on 8 × 8 digits."""
    pairs = digit_pairs(data, rng, outcome)
    training, _, test = ((2 * x.reshape(-1, 1, 8, 8) - 1, y) for x, y in pairs)
    with seeded(rng):
        return together(_alexnet(training, test), _inception(training, test), _residual(training))


def convolve(image: Tensor, filters: Tensor, biases: Tensor) -> Tensor:
    """Slide each square filter over an image of shape (channels, height, width), with stride 1 and no padding."""
    size = filters.shape[-1]
    result = torch.empty(len(filters), image.shape[1] - size + 1, image.shape[2] - size + 1)
    for channel, row, column in product(*map(range, result.shape)):
        patch = image[:, row : row + size, column : column + size]
        result[channel, row, column] = (patch * filters[channel]).sum() + biases[channel]
    return result


def _convolution() -> Result:
    image, filters, biases = torch.randn(2, 4, 4), torch.randn(2, 2, 3, 3), torch.randn(2)
    by_hand = convolve(image, filters, biases)
    shifts = product(filters, range(2), range(2))
    matrix = torch.stack([functional.pad(each, (left, 1 - left, top, 1 - top)).flatten() for each, top, left in shifts])
    by_matrix = matrix @ image.flatten() + biases.repeat_interleave(4)
    figure, axes = figures.canvas(height=2)
    reach = matrix.abs().max().item()
    cells = axes.imshow(np.ma.masked_equal(matrix.numpy(), 0), cmap="coolwarm", vmin=-reach, vmax=reach)
    axes.set(xlabel="Input value", ylabel="Output value")
    figure.colorbar(cells, label="Weight", shrink=0.8)
    shapes = [
        (
            stride,
            padding,
            " × ".join(map(str, functional.conv2d(torch.zeros(2, 8, 8), filters, None, stride, padding).shape)),
        )
        for stride, padding in product((1, 2), (0, 1))
    ]
    caption = "Two 3 × 3 filters on a 4 × 4 image of two channels, written as one matrix. White cells are zero."
    library = functional.conv2d(image, filters, biases)
    return Result(
        values={"matrix.cells": matrix.numel(), "matrix.weights": filters.numel()},
        tables={"shapes": table(shapes, ["stride", "padding", "output"], "The same filters on a 2 × 8 × 8 input.")},
        figures={"matrix": Figure(figure, caption, "A sparse matrix whose rows repeat the same weights, shifted.")},
        checks=[
            agreement("convolution", "The sums by hand and PyTorch's convolution", by_hand, library, "matrix"),
            agreement("as_matrix", "The sums by hand and the matrix product", by_hand.flatten(), by_matrix, "matrix"),
        ],
    )


def _pooling() -> Result:
    feature = torch.tensor([[[8.0, 0, 0, 0], [4, 0, 0, 0], [0, 0, 6, 0], [0, 0, 2, 0]]])
    layers = [nn.MaxPool2d(2), nn.AvgPool2d(2)]
    rows = []
    for shift in range(3):
        moved = functional.pad(feature, (shift, -shift))
        rows.append((shift, *(" ".join(map(vector, each[0])) for each in [moved, *(pool(moved) for pool in layers)])))
    caption = "A 4 × 4 feature map, row by row, shifted to the right and pooled in 2 × 2 windows."
    return Result(
        values={"pooling.parameters": sum(map(parameter_count, layers))},
        tables={"pooling": table(rows, ["shift", "feature_map", "maximum", "average"], caption)},
    )


def _discs(count: int) -> Pair:
    """Noisy 16 × 16 images of a disc and a line that is as bright, with the mask of the disc alone."""
    rows, columns = torch.meshgrid(torch.arange(16), torch.arange(16), indexing="ij")
    top, left, radius, line = torch.rand(4, count, 1, 1, 1)
    masks = torch.hypot(rows - 3 - 9 * top, columns - 3 - 9 * left) < 2.5 + 2 * radius
    images = (masks | (rows == (16 * line).floor())).float()
    return images + 0.4 * torch.randn_like(images), masks.float()


def _segmentation() -> Result:
    model = nn.Sequential(nn.Conv2d(1, 8, 5, padding=2), nn.ReLU(), nn.Conv2d(8, 1, 3, padding=1))
    train(model, _discs(256), Recipe(8, 0.02, batch_size=16), loss=functional.binary_cross_entropy_with_logits)
    images, masks = _discs(200)
    truth, found = masks.bool(), {"network": outputs(model, images) > 0, "threshold": images > 0.75}
    overlaps = {name: (each & truth).sum((1, 2, 3)) / (each | truth).sum((1, 2, 3)) for name, each in found.items()}
    views = {"Image": images, "True mask": truth, "Network": found["network"]}
    figure, grid = figures.panels(18, columns=6, height=1)
    for axes, (name, index) in zip(grid, product(views, range(6)), strict=True):
        axes.imshow(views[name][index, 0].numpy(), cmap="gray")
        axes.set(xticks=[], yticks=[], ylabel="" if index else name)
        axes.spines[:].set_visible(True)
    return Result(
        values={f"{name}.overlap": each.mean().item() for name, each in overlaps.items()},
        figures={"masks": Figure(figure, "The first six of 200 test images.", "Noisy discs, and their outlines.")},
    )


def _alexnet(training: Pair, test: Pair) -> Result:
    stages: dict[str, list[nn.Module]] = {
        "3 × 3 convolution, stride 2, ReLU": [nn.Conv2d(1, 16, 3, stride=2, padding=1), nn.ReLU()],
        "Local response normalization": [nn.LocalResponseNorm(5, alpha=0.5)],
        "3 × 3 convolution, ReLU": [nn.Conv2d(16, 24, 3, padding=1), nn.ReLU()],
        "Overlapping max pooling": [nn.MaxPool2d(3, stride=2, padding=1)],
        "Dense, ReLU, dropout": [nn.Flatten(), nn.Linear(96, 96), nn.ReLU(), nn.Dropout(0.5)],
        "Dense": [nn.Linear(96, 10)],
    }
    model = nn.Sequential(*(nn.Sequential(*layers) for layers in stages.values()))
    train(model, training, Recipe(12, rate=0.08, batch_size=64, optimizer="sgd", momentum=0.9, l2=0.00025))
    rows = [
        (name, " × ".join(map(str, outputs(model[: index + 1], test[0][:1]).shape[1:])), parameter_count(model[index]))
        for index, name in enumerate(stages)
    ]
    return Result(
        values={"alexnet.accuracy": accuracy(model, test), "alexnet.parameters": parameter_count(model)},
        tables={"alexnet": table(rows, ["layer", "output", "parameters"], "A scaled-down AlexNet.")},
    )


def _stem() -> nn.Module:
    return nn.Sequential(nn.Conv2d(1, 16, 3, stride=2, padding=1), nn.ReLU())


def _head() -> nn.Module:
    return nn.Sequential(nn.Flatten(), nn.Linear(16 * 4 * 4, 10))


class _TwoHeads(nn.Module):
    """Two inception modules, with a second classifier after the first that answers only in training."""

    def __init__(self) -> None:
        super().__init__()
        self.early = nn.Sequential(_stem(), Inception(16, bottleneck=4))
        self.late, self.auxiliary = nn.Sequential(Inception(16, bottleneck=4), _head()), _head()

    def forward(self, x: Tensor) -> Tensor | tuple[Tensor, Tensor]:
        middle = self.early(x)
        return (self.late(middle), self.auxiliary(middle)) if self.training else self.late(middle)


def _two_losses(scores: tuple[Tensor, Tensor], y: Tensor, share: float = 0.3) -> Tensor:
    return usual_loss(scores[0], y) + share * usual_loss(scores[1], y)


def _inception(training: Pair, test: Pair) -> Result:
    model = _TwoHeads()
    first_filters = next(model.parameters())
    alone, helped = (
        torch.autograd.grad(_two_losses(model(training[0]), training[1], share), first_filters)[0].norm().item()
        for share in (0, 0.3)
    )
    train(model, training, Recipe(5, rate=0.01, batch_size=64), loss=_two_losses)
    del model.auxiliary
    full, narrow = (parameter_count(Inception(16, bottleneck)) for bottleneck in (None, 4))
    rows = [("None", full, 0), ("4 channels", narrow, full - narrow)]
    return Result(
        values={"inception.accuracy": accuracy(model, test), "gradient.alone": alone, "gradient.helped": helped},
        tables={
            "inception": table(rows, ["bottleneck", "parameters", "saved"], "One module with 16 channels in and out.")
        },
    )


def _residual(training: Pair) -> Result:
    stacks: dict[str, tuple[str, list[nn.Module]]] = {
        "convolution": (
            "12 convolutions",
            [nn.Sequential(nn.Conv2d(16, 16, 3, padding=1), nn.ReLU()) for _ in range(12)],
        ),
        "inception": ("5 inception modules", [Inception(16, bottleneck=4) for _ in range(5)]),
    }
    rows, recipe = (training[0][::3], training[1][::3]), Recipe(6, rate=0.003, batch_size=45)
    figure, grid = figures.panels(2, height=2.5, sharey=True)
    values: dict[str, float] = {}
    for axes, (name, (title, blocks)) in zip(grid, stacks.items(), strict=True):
        plain = nn.Sequential(_stem(), *blocks, _head())
        stem, *copies, head = copy.deepcopy(plain)
        models = {"plain": plain, "residual": nn.Sequential(stem, *map(Residual, copies), head)}
        losses = {kind: train(model, rows, recipe).training for kind, model in models.items()}
        curves(axes, {kind.capitalize(): each for kind, each in losses.items()}, title=title)
        values |= {f"{name}.{kind}": each[-1] for kind, each in losses.items()}
    grid[0].set_ylabel("Training log loss")
    caption = "The same layers and starting weights, with and without a skip round each block."
    return Result(values, figures={"residual": Figure(figure, caption, "Loss curves that fall faster with skips.")})
