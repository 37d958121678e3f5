"""Recognising the unit of an abundance table, and turning its values into fractions of the sample."""

import logging
import re
from dataclasses import replace
from typing import Any, Literal

import numpy as np

from fewmark.cohort.table import Table
from fewmark.errors import FewmarkError, listed
from fewmark.metrics.estimate import Flags, Floats

Unit = Literal["fractions", "percentages", "counts", "amounts", "other"]
log = logging.getLogger(__name__)

BY_TOTAL = ("counts", "amounts")  # amounts, such as reads per kilobase, are not whole numbers
SLACK = 1.02
ACTIONS: dict[Unit, str] = {
    "fractions": "The values are fractions of each sample and are used as they are.",
    "percentages": "The values are percentages and are divided by 100.",
    "counts": "The values are counts and are divided by each sample's total.",
    "amounts": "The values are divided by each sample's total.",
    "other": "The values are used as they are: they are not treated as counts, percentages or fractions.",
}

_REMAINDER = re.compile(
    r"(unmapped|unintegrated|ungrouped|unclassified|unknown|unassigned)(\|.*)?", re.IGNORECASE
)


def is_marker(table: Table) -> Flags:
    """False for rows such as UNMAPPED, which count towards a total but are never markers."""
    return np.array([not _REMAINDER.fullmatch(name) for name in table.features], dtype=bool)


def row_totals(table: Table) -> Floats:
    """Each sample's total, without its gaps."""
    return table.zero_filled().sum(axis=1)


def detect_unit(table: Table, expected: Unit = "other") -> Unit:
    """What the values are, by the samples' totals. Whatever is not clearly an abundance table is "other".

    `expected` is the unit of the training table, if this is a new one. Low totals need no further
    evidence to be read in that unit, and whole numbers none to be read as counts.
    """
    is_new = expected != "other"
    totals = row_totals(table)
    totals = totals[totals > 0]
    if not len(totals):
        return "fractions" if is_new else "other"
    if (table.stored < 0).any() or (table.shape[1] < 2 and not is_new):
        return "other"
    if _near(totals, 1).any() and _near(totals, 100).any():
        totals = np.where(totals > SLACK, totals, 100 * totals)  # two batches, merged
    if totals.max() <= SLACK:
        is_plausible = expected == "fractions" or (is_new and np.median(totals) >= 0.5)
        return "fractions" if is_plausible or _add_up_to(table, totals, 1) else "other"
    if totals.max() <= 100 * SLACK and (expected == "percentages" or _add_up_to(table, totals, 100)):
        return "percentages"
    if _near(totals, 1e6).all():
        return by_total(table)
    are_counts = are_whole_numbers(table) if is_new else _are_read_counts(table, totals)
    return "counts" if are_counts else "other"


def by_total(table: Table) -> Unit:
    return "counts" if are_whole_numbers(table) else "amounts"


def as_fractions(table: Table, unit: Unit, columns: Flags, *, is_whole: bool = True) -> Table:
    """These columns as fractions of the whole sample, if `unit` is one of abundances.

    `is_whole` says that the table's totals mean something: it was neither cut down nor added to.
    """
    chosen = table if columns.all() else table.take_columns(columns)
    if unit == "other":
        return chosen
    if unit in BY_TOTAL:
        return _divided(chosen, _divisible_totals(table))
    is_percent = _percent_rows(table, unit, is_whole)
    if not is_percent.any():
        return chosen
    fractions = _divided(chosen, np.where(is_percent, 100.0, 1.0))
    # Rounding makes 0.12 / 100 the very number that is written 0.0012. Fractions stay as they are.
    were_percent = np.repeat(is_percent, np.diff(fractions.values.indptr)) if table.is_sparse else is_percent
    fractions.stored[were_percent] = fractions.stored[were_percent].round(15)
    return fractions


def refuse_negative(table: Table, consequence: str) -> None:
    if (table.stored < 0).any():
        _, columns = (table.values < 0).nonzero()
        raise FewmarkError(f"Feature {table.features[columns[0]]!r} has negative values, so {consequence}")


def are_whole_numbers(table: Table) -> bool:
    return not (table.stored > np.floor(table.stored)).any()


def _divided(table: Table, divisors: Floats) -> Table:
    if not table.is_sparse:
        return replace(table, values=np.divide(table.values, divisors[:, None], order="C"))
    values = table.values.copy()
    values.data /= np.repeat(divisors, np.diff(values.indptr))
    return replace(table, values=values)


def _divisible_totals(table: Table) -> Floats:
    """An empty sample stays empty."""
    refuse_negative(table, "the samples cannot be divided by their totals")
    totals = row_totals(table)
    return np.where(totals > 0, totals, 1.0)


def _percent_rows(table: Table, unit: Unit, is_whole: bool) -> Flags:
    """Those of the table's own unit, unless a row's total plainly says the other."""
    is_other = np.zeros(len(table), dtype=bool)
    if is_whole and unit == "percentages":
        is_other = _near(row_totals(table), 1)
    elif is_whole:
        is_other = _near(row_totals(table), 100, 0.5)
    if is_other.any():
        log.warning(
            "The table mixes fractions and percentages; each sample goes by its own total. Not %s: %s",
            unit,
            listed(table.samples[is_other]),
        )
    return is_other != (unit == "percentages")


def _near(totals: Any, whole: float, least: float = 0.9) -> Any:
    # Profilers round, and leave out what they cannot name, so a total may fall short but hardly exceeds.
    return (least * whole <= totals) & (totals <= SLACK * whole)


def _add_up_to(table: Table, totals: Floats, whole: float) -> bool:
    """Most totals are near the whole; or, in a table of many mostly absent taxa, they vary and some are."""
    if not _near(totals.max(), whole, 0.5):
        return False
    is_profile = table.shape[1] >= 20 and _share_of_zeros(table) >= 0.2 and not are_whole_numbers(table)
    return bool(_near(np.median(totals), whole) or (is_profile and np.ptp(totals) > 0.05 * whole))


def _share_of_zeros(table: Table) -> float:
    return float(1 - np.count_nonzero(table.stored) / np.prod(table.shape))


def _are_read_counts(table: Table, totals: Floats) -> bool:
    """Whole numbers with zeros and large values: not genotypes, scores or rounded concentrations."""
    if table.shape[1] < 10 or not are_whole_numbers(table):
        return False
    return bool(_share_of_zeros(table) >= 0.05 and np.median(totals) >= 200 and np.nanmax(table.stored) >= 50)
