"""Recognising abundance tables and putting them on one scale: fractions of the sample."""

import re
from dataclasses import replace
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from fewmark.cohort.table import Table
from fewmark.errors import FewmarkError
from fewmark.settings.signature import Normalize

Scale = Literal["fractions", "percentages", "counts", "other"]

ACTIONS: dict[Scale, str] = {
    "fractions": "The values are fractions of each sample and are used as they are.",
    "percentages": "The values are percentages and are divided by 100.",
    "counts": "The values are counts, or like them, and are divided by each sample's total.",
    "other": "The values are used as they are: they are not treated as counts, percentages or fractions.",
}

_REMAINDER = re.compile(
    r"(unmapped|unintegrated|ungrouped|unclassified|unknown|unassigned)(\|.*)?", re.IGNORECASE
)


def is_marker(table: Table) -> NDArray[np.bool_]:
    """False for rows such as UNMAPPED, which count towards a total but are never markers."""
    return np.array([not _REMAINDER.fullmatch(name) for name in table.features], dtype=bool)


def row_totals(table: Table) -> NDArray[np.float64]:
    """Each sample's total, without its gaps."""
    return table.zero_filled().sum(axis=1)


def detect_scale(table: Table) -> Scale:
    """What kind of values the table holds. Whatever is not clearly an abundance table is "other"."""
    if table.shape[1] < 2 or (table.stored < 0).any():
        return "other"
    totals = row_totals(table)
    totals = totals[totals > 0]
    if not len(totals):
        return "other"
    if _add_up_to(totals, 1):
        return "fractions"
    if _add_up_to(totals, 100):
        return "percentages"
    is_per_million = _add_up_to(totals, 1e6)
    return "counts" if is_per_million or _are_read_counts(table, totals) else "other"


def choose_scale(table: Table, normalize: Normalize, is_abundance: bool = False) -> Scale:
    """The scale to treat the table as. `is_abundance` says that its format holds abundances, in any unit."""
    if normalize != "auto":
        return "counts" if normalize == "total" else "other"
    scale = detect_scale(table)
    return "counts" if scale == "other" and is_abundance and not (table.stored < 0).any() else scale


def as_fractions(table: Table, scale: Scale, columns: Any = None) -> Table:
    """These columns as fractions of the whole sample, if `scale` is one of abundances."""
    chosen = table if columns is None else table.take_columns(columns)
    if scale in ("fractions", "other"):
        return chosen
    values = chosen.values.copy()
    cells = values.data if table.is_sparse else values
    if scale == "percentages":
        # Rounding makes 0.12 / 100 the very number that is written 0.0012.
        np.round(cells / 100, 15, out=cells)
    else:
        totals = _divisible_totals(table)
        cells /= np.repeat(totals, np.diff(values.indptr)) if table.is_sparse else totals[:, None]
    return replace(chosen, values=values)


def markers_on_scale(table: Table, scale: Scale) -> Table:
    """The table that models see: fractions if it holds abundances, and markers only."""
    keep = is_marker(table)
    if keep.all():
        return table if scale in ("fractions", "other") else as_fractions(table, scale)
    return as_fractions(table, scale, keep)


def refuse_negative(table: Table, consequence: str) -> None:
    if (table.stored < 0).any():
        _, columns = (table.values < 0).nonzero()
        raise FewmarkError(f"Feature {table.features[columns[0]]!r} has negative values, so {consequence}")


def are_whole_numbers(table: Table) -> bool:
    return not (table.stored > np.floor(table.stored)).any()


def _divisible_totals(table: Table) -> NDArray[np.float64]:
    """An empty sample stays empty."""
    refuse_negative(table, "the samples cannot be divided by their totals")
    totals = row_totals(table)
    return np.where(totals > 0, totals, 1.0)


def _add_up_to(totals: NDArray[np.float64], whole: float) -> bool:
    # Profilers round, and leave out what they cannot name, so a total may fall short but hardly exceeds.
    return bool(np.median(totals) >= 0.9 * whole and totals.max() <= 1.02 * whole)


def _are_read_counts(table: Table, totals: NDArray[np.float64]) -> bool:
    """Whole numbers with zeros and large values: not genotypes, scores or rounded concentrations."""
    if table.shape[1] < 10 or not are_whole_numbers(table):
        return False
    zeros = 1 - np.count_nonzero(table.stored) / np.prod(table.shape)
    return bool(zeros >= 0.05 and np.median(totals) >= 200 and np.nanmax(table.stored) >= 50)
