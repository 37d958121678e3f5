"""Reading one file: a feature table, or a table of annotations."""

import logging
import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fewmark._files import Place, checksum
from fewmark.cohort import columns, names
from fewmark.cohort.formats import detect, frame, metaphlan
from fewmark.cohort.formats.limits import check_size
from fewmark.cohort.formats.sheet import Sheet, as_names
from fewmark.cohort.orientation import GUESSED, orient
from fewmark.cohort.roles import named_columns
from fewmark.cohort.study import Source
from fewmark.cohort.table import Holds, Table, require_distinct
from fewmark.cohort.units import is_marker
from fewmark.errors import FewmarkError, about, listed
from fewmark.settings import Settings
from fewmark.settings.inputs import InputSettings
from fewmark.settings.usage import READ_TABLE, takes

log = logging.getLogger(__name__)

# What profilers and their merging scripts add to a sample's name.
_ID_SUFFIX = re.compile(r"(_Abundance(-\w+)?|_Coverage|[._]metaphlan\w*|[._]profiled?)$", re.IGNORECASE)


@dataclass(frozen=True, kw_only=True)
class SampleFile:
    path: Path
    format: str
    annotations: pd.DataFrame  # text, with None for a gap
    id_header: str = ""

    def source(self, role: str) -> Source:
        return Source(role=role, name=self.path.name, format=self.format, sha256=checksum(self.path))


@dataclass(frozen=True, kw_only=True)
class FeatureFile(SampleFile):
    table: Table
    holds: Holds
    unmatched: tuple[str, ...]  # samples that the sample table lacks; they are not in `table`
    ignored: tuple[str, ...]  # the values of --ignore that were found here
    notes: tuple[str, ...]


@takes(READ_TABLE)
def read_table(path: Place, **options: Any) -> pd.DataFrame:
    """Read the features of a table in any known format.

    Columns of words, and those such as `label` or `subject_id`, are left out.

    Parameters
    ----------
    path : str or Path
        The file.
    {settings}

    Returns
    -------
    DataFrame
        Samples in rows, with the values as in the file and the ids as text.

    Examples
    --------
    >>> X = read_table("merged_abundance_table.txt", rank="genus")  # doctest: +SKIP
    """
    settings = Settings.from_options(**options).inputs
    file = read_feature_file(Path(path), settings)
    require_options_used(settings, [file])
    for note in file.notes:
        log.log(logging.WARNING if GUESSED in note else logging.INFO, "%s: %s", file.path.name, note)
    table = file.table
    if file.format == metaphlan.FORMAT:
        table = table.take_columns(is_marker(table))
    with about(path):
        check_size(cells=table.shape[0] * table.shape[1])
    return table.to_frame()


def read_sample_table(path: Place, encoding: str | None = None) -> pd.DataFrame:
    """Read annotations by id. Columns of numbers come as numbers, and the rest as text."""
    return columns.with_numbers(read_sample_file(Path(path), encoding).annotations)


def read_sample_file(path: Path, encoding: str | None) -> SampleFile:
    with about(path):
        sheet = detect.read_annotations(path, encoding)
        annotations = columns.as_text(sheet) if sheet.written else sheet.annotations
        require_distinct(annotations.index, "Ids given twice")
        if not len(annotations):
            raise FewmarkError("It has no rows of annotations")
    return SampleFile(path=path, format=sheet.format, annotations=annotations, id_header=sheet.id_header)


def read_feature_file(
    source: Path | pd.DataFrame,
    settings: InputSettings,
    samples: SampleFile | None = None,
    *,
    wanted: Collection[str] = (),
    only_wanted: bool = False,
    keep_unmatched: bool = False,
) -> FeatureFile:
    """Read a feature table and the annotations in it. `wanted` are features, whatever they are called."""
    path = source if isinstance(source, Path) else Path("the DataFrame")
    with about(path):
        named = [*named_columns(settings), *settings.ignore]
        if samples and samples.annotations.shape[1] == 1:
            named += list(samples.annotations.columns)  # it may become the label
        known = None if samples else [*wanted, *named_columns(settings), *names.LABELS]
        if isinstance(source, Path):
            sheet = detect.read_features(source, settings, wanted, known)
        else:
            sheet = frame.read(source)
        ids = samples.annotations.index if samples else None
        if ids is not None:
            sheet = _without_id_suffix(sheet, ids)
        orientation = orient(
            sheet, settings.features_in, sample_ids=ids, features=wanted, label=settings.label
        )
        ignored = [name for name in settings.ignore if _has(sheet, name)]
        sheet = sheet.noting(str(orientation))
        if orientation.features_in == "rows":
            sheet = _without_feature_descriptions(sheet.transposed(), ids, ignored)
        require_distinct(sheet.rows, "Sample ids given twice")
        is_matched = _matched(sheet, samples) if samples else np.ones(len(sheet.rows), dtype=bool)
        unmatched = tuple(sorted(sheet.rows[~is_matched]))
        if not keep_unmatched:
            sheet = sheet.take_rows(is_matched)
        table, annotations = _divided(sheet, named, wanted, only_wanted)
    return FeatureFile(
        path=path,
        format=sheet.format,
        table=table,
        annotations=annotations,
        holds=sheet.holds,
        unmatched=unmatched,
        ignored=tuple(ignored),
        notes=(*sheet.notes, *_column_notes(table, annotations)),
    )


