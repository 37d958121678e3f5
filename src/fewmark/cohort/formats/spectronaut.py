"""Spectronaut's long report. Its pivot report is in `layouts`."""

from fewmark.cohort.formats.grid import Grid
from fewmark.cohort.formats.long import pivot
from fewmark.cohort.formats.sheet import Sheet

_COLUMNS = (
    ("rfilename", "rlabel"),
    ("pgproteingroups", "pgproteinaccessions"),
    ("pgquantity", "pgms2quantity"),
)


def matches(grid: Grid) -> bool:
    return all(grid.first_of(keys) is not None for keys in _COLUMNS)


def read(grid: Grid) -> Sheet:
    samples_at, features_at, values_at = (grid.first_of(keys) or 0 for keys in _COLUMNS)
    is_decoy = grid.rows_where("egisdecoy", "true")
    sheet = pivot(grid.take_rows(~is_decoy).blanking(("Filtered",)), samples_at, features_at, values_at)
    sheet = sheet.noting(f"Read from the Spectronaut table: {grid.header[values_at]}.")
    if is_decoy.any():
        sheet = sheet.noting(f"Left out, as Spectronaut marks them as decoys: {is_decoy.sum()} rows.")
    return sheet.known_as("Spectronaut", "columns", "intensities")
