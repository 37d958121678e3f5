"""A logistic model over other models' log-odds, nested so that no label reaches its own prediction."""

from dataclasses import dataclass, replace

import numpy as np

from fewmark.cohort.table import as_table
from fewmark.errors import FewmarkError
from fewmark.evaluation.fitting import Fitter, out_of_fold, successes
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
    """A model's probabilities over the rows that it can score, and inside each fold's training rows."""

    outer: Floats
    inner: list[Floats]


def bases(fitter: Fitter, plan: Plan, runs: dict[str, ModelRun], stage: str) -> list[Base]:
    """Cross-validate each model again inside each fold's training rows. Raises if one fails there."""
    inner = [split.inner(plan.seed) for split in plan.splits]
    tasks = {
        (name, fold): [FitTask(name, part, run.tasks[fold].columns) for part in parts]
        for name, run in runs.items()
        for fold, parts in enumerate(inner)
    }
    outcomes, found = fitter.fit(tasks, stage), []
    for name, run in runs.items():
        scores = successes(out_of_fold(parts, outcomes[name, fold]) for fold, parts in enumerate(inner))
        if isinstance(scores, Failure):
            raise FewmarkError(f"{name} could not be fitted on an inner fold. {scores.error}")
        found.append(Base(run.predictions().scores, scores))
    return found


def stacked(members: list[Base], plan: Plan, settings: Settings, n_rows: int) -> Predictions:
    """For the holdout it learns from the out-of-fold predictions; for a fold, from those made without it."""
    n_scored = min(len(member.outer) for member in members)
    outer = log_odds(np.column_stack([member.outer[:n_scored] for member in members]))
    inner = [
        log_odds(np.column_stack(columns))
        for columns in zip(*(member.inner for member in members), strict=True)
    ]
    scores = np.full(n_rows, np.nan)
    splits = [*plan.splits, plan.final_split(n_scored)]
    for split, inputs in zip(splits, [*inner, outer[plan.development]], strict=True):
        if len(split.test):
            model = train("lr", as_table(inputs), plan.design.labels[split.train], None, settings)
            scores[split.test] = model.probability(as_table(outer[split.test][:, model.columns]))
    return Predictions(scores=scores, trained_prevalence=float(plan.development_samples.is_case.mean()))


def padded(predictions: Predictions, n_rows: int) -> Predictions:
    """With no score for the unlabelled rows."""
    scores = predictions.scores
    return replace(predictions, scores=np.pad(scores, (0, n_rows - len(scores)), constant_values=np.nan))
