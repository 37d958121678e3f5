"""The AUC with its interval, on a holdout or in cross-validation."""

import numpy as np

from fewmark.metrics.bootstrap import JudgedRows, auc_draws
from fewmark.metrics.estimate import ALPHA, ONE_CLASS, Estimate, Floats, Z
from fewmark.metrics.pairs import Pairs

FEW_SUBJECTS = 150
NO_PAIR = "no fold or matched set has both a case and a control"
_PRIOR_SUBJECTS = 5
_TRUE_AUCS = np.linspace(0, 1, 10_001)


def auc_estimate(samples: JudgedRows, scores: Floats) -> tuple[Estimate, str | None]:
    """The AUC with its 95% interval, and the name of the interval's method."""
    pairs = samples.pairs(scores)
    value = pairs.auc
    if value is None:
        return Estimate.undefined(NO_PAIR if samples.has_both_classes else ONE_CLASS), None
    unit = "patient-clustered" if samples.has_repeats else "sample-level"
    # Percentiles are too narrow on few subjects, and have no width at all where the classes do not overlap.
    if samples.pooled is samples and min(samples.n_subjects) >= FEW_SUBJECTS:
        low, high = np.quantile(auc_draws(samples, scores), [ALPHA / 2, 1 - ALPHA / 2]).tolist()
        if low < high:
            return Estimate(value, low, high), f"{unit} bootstrap"
    where = "" if samples.folds is None else " within folds"
    if samples.sets is not None:
        where = " within matched sets"
    return Estimate(value, *_score_interval(samples, pairs, value)), f"{unit} score interval{where}"


def auc_variance(samples: JudgedRows, influences: Floats) -> float:
    """DeLong's, with the samples of a subject taken together."""
    n_subjects = np.array(samples.n_subjects)
    corrections = np.sqrt(n_subjects / np.maximum(n_subjects - 1, 1))
    by_subject = np.bincount(samples.subjects, influences * corrections[samples.is_case.astype(int)])
    return float(by_subject @ by_subject)


def shared_training(true_auc: Floats | float) -> Floats:
    """The factor on a cross-validated variance, as each fold's model is trained on the other folds' rows.

    On noise each pair of samples counts nearly twice; a strong signal decides the model whatever the rows.
    The constants are from benchmarks/calibration_study.py.
    """
    above_chance = np.maximum(true_auc, 0.5)
    return 1.15 + 0.7 * (4 * above_chance * (1 - above_chance)) ** 3


def _score_interval(samples: JudgedRows, pairs: Pairs, value: float) -> tuple[float, float]:
    """The true AUCs that are within 1.96 of their own standard errors.

    The variance has the shape that normal scores give it, and the size that was seen. Where few subjects
    overlap the other class, that size says little and is drawn towards the normal scores' own.
    """
    evidence = (min(samples.n_subjects) - 1) * 4 * value * (1 - value)
    size = 1.0
    if evidence:
        seen = auc_variance(samples, pairs.influences) / _normal_variance(samples, pairs, value)
        size = float((evidence * seen + _PRIOR_SUBJECTS) / (evidence + _PRIOR_SUBJECTS))
    variances = size * _normal_variance(samples, pairs, _TRUE_AUCS)
    if samples.folds is not None:
        variances *= shared_training(_TRUE_AUCS)
    plausible = _TRUE_AUCS[(value - _TRUE_AUCS) ** 2 <= Z**2 * variances]
    return float(plausible.min(initial=value)), float(plausible.max(initial=value))


def _normal_variance(samples: JudgedRows, pairs: Pairs, true_auc: Floats | float) -> Floats:
    """Of the AUC of normal scores in these pairs, if a subject's samples were identical."""
    of_a_pair = np.asarray(true_auc * (1 - true_auc))
    correlation = (4 * of_a_pair) ** 0.35 / 3  # of two pairs that share a subject; a close approximation
    shares = np.bincount(samples.subjects, pairs.counts) / pairs.total
    if pairs.are_matched:
        return of_a_pair * (shares @ shares) / 4
    repeats = samples.is_case.sum() * (~samples.is_case).sum() / np.prod(samples.n_subjects)
    return of_a_pair * (correlation * (shares @ shares) + (1 - 2 * correlation) * repeats / pairs.total)
