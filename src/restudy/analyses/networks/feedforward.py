"""Multilayer and convolutional networks that predict an outcome."""

import math
from dataclasses import replace
from typing import Any, Literal

import numpy as np
import pandas as pd
from torch import Tensor, nn

from restudy.algorithms.networks.architectures import convolutional, dense
from restudy.algorithms.networks.training import Recipe, outputs, parameter_count, seeded
from restudy.analyses.networks.assessment import assessment, fit, linear_predictions, require_widths, settled
from restudy.analyses.networks.cases import TEST, table_cases
from restudy.columns import label
from restudy.errors import StudyError
from restudy.reporting import figures
from restudy.result import Figure, Result

_MOST_MAPS = 8


def multilayer_network(
    data: pd.DataFrame,
    rng: np.random.Generator,
    *,
    outcome: str,
    positive: Any = None,
    predictors: list[str] | None = None,
    id: str | None = None,
    group: str | None = None,
    order_by: str | None = None,
    hidden: list[int] | None = None,
    activation: Literal["relu", "tanh", "sigmoid"] = "relu",
    common_scale: bool = False,
    optimizer: Literal["adam", "sgd"] = "adam",
    learning_rate: float = 0.003,
    momentum: float = 0.0,
    batch_size: int = 32,
    epochs: int = 200,
    patience: int | None = 20,
    decay_after: int | None = None,
    l2: float = 0.0,
    l1: float = 0.0,
    dropout: float = 0.0,
) -> Result:
    """Train a multilayer perceptron, and score it beside a linear model on rows that neither has seen.

    Three fifths of the rows set the scaling and the weights, one fifth says when to stop, and one is scored: the latest
    under `order_by`. Groups and copied rows stay on one side. A category is fitted by cross-entropy and a number by
    squared error. Missing predictors are filled in and marked. To tune it, give `compare` NetworkClassifier or
    NetworkRegressor from restudy.algorithms.networks.estimators. Needs the extra `networks`.

    hidden: The units in each hidden layer. Default: one layer of 32. An empty list gives a single layer of neurons.
    activation: The hidden units' activation.
    common_scale: Map all predictors together to the range 0 to 1, as suits pixels. Default: standardize each.
    optimizer: Adam, or stochastic gradient descent.
    learning_rate: The step size at the start.
    momentum: The share of the last step that `sgd` carries over.
    batch_size: The rows behind each update.
    epochs: The most passes through the training rows.
    patience: Halt after this many epochs without a better validation loss, and keep the best weights. With null, train
        for all epochs and keep the last.
    decay_after: Divide the rate by ten after this many epochs in which the validation loss has not fallen by 1%.
    l2: The penalty on the sum of squared weights.
    l1: The penalty on the sum of absolute weights.
    dropout: The chance that a hidden unit is removed in a training step.
    """
    hidden = [32] if hidden is None else hidden
    require_widths(hidden=hidden)
    for name, value in {"momentum": momentum, "l2": l2, "l1": l1, "dropout": dropout}.items():
        if not 0 <= value < 1:
            raise StudyError(f"`{name}` must be at least 0 and below 1, and is {value}.", (name,))
    if momentum and optimizer != "sgd":
        raise StudyError("`momentum` goes with `optimizer: sgd`. Adam has its own.", ("momentum",))
    design: dict[str, Any] = {"positive": positive, "predictors": predictors, "group": group, "order_by": order_by}
    cases = table_cases(data, rng, outcome, others=(id,), common_scale=common_scale, **design)
    recipe = Recipe(epochs, learning_rate, batch_size, optimizer, momentum, l2, l1, patience, decay_after)
    with seeded(rng):
        model = dense([cases.x.shape[1], *hidden, cases.outputs], activation, dropout)
        history, network = fit(model, cases, recipe)
    predicted = {"network": network, "linear": linear_predictions(cases, cases.x)}
    return assessment(cases, data, label(data, outcome), model, recipe, history, predicted)


