"""Putting a separate test table below the training table, feature by feature."""

from typing import Any

import numpy as np
import pandas as pd

from fewmark.cohort.study import Assay
from fewmark.cohort.table import Table
from fewmark.cohort.units import detect_unit, is_marker, row_totals
from fewmark.errors import FewmarkError, listed

# Not a marker, by its name: it keeps the test samples' totals whole.
_REST = "UNASSIGNED|only in the test table"


def stacked(training: Assay, second: Table) -> tuple[Table, tuple[str, ...]]:
    """One table with the training features, and notes on the matching."""
    first = training.table
    if len(repeated := first.samples.intersection(second.samples)):
        raise FewmarkError(f"Samples in both the training and the test table: {listed(repeated)}")
    scale = detect_unit(first)
    is_abundance = training.holds == "abundances" or scale != "other"
    absent = first.features[is_marker(first)].difference(second.features)
    if len(absent) == is_marker(first).sum() or (len(absent) and not is_abundance):
        raise FewmarkError(f"It lacks {len(absent)} of the training features: {listed(absent)}")
    is_extra = ~second.features.isin(first.features)
    notes = []
    if len(absent):
        notes.append(f"The test table lacks {len(absent)} features, which count as zero: {listed(absent)}.")
    if is_extra.any():
        notes.append(f"{is_extra.sum()} features are only in the test table and are not used as markers.")
    rest = row_totals(second.take_columns(is_extra)) if is_abundance and is_extra.any() else None
    table = _joined(first, second, rest)
    if scale != "other" and (detect_unit(table) != scale or detect_unit(second) not in (scale, "other")):
        raise FewmarkError(f"Its values are not {scale}, as the training table's are; put both on one scale")
    return table, tuple(notes)


def _joined(first: Table, second: Table, rest: np.ndarray | None) -> Table:
    from scipy import sparse

    features = first.features if rest is None else first.features.append(pd.Index([_REST], dtype=object))
    blocks = [_on(first, features), _on(second, features)]
    if rest is not None:
        rows = np.arange(len(second))
        blocks[1] += sparse.csr_array((rest, (rows, np.full(len(rows), len(features) - 1))), blocks[1].shape)
    values = sparse.vstack(blocks, format="csr")
    if not first.is_sparse:
        values = values.toarray()
    return Table(values, first.samples.append(second.samples), features)


def _on(table: Table, features: pd.Index) -> Any:
    """The table's values under these features, as a sparse array with zeros for those that it lacks."""
    from scipy.sparse import csr_array

    shared = table.take_columns(table.features.isin(features))
    values, places = csr_array(shared.values), features.get_indexer(shared.features)
    return csr_array((values.data, places[values.indices], values.indptr), (len(table), len(features)))
