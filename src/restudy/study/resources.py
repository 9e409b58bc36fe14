"""What a job asks of a cluster. Both requests follow the size of the data and double with each retry."""

from functools import cache
from pathlib import Path

from restudy.files import read_state
from restudy.study.job import Job

_PACKED = (".gz", ".zip", ".xlsx", ".ods", ".parquet", ".zsav")
_PACKING_FACTOR = 5


def memory_mb(job: Job | None, attempt: int) -> int:
    streams = job is not None and all(source.settings["source"].get("stream") for source in _sources(job))
    return round(1000 + (0 if streams else 12) * _data_mb(job)) * 2 ** (attempt - 1)


def minutes(job: Job | None, attempt: int) -> int:
    return round(10 + _data_mb(job) / 20) * 2 ** (attempt - 1)


def _data_mb(job: Job | None) -> float:
    """The size as text of the sources behind a job. A report reads no data."""
    return 0 if job is None or job.stage == "report" else sum(map(_source_mb, _sources(job)))


@cache
def _sources(job: Job) -> frozenset[Job]:
    return frozenset([job]) if job.stage == "acquire" else frozenset().union(*map(_sources, job.needs))


def _source_mb(acquire: Job) -> float:
    path = Path(acquire.settings["source"].get("path") or (read_state(acquire.target) or {}).get("file", ""))
    size = path.stat().st_size if path.is_file() else 0
    return size / 1e6 * (_PACKING_FACTOR if path.suffix.lower() in _PACKED else 1)
