"""Acquiring from files, databases, and a web server that the test starts on loopback."""

import hashlib
import json
import os
import shutil
import sqlite3
import subprocess
import tempfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pandas as pd
import pytest

from restudy import StudyError
from restudy.intake import acquire, clean, web
from restudy.intake.credentials import refuse_written_secrets
from restudy.tasks.task import Task

CSV = "a,b\n1,x\n2,y\n"


@pytest.fixture
def serve(monkeypatch):
    """Serve each path's replies in turn, the last one again and again. A reply is a body or (status, headers, body)."""
    servers = []
    monkeypatch.setattr(web.time, "sleep", lambda seconds: None)
    monkeypatch.setenv("no_proxy", "127.0.0.1")

    def serve(pages):
        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                server.asked.append((self.path, dict(self.headers)))
                replies = pages.get(self.path, [(404, {}, "")])
                reply = replies.pop(0) if len(replies) > 1 else replies[0]
                if reply is None:
                    threading.Event().wait(0.5)
                    return
                status, headers, body = reply if isinstance(reply, tuple) else (200, {}, reply)
                content = (body if isinstance(body, str) else json.dumps(body)).encode()
                self.send_response(status)
                for name, value in ({"Content-Length": len(content)} | headers).items():
                    self.send_header(name, str(value))
                self.end_headers()
                self.wfile.write(content)

            def log_message(self, *arguments):
                pass

        server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        server.asked, server.url = [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        servers.append(server)
        return server

    yield serve
    for server in servers:
        server.shutdown()
        server.server_close()


@pytest.fixture
def take(tmp_path, monkeypatch):
    """Run the acquire and clean tasks on a source, and give the table."""
    monkeypatch.chdir(tmp_path)

    def take(reading=None, **source):
        folder = Path(tempfile.mkdtemp(dir=tmp_path))
        acquire.run(Task({"study": "s", "source": source}, None, [], folder / "acquire", lambda path: None))
        settings = {
            "reading": reading or {},
            "columns": {},
            "keys": [],
            "unique": [],
            "steps": [],
            "joined": [],
            "mask_below": 0,
        }
        clean.run(Task(settings, None, [folder / "acquire"], folder / "clean", lambda path: None))
        return pd.read_parquet(folder / "clean/data.parquet")

    return take


def test_a_download_survives_passing_faults_and_is_kept_until_refreshed(serve, take, monkeypatch):
    cut_short = (200, {"Content-Length": 99}, "a,b\n")
    server = serve({"/t.csv": [(503, {}, ""), cut_short, CSV, CSV + "3,z\n", (404, {}, "")]})
    url = f"{server.url}/t.csv"
    assert len(take(url=url)) == len(take(url=url)) == 2 and len(server.asked) == 3
    monkeypatch.setenv("RESTUDY_REFRESH", "yes")
    assert len(take(url=url)) == 3
    with pytest.raises(StudyError, match="404"):
        take(url=url)
    monkeypatch.delenv("RESTUDY_REFRESH")
    assert len(take(url=url)) == 3


def test_checksum_time_out_size_and_login_page(serve, take):
    server = serve(
        {
            "/t.csv": [CSV],
            "/slow.csv": [None],
            "/huge.csv": [(200, {"Content-Length": 10**11}, "")],
            "/login.csv": ["<!DOCTYPE html>"],
        }
    )
    with pytest.raises(StudyError, match="sha256"):
        take(url=f"{server.url}/t.csv", sha256="0" * 64)
    assert len(take(url=f"{server.url}/t.csv", sha256=hashlib.sha256(CSV.encode()).hexdigest())) == 2
    for name, words in [("slow", "timeout"), ("huge", "limit"), ("login", "web page")]:
        with pytest.raises(StudyError, match=words):
            take(url=f"{server.url}/{name}.csv", timeout=0.2, retries=0)


FIRST, SECOND = [{"id": 1, "home": {"town": "Oslo"}}, {"id": 2}], [{"id": 3}]
APIS = {
    "next": (
        {"next": "links.next"},
        {"/r": [{"rows": FIRST, "links": {"next": "/r2"}}], "/r2": [{"rows": SECOND, "links": {}}]},
    ),
    "header": ({}, {"/r": [(200, {"Link": '</r2>; rel="next"'}, FIRST)], "/r2": [SECOND]}),
    "page": ({"page": "p"}, {"/r?p=1": [FIRST], "/r?p=2": [SECOND], "/r?p=3": [[]]}),
    "offset": (
        {"offset": "o", "records": "x.y"},
        {f"/r?o={at}": [{"x": {"y": rows}}] for at, rows in [(0, FIRST), (2, SECOND), (3, [])]},
    ),
}


@pytest.mark.parametrize("name", APIS)
def test_every_page_of_an_api_is_read(serve, take, name):
    options, pages = APIS[name]
    table = take(api={"url": f"{serve(pages).url}/r", **options})
    assert table.id.tolist() == [1, 2, 3] and table["home.town"][0] == "Oslo"
    assert [path.name for path in Path("data/fetched").rglob("*.*")] == ["replies.zip"]


def test_an_api_that_ignores_its_paging_is_refused(serve, take):
    with pytest.raises(StudyError, match="repeats"):
        take(api={"url": f"{serve({'/r?p=1': [FIRST], '/r?p=2': [FIRST]}).url}/r", "page": "p"})


def test_a_table_on_a_page_obeys_robots(serve, take):
    page = (
        '<table><tr><td>menu</table><table id="t"><tr><th>a<th>b<tr><td '
        "rowspan=2>x<td>1<sup><a>[1]</a></sup><tr><td>2</table>"
    )
    server = serve(
        {"/robots.txt": ["User-agent: *\nDisallow: /private"], "/open.html": [page], "/private.html": [page]}
    )
    assert take({"table": "t"}, url=f"{server.url}/open.html").to_numpy().tolist() == [["x", 1], ["x", 2]]
    with pytest.raises(StudyError, match=r"robots\.txt"):
        take(url=f"{server.url}/private.html")
    assert "/private.html" not in dict(server.asked)


def test_a_secret_goes_to_its_own_server_and_nowhere_else(serve, take, monkeypatch, tmp_path):
    monkeypatch.setenv("KEY", "hunter2/secret")
    other = serve({"/t.csv": [CSV]})
    server = serve({"/t.csv?key=hunter2%2Fsecret": [(302, {"Location": f"{other.url}/t.csv"}, "")]})
    take(url=f"{server.url}/t.csv?key=${{KEY}}", headers={"X-Api-Key": "${KEY}"})
    assert server.asked[0][1]["X-Api-Key"] == "hunter2/secret" and "hunter2" not in str(other.asked)
    with pytest.raises(StudyError, match=r"key=\$\{KEY\} answered 404"):
        take(url=f"{server.url}/gone.csv?key=${{KEY}}")
    assert not any(b"hunter2" in path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())


@pytest.mark.parametrize(
    "source",
    [
        {"database": "postgresql://me:pw@db/x"},
        {"url": "https://x/a?api_key=pw"},
        {"headers": {"Authorization": "Bearer pw"}},
        {"url": "https://x/a?b=1&access_key=pw"},
        {"url": "https://pw@x/a"},
        {"headers": {"Ocp-Apim-Subscription-Key": "pw"}},
    ],
)
def test_a_secret_in_the_study_file_is_refused(source):
    with pytest.raises(StudyError, match="environment variable"):
        refuse_written_secrets(source)


@pytest.mark.parametrize("journal", ["delete", "wal"])
def test_sqlite_is_read_and_never_changed(take, tmp_path, journal):
    (tmp_path / "raw").mkdir()
    with sqlite3.connect("raw/a b.db") as database:
        database.executescript(
            f"pragma journal_mode={journal}; create table t(a, b); insert into t values (1, '007'), (2.5, '5%:x')"
        )
    database.close()
    before = {path: path.read_bytes() for path in Path("raw").iterdir()}
    assert take(database="sqlite:///raw/a b.db", query="select * from t where b not like ':%'").to_numpy().tolist() == [
        [1, "007"],
        [2.5, "5%:x"],
    ]
    for query, words in [
        ("delete from t", "readonly"),
        ("select a, a from t", "twice"),
        ("select * from u", "no such table"),
    ]:
        with pytest.raises(StudyError, match=words):
            take(database="sqlite:///raw/a b.db", query=query)
    assert {path: path.read_bytes() for path in Path("raw").iterdir()} == before


@pytest.mark.skipif(
    "RESTUDY_TEST_POSTGRES" not in os.environ, reason="set RESTUDY_TEST_POSTGRES to PostgreSQL's bin folder"
)
def test_a_real_postgresql_server(take, monkeypatch):
    programs, home = Path(os.environ["RESTUDY_TEST_POSTGRES"]), Path(tempfile.mkdtemp())
    user = "nobody" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root
    home.chmod(0o777)
    (home / "password").write_text("p@ss/word")

    def run(program, *arguments):
        subprocess.run([programs / program, "-D", home / "db", *arguments], user=user, cwd=home, check=True)

    run("initdb", "--username=reader", "--auth=scram-sha-256", f"--pwfile={home}/password")
    run("pg_ctl", "start", "--wait", "--log", home / "log", "-o", f"-k {home} -c listen_addresses=")
    try:
        address = f"postgresql://reader:${{PASSWORD}}@/postgres?host={home}"
        monkeypatch.setenv("PASSWORD", "p@ss/word")
        table = take(
            database=address,
            query="select n, n / 4.0 as q, date '2024-01-30' + n as d, '5%' as s from generate_series(1, 3) n",
        )
        assert table.q.tolist() == [0.25, 0.5, 0.75] and table.d[2] == pd.Timestamp("2024-02-02")
        monkeypatch.setenv("PASSWORD", "wrong-secret")
        with pytest.raises(StudyError, match="authentication failed") as refusal:
            take(database=address, query="select 1")
        assert "wrong-secret" not in str(refusal.value)
    finally:
        run("pg_ctl", "stop", "--mode=immediate")
        shutil.rmtree(home)
