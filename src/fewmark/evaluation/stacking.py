"""A logistic model over other models' log-odds, nested so that no label reaches its own prediction."""

from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from fewmark.cohort.table import as_table
from fewmark.errors import FewmarkError
from fewmark.evaluation.fitting import Fitter, out_of_fold
from fewmark.evaluation.judging import Predictions
from fewmark.evaluation.main_run import ModelRun
from fewmark.evaluation.plan import Plan
from fewmark.evaluation.tasks import Failure, FitTask
from fewmark.metrics.calibration import log_odds
from fewmark.metrics.estimate import Floats
from fewmark.models.pipeline import train
from fewmark.settings import Settings


@dataclass(frozen=True)
class Base:
    """A model's probabilities over the labelled rows, and inside each fold's training rows."""

    outer: Floats
    inner: list[Floats]


def bases(fitter: Fitter, plan: Plan, runs: dict[str, ModelRun], stage: str) -> list[Base]:
    """Cross-validate each model again inside each fold's training rows. Raises if one fails there."""
    inner = [split.inner(plan.seed) for split in plan.splits]
    tasks = {
        name: [
            FitTask(run.tasks[0].model, part, task.columns)
            for task, parts in zip(run.tasks[:-1], inner, strict=True)
            for part in parts
        ]
        for name, run in runs.items()
    }
    found = []
    for name, outcomes in fitter.fit(tasks, stage).items():
        stream, by_fold = iter(outcomes), []
        for parts in inner:
            if isinstance(scores := out_of_fold(parts, list(islice(stream, len(parts)))), Failure):
                raise FewmarkError(f"{name} could not be fitted on an inner fold. {scores.error}")
            by_fold.append(scores)
        found.append(Base(runs[name].predictions().scores[: len(plan.order)], by_fold))
    return found


def stacked(members: list[Base], plan: Plan, settings: Settings, n_rows: int) -> Predictions:
    """For the holdout it learns from the out-of-fold predictions; for a fold, from those made without it."""
    outer = log_odds(np.column_stack([member.outer for member in members]))
    inner = [
        log_odds(np.column_stack(columns))
        for columns in zip(*(member.inner for member in members), strict=True)
    ]
    scores = np.full(n_rows, np.nan)
    splits = [*plan.splits, plan.final_split(len(outer))]
    for split, inputs in zip(splits, [*inner, outer[plan.development]], strict=True):
        if len(split.test):
            model = train("lr", as_table(inputs), plan.design.labels[split.train], None, settings)
            scores[split.test] = model.probability(as_table(outer[split.test][:, model.columns]))
    return Predictions(scores=scores, trained_prevalence=float(plan.development_samples.is_case.mean()))


def padded(predictions: Predictions, n_rows: int) -> Predictions:
    """With no score for the unlabelled rows."""
    scores = predictions.scores
    return replace(predictions, scores=np.pad(scores, (0, n_rows - len(scores)), constant_values=np.nan))
