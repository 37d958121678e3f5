"""How files were understood, and what looks wrong in them."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fewmark.cohort.design import Design, design_of
from fewmark.cohort.duplicates import duplicated_samples
from fewmark.cohort.gathering import Gathered, Paths, gather, table_names
from fewmark.cohort.orientation import GUESSED, Orientation
from fewmark.cohort.reading import FeatureFile
from fewmark.cohort.scale import Scale, choose_scale, markers_on_scale, row_totals
from fewmark.cohort.table import Table
from fewmark.errors import FewmarkError, listed
from fewmark.settings.inputs import InputSettings

_COLUMNS_PER_BLOCK = 1024
_FEWEST_TO_SEPARATE = 5  # per class; with fewer, chance alone often separates them


@dataclass(frozen=True, kw_only=True)
class TableSummary:
    name: str
    file: str
    format: str
    n_samples: int
    n_features: int  # without rows such as UNMAPPED
    orientation: Orientation
    scale: Scale
    n_gaps: int
    features_with_gaps: tuple[str, ...]
    constant_features: tuple[str, ...]
    empty_samples: tuple[str, ...]
    duplicated_samples: tuple[tuple[str, ...], ...]
    perfect_features: tuple[str, ...]
    unexplained_total: float | None  # what every row adds up to, where that is no known scale
    notes: tuple[str, ...]

    def warnings(self) -> Iterator[str]:
        if self.orientation.reason == GUESSED:
            yield str(self.orientation)
        if self.n_gaps:
            yield f"{self.n_gaps} values are missing, in {listed(self.features_with_gaps)}."
        if self.constant_features:
            yield f"{len(self.constant_features)} features never vary: {listed(self.constant_features, 3)}."
        if self.empty_samples:
            yield f"Samples with only zeros or gaps: {listed(self.empty_samples)}."
        if self.duplicated_samples:
            yield f"Samples with identical values: {listed(map(' = '.join, self.duplicated_samples))}."
        if self.perfect_features:
            found = listed(self.perfect_features)
            yield f"The classes are perfectly separated by {found}, which may be the label in disguise."
        if self.unexplained_total is not None:
            yield (
                f"Every sample adds up to about {self.unexplained_total:.3g}. The values are not rescaled; "
                "--normalize total would divide them by that."
            )


@dataclass(frozen=True, kw_only=True)
class StudySummary:
    label: str
    class_names: tuple[str, str]  # control, case
    n_controls: int
    n_cases: int
    n_unlabelled: int
    n_excluded: int
    n_subjects: int | None  # None unless a subject repeats
    n_test: int | None  # None unless a split is given
    n_healthy: int | None


@dataclass(frozen=True, kw_only=True)
class Inspection:
    tables: tuple[TableSummary, ...]
    study: StudySummary | None  # None without usable labels
    refusal: str | None  # why a run would not accept the labels, subjects or split
    annotations: tuple[str, ...]
    left_out: dict[str, tuple[str, ...]]  # reason: sample ids
    notes: tuple[str, ...]

    def warnings(self) -> Iterator[str]:
        """What looks wrong across files. Each table has `warnings` of its own."""
        for reason, ids in self.left_out.items():
            yield f"{len(ids)} samples are {reason}: {listed(ids)}."
        if self.refusal:
            yield self.refusal


def inspect_files(paths: Paths, settings: InputSettings) -> Inspection:
    """Summarise the files as a run would read them. Labels are optional, and unusable ones are explained."""
    gathered = gather(paths, settings)
    design, refusal = None, None
    if gathered.label or settings.samples:
        try:
            design = design_of(gathered, settings)
        except FewmarkError as error:
            refusal = f"{gathered.place}: {error}"
    names = table_names([file.path for file in gathered.files])
    return Inspection(
        tables=tuple(_table(file, name, design) for file, name in zip(gathered.files, names, strict=True)),
        study=_study(gathered, design) if design else None,
        refusal=refusal,
        annotations=tuple(gathered.annotations.columns),
        left_out=gathered.left_out,
        notes=(*gathered.notes, *(design.notes if design else ())),
    )


def perfect_features(table: Table, labels: NDArray[np.int8]) -> tuple[str, ...]:
    """Features on which every case lies above every control, or below."""
    found = []
    for values in _blocks(table):
        sides = values[labels == 0], values[labels == 1]
        (low_0, high_0), (low_1, high_1) = map(_extremes, sides)
        has_enough = np.minimum(*((~np.isnan(side)).sum(axis=0) for side in sides)) >= _FEWEST_TO_SEPARATE
        found.append(has_enough & ((high_0 < low_1) | (high_1 < low_0)))
    return tuple(table.features[np.concatenate(found)])


def _study(gathered: Gathered, design: Design) -> StudySummary:
    return StudySummary(
        label=str(gathered.label),
        class_names=design.class_names,
        n_controls=int((design.labels == 0).sum()),
        n_cases=int(design.labels.sum()),
        n_unlabelled=int(design.is_unlabelled.sum()),
        n_excluded=int(design.is_excluded.sum()),
        n_subjects=None if design.subjects is None else len(set(design.subjects)),
        n_test=None if design.is_test is None else int(design.is_test.sum()),
        n_healthy=None if design.healthy is None else int(design.healthy.sum()),
    )


def _table(file: FeatureFile, name: str, design: Design | None) -> TableSummary:
    scale = choose_scale(file.table, "auto", file.is_abundance)
    markers = markers_on_scale(file.table, scale)
    gaps = np.concatenate([np.isnan(values).sum(axis=0) for values in _blocks(markers)])
    varies = np.concatenate([np.less(*_extremes(values)) for values in _blocks(markers)])
    has_values = np.any([np.nan_to_num(values).any(axis=1) for values in _blocks(markers)], axis=0)
    return TableSummary(
        name=name,
        file=file.path.name,
        format=file.format,
        n_samples=len(markers),
        n_features=markers.shape[1],
        orientation=file.orientation,
        scale=scale,
        n_gaps=int(gaps.sum()),
        features_with_gaps=tuple(markers.features[gaps > 0]),
        constant_features=tuple(markers.features[~varies]),
        empty_samples=tuple(markers.samples[~has_values]),
        duplicated_samples=tuple(duplicated_samples(file.table)),
        perfect_features=perfect_features(markers.take_rows(design.is_labelled), design.labels)
        if design
        else (),
        unexplained_total=_common_total(file.table) if scale == "other" else None,
        notes=tuple(note for note in file.notes if note != str(file.orientation)),
    )


def _blocks(table: Table) -> Iterator[NDArray[np.float64]]:
    """The columns a few at a time, so that a sparse table is never dense as a whole."""
    values = table.values.tocsc() if table.is_sparse else table.values
    for start in range(0, max(table.shape[1], 1), _COLUMNS_PER_BLOCK):
        block = values[:, start : start + _COLUMNS_PER_BLOCK]
        yield block.toarray() if table.is_sparse else block


def _extremes(values: NDArray[np.float64]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    return np.fmin.reduce(values, axis=0, initial=np.inf), np.fmax.reduce(values, axis=0, initial=-np.inf)


def _common_total(table: Table) -> float | None:
    totals = row_totals(table)
    totals = totals[totals != 0]
    if len(totals) < 3 or table.shape[1] < 2 or (table.stored < 0).any():
        return None
    middle = float(np.median(totals))
    return middle if np.allclose(totals, middle, rtol=0.005, atol=0) else None
