"""Expressions over a table's columns, for filters, derived columns and formulas.

They are interpreted, never executed, and missing stays missing: `age >= 30` is unknown where the age is.
"""

import ast
import operator
import re
from collections.abc import Callable
from functools import reduce
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from restudy.columns import as_text, kind, require_columns
from restudy.errors import StudyError, unknown

_TOKEN = re.compile(r"""`([^`]*)`|"[^"]*"|'[^']*'|\^|&&?|\|\|?|(?<![\w.])[^\W\d][\w.]*""")
_SPELLINGS = {"^": "**", "&": " and ", "&&": " and ", "|": " or ", "||": " or "}
_KEYWORDS = {"and", "or", "not", "in", "if", "else"}
_CONSTANTS = {"true": True, "True": True, "false": False, "False": False, "null": None}
_ARITHMETIC: dict[type, Callable[[Any, Any], Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: operator.pow,
}
_COMPARISONS: dict[type, Callable[[Any, Any], Any]] = {
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}
_MATHS: dict[str, Callable[..., Any]] = {
    name: getattr(np, name) for name in ("log", "log2", "log10", "log1p", "exp", "sqrt", "abs", "floor", "ceil")
} | {"min": lambda *terms: reduce(np.minimum, terms), "max": lambda *terms: reduce(np.maximum, terms)}
_DATE_PARTS = ("year", "month", "day")
_FUNCTIONS = (*_MATHS, *_DATE_PARTS, "round", "missing", "cut", "I")


class Expression:
    def __init__(self, text: str) -> None:
        self.text = text
        self._names: list[str] = []
        try:
            self._tree = ast.parse(_TOKEN.sub(self._respell, text).strip().replace("\n", " "), mode="eval").body
        except (SyntaxError, RecursionError, MemoryError):
            hint = "Compare with ==, and put a name with spaces or symbols in `backticks`."
            raise StudyError(f"The expression '{text}' cannot be read. {hint}") from None

    def _respell(self, token: re.Match[str]) -> str:
        """Replace each name by a numbered one, so that any column name will do."""
        word = token[0]
        if word in _SPELLINGS or word in _KEYWORDS or word[0] in "\"'":
            return _SPELLINGS.get(word, word)
        if word in _CONSTANTS:
            return repr(_CONSTANTS[word])
        self._names.append(word.strip("`"))
        return f"_{len(self._names) - 1}"

    def _name(self, node: ast.Name) -> str:
        return self._names[int(node.id[1:])]

    @property
    def columns(self) -> list[str]:
        nodes = list(ast.walk(self._tree))
        called = [node.func for node in nodes if isinstance(node, ast.Call)]
        return list(
            dict.fromkeys(self._name(node) for node in nodes if isinstance(node, ast.Name) and node not in called)
        )

    def __call__(self, data: pd.DataFrame) -> pd.Series:
        require_columns(data, self.columns)
        try:
            with np.errstate(all="ignore"):
                return self._finite(self._series(self._tree, data))
        except (TypeError, ValueError, AttributeError, IndexError) as error:
            raise StudyError(f"The expression '{self.text}' does not suit its columns: {error}") from None

    def _series(self, node: ast.expr, data: pd.DataFrame) -> pd.Series:
        value = self._value(node, data)
        return (
            value if isinstance(value, pd.Series) else pd.Series(np.nan if value is None else value, index=data.index)
        )

    def _value(self, node: ast.expr, data: pd.DataFrame) -> Any:
        match node:
            case ast.Constant(value):
                return value
            case ast.UnaryOp(ast.USub(), ast.Constant(int(value) | float(value))):
                return -value
            case ast.Name():
                return data[self._name(node)]
            case ast.List(items) | ast.Tuple(items):
                return [self._value(item, data) for item in items]
            case ast.UnaryOp(ast.USub(), operand):
                return -_numbers(self._series(operand, data))
            case ast.UnaryOp(ast.Not(), operand):
                return ~as_truth(self._series(operand, data))
            case ast.BoolOp(connective, operands):
                truths = [as_truth(self._series(operand, data)) for operand in operands]
                return reduce(operator.and_ if isinstance(connective, ast.And) else operator.or_, truths)
            case ast.BinOp(left, sign, right) if type(sign) in _ARITHMETIC:
                first, second = self._series(left, data), self._series(right, data)
                if isinstance(sign, ast.Sub) and "date" in (kind(first), kind(second)):
                    return (_dates(first) - _dates(second)) / pd.Timedelta(days=1)
                return _calculate(_ARITHMETIC[type(sign)], first, second)
            case ast.Compare(left, signs, others):
                sides = [self._finite(self._value(side, data)) for side in (left, *others)]
                return reduce(operator.and_, map(_compare, sides, signs, sides[1:]))
            case ast.IfExp(test, then, otherwise):
                parts = [self._series(part, data) for part in (test, then, otherwise)]
                return _choose(as_truth(parts[0]), parts[1], parts[2])
            case ast.Call(ast.Name() as function, [first, *rest], []):
                return self._call(self._name(function), self._series(first, data), rest, data)
        raise StudyError(
            f"The expression '{self.text}' holds something other than arithmetic, logic and known functions."
        )

    def _call(self, name: str, first: pd.Series, rest: list[ast.expr], data: pd.DataFrame) -> pd.Series:
        if name not in _FUNCTIONS:
            raise StudyError(unknown("function", name, _FUNCTIONS))
        if rest and name not in ("min", "max", "round", "cut"):
            raise TypeError(f"{name}() takes one argument.")
        if name in _MATHS:
            return _calculate(_MATHS[name], first, *(self._series(node, data) for node in rest))
        if name in _DATE_PARTS:
            return getattr(_dates(first).dt, name).astype(float)
        constants = [self._value(node, data) for node in rest]
        if name == "cut":
            return _cut(self._finite(_numbers(first)), *constants)
        if name == "round":
            return _numbers(first).round(*constants)
        return first.isna().astype("boolean") if name == "missing" else first

    def _finite(self, value: Any) -> Any:
        if isinstance(value, pd.Series) and value.dtype.kind == "f" and (count := int(np.isinf(value).sum())):
            raise StudyError(
                f"The expression '{self.text}' has no finite value in {count:,} of the rows, as after a division by 0 "
                "or the logarithm of 0. Filter those rows out first, or guard it: log(x) if x > 0 else null."
            )
        return value


def as_truth(column: pd.Series) -> pd.Series:
    if not pd.api.types.is_bool_dtype(column):
        raise StudyError("A condition must be true or false. Write a comparison, such as age >= 18.")
    return column.astype("boolean")


def _numbers(column: pd.Series) -> pd.Series:
    if not pd.api.types.is_numeric_dtype(column):
        raise TypeError(f"{repr(column.name) if column.name else 'a value'} is of type {kind(column)}, not a number.")
    return column.astype(float)


def _dates(column: pd.Series) -> pd.Series:
    if kind(column) == "number":
        raise TypeError("a number is not a date.")
    return column if kind(column) == "date" else pd.to_datetime(column, format="ISO8601")


def _calculate(function: Callable[..., Any], *operands: pd.Series) -> pd.Series:
    """Missing where an operand is missing, and infinite where the operands are there but give no number."""
    numbers = [_numbers(operand) for operand in operands]
    undefined = reduce(operator.or_, map(np.isinf, numbers))
    return function(*numbers).fillna(np.inf).mask(undefined, np.inf).mask(reduce(operator.or_, map(pd.isna, numbers)))


def _compare(left: Any, sign: ast.cmpop, right: Any) -> pd.Series:
    if isinstance(sign, ast.In | ast.NotIn):
        if not isinstance(right, list) or not right:
            raise TypeError("`in` takes a list, such as ['a', 'b'].")
        found = reduce(operator.or_, [_compare(left, ast.Eq(), item) for item in right])
        return found if isinstance(sign, ast.In) else ~found
    if left is None or right is None:
        raise TypeError("nothing equals null. Write missing(column).")
    left, right = _comparable(left, right, sign), _comparable(right, left, sign)
    return _COMPARISONS[type(sign)](left, right).astype("boolean").mask(pd.isna(left) | pd.isna(right))


def _comparable(value: Any, other: Any, sign: ast.cmpop) -> Any:
    """`value` in the terms of what it is compared with. A level that does not exist is a slip, not a false answer."""
    if isinstance(value, pd.Series):
        if pd.api.types.is_numeric_dtype(value) or kind(value) == "date":
            return value
        if not isinstance(sign, ast.Eq | ast.NotEq):
            raise TypeError(f"the levels of '{value.name}' have no size. Use ==, != or `in`.")
        if isinstance(other, pd.Series) and pd.api.types.is_numeric_dtype(other):
            raise TypeError(f"'{value.name}' holds no numbers, and '{other.name}' does.")
        return value.astype("str") if isinstance(other, pd.Series) else value
    if pd.api.types.is_numeric_dtype(other):
        if isinstance(value, str):
            raise TypeError(f"'{other.name}' holds numbers, and '{value}' is text.")
        return value
    if kind(other) == "date":
        return _dates(pd.Series([value])).iloc[0]
    if isinstance(other.dtype, pd.CategoricalDtype) and as_text(value) not in other.cat.categories:
        raise StudyError(unknown(f"level of '{other.name}' called", as_text(value), other.cat.categories))
    return as_text(value)


def _choose(condition: pd.Series, then: pd.Series, otherwise: pd.Series) -> pd.Series:
    present = [branch for branch in (then, otherwise) if branch.notna().any()]
    if len({pd.api.types.is_numeric_dtype(branch) for branch in present}) > 1:
        raise TypeError("one branch of `if` gives numbers and the other does not.")
    chosen = np.where(condition.fillna(False), then.astype(object), otherwise.astype(object))
    return pd.Series(chosen, index=condition.index).where(condition.notna(), np.nan).infer_objects()


def _cut(numbers: pd.Series, edges: list[float], names: list[str] | None = None) -> pd.Series:
    """Bands that include their lower edge, and are open at both ends."""
    inner = [f"{as_text(low)} to <{as_text(high)}" for low, high in pairwise(edges)]
    names = names or [f"<{as_text(edges[0])}", *inner, f"≥{as_text(edges[-1])}"]
    return pd.cut(numbers, [-np.inf, *edges, np.inf], right=False, labels=list(map(as_text, names))).cat.as_unordered()
