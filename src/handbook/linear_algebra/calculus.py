"""Derivatives and integrals, exactly and numerically."""

from fractions import Fraction
from itertools import product

import numpy as np
from numpy.polynomial import polynomial
from scipy import differentiate, integrate, optimize, special

from handbook.linear_algebra.parts import equal, table, together, vector_text
from restudy import Figure, Result
from restudy.analyses.matrices.matrix import agreement
from restudy.reporting import figures

_SUPERSCRIPTS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")


def derivatives_and_integrals() -> Result:
    """Differentiate and integrate polynomials exactly, check a gradient, classify critical points, and integrate."""
    return together(_symbolic(), _gradient(), _critical_points(), _quadrature())


def _symbolic() -> Result:
    inner, integrand = (np.array([Fraction(c) for c in given]) for given in ([3, 0, 1], [0, 0, 2]))
    derivative = polynomial.polyder(polynomial.polypow(inner, 7))
    chain_rule = 7 * polynomial.polymul(polynomial.polypow(inner, 6), polynomial.polyder(inner))
    antiderivative = polynomial.polyint(integrand)
    rows = [("Derivative of (x² + 3)⁷", _written(derivative)), ("Antiderivative of 2x²", _written(antiderivative))]
    return Result(
        values={"at_one": int(polynomial.polyval(1, derivative))},
        tables={"symbolic": table(rows, ["task", "result"], "Calculus on exact coefficients.")},
        checks=[
            equal("chain_rule", "The derivative is the chain rule's 14x(x² + 3)⁶", derivative, chain_rule, "symbolic"),
            equal(
                "inverse",
                "The antiderivative's derivative is 2x²",
                polynomial.polyder(antiderivative),
                integrand,
                "symbolic",
            ),
        ],
    )


def _written(coefficients: np.ndarray) -> str:
    """A polynomial with positive coefficients and no constant, highest power first."""
    terms = [
        f"{c if c.denominator == 1 else f'({c})'}x{str(power).translate(_SUPERSCRIPTS) if power > 1 else ''}"
        for power, c in enumerate(coefficients)
        if c
    ]
    return " + ".join(reversed(terms))


def _gradient(step: float = 1e-5) -> Result:
    def f(point: np.ndarray) -> float:
        x, y, z = point
        return 3 * x**2 - 2 * y**3 - 2 * x * np.exp(z)

    def slope(direction: np.ndarray) -> float:
        return (f(point + step * direction) - f(point - step * direction)) / (2 * step)

    x, y, z = point = np.array([3.0, -2, 1])
    gradient = np.array([6 * x - 2 * np.exp(z), -6 * y**2, -2 * x * np.exp(z)])
    forward, central = optimize.approx_fprime(point, f, step), np.array([slope(axis) for axis in np.eye(3)])
    rows = zip("xyz", gradient, np.abs(forward - gradient), np.abs(central - gradient), strict=True)
    along, across = gradient / np.linalg.norm(gradient), np.cross(gradient, [0, 0, 1])
    across /= np.linalg.norm(across)
    degrees = np.arange(-180, 181, 5)
    slopes = [slope(np.cos(angle) * along + np.sin(angle) * across) for angle in np.radians(degrees)]
    headers = ["variable", "partial derivative", "error, forward", "error, central"]
    caption = "The slope by central differences, as the direction turns away from the gradient."
    return Result(
        values={
            "gradient_length": np.linalg.norm(gradient),
            "steepest": max(slopes),
            "steepest_at": degrees[np.argmax(slopes)],
        },
        tables={
            "gradient": table(
                rows, headers, f"The gradient at {vector_text(point)}, and differences with h = {step:.5f}."
            )
        },
        figures={
            "slopes": figures.lines(degrees, {"": slopes}, xlabel="Angle (degrees)", ylabel="Slope", caption=caption)
        },
    )


def _landscape(point: np.ndarray) -> np.ndarray:
    x, y = point
    return (x**2 - 1) ** 2 + (y**2 - 1) ** 2 + 0.4 * x + 0.2 * y


def _landscape_gradient(point: np.ndarray) -> np.ndarray:
    return 4 * point * (point**2 - 1) + [0.4, 0.2]


def _critical_points() -> Result:
    roots = [optimize.root(_landscape_gradient, start, tol=1e-12).x for start in product([-1, 0, 1], repeat=2)]
    figure, axes = figures.canvas(height=4)
    grid = np.array(np.meshgrid(*[np.linspace(-1.45, 1.45, 60)] * 2))
    figure.colorbar(axes.contourf(*grid, _landscape(grid), 12, cmap="Blues", alpha=0.7), label="f(x, y)")
    rows: list[tuple] = []
    for point in sorted(roots, key=lambda root: float(_landscape(root))):
        curvatures = np.linalg.eigvalsh(differentiate.hessian(_landscape, point).ddf)
        kind = ["Local maximum", "Saddle", "Local minimum" if rows else "Global minimum"][np.sum(curvatures > 0)]
        axes.plot(*point, "ko", markersize=4)
        axes.annotate(kind, point, (0, 5), textcoords="offset points", ha="center")
        rows.append((kind, *point, _landscape(point), vector_text(curvatures)))
    axes.set(xlabel="x", ylabel="y")
    largest = max(np.abs(_landscape_gradient(root)).max() for root in roots)
    return Result(
        tables={"critical": table(rows, ["kind", "x", "y", "f", "eigenvalues of the Hessian"], "The critical points.")},
        figures={"landscape": Figure(figure, "The function and its critical points.", "Four basins around a hill.")},
        checks=[agreement("stationary", "The gradient vanishes at every point", largest, "critical")],
    )


def _quadrature() -> Result:
    def density(x: float) -> float:
        return np.exp(-(x**2) / 2) / np.sqrt(2 * np.pi)

    rows = []
    for low, high in (-1, 1), (-np.inf, 1.96), (-1000, 10_000):
        area, estimate = integrate.quad(density, low, high)
        rows.append((low, high, area, estimate, special.ndtr(high) - special.ndtr(low)))
    headers = ["from", "to", "quadrature", "its own error estimate", "distribution function"]
    return Result(tables={"areas": table(rows, headers, "Areas under the standard normal density.")})
