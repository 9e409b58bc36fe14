"""Render all the chapters as one PDF."""

import re
import shutil
import tempfile
from pathlib import Path

from handbook.site.outline import PAGES
from handbook.site.page import expand_chapter, stage_style
from restudy.reporting import quarto
from restudy.reporting.report import NO_COMMIT_TIME, document, settings_for
from restudy.tasks.task import Task

_LINK = re.compile(r"\[([^\]\n]*)\]\(([\w./-]+)\.html(?:#([\w-]+))?\)")


def run(task: Task) -> None:
    names = [settings["chapter"] for settings in task.settings["chapters"]]

    def inward(link: re.Match[str]) -> str:
        """A link to a chapter points within the book, and one to another page of the site becomes its text."""
        return f"[{link[1]}](#{link[3] or f'chapter-{link[2]}'})" if link[2] in names else link[1]

    with tempfile.TemporaryDirectory() as temporary:
        staging = Path(temporary)
        stage_style(staging)
        blocks = ["# Preface {.unnumbered}", task.settings["front"].split("---\n", 2)[2].partition("\n## ")[0]]
        for name, settings in zip(names, task.settings["chapters"], strict=True):
            metadata, body, _ = expand_chapter(settings, staging, paged=True)
            body = re.sub(r"(?<!\\)([#@](?:fig|tbl|eq)-)", rf"\1{name}-", body)  # labels are unique only in a chapter
            blocks += ["{{< pagebreak >}}", f"# {metadata['title']} {{#chapter-{name}}}", body]
        body = _LINK.sub(inward, "\n\n".join([*blocks, "# References {.unnumbered}"]))
        metadata = {"title": "The restudy handbook", "toc": True, "toc-depth": 2, "bibliography": "texts.bib"}
        (staging / "book.qmd").write_text(document(settings_for("typst", metadata), body), encoding="utf-8")
        sources = [PAGES / f"{name}.qmd" for name in names]
        quarto.render(staging, ["book.qmd"], sources, {"SOURCE_DATE_EPOCH": str(NO_COMMIT_TIME)})
        shutil.move(staging / "book.pdf", task.product)
