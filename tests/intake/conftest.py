import numpy as np
import pytest

from restudy.intake.clean import clean


@pytest.fixture
def read(tmp_path):
    """Clean a file of this content. Gives the table, and keeps the `log` and the `result` on the function."""

    def read(content, name="t.csv", columns=None, steps=(), tables=None, keys=(), unique=(), **reading):
        path = tmp_path / name
        if content is not None:
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        settings = {
            "reading": reading,
            "columns": columns or {},
            "keys": list(keys),
            "unique": list(unique),
            "steps": list(steps),
        }
        table, read.result = clean(path, settings, tables or {}, np.random.default_rng(0), name)
        read.log = read.result.tables["log"].frame
        return table

    return read
