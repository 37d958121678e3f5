"""What the blanks of a whole table mean. Labels play no part; `fill` decides on single features."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from fewmark.cohort.fill import fill_values, floors_of
from fewmark.cohort.table import Holds, Table
from fewmark.metrics.estimate import Flags, Floats
from fewmark.settings.signature import Missing

# What people type for "missing". Each counts as one only where it is no likely value.
CODES = (-1, -9, -99, -888, -999, -9999, -99999, 999, 9999, 99999, 999999)

_PLAIN_CODES = (-999, -9999, -99999)
_LARGEST_LOG = 100


def meaning_of_blanks(table: Table, is_abundance: bool, holds: Holds) -> Missing:
    """Where the table as a whole does not tell, the answer is "auto"."""
    if holds == "intensities":
        are_logs = not table.exceeds(_LARGEST_LOG) and all(piece.all() for piece in table.pieces())
        return "low" if are_logs or table.has_negatives else "absent"
    n_blanks = table.count(np.isnan)
    if not n_blanks:
        return "auto"
    n_cells = table.shape[0] * table.shape[1]
    n_zeros = n_cells - table.count(lambda cells: cells != 0)
    if n_zeros > n_blanks / 10:  # a table that writes its zeros means something else by a blank
        return "auto"
    if is_abundance:
        return "absent" if n_blanks >= 0.02 * n_cells else "auto"
    return "low" if _scarce_features_have_more_blanks(table) else "auto"


def settled(
    part: Table, whole: Table, missing: Missing, floors: Mapping[str, float], is_abundance: bool
) -> Table:
    """Some columns of `whole`, with a value in each cell that is known to be absent or low."""
    if part.is_low is not None and floors:
        part = _with_low_cells_at(part, np.array([floors[name] for name in part.features]))
    part = replace(part, is_low=None)
    if missing == "unknown" or not part.has_gaps:
        return part
    if missing == "low" and floors:
        return part.with_gaps_as(np.array([floors[name] for name in part.features]))
    if missing != "auto":
        return part.with_gaps_as(np.zeros(part.shape[1]))
    if is_abundance and (is_absent := _writes_no_zeros(whole)).any():
        values = part.own_copy()
        values[is_absent[:, None] & np.isnan(values)] = 0
        return replace(part, cells=values)
    return part


def with_low_cells_under_all(table: Table) -> Table:
    """For a table that is shown as it is. A model takes its floors from the training rows instead."""
    if table.is_low is None:
        return table
    measured = measured_only(table).dense()
    floors = floors_of(measured)
    floors[np.isnan(measured).all(axis=0)] = floors.min()
    return _with_low_cells_at(table, floors)


def measured_only(table: Table) -> Table:
    """With gaps for the cells that were too low to measure."""
    if table.is_low is None:
        return table
    return replace(table, cells=np.where(table.is_low, np.nan, table.values))


def _with_low_cells_at(table: Table, floors: Floats) -> Table:
    """The 0 that stands for <LOD is not low among values that may be negative."""
    assert table.is_low is not None
    return replace(table, cells=np.where(table.is_low & (floors < 0), floors, table.values))


def _writes_no_zeros(table: Table) -> Flags:
    """Samples of an abundance table that have many blanks and no zero, so that a blank must mean absent."""
    if table.is_sparse:
        return np.zeros(len(table), dtype=bool)
    return table.of_each_row(lambda rows: (np.isnan(rows).mean(axis=1) >= 0.1) & rows.all(axis=1))


def codes_in(table: Table) -> tuple[float, ...]:
    """Codes such as -999 in training rows: those that lie far below every other value."""
    very_low = np.concatenate([piece[piece < _PLAIN_CODES[0] / 10] for piece in table.pieces()])
    if not np.isin(very_low, _PLAIN_CODES).all():
        return ()
    return tuple(np.unique(very_low).tolist())


def _scarce_features_have_more_blanks(table: Table) -> bool:
    """The mark of a detection limit that all features share, as in mass spectrometry."""
    values = table.spaced_rows(300).spaced_columns(2000).dense()
    values = values[:, ~np.isnan(values).all(axis=0)]
    shares = np.isnan(values).mean(axis=0)
    if np.count_nonzero(shares) < 5 or np.ptp(shares) == 0:
        return False
    levels = fill_values(values).argsort(kind="stable").argsort()
    correlation = np.corrcoef(levels, shares)[0, 1]
    return bool(correlation < -max(0.25, 3.5 / np.sqrt(len(shares))))
