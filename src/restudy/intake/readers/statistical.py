"""Read Stata, SPSS and SAS files with their labels and declared missing values."""

from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyreadstat

from restudy.errors import StudyError
from restudy.intake.limits import check_columns
from restudy.intake.raw import Account, RawTable, from_cells

_READERS = {
    "stata": pyreadstat.read_dta,
    "spss": pyreadstat.read_sav,
    "sas": pyreadstat.read_sas7bdat,
    "xport": pyreadstat.read_xport,
}


def read_statistical(path: Path, reading: dict[str, Any], account: Account) -> RawTable:
    reader: Any = _READERS[reading["format"]]
    options = {"encoding": reading.get("encoding"), "dates_as_pandas_datetime": True}
    if reading["format"] != "xport":
        options["user_missing"] = True
    if catalog := reading.get("catalog"):
        Path(catalog).read_bytes()  # opened here so that a change to it is noticed
    try:
        check_columns(reader(path, metadataonly=True, **options)[1].number_columns)
        frame, about = reader(path, **options)
        formats = pyreadstat.read_sas7bcat(catalog)[1].value_labels if catalog else about.value_labels
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError) as error:
        raise StudyError(
            f"{account.source} cannot be read as a {reading['format']} file: {error}. "
            "Save it again, or name its `encoding` under `data`.",
            ("data",),
        ) from None
    table = RawTable({}, typed=True, labels={name: text for name, text in about.column_names_to_labels.items() if text})
    for name, column in frame.items():
        declared = column.isin(about.missing_user_values.get(name, []))
        for bounds in about.missing_ranges.get(name, []):
            declared |= column.between(bounds["lo"], bounds["hi"])
        if declared.any():
            account.log("Set the file's declared missing values to missing", name, cells=int(declared.sum()))
        values = _array(column.mask(declared).infer_objects())
        if about.readstat_variable_types[name] == "float" and pa.types.is_floating(values.type):
            values = values.cast(pa.float32())
        table.columns[name] = pa.chunked_array([values])
        if labels := formats.get(about.variable_to_label.get(name)):
            table.value_labels[name] = labels
    return table


def _array(column: pd.Series) -> pa.Array:
    return from_cells(column.where(column.notna(), None).tolist()) if column.dtype == object else pa.array(column)
