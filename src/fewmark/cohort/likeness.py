"""How alike samples are, whatever their scale. No label is looked at."""

import numpy as np
from numpy.typing import NDArray

from fewmark.cohort.bookkeeping import is_bookkeeping
from fewmark.cohort.table import Table

Directions = NDArray[np.float32]  # (samples, some features), each row of length 1 or 0

_FEATURES = 256
_NEIGHBOURS = 12


def telling_columns(table: Table) -> Table:
    """A few hundred features, of those that most samples have."""
    some = table.in_name_order() if table.shape[1] <= 8 * _FEATURES else table.spaced_columns(8 * _FEATURES)
    few = some.spaced_rows(200).dense()
    prevalence = (np.nan_to_num(few) != 0).mean(axis=0)
    prevalence[is_bookkeeping(some.features)] = 0
    best = np.argsort(-prevalence, kind="stable")[:_FEATURES]
    return some.take_columns(np.sort(best[prevalence[best] > 0]))


def directions(table: Table) -> Directions:
    """The product of two rows is the correlation of the samples' departures from the usual sample."""
    values = table.dense()
    if not values.size:
        return values.astype(np.float32)
    is_given = ~np.isnan(values)
    roots = np.sqrt(np.abs(np.where(is_given, values, 0)))  # so that a few large values do not decide
    sizes = roots.sum(axis=1, keepdims=True) / np.maximum(is_given.sum(axis=1, keepdims=True), 1)
    roots = np.copysign(roots, values) / np.where(sizes > 0, sizes, 1)
    counts = np.maximum(is_given.sum(axis=0), 1)
    roots = np.where(is_given, roots - roots.sum(axis=0) / counts, 0)
    spreads = np.sqrt((roots**2).sum(axis=0) / counts)
    scores = (roots / np.where(spreads > 1e-12, spreads, 1)).clip(-3, 3)
    lengths = np.linalg.norm(scores, axis=1, keepdims=True)
    return (scores / np.where(lengths > 0, lengths, 1)).astype(np.float32)


def neighbours(rows: Directions) -> tuple[NDArray[np.intp], NDArray[np.float32]]:
    """Each row's nearest others and their distances, which are about 1 between unrelated samples."""
    count = min(_NEIGHBOURS, len(rows) // 2)
    remoteness = rows @ -rows.T
    np.fill_diagonal(remoteness, np.inf)
    nearest = np.argpartition(remoteness, count, axis=1)[:, : count + 1]
    nearest = np.take_along_axis(nearest, np.take_along_axis(remoteness, nearest, 1).argsort(axis=1), 1)
    return nearest, np.sqrt(np.maximum(1 + np.take_along_axis(remoteness, nearest, 1), 1e-6))
