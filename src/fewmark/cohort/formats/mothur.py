"""mothur's shared file: one row per sample and clustering distance."""

from dataclasses import replace

from fewmark.cohort.formats.grid import Grid, to_sheet
from fewmark.cohort.formats.sheet import Sheet
from fewmark.errors import FewmarkError, listed

FORMAT = "mothur"
_COUNTS = {"numotus", "numasvs", "numphylos"}


def matches(grid: Grid) -> bool:
    return "label" in grid.keys and "group" in grid.keys and not _COUNTS.isdisjoint(grid.keys)


def read(grid: Grid, rank: str | None) -> Sheet:
    otus = [at for at, key in enumerate(grid.keys) if key not in {"label", "group", *_COUNTS}]
    sheet = to_sheet(grid.take([grid.keys.index("group"), *otus]), 0)
    cells = grid.cells(grid.keys.index("label"))
    distances = [cells[at] for at in sheet.row_at]
    present = sorted(set(distances))
    if rank not in present and (rank is not None or len(present) > 1):
        raise FewmarkError(f"It holds OTUs at {listed(present)}; choose one with --rank")
    sheet = sheet.take_rows([rank in (None, distance) for distance in distances])
    return replace(sheet, format=FORMAT, features_in="columns", holds="abundances")
