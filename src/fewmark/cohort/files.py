"""A study from files: the same samples in every table, and one set of annotations."""

import os
import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from fewmark._files import Place, checksum
from fewmark.cohort import names
from fewmark.cohort.clinical import Clinical, beside, clinical_table
from fewmark.cohort.formats import detect, kreview
from fewmark.cohort.holdout_table import stacked
from fewmark.cohort.reading import (
    FeatureFile,
    SampleFile,
    read_feature_file,
    read_sample_file,
    require_options_used,
)
from fewmark.cohort.roles import (
    Roles,
    find_label,
    find_roles,
    find_subject,
    named_columns,
    sides_of,
    unused_name,
)
from fewmark.cohort.study import Assay, Source, Study
from fewmark.errors import FewmarkError, about, listed
from fewmark.settings.inputs import InputSettings

Paths = Place | Iterable[Place]


def read_study(paths: Paths, settings: InputSettings, scores: Collection[str] = ()) -> Study:
    """Read the feature tables, the sample table and any separate test set. `scores` are the only features."""
    tables = table_paths(paths)
    if settings.test_samples and not settings.test_features:
        raise FewmarkError("--test-samples needs --test-features")
    if settings.test_features and len(tables) > 1:
        raise FewmarkError("--test-features goes with one feature table; for several, use a split column")
    samples = read_sample_file(settings.samples, settings.encoding) if settings.samples else None
    files = [
        read_feature_file(path, settings, samples, wanted=scores, only_wanted=bool(scores)) for path in tables
    ]
    pa.default_memory_pool().release_unused()  # Arrow would keep the memory of the files' own cells
    study = _matched(files, samples, settings)
    require_options_used(settings, files, study.annotations.columns)
    if settings.test_features:
        return _with_test_set(study, settings.test_features, samples, settings, bool(scores))
    return study


def read_scores(path: Place, columns: Sequence[str], settings: InputSettings) -> Study:
    """A study whose features are scores made elsewhere, in the order given. A gap stays NaN."""
    wanted = list(dict.fromkeys(columns))
    if not wanted:
        raise FewmarkError("Name the column of scores with --score")
    if label := names.find(settings.label or "label", wanted):
        raise FewmarkError(f"{label!r} cannot be both the label and a score")
    study = read_study([path], settings, wanted)
    (assay,) = study.assays
    if absent := [name for name in wanted if name not in assay.table.features]:
        raise FewmarkError(
            f"{path}: It has no column {listed(absent)}; it has {listed(study.annotations, 8)}"
        )
    return replace(study, assays=[replace(assay, table=assay.table.select(wanted))])


def read_new_samples(
    source: Path | pd.DataFrame,
    settings: InputSettings,
    features: Sequence[str],
    clinical: Mapping[str, Clinical] | None = None,
    *,
    in_full: bool = False,
) -> Study:
    """Samples to score with these features, in the table's order. They need no label.

    `in_full` also finds the subgroups and the like, and takes the files' checksums.
    """
    samples = read_sample_file(settings.samples, settings.encoding) if settings.samples else None
    file = read_feature_file(source, settings, samples, wanted=features, keep_unmatched=True)
    annotations = _merged_annotations([file], samples, file.table.samples)
    # A clinical column of numbers may be in either table; one of words is among the annotations.
    lacked = {
        name: one for name, one in (clinical or {}).items() if not names.find(one.column, file.table.features)
    }
    with about(settings.samples or file.path):
        file = replace(file, table=beside(file.table, clinical_table(annotations, lacked)))
    require_options_used(settings, [file], annotations.columns)
    place = str(settings.samples or file.path)
    with about(place):
        label = _label_column(annotations, [file], samples, settings)
        roles = Roles(label=label, subject=find_subject(annotations, settings))
        if in_full:
            roles = find_roles(annotations, settings, label)
    sources = []
    if in_full:
        sources += [file.source("features")] if isinstance(source, Path) else []
        sources += [samples.source("samples")] if samples else []
    left_out = {}
    if samples and len(absent := samples.annotations.index.difference(file.table.samples)):
        left_out["not in the feature table"] = tuple(absent)
    assay = Assay(
        name=str(file.path), table=file.table, holds=file.holds, notes=file.notes, sources=tuple(sources)
    )
    return Study(assays=[assay], annotations=annotations, roles=roles, place=place, left_out=left_out)


def table_paths(paths: Paths) -> list[Path]:
    tables: list[Path] = []
    if isinstance(paths, str | os.PathLike):
        paths = [paths]
    for path in map(Path, paths):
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


def _merged_annotations(
    files: Sequence[FeatureFile], samples: SampleFile | None, ids: pd.Index
) -> pd.DataFrame:
    """Each column from the first file that has it, starting with the sample table."""
    merged: dict[str, pd.Series] = {}
    for file in [samples, *files] if samples else files:
        taken = {name.casefold() for name in merged}
        merged |= {
            name: cells
            for name, cells in file.annotations.reindex(ids).items()
            if name.casefold() not in taken
        }
    return pd.DataFrame(merged, index=ids, dtype=object)


