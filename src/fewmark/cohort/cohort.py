"""The validated cohort that every fit and evaluation starts from, and the one function that builds it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Generic, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fewmark.cohort.clinical import Clinical, clinical_features, clinical_table
from fewmark.cohort.columns import with_numbers
from fewmark.cohort.copies import copies_in
from fewmark.cohort.design import Design, Known, design_of
from fewmark.cohort.roles import Roles, sides_of, subjects_of
from fewmark.cohort.splits import Strata
from fewmark.cohort.study import Assay, Study
from fewmark.cohort.subjects import find_repeats
from fewmark.cohort.table import Table
from fewmark.cohort.units import empty_samples
from fewmark.errors import FewmarkError, about, listed
from fewmark.metrics.estimate import Flags, Positions


class Reading(NamedTuple, Generic[Known]):
    """What an outcome makes of the annotations. `outcome` covers the rows that are labelled."""

    is_labelled: Flags
    outcome: Known
    notes: list[str]


@dataclass(frozen=True, kw_only=True)
class Cohort(Assay, Generic[Known]):
    """`table` holds the labelled rows by id, then the unlabelled, which are scored but never trained on.

    `design`, `is_test` and `annotations` cover the labelled rows.
    """

    design: Design[Known]
    n_copies: int  # rows that repeat an earlier one
    is_test: Flags | None  # a split that the user gave
    annotations: pd.DataFrame  # by row number; without ids, label, subject and split
    roles: Roles
    clinical: Mapping[str, Clinical]
    clinical_values: Table  # of every row
    listing: Positions  # the rows in the order in which results list them
    left_out: dict[str, tuple[str, ...]]  # reason: sample ids

    @property
    def labelled(self) -> Table:
        return self.table.take_rows(slice(len(self.design)))

    @property
    def n_gaps(self) -> int:
        return self.labelled.count(np.isnan)


def build_cohorts(
    study: Study, read_outcome: Callable[[pd.DataFrame, Roles], Reading[Known]], *, are_scores: bool = False
) -> list[Cohort[Known]]:
    """One cohort for each table, all with the same rows.

    Rows and features are sorted here, so that the order they came in cannot change a result. Scores made
    elsewhere keep their order, and equal ones are no copies.
    """
    roles = study.roles
    kept = study.annotations
    left_out = dict(study.left_out)
    with about(study.place):
        sides = sides_of(kept, roles)
        is_excluded = (sides == "exclude").to_numpy()
        if is_excluded.any():
            left_out["marked exclude in the split"] = tuple(kept.index[is_excluded])
        kept = kept[~is_excluded].sort_index()
        is_empty = np.zeros(len(kept), dtype=bool)
        if roles.label and not are_scores:
            empty = [sample for assay in study.assays for sample in empty_samples(assay.table, assay.holds)]
            is_empty = kept.index.isin(empty) & kept[roles.label].notna().to_numpy()
            kept[roles.label] = kept[roles.label].astype(object).mask(is_empty)
        is_labelled, outcome, notes = read_outcome(kept, roles)
        if is_empty.any():
            notes.append(f"{is_empty.sum()} samples have no values, so their labels count as blank.")
        labelled = kept[is_labelled]
        ids = labelled.index.append(kept.index[~is_labelled])
        tables = [_ordered(assay.table, ids, are_scores) for assay in study.assays]
        compared = [] if are_scores else [table.take_rows(slice(len(labelled))) for table in tables]
        subjects = subjects_of(labelled, roles.subject)
        if repeats := find_repeats(labelled, roles, compared):
            subjects = repeats.subjects
            described = tuple(name for name in roles.described if name != repeats.column)
            roles = replace(roles, subject=repeats.column, described=described)
            tables = [table.without([repeats.column or ""]) for table in tables]
            notes.append(repeats.note)
        copies = [rows for table in compared for rows in copies_in(table, subjects)]
        design = design_of(outcome, subjects, copies).adjusted(labelled[list(roles.adjust)])
        sets = subjects_of(labelled, roles.matched)
        if roles.matched:
            design = design.matched(sets)
        clinical_columns = kept.loc[ids, list(roles.clinical)]
        clinical = clinical_features(clinical_columns, outcome.strata)
        is_test = None
        if roles.split:
            is_test = _test_rows(
                sides[labelled.index], outcome.strata, subjects, repeats.note if repeats else ""
            )
            _test_rows(sides[labelled.index], outcome.strata, sets, "A matched set counts as a subject.")
            design = design.with_codes_found(~is_test)
    given = ids.get_indexer(study.annotations.index[~is_excluded])
    notes += _design_notes(roles, subjects, is_test)
    notes += _comparison_notes(roles, design)
    notes += [f"{len(samples)} samples are left out: {reason}." for reason, samples in left_out.items()]
    return [
        Cohort(
            **vars(replace(assay, table=table, notes=(*assay.notes, *notes))),
            design=design,
            clinical=clinical,
            clinical_values=clinical_table(clinical_columns, clinical),
            n_copies=len({row for rows in copies for row in rows[1:]}),
            is_test=is_test,
            annotations=with_numbers(labelled[list(roles.described)]).reset_index(drop=True),
            roles=roles,
            listing=given[np.argsort(given >= len(labelled), kind="stable")],
            left_out=left_out,
        )
        for assay, table in zip(study.assays, tables, strict=True)
    ]


def _ordered(table: Table, ids: pd.Index, are_scores: bool) -> Table:
    table = table.take_rows(table.samples.get_indexer(ids))
    if not are_scores:
        table = table.in_name_order()
    return table.tidied()


def _test_rows(
    sides: pd.Series, strata: Strata, subjects: NDArray[np.object_] | None, how_found: str
) -> Flags:
    if sides.isna().any():
        raise FewmarkError(
            f"The split is blank for {listed(sides.index[sides.isna()])}; write train, test or exclude"
        )
    is_test = (sides == "test").to_numpy(dtype=bool)
    if subjects is not None and (divided := sorted({*subjects[is_test]} & {*subjects[~is_test]})):
        raise FewmarkError(
            f"The split puts {len(divided)} subjects in both training and test: {listed(divided)}. "
            f"Keep each subject on one side. {how_found}".rstrip(". ")
        )
    for code, name in enumerate(strata.names):
        if code not in strata.codes[~is_test]:
            raise FewmarkError(f"The split leaves no training sample of the {name} class")
    return is_test


def _design_notes(roles: Roles, subjects: NDArray[np.object_] | None, is_test: Flags | None) -> list[str]:
    notes = []
    if subjects is not None:
        count = len(set(subjects))
        source = repr(roles.subject) if roles.subject else "That"
        notes.append(f"{source} gives {count} subjects; each is kept on one side of every split.")
    if is_test is not None and is_test.any():
        sizes = f"{is_test.sum()} test and {(~is_test).sum()} training samples"
        notes.append(f"{roles.split!r} gives the holdout: {sizes}.")
    elif is_test is not None:
        notes.append(f"{roles.split!r} marks no labelled sample as test, so there is no holdout.")
    kinds = {"cancer type": roles.cancer_type, "assay": roles.assay}
    return notes + [f"{column!r} gives the {kind}." for kind, column in kinds.items() if column]


def _comparison_notes(roles: Roles, design: Design[Known]) -> list[str]:
    notes = []
    if roles.clinical:
        notes.append(f"These may enter the rule, in their own units: {listed(roles.clinical, 20)}.")
    if roles.adjust:
        notes.append(f"The analysis is adjusted for {listed(roles.adjust, 20)}.")
    if design.adjustment and design.adjustment.quantities:
        notes.append(
            f"Taken as quantities: {listed(design.adjustment.quantities, 20)}. If they are only codes, "
            "put a letter before each."
        )
    if design.sets is not None:
        notes.append(
            f"{roles.matched!r} gives {design.sets.max() + 1} matched sets, compared within themselves."
        )
    return notes
