"""What the annotations say about a study: classes, subjects, split and healthy group, checked together."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fewmark.cohort import names
from fewmark.cohort.gathering import Gathered
from fewmark.cohort.labels import UNLABELLED, EncodedLabels, encode_labels, label_key
from fewmark.cohort.reading import with_numbers
from fewmark.cohort.roles import Roles, find_roles, healthy_of, sides_of, subjects_of
from fewmark.errors import FewmarkError, listed
from fewmark.settings.inputs import InputSettings


@dataclass(frozen=True, kw_only=True)
class Design:
    """The three masks cover all gathered samples; the other arrays cover the labelled ones."""

    is_labelled: NDArray[np.bool_]
    is_unlabelled: NDArray[np.bool_]
    is_excluded: NDArray[np.bool_]
    roles: Roles
    labels: NDArray[np.int8]
    class_names: tuple[str, str]
    subjects: NDArray[np.object_] | None
    is_test: NDArray[np.bool_] | None
    healthy: NDArray[np.bool_] | None
    annotations: pd.DataFrame
    notes: tuple[str, ...]


def design_of(gathered: Gathered, settings: InputSettings) -> Design:
    everyone = gathered.annotations
    if gathered.label is None:
        found = f" Its annotations are {listed(everyone.columns, 12)}" if everyone.shape[1] else ""
        raise FewmarkError(
            f"It has no column 'label'. Name one with --label, or a table with --samples.{found}"
        )
    roles = find_roles(everyone, settings, gathered.label)
    sides = _sides(gathered, roles)
    is_excluded = np.zeros(len(everyone), bool) if sides is None else (sides == "exclude").to_numpy()
    cells = everyone.loc[~is_excluded, gathered.label]
    encoded = encode_labels(cells, settings.positive, settings.negative, settings.unlabelled)
    is_labelled = ~is_excluded
    is_labelled[~is_excluded] = encoded.codes != UNLABELLED
    labelled, labels = everyone[is_labelled], encoded.codes[encoded.codes != UNLABELLED]
    subjects = subjects_of(labelled, roles.subject)
    is_test = None if sides is None else _test_rows(sides[is_labelled], labels, subjects, encoded.class_names)
    healthy = _healthy_controls(labelled, labels, roles, was_asked=bool(settings.healthy))
    return Design(
        is_labelled=is_labelled,
        is_unlabelled=~is_labelled & ~is_excluded,
        is_excluded=is_excluded,
        roles=roles,
        labels=labels,
        class_names=encoded.class_names,
        subjects=subjects,
        is_test=is_test,
        healthy=healthy,
        annotations=_kept_annotations(labelled, roles, settings),
        notes=(*label_notes(cells, encoded), *_role_notes(roles, subjects, is_test, healthy)),
    )


def label_notes(cells: pd.Series, encoded: EncodedLabels) -> list[str]:
    codes, (control, case) = encoded
    notes = [
        f"The label is {cells.name!r}: {(codes == 1).sum()} cases ({case!r}, the positive class) "
        f"and {(codes == 0).sum()} controls ({control!r})."
    ]
    if others := Counter(repr(cell) if label_key(cell) else "blank" for cell in cells[codes == UNLABELLED]):
        counted = ", ".join(f"{value}: {count}" for value, count in sorted(others.items())[:12])
        notes.append(f"{others.total()} samples are in neither class and are only scored ({counted}).")
    return notes


def _sides(gathered: Gathered, roles: Roles) -> pd.Series | None:
    given = sides_of(gathered.annotations[roles.split]) if roles.split else None
    if gathered.in_test_file is None:
        return given
    sides = gathered.in_test_file.map({True: "test", False: "train"}).astype(object)
    if given is None:
        return sides
    if len(against := sides.index[given.isin(["train", "test"]) & (given != sides)]):
        raise FewmarkError(f"Column {roles.split!r} and --test-features disagree on {listed(against)}")
    return sides.mask(given == "exclude", "exclude")


def _test_rows(
    sides: pd.Series,
    labels: NDArray[np.int8],
    subjects: NDArray[np.object_] | None,
    class_names: tuple[str, str],
) -> NDArray[np.bool_] | None:
    if sides.isna().any():
        raise FewmarkError(
            f"The split is blank for {listed(sides.index[sides.isna()])}; write train, test or exclude"
        )
    is_test = (sides == "test").to_numpy(dtype=bool)
    if subjects is not None and (divided := sorted({*subjects[is_test]} & {*subjects[~is_test]})):
        raise FewmarkError(
            f"The split puts {len(divided)} subjects in both training and test: {listed(divided)}. "
            "Keep each subject on one side"
        )
    for code, name in enumerate(class_names):
        if code not in labels[~is_test]:
            raise FewmarkError(f"The split leaves no training sample of class {name!r}")
    return is_test if is_test.any() else None


def _healthy_controls(
    annotations: pd.DataFrame, labels: NDArray[np.int8], roles: Roles, *, was_asked: bool
) -> NDArray[np.bool_] | None:
    healthy = healthy_of(annotations, roles, was_asked=was_asked)
    if healthy is None or not labels[healthy].any():
        return healthy
    if was_asked:
        cases = annotations.index[healthy & (labels == 1)]
        raise FewmarkError(f"--healthy should mark only controls, but marks the cases {listed(cases)}")
    return None


def _kept_annotations(annotations: pd.DataFrame, roles: Roles, settings: InputSettings) -> pd.DataFrame:
    """Without ids, which must not reach a report, and without what the cohort holds in fields of its own."""
    spent = {roles.label, roles.subject, roles.split, None if roles.healthy_value else roles.healthy}
    spent |= {*names.named_like(annotations.columns, (*names.SAMPLE_IDS, *names.SUBJECTS, "id", "filename"))}
    spent |= {names.find(name, annotations.columns) for name in settings.ignore}
    spent -= {roles.leave_out, roles.cancer_type, roles.assay, *roles.subgroups, *roles.covariates}
    return with_numbers(annotations[sorted(set(annotations.columns) - spent)])


def _role_notes(
    roles: Roles,
    subjects: NDArray[np.object_] | None,
    is_test: NDArray[np.bool_] | None,
    healthy: NDArray[np.bool_] | None,
) -> list[str]:
    notes = []
    if subjects is not None:
        notes.append(
            f"{roles.subject!r} gives {len(set(subjects))} subjects; each is kept on one side of every split."
        )
    if is_test is not None:
        origin = repr(roles.split) if roles.split else "The test table"
        notes.append(
            f"{origin} gives the holdout: {is_test.sum()} test and {(~is_test).sum()} training samples."
        )
    elif roles.split:
        notes.append(f"{roles.split!r} marks no labelled sample as test, so it gives no holdout.")
    if healthy is not None:
        notes.append(f"{roles.healthy or roles.label!r} marks {healthy.sum()} healthy controls.")
    elif roles.healthy:
        notes.append(f"{roles.healthy!r} is not used: it marks no group of controls only.")
    kinds = (("cancer type", roles.cancer_type), ("assay", roles.assay))
    return notes + [f"{column!r} gives the {kind}." for kind, column in kinds if column]
