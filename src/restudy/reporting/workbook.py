"""Gather a study's tables in one workbook, at full precision and without its row-level tables."""

import datetime
import io
import math
import re
import zipfile
from typing import Any

import openpyxl
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, WriteOnlyCell
from openpyxl.styles import Font
from openpyxl.utils import get_column_letter
from openpyxl.writer.excel import ExcelWriter

from restudy.files import RESULTS
from restudy.reporting.stored import Stored
from restudy.tasks.task import Task

_MOST_ROWS = 100_000


def run(task: Task) -> None:
    book = openpyxl.Workbook(write_only=True)
    tables = [
        (f"{name}.{key}", result, key)
        for name, about in task.settings["results"].items()
        for result in [Stored(RESULTS / about["id"])]
        for key, table in result.tables.items()
        if not table["row_level"]
    ]
    titles = [re.sub(r"[^\w. -]", "_", f"{position} {name}")[:31] for position, (name, _, _) in enumerate(tables, 1)]
    contents = [
        [title, name, result.tables[key]["caption"]] for title, (name, result, key) in zip(titles, tables, strict=True)
    ]
    _add_sheet(book, "Contents", ["Sheet", "Table", "Caption"], contents)
    for title, (_, result, key) in zip(titles, tables, strict=True):
        _add_sheet(book, title, *result.table(key))
    # No clock time goes into the file: neither in its properties nor in the archive's entries.
    book.properties.created = book.properties.modified = datetime.datetime(2000, 1, 1)
    dated = io.BytesIO()
    ExcelWriter(book, zipfile.ZipFile(dated, "w")).save()
    with zipfile.ZipFile(dated) as source, zipfile.ZipFile(task.product, "w") as archive:
        for name in source.namelist():
            archive.writestr(zipfile.ZipInfo(name), source.read(name), zipfile.ZIP_DEFLATED)


def _add_sheet(book: Any, title: str, header: list[str], rows: list[list[Any]]) -> None:
    def cell(value: Any, bold: bool = False) -> Any:
        if isinstance(value, float) and not math.isfinite(value):
            value = str(value)
        if not isinstance(value, str):
            return value
        text = WriteOnlyCell(sheet, ILLEGAL_CHARACTERS_RE.sub(" ", value))
        text.data_type = "s"  # never a formula
        if bold:
            text.font = Font(bold=True)
        return text

    sheet = book.create_sheet(title)
    sheet.freeze_panes = "A2"
    for position, column in enumerate(zip(header, *rows[:100], strict=True), 1):
        longest = max(len(value) for value in column if isinstance(value, str))
        sheet.column_dimensions[get_column_letter(position)].width = min(max(longest + 2, 12), 80)
    sheet.append([cell(name, bold=True) for name in header])
    for row in rows[:_MOST_ROWS]:
        sheet.append(list(map(cell, row)))
    if len(rows) > _MOST_ROWS:
        sheet.append([cell(f"The CSV file has all {len(rows):,} rows.")])
