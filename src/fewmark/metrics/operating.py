"""Operating points: choosing a threshold, and judging the calls that it makes."""

from dataclasses import dataclass
from math import ceil, log
from typing import Any

import numpy as np

from fewmark.metrics.bootstrap import JudgedRows
from fewmark.metrics.estimate import ALPHA, Estimate, Flags, Floats, proportion
from fewmark.metrics.roc import Ranking
from fewmark.settings.targets import Target


@dataclass(frozen=True, kw_only=True)
class AtPrevalence:
    """Predictive values in a population. Their bounds come from those of sensitivity and specificity."""

    prevalence: float
    ppv: Estimate
    npv: Estimate


@dataclass(frozen=True, kw_only=True)
class OperatingPoint:
    """Calls against labels. `threshold` is None where each fold had its own, or the model votes."""

    threshold: float | None
    tn: int
    fp: int
    fn: int
    tp: int
    sensitivity: Estimate
    specificity: Estimate
    ppv: Estimate
    npv: Estimate
    accuracy: Estimate
    at_prevalence: AtPrevalence | None

    @property
    def confusion_matrix(self) -> list[list[int]]:
        return [[self.tn, self.fp], [self.fn, self.tp]]

    def classification_report(self) -> dict[str, Any]:
        """In the shape of scikit-learn's, but a ratio of nothing is None."""
        rows = [_class_row(self.tn, self.fn, self.fp), _class_row(self.tp, self.fp, self.fn)]
        return {
            "0": rows[0],
            "1": rows[1],
            "accuracy": self.accuracy.value,
            "macro avg": _average(rows, [1, 1]),
            "weighted avg": _average(rows, [row["support"] for row in rows]),
        }


def operating_point(
    samples: JudgedRows, called: Flags, threshold: float | None = None, prevalence: float | None = None
) -> OperatingPoint:
    is_case, is_right = samples.is_case, called == samples.is_case

    def right_among(rows: Flags, if_empty: str) -> Estimate:
        return proportion(is_right[rows], samples.subjects[rows], if_empty=if_empty)

    tn, fp, fn, tp = np.bincount(2 * is_case + called, minlength=4).tolist()
    sensitivity, specificity = sensitivity_and_specificity(samples, called)
    return OperatingPoint(
        threshold=threshold,
        tn=tn,
        fp=fp,
        fn=fn,
        tp=tp,
        sensitivity=sensitivity,
        specificity=specificity,
        ppv=right_among(called, "nobody is called positive"),
        npv=right_among(~called, "nobody is called negative"),
        accuracy=right_among(np.ones_like(called), "nobody is called"),
        at_prevalence=None if prevalence is None else _at_prevalence(sensitivity, specificity, prevalence),
    )


def sensitivity_and_specificity(samples: JudgedRows, called: Flags) -> tuple[Estimate, Estimate]:
    cases, controls = samples.is_case, ~samples.is_case
    return (
        proportion(called[cases], samples.subjects[cases], if_empty="there are no cases"),
        proportion(~called[controls], samples.subjects[controls], if_empty="there are no controls"),
    )


def choose_threshold(is_case: Flags, scores: Floats, target: Target | None = None) -> float:
    """A threshold for new samples, midway between two scores: Youden's, or one that aims at `target`.

    Above the k-th highest of n controls, a new control is positive with chance k / (n + 1).

    >>> is_case, scores = np.arange(12) >= 9, np.arange(12.0)
    >>> choose_threshold(is_case, scores), choose_threshold(is_case, scores, Target("specificity", 0.8))
    (8.5, 7.5)
    """
    if target is None:
        above = Ranking.of(is_case, scores).youden()
    elif target.rate == "sensitivity":
        above = -_last_allowed(-scores[is_case], target.level)
    else:
        below = _last_allowed(scores[~is_case], target.level)
        higher = scores[scores > below]
        return _midway(below, higher.min()) if len(higher) else float(np.nextafter(below, np.inf))
    lower = scores[scores < above]
    return _midway(lower.max(), above) if len(lower) else above


def _last_allowed(scores: Floats, level: float) -> float:
    """The k-th highest, for the largest k at which a new score stays under it with the chance `level`."""
    k = int((1 - level) * (len(scores) + 1) + 1e-9)
    return float(np.sort(scores)[-min(max(k, 1), len(scores))])


def too_few_to_set(target: Target, n_subjects: int) -> str | None:
    """Why so many subjects of its class cannot set a threshold for the target."""
    if target.level == 1:
        beyond = "above the highest" if target.rate == "specificity" else "under the lowest"
        return (
            f"No number of {target.guarded} can confirm {target}; the threshold is {beyond} of {n_subjects}."
        )
    if n_subjects < (needed := controls_to_set(target.level)):
        return (
            f"Too few {target.guarded} to set a threshold for {target}: there are {n_subjects}, "
            f"and it takes {needed}."
        )
    return None


def controls_to_set(specificity: float) -> int:
    """The fewest controls from which a threshold can be expected to reach a `specificity` under 1."""
    return ceil(1 / (1 - specificity) - 1 - 1e-9)


def controls_to_confirm(specificity: float) -> int:
    """The fewest controls whose exact interval can lie above a `specificity` under 1."""
    return ceil(log(ALPHA / 2) / log(specificity))


def _midway(below: float, above: float) -> float:
    middle = below / 2 + above / 2
    return float(middle if middle > below else above)


def _at_prevalence(sensitivity: Estimate, specificity: Estimate, prevalence: float) -> AtPrevalence:
    return AtPrevalence(
        prevalence=prevalence,
        ppv=_predictive_value(sensitivity, specificity, prevalence),
        npv=_predictive_value(specificity, sensitivity, 1 - prevalence),
    )


def _predictive_value(own: Estimate, other: Estimate, share: float) -> Estimate:
    """Of a call for the class that has this `share`, from the rates at which each class is called rightly."""

    def by_bayes(right: float | None, other_right: float | None) -> float | None:
        if right is None or other_right is None or (right == 0 and other_right == 1):
            return None
        return share * right / (share * right + (1 - share) * (1 - other_right))

    value = by_bayes(own.value, other.value)
    if value is None:
        return Estimate.undefined(own.reason or other.reason or "nobody gets this call")
    return Estimate(value, by_bayes(own.low, other.low), by_bayes(own.high, other.high))


def _class_row(right: int, wrongly_called: int, missed: int) -> dict[str, Any]:
    def ratio(part: int, whole: int) -> float | None:
        return part / whole if whole else None

    return {
        "precision": ratio(right, right + wrongly_called),
        "recall": ratio(right, right + missed),
        "f1-score": ratio(2 * right, 2 * right + wrongly_called + missed),
        "support": right + missed,
    }


def _average(rows: list[dict[str, Any]], weights: list[int]) -> dict[str, Any]:
    def mean(key: str) -> float | None:
        values = [row[key] for row in rows]
        return None if None in values else float(np.average(values, weights=weights))

    support = sum(row["support"] for row in rows)
    return {key: mean(key) for key in ("precision", "recall", "f1-score")} | {"support": support}
