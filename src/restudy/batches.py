"""A table that is read a part at a time, for an analysis whose memory must not grow with the rows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from restudy.columns import require_columns

# Without these, a batch with a gap would hold its whole numbers as floats, and round long ones.
_WHOLE = {
    pa.from_numpy_dtype(name.lower()): pd.api.types.pandas_dtype(name)
    for name in ("Int8", "Int16", "Int32", "Int64", "UInt8", "UInt16", "UInt32", "UInt64")
}


@dataclass(frozen=True)
class Batches:
    """The rows of a Parquet file or a data frame, in order. `read` can be called for as many passes as needed."""

    source: Path | pd.DataFrame

    def __len__(self) -> int:
        return pq.read_metadata(self.source).num_rows if isinstance(self.source, Path) else len(self.source)

    @property
    def header(self) -> pd.DataFrame:
        """The columns with their types and labels, and no rows."""
        if isinstance(self.source, pd.DataFrame):
            return self.source.head(0)
        return pq.read_schema(self.source).empty_table().to_pandas()

    def read(self, columns: Sequence[str], rows: int = 250_000) -> Iterator[pd.DataFrame]:
        require_columns(self.header, columns)
        names = list(dict.fromkeys(columns))
        if isinstance(self.source, pd.DataFrame):
            yield from (self.source[names].iloc[start : start + rows] for start in range(0, len(self), rows))
            return
        with pq.ParquetFile(self.source, pre_buffer=False, buffer_size=1 << 20) as file:
            for batch in file.iter_batches(rows, columns=names, use_threads=False):
                yield pa.Table.from_batches([batch]).to_pandas(types_mapper=_WHOLE.get)
