"""Users' files in, validated cohorts out."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fewmark.cohort.design import design_of, label_notes
from fewmark.cohort.formats.detect import about
from fewmark.cohort.gathering import Gathered, Paths, gather, label_column, merged_annotations, table_names
from fewmark.cohort.labels import UNLABELLED, encode_like
from fewmark.cohort.model import Cohort
from fewmark.cohort.names import find
from fewmark.cohort.reading import SampleFile, read_feature_file, read_sample_file, require_options_used
from fewmark.cohort.roles import find_subject, subjects_of
from fewmark.cohort.table import Table
from fewmark.errors import FewmarkError, listed
from fewmark.settings.inputs import InputSettings


@dataclass(frozen=True, kw_only=True)
class NewSamples:
    """Samples to score, in the file's order, with every feature that the file has."""

    table: Table
    labels: NDArray[np.int8] | None  # 0, 1, or -1 for unlabelled
    subjects: NDArray[np.object_] | None  # None unless a subject repeats
    is_abundance: bool  # the format says so, whatever the values add up to
    left_out: dict[str, tuple[str, ...]]  # reason: sample ids
    notes: tuple[str, ...]


def load_cohorts(paths: Paths, settings: InputSettings) -> list[Cohort]:
    """One cohort per feature table, all with the same samples. Samples and features are sorted by name."""
    return cohorts_of(gather(paths, settings), settings)


def load_scores(path: str | PathLike[str], score_columns: Sequence[str], settings: InputSettings) -> Cohort:
    """A cohort whose features are scores made elsewhere, in the order given. A gap stays NaN."""
    wanted = list(dict.fromkeys(score_columns))
    if not wanted:
        raise FewmarkError("Name the column of scores with --score")
    if label := find(settings.label or "label", wanted):
        raise FewmarkError(f"{label!r} cannot be both the label and a score")
    gathered = gather([path], settings, wanted)
    file = gathered.files[0]
    if absent := [name for name in wanted if name not in file.table.features]:
        raise FewmarkError(f"{path}: It has no column {listed(absent)}; it has {listed(file.annotations, 8)}")
    ordered = file.table.take_columns(file.table.features.get_indexer(wanted))
    return cohorts_of(replace(gathered, files=[replace(file, table=ordered)]), settings)[0]


def load_new_samples(
    path: str | PathLike[str], settings: InputSettings, *, features: Sequence[str], class_names: Sequence[str]
) -> NewSamples:
    """Read samples for a signature with these features and classes (control, case). Labels are optional."""
    samples = read_sample_file(settings.samples) if settings.samples else None
    file = read_feature_file(Path(path), settings, samples, wanted=features, keep_unmatched=True)
    annotations = merged_annotations([file], samples, file.table.samples)
    require_options_used(settings, [file], annotations.columns)
    with about(settings.samples or path):
        labels, notes = _new_labels(annotations, samples, settings, class_names)
        subjects = subjects_of(annotations, find_subject(annotations, settings))
    absent = samples.annotations.index.difference(file.table.samples) if samples else pd.Index([])
    left_out = {"not in the feature table": tuple(absent)} if len(absent) else {}
    return NewSamples(
        table=file.table,
        labels=labels,
        subjects=subjects,
        is_abundance=file.is_abundance,
        left_out=left_out,
        notes=(*file.notes, *notes, *_left_out_notes(left_out)),
    )


def cohorts_of(gathered: Gathered, settings: InputSettings) -> list[Cohort]:
    with about(gathered.place):
        design = design_of(gathered, settings)
    left_out = dict(gathered.left_out)
    if design.is_excluded.any():
        left_out["marked exclude in the split"] = tuple(gathered.annotations.index[design.is_excluded])
    return [
        Cohort(
            table=file.table if design.is_labelled.all() else file.table.take_rows(design.is_labelled),
            labels=design.labels,
            name=name,
            is_abundance=file.is_abundance,
            class_names=design.class_names,
            not_features=tuple(sorted(gathered.annotations.columns.difference(file.table.features))),
            subjects=design.subjects,
            is_test=design.is_test,
            healthy=design.healthy,
            annotations=design.annotations,
            subgroups=design.roles.subgroups,
            cancer_type=design.roles.cancer_type,
            assay=design.roles.assay,
            leave_out=design.roles.leave_out,
            covariates=design.roles.covariates,
            unlabelled=file.table.take_rows(design.is_unlabelled) if design.is_unlabelled.any() else None,
            left_out=left_out,
            notes=(*file.notes, *gathered.notes, *design.notes, *_left_out_notes(left_out)),
            sources=(file.source("features"), *gathered.sources),
        )
        for file, name in zip(
            gathered.files, table_names([file.path for file in gathered.files]), strict=True
        )
    ]


def _new_labels(
    annotations: pd.DataFrame, samples: SampleFile | None, settings: InputSettings, class_names: Sequence[str]
) -> tuple[NDArray[np.int8] | None, list[str]]:
    label = label_column(annotations, samples, settings)
    if label is None:
        if samples:
            raise FewmarkError(
                f"It has no column 'label'; name one of {listed(annotations, 12)} with --label"
            )
        return None, []
    cells = annotations[label]
    try:
        encoded = encode_like(cells, class_names, settings.positive, settings.negative, settings.unlabelled)
    except FewmarkError as error:
        if samples or settings.label or settings.positive or settings.negative:
            raise
        return None, [f"Column {label!r} is not used. {error}."]
    return encoded.codes if (encoded.codes != UNLABELLED).any() else None, label_notes(cells, encoded)


def _left_out_notes(left_out: dict[str, tuple[str, ...]]) -> list[str]:
    return [f"{len(ids)} samples are left out: {reason}." for reason, ids in left_out.items()]
