"""Record what a study's results were made from."""

from pathlib import Path
from typing import Any

from restudy.files import RESULTS, digest, read_json, write_json
from restudy.study.job import Records
from restudy.tasks.task import Task

FORMAT = 1


def run(task: Task) -> None:
    write_json(task.product, provenance(task.settings, task.needs))


def provenance(settings: dict[str, Any], products: list[Path]) -> dict[str, Any]:
    sources: dict[str, Any] = {}
    results: dict[str, Any] = {}
    libraries: dict[str, str] = {}
    for product in products:
        records = Records(product.relative_to(RESULTS).as_posix())
        receipt = read_json(records.receipt)
        specification = receipt["specification"]
        libraries |= specification["libraries"]
        if (product / "source.json").is_file():
            terms = dict.fromkeys(["credit", "licence", "share"]) | settings["credits"].get(records.id, {})
            sources[records.id] = read_json(product / "source.json") | terms
            continue
        read = {path: sha256 for path, sha256 in receipt["read"].items() if not _is_by_product(Path(path))}
        results[records.id] = {
            "settings": specification["settings"],
            "seed": specification["seed"],
            "inputs": read,
            "code_hash": digest(specification["code"]),
            "code": specification["code"],
            "libraries": specification["libraries"],
        }
    record = {"format": FORMAT, "study": settings["study"], "seed": settings["config_seed"], "git": settings["git"]}
    software = {"quarto": settings["quarto"], "libraries": dict(sorted(libraries.items()))}
    return record | software | {"sources": sources, "results": results}


def _is_by_product(path: Path) -> bool:
    """Of an earlier job's files, only the table or the values are an input worth recording."""
    return path.is_relative_to(RESULTS) and path.suffix != ".parquet" and path.name != "values.json"
