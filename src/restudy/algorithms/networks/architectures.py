"""Dense, convolutional and recurrent networks, and the blocks of deeper ones."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Literal

import torch
from torch import Tensor, nn

Activation = Literal["relu", "tanh", "sigmoid"]
Cell = Literal["simple", "lstm"]
_ACTIVATIONS = {"relu": nn.ReLU, "tanh": nn.Tanh, "sigmoid": nn.Sigmoid}


def dense(
    sizes: Sequence[int], activation: Activation = "relu", dropout: float = 0, batch_norm: bool = False
) -> nn.Sequential:
    """`sizes` runs from the inputs to the outputs. The last layer is affine, so classes get scores."""
    model = nn.Sequential()
    for fan_in, fan_out in pairwise(sizes[:-1]):
        model.append(nn.Linear(fan_in, fan_out))
        if batch_norm:
            model.append(nn.BatchNorm1d(fan_out))
        model.append(_ACTIVATIONS[activation]())
        if dropout:
            model.append(nn.Dropout(dropout))
    return model.append(nn.Linear(sizes[-2], sizes[-1]))


def convolutional(height: int, width: int, channels: Sequence[int], hidden: int, outputs: int) -> nn.Sequential:
    """Stages of 3 × 3 convolution, ReLU and 2 × 2 max pooling, then two dense layers, for flattened grey images."""
    model = nn.Sequential(nn.Unflatten(1, (1, height, width)))
    for fan_in, fan_out in pairwise([1, *channels]):
        model.extend([nn.Conv2d(fan_in, fan_out, 3, padding=1), nn.ReLU(), nn.MaxPool2d(2, ceil_mode=True)])
        height, width = (height + 1) // 2, (width + 1) // 2
    return model.extend([nn.Flatten(), *dense([channels[-1] * height * width, hidden, outputs])])


class LinearAutoencoder(nn.Module):
    """No activation and no bias, and the decoder's matrix is the encoder's transposed."""

    def __init__(self, features: int, codes: int) -> None:
        super().__init__()
        self.axes = nn.Parameter(torch.randn(features, codes) / features**0.5)

    def forward(self, x: Tensor) -> Tensor:
        return x @ self.axes @ self.axes.T


class Recurrent(nn.Module):
    """Reads sequences of shape (cases, steps, features), each padded at its end with NaN, and answers at its last step.

    An LSTM's forget gates start almost open, with a bias of 3, so that early gradients reach far back.
    """

    def __init__(self, features: int, hidden: int, outputs: int, cell: Cell) -> None:
        super().__init__()
        self.cell = (nn.LSTM if cell == "lstm" else nn.RNN)(features, hidden, batch_first=True)
        self.head = nn.Linear(hidden, outputs)
        if cell == "lstm":
            nn.init.constant_(self.cell.get_parameter("bias_ih_l0")[hidden : 2 * hidden], 3)

    def forward(self, x: Tensor) -> Tensor:
        lengths = x[:, :, 0].isfinite().sum(dim=1)
        states, _ = self.cell(x.nan_to_num())
        return self.head(states[torch.arange(len(x)), lengths - 1])


class Inception(nn.Module):
    """Four padded branches side by side, each giving a quarter of the channels.

    With a `bottleneck`, a 1 × 1 convolution cuts the input to that many channels before each wide filter.
    """

    def __init__(self, channels: int, bottleneck: int | None) -> None:
        super().__init__()
        quarter = channels // 4

        def wide(size: int) -> nn.Module:
            narrowing = [nn.Conv2d(channels, bottleneck, 1), nn.ReLU()] if bottleneck else []
            return nn.Sequential(*narrowing, nn.Conv2d(bottleneck or channels, quarter, size, padding="same"))

        pooled = nn.Sequential(nn.MaxPool2d(3, stride=1, padding=1), nn.Conv2d(channels, quarter, 1))
        self.branches = nn.ModuleList([nn.Conv2d(channels, quarter, 1), wide(3), wide(5), pooled])

    def forward(self, x: Tensor) -> Tensor:
        return torch.cat([branch(x) for branch in self.branches], dim=1).relu()


class Residual(nn.Module):
    """Adds a block's input to its output."""

    def __init__(self, block: nn.Module) -> None:
        super().__init__()
        self.block = block

    def forward(self, x: Tensor) -> Tensor:
        return x + self.block(x)
