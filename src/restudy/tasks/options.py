"""Check an entry's options against the type hints of its function."""

import types
import typing
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal

from restudy.errors import StudyError, unknown

_NAMES = {int: "a whole number", float: "a number", str: "text", bool: "true or false", types.NoneType: "null"}


def checked_options(function: Callable[..., Any], options: dict[str, Any]) -> dict[str, Any]:
    """The options, with a single value put in a list where a list is expected."""
    try:
        hints = typing.get_type_hints(function)
    except NameError:  # hints that exist only for a type checker
        return options
    checked = {}
    for name, value in options.items():
        hint = hints.get(name, Any)
        if _fits(value, hint):
            checked[name] = value
        elif value is not None and _fits([value], hint):
            checked[name] = [value]
        elif choices := _choices(hint):
            wrong = next((item for item in value if item not in choices), value) if isinstance(value, list) else value
            raise StudyError(unknown(name, wrong, choices), (name,))
        else:
            raise StudyError(f"'{name}' must be {_describe(hint)}, not {value!r}.", (name,))
    return checked


def _is_union(hint: Any) -> bool:
    return typing.get_origin(hint) in (typing.Union, types.UnionType)


def _fits(value: Any, hint: Any) -> bool:
    origin, parts = typing.get_origin(hint) or hint, typing.get_args(hint)
    if _is_union(hint):
        return any(_fits(value, part) for part in parts)
    if origin is Literal:
        return value in parts
    if origin in (list, Sequence):
        return isinstance(value, list) and (not parts or all(_fits(item, parts[0]) for item in value))
    if origin in (dict, Mapping):
        return isinstance(value, dict) and (not parts or all(_fits(item, parts[1]) for item in value.values()))
    if hint is float:
        return type(value) in (int, float)
    return type(value) is hint if hint in _NAMES else True


def _choices(hint: Any) -> list[Any]:
    parts = typing.get_args(hint)
    return (
        list(parts) if typing.get_origin(hint) is Literal else [choice for part in parts for choice in _choices(part)]
    )


def _describe(hint: Any) -> str:
    parts = typing.get_args(hint)
    if _is_union(hint):
        return " or ".join(map(_describe, parts))
    if typing.get_origin(hint) in (list, Sequence):
        return f"a list, each item {_describe(parts[0])}"
    return _NAMES.get(hint, "a list" if hint is list else "a mapping")
