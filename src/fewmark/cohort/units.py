"""Recognising the unit of an abundance table, and turning its values into fractions of the sample."""

import logging
import re
from dataclasses import replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from fewmark.cohort import depth
from fewmark.cohort.bookkeeping import is_remainder
from fewmark.cohort.table import Holds, Table, zero_filled
from fewmark.errors import FewmarkError, listed
from fewmark.metrics.estimate import Flags, Floats
from fewmark.settings.signature import Normalize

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

_FIRST_LOOK = 64
_LINEAGE = re.compile(r"[kd]__[^|;]*\|p__")  # as MetaPhlAn writes it, always in percent


def is_marker(table: Table) -> Flags:
    """False for rows such as UNMAPPED, which count towards a total but are never markers."""
    return ~is_remainder(table.features)


def row_totals(table: Table) -> Floats:
    """Each sample's total, without its gaps."""
    return table.of_each_row(lambda rows: zero_filled(rows).sum(axis=1))


def has_no_values(table: Table, *, zeros_too: bool) -> Flags:
    """Samples with only gaps or, where a sample cannot really be all zeros, with only gaps and zeros."""
    if table.is_sparse and zeros_too:
        return (abs(table.values) > 0).sum(axis=1) == 0
    if table.is_sparse:
        return (table.values != table.values).sum(axis=1) == table.shape[1]

    def are_empty(rows: Any) -> Flags:
        return ~(np.abs(rows) > 0).any(axis=1) if zeros_too else np.isnan(rows).all(axis=1)

    # A few columns clear most samples.
    is_empty = table.spaced_columns(_FIRST_LOOK).of_each_row(are_empty)
    is_empty[is_empty] = table.take_rows(is_empty).of_each_row(are_empty)
    return is_empty


def empty_samples(table: Table, holds: Holds) -> pd.Index:
    """Of a table as it was given. Among mutations or scores, a sample of zeros is a result like any other."""
    is_empty = has_no_values(table, zeros_too=True)
    if is_empty.any() and holds != "intensities" and training_unit(table, "auto", holds) == "other":
        is_empty = has_no_values(table, zeros_too=False)
    return table.samples[is_empty]


def training_unit(table: Table, normalize: Normalize, holds: Holds) -> Unit:
    """The user's word comes first, then the format's, then the values'."""
    if normalize == "total":
        return by_total(table)
    if normalize == "none" or holds in ("intensities", "measurements"):
        return "other"
    unit = detect_unit(table)
    if unit != "other" or holds != "abundances" or table.has_negatives:
        return unit
    # Coverage and presence come in the formats of abundances, but are no parts of a total.
    is_bounded = not table.exceeds(1) and row_totals(table).max() > SLACK
    return "other" if is_bounded else by_total(table)


def detect_unit(table: Table, expected: Unit = "other") -> Unit:
    """What the values are, by the samples' totals. Whatever is not clearly an abundance table is "other".

    `expected` is the unit of the training table, if this is a new one. Low totals need no further
    evidence to be read in that unit, and whole numbers none to be read as counts.
    """
    is_new = expected != "other"
    if not is_new and (table.shape[1] < 2 or table.has_negatives):
        return "other"
    totals = row_totals(table)
    totals = totals[totals > 0]
    if not len(totals):
        return "fractions" if is_new else "other"
    if is_new and table.has_negatives:
        return "other"
    if near(totals, 1).any() and near(totals, 100).any():
        totals = np.where(totals > SLACK, totals, 100 * totals)  # two batches, merged
    if totals.max() <= SLACK:
        if expected == "percentages":
            least = 0.5 if len(totals) >= 5 else _least_total_of_fractions(table)
            return "fractions" if np.median(totals) >= least else "percentages"
        is_plausible = expected == "fractions" or (is_new and np.median(totals) >= 0.5)
        return "fractions" if is_plausible or _add_up_to(table, totals, 1) else "other"
    if totals.max() <= 100 * SLACK and _are_percentages(table, totals, expected):
        return "percentages"
    if near(totals, 1e6).all():
        return by_total(table)
    if is_new and are_whole_numbers(table):
        return "counts"
    return by_total(table) if _are_read_counts(table, totals) else "other"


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
    if table.is_sparse:
        stored = fractions.cells.data
        were_percent = np.repeat(is_percent, np.diff(fractions.cells.indptr))
    else:
        stored = fractions.cells
        were_percent = is_percent
    stored[were_percent] = stored[were_percent].round(15)
    return fractions


