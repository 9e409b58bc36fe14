"""Means and covariances of numeric columns, and the Gaussian distribution that they determine."""

import numpy as np
import pandas as pd
from scipy import special

from restudy.analyses.checks import rows_left_out
from restudy.analyses.probability.outcomes import row_masses
from restudy.columns import label, numeric_rows
from restudy.errors import StudyError, TooLittleData, listing, unknown
from restudy.reporting import figures
from restudy.reporting.numbers import number, p_is
from restudy.result import Check, Figure, Result, Table

_MOST_COLUMNS = 30


def column_moments(data: pd.DataFrame, *, columns: list[str], mass: str | None = None) -> Result:
    """Compute the means, variances, standard deviations and covariances of numbers, in the rows that have them all.

    mass: A column with each row's probability, or a multiple of it. The rows are then a whole distribution, and
        the divisor is the total mass. Default: the rows are a sample, and the divisor is n - 1.
    """
    _require_distinct(columns, least=1)
    rows = numeric_rows(data, columns, also=[mass])
    points, masses = rows[columns].to_numpy(float), row_masses(rows, mass)
    mean = np.average(points, axis=0, weights=masses)
    covariance = np.atleast_2d(np.cov(points, rowvar=False, aweights=masses, ddof=0 if mass else 1))
    divisor = "the total mass" if mass else f"n − 1 = {number(len(rows) - 1)}"
    values, table = _moments(data, columns, mean, covariance, f"Means and covariances, with {divisor} as divisor.")
    return Result(
        values={"n": len(rows)} | values, tables={"moments": table}, checks=[rows_left_out(data, rows, "moments")]
    )


def multivariate_gaussian(data: pd.DataFrame, *, columns: list[str], given: dict[str, float] | None = None) -> Result:
    """Fit a Gaussian distribution to several numbers, check its shape, and condition it on known values.

    The fit is the sample mean and the covariance with divisor n - 1. The check is Mardia's pair of tests, which
    detect little unless there are many more rows than columns.

    columns: Two to 30 numbers. The first two are drawn.
    given: Values for some of the columns. The distribution of the others is conditioned on them, taking the fit
        as exact.
    """
    _require_distinct(columns, least=2)
    rows = numeric_rows(data, columns, least=len(columns) + 2)
    points = rows.to_numpy(float)
    if np.linalg.eigvalsh(np.corrcoef(points, rowvar=False))[0] < 1e-10:
        raise TooLittleData("One column is a linear function of the others, so there is no density. Leave it out.")
    mean, covariance = points.mean(axis=0), np.cov(points, rowvar=False)
    values, fit = _moments(data, columns, mean, covariance, "The fitted means and covariances, with divisor n − 1.")
    tables = {"fit": fit}
    if given:
        others, centre, spread = _condition(columns, mean, covariance, given)
        known = listing(f"{label(data, name)} = {number(value, 6)}" for name, value in given.items())
        found, tables["conditional"] = _moments(data, others, centre, spread, f"The fit, given {known}.")
        values |= {f"conditional.{key}": value for key, value in found.items()}
    skewness, kurtosis = _mardia(points)
    return Result(
        values={"n": len(rows), "skewness": skewness, "kurtosis": kurtosis} | values,
        tables=tables,
        figures={"contours": _contours(points, mean, covariance, [label(data, name) for name in columns])},
        checks=[rows_left_out(data, rows, "fit"), _gaussian_shape(skewness, kurtosis, *points.shape)],
    )


def _require_distinct(columns: list[str], least: int) -> None:
    if not least <= len(set(columns)) == len(columns) <= _MOST_COLUMNS:
        raise StudyError(f"Name from {least} to {_MOST_COLUMNS} columns, each once.", ("columns",))


