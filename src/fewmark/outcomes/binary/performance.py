"""From scores and calls on some rows to their performance."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from fewmark.metrics.area import auc_estimate, shared_training
from fewmark.metrics.bootstrap import JudgedRows, roc_curve
from fewmark.metrics.calibration import calibration, shift_prevalence
from fewmark.metrics.decision import decision_curve, sweep
from fewmark.metrics.estimate import ONE_CLASS, Flags, Floats, Positions, proportion
from fewmark.metrics.operating import operating_point
from fewmark.metrics.roc import CURVE_SPECIFICITIES, Ranking, above_all_healthy
from fewmark.outcomes.binary.results import Decided, Performance
from fewmark.settings.targets import Target
from fewmark.signature import Signature
from fewmark.signature.rule import Calls

_NEED_PROBABILITIES = ("calibration", "decision_curve")
_CURVES = ("youden", "on_curve", "healthy", "roc", "precision_recall", "sweep", *_NEED_PROBABILITIES)


@dataclass(frozen=True, kw_only=True)
class Predictions:
    """Over all rows, NaN where there is none: out-of-fold, or from the final model."""

    scores: Floats
    aligned: Floats | None = None  # each fold's on the final model's scale, where folds had their own models
    own_calls: Calls | None = None  # of a model that has its own rule
    own_locked: Mapping[Target, Calls] = field(default_factory=dict)  # and its own locked points
    withheld: Flags | None = None  # rows that the model gives no call, for a far value or for having none
    are_probabilities: bool = True
    trained_prevalence: float | None = None  # not known for probabilities made elsewhere
    n_behind_locks: Mapping[Target, int] = field(default_factory=dict)  # where they were set elsewhere

    @classmethod
    def given(cls, scores: Floats) -> Self:
        """Of a test that was made elsewhere. One that says yes or no is its own rule."""
        if np.isin(scores[~np.isnan(scores)], (0, 1)).all():
            return cls(scores=scores, own_calls=Calls(scores == 1, 1.0), are_probabilities=False)
        return cls(scores=scores, are_probabilities=not ((scores < 0) | (scores > 1)).any())

    @classmethod
    def of_signature(cls, signature: Signature, scores: Floats, withheld: Flags) -> Self:
        """By its stored rule, locks and risks."""
        calibration = signature.calibration
        return cls(
            scores=calibration(scores) if calibration else scores,
            own_calls=None if signature.threshold is None else signature.calls_of(scores),
            own_locked={lock.target: signature.locked_at(lock).calls_of(scores) for lock in signature.locks},
            n_behind_locks={lock.target: lock.n_subjects for lock in signature.locks},
            withheld=withheld,
            are_probabilities=calibration is not None,
            trained_prevalence=calibration.prevalence if calibration else None,
        )

    @property
    def comparable(self) -> Floats:
        """The scores to use wherever those of different folds meet."""
        return self.scores if self.aligned is None else self.aligned


def curves(
    samples: JudgedRows, rows: Positions, predictions: Predictions, prevalence: float | None
) -> Performance:
    """All that needs no threshold from elsewhere. `samples` are those of `rows`."""
    is_case, scores, comparable = samples.is_case, predictions.scores[rows], predictions.comparable[rows]
    area, method = auc_estimate(samples, scores)
    found = Performance(
        n_cases=int(is_case.sum()), n_controls=int((~is_case).sum()), auc=area, auc_method=method
    )
    if not samples.has_both_classes:
        return replace(found, undefined=dict.fromkeys(_CURVES, ONE_CLASS))
    widening = 1.0
    if samples.folds is not None:
        found = replace(found, pooled_auc=auc_estimate(samples.pooled, scores)[0])
        widening = float(shared_training(area.value or 0.5)) ** 0.5
    ranking = Ranking.of(is_case, comparable)
    found = replace(
        found,
        youden=operating_point(samples, comparable >= ranking.youden(), ranking.youden(), prevalence),
        on_curve=[ranking.at_specificity(level) for level in CURVE_SPECIFICITIES],
        roc=roc_curve(samples, comparable, widening),
        precision_recall=ranking.precision_recall(),
        sweep=sweep(is_case, scores, are_probabilities=predictions.are_probabilities),
    )
    if samples.healthy.any():
        found = replace(found, healthy=above_all_healthy(is_case, samples.healthy, comparable))
    else:
        found.undefined["healthy"] = "no control is marked as healthy"
    if not predictions.are_probabilities:
        found.undefined.update(dict.fromkeys(_NEED_PROBABILITIES, "the scores are not probabilities"))
        return found
    risks = scores
    if prevalence and predictions.trained_prevalence:
        risks = shift_prevalence(scores, predictions.trained_prevalence, prevalence)
    return replace(
        found,
        calibration=calibration(is_case, scores, samples.subjects),
        decision_curve=decision_curve(is_case, scores),
        decision_curve_at_prevalence=decision_curve(is_case, risks, prevalence) if prevalence else None,
    )


def with_calls(
    found: Performance, samples: JudgedRows, calls: Calls, prevalence: float | None
) -> Performance:
    """With the headline operating point, and that of the decided samples where the rule may abstain."""
    found = replace(found, headline=operating_point(samples, calls.positive, calls.threshold, prevalence))
    if calls.undecided is None:
        return found
    is_decided = ~calls.undecided
    decided = Decided(
        n_undecided=int(calls.undecided.sum()),
        rejection_rate=proportion(calls.undecided, samples.subjects, if_empty="there are no samples"),
        point=operating_point(
            samples.take(is_decided), calls.positive[is_decided], calls.threshold, prevalence
        ),
    )
    return replace(found, decided=decided)
