"""Handing tasks to the executor, each after its feature selection."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from fewmark.cohort.plan import Split
from fewmark.evaluation.execution.executor import Executor
from fewmark.evaluation.tasks import Failure, Fit, FitTask, SelectTask, Workload, attempt
from fewmark.metrics.estimate import Floats
from fewmark.models.selection import Selection
from fewmark.outcomes.protocols import Outcome

Key = TypeVar("Key")
Result = TypeVar("Result")


@dataclass(frozen=True)
class Dispatcher:
    work: Workload
    executor: Executor
    prefix: str = ""  # of each stage's name

    def fit(self, tasks: Mapping[Key, list[FitTask]], stage: str) -> dict[Key, list[Fit | Failure]]:
        """The results of each list of tasks, in their order. All run as one batch."""
        ready = dict(enumerate(task for batch in tasks.values() for task in batch))
        results: dict[int, Fit | Failure] = {}
        counts = {}
        for place, selection in self._select(ready, f"{stage}: selecting features").items():
            if isinstance(selection, Failure):
                results[place] = selection
                del ready[place]
            else:
                ready[place] = replace(ready[place], columns=selection.columns)
                counts[place] = selection.qc
        for place, result in self._run(ready, stage).items():
            results[place] = result
            if isinstance(result, Fit):
                result.selection = counts.get(place)
        in_order = (results[place] for place in sorted(results))
        return {key: [next(in_order) for _ in batch] for key, batch in tasks.items()}

    def _select(self, tasks: dict[int, FitTask], stage: str) -> dict[int, Selection | Failure]:
        """Models with the same rows and columns share one selection."""
        if self.work.selection == "none":
            return {}
        keys = {}
        for place, task in tasks.items():
            if not self.work.models[task.model].is_formula:
                columns = None if task.columns is None else task.columns.tobytes()
                keys[place] = id(task.split.design), task.split.train.tobytes(), columns
        distinct = {key: SelectTask(tasks[place].split, tasks[place].columns) for place, key in keys.items()}
        found = self._map(distinct, stage)
        return {place: found[key] for place, key in keys.items()}

    def _run(self, tasks: dict[int, FitTask], stage: str) -> dict[int, Fit | Failure]:
        models = {place: self.work.models[task.model] for place, task in tasks.items()}
        together, alone, on_gpu = {}, {}, {}
        for place in sorted(tasks, key=lambda place: (-models[place].cost, -len(tasks[place].split.train))):
            if models[place].is_foundation:
                on_gpu[place] = tasks[place]
            elif self.executor.is_local and not models[place].is_thread_safe:
                alone[place] = tasks[place]
            else:
                together[place] = tasks[place]
        return (
            self._map(together, stage)
            | self._map(alone, f"{stage}: your own models", serial=True)
            | self._map(on_gpu, f"{stage}: foundation models", serial=True)
        )

    def _map(
        self, tasks: Mapping[Key, FitTask | SelectTask], stage: str, serial: bool = False
    ) -> dict[Key, Any]:
        if not tasks:
            return {}
        n_threads = self.executor.threads_per_task(len(tasks))
        results = self.executor.map(
            attempt, self.work, tasks.values(), stage=self.prefix + stage, serial=serial, n_threads=n_threads
        )
        return dict(zip(tasks, results, strict=True))


def successes(attempts: Iterable[Result | Failure]) -> list[Result] | Failure:
    """All the results, or the first failure."""
    results = []
    for result in attempts:
        if isinstance(result, Failure):
            return result
        results.append(result)
    return results


def by_row(
    splits: Sequence[Split[Outcome]], values: Iterable[Any], n_rows: int, default: object = np.nan
) -> NDArray[Any]:
    """Each split's values at its test rows."""
    parts = list(values)
    joined = np.full((n_rows, *np.shape(parts[0])[1:]), default)
    for split, part in zip(splits, parts, strict=True):
        if len(split.test):
            joined[split.test] = part
    return joined


def out_of_fold(splits: Sequence[Split[Outcome]], attempts: Iterable[Fit | Failure]) -> Floats | Failure:
    """Over the labelled rows, NaN where no split tests."""
    fits = successes(attempts) if splits else Failure("there are too few cases or controls for folds")
    if isinstance(fits, Failure):
        return fits
    return by_row(splits, (fit.scores for fit in fits), len(splits[0].design))