def _moments(
    data: pd.DataFrame, columns: list[str], mean: np.ndarray, covariance: np.ndarray, caption: str
) -> tuple[dict[str, float], Table]:
    values: dict[str, float] = {}
    deviation = np.sqrt(np.diag(covariance))
    for i, name in enumerate(columns):
        values |= {f"{name}.mean": mean[i], f"{name}.variance": covariance[i, i], f"{name}.sd": deviation[i]}
        values |= {f"{name}.covariance.{columns[j]}": covariance[i, j] for j in range(i + 1, len(columns))}
    names = pd.Index([label(data, name) for name in columns], name="column")
    frame = pd.DataFrame({"mean": mean, "standard_deviation": deviation}, names)
    headings = [f"covariance with {name}" for name in columns] if len(columns) > 1 else ["variance"]
    frame[headings] = covariance
    note = "A column's covariance with itself is its variance." if len(columns) > 1 else ""
    return values, Table(frame, caption, note, row_level=False)


def _condition(
    columns: list[str], mean: np.ndarray, covariance: np.ndarray, given: dict[str, float]
) -> tuple[list[str], np.ndarray, np.ndarray]:
    """The columns that are not given, with their conditional mean and covariance."""
    for name in given:
        if name not in columns:
            raise StudyError(unknown("fitted column", name, columns), ("given",))
    known = [columns.index(name) for name in given]
    free = [position for position, name in enumerate(columns) if name not in given]
    if not free:
        raise StudyError("`given` must leave at least one column free.", ("given",))
    between = covariance[np.ix_(known, free)]
    slopes = np.linalg.solve(covariance[np.ix_(known, known)], between).T
    shift = slopes @ (np.array(list(given.values())) - mean[known])
    return (
        [columns[position] for position in free],
        mean[free] + shift,
        covariance[np.ix_(free, free)] - slopes @ between,
    )


def _mardia(points: np.ndarray) -> tuple[float, float]:
    """Mardia's skewness and kurtosis, from the whitened points and so without a matrix of all pairs of rows."""
    n = len(points)
    white = np.linalg.qr(points - points.mean(axis=0))[0] * np.sqrt(n)
    third_moments = np.array([(white.T * column) @ white / n for column in white.T])
    squared_distances = (white**2).sum(axis=1)
    return (third_moments**2).sum(), (squared_distances**2).mean()


def _gaussian_shape(skewness: float, kurtosis: float, n: int, d: int) -> Check:
    skewness_p = special.chdtrc(d * (d + 1) * (d + 2) / 6, n * skewness / 6)
    expected = d * (d + 2) * (n - 1) / (n + 1)
    kurtosis_p = 2 * special.ndtr(-abs(kurtosis - expected) / np.sqrt(8 * d * (d + 2) / n))
    finding = (
        f"Mardia's skewness is {number(skewness)} ({p_is(skewness_p)}), and the kurtosis is {number(kurtosis)} where "
        f"a Gaussian sample has about {number(expected)} ({p_is(kurtosis_p)})."
    )
    remedy = "Look for groups or outliers, or transform a skewed column, before trusting the contours or a conditional."
    least = min(skewness_p, kurtosis_p)
    return Check("gaussian_shape", least >= 0.025, finding, remedy, least, "contours")  # 5%, shared by two tests


def _contours(points: np.ndarray, mean: np.ndarray, covariance: np.ndarray, names: list[str]) -> Figure:
    figure, axes = figures.canvas(width=4.8, height=3.2)
    figures.points(axes, points[:, 0], points[:, 1])
    angles = np.linspace(0, 2 * np.pi, 200)
    ellipse = np.linalg.cholesky(covariance[:2, :2]) @ [np.cos(angles), np.sin(angles)]
    for share, style in ((0.5, "-"), (0.95, "--")):
        radius = np.sqrt(-2 * np.log(1 - share))
        axes.plot(*(mean[:2, None] + radius * ellipse), style, color=figures.ORANGE, label=f"{share:.0%}")
    axes.set(xlabel=figures.shorten(names[0]), ylabel=figures.shorten(names[1]))
    axes.legend()
    caption = f"The contours that hold 50% and 95% of the fitted Gaussian.{figures.thinning_note(len(points))}"
    return Figure(figure, caption, f"Two ellipses over the points of {names[1]} against {names[0]}.", row_level=True)
