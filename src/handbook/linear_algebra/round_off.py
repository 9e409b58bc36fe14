"""What finite precision does to a sum, a difference quotient and the solution of a system."""

import decimal
from fractions import Fraction

import numpy as np
from scipy import linalg

from handbook.linear_algebra.parts import table, together
from restudy import Check, Result
from restudy.analyses.matrices.matrix import EPSILON, relative_error
from restudy.reporting import figures


def finite_precision() -> Result:
    """Show the limits of floating-point numbers, bracket a sum, and count the digits that a solve loses."""
    return together(_formats(), _difference_quotient(), _brackets(), _conditioning())


def _formats() -> Result:
    formats: dict[str, np.finfo] = {
        "Half": np.finfo(np.float16),
        "Single": np.finfo(np.float32),
        "Double": np.finfo(np.float64),
    }
    limits = [
        (name, info.bits, *map(float, (info.eps, info.tiny, info.max, np.spacing(info.dtype.type(10_000)))))
        for name, info in formats.items()
    ]
    with np.errstate(all="ignore"):
        surprises = [
            ("Overflow", "1e200 × 1e200", np.float64(1e200) * 1e200),
            ("Underflow", "1e-200 / 1e200", np.float64(1e-200) / 1e200),
            ("Not a number", "0.0 / 0.0", np.float64(0) / 0),
            ("Wraparound", "127 + 1 in 8-bit integers", np.int8(127) + np.int8(1)),
            ("One order of a sum", "1 + (-1 - ε/2)", 1 + (-1 - EPSILON / 2)),
            ("The other order", "(1 - 1) - ε/2", (1 - 1) - EPSILON / 2),
            ("Cancellation", "3.14159 - 3.14158 in single precision", float(np.float32(3.14159) - np.float32(3.14158))),
        ]
    headers = ["format", "bits", "epsilon", "smallest normal", "largest", "spacing at 10,000"]
    printed = [(what, sum_, f"{result:.6g}") for what, sum_, result in surprises]
    return Result(
        tables={
            "formats": table(limits, headers, "The IEEE 754 binary formats."),
            "surprises": table(printed, ["effect", "expression", "result"], "Arithmetic at the limits."),
        }
    )


def _difference_quotient() -> Result:
    steps = np.logspace(-16, 0, 65)
    errors = np.abs((np.sin(1 + steps) - np.sin(1)) / steps - np.cos(1))
    caption = "The error of (sin(1 + h) − sin 1) / h as an estimate of cos 1."
    return Result(
        values={"best_step": steps[errors.argmin()]},
        figures={
            "quotient": figures.lines(steps, {"": errors}, xlabel="Step h", ylabel="Error", caption=caption, log="xy")
        },
    )


def _brackets(terms: int = 100) -> Result:
    exact = sum(Fraction(1, k) for k in range(1, terms + 1))
    rows, inside = [], True
    for digits in 3, 6, 12:
        ends = []
        for rounding in decimal.ROUND_FLOOR, decimal.ROUND_CEILING:
            with decimal.localcontext(prec=digits, rounding=rounding):
                ends.append(sum((1 / decimal.Decimal(k) for k in range(1, terms + 1)), decimal.Decimal(0)))
        inside &= Fraction(ends[0]) <= exact <= Fraction(ends[1])
        rows.append((digits, *map(str, ends)))
    finding = "The sum in exact fractions lies between the ends."
    return Result(
        values={"harmonic": float(exact)},
        tables={
            "brackets": table(rows, ["digits", "rounded down", "rounded up"], f"Bounds on 1 + 1/2 + … + 1/{terms}.")
        },
        checks=[Check("bracketed", inside, finding, "A step was rounded the wrong way.", about="brackets")],
    )


def _conditioning() -> Result:
    rows = []
    for size in 3, 5, 7, 9, 11:
        matrix, truth = linalg.hilbert(size), np.ones(size)
        singular, right = linalg.svdvals(matrix), matrix @ truth
        x, condition = np.linalg.solve(matrix, right), singular[0] / singular[-1]
        lost = np.log10(max(relative_error(x, truth) / EPSILON, 1))
        rows.append((size, float(f"{condition:.3g}"), np.log10(condition), lost, relative_error(matrix @ x, right)))
    headers = ["size", "condition number", "its logarithm", "digits lost", "relative residual"]
    return Result(tables={"condition": table(rows, headers, "Solving Hilbert systems whose solution is all ones.")})
