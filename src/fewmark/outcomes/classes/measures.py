"""How predictions of several classes are measured. They are probabilities: (samples, classes)."""

from collections.abc import Sequence

import numpy as np

from fewmark.metrics.estimate import Floats, Positions, rounded
from fewmark.metrics.pairs import Pairs
from fewmark.outcomes.measures import Agreement, Details, Metric

_CALIBRATION_BINS = 10


def measures_of(names: Sequence[str]) -> list[Metric]:
    return [
        Metric("macro_auc", "Macro AUC", "share", 0.5),
        Metric("balanced_accuracy", "Balanced accuracy", "share", 1 / len(names)),
        Metric("accuracy", "Accuracy", "share"),
        Metric("top_two_accuracy", "Top-two accuracy", "share"),
        Metric("log_loss", "Log loss", "positive"),
        *(Metric(f"auc_of_{name}", f"AUC of {name}", "share", 0.5) for name in names),
    ]


def class_aucs(codes: Positions, probabilities: Floats, folds: Positions | None) -> list[float | None]:
    """Of each class against the rest."""
    return [Pairs.of(codes == code, one, folds).auc for code, one in enumerate(probabilities.T)]


def macro(aucs: list[float | None]) -> float | None:
    """The mean over the classes that the samples have."""
    known = [auc for auc in aucs if auc is not None]
    return float(np.mean(known)) if known else None


def measured(codes: Positions, probabilities: Floats, folds: Positions | None) -> list[float | None]:
    """In the order of `measures_of`. Of equal probabilities, the earlier class comes first."""
    ranked = np.argsort(-probabilities, axis=1, kind="stable")
    is_right = ranked[:, 0] == codes
    own = probabilities[np.arange(len(codes)), codes]
    aucs = class_aucs(codes, probabilities, folds)
    return [
        macro(aucs),
        float(np.mean([is_right[codes == code].mean() for code in np.unique(codes)])),
        float(is_right.mean()),
        float(np.mean(is_right | (ranked[:, 1] == codes))),
        float(-np.log(np.maximum(own, np.finfo(float).eps)).mean()),
        *aucs,
    ]


def details(codes: Positions, probabilities: Floats) -> Details:
    n_classes = probabilities.shape[1]
    confusion = np.bincount(codes * n_classes + probabilities.argmax(axis=1), minlength=n_classes**2)
    predicted = probabilities.ravel()
    bins = np.minimum(predicted * _CALIBRATION_BINS, _CALIBRATION_BINS - 1).astype(int)
    sizes = np.bincount(bins)
    is_shown = sizes >= min(10, sizes.max())
    means = [
        rounded(np.bincount(bins, one)[is_shown] / sizes[is_shown])
        for one in (predicted, np.eye(n_classes)[codes].ravel())
    ]
    calibration = Agreement(title="Probability of a class", predicted=means[0], observed=means[1])
    return Details(agreements=[calibration], confusion=confusion.reshape(n_classes, -1).tolist())
