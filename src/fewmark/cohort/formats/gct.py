"""GCT 1.2 and 1.3. The line under the version says how many rows and columns are descriptions."""

from dataclasses import replace

import numpy as np

from fewmark.cohort.formats.grid import Grid, to_sheet
from fewmark.cohort.formats.header import from_gct_version
from fewmark.cohort.formats.sheet import Sheet
from fewmark.errors import FewmarkError

_MISSING = ("-666", "-666.0")  # the Connectivity Map's code, in descriptions


def matches(grid: Grid) -> bool:
    return len(from_gct_version(grid.above)) == 2


def read(grid: Grid) -> Sheet:
    version, sizes = from_gct_version(grid.above)
    if version[0].strip() == "#1.2":
        values = grid.take([at for at, key in enumerate(grid.keys) if (at, key) != (1, "description")])
        return to_sheet(values, 0).known_as("GCT 1.2", "rows", "unknown")
    numbers = " ".join(sizes).split()
    if len(numbers) not in (2, 4) or not all(map(str.isdecimal, numbers)):
        raise FewmarkError("The second line of a GCT 1.3 file should hold four whole numbers")
    n_features, n_samples, n_columns_about, n_rows_about = map(int, [*numbers, "0", "0"][:4])
    grid = grid.take([at for at, name in enumerate(grid.header) if name or at == 0])
    grid = grid.take_rows(np.array(grid.cells(0)) != "")
    found = grid.n_rows - n_rows_about, len(grid.header) - 1 - n_columns_about
    if found != (n_features, n_samples):
        raise FewmarkError(
            f"Its second line promises {n_features} features and {n_samples} samples, "
            f"but it has {found[0]} and {found[1]}. Correct that line"
        )
    grid = grid.take([0, *range(1 + n_columns_about, len(grid.header))])
    is_about = np.arange(grid.n_rows) < n_rows_about
    sheet = to_sheet(grid.take_rows(~is_about), 0)
    annotations = grid.take_rows(is_about).blanking(_MISSING).rows_as_annotations()
    return replace(sheet, annotations=annotations).known_as("GCT 1.3", "rows", "unknown")
