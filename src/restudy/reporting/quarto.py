"""Run Quarto, and fail where it would only warn."""

import os
import re
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path

from restudy.errors import StudyError

_PARTS = {
    "QUARTO_DENO": "bin/deno",
    "QUARTO_DENO_DOM": "lib/deno_dom.dylib" if sys.platform == "darwin" else "lib/deno_dom.so",
    "QUARTO_PANDOC": "bin/pandoc",
    "QUARTO_ESBUILD": "bin/esbuild",
    "QUARTO_TYPST": "bin/typst",
    "QUARTO_DART_SASS": "bin/sass",
    "QUARTO_SHARE_PATH": "share/quarto",
}
_BROKEN = {
    r"Unable to resolve crossref (@\S+)": "refers to no table, figure or section that is in the report",
    r"citation (\S+) not found": "is not in the bibliography",
    r"Could not fetch resource (\S+?):?(?:\s|$)": "is not a file in reports/",
    r"Unknown (?:meta key|var) '?([^\s']+)": "is not defined",
    r"Could not convert TeX math (.+?), rendering": "is not valid maths",
}


@cache
def _program() -> Path | None:
    """The Quarto of this Python's environment, or else the one on the PATH."""
    found = shutil.which("quarto", path=os.pathsep.join([str(Path(sys.prefix, "bin")), os.environ.get("PATH", "")]))
    return Path(found).resolve() if found else None


@cache
def quarto_version() -> str:
    prefix = program.parent.parent if (program := _program()) else Path()
    files = [prefix / "share/quarto/version", prefix / "share/version"]
    return next((file.read_text().strip() for file in files if file.is_file()), "unknown")


def render(folder: Path, arguments: list[str], sources: list[Path], environment: dict[str, str]) -> None:
    """Run `quarto render` in `folder`. A problem is traced to its line in `sources`, the first being the main one."""
    program = _program()
    if program is None:
        raise StudyError("Quarto is not installed. Run through ./run, which provides it, or put it on the PATH.")
    prefix = program.parent.parent
    # conda-forge's Quarto finds its parts only through these variables.
    parts = {name: str(prefix / path) for name, path in _PARTS.items()} if (prefix / "share/quarto").is_dir() else {}
    paths = [str(Path(path).absolute()) for path in os.environ.get("PYTHONPATH", "").split(os.pathsep) if path]
    variables = {name: value for name, value in os.environ.items() if name != "TYPST_FONT_PATHS"} | parts | environment
    variables |= {
        "PATH": os.pathsep.join([str(Path(sys.prefix, "bin")), str(program.parent), os.environ.get("PATH", "")]),
        "PYTHONPATH": os.pathsep.join(paths),
        "MATPLOTLIBRC": str(Path(os.environ.get("MATPLOTLIBRC", "")).absolute()),
        "QUARTO_PYTHON": sys.executable,
        "LC_ALL": "C.UTF-8",
        "NO_COLOR": "1",
    }
    variables.pop("MPLBACKEND", None)
    done = subprocess.run(
        [program, "render", *arguments], cwd=folder, env=variables, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    )
    log = re.sub(r"\x1b\[[\d;]*m", "", done.stdout.decode(errors="replace"))
    print(log)
    problems = [
        f"{_find(name, sources)}: {name} {meaning}."
        for pattern, meaning in _BROKEN.items()
        for name in dict.fromkeys(re.findall(pattern, log))
    ]
    if problems:
        raise StudyError("\n".join(problems))
    if "No space left" in log:
        raise OSError(28, "No space left on device")
    if done.returncode:
        raise StudyError(f"{sources[0]} cannot be rendered. {_cause(log)}")


def _find(text: str, sources: list[Path]) -> str:
    for source in sources:
        for number, line in enumerate(source.read_text(encoding="utf-8-sig").splitlines(), 1):
            if text in line:
                return f"{source}, line {number}"
    return str(sources[0])


def _cause(log: str) -> str:
    """The part of Quarto's log that says what went wrong, without its stack traces."""
    if cell := re.search(r"executing the following cell:\s*-+\n(.*?)\n-+\n", log, re.DOTALL):
        raised = re.findall(r"^[\w.]+(?:Error|Exception)\b.*", log, re.MULTILINE)
        return f"This cell raised {raised[-1] if raised else 'an error'}\n\n{cell[1]}"
    said = log.partition("Stack trace:")[0].strip()
    start = re.search(r"(?im)^.*\berror\b|^File .* not found", said)
    return "\n".join(said[start.start() if start else 0 :].splitlines()[:12])
