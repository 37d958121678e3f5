"""Deciding whether a table has its features in rows or in columns."""

from collections.abc import Collection
from typing import NamedTuple

import pandas as pd

from fewmark.cohort import names
from fewmark.cohort.formats.descriptions import sign_of_features_in_rows
from fewmark.cohort.formats.sheet import OTHER_AXIS, Axis, Sheet
from fewmark.errors import FewmarkError, listed

GUESSED = "that is the longer axis and nothing else tells; --features-in settles it"


class Orientation(NamedTuple):
    features_in: Axis
    reason: str

    def __str__(self) -> str:
        return f"Features are in {self.features_in}, as {self.reason}."


def orient(
    sheet: Sheet,
    features_in: str,
    *,
    sample_ids: pd.Index | None = None,
    features: Collection[str] = (),
    label: str | None = None,
) -> Orientation:
    """Go by the option, the format, sample ids, known features, the label, the header, the longer axis."""
    if features_in not in ("auto", *OTHER_AXIS):
        raise FewmarkError(f"features_in should be 'auto', 'rows' or 'columns'; got {features_in!r}")
    if features_in != "auto":
        return Orientation("rows" if features_in == "rows" else "columns", "--features-in says so")
    if sheet.features_in:
        return Orientation(sheet.features_in, f"the format is {sheet.format}")
    if not sheet.has_ids:
        if not _has_label(sheet.columns, label) and (sign := sign_of_features_in_rows(sheet.columns)):
            raise FewmarkError(
                f"Its column {sign!r} describes features, but no column names them. Put their ids first, "
                "or give --features-in columns if each row is a sample"
            )
        return Orientation("columns", "the rows have no names")
    if sample_ids is not None and (axis := _axis_of(sheet, sample_ids, "Sample ids", of_samples=True)):
        return Orientation(OTHER_AXIS[axis], f"the sample ids are in {axis}")
    if axis := _axis_of(sheet, features, "The wanted features", of_samples=False):
        return Orientation(axis, "the wanted features are there")
    axes: dict[Axis, pd.Index] = {"columns": sheet.columns, "rows": sheet.rows}
    for axis, found in axes.items():
        if _has_label(found, label):
            return Orientation(axis, f"the label is one of the {axis}")
    if axis := _by_header(sheet):
        return Orientation(axis, f"the ids are headed {sheet.id_header!r}")
    if sign := sign_of_features_in_rows(sheet.columns):
        return Orientation("rows", f"the column {sign!r} describes features")
    return Orientation("rows" if len(sheet.rows) > len(sheet.columns) else "columns", GUESSED)


def _has_label(found: pd.Index, label: str | None) -> bool:
    return bool(names.find(label, found) if label else names.named_like(found, names.LABELS))


def _by_header(sheet: Sheet) -> Axis | None:
    header = names.key(sheet.id_header)
    if header in (*names.SAMPLE_IDS, *names.SUBJECTS):
        return "columns"
    return "rows" if header in names.FEATURE_IDS else None


def _axis_of(sheet: Sheet, wanted: Collection[str], what: str, *, of_samples: bool) -> Axis | None:
    """Where these names are. Numbered samples and numbered features may put them on both axes."""
    found: dict[Axis, pd.Series] = {
        "rows": pd.Series(sheet.rows.isin(wanted)),
        "columns": pd.Series(sheet.columns.isin(wanted)),
    }
    if not any(hits.any() for hits in found.values()):
        return None
    for axis, hits in found.items():
        if hits.sum() > 2 * found[OTHER_AXIS[axis]].sum() and not found[OTHER_AXIS[axis]].all():
            return axis
    if headed := _by_header(sheet):
        axis = OTHER_AXIS[headed] if of_samples else headed
        if not of_samples or found[axis].mean() >= found[OTHER_AXIS[axis]].mean():
            return axis
    both = sheet.rows.intersection(sheet.columns)
    example = f", such as {listed(both, 2)}," if len(both) else ""
    raise FewmarkError(
        f"{what}{example} are found in both the rows and the columns; "
        "say where the features are with --features-in rows or --features-in columns"
    )
