"""Finding subjects by the values: a column of many small groups whose samples resemble each other."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fewmark.cohort import names
from fewmark.cohort.bookkeeping import is_clinical, is_setting
from fewmark.cohort.likeness import Directions, directions, neighbours, telling_columns
from fewmark.cohort.roles import Roles, subjects_of
from fewmark.cohort.table import Table
from fewmark.metrics.estimate import Positions

_FEWEST_GROUPS = 6
_QUERIES = 300
_WINDOW = 0.02  # the chance that a stranger is as near as a mate must be
_LEAST_SHARE = 0.1
_MOST_PARTS = 6
_MOST_SAMPLES = 20
_MOST_COMPARED = 3000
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
    if best or roles.is_subject_named or subjects_of(annotations, roles.subject) is not None:
        return best
    for table in tables:
        if (found := _closed_groups(table)) and not _is_explained(table, annotations):
            return found
    return None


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
    # Ids that should name the subject, but hold the visit too, never repeat.
    for name in names.named_like(annotations, names.SUBJECTS):
        yield from _by_parts(annotations[name], f"values of {name!r}")
    spent = {roles.leave_out, roles.cancer_type, roles.assay, *roles.subgroups, *roles.covariates}
    spent |= {*roles.clinical, *roles.adjust}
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
    yield from _by_parts(annotations.index.to_series(), "ids")


def _by_parts(ids: pd.Series, title: str) -> Iterator[FoundSubjects]:
    """The subject may be any one part of an id, as in V2_P01, or its first few, as in B_07_T1_S93."""
    parts = [re.split(r"[\W_]+", names.spelling(name)) for name in ids]
    n_parts = min(max(map(len, parts), default=0), _MOST_PARTS)
    if n_parts < 2:
        return
    spans = {f"part {at + 1}": slice(at, at + 1) for at in range(n_parts)}
    spans |= {f"first {count} parts": slice(count) for count in range(2, n_parts)}
    for place, span in spans.items():
        shared = pd.DataFrame({"shared": ["_".join(one[span]) for one in parts]}, ids.index)
        subjects = subjects_of(shared, "shared")
        # A part that many ids share names their study, whose samples are alike too.
        if subjects is not None and pd.Series(subjects).value_counts().max() <= _MOST_SAMPLES:
            note = (
                f"Samples whose {title} share their {place} are alike, and are taken as one subject. "
                "If they are not, name the subject with --subject."
            )
            yield FoundSubjects(None, subjects, note)


def _closed_groups(table: Table) -> FoundSubjects | None:
    """Where nothing names the subject: sets of three or more samples that are each other's nearest.

    Pairs do not count, as half of any cohort is in such a pair by chance.
    """
    some = telling_columns(table)
    if some.shape[1] < 20 or not 3 * _FEWEST_GROUPS <= len(some) <= _MOST_COMPARED:
        return None
    nearest, _ = neighbours(directions(some))
    circles = np.column_stack([np.arange(len(some)), nearest])
    groups = np.arange(len(some))
    for size in range(3, min(circles.shape[1], len(some) // _FEWEST_GROUPS) + 1):
        members = np.sort(circles[:, :size], axis=1)
        is_closed = (members[members] == members[:, None]).all(axis=(1, 2))
        groups[is_closed] = members[is_closed, 0]
    sizes = np.bincount(groups)
    if (sizes > 1).sum() < _FEWEST_GROUPS or sizes[sizes > 1].sum() < 0.6 * len(some):
        return None
    note = (
        "Most samples fall into small groups that are far more alike than the rest, and each is taken as "
        "one subject. If they are not, name the subject with --subject."
    )
    return FoundSubjects(None, table.samples.to_numpy(dtype=object)[groups], note)


def _is_explained(table: Table, annotations: pd.DataFrame) -> bool:
    """Whether the groups are those of a column that is no subject: a batch, or one that the user ignores."""
    rows = directions(telling_columns(table))
    for name in annotations:
        groups = subjects_of(annotations, name)
        if groups is None or not _are_small_groups(groups):
            continue
        if _evidence(rows, pd.factorize(groups)[0], np.arange(len(rows))):
            return True
    return False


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
