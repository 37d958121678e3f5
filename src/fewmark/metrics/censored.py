"""Metrics that weigh each sample by the inverse of its chance of being uncensored.

That chance is Kaplan and Meier's, from the judged samples themselves.
"""

import numpy as np

from fewmark.metrics.concordance import concordance
from fewmark.metrics.estimate import Floats, Positions
from fewmark.metrics.hazards import RiskSets


def event_weights(followed: RiskSets) -> Floats:
    """0 for a censored sample, and for an event at a time that nobody outlasts."""
    uncensored = followed.uncensored()[followed.places]
    return np.where(followed.event & (uncensored > 0), 1 / np.maximum(uncensored, 1e-300), 0)


def uno_concordance(followed: RiskSets, scores: Floats, blocks: Positions | None = None) -> float | None:
    """The C that does not depend on how the samples were censored (Uno et al., 2011)."""
    return concordance(followed.time, followed.event, scores, blocks, event_weights(followed) ** 2)


def auc_by(
    horizon: float, followed: RiskSets, scores: Floats, blocks: Positions | None = None
) -> float | None:
    """The AUC of those with the event by the horizon against those followed beyond it (Uno et al., 2007)."""
    is_case = followed.event & (followed.time <= horizon)
    rows = is_case | (followed.time > horizon)
    of_rows = None if blocks is None else blocks[rows]
    return concordance(
        np.where(is_case[rows], 0.0, 1.0), is_case[rows], scores[rows], of_rows, event_weights(followed)[rows]
    )


def brier_by(horizon: float, followed: RiskSets, risks: Floats) -> float | None:
    """The mean squared error of the risks (Graf et al., 1999). None where nobody is followed so long."""
    is_beyond = followed.time > horizon
    if not is_beyond.any():
        return None
    uncensored = followed.at(followed.uncensored(), horizon, first=1)
    errors = np.where(is_beyond, risks**2 / uncensored, (1 - risks) ** 2 * event_weights(followed))
    return float(errors.mean())


def observed_risk(horizon: float, followed: RiskSets) -> float | None:
    """Kaplan and Meier's; None where the curve has ended before."""
    survival = followed.survival()
    if followed.time.max() < horizon and survival[-1] > 0:
        return None
    return 1 - float(followed.at(survival, horizon, first=1))
