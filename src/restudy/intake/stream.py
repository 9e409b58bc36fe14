"""The clean stage for a table larger than memory: copy it to Parquet a block at a time, inferring nothing."""

from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet as pq

from restudy.errors import StudyError, unknown
from restudy.intake.clean import describe, first_flow, source_file
from restudy.intake.formats import FORMATS
from restudy.intake.limits import check_columns
from restudy.intake.raw import Account
from restudy.reporting.store import store
from restudy.tasks.task import Task


def run(task: Task) -> None:
    path, source = source_file(task)
    partial = task.product.with_name(f"{task.product.name}.parquet")
    try:
        rows, columns = copy(path, partial, task.settings["reading"], task.settings["columns"])
    except (pa.ArrowInvalid, UnicodeError, LookupError) as error:
        remedy = (
            "With `stream`, text must be regular: a header on the first line, and the declared separator and types."
        )
        raise StudyError(f"{source['origin']} cannot be read: {error}. {remedy}", ("data",)) from None
    account = Account(source["origin"])
    account.log("Copied the table a block at a time, without cleaning it", cells=rows * columns, rows=rows)
    store(describe(rows, columns, account, first_flow(rows)), task.product, None)
    partial.replace(task.product / "data.parquet")


def copy(path: Path, target: Path, reading: dict[str, Any], declared: dict[str, Any]) -> tuple[int, int]:
    """Returns the numbers of rows and columns."""
    match reading.get("format", FORMATS.get(path.suffix.lower())):
        case "parquet" if not declared and reading.keys() <= {"format"}:
            file = pq.ParquetFile(path, pre_buffer=False, buffer_size=1 << 20)
            blocks = pa.RecordBatchReader.from_batches(file.schema_arrow, file.iter_batches(use_threads=False))
        case "csv":
            blocks = _text_blocks(path, reading, declared)
        case _:
            raise StudyError(
                "`stream` takes delimited text, or Parquet with no `columns` or keys for text.", ("data", "stream")
            )
    check_columns(len(blocks.schema))
    rows = 0
    with pq.ParquetWriter(target, blocks.schema) as writer:
        for block in blocks:
            writer.write_batch(block)
            rows += len(block)
    if not rows:
        raise StudyError(f"The table in {path} is empty: it has no rows.", ("data",))
    return rows, len(blocks.schema)


def _text_blocks(path: Path, reading: dict[str, Any], declared: dict[str, Any]) -> pa.RecordBatchReader:
    separator = reading.get("separator", "tab" if path.suffix.lower() in (".tsv", ".tab") else ",").replace("tab", "\t")
    if len(separator) != 1:
        raise StudyError("With `stream`, the separator must be one character.", ("data", "separator"))
    layout = (
        pyarrow.csv.ReadOptions(use_threads=False, block_size=1 << 22, encoding=reading.get("encoding", "utf8")),
        pyarrow.csv.ParseOptions(delimiter=separator, newlines_in_values=True),
    )
    with pyarrow.csv.open_csv(path, *layout) as start:
        names = start.schema.names
    if len(names) == 1:
        if set(names[0]) & set(",;|\t") and "separator" not in reading:
            raise StudyError(f"The header of {path} reads as one column. Declare its `separator`.", ("data",))
        layout[1].ignore_empty_lines = False  # an empty line is then a missing value
    if len(set(names)) < len(names):
        raise StudyError(f"The header of {path} repeats a name.", ("data",))
    for name in declared.keys() - names:
        raise StudyError(unknown("column", name, names), ("columns", name))
    types = {name: pa.float64() if declared.get(name, {}).get("type") == "number" else pa.string() for name in names}
    missing = [str(code) for code in reading.get("missing", [])]
    cells = pyarrow.csv.ConvertOptions(
        column_types=types,
        null_values=["", *missing],
        strings_can_be_null=True,
        decimal_point=reading.get("decimal", "."),
    )
    blocks = pyarrow.csv.open_csv(path, *layout, cells)
    codes = pa.array(pd.to_numeric(pd.Series(missing), errors="coerce").dropna(), pa.float64())
    return pa.RecordBatchReader.from_batches(blocks.schema, (_without(codes, block) for block in blocks))


def _without(codes: pa.Array, block: pa.RecordBatch) -> pa.RecordBatch:
    """A number that stands for missing does so however it is spelled."""
    columns = [
        pc.if_else(pc.is_in(column, codes), None, column) if column.type == pa.float64() else column
        for column in block.columns
    ]
    return pa.record_batch(columns, schema=block.schema)
