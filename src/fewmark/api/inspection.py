"""How files were understood, and what looks wrong in them."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from fewmark.cohort.cohort import Cohort
from fewmark.cohort.copies import identical_rows
from fewmark.cohort.files import Paths, read_study
from fewmark.cohort.orientation import GUESSED
from fewmark.cohort.scale import Scale
from fewmark.cohort.study import Assay
from fewmark.cohort.table import Table
from fewmark.cohort.units import ACTIONS, row_totals
from fewmark.errors import FewmarkError, listed
from fewmark.metrics.univariate import varies
from fewmark.outcomes.binary import Binary
from fewmark.outcomes.binary.disguise import disguise_warnings
from fewmark.outcomes.binary.reading import binary_cohorts
from fewmark.settings import Settings
from fewmark.settings.signature import Normalize


@dataclass(frozen=True)
class Inspection:
    facts: dict[str, list[str]]  # under a heading for each table, and one for the samples
    warnings: list[str]


def inspect_files(paths: Paths, settings: Settings) -> Inspection:
    """Summarise the files as a run would read them. Labels are optional, and unusable ones are explained."""
    study = read_study(paths, settings.inputs)
    cohorts: list[Cohort[Binary]] = []
    refusals = []
    if study.roles.label or settings.inputs.samples:
        try:
            cohorts = binary_cohorts(study, settings.inputs)
        except FewmarkError as error:
            refusals.append(str(error))
    facts, warnings = {}, []
    for place, assay in enumerate(study.assays):
        cohort = cohorts[place] if cohorts else None
        heading, facts_of_table, found = _of_table(assay, cohort, settings.signature.normalize)
        facts[heading] = facts_of_table
        warnings += found
    facts["Samples"] = ["No labels were found."]
    if cohorts:
        facts["Samples"] = [note for note in cohorts[0].notes if note not in study.assays[0].notes]
        if cohorts[0].design.groups is None:
            facts["Samples"].append("Each sample is taken as its own subject.")
    facts["Samples"].append(f"Annotations: {listed(study.annotations, 30) or 'none'}.")
    warnings += [f"{len(ids)} samples are {reason}: {listed(ids)}." for reason, ids in study.left_out.items()]
    return Inspection(facts, warnings + refusals)


def _of_table(
    assay: Assay, cohort: Cohort[Binary] | None, normalize: Normalize
) -> tuple[str, list[str], list[str]]:
    """Its heading, its facts and its warnings."""
    scale = Scale.learn(assay.table, normalize, assay.holds)
    markers = scale.markers(assay.table)
    heading = f"{assay.name} ({assay.sources[0].format}): {len(markers)} samples, {markers.shape[1]} features"
    facts = [*assay.notes, ACTIONS[scale.unit], f"{np.isnan(markers.stored).sum()} values are missing."]
    warnings = [note for note in assay.notes if GUESSED in note]
    warnings += _odd_values(markers)
    if copies := sorted(" = ".join(sorted(markers.samples[rows])) for rows in identical_rows(assay.table)):
        warnings.append(f"Samples with identical values: {listed(copies)}.")
    if cohort:
        warnings += disguise_warnings(scale.markers(cohort.labelled), cohort.design.outcome.is_case)
    if not scale.is_abundance and (total := _common_total(assay.table)):
        warnings.append(
            f"Every sample adds up to about {total:.3g}. The values are not rescaled; "
            "--normalize total would divide them by that."
        )
    return heading, facts, warnings


def _odd_values(table: Table) -> Iterator[str]:
    gaps = np.concatenate([np.isnan(values).sum(axis=0) for values in table.blocks()])
    if gaps.any():
        yield f"{gaps.sum()} values are missing, in {listed(sorted(table.features[gaps > 0]))}."
    constant = table.features[~np.concatenate([varies(values) for values in table.blocks()])]
    if len(constant):
        yield f"{len(constant)} features never vary: {listed(sorted(constant), 3)}."
    empty = table.samples[abs(table.zero_filled()).sum(axis=1) == 0]
    if len(empty):
        yield f"Samples with only zeros or gaps: {listed(sorted(empty))}."


def _common_total(table: Table) -> float | None:
    totals = row_totals(table)
    totals = totals[totals != 0]
    if len(totals) < 3 or table.shape[1] < 2 or (table.stored < 0).any():
        return None
    middle = float(np.median(totals))
    return middle if np.allclose(totals, middle, rtol=0.005, atol=0) else None
