"""Recurrent networks on a table with one row for each step of a sequence."""

from dataclasses import replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from restudy.algorithms.networks.architectures import Recurrent
from restudy.algorithms.networks.training import Recipe, seeded
from restudy.analyses.checks import left_out_sentence, sentences
from restudy.analyses.networks.assessment import assessment, fit, linear_predictions, require_widths
from restudy.analyses.networks.cases import (
    LEAST_ROWS,
    TEST,
    TRAINING,
    Cases,
    blocks,
    encoded,
    require_room,
    split,
    split_sentence,
    targets,
)
from restudy.columns import complete_rows, label, usable_predictors
from restudy.errors import StudyError, TooLittleData
from restudy.result import Result


def recurrent_network(
    data: pd.DataFrame,
    rng: np.random.Generator,
    *,
    outcome: str,
    order_by: str,
    positive: Any = None,
    predictors: list[str] | None = None,
    id: str | None = None,
    group: str | None = None,
    cell: Literal["simple", "lstm"] = "lstm",
    window: int = 12,
    hidden: int = 16,
    learning_rate: float = 0.01,
    batch_size: int = 32,
    epochs: int = 200,
    patience: int | None = 15,
) -> Result:
    """Predict a sequence's next outcome from its earlier rows, with a simple recurrent network or an LSTM.

    With `group`, each group is a sequence of any length, and whole groups are held out. Otherwise the table is one
    sequence, and its latest rows are. An outcome that never changes within a group labels the sequence: it is then
    predicted once, from the predictors alone. A step is a row, however long the gap. Needs the extra `networks`.

    cell: The simple tanh cell, or long short-term memory.
    window: The most rows that are read for one prediction: the latest.
    hidden: The size of the state.
    learning_rate: Adam's step size.
    batch_size: The cases behind each update.
    epochs: The most passes through the training cases.
    patience: Halt after this many epochs without a better validation loss, and keep the best weights.
    """
    require_widths(window=window, hidden=hidden)
    rows = complete_rows(data, [outcome, order_by, group], LEAST_ROWS)
    keys = [group, order_by] if group else [order_by]
    if rows.duplicated(keys).any():
        raise StudyError(f"Two rows of a sequence have the same '{order_by}'. Tell sequences apart with `group`.")
    rows = rows.sort_values(keys)
    used, left_out = usable_predictors(data, predictors, [outcome, order_by, group, id])
    y, levels = targets(rows[outcome], positive)
    sequence = pd.factorize(rows[group])[0] if group else np.zeros(len(rows), int)
    continues = sequence[1:] == sequence[:-1]
    labelled = bool((y[1:] == y[:-1])[continues].all())
    read = [name for name in used if name != outcome] + ([] if labelled else [outcome])
    if not read:
        raise TooLittleData(f"The outcome '{outcome}' never changes within a group, and there is no predictor to read.")
    last = np.flatnonzero(np.append(~continues, True) if labelled else continues)  # the last row that each case reads
    asked = last if labelled else last + 1
    times = None if group else asked.astype(float)
    part = split(y[asked], levels, sequence[asked] if group else asked, times, rng)
    training = np.isin(sequence, sequence[asked[part == TRAINING]]) & (
        np.arange(len(rows)) <= asked[part == TRAINING].max()
    )
    steps = encoded(data.loc[rows.index, read], training)
    lengths = np.minimum(last - np.searchsorted(sequence, sequence[last]) + 1, window)
    require_room(len(last) * int(lengths.max()) * steps.shape[1])
    note = sentences(split_sentence(data, part, group, None if group else order_by), left_out_sentence(data, left_out))
    units = sequence[asked] if times is None else blocks(times)
    cases = Cases(windows(steps, last, lengths), y[asked], levels, part, units, rows, note)

    recipe = Recipe(epochs, learning_rate, batch_size, patience=patience)
    with seeded(rng):
        model = Recurrent(steps.shape[1], hidden, cases.outputs, cell)
        history, network = fit(model, cases, recipe)
    lags = np.minimum(np.arange(lengths.max()), lengths[:, None] - 1)  # a short history repeats its first row
    predicted = {
        "network": network,
        "linear": linear_predictions(cases, steps[last[:, None] - lags].reshape(len(last), -1)),
    }
    if not labelled and not levels:
        predicted["last_value"] = y[last[part == TEST]]
    result = assessment(cases, data, label(data, outcome), model, recipe, history, predicted)
    return replace(result, values={**result.values, "shortest": lengths.min(), "longest": lengths.max()})


def windows(steps: np.ndarray, last: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """For each case, the `lengths` rows of `steps` that end at row `last`, padded with NaN to one length."""
    offsets = np.arange(lengths.max())
    positions = (last - lengths + 1)[:, None] + offsets
    inside = offsets < lengths[:, None]
    return np.where(inside[:, :, None], steps[np.where(inside, positions, 0)], np.nan)