def convolutional_network(
    data: pd.DataFrame,
    rng: np.random.Generator,
    *,
    outcome: str,
    positive: Any = None,
    predictors: list[str] | None = None,
    id: str | None = None,
    group: str | None = None,
    order_by: str | None = None,
    width: int | None = None,
    channels: list[int] | None = None,
    hidden: int = 32,
    learning_rate: float = 0.01,
    batch_size: int = 64,
    epochs: int = 100,
    patience: int | None = 8,
) -> Result:
    """Train a convolutional network on grey images, one in each row, beside a perceptron with as many parameters.

    The predictors are the pixels, row by row: by default every number without another role. The rows are split as in
    `multilayer_network`, and those with a missing pixel are left out. Needs the extra `networks`.

    width: The pixels in a row of an image. Default: the image is square.
    channels: The filters in each stage of convolution and pooling. Default: 8 and 16.
    hidden: The units in the dense layer after them.
    learning_rate: Adam's step size.
    batch_size: The images behind each update.
    epochs: The most passes through the training rows.
    patience: Halt after this many epochs without a better validation loss, and keep the best weights.
    """
    channels = channels or [8, 16]
    require_widths(channels=channels, hidden=hidden, width=1 if width is None else width)
    design: dict[str, Any] = {"positive": positive, "predictors": predictors, "group": group, "order_by": order_by}
    cases = table_cases(data, rng, outcome, others=(id,), common_scale=True, **design)
    pixels = cases.x.shape[1]
    across = width or math.isqrt(pixels)
    if pixels % across or (width is None and across**2 != pixels):
        shape = f"rows of {width}" if width else "a square"
        raise StudyError(f"The {pixels} pixels do not fill {shape}. Check `predictors` and `width`.", ("width",))
    recipe = Recipe(epochs, learning_rate, batch_size, patience=patience)
    with seeded(rng):
        model = convolutional(pixels // across, across, channels, hidden, cases.outputs)
        history, network = fit(model, cases, recipe)
        matching_units = math.ceil((parameter_count(model) - cases.outputs) / (pixels + 1 + cases.outputs))
        rival = dense([pixels, matching_units, cases.outputs])
        rival_history, perceptron = fit(rival, cases, recipe)
        maps = _feature_maps(model, cases.pair(TEST)[0][:1], len(channels))
    predicted = {"network": network, "perceptron": perceptron}
    result = assessment(cases, data, label(data, outcome), model, recipe, history, predicted)
    rival_check = settled(rival_history, recipe, "scores")
    return replace(
        result,
        values={**result.values, "perceptron.parameters": parameter_count(rival)},
        figures={**result.figures, "maps": maps},
        checks=[
            *result.checks,
            replace(rival_check, id="perceptron_settled", finding=f"For the perceptron, {rival_check.finding.lower()}"),
        ],
    )


def _feature_maps(model: nn.Sequential, image: Tensor, stages: int) -> Figure:
    ends = {"Image": 1}
    for stage in range(1, stages + 1):
        ends |= {f"Convolution {stage}": 3 * stage, f"Pooling {stage}": 3 * stage + 1}
    figure, grid = figures.panels(len(ends) * _MOST_MAPS, columns=_MOST_MAPS, height=0.72)
    for row, (name, end) in enumerate(ends.items()):
        maps = outputs(model[:end], image)[0].numpy()
        line = grid[row * _MOST_MAPS : (row + 1) * _MOST_MAPS]
        for axes, feature in zip(line, maps, strict=False):
            axes.imshow(feature, cmap="Greys", vmin=0, vmax=maps.max() or 1)
            axes.set(xticks=[], yticks=[])
            axes.spines[:].set_visible(True)
        for spare in line[len(maps) :]:
            spare.set_axis_off()
        line[0].set_ylabel(name, rotation=0, ha="right", va="center")
    caption = f"One test image and up to {_MOST_MAPS} feature maps of each layer, darker for a stronger response."
    return Figure(figure, caption, "Rows of small grey images that get coarser from layer to layer.", row_level=True)
