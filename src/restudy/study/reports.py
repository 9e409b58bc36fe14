"""The jobs of a study's report stage."""

import re
import subprocess
from functools import cache
from pathlib import Path
from typing import Any

from restudy.files import files_in
from restudy.reporting.quarto import quarto_version
from restudy.study.job import ANALYSIS_STAGES, Job
from restudy.study.jobs import MAIN, Study, source_of
from restudy.study.settings import STUDIES

REPORTS = Path("reports")
FROZEN = Path("frozen")
_CELL = re.compile(r"^\s*```+\s*\{python.*?^\s*```", re.MULTILINE | re.DOTALL)
_IMPORT = re.compile(
    r"^\s*(?:from\s+([\w.]+)\s+import\s+\(?([\w\s,]+?)\)?|import\s+([\w., ]+?))\s*(?:#.*)?$", re.MULTILINE
)


def report_jobs(study: Study, variants: list[Job], sensitivity: Job | None) -> list[Job]:
    analyses = study.analyses | ({"sensitivity": sensitivity} if sensitivity else {})
    titles = {
        name: entry["title"]
        for stage in ANALYSIS_STAGES
        for name, entry in (study.settings.get(stage) or {}).items()
        if entry and "title" in entry
    }
    cleaning = {"clean" if table == MAIN else f"clean_{table}": job for table, job in study.cleaned.items()}
    results = cleaning | analyses
    index = {name: {"id": job.id, "stage": job.stage, "title": titles.get(name)} for name, job in results.items()}

    def job(name: str, task: str, settings: dict[str, Any], needs: list[Job], modules: list[str] | None = None) -> Job:
        task = f"restudy.reporting.{task}"
        return Job(f"{study.name}/{name}", "report", task, settings, study.origin(()), needs, modules or [])

    provenance = provenance_job(study, [*variants, *filter(None, [sensitivity])])
    extras = [provenance, job("report/tables.xlsx", "workbook", {"results": index}, list(results.values()))]
    if main := study.cleaned.get(MAIN):
        users = {name: titles.get(name, name) for name, analysis in study.analyses.items() if main in analysis.needs}
        flow = {"analyses": list(users.values()), "mask_below": study.settings.get("mask_below", 0)}
        extras.append(job("report/flow.svg", "flow", flow, [main, *(study.analyses[name] for name in users)]))
    manuscript = REPORTS / f"{study.name}.qmd"
    manuscript = manuscript if manuscript.is_file() else REPORTS / "_default.qmd"
    files = [manuscript, *_companions()]
    settings = {
        "study": study.name,
        "title": study.settings.get("title", study.name),
        "results": index,
        "files": [path.as_posix() for path in files],
        "quarto": quarto_version(),
    }
    needs = [*results.values(), provenance, *extras[2:]]
    return extras + [
        job(f"report/report.{name}", "report", settings | {"format": name}, needs, _cell_imports(files))
        for name in dict.fromkeys(study.settings.get("formats", ["html"]))
    ]


def provenance_job(study: Study, more: list[Job]) -> Job:
    credits = {
        study.acquired[name].id: {key: source_of(table).get(key) for key in ("credit", "licence", "share")}
        for name, table in study.tables.items()
    }
    record = {
        "study": study.name,
        "config_seed": study.seed,
        "git": git_state(),
        "quarto": quarto_version(),
        "credits": credits,
    }
    needs = [*study.jobs, *more]
    return Job(
        f"{study.name}/provenance.json", "report", "restudy.reporting.provenance", record, study.origin(()), needs
    )


@cache
def _companions() -> list[Path]:
    """What a manuscript can refer to: all of reports/ but the handbook and the studies' manuscripts."""
    others = {REPORTS / f"{path.stem}.qmd" for path in STUDIES.glob("*.y*ml")} | {REPORTS / "_default.qmd"}
    return [path for path in files_in(REPORTS) if path not in others and path.parts[1] != "handbook"]


def _cell_imports(files: list[Path]) -> list[str]:
    """The modules that a manuscript's own Python cells import, so that an edit to one renders it again."""
    texts = [path.read_text(encoding="utf-8", errors="replace") for path in files if path.suffix == ".qmd"]
    modules = set()
    for package, names, plain in _IMPORT.findall("\n".join(cell for text in texts for cell in _CELL.findall(text))):
        first_words = [name.split()[0] for name in (names or plain).split(",") if name.strip()]
        modules |= {f"{package}.{name}".lstrip(".") for name in first_words}
    return sorted(modules)


@cache
def git_state() -> dict[str, Any] | None:
    """The commit, its time and the files that differ from it; None where the project is not under git."""

    def git(*arguments: str) -> str:
        command = ["git", "--no-optional-locks", *arguments]
        return subprocess.run(command, capture_output=True, check=True).stdout.decode(errors="replace")

    try:
        git("ls-files", "--error-unmatch", "Snakefile")
        commit, seconds = git("log", "-1", "--no-show-signature", "--format=%H %ct").split()
        status = git("status", "--porcelain", "-z", "--no-renames", "--untracked-files=all", ".", f":!{FROZEN}")
    except (OSError, subprocess.CalledProcessError):
        return None
    return {
        "commit": commit,
        "time": int(seconds),
        "uncommitted": sorted(line[3:] for line in status.split("\0") if line),
    }
