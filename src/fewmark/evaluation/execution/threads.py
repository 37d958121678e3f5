"""Running tasks on this process's threads, with one native thread each."""

import sys
import warnings
from collections.abc import Callable, Generator, Iterator
from contextlib import contextmanager
from functools import lru_cache
from importlib import import_module
from typing import Any

from joblib import Parallel, cpu_count, delayed
from threadpoolctl import ThreadpoolController


class Threads:
    """Never more of them than the CPU affinity and the cgroup allow."""

    def __init__(self, jobs: int) -> None:
        self.count = cpu_count() if jobs < 0 else min(jobs, cpu_count())

    def threads_per_task(self, n_tasks: int) -> int:
        return max(self.count // max(n_tasks, 1), 1)

    def run(
        self, function: Callable[[Any, Any], Any], data: Any, tasks: dict[int, Any], serial: bool
    ) -> Generator[tuple[int, Any]]:
        """Each task's place and result, as they finish."""
        at_once, n_threads = (1, self.count) if serial else (min(self.count, len(tasks)), 1)
        parallel = Parallel(at_once, backend="threading", return_as="generator_unordered")
        with _steady_warning_filters(), limit_blas():
            finished = parallel(
                delayed(run_task)(function, data, place, task, n_threads) for place, task in tasks.items()
            )
            try:
                for place, result in finished:  # noqa: UP028 - `yield from` would close it unfiltered
                    yield place, result
            finally:
                warnings.filterwarnings("ignore", module="joblib")  # "tasks have been cancelled"
                finished.close()

    def close(self) -> None:
        """Threads end with each run."""


def run_task(
    function: Callable[[Any, Any], Any], data: Any, place: int, task: Any, n_threads: int
) -> tuple[int, Any]:
    """OpenMP's limit belongs to a thread, so each task sets its own."""
    with _pools(len(sys.modules)).select(user_api="openmp").limit(limits=n_threads):
        return place, function(data, task)


def limit_blas() -> Any:
    """One BLAS thread in the whole process, so that sums are added in the same order on any machine size."""
    import_module("scipy.linalg")  # Its own BLAS can be limited only once it is loaded.
    return _pools(len(sys.modules)).select(user_api="blas").limit(limits=1)


@contextmanager
def _steady_warning_filters() -> Iterator[None]:
    """scikit-learn empties and refills the process's filters for every tree that it fits. A second thread
    that copies them in between keeps them empty, and a flood of false warnings follows."""
    reset = warnings.resetwarnings
    warnings.resetwarnings = lambda: None
    try:
        with warnings.catch_warnings():
            yield
    finally:
        warnings.resetwarnings = reset


@lru_cache(maxsize=1)
def _pools(n_modules: int) -> ThreadpoolController:
    """Finding the native pools is slow, and only an import can add one."""
    return ThreadpoolController()
