"""The README of a replication package, along the lines of the Social Science Data Editors' template."""

import os
import platform
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from string import Template

from restudy.files import RESULTS, read_state
from restudy.project.built import Built
from restudy.reporting.numbers import number
from restudy.reporting.stored import Stored

LABEL = "bundled"
_TEMPLATE = Path("workflow/templates/bundle-readme.md")


def readme(studies: list[Built], withheld: dict[str, str | None], version: int) -> str:
    records = [study.provenance() for study in studies]
    software = {name: version for record in records for name, version in record["libraries"].items()}
    software["quarto"] = records[0]["quarto"]
    titles = [_text(study.study.settings.get("title", study.name)) for study in studies]
    sources = [
        (
            source["origin"],
            source["credit"] or "not stated",
            source["licence"] or "not stated",
            "no" if source.get("database", source.get("file")) in withheld else "yes",
            source["sha256"],
        )
        for record in records
        for source in record["sources"].values()
    ]
    timings = [
        (job.id, timing) for study in studies for job in study.jobs if (timing := read_state(job.records.timing))
    ]
    commits = {
        record["git"]["commit"] + " with uncommitted changes" * bool(record["git"]["uncommitted"])
        for record in records
        if record["git"]
    }
    seeds = [(job.id, job.seed) for study in studies for job in study.results if job.seed is not None]
    lacking = (
        "These files are withheld. Obtain them from their owners and put them at these paths. A remote source is "
        f"fetched again when the workflow runs.\n\n{_table(['Path', 'SHA-256'], withheld.items())}"
    )
    return Template(_TEMPLATE.read_text(encoding="utf-8")).substitute(
        titles="; ".join(titles),
        commits="".join(f", from commit {commit}" for commit in sorted(commits)),
        format=version,
        label=LABEL,
        sources=_table(["Source", "Credit", "Licence", "Included", "SHA-256"], dict.fromkeys(sources)),
        withheld=lacking if withheld else "All the data is in the package.",
        software=", ".join(f"{name} {release}" for name, release in sorted(software.items())),
        seed=studies[0].seed,
        seeds=_table(["Analysis", "Seed"], seeds),
        seconds=number(sum(timing["seconds"] for _, timing in timings)),
        peak=max((timing["peak_mb"] for _, timing in timings), default=0),
        machine=f"{platform.system()} {platform.machine()} with {os.cpu_count()} cores",
        timings=_table(["Job", "Seconds", "Peak memory (MB)"], [(name, *timing.values()) for name, timing in timings]),
        exhibits=_table(
            ["Label", "Caption", "File", "Made by"], [row for study in studies for row in _exhibits(study)]
        ),
    )


def _exhibits(study: Built) -> Iterable[Sequence[str]]:
    for job in study.results:
        result, name = Stored(job.records.product), job.id.rpartition("/")[2]
        program = job.settings.get("function", job.task)
        for prefix, suffix, parts in (("tbl", "csv", result.tables), ("fig", "svg", result.figures)):
            for key, part in parts.items():
                if "/variants/" not in job.id:
                    yield (
                        f"{prefix}-{name}-{key}",
                        part["caption"],
                        Path(RESULTS, job.id, f"{key}.{suffix}").as_posix(),
                        program,
                    )


def _text(value: object) -> str:
    return re.sub(r"[\\`*<>\[\]|$]", r"\\\g<0>", " ".join(str(value).split()))


def _table(header: list[str], rows: Iterable[Sequence[object]]) -> str:
    return "\n".join(f"| {' | '.join(map(_text, row))} |" for row in [header, ["---"] * len(header), *rows])