def _label_column(
    annotations: pd.DataFrame,
    files: Sequence[FeatureFile],
    samples: SampleFile | None,
    settings: InputSettings,
) -> str | None:
    """The named or usual column, the only one of a file of labels, or the classes that a format keeps."""
    if (
        not (settings.label or settings.value or settings.time)
        and samples
        and samples.annotations.shape[1] == 1
    ):
        only = samples.annotations.columns[0]
        other_roles = (*names.SUBJECTS, *names.SPLITS, *names.HEALTHY)
        has_role = names.find(only, named_columns(settings)) or names.key(only) in other_roles
        if not has_role:
            return only
    label = find_label(annotations.columns, settings)
    if label or samples:
        return label
    return next((file.label for file in files if file.label in annotations), None)


def _safe(name: str) -> str:
    return re.sub(r"[^\w.-]+", "_", name).strip("._-")[:80] or "features"


def _matched(files: list[FeatureFile], samples: SampleFile | None, settings: InputSettings) -> Study:
    """Of the samples that are in every file."""
    paths = [file.path for file in files]
    each = [set(file.table.samples) for file in files]
    shared = set.intersection(*each)
    anywhere = set.union(*each)
    if not shared:
        raise FewmarkError(f"No sample is in all of {listed(paths)}")
    ids = pd.Index(sorted(shared), dtype=object)
    place = str(samples.path if samples else paths[0])
    annotations = _merged_annotations(files, samples, ids)
    with about(place):
        roles = find_roles(annotations, settings, _label_column(annotations, files, samples, settings))
    _require_agreement(files, samples, ids, settings)
    left_out = {
        "not in the sample table": {sample for file in files for sample in file.unmatched},
        "not in the feature table": set(samples.annotations.index) - anywhere if samples else set(),
        "not in every feature table": anywhere - shared,
    }
    other_sources = [samples.source("samples")] if samples else []
    if path := settings.feature_names:
        other_sources.append(
            Source(role="feature names", name=path.name, format="table", sha256=checksum(path))
        )
    assays = [
        Assay(
            name=name,
            table=file.table if anywhere == shared else file.table.take_rows(file.table.samples.isin(ids)),
            holds=file.holds,
            not_features=tuple(sorted(annotations.columns.difference(file.table.features))),
            notes=file.notes,
            sources=(file.source("features"), *other_sources),
        )
        for file, name in zip(files, table_names(paths), strict=True)
    ]
    return Study(
        assays=assays, annotations=annotations, roles=roles, place=place, left_out=_in_order(left_out)
    )


def _in_order(left_out: dict[str, set[str]]) -> dict[str, tuple[str, ...]]:
    return {reason: tuple(sorted(ids)) for reason, ids in left_out.items() if ids}


def _require_agreement(
    files: list[FeatureFile], samples: SampleFile | None, ids: pd.Index, settings: InputSettings
) -> None:
    """Tables that each carry a label, subject or split must carry the same one."""
    first: dict[str, tuple[Path, pd.Series]] = {}
    for file in files:
        found = file.annotations.columns
        usual = names.named_like(found, (*names.LABELS, *names.SUBJECTS, *names.SPLITS))
        if file.label in found:
            usual.append(str(file.label))
        for name in filter(None, [*usual, *(names.find(given, found) for given in named_columns(settings))]):
            if samples and names.find(name, samples.annotations.columns):
                continue
            keys = file.annotations.loc[ids, name].map(names.label_key)
            path, expected = first.setdefault(name.casefold(), (file.path, keys))
            if len(differing := ids[np.asarray(keys != expected)]):
                raise FewmarkError(f"{path} and {file.path} disagree on {name!r} for {listed(differing)}")


def _with_test_set(
    training: Study, path: Path, samples: SampleFile | None, settings: InputSettings, only_wanted: bool
) -> Study:
    """One table of all the samples, with a split that says which file each is from."""
    (assay,), label = training.assays, training.roles.label
    own_samples: list[Source] = []
    if settings.test_samples:
        samples = read_sample_file(settings.test_samples, settings.encoding)
        own_samples.append(samples.source("test samples"))
        if label and samples.annotations.shape[1] == 1:
            samples = replace(samples, annotations=samples.annotations.set_axis([label], axis=1))
    file = read_feature_file(
        path, replace(settings, label=label), samples, wanted=assay.table.features, only_wanted=only_wanted
    )
    test = _matched([file], samples, InputSettings(label=label))
    with about(path):
        table, notes = stacked(assay, file.table)
    spelled = {name: names.find(name, training.annotations.columns) or name for name in test.annotations}
    annotations = pd.concat([training.annotations, test.annotations.rename(columns=spelled)]).astype(object)
    sides = pd.Series(["train"] * len(assay.table) + ["test"] * len(file.table), annotations.index)
    with about(training.place):
        roles = find_roles(annotations, settings, label)
        given = sides_of(annotations, roles)
        if len(against := sides.index[given.isin(["train", "test"]) & (given != sides)]):
            raise FewmarkError(f"Column {roles.split!r} and --test-features disagree on {listed(against)}")
    split = roles.split or unused_name("--test-features", annotations)
    annotations[split] = sides.mask(given == "exclude", "exclude")
    left_out = {
        reason: {*training.left_out.get(reason, ()), *test.left_out.get(reason, ())} - {*table.samples}
        for reason in training.left_out | test.left_out
    }
    sources = (*assay.sources, file.source("test features"), *own_samples)
    return replace(
        training,
        assays=[replace(assay, table=table, notes=(*assay.notes, *notes), sources=sources)],
        annotations=annotations.sort_index(),
        roles=replace(roles, split=split),
        left_out=_in_order(left_out),
    )
