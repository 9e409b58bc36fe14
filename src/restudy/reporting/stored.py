"""Read a stored result, without any scientific library."""

import csv
import re
from functools import cached_property
from pathlib import Path
from typing import Any

from restudy.files import read_json

FORMAT = 1
_FORMULA = re.compile(r"'*(?:[=@\t\r]|[-+](?!\d*\.?\d*$))")


def guard(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    return f"'{text}" if _FORMULA.match(text) else text


def unguard(text: str) -> str:
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text


class Stored:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        about = read_json(folder / "result.json")
        self.summary: str = about["summary"]
        self.methods: str = about["methods"]
        self.timed: bool = about["timed"]
        self.tables: dict[str, dict[str, Any]] = about["tables"]
        self.figures: dict[str, dict[str, Any]] = about["figures"]

    @cached_property
    def values(self) -> dict[str, Any]:
        return read_json(self.folder / "values.json")

    @cached_property
    def checks(self) -> list[dict[str, Any]]:
        return read_json(self.folder / "checks.json")

    def table(self, key: str) -> tuple[list[str], list[list[Any]]]:
        """A table's header and its rows at full precision. An empty cell is None."""
        with (self.folder / f"{key}.csv").open(newline="", encoding="utf-8") as file:
            names, *rows = csv.reader(file)
        header = list(map(unguard, names))
        readers = [unguard if name in self.tables[key]["text_columns"] else _number for name in header]
        return header, [[read(cell) if cell else None for read, cell in zip(readers, row, strict=True)] for row in rows]

    def records(self, key: str) -> list[dict[str, Any]]:
        header, rows = self.table(key)
        return [dict(zip(header, row, strict=True)) for row in rows]


def _number(text: str) -> float | int | bool:
    if text in ("True", "False"):
        return text == "True"
    return int(text) if text.lstrip("-").isdigit() else float(text)
