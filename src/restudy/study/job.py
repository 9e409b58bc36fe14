"""One unit of work, and the records kept of it."""

from __future__ import annotations

import shutil
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from restudy.files import RESULTS, STATE

STAGES = ("acquire", "clean", "eda", "model", "inference", "report")
ANALYSIS_STAGES = STAGES[2:5]
LOGS = Path("logs")


@dataclass(frozen=True)
class Records:
    """Where the files of the job called `id` are. The id is the path of its product below results/."""

    id: str

    @classmethod
    def of(cls, specification: Path) -> Records:
        return cls(specification.relative_to(STATE / "specifications").as_posix().removesuffix(".json"))

    @property
    def product(self) -> Path:
        return RESULTS / self.id

    @property
    def specification(self) -> Path:
        """What the job is to do. The planner writes it."""
        return STATE / "specifications" / f"{self.id}.json"

    @property
    def receipt(self) -> Path:
        """The specification that the product was made from, with the checksums of all that was read and written."""
        return STATE / "receipts" / f"{self.id}.json"

    @property
    def failure(self) -> Path:
        return STATE / "failures" / f"{self.id}.txt"

    @property
    def log(self) -> Path:
        return LOGS / f"{self.id}.log"

    @property
    def timing(self) -> Path:
        return LOGS / f"{self.id}.timing.json"

    def discard(self) -> None:
        self.receipt.unlink(missing_ok=True)
        remove(self.product)


@dataclass(eq=False)
class Job:
    """A task with its settings.

    `task` is the module whose `run` does the work, and `modules` are those that it imports by name. `output` is the
    file in the product that Snakemake tracks, unless the product is itself one file. `origin` holds the study file and
    the keys in it that a message may point to, nearest first.
    """

    id: str
    stage: str
    task: str
    settings: dict[str, Any]
    origin: dict[str, Any]
    needs: list[Job] = field(default_factory=list)
    modules: list[str] = field(default_factory=list)
    output: str = ""
    seed: int | None = None

    @cached_property
    def records(self) -> Records:
        return Records(self.id)

    @cached_property
    def target(self) -> Path:
        return self.records.product / self.output


def remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path, ignore_errors=True)
    else:
        path.unlink(missing_ok=True)
