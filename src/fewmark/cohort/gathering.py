"""Bringing several files together: the same samples in every table, and one set of annotations."""

import os
import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fewmark.cohort import names
from fewmark.cohort.formats import detect, kreview
from fewmark.cohort.labels import label_key
from fewmark.cohort.model import Source
from fewmark.cohort.reading import (
    FeatureFile,
    SampleFile,
    read_feature_file,
    read_sample_file,
    require_options_used,
)
from fewmark.cohort.roles import find_label, named_columns
from fewmark.cohort.stacking import stacked
from fewmark.errors import FewmarkError, listed
from fewmark.settings.inputs import InputSettings

Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]


@dataclass(frozen=True, kw_only=True)
class Gathered:
    """Every file's table has the samples of `annotations`, sorted by id."""

    files: list[FeatureFile]
    annotations: pd.DataFrame  # text
    label: str | None
    place: Path  # the file that annotations come from, for messages
    in_test_file: pd.Series | None = None
    left_out: dict[str, tuple[str, ...]] = field(default_factory=dict)
    sources: tuple[Source, ...] = ()  # other than the feature tables
    notes: tuple[str, ...] = ()


def gather(paths: Paths, settings: InputSettings, scores: Collection[str] = ()) -> Gathered:
    """Read the feature tables, the sample table and any separate test set. `scores` are the only features."""
    tables = table_paths(paths)
    if settings.test_samples and not settings.test_features:
        raise FewmarkError("--test-samples needs --test-features")
    if settings.test_features and len(tables) > 1:
        raise FewmarkError("--test-features goes with one feature table; for several, use a split column")
    samples = read_sample_file(settings.samples) if settings.samples else None
    training = _gather(tables, samples, settings, scores)
    require_options_used(settings, training.files, training.annotations.columns)
    return _with_test_set(training, samples, settings, scores) if settings.test_features else training


def table_paths(paths: Paths) -> list[Path]:
    tables: list[Path] = []
    for path in [Path(paths)] if isinstance(paths, str | os.PathLike) else map(Path, paths):
        inside = kreview.matrices_in(path) if path.is_dir() else [path]
        if not inside:
            raise FewmarkError(f"{path}: This folder has no *{kreview.SUFFIX}; name the feature tables in it")
        tables += inside
    if not tables:
        raise FewmarkError("No feature table was given")
    if len({path.resolve() for path in tables}) < len(tables):
        raise FewmarkError(f"A feature table is given twice among {listed(tables)}")
    return tables


def table_names(paths: Sequence[Path]) -> list[str]:
    """Distinct names that are safe for folders: the file's own, else its folder's, else both, else numbered.

    >>> table_names([Path("arms/X.tsv.gz"), Path("sites/X.tsv.gz"), Path("fsc_matrix.parquet")])
    ['arms', 'sites', 'fsc']
    """
    stems = [_safe(detect.stem(Path(path.name.replace(kreview.SUFFIX, ".parquet")))) for path in paths]
    folders = [_safe(path.absolute().parent.name) for path in paths]
    chosen = stems
    for fallback in (
        folders,
        [f"{folder}_{stem}" for folder, stem in zip(folders, stems, strict=True)],
        [f"{stem}_{number}" for number, stem in enumerate(stems, 1)],
    ):
        clashes = pd.Index([name.casefold() for name in chosen]).duplicated(keep=False)
        chosen = [new if clash else old for old, new, clash in zip(chosen, fallback, clashes, strict=True)]
    return chosen if len({name.casefold() for name in chosen}) == len(chosen) else fallback


def merged_annotations(
    files: Sequence[FeatureFile], samples: SampleFile | None, ids: pd.Index
) -> pd.DataFrame:
    """Each column from the first file that has it, starting with the sample table."""
    merged: dict[str, Any] = {}
    for file in [samples, *files] if samples else files:
        taken = {name.casefold() for name in merged}
        merged |= {
            name: cells
            for name, cells in file.annotations.reindex(ids).items()
            if name.casefold() not in taken
        }
    return pd.DataFrame(merged, index=ids, dtype=object)


