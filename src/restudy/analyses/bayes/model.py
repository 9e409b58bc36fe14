"""From a table and a formula to what a Bayesian regression is fitted to."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from restudy.algorithms.regression.basis import Basis
from restudy.analyses.inference.estimation import FamilyName
from restudy.analyses.inference.model_frame import choose_formula, code_outcome
from restudy.columns import complete_rows, label
from restudy.errors import StudyError, TooLittleData, listing
from restudy.formula import Design


@dataclass(frozen=True)
class Model:
    """`x` has full rank, with the intercept first. `levels` is empty for an outcome that is a number."""

    rows: pd.DataFrame
    design: Design
    x: np.ndarray
    y: np.ndarray
    name: str
    levels: list[str]


def read_model(data: pd.DataFrame, text: str, outcome: str | None, family: FamilyName, positive: Any = None) -> Model:
    formula, _ = choose_formula(data, text, outcome, None, [])
    response = formula.response
    assert response is not None
    if () not in formula.terms:
        raise StudyError("The priors need a formula with an intercept.", ("formula",))
    rows = complete_rows(data, [*response.columns, *formula.columns])
    for factor in [response, *formula.factors.values()]:
        rows = rows[factor(rows).notna()]
    if response(rows).nunique() < 2:
        raise TooLittleData(f"The outcome '{response.name}' does not vary in the rows that can be used.")
    y, _, levels = code_outcome(response(rows), family, positive if outcome in (None, response.name) else None)
    design = Design(formula, rows)
    x = design.matrix(rows)
    if len(rows) < x.shape[1] + 2:
        raise TooLittleData(f"This model takes at least {x.shape[1] + 2} rows, and there are {len(rows)}.")
    if (redundant := Basis.of(x).redundant).any():
        names = listing(np.array(design.names)[redundant])
        raise StudyError(f"Earlier terms already determine {names}. Take that out of the formula.", ("formula",))
    return Model(rows, design, x, y, response.name if response.expression else label(data, response.name), levels)
