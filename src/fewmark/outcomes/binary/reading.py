"""The two classes and the healthy group, from a study's annotations."""

from collections import Counter

import numpy as np
import pandas as pd

from fewmark.cohort.cohort import Cohort, Reading, build_cohorts
from fewmark.cohort.names import label_key
from fewmark.cohort.roles import Roles
from fewmark.cohort.study import Study
from fewmark.errors import FewmarkError, listed
from fewmark.metrics.estimate import Flags
from fewmark.outcomes.binary.labels import KREVIEW_HEALTHY, UNLABELLED, encode_labels, encode_like
from fewmark.outcomes.binary.outcome import Binary
from fewmark.settings.inputs import InputSettings

_YES = {"1", "true", "yes", "y", "t", "healthy"}
_NO = {"0", "false", "no", "n", "f", ""}


def binary_cohorts(
    study: Study, settings: InputSettings, *, like: tuple[str, str] | None = None, are_scores: bool = False
) -> list[Cohort[Binary]]:
    """`like` gives the classes of the model that these new samples are for; one class alone will then do."""

    def read(annotations: pd.DataFrame, roles: Roles) -> Reading[Binary]:
        if roles.label is None:
            found = f" Its annotations are {listed(annotations, 12)}" if annotations.shape[1] else ""
            raise FewmarkError(
                f"It has no column 'label'. Name the outcome with --label, --value or --time and --event, "
                f"or a table with --samples.{found}"
            )
        cells = annotations[roles.label]
        named = settings.positive, settings.negative, settings.unlabelled
        codes, class_names = encode_like(cells, like, *named) if like else encode_labels(cells, *named)
        is_labelled = codes != UNLABELLED
        is_case = codes[is_labelled] == 1
        outcome = Binary(is_case, _healthy(annotations[is_labelled], is_case, roles), class_names)
        return Reading(is_labelled, outcome, _notes(outcome, cells[~is_labelled], roles))

    return build_cohorts(study, read, are_scores=are_scores)


def _healthy(annotations: pd.DataFrame, is_case: Flags, roles: Roles) -> Flags:
    """A column that was only found by its name is passed over unless it marks a group of controls."""
    cells = annotations[roles.healthy or roles.label]
    keys = (
        cells.map({cell: label_key(cell) for cell in cells.dropna().unique()})
        .astype(object)
        .where(cells.notna(), "")
    )
    if roles.healthy is None or roles.healthy_value is not None:
        wanted = {label_key(roles.healthy_value or KREVIEW_HEALTHY)}
    elif keys.isin(_YES | _NO).all():
        wanted = _YES
    else:
        wanted = {"healthy", KREVIEW_HEALTHY}
    is_healthy = keys.isin(wanted).to_numpy(dtype=bool)
    cases = annotations.index[is_healthy & is_case]
    if roles.is_healthy_named and not is_healthy.any() and not keys.isin(_NO).all():
        found = listed(sorted(cells.dropna().unique()))
        raise FewmarkError(f"--healthy matches no sample; write COL=VALUE. {roles.healthy!r} has {found}")
    if roles.is_healthy_named and len(cases):
        raise FewmarkError(f"--healthy should mark only controls, but marks the cases {listed(cases)}")
    return np.zeros_like(is_healthy) if len(cases) else is_healthy


def _notes(outcome: Binary, unlabelled: pd.Series, roles: Roles) -> list[str]:
    control, case = outcome.class_names
    notes = [
        f"The label is {roles.label!r}: {outcome.is_case.sum()} cases ({case!r}, the positive class) "
        f"and {(~outcome.is_case).sum()} controls ({control!r})."
    ]
    if others := Counter(repr(cell) if label_key(cell) else "blank" for cell in unlabelled):
        counted = ", ".join(f"{value}: {count}" for value, count in sorted(others.items())[:12])
        notes.append(f"{others.total()} samples are in neither class and are only scored ({counted}).")
    if outcome.healthy.any():
        notes.append(f"{roles.healthy or roles.label!r} marks {outcome.healthy.sum()} healthy controls.")
    elif roles.healthy:
        notes.append(f"{roles.healthy!r} is not used: it marks no group of controls only.")
    return notes
