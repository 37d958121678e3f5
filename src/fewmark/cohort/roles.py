"""Which annotation columns are the label, the subject, the split and so on, and what they say."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fewmark.cohort import names
from fewmark.errors import FewmarkError, listed
from fewmark.settings.inputs import InputSettings

_SPLIT_WORDS = {
    **dict.fromkeys(("train", "training", "discovery", "development"), "train"),
    **dict.fromkeys(("test", "testing", "holdout", "heldout"), "test"),
    **dict.fromkeys(("exclude", "excluded"), "exclude"),
}


@dataclass(frozen=True, kw_only=True)
class Roles:
    """Names of annotation columns."""

    label: str | None  # or the value, or the time
    kind: Literal["number", "survival"] | None = None  # None for classes
    event: str | None = None
    subject: str | None = None
    is_subject_named: bool = False  # by the user
    split: str | None = None
    healthy: str | None = None
    healthy_value: str | None = None
    is_healthy_named: bool = False  # by the user; else the column was only found by its name
    cancer_type: str | None = None
    assay: str | None = None
    leave_out: str | None = None
    subgroups: tuple[str, ...] = ()
    covariates: tuple[str, ...] = ()
    clinical: tuple[str, ...] = ()
    adjust: tuple[str, ...] = ()
    matched: str | None = None
    described: tuple[str, ...] = ()  # all that the analyses may look at; ids must not reach a report


def named_columns(settings: InputSettings) -> list[str]:
    """Every column that the user gave a role."""
    single = (settings.label, settings.subject, settings.split, settings.leave_out, _healthy(settings)[0])
    several = (*settings.subgroup, *settings.covariates, *settings.clinical, *settings.adjust)
    return [
        *filter(None, (*single, settings.value, settings.time, settings.event, settings.matched, *several))
    ]


def find_label(columns: Collection[str], settings: InputSettings) -> str | None:
    for option, given in (
        ("--label", settings.label),
        ("--value", settings.value),
        ("--time", settings.time),
    ):
        if given:
            return _column(given, columns, option)
    return next(iter(names.named_like(columns, names.LABELS)), None)


def find_subject(annotations: pd.DataFrame, settings: InputSettings) -> str | None:
    """The column that was named, or else the first with a usual name in which a subject repeats."""
    if settings.subject:
        return _column(settings.subject, annotations.columns, "--subject")
    usual = names.named_like(_not_ignored(annotations, settings), names.SUBJECTS)
    repeating = [name for name in usual if subjects_of(annotations, name) is not None]
    # A column with blanks may name each subject on its first row only.
    with_blanks = [name for name in usual if 0 < annotations[name].isna().sum() < len(annotations)]
    return next(iter([*repeating, *with_blanks]), None)


def find_roles(annotations: pd.DataFrame, settings: InputSettings, label: str | None) -> Roles:
    columns = annotations.columns
    usable = _not_ignored(annotations, settings)

    def chosen(given: str | None, option: str, usual: tuple[str, ...] = ()) -> str | None:
        if given:
            return _column(given, columns, option)
        found = names.named_like(usable, usual)
        return next((name for name in found if name != label and annotations[name].notna().any()), None)

    subject = find_subject(annotations, settings)
    split = chosen(settings.split, "--split", names.SPLITS)
    healthy, healthy_value = _healthy(settings)
    healthy = chosen(healthy, "--healthy", names.HEALTHY)
    cancer_type = chosen(None, "", names.CANCER_TYPES)
    assay = chosen(None, "", names.ASSAYS)
    leave_out = chosen(settings.leave_out, "--leave-out")
    subgroups = [_column(name, columns, "--subgroup") for name in settings.subgroup]
    covariates = _columns(settings.covariates, columns, "--covariates")
    clinical = _columns(settings.clinical, columns, "--clinical")
    adjust = _columns(settings.adjust, columns, "--adjust")
    matched = chosen(settings.matched, "--matched")
    event = chosen(settings.event, "--event")
    if event and event == label:
        raise FewmarkError(f"{event!r} cannot be both the time and the event")
    for column in filter(None, (label, event)):
        if column in (subject, split, leave_out, matched, *covariates, *clinical, *adjust):
            raise FewmarkError(
                f"{column!r} is the label, so it cannot be a subject, split, study or covariate too"
            )
    if both := sorted({*clinical} & {*adjust}):
        raise FewmarkError(f"{listed(both)} cannot be both in the rule (--clinical) and kept out (--adjust)")
    ids = names.named_like(columns, (*names.SAMPLE_IDS, *names.SUBJECTS, "id", "filename"))
    spent = {label, event, subject, split, matched, *ids}
    if not healthy_value:
        spent.add(healthy)
    described = {*usable} - spent | {
        leave_out,
        cancer_type,
        assay,
        *subgroups,
        *covariates,
        *clinical,
        *adjust,
    }
    return Roles(
        label=label,
        kind="survival" if settings.time else "number" if settings.value else None,
        event=event,
        subject=subject,
        is_subject_named=bool(settings.subject),
        split=split,
        healthy=healthy,
        healthy_value=healthy_value,
        is_healthy_named=bool(settings.healthy),
        cancer_type=cancer_type,
        assay=assay,
        leave_out=leave_out,
        subgroups=tuple(dict.fromkeys(subgroups)),
        covariates=covariates,
        clinical=clinical,
        adjust=adjust,
        matched=matched,
        described=tuple(sorted(filter(None, described))),
    )


def subjects_of(annotations: pd.DataFrame, column: str | None) -> NDArray[np.object_] | None:
    """Each sample's subject, or None if none repeats. A blank cell is a subject of its own.

    P1, p1 and P-01 are one subject, and so are 7 and 7.0.
    """
    if column is None:
        return None
    cells = annotations[column]
    key_of = {cell: names.subject_key(cell) for cell in cells.dropna().unique()}
    first: dict[str, str] = {}
    subjects = []
    for sample, cell in cells.items():
        key = "" if pd.isna(cell) else key_of[cell]
        subjects.append(first.setdefault(key, str(cell)) if key else f"(sample {sample})")
    return np.array(subjects, dtype=object) if len(set(subjects)) < len(subjects) else None


def sides_of(annotations: pd.DataFrame, roles: Roles) -> pd.Series:
    """train, test or exclude for each sample; None for a blank, or where there is no split."""
    if roles.split is None:
        return pd.Series(None, index=annotations.index, dtype=object)
    cells = annotations[roles.split]
    keys = [names.key(names.label_key(cell)) for cell in cells]
    words = _SPLIT_WORDS | {"": None}
    if "test" not in {words.get(key) for key in keys}:
        words["validation"] = "test"
    if unknown := sorted({str(cell) for cell, key in zip(cells, keys, strict=True) if key not in words}):
        raise FewmarkError(
            f"Column {cells.name!r} should hold train, test or exclude; it has {listed(unknown)}. "
            f"If it is no split, leave it out with --ignore"
        )
    return pd.Series([words[key] for key in keys], index=cells.index, dtype=object)


def unused_name(name: str, taken: Collection[str]) -> str:
    """A name for a column that is added to the user's own."""
    while name in taken:
        name += "_"
    return name


def _column(name: str, columns: Collection[str], option: str) -> str:
    if name in columns:
        return name
    if found := names.find(name, columns):
        return found
    others = f"the annotations are {listed(columns, 12)}" if len(columns) else "give a table with --samples"
    raise FewmarkError(f"There is no column {name!r} for {option}; {others}")


def _not_ignored(annotations: pd.DataFrame, settings: InputSettings) -> list[str]:
    ignored = {names.find(name, annotations.columns) for name in settings.ignore}
    return [name for name in annotations.columns if name not in ignored]


def _healthy(settings: InputSettings) -> tuple[str | None, str | None]:
    column, equals, value = (settings.healthy or "").partition("=")
    return column or None, value if equals else None


def _columns(given: Collection[str], columns: Collection[str], option: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(_column(name, columns, option) for name in given if name))
