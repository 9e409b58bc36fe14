"""The text of the pages that are generated from the chapters and from the analyses' signatures."""

import re
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any

from handbook.site.outline import Section
from restudy.project.methods import entry, option_notes, yaml_default
from restudy.reporting.markdown import escape
from restudy.study.jobs import Study, source_of
from restudy.study.methods import DESIGN_KEYS, Method, built_ins, find_method
from restudy.study.source import Source

EXAMPLES = Path("data/examples")


@dataclass(frozen=True)
class Chapter:
    name: str
    title: str
    sections: list[Section]
    recipes: dict[str, dict[str, Any]]


def source_page(file: str) -> str:
    """The name in the site of the page that shows a source file."""
    return f"source/{file.removeprefix('src/').replace('/', '.')}.html"


def source_link(recipe: dict[str, Any]) -> str:
    return f"[`{recipe['function']}`]({source_page(recipe['file'])}#line-{recipe['line']})"


def built_in_methods(source: Source) -> list[Method]:
    return sorted(
        (find_method(source, name) for name in built_ins(source)),
        key=lambda method: (method.path.parent.name, method.name),
    )


def _page(title: str, *blocks: str, header: str = "") -> str:
    return "\n\n".join([f"---\ntitle: {title}\n{header}---", *blocks]) + "\n"


def _table(header: list[str], rows: list[list[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, [":--"] * len(header), *rows])


def home(text: str, parts: dict[str, list[str]], titles: dict[str, str]) -> str:
    rows = [[part, "; ".join(f"[{titles[name]}]({name}.html)" for name in names)] for part, names in parts.items()]
    return text.replace("{{< contents >}}", _table(["Part", "Chapters"], rows))


def questions(chapters: list[Chapter]) -> str:
    blocks = [
        "Find the question that is closest to yours. The section says when its method misleads, and what to use then."
    ]
    for chapter in chapters:
        rows = [
            [part.asks, f"[{part.title}]({chapter.name}.html#{part.anchor})"] for part in chapter.sections if part.asks
        ]
        blocks += [f"## {chapter.title}", _table(["Question", "Method"], rows)]
    return _page("Which method for which question", *blocks)


def method_index(chapters: list[Chapter]) -> str:
    rows = [
        [
            f"[{name}]({chapter.name}.html#{anchor})",
            chapter.title,
            ", ".join(
                dict.fromkeys(source_link(chapter.recipes[key]) for key in section.analyses if key in chapter.recipes)
            ),
        ]
        for chapter in chapters
        for section in chapter.sections
        for anchor, name in section.methods.items()
    ]
    rows.sort(key=lambda row: re.sub(r"^\[(the |an? )?", "", row[0].casefold()))
    return _page("Index of methods", f"There are {len(rows)} entries.", _table(["Method", "Chapter", "Source"], rows))


def reference(methods: list[Method], chapters: list[Chapter]) -> str:
    examples: dict[str, list[str]] = {}
    for chapter in chapters:
        for section in chapter.sections:
            for recipe in (chapter.recipes[key] for key in section.analyses if key in chapter.recipes):
                examples.setdefault(recipe["function"], []).append(
                    f"[{section.title}]({chapter.name}.html#{section.anchor})"
                )
    blocks = ["Every built-in analysis, from its signature and docstring. `restudy methods NAME` prints the same."]
    for area, members in groupby(methods, key=lambda method: method.path.parent.name):
        blocks.append(f"## {'Exploration' if area == 'eda' else area.replace('_', ' ').capitalize()}")
        for method in members:
            blocks += _reference_entry(method, list(dict.fromkeys(examples.get(method.name, []))))
    return _page("Reference of analyses", *blocks, header="toc-depth: 2\n")


def _prose(text: str) -> str:
    """A docstring is plain text, but for its `code`."""
    paragraphs = (re.split(r"(`[^`]+`)", paragraph) for paragraph in text.split("\n\n"))
    return "\n\n".join(
        "".join(part if part[:1] == "`" else escape(f"x{part}x")[1:-1] for part in parts) for parts in paragraphs
    )


def _reference_entry(method: Method, examples: list[str]) -> list[str]:
    prose, notes = option_notes(method)
    blocks = [f"### `{method.name}` {{#{method.name}}}", _prose(prose)]
    rows = [
        [
            f"`{name}`",
            escape((about["type"] or "any").replace("Literal", "one of ")),
            escape(yaml_default(about["default"])),
            _prose(notes.get(name, "")).replace("|", "\\|").replace("\\\\|", "\\|"),
        ]
        for name, about in method.options.items()
    ]
    blocks += [_table(["Option", "Type", "Default", "Meaning"], rows)] if rows else []
    keys = ", ".join(f"`{key}`" for key in DESIGN_KEYS if key in method.parameters)
    link = source_link({"function": method.name, "file": method.path.as_posix(), "line": method.line})
    facts = [
        f"Takes from the study: {keys}." * bool(keys),
        f"Examples: {'; '.join(examples[:6])}." * bool(examples),
        f"Source: {link}.",
    ]
    return [*blocks, " ".join(filter(None, facts)), f"```yaml\n{entry(method, method.name)}\n```"]


def data_notes() -> dict[str, list[str]]:
    """The source, credit and licence of each example file, from the tables in data/examples/*.md."""
    lines = (
        line for path in sorted(EXAMPLES.rglob("README.md")) for line in path.read_text(encoding="utf-8").splitlines()
    )
    rows = ([cell.strip() for cell in line.strip("| ").split("|")] for line in lines if line.startswith("| `"))
    return {row[0].strip("`"): row[1:4] for row in rows}


def bibliography(studies: list[Study]) -> str:
    used = {
        source_of(table).get("path", "").removeprefix(f"{EXAMPLES}/")
        for study in studies
        for table in study.tables.values()
    }
    rows = [[f"`{file}`", *notes] for file, notes in sorted(data_notes().items()) if file in used]
    blocks = [
        "## Texts",
        "::: {#refs}\n:::",
        "## Data",
        "The files are in `data/examples`.",
        _table(["File", "Source", "Credit", "Licence"], rows),
    ]
    return _page("Bibliography and data", *blocks, header='nocite: "@*"\nsuppress-bibliography: false\n')
