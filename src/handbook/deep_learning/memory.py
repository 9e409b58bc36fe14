"""Recurrent cells by hand, and how long they remember."""

import numpy as np
import torch
from torch import Tensor, nn

from handbook.deep_learning.parts import agreement, table, together, vector
from restudy import Figure, Result
from restudy.algorithms.networks.architectures import Cell, Recurrent
from restudy.algorithms.networks.training import Pair, Recipe, accuracy, seeded, train
from restudy.reporting import figures

_SHORT, _LONG = 5, 50


def recurrent_cells(rng: np.random.Generator) -> Result:
    """Unroll both cells beside PyTorch, and train them to recall a sequence's first value at its end."""
    with seeded(rng):
        return together(_unrolled(), _long_memory())


@torch.no_grad()
def _unrolled() -> Result:
    cell, x = nn.RNN(1, 2), torch.tensor([[1.0], [0.0], [-2.0], [0.5]])
    input_weights, state_weights, *biases = cell.parameters()
    states = [torch.zeros(2)]
    for value in x:
        states.append(torch.tanh(input_weights @ value + state_weights @ states[-1] + sum(biases)))
    ours, theirs = torch.stack(states[1:]), cell(x)[0]
    rows = [
        (step + 1, x[step].item(), vector(ours[step].round(decimals=3)), vector(theirs[step].round(decimals=3)))
        for step in range(len(x))
    ]
    return Result(
        tables={
            "unrolled": table(
                rows, ["step", "input", "by_hand", "library"], "The state of a random cell with two units."
            )
        },
        checks=[agreement("recurrence", "The recurrence by hand and PyTorch's", ours, theirs, "unrolled")],
    )


@torch.no_grad()
def lstm_steps(cell: nn.Module, x: Tensor) -> dict[str, Tensor]:
    """The gates and states of an LSTM at each step of one sequence."""
    input_weights, state_weights, *biases = cell.parameters()
    state = memory = torch.zeros(state_weights.shape[1])
    steps = []
    for value in x:
        admit, keep, proposal, show = (input_weights @ value + state_weights @ state + sum(biases)).chunk(4)
        memory = keep.sigmoid() * memory + admit.sigmoid() * proposal.tanh()
        state = show.sigmoid() * memory.tanh()
        steps.append(torch.stack([admit.sigmoid(), keep.sigmoid(), show.sigmoid(), memory, state]))
    names = ["Input gate", "Forget gate", "Output gate", "Cell state", "Output"]
    return dict(zip(names, torch.stack(steps, dim=1), strict=True))


def _recall_task(count: int, length: int) -> Pair:
    """The first step shows the class as −1 or 1 in one channel. The other channel is noise throughout."""
    classes, x = torch.arange(count) % 2, torch.zeros(count, length, 2)
    x[:, 0, 0], x[:, :, 1] = 2 * classes - 1, torch.randn(count, length)
    return x, classes


def _trained(cell: Cell, length: int) -> Recurrent:
    model = Recurrent(2, 12, 2, cell)
    train(model, _recall_task(6400, length), Recipe(1, rate=0.01))
    return model


def _long_memory() -> Result:
    cells: dict[Cell, str] = {"simple": "Simple", "lstm": "LSTM"}
    tests = {length: _recall_task(500, length) for length in (_SHORT, _LONG)}
    models = {(cell, length): [_trained(cell, length) for _ in range(3)] for length in tests for cell in cells}
    scores = {key: [accuracy(model, tests[key[1]]) for model in starts] for key, starts in models.items()}
    best = models["lstm", _LONG][np.argmax(scores["lstm", _LONG])]
    examples = tests[_LONG][0][:2]
    traces = [lstm_steps(best.cell, example) for example in examples]
    unit = (traces[0]["Cell state"][-1] - traces[1]["Cell state"][-1]).abs().argmax()
    figure, grid = figures.panels(4, columns=4, height=2.2)
    for axes, name in zip(grid, traces[0], strict=False):
        for trace, dashes, first in zip(traces, ["-", "--"], ["−1", "1"], strict=True):
            axes.plot(range(1, _LONG + 1), trace[name][:, unit], dashes, linewidth=1, label=f"First value {first}")
        axes.set(title=name, xlabel="Step", ylim=(-0.03, 1.03) if "gate" in name else None)
    figure.legend(*grid[0].get_legend_handles_labels(), loc="outside upper right", ncols=2)
    rows = [(cells[cell], length, *each) for (cell, length), each in scores.items()]
    columns = ["cell", "steps", "first_start", "second_start", "third_start"]
    caption = "The unit of the best long LSTM whose cell state differs most between two test sequences."
    what = "The equations above and PyTorch's LSTM"
    return Result(
        values={f"{cell}_{length}.accuracy": np.mean(each) for (cell, length), each in scores.items()},
        tables={"recall": table(rows, columns, "Test accuracy after 200 updates. Guessing gives 0.5.")},
        figures={"gates": Figure(figure, caption, "Three gates and a cell state over the steps of two sequences.")},
        checks=[agreement("lstm", what, traces[0]["Output"], best.cell(examples[0])[0], "gates")],
    )
