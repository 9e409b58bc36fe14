"""Demonstrations that run a linter and a test runner on the small programs in specimens/."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from xml.etree import ElementTree

import pandas as pd

from restudy import Check, Result, Table
from restudy.errors import StudyError
from restudy.study.libraries import versions


def specimen(name: str) -> str:
    """They are kept as text, so that the project's own linter and tests pass over them."""
    return (Path(__file__).parent / "specimens" / f"{name}.txt").read_text(encoding="utf-8")


def lint(*, files: list[str], rules: list[str]) -> Result:
    """Run ruff's linter and formatter on some specimens, of which the last should be clean."""
    from ruff import find_ruff_bin

    records = []
    for name in files:
        source, common = specimen(name), ["--isolated", "--no-cache", "--stdin-filename", name]
        check = [find_ruff_bin(), "check", *common, "--select", ",".join(rules), "--output-format", "json"]
        findings = json.loads(_run(check, text=source))
        for found in findings:
            records.append((name, "ruff check", found["location"]["row"], f"{found['code']}: {found['message']}"))
        if not findings:
            records.append((name, "ruff check", None, "No findings"))
        formatted = _run([find_ruff_bin(), "format", *common], text=source) == source
        records.append((name, "ruff format", None, "Already formatted" if formatted else "Would be reformatted"))
    frame = pd.DataFrame(records, columns=["file", "command", "line", "result"]).astype({"line": "Int64"})
    caption, clean = f"What ruff {versions(['ruff'])['ruff']} reports.", formatted and not findings
    finding = f"{files[-1]} is {'' if clean else 'not '}clean."
    return Result(
        values={"findings": frame.line.count()},
        tables={"report": Table(frame, caption, row_level=False)},
        checks=[Check("clean", clean, finding, "Mend what ruff reports.", about="report")],
    )


def run_tests(*, module: str, correct: str, mistaken: str) -> Result:
    """Run a specimen's tests, and again with the text `correct` replaced by `mistaken`."""
    import pytest

    source = specimen(module)
    as_written, with_mistake = _pytest(module, source), _pytest(module, source.replace(correct, mistaken))
    frame = pd.DataFrame({"as_written": as_written, "with_the_mistake": with_mistake}).rename_axis("test")
    passed, caught = (frame.as_written == "passed").sum(), (frame.with_the_mistake == "failed").sum()
    sound = passed == len(frame) and caught > 0
    finding = f"{passed} of {len(frame)} tests pass, and the mistake fails {caught}."
    return Result(
        values={"tests": len(frame), "passed": passed, "caught": caught, "missed": len(frame) - caught},
        tables={"outcomes": Table(frame, f"Two runs of pytest {pytest.__version__}.", row_level=False)},
        checks=[Check("tests_bite", sound, finding, "Mend the code, or add a test.", about="outcomes")],
    )


def _pytest(module: str, source: str) -> dict[str, str]:
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        (folder / module).write_text(source, encoding="utf-8")
        (folder / f"test_{module}").write_text(specimen(f"test_{module}"), encoding="utf-8")
        (folder / "pytest.ini").touch()  # or pytest would look for settings in the folders above
        _run([sys.executable, "-m", "pytest", "--disable-plugin-autoload", "--junitxml=report.xml"], folder=folder)
        cases = ElementTree.parse(folder / "report.xml").iter("testcase")
        return {case.attrib["name"]: "failed" if len(case) else "passed" for case in cases}


def _run(command: list[str], text: str = "", folder: Path | None = None) -> str:
    """Both tools exit with 1 when they find something, and with more when they could not work."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith("PYTEST_")}
    done = subprocess.run(command, input=text, cwd=folder, env=environment, capture_output=True, text=True)
    if done.returncode not in (0, 1):
        raise StudyError(f"{Path(command[0]).name} could not run: {done.stderr or done.stdout}")
    return done.stdout
