"""Finding subjects by the values: a column of many small groups whose samples resemble each other."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fewmark.cohort.bookkeeping import is_clinical, is_setting
from fewmark.cohort.likeness import Directions, directions, telling_columns
from fewmark.cohort.roles import Roles, subjects_of
from fewmark.cohort.table import Table
from fewmark.metrics.estimate import Positions

_FEWEST_GROUPS = 6
_QUERIES = 300
_WINDOW = 0.02  # the chance that a stranger is as near as a mate must be
_LEAST_SHARE = 0.1
_LAST_PART = re.compile(r"[\W_]+[^\W_]+$|(?<=\d)[^\W\d_]+\d*$")


class FoundSubjects(NamedTuple):
    """`column` is None where the subjects are read from the sample ids."""

    column: str | None
    subjects: NDArray[np.object_]
    note: str


def find_repeats(annotations: pd.DataFrame, roles: Roles, tables: Sequence[Table]) -> FoundSubjects | None:
    """The grouping that the values bear out best, if any does. The tables have the annotations' rows."""
    candidates = [one for one in _candidates(annotations, roles, tables) if _are_small_groups(one.subjects)]
    best, most = None, 0.0
    for table in tables if candidates else ():
        rows = directions(telling_columns(table.without([one.column for one in candidates if one.column])))
        for candidate in candidates:
            is_asked = np.ones(len(rows), dtype=bool)
            if roles.subject and candidate.column == roles.subject:
                is_asked = annotations[roles.subject].isna().to_numpy()
            evidence = _evidence(rows, pd.factorize(candidate.subjects)[0], np.flatnonzero(is_asked))
            if evidence > most:
                best, most = candidate, evidence
    return best


def _candidates(annotations: pd.DataFrame, roles: Roles, tables: Sequence[Table]) -> Iterator[FoundSubjects]:
    if roles.subject and annotations[roles.subject].isna().any():
        # Merged cells, once saved as text, name a subject on its first row only.
        subjects = subjects_of(annotations[[roles.subject]].ffill(), roles.subject)
        if subjects is not None:
            note = (
                f"A blank in {roles.subject!r} is read as the subject above it, as their samples are alike."
            )
            yield FoundSubjects(roles.subject, subjects, note)
    if roles.is_subject_named or subjects_of(annotations, roles.subject) is not None:
        return
    spent = {roles.leave_out, roles.cancer_type, roles.assay, *roles.subgroups, *roles.covariates}
    columns = annotations[[name for name in roles.described if name not in spent]]
    for frame in (columns, *map(_whole_number_columns, tables)):
        for name in frame.columns[~is_setting(frame.columns) & ~is_clinical(frame.columns)]:
            if frame[name].nunique() >= _FEWEST_GROUPS and (subjects := subjects_of(frame, name)) is not None:
                note = (
                    f"{name!r} is taken as the subject, as the samples that share a value of it are alike. "
                    "If it is not, name the subject with --subject, or leave it out with --ignore."
                )
                yield FoundSubjects(name, subjects, note)
    stems = pd.DataFrame({"stem": [_LAST_PART.sub("", name) or name for name in annotations.index]})
    if (subjects := subjects_of(stems, "stem")) is not None:
        note = (
            "Samples whose ids differ only in their last part are alike, and are taken as one subject. "
            "If they are not, name the subject with --subject."
        )
        yield FoundSubjects(None, subjects, note)


def _whole_number_columns(table: Table) -> pd.DataFrame:
    """A subject's number among measurements was read as a feature."""
    few = table.spaced_rows(30).dense()
    is_whole = (few == np.floor(few)).all(axis=0) & (np.count_nonzero(few, axis=0) > len(few) / 2)
    if is_whole.sum() > min(10, table.shape[1] / 4):
        is_whole[:] = False
    return table.take_columns(is_whole).to_frame()


def _are_small_groups(subjects: NDArray[np.object_]) -> bool:
    sizes = np.bincount(pd.factorize(subjects)[0])
    return bool((sizes > 1).sum() >= _FEWEST_GROUPS and sizes.max() <= len(subjects) / 5)


def _evidence(rows: Directions, groups: Positions, asked: Positions) -> float:
    """How surely a sample's nearest neighbours share its group, as a log likelihood ratio; 0 if in doubt."""
    n_mates = np.bincount(groups)[groups] - 1
    asked = asked[n_mates[asked] > 0]
    n_asked = len(asked)
    if not n_asked or rows.shape[1] < 3:
        return 0.0
    asked = np.random.default_rng(0).permutation(asked)[:_QUERIES]
    likeness = rows[asked] @ rows.T
    likeness[np.arange(len(asked)), asked] = -np.inf
    is_mate = groups[asked, None] == groups
    nearest_mate = np.where(is_mate, likeness, -np.inf).max(axis=1)
    n_nearer = ((likeness >= nearest_mate[:, None]) & ~is_mate).sum(axis=1)
    window = np.maximum(_WINDOW * len(rows) // n_mates[asked], 1)
    share = min(float(np.mean(n_nearer < window)), 0.999)
    chance = float(np.mean(window * n_mates[asked] / (len(rows) - 1)))
    if share < max(_LEAST_SHARE, 3 * chance):
        return 0.0
    divergence = share * np.log(share / chance) + (1 - share) * np.log((1 - share) / (1 - chance))
    # Two mates find each other, so only half of the samples count.
    return n_asked * divergence if len(asked) / 2 * divergence > 10 else 0.0
