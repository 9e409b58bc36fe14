"""Numbers as a reader wants them."""

import math
from numbers import Integral, Real
from typing import Any

ABSENT = "–"
_SUPERSCRIPTS = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def fixed(value: float, decimals: int) -> str:
    """With a real minus sign, no negative zero, and thousands grouped from 10,000."""
    rounded = round(value, decimals) + 0
    return f"{rounded or 0:{',' if abs(rounded) >= 10_000 else ''}.{max(decimals, 0)}f}".replace("-", "−")


def power_of_ten(exponent: int) -> str:
    return f"10{str(exponent).translate(_SUPERSCRIPTS)}"


def number(value: Any, digits: int = 3) -> str:
    """A number to `digits` significant digits, though never rounded left of the decimal point."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if not isinstance(value, Real):
        return ABSENT if value is None else str(value)
    if isinstance(value, Integral):
        return f"{int(value):{',' if abs(int(value)) >= 10_000 else ''}d}".replace("-", "−")
    size = abs(value := float(value))
    if not math.isfinite(size):
        return ABSENT if math.isnan(size) else "∞" if value > 0 else "−∞"
    mantissa, exponent = f"{value:.{digits - 1}e}".split("e")
    if size and not 1e-4 <= size < 1e12:
        return f"{mantissa.replace('-', '−')} × {power_of_ten(int(exponent))}"
    return fixed(value, 0 if value.is_integer() else max(0, digits - 1 - int(exponent)))


def p_value(value: float | None) -> str:
    if value is None or math.isnan(value):
        return ABSENT
    return "<0.001" if value < 0.001 else ">0.99" if value > 0.99 else f"{value:.{3 if value < 0.1 else 2}f}"


def p_is(value: float) -> str:
    """A p-value for a sentence: "p = 0.03" or "p < 0.001"."""
    text = p_value(value)
    return f"p\u00a0{text[0]}\u00a0{text[1:]}" if text[0] in "<>" else f"p\u00a0=\u00a0{text}"


def percent(share: float, aligned: bool = False) -> str:
    """Never 0% or 100% for a share that is neither. `aligned` keeps the decimal of 95.0%, for a column."""
    if math.isnan(share):
        return ABSENT
    return (
        "<0.1%"
        if 0 < share < 0.0005
        else ">99.9%"
        if 0.9995 <= share < 1
        else f"{share:.1%}".replace(".0%", ".0%" if aligned else "%")
    )


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{number(int(count))} {noun if count == 1 else plural or noun + 's'}"


def with_interval(estimate: float, low: float, high: float, *, reference: float | None = None) -> str:
    """An estimate and its interval, to two digits of the nearer end's distance.

    An end that would round onto `reference`, such as a ratio of 1, gets the digits that show its side.
    """
    reach = min(estimate - low, high - estimate)
    values = (estimate, low, high)
    if not (math.isfinite(low + high) and 1e-5 <= reach < 1e11):
        digits = (
            3
            if not 0 < reach < math.inf or not 0 < abs(estimate) < math.inf
            else max(3, min(10, 2 + int(math.log10(abs(estimate) / reach))))
        )
        texts = [number(float(value), digits) for value in values]
        return texts[0] if math.isnan(low) else "{} ({} to {})".format(*texts)
    decimals = max(0, 1 - math.floor(math.log10(reach)))
    if reference is not None and any(round(end, decimals) == reference for end in (low, high)):
        decimals += 1
    return "{} ({} to {})".format(*(fixed(value, decimals) for value in values))
