"""The whole procedure again: on other folds, on shuffled labels, and across studies."""

from typing import Any

import numpy as np

from fewmark.cohort.model import Cohort
from fewmark.errors import FewmarkError
from fewmark.evaluation.annotations import MISSING, as_levels
from fewmark.evaluation.fitting import successes
from fewmark.evaluation.main_run import MainRun
from fewmark.evaluation.plan import Design, Plan, Split
from fewmark.evaluation.results.analyses import LeaveOut, Transfer
from fewmark.evaluation.results.models import PermutationTest, Repeats
from fewmark.evaluation.tasks import Failure
from fewmark.metrics.bootstrap import auc_estimate
from fewmark.metrics.estimate import Estimate, Floats, Positions
from fewmark.metrics.roc import auc

MOST_STUDIES = 50
Partition = list[Split]


def repeated_aucs(run: MainRun, n_more: int) -> dict[str, list[float] | Failure]:
    plan = run.plan
    seeds = np.random.default_rng([plan.seed, 1]).integers(2**32, size=n_more).tolist()
    partitions = [plan.design.partition(plan.development, len(plan.splits), seed) for seed in seeds]
    return _pooled_aucs(run, partitions, "Repeats")


def null_aucs(run: MainRun, n_permutations: int) -> dict[str, list[float] | Failure]:
    plan, random = run.plan, np.random.default_rng([run.plan.seed, 2])
    designs = [plan.design.shuffled(plan.development, random) for _ in range(n_permutations)]
    partitions = [design.partition(plan.development, len(plan.splits), plan.seed) for design in designs]
    return _pooled_aucs(run, partitions, "Permutations")


def repeats(aucs: list[float]) -> Repeats:
    return Repeats(aucs=aucs, mean=float(np.mean(aucs)), std=float(np.std(aucs, ddof=1)))


def permutation_test(observed: float, null: list[float]) -> PermutationTest:
    """The observed run counts as one of the permutations, so p is never 0."""
    return PermutationTest(
        null_aucs=null, p_value=(1 + sum(value >= observed for value in null)) / (1 + len(null))
    )


def studies_of(cohort: Cohort, plan: Plan, name: str) -> dict[str, Positions]:
    """The development rows of each group. Rows without a group take no part."""
    rows = plan.development
    levels = as_levels(plan.column(cohort, name)).to_numpy()[rows]
    studies = {level: rows[levels == level] for level in sorted(set(levels) - {MISSING})}
    if not 2 <= len(studies) <= MOST_STUDIES:
        raise FewmarkError(
            f"leave_out needs 2 to {MOST_STUDIES} groups in the development set; {name!r} has {len(studies)}"
        )
    return studies


def leave_out(run: MainRun, column: str) -> LeaveOut:
    """Each group predicted from all the others, from each other one alone, and from its own other folds."""
    plan, design = run.plan, run.plan.design
    studies = studies_of(run.cohort, plan, column)
    members = list(studies.values())
    everyone = np.sort(np.concatenate(members))
    partitions = [
        *([Split(design, _strangers(design, everyone, rows), rows)] for rows in members),
        *([Split(design, rows, _strangers(design, everyone, rows))] for rows in members),
        *(
            design.partition(rows, len(plan.splits), plan.seed) if design.can_fold(rows) else []
            for rows in members
        ),
    ]
    scores = run.procedure.scores(list(run.models), partitions, "Leaving out")
    return LeaveOut(
        column=column,
        groups=list(studies),
        n_cases=[int(np.sum(design.labels[rows] == 1)) for rows in members],
        n_controls=[int(np.sum(design.labels[rows] == 0)) for rows in members],
        models={
            name: _transfer(plan, members, list(zip(partitions, made, strict=True)))
            for name, made in scores.items()
        },
    )


def _transfer(
    plan: Plan, members: list[Positions], trials: list[tuple[Partition, Floats | Failure]]
) -> Transfer:
    n = len(members)
    from_others, from_one, within = trials[:n], trials[n : 2 * n], trials[2 * n :]
    left_out = [_auc_in(plan, rows, *trial) for rows, trial in zip(members, from_others, strict=True)]
    matrix = [
        [_auc_in(plan, members[test], *(within if train == test else from_one)[train]) for test in range(n)]
        for train in range(n)
    ]
    aucs = [estimate.value for estimate in left_out if estimate.value is not None]
    return Transfer(left_out=left_out, mean_auc=float(np.mean(aucs)) if aucs else None, matrix=matrix)


def _strangers(design: Design, rows: Positions, others: Positions) -> Positions:
    """Those of `rows` whose subject has no sample among `others`."""
    return rows[~np.isin(design.subjects[rows], design.subjects[others])]


def _auc_in(plan: Plan, rows: Positions, partition: Partition, scores: Floats | Failure) -> Estimate:
    if isinstance(scores, Failure):
        return Estimate.undefined(scores.error)
    tested = np.sort(np.concatenate([split.test for split in partition]))
    inside = np.isin(tested, rows)
    return auc_estimate(plan.design.samples(tested[inside], plan.seed), scores[inside])[0]


def _pooled_aucs(run: MainRun, partitions: list[Partition], stage: str) -> dict[str, list[float] | Failure]:
    if not partitions:
        return {}
    labels = [partition[0].design.labels[run.plan.development] for partition in partitions]
    found: dict[str, Any] = {}
    for name, scores in run.procedure.scores(list(run.models), partitions, stage).items():
        made = successes(scores)
        found[name] = made if isinstance(made, Failure) else list(map(auc, labels, made))
    return found
