"""Each study predicted from all the others, from each other one alone, and from its own other folds."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fewmark.cohort.cohort import Cohort
from fewmark.cohort.levels import MISSING, as_levels
from fewmark.cohort.plan import Plan, Split, partition, strangers
from fewmark.errors import FewmarkError
from fewmark.evaluation.analyses.signature import MOST_WITH_VALUES, discovery_of
from fewmark.evaluation.cross_validate import TrainedTable
from fewmark.evaluation.dispatch import successes
from fewmark.evaluation.results.analyses import LeaveOut, Transfer
from fewmark.evaluation.tasks import Failure, FitTask
from fewmark.metrics.estimate import Estimate, Floats, Positions
from fewmark.metrics.operating import OperatingPoint, operating_point
from fewmark.metrics.pooling import pooled_auc
from fewmark.models.catalogue import SIGNATURE
from fewmark.outcomes.binary.judge import Judge
from fewmark.outcomes.protocols import Outcome

MOST_STUDIES = 50


def studies_of(cohort: Cohort[Outcome], plan: Plan[Outcome]) -> dict[str, Positions]:
    """The development rows of each group. Rows without a group take no part."""
    name, rows = cohort.roles.leave_out, plan.development
    levels = as_levels(cohort.annotations[name]).to_numpy()[rows]
    studies = {level: rows[levels == level] for level in sorted(set(levels) - {MISSING})}
    if not 2 <= len(studies) <= MOST_STUDIES:
        raise FewmarkError(
            f"leave_out needs 2 to {MOST_STUDIES} groups in the development set; {name!r} has {len(studies)}"
        )
    return studies


def leave_out(cohort: Cohort[Outcome], trained: TrainedTable[Outcome], judge: Judge) -> LeaveOut | None:
    if cohort.roles.leave_out is None:
        return None
    plan, design = trained.plan, trained.plan.design
    studies = studies_of(cohort, plan)
    members = list(studies.values())
    everyone = np.sort(np.concatenate(members))
    from_others = [[Split(design, strangers(design, everyone, rows), rows)] for rows in members]
    from_one = [[Split(design, rows, strangers(design, everyone, rows))] for rows in members]
    within = [
        partition(design, rows, len(plan.splits), plan.seed) if design.take(rows).most_folds >= 2 else []
        for rows in members
    ]
    scores = trained.procedure.scores(list(trained.models), from_others + from_one + within, "Leaving out")
    rules = _rules(trained, judge, [split for (split,) in from_others])
    return LeaveOut(
        column=cohort.roles.leave_out,
        groups=list(studies),
        n_cases=[judge.headcount(rows).cases for rows in members],
        n_controls=[judge.headcount(rows).controls for rows in members],
        models={
            name: replace(_transfer(judge, members, within, trials), rule=rules.get(name, []))
            for name, trials in scores.items()
        },
        directions=_directions(trained, judge, members),
    )


def _rules(
    trained: TrainedTable[Outcome], judge: Judge, splits: list[Split[Outcome]]
) -> dict[str, list[OperatingPoint]]:
    """Each formula's delivered rule, as the other studies would have locked it."""
    formulas = [name for name in trained.models if trained.work.models[name].is_formula]
    choices = trained.procedure.choose(formulas, splits, "Leaving out")
    tasks = {
        name: [
            FitTask(name, split, columns, "fold")
            for split, columns in zip(splits, trained.procedure.columns(choices[name]), strict=True)
        ]
        for name in formulas
    }
    rules = {}
    for name, attempts in trained.procedure.dispatcher.fit(tasks, "Leaving out: the rule").items():
        if not isinstance(fits := successes(attempts), Failure):
            rules[name] = [
                operating_point(judge.samples(split.test), fit.calls.positive, fit.calls.threshold)
                for split, fit in zip(splits, fits, strict=True)
                if fit.calls
            ]
    return rules


def _directions(
    trained: TrainedTable[Outcome], judge: Judge, members: list[Positions]
) -> dict[str, list[Estimate]]:
    if SIGNATURE.name not in trained.models:
        return {}
    weights = dict(list(discovery_of(trained).signature.weights.items())[:MOST_WITH_VALUES])
    turned = trained.work.table.select(weights).dense() * np.sign(list(weights.values()))
    return {
        name: [judge.estimate(rows, values[rows]) for rows in members]
        for name, values in zip(weights, turned.T, strict=True)
    }


def _transfer(
    judge: Judge,
    members: list[Positions],
    partitions: list[list[Split[Outcome]]],
    trials: list[Floats | Failure],
) -> Transfer:
    def estimate(
        rows: Positions, scores: Floats | Failure, splits: Sequence[Split[Outcome]] = ()
    ) -> Estimate:
        if isinstance(scores, Failure):
            return Estimate.undefined(scores.error)
        return judge.estimate(rows, scores[rows], splits)

    n = len(members)
    from_others, from_one, within = trials[:n], trials[n : 2 * n], trials[2 * n :]
    left_out = list(map(estimate, members, from_others))
    matrix = [[estimate(rows, scores) for rows in members] for scores in from_one]
    for place, rows in enumerate(members):
        matrix[place][place] = estimate(rows, within[place], partitions[place])
    aucs = [one.value for one in left_out if one.value is not None]
    mean = float(np.mean(aucs)) if aucs else None
    return Transfer(left_out=left_out, mean_auc=mean, matrix=matrix, pooled=pooled_auc(left_out))
