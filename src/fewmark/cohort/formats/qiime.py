"""QIIME 2 metadata: the ids come first, rows may end early, and rows that start with # are no samples."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fewmark.cohort.formats.grid import Grid, to_sheet
from fewmark.cohort.formats.sheet import Sheet

_ID_HEADERS = (
    *("id", "sampleid", "sample id", "sample-id", "featureid", "feature id", "feature-id"),
    *("#sampleid", "#sample id", "#otuid", "#otu id", "sample_name"),
)
_DIRECTIVE_ROWS = 10
_INSDC_MISSING = ("not applicable", "missing", "not collected", "not provided", "restricted access")


def is_header(header: Sequence[str]) -> bool:
    return header[0].strip().casefold() in _ID_HEADERS


def id_column(grid: Grid) -> int | None:
    """Where its ids are, if it is QIIME metadata."""
    for at, column in enumerate(grid.columns):
        if any(str(cell).startswith("#q2:") for cell in column[:_DIRECTIVE_ROWS].to_pylist()):
            return at
    # Without a #q2 row it may be any table that is headed `id`, so its ids must be able to be QIIME's.
    if grid.format != "TSV" or not is_header(grid.header) or "sampleid" in grid.keys[1:]:
        return None
    ids = [name for name in grid.cells(0) if name and not name.startswith("#")]
    is_count = any(ids == [str(row) for row in range(start, start + len(ids))] for start in (0, 1))
    return 0 if len(set(ids)) == len(ids) and not is_count else None


def read(grid: Grid, ids_at: int) -> Sheet:
    ids = grid.cells(ids_at)
    columns = list(grid.columns)
    if "#q2:missing" in ids:
        for at in range(len(columns)):
            if grid.cells(at)[ids.index("#q2:missing")] == "INSDC:missing":
                (columns[at],) = grid.take([at]).blanking(_INSDC_MISSING).columns
    is_comment = np.array([name.startswith("#") for name in ids], dtype=bool)
    return to_sheet(replace(grid, columns=columns).take_rows(~is_comment), ids_at)
