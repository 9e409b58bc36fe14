"""The installed versions of the libraries that some imports bring in.

This reads the packages' metadata as text, since importlib.metadata takes longer than all the rest of planning.
"""

import platform
import re
import sys
from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from pathlib import Path

_TOP_LEVEL = re.compile(r"^(\w+)(?:/|\.[\w.-]*(?:py|so),)", re.MULTILINE)
_REQUIREMENT = re.compile(r"^Requires-Dist: ([\w.-]+)(?!.*\bextra *==)", re.MULTILINE)


def versions(imports: Iterable[str]) -> dict[str, str]:
    """The version of Python, of each library that provides one of `imports`, and of all that those require."""
    found = {}
    waiting = [library for module in imports for library in _providers().get(module, [_normal(module)])]
    while waiting:
        library = waiting.pop()
        if library not in found and library in _installed() and library != "restudy":
            found[library], requirements = _metadata(library)
            waiting += requirements
    return {"python": platform.python_version()} | dict(sorted(found.items()))


def _normal(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


def _text(path: Path) -> str:
    return path.read_text(encoding="utf-8", errors="replace") if path.is_file() else ""


@cache
def _installed() -> dict[str, Path]:
    folders = [folder for entry in reversed(sys.path) for folder in sorted(Path(entry).glob("*.*-info"))]
    return {_normal(folder.stem.split("-")[0]): folder for folder in folders}


@cache
def _providers() -> dict[str, list[str]]:
    providers = defaultdict(list)
    for library, folder in _installed().items():
        for module in set(_text(folder / "top_level.txt").split() or _TOP_LEVEL.findall(_text(folder / "RECORD"))):
            providers[module].append(library)
    return dict(providers)


@cache
def _metadata(library: str) -> tuple[str, list[str]]:
    folder = _installed()[library]
    text = _text(folder / "METADATA") or _text(folder / "PKG-INFO")
    version = re.search(r"^Version: (\S+)", text, re.MULTILINE)
    return version[1] if version else "unknown", [_normal(name) for name in _REQUIREMENT.findall(text)]
