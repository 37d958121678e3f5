"""Handing tasks to the executor, each after its feature selection."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import numpy as np

from fewmark.evaluation.execution import Executor
from fewmark.evaluation.plan import Split
from fewmark.evaluation.tasks import Failure, Fit, FitTask, SelectTask, Workload, attempt
from fewmark.metrics.estimate import Floats, Positions
from fewmark.models.foundation import FOUNDATION_MODELS
from fewmark.models.registry import FORMULA_MODELS
from fewmark.models.selection import Selection

Key = TypeVar("Key")
Result = TypeVar("Result")
Outcome = Fit | Failure
_SLOWEST_FIRST = {"signature": 0, "jury": 0, "xgb": 1, "rf": 2}


@dataclass(frozen=True)
class Fitter:
    work: Workload
    executor: Executor
    prefix: str = ""  # of each stage's name

    def fit(self, tasks: dict[Key, list[FitTask]], stage: str) -> dict[Key, list[Outcome]]:
        """The outcomes of each list of tasks, in their order. All run as one batch."""
        flat = [task for batch in tasks.values() for task in batch]
        selections = self._select(flat, f"{stage}: selecting features")
        outcomes: dict[int, Any] = {
            place: found for place, found in selections.items() if isinstance(found, Failure)
        }
        ready = {
            place: replace(task, columns=selections[place].columns) if place in selections else task
            for place, task in enumerate(flat)
            if place not in outcomes
        }
        outcomes |= self._run(ready, stage)
        for place, selection in selections.items():
            if isinstance(outcomes[place], Fit):
                outcomes[place].selection = selection.qc
        in_order = (outcomes[place] for place in range(len(flat)))
        return {key: [next(in_order) for _ in batch] for key, batch in tasks.items()}

    def _select(self, tasks: list[FitTask], stage: str) -> dict[int, Any]:
        """Each task's `Selection` or `Failure`. Models with the same rows and columns share one."""
        if self.work.settings.evaluation.selection == "none":
            return {}
        keys = {
            place: _selection_key(task)
            for place, task in enumerate(tasks)
            if task.model not in FORMULA_MODELS
        }
        distinct = {key: SelectTask(tasks[place].split, tasks[place].columns) for place, key in keys.items()}
        found: dict[Any, Selection | Failure] = self._map(distinct, stage)
        return {place: found[key] for place, key in keys.items()}

    def _run(self, tasks: dict[int, FitTask], stage: str) -> dict[int, Outcome]:
        on_gpu = {place: task for place, task in tasks.items() if task.model in FOUNDATION_MODELS}
        places = sorted(tasks.keys() - on_gpu.keys(), key=lambda place: _cost_rank(tasks[place]))
        threads = replace(self.work.settings.execution, jobs=self.executor.threads_per_task(len(places)))
        on_cpu = {place: replace(tasks[place], execution=threads) for place in places}
        return self._map(on_cpu, stage) | self._map(on_gpu, f"{stage}: foundation models", serial=True)

    def _map(self, tasks: dict[Any, Any], stage: str, serial: bool = False) -> dict[Any, Any]:
        if not tasks:
            return {}
        results = self.executor.map(
            attempt, self.work, list(tasks.values()), stage=self.prefix + stage, serial=serial
        )
        return dict(zip(tasks, results, strict=True))


def successes(outcomes: Iterable[Result | Failure]) -> list[Result] | Failure:
    """All the results, or the first failure."""
    results = []
    for outcome in outcomes:
        if isinstance(outcome, Failure):
            return outcome
        results.append(outcome)
    return results


def pooled(splits: Sequence[Split], values: Iterable[Any]) -> Floats:
    """The values of each split's test rows, joined in order of row."""
    rows: Positions = np.concatenate([split.test for split in splits])
    return np.concatenate(list(values))[np.argsort(rows)]


def out_of_fold(splits: Sequence[Split], outcomes: Iterable[Outcome]) -> Floats | Failure:
    fits = successes(outcomes) if splits else Failure("there are too few cases or controls for folds")
    return fits if isinstance(fits, Failure) else pooled(splits, (fit.scores for fit in fits))


def _selection_key(task: FitTask) -> tuple[int, bytes, bytes | None]:
    columns = None if task.columns is None else task.columns.tobytes()
    return id(task.split.design), task.split.train.tobytes(), columns


def _cost_rank(task: FitTask) -> tuple[int, int]:
    return _SLOWEST_FIRST.get(task.model, 3), -len(task.split.train)
