"""Least-squares effects with robust standard errors, and the table that shows them."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import special

from restudy.algorithms.regression.families import GAUSSIAN
from restudy.algorithms.regression.glm import fit_glm
from restudy.algorithms.regression.sandwich import cr2
from restudy.analyses.causal.cases import Cases
from restudy.analyses.inference.estimation import wald_table
from restudy.errors import TooLittleData
from restudy.reporting.numbers import counted, number, p_value, percent, with_interval
from restudy.result import Check, Table

ABOUT = "effects"
LIMITS = ["estimate", "conf_low", "conf_high"]
SIGNIFICANT = 0.05  # the level of the tests behind the checks
_FEWEST_DF, _FEWEST_PLAIN_DF = 4, 30


@dataclass(frozen=True)
class Estimate:
    value: float
    std_error: float
    df: float

    @classmethod
    def from_influence(cls, value: float, influence: np.ndarray, clusters: np.ndarray | None) -> "Estimate":
        """The plain sandwich, which needs many independent units."""
        sums = influence if clusters is None else np.bincount(clusters, influence)
        if len(sums) < 2:
            raise TooLittleData("The rows to be compared all belong to one group.")
        return cls(value, np.sqrt(sums @ sums * len(sums) / (len(sums) - 1)), len(sums) - 1)

    @property
    def p_value(self) -> float:
        return 2 * special.stdtr(self.df, -abs(self.value) / self.std_error) if self.std_error else np.nan


@dataclass(frozen=True)
class Slopes:
    """Some coefficients of one regression, with Satterthwaite's degrees of freedom for each."""

    values: np.ndarray
    covariance: np.ndarray
    df: np.ndarray
    residual: np.ndarray

    def __getitem__(self, position: int) -> Estimate:
        return Estimate(self.values[position], np.sqrt(self.covariance[position, position]), self.df[position])

    @property
    def statistic(self) -> float:
        """Wald's statistic for all being zero, divided by their number: a robust F."""
        scale = np.sqrt(np.diag(self.covariance))
        if not scale.all():
            return np.inf
        t, correlation = self.values / scale, self.covariance / np.outer(scale, scale)
        return t @ np.linalg.pinv(correlation) @ t / len(t)

    @property
    def p_value(self) -> float:
        """By Hotelling's approximation, with the fewest degrees of freedom of any. For one slope it is the t test."""
        count, df = len(self.values), self.df.min()
        return special.fdtrc(count, df - count + 1, self.statistic * (df - count + 1) / df)


def slopes(
    y: np.ndarray, x: np.ndarray, controls: np.ndarray, clusters: np.ndarray | None, actual: np.ndarray | None = None
) -> Slopes:
    """The coefficients of `x` given the controls, with CR2 errors. Without clusters those are HC2, Neyman's choice.

    In a second stage `x` is a prediction, and the residuals must come from the `actual` values.
    """
    design = np.column_stack([controls, x])
    wanted = np.arange(design.shape[1]) >= controls.shape[1]
    fit = fit_glm(design, y, GAUSSIAN)
    if fit.redundant[wanted].any():
        raise TooLittleData("The effect cannot be told apart from the other terms, which determine its column exactly.")
    residual = fit.residual if actual is None else y - np.column_stack([controls, actual]) @ fit.estimate
    found = cr2(replace(fit, finite=wanted, residual=residual), np.arange(len(y)) if clusters is None else clusters)
    df = np.asarray(found.df)[wanted]
    if len(y) <= fit.root.shape[1] or np.isnan(found.std_errors()[wanted] + df).any():
        unit = "row" if clusters is None else "group"
        raise TooLittleData(f"One side of a comparison rests on a single {unit}, so it has no standard error.")
    return Slopes(fit.estimate[wanted], found.matrix[np.ix_(wanted, wanted)], df, residual)


def effects_within(cases: Cases, parts: np.ndarray) -> tuple[Slopes, Slopes]:
    """The effect in each part of the rows, and its differences from the first. `parts` has an indicator for each."""
    treated_in, controls = parts * cases.treated[:, None], np.column_stack([cases.controls, parts])
    each = slopes(cases.y, treated_in, controls, cases.clusters)
    return each, slopes(cases.y, treated_in[:, 1:], np.column_stack([controls, cases.treated]), cases.clusters)


def effect_frame(found: Mapping[str, Estimate], level: float) -> pd.DataFrame:
    values, errors, df = np.array([(row.value, row.std_error, row.df) for row in found.values()]).T
    frame = wald_table(values, errors, df, level).drop(columns="statistic").assign(df=df)
    return frame.set_axis(pd.Index(list(found), name="term"))


def effect_values(frame: pd.DataFrame) -> dict[str, float]:
    """Each number under a flat key, such as within_blocks.estimate."""
    keys = [str(term).lower().replace(",", "").replace(" ", "_") for term in frame.index]
    return {f"{key}.{name}": frame[name].iloc[row] for row, key in enumerate(keys) for name in frame.columns}


def effect_table(frame: pd.DataFrame, level: float, caption: str, note: str, heading: str = "Estimate") -> Table:
    """A column `truth`, which only a simulation has, is shown too."""
    display = pd.DataFrame(
        {
            heading: frame.index,
            f"Effect ({percent(level)} CI)": [with_interval(*row, reference=0) for row in frame[LIMITS].to_numpy()],
            "Standard error": [number(error) for error in frame.std_error],
            "p": [p_value(value) for value in frame.p_value],
        }
    )
    if "truth" in frame:
        display["True effect"] = [number(truth) for truth in frame.truth]
    return Table(frame, caption, note, display, row_level=False)


def effect_caption(cases: Cases) -> str:
    return f"The effect of {cases.contrast} on {cases.outcome}, from {counted(len(cases.y), 'row')}."


def errors_sentence(clusters: np.ndarray | None) -> str:
    errors = "robust (HC2)" if clusters is None else f"clustered (CR2) in {counted(clusters.max() + 1, 'group')}"
    return f"Standard errors are {errors}, with Satterthwaite degrees of freedom."


def enough_units(frame: pd.DataFrame, plain: bool = False) -> Check:
    """Silent unless it fails. `plain` marks errors that have no correction for small samples."""
    fewest = frame.df.min()
    passed = fewest >= (_FEWEST_PLAIN_DF if plain else _FEWEST_DF)
    finding = "" if passed else f"A standard error has only {number(fewest, 2)} degrees of freedom."
    remedy = "Intervals from so few independent units are unreliable. Read them as rough, or collect more."
    return Check("degrees_of_freedom", passed, finding, remedy, fewest, ABOUT)
