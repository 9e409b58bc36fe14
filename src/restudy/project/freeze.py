"""restudy freeze"""

import re
import tempfile
from pathlib import Path

from restudy.errors import StudyError, unknown
from restudy.files import json_text, read_json
from restudy.project.built import Built, built_studies, row_level_files
from restudy.study.reports import FROZEN
from restudy.study.session import hold_folder

FORMAT = 1


def freeze(label: str, studies: list[str] | None) -> None:
    if not re.fullmatch(r"\w[\w.-]*", label):
        raise StudyError(f"'{label}' cannot be a label. Use letters, digits, _, . and -.")
    if (FROZEN / label).exists():
        raise StudyError(f"The label '{label}' exists already, and was left as it is. Choose another.")
    seeds = built_studies(studies)
    with hold_folder():
        files = frozen_files([Built(name, seed) for name, seed in seeds.items()])
    FROZEN.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=FROZEN, prefix=".") as partial:
        for name, content in files.items():
            path = Path(partial, label, name)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
        Path(partial, label).replace(FROZEN / label)
    print(f"Froze {', '.join(seeds)} in {FROZEN / label}, without row-level tables. Commit that folder.")


def frozen_files(studies: list[Built]) -> dict[str, bytes]:
    files = {
        "frozen.json": json_text({"format": FORMAT, "seeds": {study.name: study.seed for study in studies}}).encode()
    }
    for study in studies:
        files[f"{study.name}/provenance.json"] = json_text(study.provenance()).encode()
        for job in study.results:
            shareable = without_rows(job.records.product)
            files |= {
                f"{job.id}/{name}": content
                for name, content in shareable.items()
                if not name.endswith((".svg", ".html"))
            }
    return files


def without_rows(folder: Path) -> dict[str, bytes]:
    """The files of a result, less all that describes single units."""
    about = read_json(folder / "result.json")
    names = {"values.json", "checks.json", *(f"{key}.csv" for key in about["tables"])}
    names |= {f"{key}.{suffix}" for key in about["figures"] for suffix in ("svg", "html")}
    paths = [folder / name for name in sorted(names - row_level_files(folder))]
    files = {path.name: path.read_bytes() for path in paths if path.is_file()}
    for table in about["tables"].values():
        table["rows"] = [] if table["row_level"] else table["rows"]
    return files | {"result.json": json_text(about).encode()}


def frozen_seeds(label: str, wanted: list[str] | None) -> dict[str, int]:
    """The studies under a label, with their seeds."""
    labels = [path.parent.name for path in sorted(FROZEN.glob("*/frozen.json"))]
    if label not in labels:
        raise StudyError(unknown("label", label, labels))
    manifest = read_json(FROZEN / label / "frozen.json")
    if manifest["format"] > FORMAT:
        raise StudyError(
            f"'{label}' is in format {manifest['format']}, from a later release of restudy. Update this project."
        )
    for name in wanted or []:
        if name not in manifest["seeds"]:
            raise StudyError(unknown(f"study under '{label}' called", name, manifest["seeds"]))
    return {name: manifest["seeds"][name] for name in wanted or manifest["seeds"]}
