"""Arguments in memory, turned into cohorts and settings."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from fewmark.cohort.design import label_notes
from fewmark.cohort.labels import UNLABELLED, encode_labels
from fewmark.cohort.model import Cohort
from fewmark.cohort.roles import find_roles, sides_of, subjects_of
from fewmark.cohort.table import Table, as_table, has_ids, matching_rows
from fewmark.errors import FewmarkError, listed
from fewmark.settings import Settings
from fewmark.settings.declare import values_of
from fewmark.settings.inputs import InputSettings

PER_SAMPLE = ("groups", "split", "healthy", "subgroups", "covariates", "leave_out", "annotations")
_ABOUT_LABELS = ("positive", "negative", "unlabelled")


def understood(
    data: Mapping[str, Any], y: Any, options: dict[str, Any], is_indexed: bool | None = None
) -> tuple[list[Cohort], Settings]:
    if not data:
        raise FewmarkError("There is no feature table to evaluate")
    given = {name: value for name in PER_SAMPLE if (value := options.pop(name, None)) is not None}
    settings, first = _settings(options), next(iter(data.values()))
    rows = _Rows(as_table(first), has_ids(first) if is_indexed is None else is_indexed)
    labels = rows.column(y, "y").rename("y")
    sides = (
        _sides(rows.column(given["split"], "split")) if "split" in given else np.full(len(labels), "train")
    )
    is_kept = sides != "exclude"
    encoded = encode_labels(labels[is_kept], *(getattr(settings.inputs, name) for name in _ABOUT_LABELS))
    codes = np.full(len(labels), UNLABELLED, dtype=np.int8)
    codes[is_kept] = encoded.codes
    is_labelled, is_unlabelled = codes != UNLABELLED, is_kept & (codes == UNLABELLED)
    shared = Cohort(
        table=rows.table,
        labels=codes[is_labelled],
        class_names=encoded.class_names,
        is_test=(sides == "test")[is_labelled] if "split" in given else None,
        left_out={}
        if is_kept.all()
        else {"marked exclude in the split": tuple(rows.table.samples[~is_kept])},
        notes=tuple(label_notes(labels[is_kept], encoded)),
    )
    shared = _annotated(shared, rows, given, is_labelled)
    cohorts = []
    for name, values in data.items():
        table = rows.table if values is first else rows.other_table(values, name)
        unlabelled = table.take_rows(is_unlabelled) if is_unlabelled.any() else None
        labelled = table if is_labelled.all() else table.take_rows(is_labelled)
        cohorts.append(replace(shared, name=str(name), table=labelled, unlabelled=unlabelled))
    return cohorts, settings


def _settings(options: dict[str, Any]) -> Settings:
    about_files = (options.keys() & values_of(InputSettings, InputSettings()).keys()) - {*_ABOUT_LABELS}
    if about_files:
        raise FewmarkError(
            f"{listed(sorted(about_files))} only applies to files. Here, give one value per sample to "
            f"{', '.join(PER_SAMPLE[:-1])} or {PER_SAMPLE[-1]}"
        )
    return Settings.from_options(**options)


def _annotated(cohort: Cohort, rows: "_Rows", given: dict[str, Any], is_labelled: Any) -> Cohort:
    frames = {
        name: rows.frame(given[name], name)[is_labelled]
        for name in ("annotations", "subgroups", "covariates", "leave_out")
        if name in given
    }
    columns = {name: tuple(frame.columns) for name, frame in frames.items()}
    if len(columns.get("leave_out", "1")) != 1:
        raise FewmarkError(f"leave_out should be one column; got {listed(columns['leave_out'])}")
    merged = {name: column for frame in frames.values() for name, column in frame.items()}
    annotations = pd.DataFrame(merged, index=rows.table.samples[is_labelled])
    roles = find_roles(annotations, InputSettings(), None)
    groups = rows.column(given["groups"], "groups")[is_labelled] if "groups" in given else None
    if groups is None and roles.subject:
        groups = annotations[roles.subject]
    return replace(
        cohort,
        subjects=None if groups is None else subjects_of(groups.to_frame("subject"), "subject"),
        healthy=_healthy(rows.column(given["healthy"], "healthy")[is_labelled], cohort)
        if "healthy" in given
        else None,
        annotations=annotations,
        subgroups=columns.get("subgroups", ()),
        covariates=columns.get("covariates", ()),
        leave_out=columns.get("leave_out", (None,))[0],
        cancer_type=roles.cancer_type,
        assay=roles.assay,
    )


def _sides(split: pd.Series) -> Any:
    if split.astype(object).isin([0, 1, False, True]).all():
        return np.where(split.to_numpy(dtype=bool), "test", "train")
    sides = sides_of(split.rename("split"))
    if sides.isna().any():
        raise FewmarkError(
            f"split is blank for {listed(sides.index[sides.isna()])}; give train, test or exclude"
        )
    return sides.to_numpy()


def _healthy(column: pd.Series, cohort: Cohort) -> Any:
    if wrong := set(column.dropna()) - {0, 1}:
        raise FewmarkError(
            f"healthy should be True or False for each sample; got {listed(sorted(map(str, wrong)))}"
        )
    healthy = column.isin([True, 1]).to_numpy()
    if len(cases := column.index[healthy & (cohort.labels == 1)]):
        raise FewmarkError(f"healthy should mark only controls, but marks the cases {listed(cases)}")
    return healthy


def as_frame(values: Any, name: str) -> pd.DataFrame:
    """One column or several, with text for names."""
    values = values.to_pandas() if hasattr(values, "to_pandas") else values
    try:
        frame = pd.DataFrame(values)
    except (TypeError, ValueError) as error:
        raise FewmarkError(f"{name} should have one value per sample: {error}") from None
    if list(frame.columns) == list(range(frame.shape[1])):
        return frame.set_axis(
            [name] if frame.shape[1] == 1 else [f"{name}{i}" for i in frame.columns], axis=1
        )
    return frame.rename(columns=str)


class _Rows:
    """Puts per-sample arguments in the order of the first table."""

    def __init__(self, table: Table, is_indexed: bool) -> None:
        if table.samples.has_duplicates:
            raise FewmarkError(
                f"Samples named twice in X: {listed(table.samples[table.samples.duplicated()].unique())}"
            )
        self.table, self.is_indexed = table, is_indexed

    def frame(self, values: Any, name: str) -> pd.DataFrame:
        frame = as_frame(values, name)
        parts = values.values() if isinstance(values, Mapping) else [values]
        is_indexed = any(isinstance(part, pd.Series | pd.DataFrame) for part in parts)
        return frame.iloc[self._positions(frame.index, is_indexed, name)].set_axis(self.table.samples)

    def column(self, values: Any, name: str) -> pd.Series:
        frame = self.frame(values, name)
        if frame.shape[1] != 1:
            raise FewmarkError(f"{name} should be one column; got {frame.shape[1]}")
        return frame.iloc[:, 0]

    def other_table(self, data: Any, name: str) -> Table:
        table = as_table(data)
        matched = table.take_rows(self._positions(table.samples, has_ids(data), f"The table {name!r}"))
        return replace(matched, samples=self.table.samples)

    def _positions(self, index: pd.Index, is_indexed: bool, name: str) -> Any:
        samples = self.table.samples
        rows = (
            matching_rows(index, samples, name) if is_indexed and self.is_indexed else np.arange(len(index))
        )
        if len(rows) != len(samples):
            raise FewmarkError(f"{name} has {len(rows)} rows, but X has {len(samples)} samples")
        return rows
