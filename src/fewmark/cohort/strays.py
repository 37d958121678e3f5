"""Columns of a training table that are not the assay's features, by their names or by their values."""

from math import lgamma

import numpy as np
import pandas as pd

from fewmark.cohort.bookkeeping import is_bookkeeping, is_clinical, is_remainder
from fewmark.cohort.table import Holds, Table
from fewmark.cohort.units import SLACK, detect_unit
from fewmark.metrics.estimate import Flags, Floats

_MOST = 10  # more columns of one odd kind are a part of the assay
_ROWS = 200
_CELLS = 5_000_000
_FEWEST_ROWS = 20


def stray_columns(table: Table, holds: Holds, is_divided: bool) -> list[str]:
    """`is_divided` says that the user asked for totals, whatever the values look like."""
    strays = table.features[is_bookkeeping(table.features)].tolist()
    few = table.spaced_rows(max(_FEWEST_ROWS, min(_ROWS, _CELLS // max(table.shape[1], 1)))).without(strays)
    few = Table(np.nan_to_num(few.dense()), few.samples, few.features)
    strays += _row_numbers(table, few)
    strays += _total(few.without(strays))
    if holds in ("intensities", "measurements") and not is_divided:
        return strays
    clinical = table.features[is_clinical(table.features)].tolist()
    rest = few.without([*strays, *clinical])
    if not rest.shape[1]:
        return strays
    if foreign := _beside_shares(rest) or _beside_any_counts(rest):
        return [*strays, *clinical, *foreign]
    if clinical and (is_divided or holds == "abundances" or detect_unit(rest) != "other"):
        return [*strays, *clinical]
    return strays


def _row_numbers(table: Table, few: Table) -> list[str]:
    """Whole numbers that fill their range without a repeat, as chance would not."""
    n = len(table)
    is_possible = _are_whole(few.values) & (np.ptp(few.values, axis=0) < 3 * n)
    is_possible &= (few.values == 0).sum(axis=0) <= 1
    possible = few.take_columns(is_possible)
    has_no_repeat = np.diff(np.sort(possible.values, axis=0), axis=0).all(axis=0)
    found = []
    for name in possible.features[has_no_repeat]:
        values = table.select([name]).dense()[:, 0]
        if np.isnan(values).any() or len(np.unique(values)) < n or not _are_whole(values):
            continue
        span = np.ptp(values) + 1
        log_chance = lgamma(span + 1) - lgamma(span - n + 1) - n * np.log(span)
        if log_chance + np.log(table.shape[1]) < -10:
            found.append(name)
    return found if len(found) <= min(3, table.shape[1] // 3) else []  # else the table holds ranks


def _total(table: Table) -> list[str]:
    """A column that is the sum of the others, or the depth that their counts were taken from."""
    if table.shape[1] < 5 or len(table) < 5 or (table.values < 0).any():
        return []
    largest = table.values.sum(axis=0).argmax()
    if is_remainder(table.features[[largest]])[0]:
        return []
    column = table.values[:, largest]
    rest = table.values.sum(axis=1) - column
    if rest.any() and np.allclose(column, rest, rtol=1e-3, atol=0):
        return [table.features[largest]]
    if not (rest > 0).all() or rest.std() < 0.05 * rest.mean():
        return []
    ratios = column / rest
    if ratios.min() < 0.97:
        return []
    is_steady = ratios.std() < 0.01 * ratios.mean()
    follows_counts = np.log(ratios).std() < np.log(rest).std() / 2 and len(table) >= _FEWEST_ROWS
    name = table.features[largest]
    return [name] if is_steady or (follows_counts and detect_unit(table.without([name])) == "counts") else []


def _beside_shares(table: Table) -> list[str]:
    """The few columns without which the samples add up to a whole."""
    values = table.values
    totals = values.sum(axis=1)
    most = min(_MOST, table.shape[1] // 4)
    if _is_closed(totals) or len(table) < 5:
        return []
    is_too_large = (values.max(axis=0) > SLACK) | (values.min(axis=0) < 0)
    is_foreign = is_too_large | (_are_whole(values) & values.any(axis=0))
    if 0 < is_foreign.sum() <= most:
        rest = table.take_columns(~is_foreign)
        is_profile = (rest.values == 0).mean() >= 0.2
        if _is_closed(rest.values.sum(axis=1)) or (is_profile and detect_unit(rest) == "fractions"):
            return table.features[is_foreign].tolist()
    # Take away, one by one, whatever makes the totals vary most.
    centred = values - values.mean(axis=0)
    squares = np.einsum("ij,ij->j", centred, centred)
    removed: list[int] = []
    for _ in range(most):
        gains = 2 * (totals - totals.mean()) @ centred - squares
        gains[removed] = -np.inf
        removed.append(int(gains.argmax()))
        before, totals = totals, totals - values[:, removed[-1]]
        if _is_closed(totals) and _spread(totals) < _spread(before) / 5:
            return table.features[removed].tolist()
    return []


def _beside_any_counts(table: Table) -> list[str]:
    """A giant would be taken for the depth, so it goes first."""
    giant = _giant(table)
    return [*giant, *_beside_counts(table.without(giant))]


def _giant(table: Table) -> list[str]:
    """A column such as cells per gram, which dwarfs all the counts together and does not follow them."""
    if len(table) < _FEWEST_ROWS or (table.values < 0).any():
        return []
    largest = table.values.sum(axis=0).argmax()
    name = table.features[[largest]]
    column = table.values[:, largest]
    rest = table.values.sum(axis=1) - column
    if is_remainder(name)[0] or not (rest > 0).all() or (column < 3 * rest).any():
        return []
    if np.median(column / rest) < 20 or not (np.ptp(column) and np.ptp(rest)):
        return []
    correlation = np.corrcoef(np.log(column), np.log(rest))[0, 1]
    if abs(correlation) > min(0.4, 3 / np.sqrt(len(table))):
        return []
    return name.tolist() if detect_unit(table.without(name)) == "counts" else []


def _beside_counts(table: Table) -> list[str]:
    """The few columns that cannot be counts of reads, and do not rise with the depth."""
    values = table.values
    if len(table) < _FEWEST_ROWS:
        return []
    is_odd = ((values != np.floor(values)).mean(axis=0) > 0.25) | (values.min(axis=0) < 0)
    most = min(_MOST, table.shape[1] // 10)
    if is_odd.sum() > most or detect_unit(table.take_columns(~is_odd)) != "counts":
        return []
    depth = np.log1p(values[:, ~is_odd].sum(axis=1))
    if depth.std() < 0.2:  # too even to tell what rises with it
        return table.features[is_odd].tolist()
    is_tried = is_odd | ((values.min(axis=0) > 0) & ~is_remainder(table.features))
    logs = np.log1p(np.abs(values[:, is_tried]))
    slopes = (depth - depth.mean()) @ logs / (len(depth) * depth.var())
    errors = logs.std(axis=0) / (depth.std() * np.sqrt(len(depth)))
    # Biology adds to the spread that depth gives a count, so no count is steadier than the depth.
    is_flat = (logs.std(axis=0) < 0.75 * depth.std()) & (slopes + 4 * errors < 0.5)
    found: pd.Index = table.features[is_tried][is_flat | (is_odd[is_tried] & (slopes < 0.7))]
    return found.tolist() if len(found) <= most else []


def _are_whole(values: Floats) -> Flags:
    return (values == np.floor(values)).all(axis=0)


def _is_closed(totals: Floats) -> bool:
    return any(np.mean(np.abs(totals / whole - 1) < 0.02) >= 0.75 for whole in (1, 100, 1e6))


def _spread(totals: Floats) -> float:
    return float(np.ptp(np.percentile(totals, [25, 75])))
