"""Bracken: the estimated read counts of a combined table, or of one sample's own file."""

import re
from dataclasses import replace

from fewmark.cohort.formats.grid import Grid, to_sheet
from fewmark.cohort.formats.sheet import Sheet
from fewmark.errors import FewmarkError

_SUFFIX = re.compile(r"([._ ]bracken)?(\.tsv|\.txt|\.out)?[_ ]num$", re.IGNORECASE)


def matches(grid: Grid) -> bool:
    return grid.has("name", "taxonomyid", "taxonomylvl")


def read(grid: Grid, file_stem: str) -> Sheet:
    header = [f"{file_stem}_num" if name == "new_est_reads" else name for name in grid.header]
    counts = [at for at, name in enumerate(header) if _SUFFIX.search(name)]
    if not counts:
        raise FewmarkError("It looks like a Bracken table, but has no column of counts ending in _num")
    taxa = grid.keys.index("name")
    grid = replace(grid, header=[_SUFFIX.sub("", name) for name in header]).take([taxa, *counts])
    return to_sheet(grid, 0).known_as("Bracken", "rows", "abundances")
