"""Decision curves and the threshold sweep."""

from dataclasses import dataclass

import numpy as np

from fewmark.metrics.estimate import Flags, Floats, rounded
from fewmark.metrics.roc import count_at_least

RISK_THRESHOLDS = np.arange(1, 100) / 100
SWEEP_THRESHOLDS = np.arange(1, 100, 2) / 100


@dataclass(frozen=True, kw_only=True)
class DecisionCurve:
    """Net benefit per person. Treating nobody has none."""

    prevalence: float
    thresholds: list[float]
    model: list[float]
    treat_all: list[float]


@dataclass(frozen=True, kw_only=True)
class Sweep:
    """`ppv` is None where nobody is called positive."""

    thresholds: list[float]
    sensitivity: list[float]
    specificity: list[float]
    ppv: list[float | None]


def decision_curve(is_case: Flags, probabilities: Floats, prevalence: float | None = None) -> DecisionCurve:
    """Sensitivity · prevalence − (1 − specificity)(1 − prevalence) · t / (1 − t), at each threshold t."""
    share = float(is_case.mean()) if prevalence is None else prevalence
    tpr, fpr = (
        count_at_least(probabilities[rows], RISK_THRESHOLDS) / rows.sum() for rows in (is_case, ~is_case)
    )
    harm = (1 - share) * RISK_THRESHOLDS / (1 - RISK_THRESHOLDS)
    return DecisionCurve(
        prevalence=share,
        thresholds=RISK_THRESHOLDS.tolist(),
        model=np.round(tpr * share - fpr * harm, 10).tolist(),
        treat_all=np.round(share - harm, 10).tolist(),
    )


def sweep(is_case: Flags, scores: Floats, *, are_probabilities: bool) -> Sweep:
    """Fifty even steps from 0.01 to 0.99, or across the range of scores that are not probabilities."""
    thresholds = SWEEP_THRESHOLDS if are_probabilities else np.linspace(scores.min(), scores.max(), 50)
    cases, controls = (count_at_least(scores[rows], thresholds) for rows in (is_case, ~is_case))
    called = (cases + controls).tolist()
    return Sweep(
        thresholds=thresholds.tolist(),
        sensitivity=rounded(cases / is_case.sum()),
        specificity=rounded(1 - controls / (~is_case).sum()),
        ppv=[round(hits / n, 6) if n else None for hits, n in zip(cases.tolist(), called, strict=True)],
    )
