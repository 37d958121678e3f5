"""Telling read counts, whose size follows the depth of sequencing, from intensities and concentrations."""

import numpy as np

from fewmark.cohort.table import Table
from fewmark.metrics.estimate import Flags, Floats
from fewmark.metrics.ranktest import rank_test

_ROWS, _COLUMNS = 200, 500
_MOST_READS = 1e9


def are_intensities(table: Table, totals: Floats) -> bool:
    """Too large for reads; or with zeros, yet without the small counts that come with them."""
    values = _corner(table)
    positive = values[values > 0]
    if not len(positive):
        return False
    has_zeros = len(positive) < 0.98 * values.size
    smallest = np.percentile(positive, 1)
    return bool(np.median(totals) > _MOST_READS or smallest >= (200 if has_zeros else 3000))


def are_too_small_for_counts(table: Table) -> bool:
    values = _corner(table)
    positive = values[values > 0]
    return bool(not len(positive) or np.median(positive) < 5 or positive.max() < 50)


def share_of_whole_numbers(table: Table) -> float:
    """Among the values above 0. Estimated counts are whole wherever no read was shared out."""
    values = _corner(table)
    positive = values[values > 0]
    return float(np.mean(positive == np.floor(positive))) if len(positive) else 0.0


def share_due_to_size(table: Table) -> float:
    """How much of a typical feature's variance, in logs, is a factor common to the whole sample."""
    logs = _centred_logs(table.spaced_rows(_ROWS))
    if len(logs) < 4 or logs.shape[1] < 10:
        return 0.0
    # Two halves of the features agree on a real factor, and not on their own noise.
    first, second = (_row_medians(logs[:, half::2]) for half in (0, 1))
    common = np.cov(first, second)[0, 1]
    variance = np.median(np.nanvar(logs, axis=0))
    is_real = common > 0.6 * first.std() * second.std()
    # Values that are logs already may share a factor, but a small one.
    return float(common / variance) if is_real and common > 0.08**2 and variance > 0 else 0.0


def size_separates(table: Table, is_inside: Flags) -> bool:
    """Whether nearly all features together are higher, or lower, in these samples than in the others."""
    if share_due_to_size(table) < 0.05 or table.has_negatives:
        return False
    logs = _centred_logs(table)
    if not logs.size:
        return False
    area, p_value = rank_test(_row_medians(logs)[:, None], is_inside)
    agrees = (rank_test(logs, is_inside)[0] > 0.5) == (area[0] > 0.5)
    return bool(abs(area[0] - 0.5) >= 0.15 and p_value[0] < 0.005 and agrees.mean() >= 0.85)


def _corner(table: Table) -> Floats:
    return table.spaced_rows(_ROWS).spaced_columns(4 * _COLUMNS).dense()


def _centred_logs(table: Table) -> Floats:
    values = table.spaced_columns(_COLUMNS).dense()
    values = values[:, (values > 0).mean(axis=0) >= 0.5]
    logs = np.log(np.where(values > 0, values, np.nan))
    return logs - np.nanmean(logs, axis=0)


def _row_medians(logs: Floats) -> Floats:
    ordered = np.sort(np.column_stack([logs, np.full(len(logs), np.nan)]), axis=1)
    middle = np.count_nonzero(~np.isnan(logs), axis=1) // 2
    return np.nan_to_num(ordered[np.arange(len(logs)), middle])
