"""Progenesis QI: a title above the header marks where each block of samples starts."""

from fewmark.cohort.formats.grid import Grid, to_sheet
from fewmark.cohort.formats.sheet import Sheet
from fewmark.cohort.names import key

_TITLES = ("normalisedabundance", "normalizedabundance", "rawabundance")


def matches(grid: Grid) -> bool:
    return any(key(cell) in _TITLES for record in grid.above for cell in record[1:])


def read(grid: Grid) -> Sheet:
    place = next(
        at for at, record in enumerate(grid.above) if any(key(cell) in _TITLES for cell in record[1:])
    )
    titles, groups = grid.above[place], grid.above[-1]
    start = next(at for at, cell in enumerate(titles) if key(cell) in _TITLES)
    # The block ends at the next title, at the tags, or at the identifications, which have no title.
    ends = [at for at, cell in enumerate(titles) if cell.strip()]
    ends += [at for at, cell in enumerate(groups) if key(cell) == "tags"]
    ends += [at for at, name in enumerate(grid.keys) if name.startswith("accepted")]
    end = min((at for at in ends if at > start), default=len(grid.header))
    sheet = to_sheet(grid.take([0, *range(start, end)]), 0)
    sheet = sheet.noting(f"Read from the Progenesis table: {titles[start].strip()}.")
    return sheet.known_as("Progenesis", "rows", "intensities")
