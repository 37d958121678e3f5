"""Whether cross-validated figures mean what they say: the table of docs/evaluation.md.

    python benchmarks/calibration_study.py [RUNS]

Each simulated cohort is evaluated as usual. The truth is the AUC that the folds' models have on new samples.
"""

import sys
from dataclasses import replace
from itertools import combinations, product
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtri

from fewmark.cohort.arrays import study_of
from fewmark.cohort.plan import make_plan
from fewmark.cohort.scale import Scale
from fewmark.evaluation.tasks import FitTask, Workload
from fewmark.metrics.roc import auc
from fewmark.models.catalogue import record_of
from fewmark.outcomes.binary.judge import Judge
from fewmark.outcomes.binary.performance import Predictions
from fewmark.outcomes.binary.reading import binary_cohorts
from fewmark.settings import Settings

MODELS = ("signature", "ridge", "xgb")
N_FEATURES, N_INFORMATIVE, N_NEW = 20, 5, 4000
BEST_AUCS = {"none": 0.5, "weak": 0.75, "strong": 0.95}
SAME_SUBJECT = 0.7  # the correlation of a subject's samples
RUNS = 36


class Condition(NamedTuple):
    samples: int
    signal: str
    cases: float
    repeats: int

    @property
    def n_case_subjects(self):
        return round(self.samples / self.repeats * self.cases)


CONDITIONS = [
    condition
    for values in product((30, 120, 500), BEST_AUCS, (0.5, 0.1), (1, 3))
    if (condition := Condition(*values)).n_case_subjects >= 3
]


def drawn(is_case, subjects, signal, random):
    shared = random.normal(size=(subjects.max() + 1, N_FEATURES))[subjects]
    values = SAME_SUBJECT**0.5 * shared + (1 - SAME_SUBJECT) ** 0.5 * random.normal(size=shared.shape)
    values[is_case, :N_INFORMATIVE] += ndtri(BEST_AUCS[signal]) * (2 / N_INFORMATIVE) ** 0.5
    return values


def simulated(condition, run, models=MODELS):
    """The plan, and for each model its out-of-fold probabilities and its true AUC."""
    random = np.random.default_rng([CONDITIONS.index(condition), run])
    subjects = np.arange(condition.samples) // condition.repeats
    is_case = subjects < condition.n_case_subjects
    n_new = N_NEW if condition.signal != "none" else 2
    is_new_case = np.arange(n_new) % 2 == 1
    values = np.vstack(
        [
            drawn(is_case, subjects, condition.signal, random),
            drawn(is_new_case, np.arange(n_new), condition.signal, random),
        ]
    )
    unknown = np.full(n_new, np.nan)
    study = study_of({"features": values}, {"y": np.r_[is_case, unknown], "groups": np.r_[subjects, unknown]})
    settings = Settings()
    (cohort,) = binary_cohorts(study, settings.inputs)
    plan = make_plan(cohort, holdout=0, n_folds=5, seed=run)

    # Every fold's model also scores the new samples, which have no labels here.
    new = plan.listing[condition.samples :]
    scale = Scale.learn(cohort.labelled, "none")
    records = {name: record_of(name).configured(settings, is_local=True) for name in models}
    work = Workload(scale.markers(cohort.table), scale, records, run)
    labels = [plan.design.outcome.is_case[split.test] for split in plan.splits]
    n_pairs = [one.sum() * (~one).sum() for one in labels]
    found = {}
    for name in models:
        scores, aucs = np.empty(condition.samples), []
        for split in plan.splits:
            fit = FitTask(name, replace(split, test=np.r_[split.test, new])).run(work, n_threads=1)
            scores[split.test] = fit.scores[:-n_new]
            aucs.append(auc(is_new_case, fit.scores[-n_new:]))
        found[name] = scores, 0.5 if condition.signal == "none" else np.average(aucs, weights=n_pairs)
    return plan, found


def figures(plan, found):
    """One record for each model. A test is judged against the true difference, which is 0 without signal."""
    judge = Judge(plan)
    rejected = {name: [] for name in found}
    for first, second in combinations(found, 2):
        predictions = (Predictions(scores=found[name][0]) for name in (first, second))
        estimate = judge.difference("cv", *predictions).estimate
        truth = found[first][1] - found[second][1]
        for name in (first, second):
            rejected[name].append(estimate.low is not None and not estimate.low <= truth <= estimate.high)
    for name, (scores, truth) in found.items():
        shown = judge.estimate(plan.development, scores, plan.splits)
        yield {
            "model": name,
            "bias": shown.value - truth,
            "pooled bias": auc(judge.is_case, scores) - truth,
            "held": shown.low <= truth <= shown.high,
            "rejected": np.mean(rejected[name]),
            "risk": scores.mean() / judge.is_case.mean(),
        }


def show(records):
    """Each level of each factor, over all levels of the others."""
    table = pd.DataFrame(records)
    measures = ["bias", "pooled bias", "held", "rejected", "risk"]
    for factor in Condition._fields:
        print(table.groupby([factor, "model"], sort=False)[measures].mean().round(3), end="\n\n")


if __name__ == "__main__":
    n_runs = int(sys.argv[1]) if sys.argv[1:] else RUNS
    show(
        condition._asdict() | record
        for condition in CONDITIONS
        for run in range(n_runs)
        for record in figures(*simulated(condition, run))
    )
