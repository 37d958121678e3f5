"""Turning a table with a row per sample and feature into one with a row per sample."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from fewmark.cohort.formats.grid import Grid, text_or_gap, to_sheet
from fewmark.cohort.formats.limits import check_density
from fewmark.cohort.formats.sheet import Sheet, as_names
from fewmark.errors import FewmarkError


def pivot(grid: Grid, samples_at: int, features_at: int, values_at: int) -> Sheet:
    """A pair may be repeated with the same value. Columns with one value per sample become annotations."""
    grid = grid.take_rows(grid.rows_where(grid.keys[features_at], r"\S"))
    if not grid.n_rows:
        raise FewmarkError("It has no samples")
    sample, samples = _codes(grid.columns[samples_at])
    feature, features = _codes(grid.columns[features_at])
    check_density(cells=len(samples) * len(features), filled=grid.n_rows)
    row_of = np.full((len(features), len(samples)), -1)
    row_of[feature, sample] = np.arange(grid.n_rows)
    value, _ = _codes(grid.columns[values_at], are_names=False)
    if len(clashes := np.flatnonzero(value != value[row_of[feature, sample]])):
        raise FewmarkError(
            f"Sample {samples[sample[clashes[0]]]!r} has two values of {grid.header[values_at]} for "
            f"{features[feature[clashes[0]]]!r}. Keep one, or give each run its own sample id"
        )
    values = grid.columns[values_at].combine_chunks()
    columns = [pa.chunked_array([values.take(pa.array(rows, mask=rows < 0))]) for rows in row_of]
    ids = pa.chunked_array([list(samples)], pa.string())
    sheet = to_sheet(replace(grid, header=["sample_id", *features], columns=[ids, *columns]), 0)
    others = [at for at in range(len(grid.header)) if at not in (samples_at, features_at, values_at)]
    return replace(sheet, annotations=_per_sample(grid.take(others), sample).set_axis(samples))


def _codes(column: pa.ChunkedArray, *, are_names: bool = True) -> tuple[NDArray[np.intp], pd.Index]:
    """Each cell's place among the distinct cells, and those."""
    encoded = pc.dictionary_encode(column.cast(pa.string()).fill_null("").combine_chunks())
    if not are_names:
        return encoded.indices.to_numpy(), pd.Index([])
    places, distinct = pd.factorize(as_names(encoded.dictionary.to_pylist()))
    return places[encoded.indices.to_numpy()], distinct


def _per_sample(grid: Grid, sample: NDArray[np.intp]) -> pd.DataFrame:
    first_rows = np.unique(sample, return_index=True)[1]
    annotations = {}
    for name, column in zip(grid.header, grid.columns, strict=True):
        codes, _ = _codes(column, are_names=False)
        if name and np.array_equal(codes, codes[first_rows][sample]):
            annotations[name] = [text_or_gap(cell) for cell in column.take(first_rows).to_pylist()]
    return pd.DataFrame(annotations, index=range(len(first_rows)), dtype=object)
