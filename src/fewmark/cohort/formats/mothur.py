"""mothur's shared file: one row per sample and clustering distance."""

from dataclasses import replace

from fewmark.cohort.formats.grid import Grid, to_sheet
from fewmark.cohort.formats.sheet import Sheet
from fewmark.cohort.names import key
from fewmark.errors import FewmarkError, listed

FORMAT = "mothur"


def matches(grid: Grid) -> bool:
    keys = [key(name) for name in grid.header[:3]]
    return keys[:2] == ["label", "group"] and keys[2:] in (["numotus"], ["numasvs"], ["numphylos"])


def read(grid: Grid, rank: str | None) -> Sheet:
    sheet = to_sheet(grid.take([1, *range(3, len(grid.header))]), 0)
    cells = grid.cells(0)
    distances = [cells[at] for at in sheet.row_at]
    present = sorted(set(distances))
    if rank not in present and (rank is not None or len(present) > 1):
        raise FewmarkError(f"It holds OTUs at {listed(present)}; choose one with --rank")
    sheet = sheet.take_rows([rank in (None, distance) for distance in distances])
    return replace(sheet, format=FORMAT, features_in="columns", is_abundance=True)
