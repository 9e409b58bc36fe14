"""restudy verify"""

import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from restudy.errors import StudyError
from restudy.files import RESULTS, STATE, checksum, files_in
from restudy.project.built import built_studies, result_folders, row_level_files
from restudy.project.comparison import moved
from restudy.project.freeze import frozen_seeds, without_rows
from restudy.reporting.stored import Stored
from restudy.study.job import ANALYSIS_STAGES, Records
from restudy.study.reports import FROZEN
from restudy.study.session import hold_folder
from restudy.study.settings import read_config

_COPIED = ("Snakefile", "config", "profiles", "src", "workflow")
_LEFT_OUT = ("results", "logs")


def verify(label: str | None, tolerance: float, studies: list[str] | None) -> None:
    read_config()
    seeds = frozen_seeds(label, studies) if label else built_studies(studies)
    if not tolerance > 0:
        raise StudyError("The tolerance must be above 0.")
    with hold_folder(), tempfile.TemporaryDirectory(dir=STATE, prefix="verify-") as folder:
        scratch = _recompute(Path(folder), seeds)
        found = []
        for name in seeds:
            if label:
                changes = moved(FROZEN / label / name, scratch / RESULTS / name, tolerance)
                found += [f"{name}/{result} {change}" for result, lines in changes.items() for change in lines]
            else:
                found += _different_bytes(RESULTS / name, scratch)
    against = (
        f"'{label}' within a relative tolerance of {tolerance:g}" if label else "the current results byte for byte"
    )
    if found:
        print(*found, sep="\n")
        raise StudyError(f"The recomputed results do not match {against}. Differences: {len(found):,}.")
    print(f"Recomputed {', '.join(seeds)}: the results match {against}.")


def _recompute(folder: Path, seeds: dict[str, int]) -> Path:
    """Build in a copy without results, cache or bytecode. Data is linked, as is all that ../ can name."""
    project, scratch = Path.cwd(), folder / "project"
    scratch.mkdir()
    for neighbour in project.parent.iterdir():
        if neighbour.name != scratch.name:
            (folder / neighbour.name).symlink_to(neighbour)
    for path in project.iterdir():
        if path.name in _COPIED and path.is_dir():
            shutil.copytree(path, scratch / path.name, ignore=shutil.ignore_patterns("__pycache__"))
        elif path.name in _COPIED:
            shutil.copyfile(path, scratch / path.name)
        elif path.name not in _LEFT_OUT and not path.name.startswith("."):
            (scratch / path.name).symlink_to(path)
    for seed in sorted(set(seeds.values())):
        names = [name for name in seeds if seeds[name] == seed]
        print(f"Recomputing {', '.join(names)} in a scratch copy...", file=sys.stderr)
        config = ["--config", f"studies={names}", f"seed={seed}"]
        command = [sys.executable, "-m", "snakemake", *ANALYSIS_STAGES, "--quiet", "all", *config]
        if subprocess.run(command, cwd=scratch).returncode:
            raise StudyError("The results could not be recomputed.")
    return scratch


def _different_bytes(study: Path, scratch: Path) -> Iterator[str]:
    fresh = {folder.relative_to(scratch) for folder in result_folders(scratch / study)}
    for folder in sorted(fresh | set(result_folders(study))):
        if folder not in fresh or not folder.is_dir():
            yield f"{folder} {'has not been built here' if folder in fresh else 'is not made by the study any more'}"
        elif not Stored(scratch / folder).timed:
            # A bundle comes without receipts, and may come without its row-level files.
            unpacked = not Records(folder.relative_to(RESULTS).as_posix()).receipt.exists()
            excused = row_level_files(scratch / folder) if unpacked else set()
            for name in sorted({path.name for root in (folder, scratch / folder) for path in files_in(root)}):
                here = folder / name
                if checksum(here) == checksum(scratch / here) or (name in excused and not here.exists()):
                    continue
                if not (unpacked and here.exists() and here.read_bytes() == without_rows(scratch / folder).get(name)):
                    yield f"{here} {'differs' if here.exists() else 'is missing'}"
