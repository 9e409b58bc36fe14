"""The formats that can be read, and where the records are in a JSON document."""

from typing import Any

from restudy.errors import StudyError, listing, unknown

FORMATS = {
    suffix: name
    for name, suffixes in {
        "csv": ".csv .tsv .tab .txt .dat .data .psv",
        "fixed": ".fwf .prn",
        "excel": ".xlsx .xlsm .xlsb .xls .ods",
        "stata": ".dta",
        "spss": ".sav .zsav",
        "sas": ".sas7bdat",
        "xport": ".xpt",
        "parquet": ".parquet .pq",
        "json": ".json",
        "jsonl": ".jsonl .ndjson",
        "html": ".html .htm",
    }.items()
    for suffix in suffixes.split()
}


def follow(document: Any, dotted: str) -> Any:
    for key in dotted.split("."):
        if not isinstance(document, dict) or key not in document:
            raise StudyError(unknown("JSON key", key, document if isinstance(document, dict) else []))
        document = document[key]
    return document


def records_in(document: Any, dotted: str | None) -> list[Any]:
    """The list at the dotted key or, with none given, the document's only list of objects."""
    found = follow(document, dotted) if dotted else document
    if isinstance(found, dict) and not dotted:
        lists = [key for key, value in found.items() if isinstance(value, list)]
        filled = [key for key in lists if any(isinstance(item, dict) for item in found[key])]
        if len(filled) == 1 or (lists and not any(found[key] for key in lists)):
            return found[(filled or lists)[0]]
    if not isinstance(found, list):
        keys = f" Its keys are {listing(found)}." if isinstance(found, dict) else ""
        raise StudyError(f"It is not clear where the JSON's list of records is.{keys} Name it with `records:`.")
    return found
