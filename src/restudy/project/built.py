"""The studies that have been built in this project, as the commands on results see them."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from restudy.errors import StudyError, unknown
from restudy.files import RESULTS, read_json, read_state
from restudy.reporting.provenance import provenance
from restudy.study.job import Job
from restudy.study.plan import Plan
from restudy.study.session import seed_record
from restudy.study.settings import STUDIES, read_config


def built_studies(wanted: list[str] | None) -> dict[str, int]:
    """Each study that has results, with the seed of its last run unless the config's seed has changed since."""
    seed = read_config()["seed"]
    names = [path.stem for path in sorted(STUDIES.glob("*.y*ml")) if (RESULTS / path.stem).is_dir()]
    if not names:
        raise StudyError("No study has results yet. Run snakemake first.")
    for name in wanted or []:
        if name not in names:
            raise StudyError(unknown("built study", name, names))
    records = {name: read_state(seed_record(name)) or {} for name in wanted or names}
    return {name: record["used"] if record.get("configured") == seed else seed for name, record in records.items()}


class Built:
    """One study whose results are current. With `reports`, its reports must be too."""

    def __init__(self, name: str, seed: int, reports: bool = False) -> None:
        self.name, self.seed = name, seed
        plan = Plan({"seed": seed, "studies": [name]})
        self.study, self.jobs = plan.studies[name], list(plan.jobs.values())
        for job, reason in plan.outdated.items():
            if reports or job.stage != "report":
                raise StudyError(f"{job.records.product} is not current, because {reason}. Run snakemake first.")

    @property
    def results(self) -> list[Job]:
        return [job for job in self.jobs if job.stage not in ("acquire", "report")]

    def provenance(self) -> dict[str, Any]:
        job = next(job for job in self.jobs if job.id.endswith("/provenance.json"))
        return provenance(job.settings, [need.records.product for need in job.needs])


def row_level_files(folder: Path) -> set[str]:
    """The files in a result's folder that describe single units."""
    about = read_json(folder / "result.json")
    parts = [(about["tables"], "csv"), (about["figures"], "svg"), (about["figures"], "html")]
    return {
        "data.parquet",
        *(path.name for path in folder.glob("*.pickle")),
        *(f"{key}.{suffix}" for found, suffix in parts for key in found if found[key]["row_level"]),
    }


def result_folders(root: Path) -> Iterator[Path]:
    return (path.parent for path in sorted(root.rglob("result.json")))
