"""From a Parquet file to tables, with its own types."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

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
    for batch in filter(len, _batches(data)):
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


def _batches(data: Any) -> Iterator[pa.RecordBatch]:
    """Of a dataset. Its own scanner would read far ahead of a slow consumer, and hold it all."""
    from pyarrow.dataset import get_partition_keys
    from pyarrow.parquet import ParquetFile

    for part in data.get_fragments():
        keys = get_partition_keys(part.partition_expression)
        with ParquetFile(part.path, buffer_size=2**20, pre_buffer=False) as file:
            for batch in file.iter_batches(BLOCK_ROWS, use_threads=False):
                columns = [
                    batch[field.name].cast(field.type)
                    if field.name in batch.schema.names
                    else pa.repeat(pa.scalar(keys.get(field.name), field.type), len(batch))
                    for field in data.schema
                ]
                yield pa.RecordBatch.from_arrays(columns, schema=data.schema)


def _nullable(kind: pa.DataType) -> pd.ArrowDtype | None:
    """NumPy would make floats of integers that have a gap, and so change long identifiers."""
    return pd.ArrowDtype(kind) if pa.types.is_integer(kind) or pa.types.is_boolean(kind) else None
