"""Read a table on a web page."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import lxml.html

from restudy.errors import StudyError, listing
from restudy.intake.limits import check_columns
from restudy.intake.raw import Account, RawTable
from restudy.intake.readers.decoding import read_text
from restudy.intake.readers.layout import from_rows


def read_page(path: Path, reading: dict[str, Any], account: Account) -> RawTable:
    content = read_text(path, reading, account).encode().strip() or b"<html/>"
    page = lxml.html.document_fromstring(content, lxml.html.HTMLParser(encoding="utf-8"))
    for hidden in page.xpath(
        "//script | //style | //sup[a] | //td//*[contains(translate(@style, ' ', ''), 'display:none')]"
    ):
        hidden.drop_tree()
    for line_break in page.xpath("//br"):
        line_break.tail = f" {line_break.tail or ''}"
    for raised in page.xpath("//sup"):  # or 10<sup>3</sup> would read as 103
        raised.text = f"^{raised.text or ''}"
    tables = page.xpath("//table")
    choice = reading.get("table", 1 if len(tables) == 1 else None)
    chosen = [
        table for number, table in enumerate(tables, 1) if choice is not None and choice in (number, table.get("id"))
    ]
    if not chosen:
        names = listing(table.get("id", number) for number, table in enumerate(tables, 1))
        remedy = f"Choose one of {names} with `table:` under `data`." if tables else "Is it drawn by a script?"
        raise StudyError(f"{account.source} has {len(tables)} tables. {remedy}", ("data", "table"))
    rows = list(_rows(chosen[0]))
    width = max(map(len, rows), default=0)
    table = from_rows(enumerate((row + [""] * (width - len(row)) for row in rows), 1), reading, account, "table row")
    table.decimal = None
    return table


def _rows(table: Any) -> Iterator[list[str]]:
    """A cell that spans rows is repeated in each. One that spans columns fills the first."""
    carried: dict[int, tuple[str, int]] = {}
    for row in table.xpath("./tr | ./thead/tr | ./tbody/tr | ./tfoot/tr"):
        cells = {position: text for position, (text, _) in carried.items()}
        carried = {position: (text, left - 1) for position, (text, left) in carried.items() if left > 1}
        position = 0
        for cell in row.xpath("./td | ./th"):
            across, down = (
                int(span) if (span := cell.get(name, "")).isdecimal() else 1 for name in ("colspan", "rowspan")
            )
            check_columns(position + across)
            for text in [" ".join(cell.text_content().split()), *[""] * (across - 1)]:
                while position in cells:
                    position += 1
                cells[position] = text
                if down > 1:
                    carried[position] = (text, down - 1)
        yield [cells.get(position, "") for position in range(max(cells, default=-1) + 1)]
