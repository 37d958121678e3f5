"""A DataFrame with samples in rows, so that its columns get the roles that they would have in a file."""

from dataclasses import replace

import pandas as pd
import pyarrow as pa

from fewmark.cohort.formats.grid import Grid, to_sheet
from fewmark.cohort.formats.sheet import Sheet, as_names
from fewmark.cohort.origin import origin_of


def read(given: pd.DataFrame) -> Sheet:
    frame, holds = origin_of(given)
    columns = [_cells(pd.Series(as_names(frame.index)))]
    columns += [_cells(column) for _, column in frame.items()]
    grid = Grid(format="DataFrame", header=["sample_id", *as_names(frame.columns)], columns=columns)
    return replace(to_sheet(grid, 0), features_in="columns", holds=holds)


def _cells(column: pd.Series) -> pa.ChunkedArray:
    if pd.api.types.is_any_real_numeric_dtype(column):
        return pa.chunked_array([pa.array(column.to_numpy(dtype=float), from_pandas=True)])
    return pa.chunked_array([[None if pd.isna(cell) else str(cell) for cell in column]], pa.string())
