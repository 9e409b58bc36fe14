"""Notice which of the project's files a job reads, and keep it from writing to data/raw."""

import os
import sys
from collections.abc import Collection
from pathlib import Path
from typing import Any

from restudy.errors import StudyError
from restudy.files import STATE, checksum

_CHANGES = {"os.remove": 1, "os.rename": 2, "os.truncate": 1, "shutil.rmtree": 1}  # event: its number of paths


class Watch:
    """While entered, records in `read` the checksum that each project file had when it was first opened.

    That covers a lookup table which a function opens by itself, and a module imported by a computed name.
    """

    def __init__(self, known: Collection[str]) -> None:
        self.read: dict[str, str | None] = {}
        self._known = known
        self._written: set[str] = set()
        self._root = f"{Path.cwd()}{os.sep}"
        own = (sys.prefix, sys.base_prefix, STATE, "logs")
        self._ignored = (*(f"{Path(folder).absolute()}{os.sep}" for folder in own), f"{self._root}.")
        self._active = False
        sys.addaudithook(self._audit)

    def __enter__(self) -> None:
        self._modules = set(sys.modules)
        self._active = True

    def __exit__(self, *error: object) -> None:
        self._active = False
        for name in sys.modules.keys() - self._modules:
            path = self._in_project(getattr(sys.modules[name], "__dict__", {}).get("__file__"))
            if path and path not in self._known:
                self.note(Path(path))

    def note(self, path: Path) -> None:
        if path.as_posix() not in self.read:
            was_active, self._active = self._active, False
            self.read[path.as_posix()] = checksum(path)
            self._active = was_active

    def _audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if not self._active or (event != "open" and event not in _CHANGES):
            return
        writing = event != "open" or arguments[2] & (os.O_WRONLY | os.O_RDWR)
        for path in filter(None, map(self._in_project, arguments[: _CHANGES.get(event, 1)])):
            if writing and f"{path}/".startswith("data/raw/"):
                raise StudyError(f"Code tried to change {path}, but data/raw is never written to. Return a Result.")
            if writing:
                self._written.add(path)
                self.read.pop(path, None)
            elif path not in self._written and not path.endswith((".py", ".pyc")) and not Path(path).is_dir():
                self.note(Path(path))

    def _in_project(self, file: object) -> str | None:
        if not isinstance(file, str | bytes | os.PathLike):
            return None
        path = os.path.abspath(os.fsdecode(file))  # noqa: PTH100 (resolving would follow a linked data folder)
        inside = path.startswith(self._root) and not path.startswith(self._ignored) and "__pycache__" not in path
        return path.removeprefix(self._root) if inside else None
