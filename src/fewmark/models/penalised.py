"""The ridge and the lasso: least squares on standardised logs, with the penalty chosen on inner folds."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from fewmark.cohort.design import Design
from fewmark.cohort.plan import INNER_FOLDS
from fewmark.metrics.estimate import Flags, Floats
from fewmark.outcomes.protocols import Outcome

SKEWED = 1.0
RIDGE_PENALTIES = np.geomspace(100, 0.01, 9)  # times the number of features
LASSO_STEP, LASSO_STEPS = 0.9, 45

# Of standardised values, a centred target and some penalties: the weights, ([classes,] features, penalties).
Path = Callable[[Floats, Floats, Floats], Floats]


@dataclass(frozen=True)
class Standardiser:
    """Skewed columns that are never negative are logged, after adding half their least positive value."""

    is_logged: Flags
    offsets: Floats
    centres: Floats
    spreads: Floats

    @classmethod
    def of(cls, values: Floats) -> Self:
        centred = values - values.mean(axis=0)
        squares = centred * centred
        is_skewed = (
            np.einsum("ij,ij->j", squares, centred) / len(values) > SKEWED * squares.mean(axis=0) ** 1.5
        )
        is_logged = is_skewed & (values.min(axis=0) >= 0)
        offsets = values.min(axis=0, where=values > 0, initial=np.inf)[is_logged] / 2
        logs = _logs(values, is_logged, offsets)
        return cls(
            is_logged, offsets, logs.mean(axis=0), np.where(np.ptp(logs, axis=0), logs.std(axis=0), np.inf)
        )

    def __call__(self, values: Floats) -> Floats:
        return (_logs(values, self.is_logged, self.offsets) - self.centres) / self.spreads


@dataclass(frozen=True)
class PenalisedLinear:
    standardise: Standardiser
    weights: Floats
    path: Path
    penalty: float

    def decision_function(self, values: Floats) -> Floats:
        return self.standardise(values) @ self.weights.T

    def refitted(self, values: Floats, design: Design[Outcome], seed: int) -> Self:
        """On other rows, with the same penalty."""
        standardise = Standardiser.of(values)
        weights = self.path(standardise(values), _centred(design), np.array([self.penalty]))
        return type(self)(standardise, weights[..., 0], self.path, self.penalty)


def ridge(values: Floats, design: Design[Outcome], seed: int) -> PenalisedLinear:
    standardise = Standardiser.of(values)
    standard, penalties = standardise(values), RIDGE_PENALTIES * values.shape[1]
    penalty = penalties[_best(_ridge_path, standard, design, penalties, seed)]
    weights = _ridge_path(standard, _centred(design), np.array([penalty]))
    return PenalisedLinear(standardise, weights[..., 0], _ridge_path, float(penalty))


def lasso(most_features: int, values: Floats, design: Design[Outcome], seed: int) -> PenalisedLinear:
    """The penalty is chosen among those that keep from one to `most_features` features."""
    standardise = Standardiser.of(values)
    standard, target = standardise(values), _centred(design)
    entry = _sizes(target.T @ standard).max() / len(target) or 1.0
    penalties = entry * LASSO_STEP ** np.arange(1, LASSO_STEPS)
    steps = [np.zeros((*target.shape[1:], values.shape[1]))]
    for penalty in penalties:
        weights = _lasso_path(standard, target, np.array([penalty]), steps[-1])[..., 0]
        if np.count_nonzero(_sizes(weights)) > most_features:
            break
        steps.append(weights)
    if len(steps) == 1:  # more than that enter at the first step
        weights[..., np.argsort(-_sizes(weights), kind="stable")[most_features:]] = 0
        steps.append(weights)
    best = _best(_lasso_path, standard, design, penalties[: len(steps) - 1], seed)
    return PenalisedLinear(standardise, steps[best + 1], _lasso_path, float(penalties[best]))


def _best(path: Path, values: Floats, design: Design[Outcome], penalties: Floats, seed: int) -> int:
    """The place of the first penalty that does best on inner folds; without any, of the middle one."""
    if design.most_folds < 2:
        return len(penalties) // 2
    folds = design.folds(INNER_FOLDS, seed)
    totals = np.zeros(len(penalties))
    for fold in range(folds.max() + 1):
        is_test = folds == fold
        training = values[~is_test]
        weights = path(training - training.mean(axis=0), _centred(design.take(~is_test)), penalties)
        outcome = design.outcome.take(is_test)
        totals += [outcome.metric(scores) or 0 for scores in (values[is_test] @ weights).T]
    return int(np.argmax(totals))


def _ridge_path(values: Floats, target: Floats, penalties: Floats) -> Floats:
    """Through the smaller of the two Gram matrices."""
    is_wide = values.shape[1] > len(values)
    gram, right = (values @ values.T, target.T) if is_wide else (values.T @ values, target.T @ values)
    if len(penalties) == 1:
        solved = np.linalg.solve(gram + penalties[0] * np.eye(len(gram)), right.T).T[..., None]
    else:
        spectrum, vectors = np.linalg.eigh(gram)
        solved = vectors @ ((right @ vectors)[..., None] / (spectrum[:, None] + penalties))
    return values.T @ solved if is_wide else solved


def _lasso_path(values: Floats, target: Floats, penalties: Floats, start: Floats | None = None) -> Floats:
    from sklearn.linear_model import lasso_path

    first = None if start is None else start.copy(order="F")
    return lasso_path(values, target, alphas=penalties, coef_init=first, precompute=False, max_iter=100_000)[
        1
    ]


def _centred(design: Design[Outcome]) -> Floats:
    response = design.outcome.response
    return response - response.mean(axis=0)


def _sizes(weights: Floats) -> Floats:
    """Of each feature, over any classes."""
    return np.linalg.norm(np.atleast_2d(weights), axis=0)


def _logs(values: Floats, is_logged: Flags, offsets: Floats) -> Floats:
    logs = values.astype(np.float64)
    logs[:, is_logged] = np.log(logs[:, is_logged].clip(0) + offsets)
    return logs
