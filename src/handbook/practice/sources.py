"""Demonstrations of using other people's data on their terms."""

import json
import os
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from unittest import mock

import pandas as pd

from restudy import Check, Result, Table
from restudy.errors import StudyError, listing
from restudy.intake.web import AGENT, fetch
from restudy.study.jobs import source_of
from restudy.study.settings import read_study

_LOOPBACK = "127.0.0.1"


def terms_of_use(*, study_file: str) -> Result:
    """List the origin and licence that a study declares for each of its tables' files."""
    sources = map(source_of, read_study(Path(study_file))["tables"].values())
    frame = pd.DataFrame(sources, columns=["path", "credit", "licence"]).drop_duplicates()
    lacking = list(frame.path[frame.isna().any(axis=1)])
    finding = f"No credit or no licence: {listing(lacking)}." if lacking else "Every source has a credit and a licence."
    return Result(
        tables={"sources": Table(frame, "The sources of this chapter's tables.", row_level=False)},
        checks=[Check("terms_known", not lacking, finding, "Find them out before sharing.", about="sources")],
    )


def polite_fetch(*, crawl_delay: int = 1) -> Result:
    """Ask a server on this machine for two open pages and a closed one, and show what reached it."""
    robots = f"User-agent: *\nDisallow: /members/\nCrawl-delay: {crawl_delay}\n"
    pages = {
        "/robots.txt": robots,
        "/prices/1": json.dumps({"rows": [{"price": 3}], "next": "/prices/2"}),
        "/prices/2": json.dumps({"rows": [{"price": 4}], "next": None}),
        "/members/list.html": "<html></html>",
    }
    refusal = ""
    with _serve(pages) as (site, log), tempfile.TemporaryDirectory() as folder:
        fetch({"api": {"url": f"{site}/prices/1", "records": "rows"}}, Path(folder))
        try:
            fetch({"url": f"{site}/members/list.html"}, Path(folder))
        except StudyError as error:
            refusal = str(error).replace(site, "")
    frame = pd.DataFrame(log, columns=["request", "user_agent", "seconds"])
    frame["seconds"] -= frame.seconds[0]
    gap = frame.seconds[frame.request.str.startswith("/prices/")].diff().min()
    obeyed = gap >= crawl_delay and "/members/list.html" not in set(frame.request) and set(frame.user_agent) == {AGENT}
    finding = f"The client {'kept' if obeyed else 'did not keep'} to the delay and away from the closed page."
    display = frame.assign(seconds=frame.seconds.map("{:.2f}".format)).set_axis(
        ["Request", "User agent", "Seconds"], axis=1
    )
    note = f"Its robots.txt reads: {'; '.join(robots.splitlines())}."
    return Result(
        values={"gap": gap, "refusal": refusal},
        tables={"log": Table(frame, "Every request that the server received.", note, display, row_level=False)},
        checks=[Check("robots_obeyed", obeyed, finding, "Do not scrape with it.", gap, "log")],
        timed=True,
    )


@contextmanager
def _serve(pages: dict[str, str]) -> Iterator[tuple[str, list[tuple[str, str, float]]]]:
    """A site on the loopback address, reached without a proxy. Yields its address and its log of requests."""
    log = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            log.append((self.path, self.headers["User-Agent"], time.monotonic()))
            self.send_response(200 if self.path in pages else 404)
            self.end_headers()
            self.wfile.write(pages.get(self.path, "").encode())

    with HTTPServer((_LOOPBACK, 0), Handler) as server, mock.patch.dict(os.environ, no_proxy=_LOOPBACK):
        threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 0.02}, daemon=True).start()
        try:
            yield f"http://{_LOOPBACK}:{server.server_port}", log
        finally:
            server.shutdown()
