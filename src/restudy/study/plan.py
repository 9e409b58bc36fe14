"""Every job of a run, with its specification and the reason why it must run, if it must."""

import importlib
from collections.abc import Collection
from functools import cache, cached_property
from typing import Any

from restudy.errors import StudyError, listing
from restudy.files import checksum, read_state
from restudy.study.job import Job
from restudy.study.jobs import Study
from restudy.study.libraries import versions
from restudy.study.reports import report_jobs
from restudy.study.settings import read_study, study_file
from restudy.study.source import Source
from restudy.study.variants import variant_jobs

_SETTING_NAMES = {
    "options": "options",
    "function": "method",
    "design": "design keys",
    "source": "data source",
    "reading": "data keys",
    "columns": "column settings",
    "steps": "cleaning steps",
    "git": "commit or uncommitted changes",
    "results": "list of analyses",
    "files": "list of files in reports/",
}


class Plan:
    """The jobs of the configured studies, each after those that it needs. Planning reads files and changes none.

    Jobs of the stages in `forced` count as out of date.
    """

    def __init__(self, config: dict[str, Any], forced: Collection[str] = (), handbook: bool = False) -> None:
        self.config, self.forced = config, forced
        self.source = Source()
        self.studies: dict[str, Study] = {}
        self.jobs: dict[str, Job] = {}
        for name in config["studies"]:
            path = study_file(name)
            study = self.studies[name] = Study(name, path, read_study(path), config["seed"], self.source)
            variants, sensitivity = variant_jobs(study)
            jobs = [*study.jobs, *variants, *filter(None, [sensitivity]), *report_jobs(study, variants, sensitivity)]
            self.jobs |= {job.id: job for job in jobs}
        if handbook:
            self._add_handbook()
        self._checksum = cache(checksum)
        self._environment = cache(self._code_and_libraries)

    def _add_handbook(self) -> None:
        if self.source.path("handbook") is None:
            raise StudyError("This project has no handbook.")
        chapters, jobs = importlib.import_module("handbook.site.jobs").handbook_jobs(self.config, self.source)
        self.studies |= {chapter.name: chapter for chapter in chapters}
        self.jobs |= {job.id: job for job in jobs}

    def _code_and_libraries(self, *modules: str) -> dict[str, Any]:
        code, outside = self.source.closure(modules)
        return {"code": code, "libraries": versions(outside)}

    def specification(self, job: Job) -> dict[str, Any]:
        """All that the job's product depends on, apart from the content of the files that it reads."""
        return {
            "task": job.task,
            "settings": job.settings,
            "seed": job.seed,
            "needs": [need.id for need in job.needs],
            **self._environment(job.task, *job.modules),
            "origin": job.origin,
        }

    @cached_property
    def outdated(self) -> dict[Job, str]:
        """The jobs whose product is absent or not what they would make now, with the reason. No timestamp counts."""
        reasons: dict[Job, str] = {}
        for job in self.jobs.values():
            reason = self._own_reason(job)
            if not reason and (earlier := [need.id for need in job.needs if need in reasons]):
                reason = f"it uses {listing(earlier, most=3)}"
            if reason:
                reasons[job] = reason
        return reasons

    def _own_reason(self, job: Job) -> str:
        receipt = read_state(job.records.receipt)
        if receipt is None:
            return "there is no result yet"
        if changes := differences(receipt["specification"], self.specification(job)):
            return f"{listing(changes, most=4)} changed"
        for part, verb in (("read", "changed"), ("wrote", "was edited or deleted")):
            for path, sha256 in receipt[part].items():
                if self._checksum(path) != sha256:
                    return f"{path} {verb}"
        refreshed = self.config.get("refresh") and job.stage == "acquire" and "path" not in job.settings["source"]
        return "you asked for it" if refreshed or job.stage in self.forced else ""


def differences(before: dict[str, Any], after: dict[str, Any]) -> list[str]:
    """Name what differs between two specifications."""

    def changed(part: str) -> list[str]:
        old, new = before[part], after[part]
        # Compared as text, because 1, 1.0 and True are equal in Python and the order of a mapping can matter.
        return [key for key in old | new if repr(old.get(key)) != repr(new.get(key))]

    return [
        *(f"the {_SETTING_NAMES.get(key, key)}" for key in changed("settings")),
        *(["the seed"] if before["seed"] != after["seed"] else []),
        *(["its inputs"] if before["needs"] != after["needs"] else []),
        *changed("code"),
        *(f"the version of {library}" for library in changed("libraries")),
    ]
