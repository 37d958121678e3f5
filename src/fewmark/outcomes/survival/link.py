"""Fitting the hazard of each score, and the risk groups."""

import numpy as np

from fewmark.metrics.estimate import Floats
from fewmark.metrics.hazards import RiskSets
from fewmark.outcomes.linking import SLOPE_PRECISION, Scored, cautious_slope
from fewmark.signature.links import HazardLink


def hazard_link(
    scored: Scored, followed: RiskSets, horizons: tuple[float, ...], n_subjects: int
) -> HazardLink:
    positions = scored.positions
    fit = followed.cox(positions, SLOPE_PRECISION)
    variance = len(positions) / n_subjects / (followed.event.sum() * positions.var() + SLOPE_PRECISION)
    slope = cautious_slope(fit.slope if fit else 0, variance, scored.is_validated)
    hazards = followed.at(followed.cumulative_hazard(slope * positions), horizons, first=0)
    return HazardLink(
        center=float(scored.scores.mean()),
        slope=slope / scored.spread,
        horizons=horizons,
        hazards=tuple(hazards.tolist()),
        cuts=_thirds(scored.scores),
        validated=scored.is_validated,
    )


def _thirds(scores: Floats) -> tuple[int, ...]:
    """Whole scores that cut these most nearly into thirds. No group is empty."""
    ordered = np.sort(np.rint(scores))
    possible = np.unique(ordered)[1:]
    if not len(possible):
        return ()
    shares_below = np.searchsorted(ordered, possible) / len(ordered)
    return tuple(sorted({int(possible[np.abs(shares_below - share).argmin()]) for share in (1 / 3, 2 / 3)}))
