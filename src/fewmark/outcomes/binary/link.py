"""Fitting the logistic curve from a score to a probability."""

import numpy as np

from fewmark.errors import FewmarkError
from fewmark.metrics.estimate import Flags, Floats
from fewmark.metrics.logistic import fit_logistic
from fewmark.outcomes.linking import SLOPE_PRECISION, cautious_slope
from fewmark.signature.calibration import Calibration, ScoreScale, Unseen, soft_logistic

_PRIOR_PRECISION = np.array([1e-9, SLOPE_PRECISION])


def calibrate(training_scores: Floats, is_case: Flags, unseen: Unseen | None, n_subjects: int) -> Calibration:
    """Training scores flatter a model, so unless every row has an unseen one, the slope is held modest."""
    from scipy.optimize import brentq

    scale = ScoreScale.of(training_scores)
    positions = unseen.scores if unseen else scale(training_scores)
    is_validated = unseen is not None and unseen.is_complete
    slope = cautious_slope(*_slope(positions, is_case, n_subjects), is_validated)

    def excess_risk(intercept: float) -> float:
        return float(soft_logistic(intercept + slope * positions).mean() - is_case.mean())

    reach = 50 + slope * np.abs(positions).max()
    intercept = float(brentq(excess_risk, -reach, reach))
    return Calibration(scale, intercept, slope, is_validated, prevalence=float(is_case.mean()))


def _slope(positions: Floats, is_case: Flags, n_subjects: int) -> tuple[float, float]:
    """That of a logistic regression, and its variance where the score tells nothing."""
    centred = positions - positions.mean()
    fit = fit_logistic(np.column_stack([np.ones(len(centred)), centred]), is_case, penalty=_PRIOR_PRECISION)
    if fit is None:
        raise FewmarkError("The curve from score to probability could not be fitted")
    variance = len(centred) / n_subjects / (centred @ centred / 4 + SLOPE_PRECISION)
    return float(fit.coefficients[1]), float(variance)
