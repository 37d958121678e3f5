"""MetaboAnalyst's tables: the samples' names, then their classes, then the features."""

from dataclasses import replace

import numpy as np

from fewmark.cohort import names
from fewmark.cohort.formats.grid import Grid, to_sheet
from fewmark.cohort.formats.sheet import Sheet

FORMAT = "MetaboAnalyst"
_CLASSES = ("class", "classes", "label", "group", "groups", "phenotype", "condition", "diagnosis", "disease")


def has_class_row(grid: Grid) -> bool:
    if not grid.n_rows or names.key(str(grid.columns[0][0].as_py())) not in _CLASSES:
        return False
    # With a label among the columns, it is a row that sorts the features into groups.
    return set(grid.keys).isdisjoint(names.LABELS)


def has_class_column(grid: Grid) -> bool:
    return grid.keys[0] in ("sample", "samples") and grid.keys[1:2] == ["class"]


def read_class_row(grid: Grid) -> Sheet:
    is_class = np.arange(grid.n_rows) == 0
    annotations = grid.take_rows(is_class).rows_as_annotations()
    (label,) = annotations.columns
    sheet = replace(to_sheet(grid.take_rows(~is_class), 0), annotations=annotations, label=label)
    # People lay out read counts in this way too, so only MetaboAnalyst's own words tell the values.
    if grid.keys[0] in ("sample", "samples") and names.key(label) == "class":
        return sheet.known_as(FORMAT, "rows", "intensities")
    return replace(sheet, features_in="rows")


def read_class_column(grid: Grid) -> Sheet:
    return replace(to_sheet(grid, 0), label=grid.header[1], features_in="columns")
