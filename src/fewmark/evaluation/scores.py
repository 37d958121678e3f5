"""Evaluating scores that were made elsewhere."""

from dataclasses import replace

import numpy as np

from fewmark.cohort.model import Cohort
from fewmark.errors import FewmarkError
from fewmark.evaluation.assembly import assemble, finish
from fewmark.evaluation.judging import Predictions
from fewmark.evaluation.main_run import all_rows
from fewmark.evaluation.plan import unfolded_plan
from fewmark.evaluation.results.evaluation import Evaluation
from fewmark.metrics.estimate import Floats
from fewmark.settings import Settings


def evaluate_scores(cohort: Cohort, settings: Settings) -> Evaluation:
    """Each column of the cohort's table is one model's score, higher in cases.

    Nothing is trained, so no holdout is drawn: the folds serve only to judge thresholds on other rows.
    """
    if cohort.covariates:
        raise FewmarkError(
            "covariates need a model to be trained, so they do not apply to scores made elsewhere"
        )
    plan = unfolded_plan(cohort, [], holdout=0, seed=settings.execution.seed)
    if plan.design.can_fold(plan.development):
        plan = replace(plan, folds=plan.design.folds(plan.development, settings.evaluation.folds, plan.seed))
    table = all_rows(cohort, plan)
    predictions = {
        name: _as_predictions(scores) for name, scores in zip(table.features, table.dense().T, strict=True)
    }
    evaluation = assemble("scores", cohort, plan, predictions, settings)
    gaps = ["A sample without a score is left out for that score."] if evaluation.cohort.n_missing else []
    return finish(evaluation, ["The scores are used as they are, a higher one standing for a case.", *gaps])


def _as_predictions(scores: Floats) -> Predictions:
    return Predictions(
        scores=np.ascontiguousarray(scores), are_probabilities=not ((scores < 0) | (scores > 1)).any()
    )
