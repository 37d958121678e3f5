"""Logging how the files were understood."""

import logging
from collections.abc import Iterable, Mapping, Sequence

from fewmark.cohort.cohort import Cohort
from fewmark.errors import listed
from fewmark.outcomes.protocols import Outcome
from fewmark.settings import Settings, declared_options
from fewmark.settings.signature import SEARCHES

log = logging.getLogger(__name__)


def log_cohorts(cohorts: Sequence[Cohort[Outcome]], settings: Settings) -> None:
    for cohort in cohorts:
        log.info(
            "%s: %d labelled samples, %d features.", cohort.name, len(cohort.design), cohort.table.shape[1]
        )
    log_notes(dict.fromkeys(note for cohort in cohorts for note in cohort.notes), cohorts[0].left_out)
    # These are not refused, as --search may overrule the search of a config file.
    for name, group, declared in declared_options():
        is_idle = group in SEARCHES and group != settings.signature.search
        if is_idle and getattr(getattr(settings, group), declared.name) != declared.default:
            log.warning("%s has no effect, as it belongs to --search %s.", name, group)


def log_notes(notes: Iterable[str], left_out: Mapping[str, Sequence[str]]) -> None:
    for note in notes:
        log.info("%s", note)
    for reason, ids in left_out.items():
        log.warning("Left out, as %s: %s", reason, listed(ids))
