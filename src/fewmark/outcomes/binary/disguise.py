"""Features that may be the label in disguise."""

import numpy as np

from fewmark.cohort.table import Table
from fewmark.errors import listed
from fewmark.metrics.estimate import Flags, Floats
from fewmark.metrics.ranktest import rank_test

NEARLY_PERFECT = 0.99
_FIRST_LOOK = 50  # rows of each class; on so many, such a feature never falls under the next
_WORTH_A_FULL_LOOK = 0.8


def nearly_perfect_features(table: Table, is_case: Flags) -> list[str]:
    """Those that separate the classes on their own, on more samples than chance easily would."""
    classes = np.flatnonzero(is_case), np.flatnonzero(~is_case)
    few = np.concatenate([rows[:: len(rows) // _FIRST_LOOK or 1] for rows in classes])
    table = table.take_columns(~(_separation(table.take_rows(few), is_case[few])[0] < _WORTH_A_FULL_LOOK))
    area, p_value = _separation(table, is_case)
    return table.features[(area >= NEARLY_PERFECT) & (p_value < 0.01)].tolist()


def disguise_warnings(table: Table, is_case: Flags) -> list[str]:
    if not (perfect := nearly_perfect_features(table, is_case)):
        return []
    return [
        f"The classes are separated almost perfectly by a single feature: {listed(perfect)}. "
        "It may be the label in disguise; check how it was measured."
    ]


def _separation(table: Table, is_case: Flags) -> tuple[Floats, Floats]:
    area, p_value = np.hstack([rank_test(values, is_case) for values in table.blocks()])
    return np.maximum(area, 1 - area), p_value
