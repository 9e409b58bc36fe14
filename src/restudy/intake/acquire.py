"""The acquire stage: find or fetch a source, and record where it is and its checksum."""

import os
import tempfile
from pathlib import Path
from typing import Any

from restudy.errors import StudyError, unknown
from restudy.files import checksum, digest, files_in, write_json
from restudy.intake.limits import check_size
from restudy.tasks.task import Task

FETCHED = Path("data/fetched")


def run(task: Task) -> None:
    source = task.settings["source"]
    task.product.mkdir()
    if "path" in source:
        file = _local(source["path"], task)
        record = {"origin": source["path"], "file": file.as_posix()}
    elif source.get("database", "").startswith("sqlite"):
        from restudy.intake.database import query_sqlite, sqlite_file

        database = _local(sqlite_file(source["database"]), task)
        task.uses(Path(f"{database}-wal"))
        file = query_sqlite(database, source["query"], task.product)
        record = {"origin": source["database"], "query": source["query"], "copy": file.name, "database": str(database)}
    else:
        file = _kept(source, task.settings["study"])
        task.uses(file)
        record = {
            "origin": source.get("url") or source.get("database") or source["api"]["url"],
            "file": file.as_posix(),
        }
        record |= {key: source[key] for key in ("query", "api") if key in source}
    _check_checksum(file, source, record["origin"])
    write_json(task.product / "source.json", record | {"sha256": checksum(file), "bytes": file.stat().st_size})


def _local(name: str, task: Task) -> Path:
    path = Path(name).expanduser()
    if not path.is_file():
        raise StudyError(f"{unknown('file', name, files_in(Path('data')))} A path starts from the project's folder.")
    if not task.settings["source"].get("stream"):
        check_size(name, path.stat().st_size)
    task.uses(path)
    return path


def _check_checksum(file: Path, source: dict[str, Any], origin: str) -> None:
    if "sha256" in source and (found := checksum(file)) != source["sha256"].lower():
        raise StudyError(
            f"The sha256 of {origin} is {found}, not the one declared. "
            "If the data was meant to change, declare the new sha256; otherwise restore the data.",
            ("sha256",),
        )


def _kept(source: dict[str, Any], study: str) -> Path:
    """The copy of a remote source, fetched once. A failed refresh leaves the copy as it was."""
    folder = FETCHED / study / digest([source.get(key) for key in ("url", "api", "database", "query", "headers")])[:12]
    kept = files_in(folder)
    pinned = source.get("sha256", "").lower()
    if kept and not os.environ.get("RESTUDY_REFRESH") and pinned in ("", checksum(kept[0])):
        return kept[0]
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder, prefix=".") as partial:
        if "database" in source:
            from restudy.intake.database import query_server as fetch
        else:
            from restudy.intake.web import fetch
        file = fetch(source, Path(partial))
        _check_checksum(file, source, "what was fetched")
        file.replace(folder / file.name)
    for old in kept:
        if old.name != file.name:
            old.unlink()
    return folder / file.name
