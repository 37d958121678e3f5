"""Recognising abundance tables and putting them on one scale: fractions of the sample."""

import logging
import re
from dataclasses import replace
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from fewmark.cohort.table import Table
from fewmark.errors import FewmarkError, listed
from fewmark.settings.signature import Normalize

Scale = Literal["fractions", "percentages", "counts", "amounts", "other"]
log = logging.getLogger(__name__)

BY_TOTAL = ("counts", "amounts")  # amounts, such as reads per kilobase, are not whole numbers
SLACK = 1.02
ACTIONS: dict[Scale, str] = {
    "fractions": "The values are fractions of each sample and are used as they are.",
    "percentages": "The values are percentages and are divided by 100.",
    "counts": "The values are counts and are divided by each sample's total.",
    "amounts": "The values are divided by each sample's total.",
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
    if _near(totals, 1).any() and _near(totals, 100).any():
        totals = np.where(totals > SLACK, totals, 100 * totals)  # two batches, merged
    if _add_up_to(table, totals, 1):
        return "fractions"
    if _add_up_to(table, totals, 100):
        return "percentages"
    return by_total(table) if _near(totals, 1e6).all() or _are_read_counts(table, totals) else "other"


def choose_scale(table: Table, normalize: Normalize, is_abundance: bool = False) -> Scale:
    """The scale to treat the table as. `is_abundance` says that its format holds abundances, in any unit."""
    if normalize != "auto":
        return by_total(table) if normalize == "total" else "other"
    scale = detect_scale(table)
    return by_total(table) if scale == "other" and is_abundance and not (table.stored < 0).any() else scale


def by_total(table: Table) -> Scale:
    return "counts" if are_whole_numbers(table) else "amounts"


def as_fractions(table: Table, scale: Scale, columns: Any = None, *, is_whole: bool = True) -> Table:
    """These columns as fractions of the whole sample, if `scale` is one of abundances.

    `is_whole` says that the table's totals mean something: it was neither cut down nor added to.
    """
    chosen = table if columns is None else table.take_columns(columns)
    if scale == "other":
        return chosen
    if scale in BY_TOTAL:
        divisors = _divisible_totals(table)
    elif not (is_percent := _percent_rows(table, scale, is_whole)).any():
        return chosen
    else:
        divisors = np.where(is_percent, 100.0, 1.0)
    values = chosen.values.copy()
    cells = values.data if table.is_sparse else values
    cells /= np.repeat(divisors, np.diff(values.indptr)) if table.is_sparse else divisors[:, None]
    if scale not in BY_TOTAL:
        # Rounding makes 0.12 / 100 the very number that is written 0.0012. Fractions stay as they are.
        were_percent = np.repeat(is_percent, np.diff(values.indptr)) if table.is_sparse else is_percent
        cells[were_percent] = cells[were_percent].round(15)
    return replace(chosen, values=values)


def markers_on_scale(table: Table, scale: Scale) -> Table:
    """The table that models see: fractions if it holds abundances, and markers only."""
    keep = is_marker(table)
    return as_fractions(table, scale, None if keep.all() else keep)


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


def _percent_rows(table: Table, scale: Scale, is_whole: bool) -> NDArray[np.bool_]:
    """Those of the table's own scale, unless a row's total plainly says the other."""
    is_other = np.zeros(len(table), dtype=bool)
    if is_whole:
        is_other = (
            _near(row_totals(table), 1) if scale == "percentages" else _near(row_totals(table), 100, 0.5)
        )
    if is_other.any():
        log.warning(
            "The table mixes fractions and percentages; each sample goes by its own total. Not %s: %s",
            scale,
            listed(table.samples[is_other]),
        )
    return is_other != (scale == "percentages")


def _near(totals: Any, whole: float, least: float = 0.9) -> Any:
    # Profilers round, and leave out what they cannot name, so a total may fall short but hardly exceeds.
    return (least * whole <= totals) & (totals <= SLACK * whole)


def _add_up_to(table: Table, totals: NDArray[np.float64], whole: float) -> bool:
    """Most totals are near the whole; or, in a table of many mostly absent taxa, they vary and some are."""
    if not _near(totals.max(), whole, 0.5):
        return False
    is_profile = table.shape[1] >= 20 and _share_of_zeros(table) >= 0.2 and not are_whole_numbers(table)
    return bool(_near(np.median(totals), whole) or (is_profile and np.ptp(totals) > 0.05 * whole))


def _share_of_zeros(table: Table) -> float:
    return float(1 - np.count_nonzero(table.stored) / np.prod(table.shape))


def _are_read_counts(table: Table, totals: NDArray[np.float64]) -> bool:
    """Whole numbers with zeros and large values: not genotypes, scores or rounded concentrations."""
    if table.shape[1] < 10 or not are_whole_numbers(table):
        return False
    return bool(_share_of_zeros(table) >= 0.05 and np.median(totals) >= 200 and np.nanmax(table.stored) >= 50)
