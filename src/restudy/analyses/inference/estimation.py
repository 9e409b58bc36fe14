"""Fit one regression and choose its standard errors."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np
import pandas as pd
from scipy import special

from restudy.algorithms.regression import families, sandwich
from restudy.algorithms.regression.categorical import CategoricalFit, fit_multinomial, fit_ordinal
from restudy.algorithms.regression.fit import Fit
from restudy.algorithms.regression.glm import GeneralizedFit, fit_glm, fit_negative_binomial
from restudy.algorithms.regression.sandwich import Covariance
from restudy.errors import TooLittleData

FamilyName = Literal["gaussian", "binomial", "poisson", "negative_binomial", "gamma", "multinomial", "ordinal"]
ErrorKind = Literal["hc3", "satterthwaite", "classical", "cr2", "cr1"]
_FAMILIES = {
    "gaussian": families.GAUSSIAN,
    "binomial": families.BINOMIAL,
    "poisson": families.POISSON,
    "gamma": families.GAMMA,
}
_MOST_CLUSTERS_JACKKNIFED = 1000
_PROFILE_WORK = 3e9  # rows × coefficients², summed over the profiled terms: some seconds


@dataclass(frozen=True)
class Sample:
    """All of a regression but its design matrix. `y` holds codes from 0 where the outcome has `levels`."""

    y: np.ndarray
    family: FamilyName
    levels: list[str] = field(default_factory=list)
    offset: np.ndarray | float = 0.0
    weights: np.ndarray | None = None
    clusters: np.ndarray | None = None
    se: ErrorKind | None = None
    level: float = 0.95


@dataclass(frozen=True)
class Estimates:
    """`table` has a row for each entry of `fit.estimate`. `separated` marks those that the likelihood cannot bound."""

    table: pd.DataFrame
    fit: Fit
    covariance: Covariance
    errors: str
    separated: np.ndarray
    firth: bool = False


def estimate(x: np.ndarray, sample: Sample) -> Estimates:
    fit = _fit(x, sample)
    if len(x) <= fit.root.shape[1] and isinstance(fit, GeneralizedFit) and not fit.separated.any():
        raise TooLittleData(f"The {len(x)} complete rows leave no degree of freedom for {x.shape[1]} coefficients.")
    if fit.separated.any() and sample.family == "binomial" and sample.clusters is None and sample.weights is None:
        return _firth(x, sample, fit.separated)
    covariance, errors = _covariance(fit, sample)
    values = np.where(fit.finite & fit.converged, fit.estimate, np.nan)
    return Estimates(
        wald_table(values, covariance.std_errors(), covariance.df, sample.level), fit, covariance, errors, fit.separated
    )


def wald_table(values: np.ndarray, errors: np.ndarray, df: np.ndarray | float, level: float) -> pd.DataFrame:
    """The columns of coefficients.csv. Infinite degrees of freedom give the normal distribution."""
    errors = np.where(np.isnan(values), np.nan, errors)
    with np.errstate(divide="ignore", invalid="ignore"):
        statistic = values / errors
    reach = special.stdtrit(df, (1 + level) / 2) * errors
    return pd.DataFrame(
        {
            "estimate": values,
            "std_error": errors,
            "statistic": statistic,
            "p_value": 2 * special.stdtr(df, -np.abs(statistic)),
            "conf_low": values - reach,
            "conf_high": values + reach,
        }
    )


def _fit(x: np.ndarray, sample: Sample) -> Fit:
    match sample.family:
        case "multinomial":
            return fit_multinomial(x, sample.y, sample.weights)
        case "ordinal":
            return fit_ordinal(x, sample.y, sample.weights)
        case "negative_binomial":
            return fit_negative_binomial(x, sample.y, sample.weights, sample.offset)
    return fit_glm(x, sample.y.astype(float), _FAMILIES[sample.family], sample.weights, sample.offset)


def _covariance(fit: Fit, sample: Sample) -> tuple[Covariance, str]:
    """The covariance, and the words that describe it."""
    rows, rank, clusters = len(sample.y), fit.root.shape[1], sample.clusters
    units = rows if clusters is None else int(clusters.max()) + 1
    df = rows - rank if isinstance(fit, GeneralizedFit) and fit.family.has_dispersion else np.inf
    if sample.weights is not None:
        design_df = rows - rank if clusters is None else units - 1
        return sandwich.plain(
            fit, clusters, units / (units - 1), design_df
        ), "design-based (linearized) standard errors"
    if sample.se == "classical":
        return sandwich.classical(fit, df), "model-based standard errors"
    if sample.se == "satterthwaite" and isinstance(fit, GeneralizedFit):
        cautious = np.minimum(sandwich.effective_rows(fit), df)
        return sandwich.hc3(fit, cautious), "robust (HC3) standard errors with Satterthwaite degrees of freedom"
    if clusters is None or sample.se == "hc3":
        if isinstance(fit, GeneralizedFit):
            return sandwich.hc3(fit, df), "robust (HC3) standard errors"
        return sandwich.plain(fit, None, 1, df), "robust (sandwich) standard errors"
    if sample.se != "cr1" and isinstance(fit, GeneralizedFit):
        return sandwich.cr2(fit, clusters), "cluster-robust (CR2) standard errors with Satterthwaite degrees of freedom"
    if sample.se != "cr1" and isinstance(fit, CategoricalFit) and units <= _MOST_CLUSTERS_JACKKNIFED:
        return sandwich.cluster_jackknife(fit, clusters), "cluster-jackknife (CR3) standard errors"
    factor = units / (units - 1) * ((rows - 1) / (rows - rank) if sample.family == "gaussian" else 1)
    return sandwich.plain(fit, clusters, factor, units - 1), "cluster-robust (CR1) standard errors"


def _firth(x: np.ndarray, sample: Sample, separated: np.ndarray) -> Estimates:
    """Profile intervals for as many terms as time allows, the separated ones first, and Wald's for the rest."""
    from restudy.algorithms.regression.firth import Firth

    model = Firth(x, sample.y.astype(float), sample.offset)
    fit, covariance = model.fit, sandwich.classical(model.fit, np.inf)
    table = wald_table(
        np.where(fit.finite & fit.converged, fit.estimate, np.nan), covariance.std_errors(), np.inf, sample.level
    )
    terms = [term for term in np.argsort(~separated, kind="stable") if fit.finite[term] and fit.converged]
    profiled = terms[: int(_PROFILE_WORK / (100 * len(x) * x.shape[1] ** 2 + 1e7))]
    for term in profiled:
        found = model.profile(term, sample.level)
        limits = [found.statistic, 2 * special.ndtr(-abs(found.statistic)), found.low, found.high]
        table.loc[term, ["statistic", "p_value", "conf_low", "conf_high"]] = limits
    kinds = "profile-likelihood intervals"
    if len(profiled) < len(terms):
        kinds = (
            f"{kinds} for {len(profiled)} terms, the separated first, and Wald intervals for the rest"
            if profiled
            else "Wald intervals"
        )
    return Estimates(table, fit, covariance, f"Firth's penalty and {kinds}", separated, firth=True)
