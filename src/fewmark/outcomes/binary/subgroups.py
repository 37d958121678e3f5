"""Each model within groups of the judged samples, at every threshold."""

from collections.abc import Mapping

import numpy as np

from fewmark.cohort.plan import Stage
from fewmark.metrics.bootstrap import JudgedRows
from fewmark.metrics.estimate import Estimate, Flags, Positions
from fewmark.metrics.operating import sensitivity_and_specificity
from fewmark.outcomes.binary.judge import Judge, auc_of_scored
from fewmark.outcomes.binary.performance import Predictions
from fewmark.outcomes.binary.results import Judgement, Subgroup, SubgroupPoint, SubgroupScore
from fewmark.settings.targets import Target

_NO_THRESHOLD = Estimate.undefined("the model has no threshold")


def subgroups(
    judge: Judge,
    stage: Stage,
    levels: Mapping[str, Flags],
    models: Mapping[str, Judgement],
    predictions: Mapping[str, Predictions],
) -> list[Subgroup]:
    """`levels` say which of the stage's rows are in each."""
    by_model = {name: _Model(judge, stage, models[name], made) for name, made in predictions.items()}
    is_case = judge.judged[stage].is_case
    return [
        Subgroup(
            level=level,
            n_samples=int(is_inside.sum()),
            n_cases=int(is_case[is_inside].sum()),
            models={name: model.within(is_inside) for name, model in by_model.items()},
        )
        for level, is_inside in levels.items()
    ]


class _Model:
    """One model's scores and calls on the rows of a stage."""

    def __init__(self, judge: Judge, stage: Stage, judgement: Judgement, predictions: Predictions) -> None:
        rows: Positions = judge.plan.rows(stage)
        self.everyone = judge.judged[stage]
        self.scores = predictions.scores[rows]
        self.is_called: dict[Target | None, Flags] = {}
        if headline := judge.headline_calls(predictions):
            self.is_called[None] = headline.positive[rows]
        for target, calls in judge.locked_calls(predictions).items():
            self.is_called[target] = calls.positive[rows]
        youden = getattr(judgement, stage).youden
        self.at_youden = None
        if youden and youden.threshold is not None:
            self.at_youden = predictions.comparable[rows] >= youden.threshold

    def within(self, is_inside: Flags) -> SubgroupScore:
        is_judged = is_inside & ~np.isnan(self.scores)
        judged = self.everyone.take(is_judged)
        points = [_point(target, judged, called[is_judged]) for target, called in self.is_called.items()]
        youden = None if self.at_youden is None else _point(None, judged, self.at_youden[is_judged])
        against_all = None
        if self.everyone.is_case[is_inside].all():
            with_controls = is_inside | ~self.everyone.is_case
            against_all = auc_of_scored(self.everyone.take(with_controls), self.scores[with_controls])
        return SubgroupScore(
            sensitivity=points[0].sensitivity if points else _NO_THRESHOLD,
            specificity=points[0].specificity if points else _NO_THRESHOLD,
            auc=auc_of_scored(judged, self.scores[is_judged]),
            auc_against_all_controls=against_all,
            youden_sensitivity=youden.sensitivity if youden else _NO_THRESHOLD,
            youden_specificity=youden.specificity if youden else _NO_THRESHOLD,
            points=points,
        )


def _point(target: Target | None, samples: JudgedRows, is_called: Flags) -> SubgroupPoint:
    tn, fp, fn, tp = np.bincount(2 * samples.is_case + is_called, minlength=4).tolist()
    sensitivity, specificity = sensitivity_and_specificity(samples, is_called)
    return SubgroupPoint(
        target=target, tp=tp, fn=fn, tn=tn, fp=fp, sensitivity=sensitivity, specificity=specificity
    )
