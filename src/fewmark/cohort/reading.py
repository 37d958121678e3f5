"""Reading one file: a feature table, or a table of annotations."""

import logging
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fewmark._files import Place, checksum
from fewmark.cohort import columns, feature_names, names
from fewmark.cohort.formats import detect, frame, metaphlan
from fewmark.cohort.formats.descriptions import describe_features
from fewmark.cohort.formats.limits import check_size
from fewmark.cohort.formats.refused import EXPECTED
from fewmark.cohort.formats.sample_names import as_in_sample_table
from fewmark.cohort.formats.sheet import Sheet
from fewmark.cohort.gaps import with_low_cells_under_all
from fewmark.cohort.orientation import GUESSED, orient
from fewmark.cohort.origin import low_cells, remember
from fewmark.cohort.roles import named_columns
from fewmark.cohort.study import Source
from fewmark.cohort.table import Holds, Table, require_distinct
from fewmark.cohort.units import is_marker
from fewmark.errors import FewmarkError, about, listed
from fewmark.settings import Settings
from fewmark.settings.inputs import InputSettings
from fewmark.settings.usage import READ_TABLE, takes

log = logging.getLogger(__name__)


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
    label: str | None  # the annotation that the format keeps the classes in
    n_named: int  # features that --feature-names gave a name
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
        Samples in rows, with the values as in the file and the ids as text. Its `attrs` keep what the
        format says of the values, and MetaPhlAn's unclassified share, so that it scores as the file does.
        A cell such as <LOD is 0 or, where 0 is not low, a little under the feature's lowest value.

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
    with about(path):
        check_size(cells=table.shape[0] * table.shape[1])
    left_out = pd.DataFrame()
    if file.format == metaphlan.FORMAT:
        left_out = table.take_columns(~is_marker(table)).to_frame()
        table = table.take_columns(is_marker(table))
    values = with_low_cells_under_all(table).to_frame()
    if file.holds != "unknown" or table.is_low is not None:
        remember(values, left_out, file.holds, low_cells(table))
    return values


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
    known_names = _read_feature_names(settings)
    # A new table has the ids alone, where the model's features were given names too.
    sought = list(dict.fromkeys([*wanted, *map(feature_names.id_of, wanted)]))
    ids = samples.annotations.index if samples else None
    with about(path):
        named = [*named_columns(settings), *settings.ignore]
        if samples and samples.annotations.shape[1] == 1:
            named += list(samples.annotations.columns)  # it may become the label
        known = None if samples else [*sought, *named_columns(settings), *names.LABELS]
        if isinstance(source, Path):
            sheet = detect.read_features(source, settings, sought, known, () if ids is None else ids)
        else:
            sheet = frame.read(source)
        if sheet.label:
            named.append(sheet.label)
        if ids is not None:
            sheet = _with_matching_names(sheet, ids, sought)
        orientation = orient(
            sheet, settings.features_in, sample_ids=ids, features=sought, label=settings.label
        )
        ignored = [name for name in settings.ignore if _has(sheet, name)]
        sheet = sheet.noting(str(orientation))
        if orientation.features_in == "rows":
            sheet = _without_feature_descriptions(sheet.transposed(), ids, ignored)
        _require_one_row_each(sheet)
        is_matched = _matched(sheet, samples) if samples else np.ones(len(sheet.rows), dtype=bool)
        unmatched = tuple(sorted(sheet.rows[~is_matched]))
        if not keep_unmatched:
            sheet = sheet.take_rows(is_matched)
        table, annotations = _divided(sheet, named, sought, only_wanted)
        table, n_named = _named(table, known_names, wanted)
    if n_named:
        sheet = sheet.noting(f"{n_named} of the {table.shape[1]} features have a name in --feature-names.")
    return FeatureFile(
        path=path,
        format=sheet.format,
        table=table,
        annotations=annotations,
        holds=sheet.holds,
        label=sheet.label,
        n_named=n_named,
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
    if settings.feature_names and not any(file.n_named for file in files):
        examples = listed((name for file in files for name in file.table.features[:3]), 3)
        raise FewmarkError(
            f"--feature-names {settings.feature_names}: It names none of the features of "
            f"{paths}, which are {examples} and so on"
        )


def _read_feature_names(settings: InputSettings) -> dict[str, str]:
    if settings.feature_names is None:
        return {}
    with about(settings.feature_names):
        table = columns.as_text(
            detect.read_annotations(settings.feature_names, settings.encoding, of_features=True)
        )
        require_distinct(table.index, "Ids given twice")
        return feature_names.names_in(table)


def _named(table: Table, known: Mapping[str, str], wanted: Collection[str]) -> tuple[Table, int]:
    """With the features' names beside their ids, and how many of these `known` gave."""
    features = table.features
    if not known and not len(wanted):
        return table, 0
    if known:
        # Rows such as UNMAPPED are recognised by their bare names.
        features = feature_names.with_names(features, known).where(is_marker(table), features)
    n_named = int((features != table.features).sum())
    features = feature_names.as_wanted(features, wanted)
    require_distinct(features, "Features named twice")
    return replace(table, features=features), n_named


def _has(sheet: Sheet, name: str) -> bool:
    return bool(names.find(name, [*sheet.columns, *sheet.rows, *sheet.annotations.columns]))


def _with_matching_names(sheet: Sheet, ids: pd.Index, features: Collection[str]) -> Sheet:
    """Tools add a path, a prefix or an ending to the samples' names."""
    is_in_rows = sheet.rows.isin(ids).any() or sheet.columns.isin(features).any()
    if sheet.features_in == "rows" or (sheet.features_in is None and not is_in_rows):
        matched = _matching_rows(sheet.transposed(), ids).transposed()
        if sheet.features_in or matched.columns.isin(ids).any():
            return matched
    return _matching_rows(sheet, ids)


def _matching_rows(sheet: Sheet, ids: pd.Index) -> Sheet:
    matched = as_in_sample_table(sheet.rows, ids)
    if matched.equals(sheet.rows):
        return sheet
    annotations = sheet.annotations.rename(index=dict(zip(sheet.rows, matched, strict=True)))
    sheet = replace(sheet, rows=matched, annotations=annotations)
    return sheet.noting("Sample ids are matched without the path, prefix or ending that the tool added.")


def _without_feature_descriptions(sheet: Sheet, ids: pd.Index | None, ignored: list[str]) -> Sheet:
    """Where features were in rows, a column such as `taxonomy` or `m/z` describes them and is no sample."""
    describes = columns.only_words(sheet.transposed()) | describe_features(sheet.rows)
    describes &= ~sheet.rows.isin([] if ids is None else ids)
    describes |= sheet.rows.isin([names.find(name, sheet.rows) for name in ignored])
    if describes.all():
        raise FewmarkError(
            f"Its columns, {listed(sheet.rows, 8)}, describe features and are no samples. {EXPECTED}"
        )
    if not describes.any():
        return sheet
    return sheet.take_rows(~describes).noting(f"Not read as samples: {listed(sheet.rows[describes], 20)}.")


def _require_one_row_each(sheet: Sheet) -> None:
    if sheet.rows.has_duplicates:
        twice = sheet.rows[sheet.rows.duplicated()].unique()
        raise FewmarkError(f"Sample ids given twice: {listed(twice)}. {EXPECTED}")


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
            f"features {listed(sheet.columns, 3)}; the sample table has {listed(ids, 3)}. {EXPECTED}"
        )
    return is_matched


def _divided(
    sheet: Sheet, named: Collection[str], wanted: Collection[str], only_wanted: bool
) -> tuple[Table, pd.DataFrame]:
    if not len(sheet.rows):
        raise FewmarkError(f"It has no samples. {EXPECTED}")
    is_feature = sheet.columns.isin(wanted)
    if not only_wanted:
        is_feature |= ~columns.annotation_columns(sheet, named)
    annotations = columns.as_text(sheet.take_columns(~is_feature))
    if not is_feature.any():
        lacking = f"no column {listed(wanted)}" if only_wanted else "no column of numbers to use as a feature"
        raise FewmarkError(f"It has {lacking}; its columns are {listed(sheet.columns, 8)}. {EXPECTED}")
    if not sheet.annotations.empty:
        stored = sheet.annotations[~sheet.annotations.index.duplicated()].reindex(sheet.rows)
        annotations = stored.join(annotations.drop(columns=stored.columns, errors="ignore"))
    read = columns.as_scores if only_wanted else columns.as_features
    return read(sheet.take_columns(is_feature)), annotations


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