def require_options_used(
    settings: InputSettings, files: Collection[FeatureFile], annotations: Collection[str] = ()
) -> None:
    """A mistyped --ignore would leave its column among the features, and an idle --rank would mislead."""
    paths = listed(file.path for file in files)
    found = {name for file in files for name in file.ignored}
    if absent := [
        name for name in settings.ignore if name not in found and not names.find(name, annotations)
    ]:
        raise FewmarkError(f"--ignore {listed(absent)}: no such column in {paths}")
    if settings.rank and not any(file.format in detect.FORMATS_WITH_RANKS for file in files):
        raise FewmarkError(f"--rank is for {', '.join(detect.FORMATS_WITH_RANKS)} tables, not for {paths}")


def _has(sheet: Sheet, name: str) -> bool:
    return bool(names.find(name, [*sheet.columns, *sheet.rows, *sheet.annotations.columns]))


def _without_id_suffix(sheet: Sheet, ids: pd.Index) -> Sheet:
    if sheet.features_in != "rows" or sheet.columns.isin(ids).any():
        return sheet
    bare = as_names(_ID_SUFFIX.sub("", name) for name in sheet.columns)
    if not bare.isin(ids).any():
        return sheet
    return replace(sheet, columns=bare).noting(
        "Sample ids are matched without the ending that the profiler added."
    )


def _without_feature_descriptions(sheet: Sheet, ids: pd.Index | None, ignored: list[str]) -> Sheet:
    """Where features were in rows, a column such as `taxonomy` describes them and is no sample."""
    describes = columns.only_words(sheet.transposed()) & ~sheet.rows.isin([] if ids is None else ids)
    describes |= sheet.rows.isin([names.find(name, sheet.rows) for name in ignored])
    if not describes.any():
        return sheet
    return sheet.take_rows(~describes).noting(f"Not read as samples: {listed(sheet.rows[describes])}.")


def _matched(sheet: Sheet, samples: SampleFile) -> np.ndarray:
    ids = samples.annotations.index
    if samples.id_header in sheet.rows and samples.id_header not in ids:
        raise FewmarkError(
            f"{samples.path} needs a header: its first row is the sample {samples.id_header!r}"
        )
    is_matched = sheet.rows.isin(ids)
    if not is_matched.any():
        raise FewmarkError(
            f"None of its sample ids is in {samples.path}. Its samples are {listed(sheet.rows, 3)} and its "
            f"features {listed(sheet.columns, 3)}; the sample table has {listed(ids, 3)}"
        )
    return is_matched


def _divided(
    sheet: Sheet, named: Collection[str], wanted: Collection[str], only_wanted: bool
) -> tuple[Table, pd.DataFrame]:
    if not len(sheet.rows):
        raise FewmarkError("It has no samples")
    is_feature = sheet.columns.isin(wanted)
    if not only_wanted:
        is_feature |= ~columns.annotation_columns(sheet, named)
    annotations = columns.as_text(sheet.take_columns(~is_feature))
    if not is_feature.any():
        lacking = f"no column {listed(wanted)}" if only_wanted else "no column of numbers to use as a feature"
        raise FewmarkError(f"It has {lacking}; its columns are {listed(sheet.columns, 8)}")
    if not sheet.annotations.empty:
        stored = sheet.annotations[~sheet.annotations.index.duplicated()].reindex(sheet.rows)
        annotations = stored.join(annotations.drop(columns=stored.columns, errors="ignore"))
    return columns.as_features(sheet.take_columns(is_feature)), annotations


def _column_notes(table: Table, annotations: pd.DataFrame) -> list[str]:
    notes = []
    if len(annotations.columns):
        notes.append(f"Taken as features ({table.shape[1]}): {listed(sorted(table.features), 50)}.")
        notes.append(
            f"Taken as annotations ({annotations.shape[1]}): {listed(sorted(annotations.columns), 50)}."
        )
    if len(remainders := table.features[~is_marker(table)]):
        notes.append(f"Counted towards totals but never used as markers: {listed(sorted(remainders))}.")
    return notes