def refuse_negative(table: Table, consequence: str) -> None:
    if table.has_negatives:
        _, columns = (table.values < 0).nonzero()
        raise FewmarkError(f"Feature {table.features[columns[0]]!r} has negative values, so {consequence}")


def are_whole_numbers(table: Table) -> bool:
    return not table.has(lambda cells: cells > np.floor(cells))


def _divided(table: Table, divisors: Floats) -> Table:
    values = table.own_copy()
    if table.is_sparse:
        values.data /= np.repeat(divisors, np.diff(values.indptr))
    else:
        values /= divisors[:, None]
    return replace(table, cells=values)


def _divisible_totals(table: Table) -> Floats:
    """An empty sample stays empty."""
    refuse_negative(table, "the samples cannot be divided by their totals")
    totals = row_totals(table)
    return np.where(totals > 0, totals, 1.0)


def _percent_rows(table: Table, unit: Unit, is_whole: bool) -> Flags:
    """Those of the table's own unit, unless a row's total plainly says the other."""
    is_other = np.zeros(len(table), dtype=bool)
    if is_whole and unit == "percentages":
        is_other = near(row_totals(table), 1, _least_total_of_fractions(table))
    elif is_whole:
        is_other = near(row_totals(table), 100, 0.5)
    if is_other.any():
        log.warning(
            "The table mixes fractions and percentages; each sample goes by its own total. Not %s: %s",
            unit,
            listed(table.samples[is_other]),
        )
    return is_other != (unit == "percentages")


def _least_total_of_fractions(table: Table) -> float:
    """Under it, a lone sample holds percentages, and nearly all its reads are unclassified."""
    return 0.995 if _has_lineages(table) else 0.5


def _has_lineages(table: Table) -> bool:
    return any(map(_LINEAGE.match, table.features[:20]))


def _are_percentages(table: Table, totals: Floats, expected: Unit) -> bool:
    if expected == "percentages":
        return True
    if not table.exceeds(1):  # presence, coverage or methylation may add up to 100 by chance
        return bool(near(totals, 100, 0.99).all())
    return _add_up_to(table, totals, 100) or (_has_lineages(table) and _is_profile(table))


def near(totals: Any, whole: float, least: float = 0.9) -> Any:
    # Profilers round, and leave out what they cannot name, so a total may fall short but hardly exceeds.
    return (least * whole <= totals) & (totals <= SLACK * whole)


def _add_up_to(table: Table, totals: Floats, whole: float) -> bool:
    """Most totals are near the whole; or, in a table of many mostly absent taxa, they vary and some are."""
    if not near(totals.max(), whole, 0.5):
        return False
    return bool(near(np.median(totals), whole) or (_is_profile(table) and np.ptp(totals) > 0.05 * whole))


def _is_profile(table: Table) -> bool:
    is_sparse = _share_of_zeros(table) + _share_of_blanks(table) >= 0.2
    return table.shape[1] >= 20 and is_sparse and not are_whole_numbers(table)


def _share_of_zeros(table: Table) -> float:
    return float(1 - table.count(lambda cells: cells != 0) / np.prod(table.shape))


def _share_of_blanks(table: Table) -> float:
    return float(table.count(np.isnan) / np.prod(table.shape))


def _are_read_counts(table: Table, totals: Floats) -> bool:
    """Counted or estimated reads: not genotypes, scores, concentrations or intensities."""
    if table.shape[1] < 10 or np.median(totals) < 200 or not table.has(lambda cells: cells >= 50):
        return False
    if depth.are_intensities(table, totals):
        return False
    if not are_whole_numbers(table):
        if table.shape[1] >= 30 and depth.share_of_whole_numbers(table) >= 0.25:
            return depth.share_due_to_size(table) >= 0.05
        is_deep = bool(np.median(totals) >= 1e4)
        return table.shape[1] >= 100 and is_deep and depth.share_due_to_size(table) >= 0.3
    if _share_of_zeros(table) >= 0.05 or _share_of_blanks(table) >= 0.3:
        return True
    # Without zeros, only a factor that all features share shows the depth. A small panel may rise as one.
    return table.shape[1] >= 30 and depth.share_due_to_size(table) >= 0.05
