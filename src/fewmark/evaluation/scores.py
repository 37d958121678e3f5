"""Evaluating scores that were made elsewhere."""

import numpy as np

from fewmark.cohort.cohort import Cohort
from fewmark.cohort.plan import make_plan
from fewmark.evaluation.results.findings import Findings
from fewmark.evaluation.summary import cohort_summary, summarise
from fewmark.outcomes.binary import Binary
from fewmark.outcomes.binary.judge import Judge
from fewmark.outcomes.binary.performance import Predictions
from fewmark.settings import Settings


def evaluate_given_scores(cohort: Cohort[Binary], settings: Settings) -> Findings:
    """Each column of the cohort's table is one model's score, higher in cases.

    Nothing is trained, so no holdout is drawn: the folds serve only to judge thresholds on other rows.
    """
    options, seed = settings.evaluation, settings.execution.seed
    plan = make_plan(cohort, holdout=0, n_folds=0, seed=seed)
    if plan.final_split.training.most_folds >= 2:
        plan = make_plan(cohort, holdout=0, n_folds=options.folds, seed=seed)
    predictions = {}
    for name, scores in zip(cohort.table.features, cohort.table.dense().T, strict=True):
        predictions[name] = Predictions.given(np.ascontiguousarray(scores))
    actions = ["The scores are used as they are, a higher one standing for a case."]
    if cohort.n_gaps:
        actions.append("A sample without a score is left out for that score.")
    judge = Judge(
        plan,
        settings,
        is_trained=False,
    )
    return summarise(
        "scores", cohort, cohort_summary(cohort, judge, "other", actions), judge, predictions, settings
    )
