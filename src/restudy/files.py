"""Checksums, and small files that are written whole or not at all."""

import hashlib
import json
import os
import time
from pathlib import Path
from typing import Any

RESULTS = Path("results")
STATE = RESULTS / ".state"
_REMEMBER_ABOVE_BYTES = 1 << 20
_SETTLED_AFTER_NS = 2_000_000_000  # the coarsest clock of any common file system


def digest(content: object) -> str:
    """The SHA-256 of anything that JSON can hold."""
    return hashlib.sha256(json.dumps(content).encode()).hexdigest()


def checksum(path: str | Path) -> str | None:
    """The SHA-256 of a file, or None if there is no such file.

    A large file's checksum is remembered under its change time, which no program can set back.
    """
    path = Path(path)
    if not path.is_file():
        return None
    status = path.stat()
    stamp = [status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino]
    memo = STATE / "checksums" / digest(str(path))
    worth_remembering = status.st_size > _REMEMBER_ABOVE_BYTES and STATE.is_dir()
    if worth_remembering and (known := read_state(memo)) and known["stamp"] == stamp:
        return known["sha256"]
    settled = time.time_ns() - status.st_ctime_ns > _SETTLED_AFTER_NS
    with path.open("rb") as file:
        sha256 = hashlib.file_digest(file, "sha256").hexdigest()
    if worth_remembering and settled:
        write_json(memo, {"stamp": stamp, "sha256": sha256})
    return sha256


def files_in(path: Path) -> list[Path]:
    """The file itself, or every file below a folder but hidden ones and bytecode, in a fixed order."""
    if path.is_file():
        return [path]
    found = []
    for folder, folders, names in path.walk():
        folders[:] = [name for name in folders if not name.startswith(".") and name != "__pycache__"]
        found += [folder / name for name in names if not name.startswith(".") and (folder / name).is_file()]
    return sorted(found)


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def read_state(path: Path) -> Any:
    """Read a record that can be made again, so that a missing or damaged one is None."""
    try:
        return read_json(path)
    except (OSError, ValueError):
        return None


def json_text(content: object) -> str:
    return json.dumps(content, indent=1, ensure_ascii=False, allow_nan=False) + "\n"


def write_json(path: Path, content: object) -> None:
    """Write under a temporary name and rename, so that no reader sees half a file."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{os.getpid()}")
    partial.write_text(json_text(content), encoding="utf-8")
    partial.replace(path)
