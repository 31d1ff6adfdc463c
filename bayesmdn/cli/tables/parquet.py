"""From a Parquet file to tables, with its own types."""

from collections.abc import Iterator
from pathlib import Path

import pandas as pd
import pyarrow as pa

from bayesmdn.data.columns import make_unique

BLOCK_ROWS = 50_000


def parquet_tables(path: Path) -> Iterator[pd.DataFrame]:
    """A named index becomes a column. Errors are worded to follow "Cannot read FILE: "."""
    import pyarrow.dataset

    path.stat()  # for the usual words about a file that is not there
    data, start = pyarrow.dataset.dataset(path, partitioning="hive"), 0
    saved = data.schema.pandas_metadata or {}
    # Parquet itself keeps only categories of text, and nothing of an index that is a range.
    labels = [c["name"] for c in saved.get("columns", ()) if c["pandas_type"] == "categorical"]
    ranges = [i for i in saved.get("index_columns", ()) if isinstance(i, dict) and i["name"]]
    batches = data.to_batches(batch_size=BLOCK_ROWS, batch_readahead=0, fragment_readahead=0)
    for batch in filter(len, batches):
        table = batch.to_pandas(types_mapper=_nullable)
        for index in ranges:
            first, step = index["start"] + start * index["step"], index["step"]
            table.index = pd.RangeIndex(first, first + len(table) * step, step, name=index["name"])
        is_named = any(name is not None and name not in table for name in table.index.names)
        table = table.reset_index(drop=not is_named)
        table = table.astype({name: "category" for name in labels if name in table})
        start += len(table)
        yield table.set_axis(make_unique([str(name).strip() for name in table.columns]), axis=1)
    if not start:
        raise ValueError("it has no rows.")


def _nullable(kind: pa.DataType) -> pd.ArrowDtype | None:
    """NumPy would make floats of integers that have a gap, and so change long identifiers."""
    return pd.ArrowDtype(kind) if pa.types.is_integer(kind) or pa.types.is_boolean(kind) else None
