"""How files were understood, and what looks wrong in them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from fewmark.cohort.actions import actions_on
from fewmark.cohort.cohort import Cohort
from fewmark.cohort.copies import copies_in, identical_rows
from fewmark.cohort.files import Paths, read_study
from fewmark.cohort.orientation import GUESSED
from fewmark.cohort.plan import Plan
from fewmark.cohort.scale import Scale
from fewmark.cohort.study import Assay
from fewmark.cohort.table import Table
from fewmark.cohort.units import has_no_values, row_totals
from fewmark.cohort.unsettled import settled_scale
from fewmark.errors import FewmarkError, listed
from fewmark.metrics.univariate import varies
from fewmark.outcomes.binary import Binary
from fewmark.outcomes.binary.disguise import disguise_warnings
from fewmark.outcomes.protocols import Outcome
from fewmark.outcomes.reading import cohorts_of
from fewmark.settings import Settings

_MOST_FEATURES_BY_FOLD = 500
_FEWEST_FOR_A_RANGE = 10


@dataclass(frozen=True)
class Inspection:
    facts: dict[str, list[str]]  # under a heading for each table, and one for the samples
    warnings: list[str]


def inspect_files(paths: Paths, settings: Settings) -> Inspection:
    """Summarise the files as a run would read them. What a run would refuse is among the warnings."""
    study = read_study(paths, settings.inputs)
    cohorts: Sequence[Cohort[Outcome]] = []
    plan = None
    of_design = []
    try:
        linked, two_class = cohorts_of(study, settings.inputs)
        cohorts = [linked] if linked else two_class
        # Without labels these imports are spared.
        from fewmark.evaluation.analyses.cautions import of_confounders, of_matching, of_measurement
        from fewmark.evaluation.analyses.confounders import confounders, measurement_links
        from fewmark.evaluation.analyses.linked_cautions import of_cohort
        from fewmark.evaluation.features import checked_plan

        if linked:
            of_design += [caution.text for caution in of_cohort(linked)]
        else:
            of_design += [caution.text for caution in of_confounders(confounders(two_class[0]))]
            of_design += [caution.text for caution in of_matching(two_class[0])]
        for cohort in two_class:
            of_design += [caution.text for caution in of_measurement(measurement_links(cohort))]
        plan = checked_plan(cohorts[0], settings)
    except FewmarkError as error:
        of_design.append(str(error))
    facts, warnings = {}, []
    for place, assay in enumerate(study.assays):
        try:
            heading, facts_of_table, found = _of_table(
                assay, cohorts[place] if cohorts else None, plan, settings
            )
        except FewmarkError as error:
            heading, facts_of_table, found = assay.name, list(assay.notes), [str(error)]
        facts[heading] = facts_of_table
        warnings += found
    facts["Samples"] = ["No usable labels were found." if study.roles.label else "No labels were found."]
    if cohorts:
        facts["Samples"] = [note for note in cohorts[0].notes if note not in study.assays[0].notes]
        if cohorts[0].design.groups is None:
            facts["Samples"].append("Each sample is taken as its own subject.")
    if plan:
        facts["Samples"].append(_holdout(plan))
    facts["Samples"].append(f"Annotations: {listed(study.annotations, 30) or 'none'}.")
    warnings += [f"{len(ids)} samples are {reason}: {listed(ids)}." for reason, ids in study.left_out.items()]
    return Inspection(facts, warnings + of_design)


def _holdout(plan: Plan[Outcome]) -> str:
    outcome = plan.design.outcome
    if not isinstance(outcome, Binary):
        return f"A run would hold out {len(plan.holdout)} samples."
    is_case = outcome.is_case[plan.holdout]
    return f"A run would hold out {is_case.sum()} cases and {(~is_case).sum()} controls."


def _of_table(
    assay: Assay, cohort: Cohort[Outcome] | None, plan: Plan[Outcome] | None, settings: Settings
) -> tuple[str, list[str], list[str]]:
    """Its heading, its facts and its warnings."""
    table = cohort.table if cohort else assay.table
    rows = plan.development if plan else np.arange(len(cohort.design) if cohort else len(table))
    asked = settings.signature
    development = table.take_rows(rows)
    if cohort:
        strata = cohort.design.take(rows).outcome.strata
        scale = settled_scale(development, strata, asked.normalize, asked.missing, assay.holds)
    else:
        scale = Scale.learn(development, asked.normalize, assay.holds, missing=asked.missing)
    markers = scale.markers(table)
    if not markers.shape[1]:
        raise FewmarkError("The table holds no feature that could be a marker")
    heading = f"{assay.name} ({assay.sources[0].format}): {len(markers)} samples, {markers.shape[1]} features"
    facts = [*assay.notes, *actions_on(table, scale)]
    warnings = [note for note in assay.notes if GUESSED in note]
    warnings += _odd_values(table.select(markers.features).with_gaps_for(scale.codes))
    identical = identical_rows(table)
    near = [rows for rows in copies_in(table) if rows not in identical]
    if cohort and not cohort.n_copies:
        near = []  # they share a subject
    for kind, sets in (("identical", identical), ("nearly identical", near)):
        if copies := sorted(" = ".join(sorted(table.samples[rows])) for rows in sets):
            warnings.append(f"Samples with {kind} values: {listed(copies)}.")
    if cohort and isinstance(cohort.design.outcome, Binary):
        is_case = cohort.design.outcome.is_case
        of_all = disguise_warnings(markers.take_rows(slice(len(is_case))), is_case)
        warnings += disguise_warnings(markers.take_rows(rows), is_case[rows]) or of_all
    elif cohort:
        from fewmark.evaluation.analyses.linked_cautions import of_features

        warnings += [
            caution.text for caution in of_features(markers.take_rows(rows), cohort.design.take(rows))
        ]
    if plan and (far := _far_samples(table, scale, plan)):
        warnings.append(
            f"Samples that may get no call, as a value is far outside the training range: {listed(far)}."
        )
    if not scale.is_abundance and (total := _common_total(assay.table.without(scale.not_features))):
        warnings.append(
            f"Every sample adds up to about {total:.3g}. The values are not rescaled; "
            "--normalize total would divide them by that."
        )
    return heading, facts, warnings


def _far_samples(table: Table, scale: Scale, plan: Plan[Outcome]) -> list[str]:
    """As a model of every feature would find them. In a wide table the folds would take too long."""
    if scale.is_abundance:
        return []
    splits = [plan.final_split]
    if table.shape[1] <= _MOST_FEATURES_BY_FOLD:
        splits += plan.splits
    far = set()
    for split in splits:
        if len(split.test) and len(split.train) >= _FEWEST_FOR_A_RANGE:
            judged = scale.markers(table.take_rows(split.test))
            doubts = scale.with_all_profiles(table.take_rows(split.train)).doubts(judged)
            far |= set(judged.samples[doubts != ""]) - set(judged.empty)
    return sorted(far)


def _odd_values(table: Table) -> Iterator[str]:
    gaps = np.concatenate([np.isnan(values).sum(axis=0) for values in table.blocks()])
    if gaps.any():
        yield f"{gaps.sum()} values are missing, in {listed(sorted(table.features[gaps > 0]))}."
    constant = table.features[~np.concatenate([varies(values) for values in table.blocks()])]
    if len(constant):
        yield f"Features that never vary ({len(constant)}): {listed(sorted(constant), 3)}."
    empty = table.samples[has_no_values(table, zeros_too=True)]
    if len(empty):
        yield f"Samples with only zeros or gaps: {listed(sorted(empty))}."


def _common_total(table: Table) -> float | None:
    totals = row_totals(table)
    totals = totals[totals != 0]
    if len(totals) < 3 or table.shape[1] < 2 or table.has_negatives:
        return None
    middle = float(np.median(totals))
    return middle if np.allclose(totals, middle, rtol=0.005, atol=0) else None
