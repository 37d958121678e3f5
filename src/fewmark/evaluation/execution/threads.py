"""Running tasks on this process's threads, with one native thread each."""

import logging
import warnings
from collections.abc import Callable, Generator
from multiprocessing.pool import ThreadPool
from typing import Any

import psutil
from joblib import cpu_count

from fewmark._threads import limit_blas, limit_openmp

log = logging.getLogger(__name__)


class Threads:
    """Never more of them than the CPU affinity and the cgroup allow."""

    def __init__(self, jobs: int) -> None:
        self.count = cpu_count() if jobs < 0 else min(jobs, cpu_count())
        self.most_at_once = self.count

    def make_room_for(self, task_bytes: int) -> None:
        """From now on, run only as many tasks at once as the free memory holds."""
        fitting = max(psutil.virtual_memory().available // max(task_bytes, 1), 1)
        if fitting < self.most_at_once:
            self.most_at_once = fitting
            log.info(
                "A task may need %.1f GB of memory, so only %d will run at once.", task_bytes / 1e9, fitting
            )

    def threads_per_task(self, n_tasks: int) -> int:
        return max(self.count // max(min(n_tasks, self.most_at_once), 1), 1)

    def run(
        self, function: Callable[[Any, Any], Any], data: Any, tasks: dict[int, Any], serial: bool
    ) -> Generator[tuple[int, Any]]:
        """Each task's place and result, as they finish."""
        at_once = 1 if serial else min(self.most_at_once, len(tasks))
        n_threads = self.count if serial else 1

        def run_one(place: int) -> tuple[int, Any]:
            return run_task(function, data, place, tasks[place], n_threads)

        # Libraries save and restore the warning filters, which threads can do out of turn.
        with warnings.catch_warnings(), limit_blas():
            if at_once == 1:
                yield from map(run_one, tasks)
                return
            # Unlike concurrent.futures, this pool does not wait for running tasks after Ctrl-C.
            with ThreadPool(at_once) as pool:
                yield from pool.imap_unordered(run_one, tasks)

    def close(self) -> None:
        """Threads end with each run."""


def run_task(
    function: Callable[[Any, Any], Any], data: Any, place: int, task: Any, n_threads: int
) -> tuple[int, Any]:
    """OpenMP's limit belongs to a thread, so each task sets its own."""
    with limit_openmp(n_threads):
        return place, function(data, task)
