"""A logistic model over other models' log-odds, nested so that no label reaches its own prediction."""

import numpy as np
import pandas as pd

from fewmark.cohort.plan import Plan
from fewmark.cohort.scale import Scale, ScaledTable
from fewmark.errors import FewmarkError
from fewmark.evaluation.alignment import aligned_by_row
from fewmark.evaluation.cross_validate import ModelFits
from fewmark.evaluation.dispatch import Dispatcher, successes
from fewmark.evaluation.tasks import Failure, FitTask, Workload
from fewmark.metrics.calibration import log_odds
from fewmark.metrics.estimate import Floats
from fewmark.models.catalogue import LOGISTIC
from fewmark.outcomes.binary.performance import Predictions
from fewmark.outcomes.protocols import Outcome

# A model's probabilities by row, for each fold and last for the final model. The split's test rows have
# those of its model. Its training rows have those of fits that left them out, on that model's scale.
StackMember = list[Floats]


def members_of(
    dispatcher: Dispatcher, plan: Plan[Outcome], models: dict[str, ModelFits], n_rows: int, stage: str
) -> list[StackMember]:
    """Cross-validate each model again inside each fold's training rows. Raises if one fails there."""
    inner = [split.inner(plan.seed) for split in plan.splits]
    tasks = {
        (name, fold): [FitTask(name, part, fits.tasks[fold].columns, "aligning") for part in parts]
        for name, fits in models.items()
        for fold, parts in enumerate(inner)
    }
    attempts = dispatcher.fit(tasks, stage)
    members = []
    for name, fits in models.items():
        by_split = []
        for fold, parts in enumerate(inner):
            if isinstance(found := successes(attempts[name, fold]), Failure):
                raise FewmarkError(f"{name} could not be fitted on an inner fold. {found.error}")
            by_split.append(aligned_by_row(parts, found, plan.splits[fold], fits.folds[fold], n_rows))
        members.append([*by_split, fits.predictions(n_rows).comparable])
    return members


def stacked(members: list[StackMember], plan: Plan[Outcome]) -> Predictions:
    """For the holdout it learns from the out-of-fold predictions; for a fold, from those made without it."""
    tasks = [FitTask(LOGISTIC.name, split) for split in (*plan.splits, plan.final_split)]
    n_rows, names = len(members[0][0]), pd.RangeIndex(len(members)).astype(str)
    fits = []
    for task, *columns in zip(tasks, *members, strict=True):
        table = ScaledTable(log_odds(np.column_stack(columns)), pd.RangeIndex(n_rows), names)
        fits.append(task.run(Workload(table, Scale(), {LOGISTIC.name: LOGISTIC}, plan.seed), 1))
    return ModelFits(tasks, fits, []).predictions(n_rows)
