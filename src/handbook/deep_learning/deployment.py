"""Spread a network over workers, and hand it to another program. The workers take turns in one process."""

import copy

import numpy as np
import pandas as pd
import torch
from torch import Tensor, nn
from torch.nn import functional

from handbook.deep_learning import onnx_format
from handbook.deep_learning.parts import agreement, curves, digit_pairs, table, together
from restudy import Figure, Result
from restudy.algorithms.networks.architectures import dense
from restudy.algorithms.networks.training import Pair, outputs, seeded, usual_loss
from restudy.reporting import figures

_WORKERS, _BATCH, _ROUNDS, _RATE = 4, 16, 80, 0.4


def beyond_one_machine(data: pd.DataFrame, rng: np.random.Generator, *, outcome: str) -> Result:
    """Split a network's channels, then its batches, between workers, and export the trained network as ONNX."""
    training, validation, test = digit_pairs(data, rng, outcome)
    with seeded(rng):
        model = dense([64, 32, 10])
        return together(
            _model_parallel(test[0]), _data_parallel(model, training, validation), _exchange(model, test[0])
        )


@torch.no_grad()
def _model_parallel(x: Tensor) -> Result:
    images = x[:_BATCH].reshape(-1, 1, 8, 8)
    layers = [nn.Conv2d(1, 8, 3, padding=1), nn.Conv2d(8, 16, 3, padding=1)]
    whole, joined, rows = images, images, []
    for index, layer in enumerate(layers, 1):
        filters, biases = layer.parameters()
        shares = list(zip(filters.chunk(2), biases.chunk(2), strict=True))
        halves = [functional.conv2d(joined, *share, padding=1).relu() for share in shares]
        whole, joined = layer(whole).relu(), torch.cat(halves, dim=1)
        rows.append((index, halves[0].shape[1], sum(part.numel() for part in shares[0]), sum(map(torch.numel, halves))))
    columns = ["layer", "channels_per_worker", "parameters_per_worker", "values_exchanged"]
    return Result(
        tables={
            "halves": table(rows, columns, f"Two workers that swap their halves after each layer, on {_BATCH} images.")
        },
        checks=[agreement("halves_join", "The joined output and that of the unsplit layers", joined, whole, "halves")],
    )


def _serve(server: nn.Module, training: Pair, validation: Pair, rounds: Tensor) -> list[float]:
    """Each round holds a batch of row numbers for each worker. The server steps along their mean gradient."""
    workers, losses = [copy.deepcopy(server) for _ in rounds[0]], []
    for batches in rounds:
        gradients = []
        for worker, batch in zip(workers, batches, strict=True):
            worker.load_state_dict(server.state_dict())
            loss = usual_loss(worker(training[0][batch]), training[1][batch])
            gradients.append(torch.autograd.grad(loss, list(worker.parameters())))
        for parameter, *received in zip(server.parameters(), *gradients, strict=True):
            parameter.data -= _RATE * torch.stack(received).mean(dim=0)
        losses.append(usual_loss(outputs(server, validation[0]), validation[1]).item())
    return losses


def _data_parallel(model: nn.Module, training: Pair, validation: Pair) -> Result:
    rounds = torch.randint(len(training[0]), (_ROUNDS, _WORKERS, _BATCH))
    exact = [(x.double(), y) for x, y in (training, validation)]  # round-off must not grow into a different path
    runs = {
        f"{_WORKERS} workers, {_BATCH} rows each": (model.double(), rounds),
        f"Serial, {_WORKERS * _BATCH} rows": (copy.deepcopy(model), rounds.reshape(_ROUNDS, 1, -1)),
        f"Serial, {_BATCH} rows": (copy.deepcopy(model), rounds[:, :1]),
    }
    losses = {name: _serve(server, exact[0], exact[1], batches) for name, (server, batches) in runs.items()}
    model.float()
    figure, axes = figures.canvas(height=2.6)
    curves(axes, losses, xlabel="Update", ylabel="Validation log loss")
    parallel, serial, _ = map(np.array, losses.values())
    what = "The losses of the workers and of serial training on their joined batches"
    return Result(
        figures={
            "workers": Figure(figure, "Three runs from the same weights.", "Two curves coincide; one is rougher.")
        },
        checks=[agreement("workers_match_serial", what, parallel, serial, "workers")],
    )


def _exchange(model: nn.Sequential, x: Tensor) -> Result:
    file = onnx_format.export(model)
    ours, theirs = outputs(model, x).numpy(), onnx_format.run(file, x.numpy())
    rows = [(row + 1, ours[row].argmax(), theirs[row].argmax(), ours[row].max(), theirs[row].max()) for row in range(4)]
    columns = ["image", "PyTorch's digit", "file's digit", "PyTorch's score", "file's score"]
    return Result(
        values={"onnx.bytes": len(file)},
        tables={"onnx": table(rows, columns, "The first test images, predicted by the network and from its file.")},
        checks=[
            agreement("onnx_round_trip", f"On all {len(x)} test images, the two sets of scores", ours, theirs, "onnx")
        ],
    )
