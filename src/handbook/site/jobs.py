"""The handbook's jobs: each chapter as an ordinary study, a job for each page, and the site and PDF made of them."""

from pathlib import Path
from typing import Any

from handbook.site import generated
from handbook.site.outline import PAGES, sections, title_of
from restudy.errors import StudyError, unknown
from restudy.files import files_in
from restudy.reporting.quarto import quarto_version
from restudy.study.job import ANALYSIS_STAGES, Job
from restudy.study.jobs import MAIN, Study, source_of
from restudy.study.methods import find_function
from restudy.study.reports import provenance_job
from restudy.study.settings import parse_yaml, read_study
from restudy.study.source import Source

CHAPTERS = Path("config/handbook")
_CONTENTS = PAGES / "_site/contents.yaml"


def handbook_jobs(config: dict[str, Any], source: Source) -> tuple[list[Study], list[Job]]:
    parts = _parts(config.get("chapters"))
    studies: list[Study] = []
    jobs: list[Job] = []
    pages: dict[str, Job] = {}
    outlines = []
    for name in (name for names in parts.values() for name in names):
        path = CHAPTERS / f"{name}.yaml"
        study = Study(f"handbook/{name}", path, read_study(path), config["seed"], source)
        text = (PAGES / f"{name}.qmd").read_text(encoding="utf-8")
        provenance = provenance_job(study, [])
        provenance.stage = "handbook"
        pages[name] = _chapter_page(study, name, [provenance] * ("{{< provenance >}}" in text))
        outlines.append(generated.Chapter(name, title_of(text), sections(text), pages[name].settings["recipes"]))
        studies.append(study)
        jobs += [*study.jobs, provenance]
    titles = {chapter.name: chapter.title for chapter in outlines}
    chapters = list(pages.values())
    methods = generated.built_in_methods(source)
    texts = {
        "index": generated.home((PAGES / "index.qmd").read_text(encoding="utf-8"), parts, titles),
        "questions": generated.questions(outlines),
        "methods": generated.method_index(outlines),
        "reference": generated.reference(methods, outlines),
        "bibliography": generated.bibliography(studies),
    }
    for name, text in texts.items():
        settings = {"text": text, "quarto": quarto_version()}
        pages[name] = _job(f"pages/{name}.page.html", "page", settings)
        titles[name] = title_of(text)
    shown = {recipe["file"] for chapter in outlines for recipe in chapter.recipes.values()} | {
        method.path.as_posix() for method in methods
    }
    site = {
        "navigation": {"": list(texts)[:3], **parts, "Appendices": list(texts)[3:]},
        "titles": titles,
        "pages": list(pages),
        "sources": sorted(source.closure(source.module(Path(file)) for file in shown)[0])
        + [study.path.as_posix() for study in studies],
        "whole": "chapters" not in config,
    }
    book = {"chapters": [job.settings for job in chapters], "front": texts["index"], "quarto": quarto_version()}
    return studies, [
        *jobs,
        *pages.values(),
        _job("site", "assemble", site, list(pages.values()), stage="handbook", output="index.html"),
        _job("handbook.pdf", "book", book, [need for job in chapters for need in job.needs], stage="handbook_pdf"),
    ]


def _job(
    name: str,
    task: str,
    settings: dict[str, Any],
    needs: list[Job] | None = None,
    stage: str = "handbook",
    output: str = "",
) -> Job:
    origin = {"file": _CONTENTS.as_posix(), "keys": []}
    return Job(f"handbook/{name}", stage, f"handbook.site.{task}", settings, origin, needs or [], output=output)


def _parts(wanted: list[str] | None) -> dict[str, list[str]]:
    """The parts with those of their chapters that are written and wanted."""
    parts = parse_yaml(_CONTENTS.read_bytes(), _CONTENTS)
    written = [path.stem for path in files_in(CHAPTERS)]
    for name in wanted or []:
        if name not in written:
            raise StudyError(unknown("chapter", name, written))
    if strays := [name for name in written if not any(name in names for names in parts.values())]:
        raise StudyError(f"{_CONTENTS} does not list the chapter '{strays[0]}'.")
    parts = {part: [name for name in names if name in (wanted or written)] for part, names in parts.items()}
    return {part: names for part, names in parts.items() if names}


def _chapter_page(study: Study, name: str, more: list[Job]) -> Job:
    results = {
        "clean" if table == MAIN else f"clean_{table}": job for table, job in study.cleaned.items()
    } | study.analyses
    entries = {
        key: entry or {} for stage in ANALYSIS_STAGES for key, entry in (study.settings.get(stage) or {}).items()
    }
    recipes = {key: _recipe(study, key, entry) for key, entry in entries.items()}
    for table, job in study.cleaned.items():
        described = {
            key: study.tables[table][key]
            for key in ("data", "columns", "unique", "clean")
            if key in study.tables[table]
        }
        recipe = {"entry": described, "file": "src/restudy/intake/clean.py", "line": 1, "function": "clean", "data": ""}
        recipes[next(key for key, result in results.items() if result is job)] = recipe
    settings = {
        "chapter": name,
        "results": {key: job.id for key, job in results.items()},
        "recipes": recipes,
        "quarto": quarto_version(),
    }
    return _job(f"{name}/report/{name}.page.html", "page", settings, [*results.values(), *more])


def _recipe(study: Study, name: str, entry: dict[str, Any]) -> dict[str, Any]:
    """The entry as a reader would write it: without its table, but with the design keys from it."""
    job = study.analyses[name]
    method = find_function(study.source, job.settings["function"])
    design = {key: value for key, value in job.settings["design"].items() if key in method.parameters}
    own = {
        key: value
        for key, value in entry.items()
        if key not in ("table", "title") and (value is not None or key in method.options)
    }
    data = source_of(study.tables[entry.get("table", MAIN)]) if method.takes_table else {}
    return {
        "entry": {job.stage: {name: {"method": entry.get("method", name)} | design | own}},
        "function": method.name,
        "file": method.path.as_posix(),
        "line": method.line,
        "data": data.get("path", ""),
    }
