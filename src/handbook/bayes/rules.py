"""Bayes' rule on numbers that are given rather than observed."""

import numpy as np
import pandas as pd

from restudy import Result, Table
from restudy.analyses.bayes.updating import update, weigh_candidates
from restudy.reporting.numbers import number


def screening_test(*, prevalence: float, sensitivity: float, false_positive_rate: float) -> Result:
    """Find the chance of a positive test, and of disease given one."""
    states = pd.Index(["Disease", "No disease"], name="state")
    table = update(
        pd.Series([prevalence, 1 - prevalence], states), pd.Series([sensitivity, false_positive_rate], states)
    )
    return Result(
        values={"positive": table["joint"].sum(), "disease": table.loc["Disease", "posterior"]},
        tables={"update": Table(table, "From prevalence to the meaning of a positive test.", row_level=False)},
    )


def averaged_square(*, observed: float, means: list[float], prior: list[float], sd: float) -> Result:
    """Predict the square of a normal mean from one observation, by the best model and by all of them."""
    table = weigh_candidates(np.array([observed]), means, prior, sd, "normal")
    table = table.drop(columns="log_likelihood").assign(prediction=np.square(means))
    ranked = table.sort_values("posterior", ascending=False)
    caption = f"Candidate means after observing {number(observed, 2)}, with normal noise of SD {number(sd)}."
    return Result(
        values={
            "best": ranked["prediction"].iloc[0],
            "averaged": np.average(table["prediction"], weights=table["posterior"]),
            "best_to_second": ranked["times_less_probable"].iloc[1],
            "best_to_last": ranked["times_less_probable"].iloc[-1],
        },
        tables={"models": Table(table, caption, row_level=False)},
    )
