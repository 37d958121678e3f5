"""Each model in each subgroup, from the out-of-fold predictions."""

from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np

from fewmark.cohort.model import Cohort
from fewmark.evaluation.annotations import levels_of
from fewmark.evaluation.judging import Judge
from fewmark.evaluation.plan import Plan
from fewmark.evaluation.results.cohort import Subgroup, SubgroupScore, SubgroupTable
from fewmark.evaluation.results.models import ModelResult
from fewmark.metrics.bootstrap import Samples, auc_estimate
from fewmark.metrics.estimate import Estimate, Flags, Floats
from fewmark.metrics.operating import sensitivity_and_specificity

MOST_LEVELS = 30


@dataclass(frozen=True)
class _OutOfFold:
    scores: Floats
    headline: Flags | None
    youden: Flags | None


def subgroup_tables(
    cohort: Cohort, plan: Plan, judges: dict[str, Judge], models: dict[str, ModelResult]
) -> list[SubgroupTable]:
    roles: dict[Any, Any] = dict.fromkeys((*cohort.subgroups, cohort.leave_out), "other")
    roles |= {cohort.assay: "assay", cohort.cancer_type: "cancer_type"}
    roles.pop(None, None)
    if not roles:
        return []
    predicted = {name: _out_of_fold(judge, models[name]) for name, judge in judges.items()}
    tables = []
    for column, role in roles.items():
        levels = levels_of(plan.column(cohort, column).iloc[plan.development])
        groups = [
            _subgroup(*level, plan.development_samples, predicted) for level in islice(levels, MOST_LEVELS)
        ]
        tables.append(
            SubgroupTable(column=column, role=role, groups=groups, n_groups_left_out=sum(1 for _ in levels))
        )
    return tables


def _out_of_fold(judge: Judge, model: ModelResult) -> _OutOfFold:
    rows, calls = judge.plan.development, judge.headline_calls()
    scores, youden = judge.predictions.scores[rows], model.cv.youden
    at_youden = scores >= youden.threshold if youden and youden.threshold is not None else None
    return _OutOfFold(scores, calls.positive[rows] if calls else None, at_youden)


def _subgroup(level: str, rows: Flags, everyone: Samples, predicted: dict[str, _OutOfFold]) -> Subgroup:
    inside, with_controls = everyone.take(rows), rows | ~everyone.is_case
    widened = everyone.take(with_controls) if inside.is_case.all() else None
    scores = {}
    for name, model in predicted.items():
        sensitivity, specificity = _rates(inside, model, model.headline, rows)
        youden_sensitivity, youden_specificity = _rates(inside, model, model.youden, rows)
        scores[name] = SubgroupScore(
            sensitivity=sensitivity,
            specificity=specificity,
            auc=_auc(inside, model.scores[rows]),
            auc_against_all_controls=_auc(widened, model.scores[with_controls]) if widened else None,
            youden_sensitivity=youden_sensitivity,
            youden_specificity=youden_specificity,
        )
    return Subgroup(level=level, n_samples=len(inside), n_cases=int(inside.is_case.sum()), models=scores)


def _rates(inside: Samples, model: _OutOfFold, calls: Flags | None, rows: Flags) -> tuple[Estimate, Estimate]:
    if calls is None:
        return (Estimate.undefined("the model has no threshold"),) * 2
    is_scored = ~np.isnan(model.scores[rows])
    return sensitivity_and_specificity(inside.take(is_scored), calls[rows][is_scored])


def _auc(samples: Samples, scores: Floats) -> Estimate:
    is_scored = ~np.isnan(scores)
    return auc_estimate(samples.take(is_scored), scores[is_scored])[0]
