"""What the demonstrations of deep learning share."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import torch
from matplotlib.axes import Axes

from restudy import Check, Result, Table
from restudy.algorithms.networks.training import Pair
from restudy.analyses.networks.cases import TEST, TRAINING, VALIDATION, table_cases
from restudy.reporting.numbers import number

DASHES = ["-", "--", "-.", ":"]


def together(*parts: Result) -> Result:
    """Several sections' results as one, so that PyTorch is imported once for them all."""
    return Result(
        values={key: value for part in parts for key, value in part.values.items()},
        tables={key: table for part in parts for key, table in part.tables.items()},
        figures={key: figure for part in parts for key, figure in part.figures.items()},
        checks=[check for part in parts for check in part.checks],
    )


def digit_pairs(data: pd.DataFrame, rng: np.random.Generator, outcome: str) -> tuple[Pair, Pair, Pair]:
    """The training, validation and test rows of 8 × 8 digits, flattened and scaled to run from 0 to 1."""
    cases = table_cases(data, rng, outcome, common_scale=True)
    return cases.pair(TRAINING), cases.pair(VALIDATION), cases.pair(TEST)


def agreement(id: str, what: str, ours: Any, theirs: Any, about: str) -> Check:
    """Whether two computations agree to within the round-off of single precision."""
    gap = (torch.as_tensor(ours) - torch.as_tensor(theirs)).abs().max().item()
    finding = f"{what} {f'differ by no more than about {number(gap, 1)}' if gap else 'are identical'}."
    return Check(id, gap < 1e-4, finding, "One of the two computations is wrong.", gap, about)


def table(rows: Any, columns: Sequence[str], caption: str) -> Table:
    return Table(pd.DataFrame(rows, columns=list(columns)), caption, row_level=False)


def curves(axes: Axes, series: Mapping[str, Any], **labels: Any) -> None:
    """One line for each series against 1, 2, 3 and so on, which are epochs unless `labels` says otherwise."""
    for index, (name, values) in enumerate(series.items()):
        axes.plot(np.arange(len(values)) + 1, values, linestyle=DASHES[index % 4], label=name)
    axes.set(**({"xlabel": "Epoch"} | labels))
    axes.locator_params(axis="x", integer=True)
    if len(series) > 1:
        axes.legend()


def vector(values: Any) -> str:
    return f"({', '.join(f'{value:g}' for value in values)})".replace("-", "−")
