"""The whole procedure again: on other folds, and on shuffled labels."""

import numpy as np

from fewmark.cohort.plan import Split, folds_by_row, partition
from fewmark.evaluation.cross_validate import TrainedTable
from fewmark.evaluation.dispatch import successes
from fewmark.evaluation.results.models import PermutationTest, Repeats
from fewmark.evaluation.tasks import Failure
from fewmark.metrics.estimate import Floats
from fewmark.outcomes.protocols import Outcome


def repeats(trained: TrainedTable[Outcome], n_runs: int) -> dict[str, Repeats | Failure]:
    plan = trained.plan
    seeds = np.random.default_rng([plan.seed, 1]).integers(2**32, size=n_runs - 1).tolist()
    partitions = [partition(plan.design, plan.development, len(plan.splits), seed) for seed in seeds]
    return {
        name: aucs
        if isinstance(aucs, Failure)
        else Repeats(aucs=aucs, mean=float(np.mean(aucs)), std=float(np.std(aucs, ddof=1)))
        for name, aucs in _metrics(trained, partitions, "Repeats").items()
    }


def permutation_tests(
    trained: TrainedTable[Outcome], n_permutations: int
) -> dict[str, PermutationTest | Failure]:
    plan = trained.plan
    random = np.random.default_rng([plan.seed, 2])
    designs = [plan.design.shuffled(plan.development, random) for _ in range(n_permutations)]
    partitions = [partition(design, plan.development, len(plan.splits), plan.seed) for design in designs]
    return {
        name: aucs if isinstance(aucs, Failure) else _permutation_test(aucs)
        for name, aucs in _metrics(trained, partitions, "Permutations").items()
    }


def _permutation_test(aucs: list[float]) -> PermutationTest:
    """The observed run, which is the first, counts as one of the permutations, so p is never 0."""
    return PermutationTest(null_aucs=aucs[1:], p_value=sum(value >= aucs[0] for value in aucs) / len(aucs))


def _metrics(
    trained: TrainedTable[Outcome], partitions: list[list[Split[Outcome]]], stage: str
) -> dict[str, list[float] | Failure]:
    """Of the main run, and then of each partition."""
    if not partitions:
        return {}
    rows = trained.plan.development

    def metric(splits: list[Split[Outcome]], scores: Floats) -> float | None:
        design = splits[0].design.take(rows)
        blocks = folds_by_row(splits)[rows] if design.sets is None else design.sets
        return design.outcome.metric(scores[rows], folds=blocks)

    found: dict[str, list[float] | Failure] = {}
    for name, attempts in trained.procedure.scores(list(trained.models), partitions, stage).items():
        runs = successes([trained.models[name].scores(len(trained.work.table)), *attempts])
        if isinstance(runs, Failure):
            found[name] = runs
        else:
            metrics = map(metric, (trained.plan.splits, *partitions), runs)
            found[name] = [value for value in metrics if value is not None]
    return found
