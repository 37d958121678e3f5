"""mothur's shared file: one row per sample and clustering distance."""

from collections.abc import Sequence

import numpy as np

from fewmark.cohort.formats.grid import Grid, to_sheet
from fewmark.cohort.formats.sheet import Sheet
from fewmark.cohort.names import key
from fewmark.errors import FewmarkError, listed

FORMAT = "mothur"
_COUNTS = ("numotus", "numasvs", "numphylos")


def is_header(header: Sequence[str]) -> bool:
    return [key(name) for name in header[:2]] == ["label", "group"] and key("".join(header[2:3])) in _COUNTS


def matches(grid: Grid) -> bool:
    return grid.has("label", "group") and grid.first_of(_COUNTS) is not None


def read(grid: Grid, rank: str | None) -> Sheet:
    distances = np.array(grid.cells(grid.keys.index("label")))
    present = sorted({name for name in distances if key(name) not in ("", "label") and name[0] != "#"})
    if rank not in present and (rank is not None or len(present) != 1):
        raise FewmarkError(f"It holds OTUs at {listed(present)}; choose one with --rank")
    grid = grid.take_rows(distances == (rank or present[0]))
    otus = [at for at, name in enumerate(grid.keys) if name not in ("label", "group", *_COUNTS)]
    sheet = to_sheet(grid.take([grid.keys.index("group"), *otus]), 0)
    # A greater distance has fewer OTUs, so its rows end before the header does.
    sheet = sheet.take_columns(~np.isnan(sheet.numbers()).all(axis=0))
    is_short = np.isnan(sheet.numbers()[:, -1:]).any(axis=1)
    if is_short.any():
        raise FewmarkError(f"The row of {listed(sheet.rows[is_short])} has fewer counts than the others")
    return sheet.known_as(FORMAT, "columns", "abundances")
