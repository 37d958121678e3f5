"""What a reader should know about a run on several classes, a number or survival.

The checks of the data are those for two classes, made on each stratum against the rest.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import cast

import numpy as np

from fewmark.cohort.cohort import Cohort
from fewmark.cohort.design import Design
from fewmark.cohort.plan import Plan
from fewmark.cohort.table import Table
from fewmark.errors import listed
from fewmark.evaluation.analyses import cautions
from fewmark.evaluation.analyses.confounders import FLAGGED_P, confounders, measurement_links
from fewmark.evaluation.results.assessment import Assessment
from fewmark.evaluation.results.cohort import Caution
from fewmark.outcomes.binary import Binary
from fewmark.outcomes.protocols import Linked, Outcome


def of_features(table: Table, design: Design[Outcome]) -> Iterator[Caution]:
    for name, side in _sides(design).items():
        for caution in cautions.of_features(table, side.is_case):
            yield replace(caution, text=f"For {name} samples against the rest: {caution.text}")


def of_cohort(cohort: Cohort[Linked]) -> Iterator[Caution]:
    sides = _sides(cohort.design)
    strongest: dict[str, tuple[float, str]] = {}
    of_measurement: dict[str, Caution] = {}
    for name, side in sides.items():
        design = Design(side, cohort.design.subjects)
        two_class = replace(cast(Cohort[Binary], cohort), design=design)
        for one in confounders(two_class):
            if one.is_flagged and one.p_value * len(sides) < FLAGGED_P:
                strongest[one.column] = max(strongest.get(one.column, (0, "")), (one.auc, name))
        for caution in cautions.of_measurement(measurement_links(two_class)):
            text = f"For {name} samples against the rest: {caution.text}"
            of_measurement.setdefault(caution.kind, replace(caution, text=text))
    yield from of_measurement.values()
    if strongest:
        found = ", ".join(
            f"{column!r} (AUC {auc:.2f} for {name} samples)" for column, (auc, name) in strongest.items()
        )
        yield Caution(
            "confounder",
            f"The outcome can be predicted from the annotations alone: {found}. The models may be detecting "
            "such a column instead; --adjust shows how much is left beyond it.",
        )


def of_figures(found: Assessment, plan: Plan[Linked]) -> Iterator[Caution]:
    measure = found.measures[0]
    lead = found.lead
    about = f"{measure.title} of {lead.name}"
    first = next(iter(lead.stages.values()))
    plain = first.estimates[measure.key]
    if plain.value is None:
        return
    if plain.low is not None and measure.chance is not None and plain.low <= measure.chance:
        yield Caution("no_signal", f"{about} is not clearly above chance ({measure.chance:g}).", lead.name)
    # A correlation has twice the range of an AUC.
    clear_drop = cautions.CLEAR_DROP * (2 if measure.range == "correlation" else 1)
    adjusted = first.adjusted.value if first.adjusted else None
    if adjusted is not None and plain.value - adjusted > clear_drop:
        fall = f"from {plain.value:.2f} to {adjusted:.2f} among people alike in {listed(found.adjust)}"
        yield Caution("confounder", f"{about} falls {fall}. Report the adjusted figure.", lead.name)
    elsewhere = found.left_out_mean(lead.name)
    if elsewhere is not None and plain.value - elsewhere > clear_drop:
        fall = f"from {plain.value:.2f} in cross-validation to a mean of {elsewhere:.2f} on unseen studies"
        yield Caution(
            "study_drop", f"{about} falls {fall}. Expect the lower figure at a new site.", lead.name
        )
    held = lead.holdout.estimates[measure.key] if lead.holdout else None
    if held is None:
        yield Caution("no_holdout", "There is no holdout, so every figure comes from cross-validation.")
        return
    if held.high is not None and plain.value > held.high:
        fall = f"from {plain.value:.2f} in cross-validation to {held.value:.2f} on the holdout"
        yield Caution("drop", f"{about} falls {fall}.", lead.name)
    codes, names = plan.design.outcome.strata
    sizes = zip(names, np.bincount(codes[plan.holdout], minlength=len(names)), strict=True)
    if few := [f"{name}: {size}" for name, size in sizes if size < cautions.SMALL_CLASS]:
        yield Caution(
            "small_holdout", f"Few such samples are held out ({', '.join(few)}), so those figures are rough."
        )


def _sides(design: Design[Outcome]) -> dict[str, Binary]:
    """Of two strata, the second is enough."""
    codes, names = design.outcome.strata
    present = np.unique(codes).tolist()
    return {names[code]: Binary.of(codes == code) for code in (present if len(present) > 2 else present[1:])}
