"""Which kind of outcome a study has, and its cohorts."""

from functools import partial

import pandas as pd

from fewmark.cohort.cohort import Cohort, Reading, build_cohorts
from fewmark.cohort.roles import Roles
from fewmark.cohort.study import Study
from fewmark.errors import FewmarkError, listed
from fewmark.outcomes.binary import Binary
from fewmark.outcomes.binary.reading import binary_cohorts
from fewmark.outcomes.classes.reading import has_several_classes, read_classes
from fewmark.outcomes.numeric.reading import read_numbers
from fewmark.outcomes.protocols import Linked
from fewmark.outcomes.survival.reading import read_times
from fewmark.settings.inputs import InputSettings
from fewmark.signature.links import ClassLink, HazardLink, Link


def cohorts_of(study: Study, settings: InputSettings) -> tuple[Cohort[Linked] | None, list[Cohort[Binary]]]:
    """The cohort of another outcome, or else one of two classes for each table."""
    linked = linked_cohort(study, settings)
    return linked, [] if linked else binary_cohorts(study, settings)


def linked_cohort(study: Study, settings: InputSettings, like: Link | None = None) -> Cohort[Linked] | None:
    """None where the outcome is two classes. `like` is the link of the signature that new samples are for."""
    roles = study.roles
    kind = roles.kind
    if settings.horizon and kind != "survival":
        raise FewmarkError("horizon is for survival, which needs --time and --event")
    is_unsided = roles.label is not None and not (settings.positive or settings.negative)
    if like and like.kind != (kind or "classes"):
        options = {"classes": "--label", "number": "--value", "survival": "--time and --event"}[like.kind]
        raise FewmarkError(f"This signature is judged against {options}")
    if not (
        kind
        or like
        or (is_unsided and has_several_classes(study.annotations[roles.label], settings.unlabelled))
    ):
        return None
    if len(study.assays) > 1:
        raise FewmarkError("Several feature tables can be used only for two classes; run each by itself")
    (cohort,) = build_cohorts(study, partial(_read, settings, like))
    return cohort


def _read(
    settings: InputSettings, like: Link | None, annotations: pd.DataFrame, roles: Roles
) -> Reading[Linked]:
    if roles.label is None:
        raise FewmarkError("It has no column 'label'. Name one with --label, or a table with --samples")
    cells = annotations[roles.label]
    reading: Reading[Linked]
    if roles.kind == "number":
        reading = read_numbers(cells, is_new=like is not None)
    elif roles.kind == "survival":
        horizons = like.horizons if isinstance(like, HazardLink) else settings.horizon
        reading = read_times(cells, annotations[roles.event], horizons, is_new=like is not None)
    else:
        reading = read_classes(
            cells, settings.unlabelled, like.classes if isinstance(like, ClassLink) else ()
        )
    given = {
        "positive": settings.positive,
        "negative": settings.negative,
        "unlabelled": roles.kind and settings.unlabelled,
        "matched": roles.matched,
        "healthy": roles.is_healthy_named,
        "covariates": roles.covariates,
    }
    if idle := [name for name, value in given.items() if value]:
        raise FewmarkError(f"{listed(idle)} cannot be used for {reading.outcome.words}")
    return reading
