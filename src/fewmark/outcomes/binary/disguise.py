"""Features that may be the label in disguise."""

import numpy as np

from fewmark.cohort import depth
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
    warnings = []
    if perfect := nearly_perfect_features(table, is_case):
        warnings.append(
            f"The classes are separated almost perfectly by a single feature: {listed(perfect)}. "
            "It may be the label in disguise; check how it was measured."
        )
    if blank := _blank_in_one_class(table, is_case):
        warnings.append(
            f"Blank in nearly all of one class and few of the other: {listed(blank)}. If that is because it "
            "was not measured there, the blanks are the label in disguise; use --missing unknown."
        )
    if _differ_in_size(table, is_case):
        warnings.append(
            "All features together are higher in one class, as depth or loading would make them. "
            "Unless that is biology, use --normalize total."
        )
    return warnings


def _blank_in_one_class(table: Table, is_case: Flags) -> list[str]:
    if min(is_case.sum(), (~is_case).sum()) < 8 or not table.has_gaps:
        return []
    differences = [
        np.isnan(values[is_case]).mean(axis=0) - np.isnan(values[~is_case]).mean(axis=0)
        for values in table.blocks()
    ]
    return table.features[np.abs(np.concatenate(differences)) >= 0.8].tolist()


def _differ_in_size(table: Table, is_case: Flags) -> bool:
    """A small panel may well rise as a whole in disease; a hundred features hardly do."""
    # Fractions have been divided already.
    return table.shape[1] >= 100 and depth.size_separates(table, is_case) and table.exceeds(1)


def _separation(table: Table, is_case: Flags) -> tuple[Floats, Floats]:
    area, p_value = np.hstack([rank_test(values, is_case) for values in table.blocks()])
    return np.maximum(area, 1 - area), p_value
