"""Logistic regression on one or two columns, for calibration curves."""

from typing import NamedTuple

import numpy as np

from fewmark.metrics.estimate import Flags, Floats


class LogisticFit(NamedTuple):
    coefficients: Floats
    probabilities: Floats
    information: Floats  # the curvature of the loss


def fit_logistic(
    columns: Floats, is_case: Flags, offset: Floats | float = 0.0, penalty: Floats | float = 0.0
) -> LogisticFit | None:
    """None where it does not converge. `penalty` is each coefficient's prior precision."""
    from scipy.optimize import minimize
    from scipy.special import expit

    def loss_and_gradient(coefficients: Floats) -> tuple[float, Floats]:
        logits = offset + columns @ coefficients
        loss = (
            np.logaddexp(0, np.where(is_case, -logits, logits)).sum() + np.sum(penalty * coefficients**2) / 2
        )
        return loss, columns.T @ (expit(logits) - is_case) + penalty * coefficients

    def information(coefficients: Floats) -> Floats:
        chances = expit(offset + columns @ coefficients)
        return (columns.T * chances * (1 - chances)) @ columns + penalty * np.eye(len(coefficients))

    start = np.zeros(columns.shape[1])
    found = minimize(loss_and_gradient, start, jac=True, hess=information, method="trust-exact", tol=1e-8)
    # It may stop for rounding error alone, so the gradient says whether it arrived.
    if np.abs(found.jac).max() > 1e-5 * len(columns):
        return None
    return LogisticFit(found.x, expit(offset + columns @ found.x), information(found.x))
