"""How well probabilities agree with what happened."""

from dataclasses import dataclass

import numpy as np

from fewmark.metrics.estimate import Estimate, Flags, Floats, Positions, Z, proportion
from fewmark.metrics.logistic import fit_logistic

N_BINS = 10
_NEAREST_TO_CERTAIN = 1e-12


@dataclass(frozen=True, kw_only=True)
class CalibrationCurve:
    """Ten bins of equal width, the empty ones left out. A perfect model has slope 1 and intercept 0."""

    predicted: list[float]
    observed: list[Estimate]
    counts: list[int]
    brier: float
    slope: Estimate
    intercept: Estimate  # with the slope held at 1


def calibration(is_case: Flags, probabilities: Floats, subjects: Positions) -> CalibrationCurve:
    """Both classes must occur."""
    bins = np.searchsorted(np.linspace(0, 1, N_BINS + 1)[1:-1], probabilities)
    members = [bins == number for number in np.unique(bins)]
    logits = log_odds(probabilities)
    return CalibrationCurve(
        predicted=[float(probabilities[rows].mean()) for rows in members],
        observed=[proportion(is_case[rows], subjects[rows], if_empty="the bin is empty") for rows in members],
        counts=[int(rows.sum()) for rows in members],
        brier=float(np.mean((probabilities - is_case) ** 2)),
        slope=_slope(is_case, logits, subjects),
        intercept=_last_coefficient(np.ones((len(logits), 1)), logits, is_case, subjects),
    )


def log_odds(probabilities: Floats) -> Floats:
    """Finite also at 0 and 1."""
    clipped = np.clip(probabilities, _NEAREST_TO_CERTAIN, 1 - _NEAREST_TO_CERTAIN)
    return np.log(clipped) - np.log1p(-clipped)


def shift_prevalence(probabilities: Floats, trained: float, target: float) -> Floats:
    """Bayes' rule: probabilities made for one prevalence, at another.

    >>> shift_prevalence(np.array([0, 0.5, 1]), 0.5, 0.25)
    array([0.  , 0.25, 1.  ])
    """
    as_case = probabilities * (target / trained)
    return as_case / (as_case + (1 - probabilities) * ((1 - target) / (1 - trained)))


def _slope(is_case: Flags, logits: Floats, subjects: Positions) -> Estimate:
    cases, controls = logits[is_case], logits[~is_case]
    if cases.min() >= controls.max() or cases.max() <= controls.min():
        return Estimate.undefined("the probabilities are constant, or separate the classes completely")
    design = np.column_stack([np.ones(len(logits)), logits - logits.mean()])
    return _last_coefficient(design, np.zeros(len(logits)), is_case, subjects)


def _last_coefficient(design: Floats, offset: Floats, is_case: Flags, subjects: Positions) -> Estimate:
    """Of a logistic regression, with a Wald interval that is robust by subject."""
    fit = fit_logistic(design, is_case, offset)
    if fit is None:
        return Estimate.undefined("the logistic fit did not converge")
    inverse = np.linalg.pinv(fit.information, hermitian=True)
    influence = np.bincount(subjects, (is_case - fit.probabilities) * (design @ inverse[-1]))
    value = float(fit.coefficients[-1])
    reach = Z * float(np.sqrt(max(influence @ influence, inverse[-1, -1])))
    return Estimate(value, value - reach, value + reach)
