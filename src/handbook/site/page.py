"""Render one page of the handbook, by the same shortcodes and Quarto settings as any manuscript."""

import shutil
import tempfile
from pathlib import Path
from typing import Any

import yaml

from handbook.site.generated import source_link, source_page
from handbook.site.outline import PAGES, sections
from restudy.files import RESULTS, files_in, read_json
from restudy.reporting import quarto
from restudy.reporting.report import REPORTS, document, expand_document, settings_for, stage_files
from restudy.reporting.sections import Sections
from restudy.reporting.shortcodes import Shortcodes
from restudy.tasks.task import Task


def run(task: Task) -> None:
    with tempfile.TemporaryDirectory() as temporary:
        staging = Path(temporary)
        stage_style(staging)
        if "chapter" in task.settings:
            metadata, body, codes = expand_chapter(task.settings, staging, paged=False)
            file = PAGES / f"{task.settings['chapter']}.qmd"
        else:
            codes, file = Shortcodes({}, staging, "_figures", paged=False), staging / "_generated.qmd"
            file.write_text(task.settings["text"], encoding="utf-8")
            metadata, body, _ = expand_document(file, codes)
        options = {
            "toc": True,
            "toc-depth": 3,
            "toc-title": "On this page",
            "bibliography": "texts.bib",
            "reference-section-title": "References",
        }
        if "nocite" in metadata:
            del options["reference-section-title"]
        (staging / "page.qmd").write_text(document(settings_for("html", options | metadata), body), encoding="utf-8")
        quarto.render(staging, ["page.qmd"], [file], {})
        codes.embed_interactive(staging / "page.html")
        shutil.move(staging / "page.html", task.product)


def stage_style(staging: Path) -> None:
    stage_files(files_in(REPORTS / "_style"), REPORTS, staging)
    stage_files([PAGES / "texts.bib"], PAGES, staging)


def expand_chapter(settings: dict[str, Any], staging: Path, paged: bool) -> tuple[dict[str, Any], str, Shortcodes]:
    """A chapter with its results in place, and each section ending in the entries that made them."""
    chapter, recipes = settings["chapter"], settings["recipes"]
    folders = {name: RESULTS / product for name, product in settings["results"].items()}
    codes = Shortcodes(folders, staging, f"_figures/{chapter}", paged)
    provenance = RESULTS / "handbook" / chapter / "provenance.json"
    codes.blocks["provenance"] = lambda: Sections(codes, {}, read_json(provenance), None).provenance()
    codes.blocks["recipes"] = lambda *names: _recipes(
        [recipes[name] for name in names if name in recipes], chapter, paged
    )

    def with_recipes(text: str) -> str:
        for section in reversed(sections(text)):
            if section.analyses:  # on the section's last line, so that the lines in messages stay true
                text = (
                    f"{text[: section.end - 1]} {{{{< recipes {' '.join(section.analyses)} >}}}}\n{text[section.end :]}"
                )
        return text

    metadata, body, _ = expand_document(PAGES / f"{chapter}.qmd", codes, prepare=with_recipes)
    return metadata, body, codes


class _Dumper(yaml.SafeDumper):
    """Lists on one line, as people write them."""

    def ignore_aliases(self, data: Any) -> bool:
        return True

    def represent_list(self, data: Any) -> Any:
        return self.represent_sequence(
            "tag:yaml.org,2002:seq", data, flow_style=not any(isinstance(item, dict) for item in data)
        )


_Dumper.add_representer(list, _Dumper.represent_list)


def _recipes(recipes: list[dict[str, Any]], chapter: str, paged: bool) -> str:
    merged: list[dict[str, Any]] = []
    for entry in (recipe["entry"] for recipe in recipes):
        if merged and len(entry) == 1 and entry.keys() == merged[-1].keys() and "data" not in entry:
            merged[-1] = {stage: merged[-1][stage] | entry[stage] for stage in entry}
        else:
            merged.append(entry)
    code = "\n".join(
        yaml.dump(entry, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=90) for entry in merged
    )
    if paged:
        files = ", ".join(dict.fromkeys(f"`{recipe['file']}`" for recipe in recipes))
        return f"```yaml\n{code}```\n\n::: {{.note}}\nSource: {files}.\n:::"
    links = ", ".join(dict.fromkeys(map(source_link, recipes)))
    data = ", ".join(dict.fromkeys(f"`{recipe['data']}`" for recipe in recipes if recipe["data"]))
    study = f"[the chapter's study file]({source_page(f'config/handbook/{chapter}.yaml')})"
    about = f"Source: {links}. " + (
        f"The example reads {data}, as prepared in {study}." if data else f"See also {study}."
    )
    return (
        "<details>\n<summary>The entry for a study file, "
        f"and the source</summary>\n\n```yaml\n{code}```\n\n{about}\n\n</details>"
    )
