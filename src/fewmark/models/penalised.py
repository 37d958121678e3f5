"""The ridge and the lasso: least squares on standardised logs, with the penalty chosen on inner folds."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from fewmark.cohort.design import Design
from fewmark.cohort.plan import INNER_FOLDS
from fewmark.cohort.table import column_slices
from fewmark.metrics.estimate import Flags, Floats, Positions
from fewmark.models.learned import InnerOutput, Learned
from fewmark.outcomes.protocols import Outcome

SKEWED = 1.0
RIDGE_PENALTIES = np.geomspace(100, 0.01, 9)  # times the number of features
LASSO_STEP, LASSO_STEPS = 0.9, 45

# Of the inner fold to leave out and some penalties: the weights, ([classes,] features, penalties).
Path = Callable[[int, Floats], Floats]
NO_FOLD = -1


@dataclass(frozen=True)
class Standardiser:
    """Skewed columns that are never negative are logged, after adding half their least positive value."""

    is_logged: Flags
    offsets: Floats
    centres: Floats
    spreads: Floats

    @classmethod
    def of(cls, values: Floats) -> Self:
        parts = [_standardiser_of(values[:, columns]) for columns in column_slices(values.shape)]
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def __call__(self, values: Floats) -> Floats:
        standard = np.empty(values.shape)
        for rows in column_slices(values.T.shape):
            standard[rows] = (_logs(values[rows], self.is_logged, self.offsets) - self.centres) / self.spreads
        return standard


def _standardiser_of(values: Floats) -> tuple[Flags, Floats, Floats, Floats]:
    values = np.asfortranarray(values)
    centred = values - values.mean(axis=0)
    squares = centred * centred
    is_skewed = np.einsum("ij,ij->j", squares, centred) / len(values) > SKEWED * squares.mean(axis=0) ** 1.5
    is_logged = is_skewed & (values.min(axis=0) >= 0)
    skewed = values[:, is_logged]
    offsets = np.where(skewed > 0, skewed, np.inf).min(axis=0) / 2
    logs = _logs(values, is_logged, offsets)
    spreads = np.where(np.ptp(logs, axis=0), logs.std(axis=0), np.inf)
    return is_logged, offsets, logs.mean(axis=0), spreads


@dataclass(frozen=True)
class PenalisedLinear:
    standardise: Standardiser
    weights: Floats
    penalty: float

    def decision_function(self, values: Floats) -> Floats:
        parts = column_slices(values.T.shape)
        return np.concatenate([self.standardise(values[rows]) @ self.weights.T for rows in parts])


def ridge(values: Floats, design: Design[Outcome], seed: int) -> Learned:
    standardise = Standardiser.of(values)
    standard = standardise(values)
    penalties = RIDGE_PENALTIES * values.shape[1]
    folds = _inner_folds(design, seed)
    is_wide = values.shape[1] > len(values)
    path = (_wide_ridge if is_wide else _tall_ridge)(standard, design, folds)
    best, inner_output = _best(path, standard, design, folds, penalties)
    weights = path(NO_FOLD, penalties[[best]])[..., 0]
    return Learned(PenalisedLinear(standardise, weights, float(penalties[best])), inner_output)


def lasso(most_features: int, values: Floats, design: Design[Outcome], seed: int) -> Learned:
    """The penalty is chosen among those that keep from one to `most_features` features."""
    standardise = Standardiser.of(values)
    standard = standardise(values)
    target = _centred(design)
    entry = _sizes(target.T @ standard).max() / len(target) or 1.0
    penalties = entry * LASSO_STEP ** np.arange(1, LASSO_STEPS)
    everyone = _Lasso(standard, np.ones(len(target), dtype=bool), target)
    steps = []
    for penalty in penalties:
        weights = everyone.at(penalty)
        if np.count_nonzero(_sizes(weights)) > most_features:
            break
        steps.append(weights)
    if not steps:  # more than that enter at the first step
        weights[..., np.argsort(-_sizes(weights), kind="stable")[most_features:]] = 0
        steps.append(weights)
    folds = _inner_folds(design, seed)

    def path(fold: int, penalties: Floats) -> Floats:
        inner = _Lasso(standard, folds != fold, _centred(design.take(folds != fold)))
        return np.stack([inner.at(penalty) for penalty in penalties], axis=-1)

    best, inner_output = _best(path, standard, design, folds, penalties[: len(steps)])
    return Learned(PenalisedLinear(standardise, steps[best], float(penalties[best])), inner_output)


def _inner_folds(design: Design[Outcome], seed: int) -> Positions:
    """Those that the calibration uses too. Where there can be none, all rows are in one."""
    if design.most_folds < 2:
        return np.zeros(len(design), dtype=np.intp)
    return design.folds(INNER_FOLDS, seed)


def _best(
    path: Path, values: Floats, design: Design[Outcome], folds: Positions, penalties: Floats
) -> tuple[int, InnerOutput | None]:
    """The place of the first penalty that does best on inner folds, and its fits; or the middle place."""
    if not folds.any():
        return len(penalties) // 2, None
    totals = np.zeros(len(penalties))
    outputs = []
    for fold in range(folds.max() + 1):
        is_test = folds == fold
        outputs.append((values @ path(fold, penalties)).T)  # (penalties, rows[, classes])
        outcome = design.outcome.take(is_test)
        totals += [outcome.metric(scores[is_test]) or 0 for scores in outputs[-1]]
    best = int(np.argmax(totals))
    return best, lambda rows, fold: outputs[fold][best]


def _wide_ridge(values: Floats, design: Design[Outcome], folds: Positions) -> Path:
    """Through the products of the rows, which all folds share."""
    products = values @ values.T

    def path(fold: int, penalties: Floats) -> Floats:
        rows = np.flatnonzero(folds != fold)
        gram = products[np.ix_(rows, rows)]
        gram -= gram.mean(axis=0)
        gram -= gram.mean(axis=1, keepdims=True)
        solved = _solved(gram, _centred(design.take(rows)), penalties)
        # They add up to 0, so the values need no centring.
        multipliers = np.zeros((*solved.shape[:-2], len(values), len(penalties)))
        multipliers[..., rows, :] = solved
        return values.T @ multipliers

    return path


def _tall_ridge(values: Floats, design: Design[Outcome], folds: Positions) -> Path:
    """Through the products of the features, which are summed over the folds that are kept."""
    products = [_products_of_columns(values[folds == fold]) for fold in range(folds.max() + 1)]

    def path(fold: int, penalties: Floats) -> Floats:
        is_kept = folds != fold
        sums = is_kept @ values
        gram = np.outer(sums, -sums / is_kept.sum())
        for other, part in enumerate(products):
            if other != fold:
                gram += part
        centred = _centred(design.take(is_kept))
        target = np.zeros((len(values), *centred.shape[1:]))
        target[is_kept] = centred
        return _solved(gram, values.T @ target, penalties)

    return path


def _products_of_columns(values: Floats) -> Floats:
    return values.T @ values


def _solved(gram: Floats, right: Floats, penalties: Floats) -> Floats:
    """([classes,] rows of `gram`, penalties). A few Cholesky factors cost less than the eigenvectors."""
    from scipy.linalg import cho_solve

    diagonal = gram.diagonal().copy()
    solutions = []
    for penalty in penalties:
        np.fill_diagonal(gram, diagonal + penalty)
        upper = np.linalg.cholesky(gram).T  # NumPy's lets other threads run
        solutions.append(cho_solve((upper, False), right, check_finite=False).T)
    return np.stack(solutions, axis=-1)


class _Lasso:
    """On some rows, for falling penalties.

    scikit-learn is given only the features that break the conditions for a weight of 0, until none is left
    (Tibshirani and others, 2012). The solution is the same, and a large table is never copied.
    """

    def __init__(self, values: Floats, is_training: Flags, target: Floats) -> None:
        self.values = values
        self.rows = np.flatnonzero(is_training)
        self.target = target
        self.weights = np.zeros((*target.shape[1:], values.shape[1]))
        self.offered = np.zeros(values.shape[1], dtype=bool)
        self.pulls = self._pulls(target)

    def at(self, penalty: float) -> Floats:
        from sklearn.linear_model import lasso_path

        is_wanting = self.pulls > penalty
        while is_wanting.any():
            self.offered |= is_wanting
            columns = np.flatnonzero(self.offered)
            some = self.values[np.ix_(self.rows, columns)]
            some -= some.mean(axis=0)
            start = self.weights[..., columns].copy(order="F")
            solved = lasso_path(
                some, self.target, alphas=[penalty], coef_init=start, precompute=False, max_iter=100_000
            )[1][..., 0]
            self.weights[..., columns] = solved
            self.pulls = self._pulls(self.target - some @ solved.T)
            is_wanting = (self.pulls > penalty) & ~self.offered
        return self.weights.copy()

    def _pulls(self, residuals: Floats) -> Floats:
        """The size of the loss's gradient for each feature."""
        padded = np.zeros((len(self.values), *residuals.shape[1:]))
        padded[self.rows] = residuals
        return _sizes(padded.T @ self.values) / len(self.rows)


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
