"""Which annotation columns are the label, the subject, the split and the healthy group, and what they say."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fewmark.cohort import names
from fewmark.cohort.labels import KREVIEW_HEALTHY, label_key
from fewmark.errors import FewmarkError, listed
from fewmark.settings.inputs import InputSettings

_SPLIT_WORDS = {
    **dict.fromkeys(("train", "training", "discovery", "development"), "train"),
    **dict.fromkeys(("test", "testing", "holdout", "heldout"), "test"),
    **dict.fromkeys(("exclude", "excluded"), "exclude"),
}
_YES, _NO = {"1", "true", "yes", "y", "t", "healthy"}, {"0", "false", "no", "n", "f", ""}


@dataclass(frozen=True, kw_only=True)
class Roles:
    """Names of annotation columns."""

    label: str | None
    subject: str | None
    split: str | None
    healthy: str | None
    healthy_value: str | None
    cancer_type: str | None
    assay: str | None
    leave_out: str | None
    subgroups: tuple[str, ...]
    covariates: tuple[str, ...]


def named_columns(settings: InputSettings) -> list[str]:
    """Every column that the user gave a role."""
    single = (settings.label, settings.subject, settings.split, settings.leave_out, _healthy(settings)[0])
    return [*filter(None, single), *settings.subgroup, *_covariates(settings)]


def find_label(columns: Any, settings: InputSettings) -> str | None:
    if settings.label:
        return _column(settings.label, columns, "--label")
    return next(iter(names.named_like(columns, names.LABELS)), None)


def find_subject(annotations: pd.DataFrame, settings: InputSettings) -> str | None:
    """The column that was named, or else the first with a usual name in which a subject repeats."""
    if settings.subject:
        return _column(settings.subject, annotations.columns, "--subject")
    usual = names.named_like(_not_ignored(annotations, settings), names.SUBJECTS)
    return next((name for name in usual if annotations[name].dropna().duplicated().any()), None)


def find_roles(annotations: pd.DataFrame, settings: InputSettings, label: str | None) -> Roles:
    def chosen(given: str | None, option: str, usual: tuple[str, ...] = ()) -> str | None:
        if given:
            return _column(given, annotations.columns, option)
        found = names.named_like(_not_ignored(annotations, settings), usual)
        return next((name for name in found if name != label and annotations[name].notna().any()), None)

    healthy, healthy_value = _healthy(settings)
    roles = Roles(
        label=label,
        subject=find_subject(annotations, settings),
        split=chosen(settings.split, "--split", names.SPLITS),
        healthy=chosen(healthy, "--healthy", names.HEALTHY),
        healthy_value=healthy_value,
        cancer_type=chosen(None, "", names.CANCER_TYPES),
        assay=chosen(None, "", names.ASSAYS),
        leave_out=chosen(settings.leave_out, "--leave-out"),
        subgroups=tuple({_column(name, annotations.columns, "--subgroup"): 0 for name in settings.subgroup}),
        covariates=tuple(
            {_column(name, annotations.columns, "--covariates"): 0 for name in _covariates(settings)}
        ),
    )
    if label and label in (roles.subject, roles.split, roles.leave_out, *roles.covariates):
        raise FewmarkError(
            f"{label!r} is the label, so it cannot be a subject, split, study or covariate too"
        )
    return roles


def subjects_of(annotations: pd.DataFrame, column: str | None) -> NDArray[np.object_] | None:
    """Each sample's subject, or None if none repeats. A blank cell is a subject of its own."""
    if column is None or not annotations[column].dropna().duplicated().any():
        return None
    cells = annotations[column].items()
    return np.array([f"(sample {sample})" if pd.isna(cell) else cell for sample, cell in cells], dtype=object)


def sides_of(cells: pd.Series) -> pd.Series:
    """train, test or exclude for each sample; None for a blank."""
    keys = [names.key(label_key(cell)) for cell in cells]
    words = _SPLIT_WORDS | {"": None}
    if "test" not in {words.get(key) for key in keys}:
        words["validation"] = "test"
    if unknown := sorted({cell for cell, key in zip(cells, keys, strict=True) if key not in words}):
        raise FewmarkError(
            f"Column {cells.name!r} should hold train, test or exclude; it has {listed(unknown)}. "
            f"If it is no split, leave it out with --ignore"
        )
    return pd.Series([words[key] for key in keys], index=cells.index, dtype=object)


def healthy_of(annotations: pd.DataFrame, roles: Roles, *, was_asked: bool) -> NDArray[np.bool_] | None:
    """Who is healthy. A column that was only found by its name is passed over if it is not yes or no."""
    keys = annotations[roles.healthy or roles.label].map(label_key)
    if roles.healthy is None or roles.healthy_value is not None:
        wanted = {label_key(roles.healthy_value or KREVIEW_HEALTHY)}
    else:
        wanted = _YES if keys.isin(_YES | _NO).all() else {"healthy", KREVIEW_HEALTHY}
    is_healthy = keys.isin(wanted).to_numpy(dtype=bool)
    if was_asked and not is_healthy.any():
        found = listed(sorted(annotations[roles.healthy].dropna().unique()))
        raise FewmarkError(f"--healthy matches no sample; write COL=VALUE. {roles.healthy!r} has {found}")
    return is_healthy if is_healthy.any() else None


def _column(name: str, columns: Any, option: str) -> str:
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


def _covariates(settings: InputSettings) -> list[str]:
    return [name for given in settings.covariates for name in given.split(",") if name.strip()]
