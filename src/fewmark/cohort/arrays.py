"""A study from tables and columns in memory."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from fewmark.cohort import names
from fewmark.cohort.given import as_table, has_ids, matching_rows
from fewmark.cohort.origin import origin_of
from fewmark.cohort.roles import find_roles, unused_name
from fewmark.cohort.study import Assay, Study
from fewmark.cohort.table import Table, TableLike, require_distinct
from fewmark.errors import FewmarkError, listed
from fewmark.metrics.estimate import Positions
from fewmark.settings.inputs import InputSettings

Columns: TypeAlias = ArrayLike | pd.DataFrame | Mapping[str, ArrayLike]  # one value or row per sample


def study_of(
    tables: Mapping[str, TableLike],
    columns: Mapping[str, Columns | None],
    is_indexed: bool | None = None,
    *,
    is_number: bool = False,
) -> Study:
    """`columns` are the arguments of `evaluate`. They are matched to the first table, by id if it has ids.

    With the column `event`, `y` is the time.
    """
    if not tables:
        raise FewmarkError("There is no feature table to evaluate")
    origins = {name: origin_of(table) for name, table in tables.items()}
    columns = dict(columns)
    for argument in ("clinical", "adjust", "covariates"):
        for name, origin in origins.items():
            rest, columns[argument] = taken_out(origin.whole, columns.get(argument))
            origins[name] = origin._replace(whole=rest)
        columns[argument] = taken_out(columns.get("annotations"), columns[argument])[1]
    first = next(iter(origins.values())).whole
    rows = SampleOrder(as_table(first), has_ids(first) if is_indexed is None else is_indexed)
    require_distinct(rows.table.samples, "Samples named twice in X")
    assays = [
        Assay(
            name=str(name), table=rows.table if table is first else rows.other_table(table, name), holds=holds
        )
        for name, (table, holds) in origins.items()
    ]
    frames = {name: rows.frame(values, name) for name, values in columns.items() if values is not None}
    annotations: dict[str, pd.Series] = {}
    for argument in ("annotations", "subgroups", "covariates", "clinical", "adjust", "leave_out"):
        annotations |= dict(frames.get(argument, {}).items())
    # The arguments say which is the split and who is healthy; no annotation is taken for those by its name.
    ignored = names.named_like(annotations, (*names.SPLITS, *names.HEALTHY))
    added = {}
    for argument in ("y", "event", "groups", "matched", "split", "healthy"):
        if argument in frames:
            added[argument] = unused_name(argument, annotations)
            annotations[added[argument]] = _in_words(_only_column(frames[argument], argument), argument)
    settings = InputSettings(
        value=added.get("y") if is_number else None,
        time=added.get("y") if "event" in added else None,
        event=added.get("event"),
        subject=added.get("groups"),
        split=added.get("split"),
        healthy=added.get("healthy"),
        leave_out=_only_column(frames["leave_out"], "leave_out").name if "leave_out" in frames else None,
        subgroup=tuple(frames.get("subgroups", ())),
        covariates=tuple(frames.get("covariates", ())),
        clinical=tuple(frames.get("clinical", ())),
        adjust=tuple(frames.get("adjust", ())),
        matched=added.get("matched"),
        ignore=tuple(ignored),
    )
    frame = pd.DataFrame(annotations, index=rows.table.samples)
    return Study(assays=assays, annotations=frame, roles=find_roles(frame, settings, added.get("y")))


def taken_out(table: TableLike, columns: Any) -> tuple[TableLike, Columns | None]:
    """Where `columns` are names of a frame's columns: the frame without them, and those columns."""
    wanted = [columns] if isinstance(columns, str) else columns
    if not isinstance(table, pd.DataFrame) or not isinstance(wanted, list | tuple):
        return table, columns
    if not all(isinstance(name, str) for name in wanted) or len(wanted) == len(table):
        return table, columns
    if all(name in table for name in wanted):
        return table.drop(columns=list(wanted)), table[list(wanted)]
    return table, columns


def as_frame(values: Any, name: str) -> pd.DataFrame:
    """One column or several, with text for names."""
    if hasattr(values, "to_pandas"):
        values = values.to_pandas()
    try:
        frame = values if isinstance(values, pd.DataFrame) else pd.DataFrame(values)  # with its attrs
    except (TypeError, ValueError) as error:
        raise FewmarkError(f"{name} should have one value per sample: {error}") from None
    if list(frame.columns) == [0]:
        return frame.set_axis([name], axis=1)
    if list(frame.columns) == list(range(frame.shape[1])):
        return frame.add_prefix(name)
    return frame.rename(columns=str)


def _only_column(frame: pd.DataFrame, name: str) -> pd.Series:
    if frame.shape[1] != 1:
        raise FewmarkError(f"{name} should be one column; got {frame.shape[1]}")
    return frame.iloc[:, 0]


def _in_words(column: pd.Series, argument: str) -> pd.Series:
    """A split or a healthy group of True and False, as a file would give it."""
    is_flag = column.astype(object).isin([0, 1, False, True])
    if argument == "split" and is_flag.all():
        return column.astype(bool).map({True: "test", False: "train"})
    if argument == "healthy" and len(wrong := column[~is_flag].dropna().unique()):
        raise FewmarkError(f"healthy should be True or False for each sample; got {listed(wrong)}")
    return column


class SampleOrder:
    """Puts per-sample arguments in the order of the first table."""

    def __init__(self, table: Table, is_indexed: bool) -> None:
        self.table = table
        self.is_indexed = is_indexed

    def frame(self, values: Columns, name: str) -> pd.DataFrame:
        wanted = [values] if isinstance(values, str) else values
        if (
            isinstance(wanted, list)
            and len(wanted) != len(self.table)
            and all(isinstance(one, str) for one in wanted)
        ):
            raise FewmarkError(
                f"{name} should have one value per sample, or name columns of X; got {listed(wanted)}"
            )
        frame = as_frame(values, name)
        parts = values.values() if isinstance(values, Mapping) else [values]
        is_indexed = any(isinstance(part, pd.Series | pd.DataFrame) for part in parts)
        return frame.iloc[self._positions(frame.index, is_indexed, name)].set_axis(self.table.samples)

    def other_table(self, data: TableLike, name: str) -> Table:
        table = as_table(data)
        matched = table.take_rows(self._positions(table.samples, has_ids(data), f"The table {name!r}"))
        return replace(matched, samples=self.table.samples)

    def _positions(self, index: pd.Index, is_indexed: bool, name: str) -> Positions:
        samples = self.table.samples
        rows = np.arange(len(index))
        if is_indexed and self.is_indexed:
            rows = matching_rows(index, samples, name)
        if len(rows) != len(samples):
            raise FewmarkError(f"{name} has {len(rows)} rows, but X has {len(samples)} samples")
        return rows
