"""Variants of a study: the same analyses under overridden settings, gathered in one sensitivity table."""

from typing import Any

from restudy.errors import StudyError
from restudy.study.job import ANALYSIS_STAGES, Job
from restudy.study.jobs import DEFAULTS, Study
from restudy.study.settings import place, validate


def override(settings: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    """Merge mappings key by key, add cleaning steps after the study's own, and replace anything else."""
    merged = dict(settings)
    for key, change in changes.items():
        before = settings.get(key)
        if isinstance(before, dict) and isinstance(change, dict) and key not in ("levels", "map"):
            merged[key] = override(before, change)
        elif key == "clean" and isinstance(before, list) and isinstance(change, list):
            merged[key] = before + change
        else:
            merged[key] = change
    return merged


def variant_jobs(study: Study) -> tuple[list[Job], Job | None]:
    """The jobs that differ from the study's own in some variant, and the job that sets their results side by side."""
    jobs: list[Job] = []
    compared: list[tuple[str, str, Job]] = []
    for name, changes in study.settings.get("variants", {}).items():
        variant = _variant(study, name, changes)
        named = [analysis for stage in ANALYSIS_STAGES for analysis in changes.get(stage) or {}]
        shared = _shared(variant, study)
        differing = {
            analysis: job
            for analysis, job in variant.analyses.items()
            if job not in shared and (job.stage == "inference" or analysis in named)
        }
        if not differing or differing.keys() - study.analyses.keys():
            raise StudyError(
                f"{place(study.path, ('variants', name))}: A variant must change an inference analysis, or one that it "
                "names, and cannot add an analysis that the study lacks."
            )
        title = changes.get("title", name.replace("_", " "))
        if title in ("Main analysis", *(row[1] for row in compared)):
            raise StudyError(f"{place(study.path, ('variants', name))}: The title '{title}' is taken.")
        for analysis, job in differing.items():
            jobs += _with_needs(job)
            compared.append((analysis, title, job))
    if not compared:
        return [], None
    bases = [(name, "Main analysis", study.analyses[name]) for name in dict.fromkeys(row[0] for row in compared)]
    sensitivity = Job(
        id=f"{study.name}/inference/sensitivity",
        stage="inference",
        task="restudy.tasks.sensitivity",
        settings={"results": [[analysis, title] for analysis, title, _ in bases + compared]},
        origin=study.origin(("variants",)),
        needs=[job for _, _, job in bases + compared],
        output="values.json",
    )
    return [job for job in dict.fromkeys(jobs) if job not in study.jobs], sensitivity


def _variant(study: Study, name: str, changes: dict[str, Any]) -> Study:
    base = {key: value for key, value in study.settings.items() if key != "variants"}
    for stage in changes.keys() & DEFAULTS.keys() - base.keys():
        base[stage] = {analysis: {} for analysis, job in study.analyses.items() if job.stage == stage}
    settings = override(base, changes)
    validate(settings, "study", study.path, within=("variants", name))
    return Study(study.name, study.path, settings, study.seed, study.source, variant=name)


def _shared(variant: Study, study: Study) -> dict[Job, Job]:
    """Match each of the variant's jobs that would do the same work to the study's, and make the rest use those."""
    shared: dict[Job, Job] = {}
    for job in variant.jobs:
        job.needs = [shared.get(need, need) for need in job.needs]
        for twin in study.jobs:
            if _work(twin) == _work(job):
                shared[job] = twin
    return shared


def _work(job: Job) -> tuple[Any, ...]:
    """As text, since the order of a mapping such as `levels` matters."""
    return job.task, repr(job.settings | {"by_default": None}), job.seed, job.needs


def _with_needs(job: Job) -> list[Job]:
    return [*(earlier for need in job.needs for earlier in _with_needs(need)), job]
