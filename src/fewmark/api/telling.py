"""Saying how the files were understood."""

import logging
from collections.abc import Iterable, Mapping, Sequence

from fewmark.cohort.model import Cohort
from fewmark.errors import listed
from fewmark.settings import Settings, declared_options
from fewmark.settings.signature import SEARCHES

log = logging.getLogger(__name__)


def tell_about(cohorts: Sequence[Cohort]) -> None:
    for cohort in cohorts:
        log.info("%s: %d labelled samples, %d features.", cohort.name, *cohort.table.shape)
    tell(dict.fromkeys(note for cohort in cohorts for note in cohort.notes), cohorts[0].left_out)


def tell_of_idle_options(settings: Settings) -> None:
    """Name the options that were given for another search than the one in use."""
    for name, group, declared in declared_options():
        is_idle = group in SEARCHES and group != settings.signature.search
        if is_idle and getattr(getattr(settings, group), declared.name) != declared.default:
            log.warning("%s has no effect, as it belongs to --search %s.", name, group)


def tell(notes: Iterable[str], left_out: Mapping[str, Sequence[str]]) -> None:
    for note in notes:
        log.info("%s", note)
    for reason, ids in left_out.items():
        log.warning("Left out, as %s: %s", reason, listed(ids))
