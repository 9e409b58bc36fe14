"""Render a study's manuscript in one format. It presents stored results and computes none."""

import json
import re
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import yaml

from restudy.errors import StudyError
from restudy.files import RESULTS, read_json
from restudy.reporting import quarto
from restudy.reporting.markdown import escape
from restudy.reporting.sections import Sections
from restudy.reporting.shortcodes import Shortcodes
from restudy.reporting.word import finish_document
from restudy.tasks.task import Task

REPORTS = Path("reports")
_WRITERS = {"html": "html", "pdf": "typst", "docx": "docx"}
_FRONT_MATTER = re.compile(r"\A\s*---[ \t]*\n(.*?\n)?(?:---|\.\.\.)[ \t]*(?:\n|\Z)", re.DOTALL)
_INCLUDE = re.compile(r"(?<!\{)\{\{<\s*include\s+[\"']?(.+?)[\"']?\s*>\}\}")
NO_COMMIT_TIME = 946_684_800  # 2000-01-01: the date inside a PDF or Word file when there is no commit to take it from


def run(task: Task) -> None:
    settings = task.settings
    study, kind = settings["study"], settings["format"]
    files = list(map(Path, settings["files"]))
    provenance = read_json(RESULTS / study / "provenance.json")
    folders = {name: RESULTS / about["id"] for name, about in settings["results"].items()}
    with tempfile.TemporaryDirectory() as temporary:
        staging = Path(temporary)
        stage_files(files[1:], REPORTS, staging)
        codes = Shortcodes(folders, staging, "_figures", paged=kind != "html")
        sections = Sections(
            codes, settings["results"], provenance, next((need for need in task.needs if need.stem == "flow"), None)
        )
        metadata, body, sources = expand_document(files[0], codes)
        if not sections.has_provenance and metadata.get("provenance", True):
            level = "#" if re.search(r"(?m)^# ", re.sub(r"(?s)```.*?```|<!--.*?-->", "", body)) else "##"
            body += f"\n\n{level} Provenance {{.unnumbered}}\n\n{sections.provenance()}\n"
        metadata = settings_for(_WRITERS[kind], {"title": escape(settings["title"])} | metadata)
        (staging / "report.qmd").write_text(document(metadata, body), encoding="utf-8")
        environment = {
            "SOURCE_DATE_EPOCH": str((provenance["git"] or {}).get("time", NO_COMMIT_TIME)),
            "RESTUDY_RESULTS": json.dumps({name: str(folder.absolute()) for name, folder in folders.items()}),
        }
        quarto.render(staging, ["report.qmd", "--no-execute-daemon"], sources, environment)
        codes.embed_interactive(staging / f"report.{kind}")
        if kind == "docx":
            finish_document(staging / "report.docx", restyle="reference-doc" not in metadata["format"]["docx"])
        shutil.move(staging / f"report.{kind}", task.product)


def stage_files(files: list[Path], root: Path, staging: Path) -> None:
    for file in files:
        copy = staging / file.relative_to(root)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, copy)


def document(metadata: dict[str, Any], body: str) -> str:
    header = yaml.safe_dump(metadata, allow_unicode=True, sort_keys=False, width=10**6)
    # In the header Quarto expands even an escaped shortcode, so an invisible character breaks up its braces.
    return f"---\n{re.sub(r'(\\+\{)(?=\\+\{)', '\\1\u2060', header)}---\n\n{body}"


def expand_document(
    file: Path, codes: Shortcodes, prepare: Callable[[str], str] = str
) -> tuple[dict[str, Any], str, list[Path]]:
    """A document's front matter and body with the shortcodes replaced, and the files that it is made of."""
    text = prepare(_read(file))
    front = _FRONT_MATTER.match(text)
    try:
        metadata = yaml.safe_load(front[1] or "") or {} if front else {}
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 2 if error.problem_mark else 1
        raise StudyError(f"{file}, line {line}: the header is not valid YAML: {error.problem}.") from None
    if not isinstance(metadata, dict):
        raise StudyError(f"{file}, line 2: the header must hold keys and values, such as `title: My paper`.")
    sources = [file]

    def fill(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: fill(item) for key, item in value.items()}
        return (
            list(map(fill, value))
            if isinstance(value, list)
            else codes.expand(value, file)
            if isinstance(value, str)
            else value
        )

    def expand(text: str, source: Path, first_line: int, depth: int) -> str:
        def include(found: re.Match[str]) -> str:
            sources.append(part := file.parent / found[1])
            if not part.is_file() or depth > 10:
                raise StudyError(f"{source}: the included file {part} is absent, or includes itself.")
            return expand(_read(part), part, 1, depth + 1)

        return _INCLUDE.sub(include, codes.expand(text, source, first_line))

    start = front.end() if front else 0
    return fill(metadata), expand(text[start:], file, 1 + text.count("\n", 0, start), 0), sources


def _read(file: Path) -> str:
    try:
        return file.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise StudyError(f"{file} is not UTF-8 text. Save it again with the encoding UTF-8.") from None


def settings_for(writer: str, metadata: dict[str, Any]) -> dict[str, Any]:
    """The manuscript's own settings laid over those of reports/_style/formats.yaml, for one format."""
    defaults = yaml.safe_load(_read(REPORTS / "_style/formats.yaml"))[writer]
    formats = metadata.get("format")
    own = formats.get(writer) if isinstance(formats, dict) else None
    options = {key: value for key, value in defaults.items() if key not in metadata} | (
        own if isinstance(own, dict) else {}
    )
    return metadata | {"format": {writer: options}}
