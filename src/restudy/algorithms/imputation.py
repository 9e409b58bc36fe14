"""Multiple imputation by chained equations, and Rubin's rules for pooling its results."""

from dataclasses import dataclass

import numpy as np

_DONORS = 5
_MOST_INDICATORS = 30


def impute_once(x: np.ndarray, categorical: np.ndarray, rng: np.random.Generator, sweeps: int = 8) -> np.ndarray:
    """One completed copy of `x`, whose gaps are NaN and whose `categorical` columns hold codes from 0.

    Each column is drawn in turn given the others: a number by predictive mean matching, and a category from a
    multinomial logit. Both allow for the uncertainty of their own coefficients, as proper imputation must.
    """
    gaps, filled = np.isnan(x), x.copy()
    incomplete = np.flatnonzero(gaps.any(axis=0))
    for column in incomplete:
        filled[gaps[:, column], column] = rng.choice(x[~gaps[:, column], column], gaps[:, column].sum())
    encoded = [_encode(values, is_category) for values, is_category in zip(filled.T, categorical, strict=True)]
    for _ in range(sweeps if len(incomplete) > 1 else 1):
        for column in incomplete:
            others = np.hstack([np.ones((len(x), 1)), *encoded[:column], *encoded[column + 1 :]])
            absent = gaps[:, column]
            draw = _draw_levels if categorical[column] else _match_means
            filled[absent, column] = draw(others[~absent], x[~absent, column], others[absent], rng)
            encoded[column] = _encode(filled[:, column], categorical[column])
    return filled


def _encode(values: np.ndarray, is_category: bool) -> np.ndarray:
    if is_category:
        by_frequency = np.argsort(-np.bincount(values.astype(int)), kind="stable")
        return (values[:, None] == np.sort(by_frequency[1 : _MOST_INDICATORS + 1])).astype(float)
    return ((values - values.mean()) / (values.std() or 1))[:, None]


def _match_means(x: np.ndarray, y: np.ndarray, new: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Give each new row the value of a row whose prediction is close to its own, in a bootstrap sample.

    Resampling the donors as well as the fit keeps the draws proper even where the predictors explain nothing.
    """
    sample = rng.integers(len(y), size=len(y))
    x, y = x[sample], y[sample]
    coefficients = np.linalg.solve(x.T @ x + 1e-5 * len(y) * np.eye(x.shape[1]), x.T @ y)
    fitted, wanted = x @ coefficients, new @ coefficients
    order = np.argsort(fitted, kind="stable")
    first, last = (np.searchsorted(fitted[order], wanted, side) for side in ("left", "right"))
    # Among tied predictions any row may give; otherwise one of the nearest ranks on either side.
    reach = np.where(last - first >= _DONORS, 0, (_DONORS + 1) // 2)
    return y[order[rng.integers(np.maximum(first - reach, 0), np.minimum(last + reach, len(y)))]]


def _draw_levels(x: np.ndarray, y: np.ndarray, new: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Exponential row weights are the Bayesian bootstrap, which never loses a rare level."""
    from sklearn.linear_model import LogisticRegression

    if np.ptp(y) == 0:
        return np.full(len(new), y[0])
    model = LogisticRegression(alpha=0.1, max_iter=500).fit(
        x, y.astype(int), sample_weight=rng.exponential(size=len(y))
    )
    return model.classes_[(model.predict_proba(new).cumsum(axis=1)[:, :-1] < rng.random((len(new), 1))).sum(axis=1)]


@dataclass(frozen=True)
class Pooled:
    estimate: np.ndarray
    std_error: np.ndarray
    df: np.ndarray
    missing_information: np.ndarray  # the share of the variance that is due to the gaps


def pool(estimates: np.ndarray, std_errors: np.ndarray, complete_df: np.ndarray | float = np.inf) -> Pooled:
    """Rubin's rules over the first axis, with Barnard and Rubin's (1999) degrees of freedom."""
    count = len(estimates)
    between = (1 + 1 / count) * estimates.var(axis=0, ddof=1)
    total = np.mean(std_errors**2, axis=0) + between
    with np.errstate(divide="ignore", invalid="ignore"):
        share = between / total
        observed_df = (1 - 2 / (complete_df + 3)) * complete_df * (1 - share)
        df = 1 / (share**2 / (count - 1) + 1 / observed_df)
    return Pooled(estimates.mean(axis=0), np.sqrt(total), df, share)