def label_column(
    annotations: pd.DataFrame, samples: SampleFile | None, settings: InputSettings
) -> str | None:
    """The named or usual column, or else the only one of a file of labels."""
    if not settings.label and samples and samples.annotations.shape[1] == 1:
        only = samples.annotations.columns[0]
        has_role = names.find(only, named_columns(settings)) or names.key(only) in (
            *names.SUBJECTS,
            *names.SPLITS,
            *names.HEALTHY,
        )
        if not has_role:
            return only
    return find_label(annotations.columns, settings)


def _safe(name: str) -> str:
    return re.sub(r"[^\w.-]+", "_", name).strip("._-")[:80] or "features"


def _gather(
    paths: list[Path],
    samples: SampleFile | None,
    settings: InputSettings,
    scores: Collection[str],
    **more: Any,
) -> Gathered:
    options: dict[str, Any] = {"wanted": scores, "only_wanted": bool(scores), "sort": True} | more
    files = [read_feature_file(path, settings, samples, **options) for path in paths]
    each = [set(file.table.samples) for file in files]
    shared, anywhere = set.intersection(*each), set.union(*each)
    if not shared:
        raise FewmarkError(f"No sample is in all of {listed(paths)}")
    ids = pd.Index(sorted(shared), dtype=object)
    place = samples.path if samples else paths[0]
    annotations = merged_annotations(files, samples, ids)
    with detect.about(place):
        label = label_column(annotations, samples, settings)
    _require_agreement(files, samples, ids, settings)
    left_out = {
        "not in the sample table": {sample for file in files for sample in file.unmatched},
        "not in the feature table": set(samples.annotations.index) - anywhere if samples else set(),
        "not in every feature table": anywhere - shared,
    }
    return Gathered(
        files=[_restricted(file, ids) for file in files],
        annotations=annotations,
        label=label,
        place=place,
        left_out={reason: tuple(sorted(found)) for reason, found in left_out.items() if found},
        sources=(samples.source("samples"),) if samples else (),
    )


def _restricted(file: FeatureFile, ids: pd.Index) -> FeatureFile:
    is_shared = file.table.samples.isin(ids)
    return file if is_shared.all() else replace(file, table=file.table.take_rows(is_shared))


def _require_agreement(
    files: list[FeatureFile], samples: SampleFile | None, ids: pd.Index, settings: InputSettings
) -> None:
    """Tables that each carry a label, subject or split must carry the same one."""
    first: dict[str, tuple[Path, pd.Series]] = {}
    for file in files:
        found = file.annotations.columns
        usual = names.named_like(found, (*names.LABELS, *names.SUBJECTS, *names.SPLITS))
        for name in filter(None, [*usual, *(names.find(given, found) for given in named_columns(settings))]):
            if samples and names.find(name, samples.annotations.columns):
                continue
            keys = file.annotations.loc[ids, name].map(label_key)
            path, expected = first.setdefault(name.casefold(), (file.path, keys))
            if len(differing := ids[np.asarray(keys != expected)]):
                raise FewmarkError(f"{path} and {file.path} disagree on {name!r} for {listed(differing)}")


def _with_test_set(
    training: Gathered, samples: SampleFile | None, settings: InputSettings, scores: Collection[str]
) -> Gathered:
    assert settings.test_features
    if settings.test_samples:
        samples = read_sample_file(settings.test_samples)
        if training.label and samples.annotations.shape[1] == 1:
            samples = replace(samples, annotations=samples.annotations.set_axis([training.label], axis=1))
    file = training.files[0]
    as_trained = replace(settings, label=training.label)
    test = _gather([settings.test_features], samples, as_trained, scores, wanted=file.table.features)
    with detect.about(settings.test_features):
        table, notes = stacked(file, test.files[0])
    spelled = {name: names.find(name, training.annotations.columns) or name for name in test.annotations}
    annotations = pd.concat([training.annotations, test.annotations.rename(columns=spelled)]).astype(object)
    left_out = {
        reason: tuple(
            sorted({*training.left_out.get(reason, ()), *test.left_out.get(reason, ())} - {*table.samples})
        )
        for reason in training.left_out | test.left_out
    }
    own_samples = (samples.source("test samples"),) if samples and settings.test_samples else ()
    return replace(
        training,
        files=[replace(file, table=table)],
        annotations=annotations.loc[table.samples],
        in_test_file=pd.Series(table.samples.isin(test.annotations.index), index=table.samples),
        left_out={reason: found for reason, found in left_out.items() if found},
        sources=(*training.sources, test.files[0].source("test features"), *own_samples),
        notes=notes,
    )
