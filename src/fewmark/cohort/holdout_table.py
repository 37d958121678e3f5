"""Putting a separate test table below the training table, feature by feature."""

from typing import Any

import numpy as np
import pandas as pd

from fewmark.cohort import absent
from fewmark.cohort.mismatch import mismatch
from fewmark.cohort.scale import Scale
from fewmark.cohort.study import Assay
from fewmark.cohort.table import Table
from fewmark.cohort.units import BY_TOTAL, detect_unit, is_marker
from fewmark.errors import FewmarkError, listed


def stacked(training: Assay, second: Table) -> tuple[Table, tuple[str, ...]]:
    """One table with the training features, and notes on the matching."""
    first = training.table
    if len(repeated := first.samples.intersection(second.samples)):
        raise FewmarkError(f"Samples in both the training and the test table: {listed(repeated)}")
    scale = Scale.learn(first, "auto", training.holds)
    markers = first.features[is_marker(first)].difference(scale.not_features)
    lacked = markers.difference(second.features)
    extra = second.features.difference(first.features)
    may_lack = scale.is_abundance or scale.missing == "absent"
    if len(lacked) == len(markers) or (len(lacked) and not may_lack):
        offers = absent.near_matches(list(lacked), extra)
        raise FewmarkError(f"It lacks {len(lacked)} of the training features: {listed(lacked)}{offers}")
    notes = []
    if len(lacked):
        shares = (first.select(lacked).values > 0).sum(axis=0) / len(first)
        absent.require_plausible(dict(zip(lacked, shares, strict=True)), len(second), extra)
        notes.append(f"The test table lacks {len(lacked)} features, which count as zero: {listed(lacked)}.")
    if len(extra):
        notes.append(
            f"{len(extra)} features are only in the test table: they are no markers, and in no total."
        )
    _require_one_scale(scale, second.without([*extra, *scale.not_features]))
    return _joined(first, second.without(extra)), tuple(notes)


def _require_one_scale(scale: Scale, second: Table) -> None:
    if scale.is_abundance:
        unit = detect_unit(second, scale.unit)
        is_divided = scale.unit in BY_TOTAL and (unit in BY_TOTAL or scale.unit == "amounts")
        if unit != scale.unit and not is_divided:
            raise FewmarkError(
                f"Its values are not {scale.unit}, as the training table's are; put both on one scale"
            )
        return
    landmarks = second.take_columns(second.features.isin(list(scale.landmarks))).with_gaps_for(scale.codes)
    if landmarks.shape[1] and (cause := mismatch(landmarks, scale.landmarks, is_abundance=False)):
        raise FewmarkError(
            f"It seems to be on another scale: {cause}. Put both on one scale or, if the values are right, "
            "give one table with a split column"
        )


def _joined(first: Table, second: Table) -> Table:
    from scipy import sparse

    features = first.features
    values = sparse.vstack([_on(table.values, table, features) for table in (first, second)], format="csr")
    is_low = None
    if first.is_low is not None or second.is_low is not None:
        masks = [
            _on(table.shape if table.is_low is None else table.is_low, table, features)
            for table in (first, second)
        ]
        is_low = sparse.vstack(masks).toarray().astype(bool)
    if not first.is_sparse or is_low is not None:
        values = values.toarray()
    return Table(values, first.samples.append(second.samples), features, is_low=is_low)


def _on(cells: Any, table: Table, features: pd.Index) -> Any:
    """Cells like the table's, or its shape for zeros, as a sparse array under these features."""
    from scipy.sparse import csr_array

    values = csr_array(cells, dtype=np.float64)
    places = features.get_indexer(table.features)
    return csr_array((values.data, places[values.indices], values.indptr), (len(table), len(features)))
