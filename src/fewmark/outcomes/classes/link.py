"""Fitting the softmax from the classes' scores to their probabilities."""

import numpy as np

from fewmark.metrics.estimate import Floats, Positions
from fewmark.outcomes.linking import SLOPE_PRECISION, Scored, cautious_slope


def softmax_line(scored: Scored, codes: Positions, n_subjects: int) -> tuple[float, Floats]:
    """One slope, and an intercept for each class under which its mean probability is its share."""
    from scipy.optimize import minimize
    from scipy.special import log_softmax

    positions = scored.positions
    is_own = np.eye(positions.shape[1])[codes]
    shares = is_own.mean(axis=0)

    def loss(parameters: Floats) -> tuple[float, Floats]:
        slope = parameters[0]
        logs = log_softmax(slope * positions + parameters[1:], axis=1)
        residuals = np.exp(logs) - is_own
        gradient = np.append(np.sum(residuals * positions) + SLOPE_PRECISION * slope, residuals.sum(axis=0))
        return SLOPE_PRECISION * slope**2 / 2 - np.sum(logs * is_own), gradient

    def best(lowest: float | None, highest: float | None) -> Floats:
        bounds = [(lowest, highest), *[(None, None)] * len(shares)]
        return minimize(loss, np.append(lowest or 0, np.log(shares)), jac=True, bounds=bounds, tol=1e-12).x

    information = np.sum(positions**2 @ shares - (positions @ shares) ** 2) + SLOPE_PRECISION
    variance = len(codes) / n_subjects / information
    slope = cautious_slope(float(best(None, None)[0]), variance, scored.is_validated)
    intercepts = best(slope, slope)[1:] - slope * scored.scores.mean(axis=0) / scored.spread
    return slope / scored.spread, intercepts
