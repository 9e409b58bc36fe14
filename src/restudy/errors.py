"""Mistakes in the user's files, which are shown as one message and never as a traceback."""

from collections.abc import Iterable
from difflib import get_close_matches

Where = tuple[str | int, ...]


class StudyError(Exception):
    """Something the user can mend. `where` is the path of keys in the study file that it concerns."""

    def __init__(self, message: str, where: Where = ()) -> None:
        super().__init__(message)
        self.where = where


class TooLittleData(StudyError):
    """The table cannot support the analysis. An analysis that runs by default reports this as a failed check."""


def listing(names: Iterable[object], most: int = 12) -> str:
    """Join names with commas and a final "and", counting those beyond `most`."""
    words = [str(name) for name in names]
    if len(words) > most:
        words = [*words[:most], f"{len(words) - most:,} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def unknown(kind: str, name: object, known: Iterable[object]) -> str:
    """Say that `name` does not exist, and offer the nearest match or else the choices."""
    choices = {str(choice).casefold(): str(choice) for choice in known}
    message = f"There is no {kind} '{name}'."
    if nearest := get_close_matches(str(name).casefold(), choices, n=1):
        return f"{message} Did you mean '{choices[nearest[0]]}'?"
    return f"{message} Choose from {listing(choices.values(), most=20)}." if choices else message
