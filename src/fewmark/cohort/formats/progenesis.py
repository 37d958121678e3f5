"""Progenesis QI: a title above the header marks where each block of samples starts."""

from fewmark.cohort.formats.grid import Grid, to_sheet
from fewmark.cohort.formats.header import PROGENESIS_TITLE
from fewmark.cohort.formats.sheet import Sheet
from fewmark.cohort.names import key


def matches(grid: Grid) -> bool:
    return any(any(map(PROGENESIS_TITLE.fullmatch, record[1:])) for record in grid.above)


def read(grid: Grid) -> Sheet:
    titles = next(record for record in grid.above if any(map(PROGENESIS_TITLE.fullmatch, record[1:])))
    groups = grid.above[-1]
    start = next(at for at, cell in enumerate(titles) if at and PROGENESIS_TITLE.fullmatch(cell))
    # The block ends at the next title, at the tags, or at the identifications, which have no title.
    ends = [at for at, cell in enumerate(titles) if cell.strip()]
    ends += [at for at, cell in enumerate(groups) if key(cell) == "tags"]
    ends += [at for at, name in enumerate(grid.keys) if name.startswith("accepted")]
    end = min((at for at in ends if at > start), default=len(grid.header))
    sheet = to_sheet(grid.take([0, *range(start, end)]), 0)
    sheet = sheet.noting(f"Read from the Progenesis table: {titles[start].strip()}.")
    return sheet.known_as("Progenesis", "rows", "intensities")
