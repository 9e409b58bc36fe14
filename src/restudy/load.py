"""Load stored results, in a manuscript's own Python cell or in a notebook.

In a cell, names refer to the study being rendered. Elsewhere, pass `study` and work from the project's folder.
"""

import json
import os
from pathlib import Path
from typing import Any

import pandas as pd

from restudy.errors import StudyError, unknown
from restudy.files import RESULTS
from restudy.reporting.stored import Stored


def data(table: str = "", *, study: str = "") -> pd.DataFrame:
    """The clean main table, or one of those named under `tables`."""
    return pd.read_parquet(_folder(f"clean_{table}" if table else "clean", study) / "data.parquet")


def values(analysis: str, *, study: str = "") -> dict[str, Any]:
    return Stored(_folder(analysis, study)).values


def table(name: str, *, study: str = "") -> pd.DataFrame:
    """A table at full precision, named as in a shortcode: "fit.coefficients"."""
    analysis, _, key = name.partition(".")
    result = Stored(_folder(analysis, study))
    if key not in result.tables:
        raise StudyError(unknown("table", name, [f"{analysis}.{other}" for other in result.tables]))
    header, rows = result.table(key)
    numeric = {column: float for column in header if column not in result.tables[key]["text_columns"]}
    frame = pd.DataFrame(rows, columns=header)
    return frame.astype({column: kind for column, kind in numeric.items() if frame[column].isna().all()})


def _folder(name: str, study: str) -> Path:
    rendering = json.loads(os.environ.get("RESTUDY_RESULTS", "{}"))
    if bool(study) == bool(rendering):
        raise StudyError("In a manuscript, load from its own study and pass no `study`. Elsewhere, pass `study`.")
    root = RESULTS / study
    folders = rendering or {
        **{
            path.parent.name: path.parent
            for pattern in ("*/result.json", "*/*/result.json")
            for path in root.glob(pattern)
        },
        **{f"clean_{path.parent.name}": path for path in root.glob("tables/*/clean")},
    }
    if name not in folders:
        raise StudyError(unknown("stored result", name, folders))
    return Path(folders[name])
