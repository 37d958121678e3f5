"""A logistic model over other models' log-odds, nested so that no label reaches its own prediction."""

from dataclasses import dataclass

import numpy as np

from fewmark.cohort.plan import Plan
from fewmark.cohort.scale import Scale
from fewmark.cohort.table import as_table
from fewmark.errors import FewmarkError
from fewmark.evaluation.cross_validate import ModelFits
from fewmark.evaluation.dispatch import Dispatcher, out_of_fold, successes
from fewmark.evaluation.tasks import Failure, FitTask
from fewmark.metrics.calibration import log_odds
from fewmark.metrics.estimate import Floats
from fewmark.models.catalogue import LOGISTIC
from fewmark.models.record import TrainingSet
from fewmark.outcomes.binary.performance import Predictions
from fewmark.outcomes.protocols import Outcome


@dataclass(frozen=True)
class StackMember:
    """A model's probabilities by row: its own predictions, and those inside each fold's training rows."""

    outer: Floats
    inner: list[Floats]


def members_of(
    dispatcher: Dispatcher, plan: Plan[Outcome], models: dict[str, ModelFits], stage: str
) -> list[StackMember]:
    """Cross-validate each model again inside each fold's training rows. Raises if one fails there."""
    inner = [split.inner(plan.seed) for split in plan.splits]
    tasks = {
        (name, fold): [FitTask(name, part, fits.tasks[fold].columns) for part in parts]
        for name, fits in models.items()
        for fold, parts in enumerate(inner)
    }
    attempts = dispatcher.fit(tasks, stage)
    members = []
    for name, fits in models.items():
        scores = successes(out_of_fold(parts, attempts[name, fold]) for fold, parts in enumerate(inner))
        if isinstance(scores, Failure):
            raise FewmarkError(f"{name} could not be fitted on an inner fold. {scores.error}")
        members.append(StackMember(fits.predictions(len(plan.listing)).scores, scores))
    return members


def stacked(members: list[StackMember], plan: Plan[Outcome]) -> Predictions:
    """For the holdout it learns from the out-of-fold predictions; for a fold, from those made without it."""
    outer = log_odds(np.column_stack([member.outer for member in members]))
    inner = [
        log_odds(np.column_stack([one.inner[fold] for one in members])) for fold in range(len(plan.splits))
    ]
    scores = np.full(len(outer), np.nan)
    for split, inputs in zip([*plan.splits, plan.final_split], [*inner, outer], strict=True):
        rows = split.test[~np.isnan(outer[split.test]).any(axis=1)]
        if len(rows):
            training = TrainingSet(
                Scale().markers(as_table(inputs[split.train])), split.training, Scale(), plan.seed
            )
            scores[rows] = LOGISTIC.train(training).probability(Scale().markers(as_table(outer[rows])))
    return Predictions(
        scores=scores, trained_prevalence=float(plan.final_split.training.outcome.target.mean())
    )
