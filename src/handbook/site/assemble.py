"""Join the rendered pages into a site: navigation, a search that needs no server, and the source code."""

import json
import re
from collections.abc import Iterator
from html import escape
from pathlib import Path
from typing import Any

import lxml.html
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer, YamlLexer

from handbook.site.generated import source_page
from handbook.site.outline import PAGES
from restudy.errors import StudyError
from restudy.tasks.task import Task

_ASSETS = ("site.css", "search.js", "latinmodern-math.woff")
_NOT_SEARCHED = ("questions", "methods")


def run(task: Task) -> None:
    settings, site = task.settings, task.product
    (site / "source").mkdir(parents=True)
    entries: list[dict[str, str]] = []
    anchors, links = {}, []
    for name, rendered in zip(settings["pages"], task.needs, strict=True):
        html = rendered.read_text(encoding="utf-8")
        page = lxml.html.document_fromstring(html, lxml.html.HTMLParser(huge_tree=True))
        anchors[f"{name}.html"] = set(page.xpath("//@id"))
        links += [(name, link) for link in page.xpath("//a/@href")]
        entries += [] if name in _NOT_SEARCHED else _search_entries(page, name, settings["titles"][name])
        html = html.replace("</head>", '<link rel="stylesheet" href="site.css">\n</head>', 1)
        start = html.index(">", html.index("<body")) + 1
        (site / f"{name}.html").write_text(html[:start] + _navigation(settings, name) + html[start:], encoding="utf-8")
    _check_links(links, anchors, settings["whole"])
    (site / "search-index.js").write_text(f"const SECTIONS = {json.dumps(entries)};\n", encoding="utf-8")
    for asset in _ASSETS:
        (site / asset).write_bytes((PAGES / "_site" / asset).read_bytes())
    _write_sources(settings["sources"], site, task)


def _navigation(settings: dict[str, Any], current: str) -> str:
    def link(name: str) -> str:
        here = ' aria-current="page"' if name == current else ""
        return f'<li><a href="{name}.html"{here}>{escape(settings["titles"][name])}</a></li>'

    parts = "\n".join(
        f"{f'<p>{escape(part)}</p>' * bool(part)}<ul>{''.join(map(link, names))}</ul>"
        for part, names in settings["navigation"].items()
    )
    return (
        '\n<nav id="site" aria-label="Chapters">\n<input type="search" placeholder="Search" aria-label="Search">\n'
        f'<ul id="found"></ul>\n<div id="parts">{parts}</div>\n</nav>\n'
        '<script src="search-index.js" defer></script><script src="search.js" defer></script>\n'
    )


def _search_entries(page: Any, name: str, title: str) -> Iterator[dict[str, str]]:
    for section in page.xpath("//section[@id][h2 or h3]"):
        text = " ".join(section.xpath("p//text()[not(ancestor::math)] | ul//text() | details//code//text()"))
        heading = "".join(section.xpath("(h2 | h3)[1]//text()[not(ancestor::annotation)]"))
        yield {
            "link": f"{name}.html#{section.get('id')}",
            "page": title,
            "title": heading,
            "text": " ".join(text.split()),
        }


def _check_links(links: list[tuple[str, str]], anchors: dict[str, set[str]], whole: bool) -> None:
    """In a site of some chapters only, a link to another chapter is passed over."""
    broken = []
    for name, link in dict.fromkeys(links):
        page, _, anchor = link.partition("#")
        page = page or f"{name}.html"
        if re.match(r"source/|https?:", link) or (page not in anchors and not whole and page.endswith(".html")):
            continue
        if page not in anchors or (anchor and anchor not in anchors[page]):
            broken.append(f"The page {name} links to {link}, which does not exist.")
    if broken:
        raise StudyError("\n".join(broken))


def _write_sources(files: list[str], site: Path, task: Task) -> None:
    formatter = HtmlFormatter(lineanchors="line", linenos="inline", style="friendly")
    (site / "source/source.css").write_text(
        f"{formatter.get_style_defs('.highlight')}\nbody {{ margin: 2rem; font-family: sans-serif; }}\n"
    )
    for path in map(Path, files):
        task.uses(path)
        text = path.read_text(encoding="utf-8")
        code = highlight(text, PythonLexer() if path.suffix == ".py" else YamlLexer(), formatter)
        # An import of another of the project's modules links to it.
        for module in set(re.findall(r"^\s*from ((?:restudy|handbook)\.[\w.]+) import", text, re.MULTILINE)):
            if (file := f"src/{module.replace('.', '/')}.py") in files:
                code = code.replace(
                    f'<span class="nn">{module}</span>', f'<a class="nn" href="../{source_page(file)}">{module}</a>'
                )
        head = (
            f'<!DOCTYPE html>\n<html lang="en"><meta charset="utf-8"><title>{path}</title><link rel="stylesheet" '
            'href="source.css">'
        )
        page = f'{head}\n<p><a href="../index.html">The handbook</a></p><h1>{path}</h1>\n{code}</html>\n'
        (site / source_page(path.as_posix())).write_text(page, encoding="utf-8")
