"""Demonstrations of getting data: from an API, a web page, a PDF and a picture. None of them needs the network."""

import io
import json
import os
import tempfile
import threading
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from itertools import batched
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
import pandas as pd

from restudy import Figure, Result, Table
from restudy.analyses.preparation.inspection import first_rows
from restudy.columns import as_text, complete_rows
from restudy.intake.raw import Account
from restudy.intake.read import read_table
from restudy.intake.web import fetch
from restudy.reporting import figures

# Women in the 65th to the 85th United States Congress, from Figure 2.6 of Carter (2021).
WOMEN = dict(enumerate([1, 0, 4, 1, 3, 5, 9, 8, 8, 8, 9, 9, 10, 9, 11, 8, 10, 11, 15, 18, 16], start=65))


@contextmanager
def serving(pages: dict[str, str], requested: list[str]) -> Iterator[str]:
    """Serve some pages on this machine alone, and yield their address. Each path asked for joins `requested`."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            requested.append(self.path)
            self.send_response(200 if self.path in pages else 404)
            self.end_headers()
            self.wfile.write(pages.get(self.path, "").encode())

        def log_message(self, *_: Any) -> None:
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server, mock.patch.dict(os.environ, no_proxy="127.0.0.1"):
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def _parse(file: Path, **reading: Any) -> pd.DataFrame:
    account = Account(file.name)
    table = read_table(file, reading, {}, [], account)
    account.stop_at_problems()
    return table


def paged_api(data: pd.DataFrame, *, key: str, per_page: int = 2) -> Result:
    """Serve a table as a paged JSON API, fetch it as a study would, and parse the kept replies."""
    complete_rows(data, [key])
    records = [{key: row.pop(key), "details": row} for row in json.loads(data.to_json(orient="records"))]
    batches = list(batched(records, per_page))
    pages = {
        f"/records?page={page}": json.dumps(
            {"results": batch, "next": f"/records?page={page + 1}" if page < len(batches) else None}
        )
        for page, batch in enumerate(batches, 1)
    }
    requested: list[str] = []
    with serving(pages, requested) as address, tempfile.TemporaryDirectory() as folder:
        api = {"url": f"{address}/records?page=1", "records": "results", "next": "next"}
        kept = fetch({"api": api, "delay": 0}, Path(folder))
        with zipfile.ZipFile(kept) as archive:
            replies = [(name, archive.read(name).decode()) for name in archive.namelist()]
        table = _parse(kept, format="replies", records="results")
    return Result(
        values={"replies": len(replies), "rows": len(table), "first_request": requested[0]},
        tables={
            "replies": Table(pd.DataFrame(replies, columns=["file", "reply"]), "The replies as kept.", row_level=True),
            "rows": first_rows(table, 6, "The replies parsed"),
        },
    )


def scraped_page() -> Result:
    """Serve a web page of two tables, fetch it as a study would, and select one by its id."""
    lines = [
        '<html><table id="menu"><tr><td>Home</td><td>Search</td></tr></table>',
        '<table id="women"><tr><th>Congress</th><th>Began</th><th>Women<sup><a href="#note">[1]</a></sup></th></tr>',
        *(f"<tr><td>{congress}</td><td>{1787 + 2 * congress}</td><td>{n}</td></tr>" for congress, n in WOMEN.items()),
        "</table></html>",
    ]
    with serving({"/congress.html": "\n".join(lines)}, []) as address, tempfile.TemporaryDirectory() as folder:
        kept = fetch({"url": f"{address}/congress.html"}, Path(folder))
        html = pd.DataFrame({"HTML": kept.read_text().splitlines()})
        table = _parse(kept, table="women")
    return Result(
        values={"rows": len(table), "most": table.Women.max()},
        tables={"html": first_rows(html, 4, "The page as kept"), "rows": first_rows(table, 5, "The table selected")},
    )


def pdf_and_picture(data: pd.DataFrame, *, line: str, resolutions: list[int]) -> Result:
    """Print a table to a PDF and a line of text to pictures, read them back, and count what matches."""
    rows = complete_rows(data, data.columns)
    cells = [list(rows.columns), *rows.astype(object).map(as_text).to_numpy().tolist()]
    extracted = _through_pdf(cells)
    right = sum(a == b for pair in zip(cells, extracted, strict=False) for a, b in zip(*pair, strict=False))
    counts = [("PDF", "cells", np.size(cells), right, "")]
    figure, grid = figures.panels(len(resolutions), columns=1, height=0.65)
    for axes, resolution in zip(grid, resolutions, strict=True):
        picture, text = _through_picture(line, resolution)
        right = sum(word in text.split() for word in line.split())
        counts.append((f"Picture, {resolution} dpi", "words", len(line.split()), right, text))
        axes.imshow(picture, interpolation="none")
        axes.set_title(f"{resolution} dpi")
        axes.set_axis_off()
    table = pd.DataFrame(counts, columns=["source", "unit", "printed", "recovered", "text_read"])
    return Result(
        values={"cells": table.printed[0], "cells_recovered": table.recovered[0]},
        tables={
            "extracted": first_rows(pd.DataFrame(extracted[1:], columns=extracted[0]), 3, "Read from the PDF"),
            "matches": Table(table, "What was recovered exactly.", row_level=False),
        },
        figures={"pictures": Figure(figure, "The pictures that were read.", "One line of text, sharp and blurred.")},
    )


def _through_pdf(cells: list[list[str]]) -> list[list[Any]]:
    import matplotlib
    import pdfplumber

    page, axes = figures.canvas(width=12, height=3)
    axes.set_axis_off()
    axes.table(cells, loc="center")
    file = io.BytesIO()
    with matplotlib.rc_context({"pdf.use14corefonts": True}):
        page.savefig(file, format="pdf")
    with pdfplumber.open(file) as document:
        return document.pages[0].extract_table() or []


def _through_picture(line: str, resolution: int) -> tuple[Any, str]:
    import pytesseract
    from matplotlib.figure import Figure as Page
    from PIL import Image

    page, file = Page((4.5, 0.3)), io.BytesIO()
    page.text(0.02, 0.35, line, size=10, color="black")
    page.savefig(file, format="png", dpi=resolution)
    picture = Image.open(file).convert("RGB")
    return picture, pytesseract.image_to_string(picture, config="--psm 7").strip()  # 7: a single line
