"""Simulated experiments, where the true effect is known."""

import numpy as np
import pandas as pd

from restudy import Check, Result, Table
from restudy.algorithms.causal.assignment import assign
from restudy.analyses.causal import estimates
from restudy.reporting.numbers import number


def blocking_gain(rng: np.random.Generator, *, blocks: int = 10, size: int = 4, repeats: int = 1000) -> Result:
    """Repeat one experiment with a true effect of 1 on the same units, randomized completely and within blocks."""
    block = np.repeat(np.arange(blocks), size)
    untreated = np.linspace(-3, 3, blocks)[block] + rng.normal(size=len(block))
    rows = {}
    for name, strata in {"Complete": np.zeros_like(block), "Within blocks": block}.items():
        arms = np.array([assign(rng, strata) for _ in range(repeats)])
        y = untreated + arms
        differences = y.mean(axis=1, where=arms) - y.mean(axis=1, where=~arms)
        rows[name] = differences.mean(), differences.std(ddof=1)
    frame = pd.DataFrame(rows, ["mean_estimate", "standard_deviation"]).T.rename_axis("randomization")
    complete, blocked = frame.standard_deviation
    efficiency = (complete / blocked) ** 2
    caption = f"{repeats} assignments of {len(block)} units in {blocks} blocks. The true effect is 1."
    finding = f"Blocking divides the variance by {number(efficiency, 2)}."
    return Result(
        values={"complete_sd": complete, "blocked_sd": blocked, "efficiency": efficiency},
        tables={"spread": Table(frame, caption, row_level=False)},
        checks=[Check("blocks_help", efficiency > 1, finding, "Block on what predicts more.", efficiency, "spread")],
    )


def gene_knockout(rng: np.random.Generator, *, cultures: int = 30) -> Result:
    """Silence gene B in a network where A drives B and E, B drives C, and C represses D."""
    silenced = assign(rng, np.zeros(2 * cultures, int))
    noise = rng.normal(size=(5, len(silenced)))
    a = 10 + 2 * noise[0]
    b = np.where(silenced, 0, 0.8 * a + noise[1])
    c = 5 + 0.5 * b + noise[2]
    d = 15 - 0.75 * c + noise[3]
    e = a + noise[4]
    genes = {"A": a, "C": c, "D": d, "E": e}
    constant = np.ones((len(silenced), 1))
    found = {name: estimates.slopes(amount, silenced, constant, None)[0] for name, amount in genes.items()}
    lost = 0.8 * 10
    frame = estimates.effect_frame(found, 0.95).assign(truth=[0, -0.5 * lost, 0.75 * 0.5 * lost, 0])
    caption = f"Expression in {cultures} cultures without gene B, minus that in {cultures} intact ones."
    return Result(
        values=estimates.effect_values(frame) | {"correlation_with_e": np.corrcoef(b[~silenced], e[~silenced])[0, 1]},
        tables={"effects": estimates.effect_table(frame, 0.95, caption, "", "Gene")},
    )


def simulated_trial(rng: np.random.Generator, patients: int = 2000) -> pd.DataFrame:
    """A drug that adds 4 points for those aged up to 55 with a marker above 6, and costs the others 1.

    With NumPy's generator and the seed 0, this is data/examples/causal/trial.csv.
    """
    age, weight = rng.integers(20, 80, patients), rng.integers(50, 110, patients)
    marker = rng.uniform(0, 10, patients).round(1)
    drug = assign(rng, np.zeros(patients, int)).astype(int)
    effect = np.where((age <= 55) & (marker > 6), 4, -1)
    score = 20 - 0.1 * age + 0.02 * weight + effect * drug + rng.normal(0, 2, patients)
    columns = {"age": age, "marker": marker, "weight": weight, "drug": drug, "score": score.round(1)}
    return pd.DataFrame(columns).assign(true_effect=effect)
