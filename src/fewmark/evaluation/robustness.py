"""The whole procedure again: on other folds, on shuffled labels, and across studies."""

from itertools import islice

import numpy as np

from fewmark.cohort.model import Cohort
from fewmark.cohort.splits import most_folds
from fewmark.errors import FewmarkError
from fewmark.evaluation.annotations import MISSING, as_levels
from fewmark.evaluation.fitting import Outcome, out_of_fold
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
    design = run.plan.design
    studies = studies_of(run.cohort, run.plan, column)
    members = list(studies.values())
    everyone = np.sort(np.concatenate(members))
    from_others = [[Split(design, _strangers(design, everyone, rows), rows)] for rows in members]
    from_one = [[Split(design, rows, _strangers(design, everyone, rows))] for rows in members]
    within = [_own_folds(run, rows) for rows in members]
    partitions = [*from_others, *from_one, *within]
    models = {}
    for name, scores in _pooled_scores(run, partitions, "Leaving out").items():
        found = iter(zip(partitions, scores, strict=True))
        others, one, own = (list(islice(found, len(members))) for _ in range(3))
        left_out = [_auc_in(run, rows, *made) for rows, made in zip(members, others, strict=True)]
        matrix = [
            [
                _auc_in(run, rows, *(own if trained == tested else one)[trained])
                for tested, rows in enumerate(members)
            ]
            for trained in range(len(members))
        ]
        aucs = [estimate.value for estimate in left_out if estimate.value is not None]
        models[name] = Transfer(
            left_out=left_out, mean_auc=float(np.mean(aucs)) if aucs else None, matrix=matrix
        )
    return LeaveOut(
        column=column,
        groups=list(studies),
        n_cases=[int(np.sum(design.labels[rows] == 1)) for rows in members],
        n_controls=[int(np.sum(design.labels[rows] == 0)) for rows in members],
        models=models,
    )


def _strangers(design: Design, rows: Positions, others: Positions) -> Positions:
    """Those of `rows` whose subject has no sample among `others`."""
    return rows[~np.isin(design.subjects[rows], design.subjects[others])]


def _own_folds(run: MainRun, rows: Positions) -> Partition:
    design = run.plan.design
    can_fold = most_folds(design.labels[rows], design.groups(rows)) >= 2
    return design.partition(rows, len(run.plan.splits), run.plan.seed) if can_fold else []


def _auc_in(run: MainRun, rows: Positions, partition: Partition, scores: Floats | Failure) -> Estimate:
    if isinstance(scores, Failure):
        return Estimate.undefined(scores.error)
    tested = _tested(partition)
    inside = np.isin(tested, rows)
    return auc_estimate(run.plan.design.samples(tested[inside], run.plan.seed), scores[inside])[0]


def _tested(partition: Partition) -> Positions:
    return np.sort(np.concatenate([split.test for split in partition]))


def _pooled_scores(
    run: MainRun, partitions: list[Partition], stage: str
) -> dict[str, list[Floats | Failure]]:
    """Each model's scores on each partition's test rows, with all the tasks in one batch."""

    def scores(partition: Partition, outcomes: list[Outcome]) -> Floats | Failure:
        return (
            out_of_fold(partition, outcomes)
            if partition
            else Failure("there are too few cases or controls to fold")
        )

    splits = [split for partition in partitions for split in partition]
    streams = {
        name: iter(found) for name, found in run.procedure.run(list(run.models), splits, stage).items()
    }
    return {
        name: [scores(partition, list(islice(stream, len(partition)))) for partition in partitions]
        for name, stream in streams.items()
    }


def _pooled_aucs(run: MainRun, partitions: list[Partition], stage: str) -> dict[str, list[float] | Failure]:
    if not partitions:
        return {}
    labels = [partition[0].design.labels[_tested(partition)] for partition in partitions]
    found: dict[str, list[float] | Failure] = {}
    for name, scores in _pooled_scores(run, partitions, stage).items():
        failure = next((made for made in scores if isinstance(made, Failure)), None)
        found[name] = failure or [auc(*pair) for pair in zip(labels, scores, strict=True)]  # type: ignore[misc,arg-type]
    return found
