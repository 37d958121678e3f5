"""How well probabilities agree with what happened."""

from dataclasses import dataclass

import numpy as np

from fewmark.metrics.estimate import Estimate, Flags, Floats, Positions, Z, proportion

N_BINS = 10
_NEAREST_TO_CERTAIN = 1e-12


@dataclass(frozen=True, kw_only=True)
class Calibration:
    """Ten bins of equal width, the empty ones left out. A perfect model has slope 1 and intercept 0."""

    predicted: list[float]
    observed: list[Estimate]
    counts: list[int]
    brier: float
    slope: Estimate
    intercept: Estimate  # with the slope held at 1


def calibration(is_case: Flags, probabilities: Floats, subjects: Positions) -> Calibration:
    """Both classes must occur."""
    bins = np.searchsorted(np.linspace(0, 1, N_BINS + 1)[1:-1], probabilities)
    members = [bins == number for number in np.unique(bins)]
    logits = log_odds(probabilities)
    return Calibration(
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
    coefficients = np.zeros(design.shape[1])
    for _ in range(100):
        linear = offset + design @ coefficients
        fitted = np.exp(-np.logaddexp(0, -linear))
        inverse = np.linalg.pinv(design.T @ (design * (fitted * (1 - fitted))[:, None]), hermitian=True)
        step = inverse @ (design.T @ (is_case - fitted))
        if np.abs(design @ step).max() < 1e-7:
            influence = np.bincount(subjects, (is_case - fitted) * (design @ inverse[-1]))
            value, reach = (
                float(coefficients[-1]),
                Z * float(np.sqrt(max(influence @ influence, inverse[-1, -1]))),
            )
            return Estimate(value, value - reach, value + reach)
        coefficients += _damped(step, design @ step, linear, is_case)
    return Estimate.undefined("the logistic fit did not converge")


def _damped(step: Floats, change: Floats, linear: Floats, is_case: Flags) -> Floats:
    """Newton's step, halved until the likelihood does not fall."""
    signs, share = np.where(is_case, -1, 1), 1.0
    loss = np.logaddexp(0, signs * linear).sum()
    while np.logaddexp(0, signs * (linear + share * change)).sum() > loss * (1 + 1e-12):
        share /= 2
    return share * step
