"""Parquet, with or without a pandas index."""

from pathlib import Path

import pyarrow as pa

from fewmark.cohort.formats.grid import Grid
from fewmark.cohort.formats.limits import check_size
from fewmark.cohort.formats.numbers import is_numeric
from fewmark.cohort.names import tidy


def read(path: Path) -> Grid:
    from pyarrow.parquet import ParquetFile

    with ParquetFile(path, pre_buffer=False) as file:
        about = file.metadata
        n_bytes = sum(about.row_group(group).total_byte_size for group in range(about.num_row_groups))
        check_size(cells=about.num_rows * about.num_columns, n_bytes=n_bytes)
        table = file.read()
    index = (table.schema.pandas_metadata or {}).get("index_columns", [])
    named = sorted(zip(table.column_names, table.columns, strict=True), key=lambda pair: pair[0] not in index)
    # pandas stores evenly spaced whole-number ids as a range, not as a column.
    for span in index:
        if isinstance(span, dict) and (span["name"] or span["start"]):
            ids = range(span["start"], span["stop"], span["step"])
            named.insert(0, (span["name"] or "", pa.chunked_array([list(ids)], pa.int64())))
    return Grid(
        format="Parquet",
        header=["" if name == "__index_level_0__" else tidy(name) for name, _ in named],
        columns=[column if is_numeric(column) else _as_text(column) for _, column in named],
    )


def _as_text(column: pa.ChunkedArray) -> pa.ChunkedArray:
    cells = [None if cell is None else str(cell) for cell in column.to_pylist()]
    return pa.chunked_array([cells], pa.string())
