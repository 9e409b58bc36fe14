"""restudy bundle"""

import hashlib
import shutil
import zipfile
from pathlib import Path
from typing import Any

from restudy.errors import StudyError
from restudy.files import RESULTS, checksum, digest, files_in, read_json
from restudy.project.built import Built, built_studies
from restudy.project.bundle_readme import LABEL, readme
from restudy.project.freeze import frozen_files, without_rows
from restudy.project.template import EXECUTABLE, config_text, project_files
from restudy.study.job import Job
from restudy.study.jobs import source_of
from restudy.study.session import hold_folder

FORMAT = 1
_ROOT = "replication"
_CODE_FOLDERS = ("src", "reports", "config", "workflow")
Content = bytes | Path


def bundle(studies: list[str] | None, output: Path | None) -> None:
    seeds = built_studies(studies)
    if len(set(seeds.values())) > 1:
        raise StudyError("The studies were built with different seeds. Run snakemake, or pick one with --study.")
    if output and output.exists():
        raise StudyError(f"{output} exists already, and was left as it is. Choose another name.")
    with hold_folder():
        built = [Built(name, seed, reports=True) for name, seed in seeds.items()]
        files, withheld = _contents(built)
        sums = {name: _sha256(content) for name, content in sorted(files.items())}
        files["SHA256SUMS"] = "".join(f"{sha256}  {name}\n" for name, sha256 in sums.items()).encode()
        output = output or Path(f"bundles/{_ROOT}-{digest(sums)[:8]}.zip")
        _write(files, output)
    print(f"Wrote {output}, with {len(files)} files.")
    if withheld:
        print(
            f"Withheld: {', '.join(withheld)}. `share: "
            "true` under `data` includes a whole file and its row-level results."
        )


def _contents(studies: list[Built]) -> tuple[dict[str, Content], dict[str, str | None]]:
    """The archive's files by name, and the data files that are left out, with their checksums."""
    files: dict[str, Content] = dict(project_files(Path()))
    code = [path for path in files_in(Path("src")) if path.parts[1] != "handbook"]
    for path in [*code, *Path("tests").glob("test_*.py"), *files_in(Path("CITATION.cff"))]:
        files[path.as_posix()] = path
    files["config/config.yaml"] = config_text(studies[0].seed, [study.name for study in studies])
    files |= {f"frozen/{LABEL}/{name}": content for name, content in frozen_files(studies).items()}
    shared: dict[str, Path] = {}
    withheld: dict[str, str | None] = {}
    for study in studies:
        files[study.study.path.as_posix()] = study.study.path
        sources = {study.study.acquired[name]: source_of(table) for name, table in study.study.tables.items()}
        may_share = {job: bool(source.get("share")) for job, source in sources.items()}
        open_files = {name for job in may_share if may_share[job] for name in _data_read(job)}
        for job in study.jobs:
            files |= _products(job, _is_shared(job, may_share, open_files))
            files |= {name: Path(name) for name in _read(job).keys() - _data_read(job).keys() - files.keys()}
            # A query, a sheet or a member shares that part, and not what else the file holds.
            is_part = job in sources and bool(sources[job].keys() & {"sheet", "member"} or _is_sqlite(sources[job]))
            for name, sha256 in _data_read(job).items():
                if name in open_files and not (is_part or Path(name).is_absolute() or ".." in Path(name).parts):
                    shared[name] = Path(name)
                else:
                    withheld[name] = sha256
    files = {name: content for name, content in (files | shared).items() if name not in withheld}
    files["README.md"] = readme(studies, withheld, FORMAT).encode()
    return files, withheld


def _is_sqlite(source: dict[str, Any]) -> bool:
    return source.get("database", "").startswith("sqlite")


def _read(job: Job) -> dict[str, str]:
    """The files other than results that a job opened, with their checksums."""
    read = read_json(job.records.receipt)["read"]
    return {name: sha256 for name, sha256 in read.items() if sha256 and not Path(name).is_relative_to(RESULTS)}


def _data_read(job: Job) -> dict[str, str]:
    """Those that are not part of the project's code."""
    return {
        name: sha256
        for name, sha256 in _read(job).items()
        if job.stage == "acquire" or Path(name).parts[0] not in _CODE_FOLDERS
    }


def _is_shared(job: Job, may_share: dict[Job, bool], open_files: set[str]) -> bool:
    """Whether every source behind a job may be shared. A source that only a variant names may not."""
    if job.stage == "acquire":
        return may_share.get(job, False)
    if _data_read(job).keys() - open_files:
        return False
    return all(_is_shared(need, may_share, open_files) for need in job.needs) if job.needs else all(may_share.values())


def _products(job: Job, is_open: bool) -> dict[str, Content]:
    product = job.records.product
    if job.stage == "report" or is_open:
        return {path.as_posix(): path for path in files_in(product)}
    if job.stage == "acquire":
        return {job.target.as_posix(): job.target}
    return {(product / name).as_posix(): content for name, content in without_rows(product).items()}


def _sha256(content: Content) -> str | None:
    return checksum(content) if isinstance(content, Path) else hashlib.sha256(content).hexdigest()


def _write(files: dict[str, Content], output: Path) -> None:
    """In a fixed order and without dates, so that the same results give the same archive."""
    output.parent.mkdir(parents=True, exist_ok=True)
    partial = output.with_name(f".{output.name}")
    try:
        with zipfile.ZipFile(partial, "w") as archive:
            for name, content in sorted(files.items()):
                entry = zipfile.ZipInfo(f"{_ROOT}/{name}")
                entry.compress_type, entry.create_system = zipfile.ZIP_DEFLATED, 3
                entry.external_attr = (0o100755 if name in EXECUTABLE else 0o100644) << 16
                if isinstance(content, bytes):
                    archive.writestr(entry, content)
                    continue
                entry.file_size = content.stat().st_size
                with content.open("rb") as source, archive.open(entry, "w") as target:
                    shutil.copyfileobj(source, target)
        partial.replace(output)
    finally:
        partial.unlink(missing_ok=True)
