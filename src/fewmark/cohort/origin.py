"""What `read_table` knew of a file, kept in the frame's `attrs`, so that both score alike.

pandas hands `attrs` on through any arithmetic. So each sample's total is kept too, and the rest is believed
only while the totals are unchanged.
"""

import json
from typing import NamedTuple

import numpy as np
import pandas as pd

from fewmark.cohort.table import Holds, Table, TableLike
from fewmark.cohort.undetected import low_cell

_KEY = "fewmark"


class Origin(NamedTuple):
    whole: TableLike  # with the columns, such as UNCLASSIFIED, that `read_table` left out
    holds: Holds


def low_cells(table: Table) -> dict[str, dict[str, str]]:
    """By feature and sample, the cells such as <LOD, whose stand-ins depend on the training rows."""
    cells: dict[str, dict[str, str]] = {}
    if table.is_low is None:
        return cells
    values = table.values
    for row, column in np.argwhere(table.is_low):
        text = low_cell(float(values[row, column]))
        cells.setdefault(table.features[column], {})[table.samples[row]] = text
    return cells


def remember(
    frame: pd.DataFrame, left_out: pd.DataFrame, holds: Holds, low: dict[str, dict[str, str]]
) -> None:
    """Plain types only, as pandas copies and compares `attrs`, and saves them as JSON."""
    frame.attrs[_KEY] = {
        "holds": holds,
        "totals": _totals(frame).to_dict(),
        "left_out": left_out.to_dict(),
        "low": json.dumps(low),  # as one text, which costs nothing to copy
    }


def origin_of(frame: TableLike) -> Origin:
    """Rows may have been chosen, and rows and columns reordered. Any other table comes back as it is."""
    kept = frame.attrs.get(_KEY) if isinstance(frame, pd.DataFrame) else None
    if kept is None:
        return Origin(frame, "unknown")
    totals = pd.Series(kept["totals"], dtype=float).reindex(frame.index)
    if not np.allclose(_totals(frame), totals, rtol=1e-9, atol=0):
        return Origin(frame, "unknown")
    left_out = {
        name: [values[sample] for sample in frame.index]
        for name, values in kept["left_out"].items()
        if name not in frame
    }
    if low := json.loads(kept.get("low", "{}")):
        frame = frame.copy()
        for name in frame.columns.intersection(low):
            frame[name] = [low[name].get(sample, value) for sample, value in frame[name].items()]
        frame.attrs = {}
    if left_out:
        frame = pd.concat([frame, pd.DataFrame(left_out, frame.index)], axis=1)
    return Origin(frame, kept["holds"])


def _totals(frame: pd.DataFrame) -> pd.Series:
    return frame.sum(axis=1, numeric_only=True)
