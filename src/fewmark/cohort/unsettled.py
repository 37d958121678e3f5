"""Learning a `Scale`, or stopping where the values leave open a question that decides the result."""

from dataclasses import replace

import numpy as np

from fewmark.cohort import depth
from fewmark.cohort.gaps import meaning_of_blanks
from fewmark.cohort.one_sided import one_sided_features
from fewmark.cohort.scale import Scale
from fewmark.cohort.splits import Strata
from fewmark.cohort.table import Holds, Table
from fewmark.cohort.units import row_totals
from fewmark.errors import FewmarkError, listed
from fewmark.settings.signature import Missing, Normalize

_FEWEST_FEATURES = 20


def settled_scale(
    training: Table,
    strata: Strata,
    normalize: Normalize,
    missing: Missing,
    holds: Holds = "unknown",
    not_features: tuple[str, ...] = (),
) -> Scale:
    """The strata can stop a run, or set aside a feature that one of them lacks. They change no value."""
    scale = Scale.learn(training, normalize, holds, not_features, missing)
    if normalize == "auto" and holds == "unknown" and not scale.is_abundance:
        _require_known_unit(training, strata)
    values = training.without(scale.not_features).with_gaps_for(scale.codes)
    if missing == "auto" and not scale.is_abundance:  # among abundances, a blank can well mean absent
        _require_known_blanks(values, strata, holds)
    if missing != "unknown":
        return scale
    # A median in every sample of one class marks that class as surely as the blank did.
    unmeasured = tuple(sorted(one.feature for one in one_sided_features(values, strata)))
    if len(unmeasured) == values.shape[1]:
        raise FewmarkError(f"Every feature is blank mostly in one class: {listed(unmeasured)}")
    if not unmeasured:
        return scale
    scale = Scale.learn(training.without(unmeasured), normalize, holds, not_features, missing)
    not_features = tuple(sorted({*scale.not_features, *unmeasured}))
    return replace(scale, not_features=not_features, unmeasured=unmeasured)


def _require_known_unit(training: Table, strata: Strata) -> None:
    """Refuse a table whose depth may be the marker."""
    if training.shape[1] < _FEWEST_FEATURES:
        return
    if not any(depth.size_separates(training, strata.codes == code) for code in np.unique(strata.codes)[1:]):
        return
    if depth.are_too_small_for_counts(training) or depth.are_intensities(training, row_totals(training)):
        return
    raise FewmarkError(
        "Nearly every feature is higher in one class, and it is unclear whether the values are counts. "
        "If they follow the depth or the amount loaded, use --normalize total; if they are "
        "concentrations, use --normalize none"
    )


def _require_known_blanks(training: Table, strata: Strata, holds: Holds) -> None:
    """Refuse a table whose blanks may be the marker."""
    if holds == "intensities":
        return
    doubted = [one.feature for one in one_sided_features(training, strata) if not one.is_below_detection]
    # The other features may show a limit that all share. The doubted ones cannot vouch for themselves.
    if doubted and meaning_of_blanks(training.without(doubted), False, holds) == "auto":
        raise FewmarkError(
            f"Blank mostly in one class, and the values do not show why: {listed(sorted(doubted))}. If a "
            "blank was too low to detect, use --missing low. If it was not measured, use --missing unknown, "
            "which sets such features aside, as their blanks would give the label away"
        )
