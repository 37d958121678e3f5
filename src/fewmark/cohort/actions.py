"""What a `Scale` does to a table, in words that hold no sample id."""

from functools import partial

import numpy as np

from fewmark.cohort.scale import Scale
from fewmark.cohort.table import Table
from fewmark.cohort.units import ACTIONS, is_marker
from fewmark.errors import listed
from fewmark.settings.signature import Missing

_GAPS: dict[Missing, str] = {
    "absent": "are taken as absent or not detected, and count as 0",
    "low": "are taken as below detection, and count as a little under the feature's lowest training value",
    "unknown": "are filled, inside each fold, with the training median",
    "auto": "are filled, inside each fold, with the training median, or with a low value where the training "
    "rows show them to lie below detection",
}


def actions_on(table: Table, scale: Scale) -> list[str]:
    actions = [ACTIONS[scale.unit]]
    if scale.unmeasured:
        actions.append(
            f"Set aside, as they were left unmeasured mostly in one class ({len(scale.unmeasured)}): "
            f"{listed(scale.unmeasured, 50)}."
        )
    table = table.without(scale.unmeasured)
    if strays := sorted(table.features.intersection(scale.not_features)):
        actions.append(
            f"Set aside as no features of the assay, and in no total ({len(strays)}): {listed(strays, 50)}."
        )
    table = table.without(strays)
    if remainders := sorted(table.features[~is_marker(table)]):
        actions.append(
            f"Features such as UNMAPPED ({len(remainders)}) count towards totals but are never markers: "
            f"{listed(remainders)}."
        )
    if table.is_low is not None and table.is_low.any():
        actions.append(f"Values such as <LOD ({table.is_low.sum()}) are read as low.")
    for code in scale.codes:
        actions.append(f"The value {code:g} ({table.count(partial(np.equal, code))}) is read as missing.")
    if n_gaps := table.with_gaps_for(scale.codes).count(np.isnan):
        share = 100 * n_gaps / (table.shape[0] * table.shape[1])
        actions.append(
            f"Missing values ({n_gaps}, {share:.2g}% of all) {_GAPS[scale.missing]}; --missing decides this."
        )
    return actions
