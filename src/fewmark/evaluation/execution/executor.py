"""One way to run tasks, whatever runs them."""

import logging
from collections.abc import Callable, Iterable
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypeVar

from fewmark.errors import missing_extra
from fewmark.evaluation.execution.store import Store, task_keys
from fewmark.evaluation.execution.threads import Threads
from fewmark.settings.execution import ExecutionSettings

if TYPE_CHECKING:
    from fewmark.evaluation.execution.cluster import Cluster

Result = TypeVar("Result")
log = logging.getLogger(__name__)


class Executor:
    """Runs tasks on this machine's threads, or on Dask given `settings.scheduler` or a `client`.

    Finished tasks are written to the folder `store`, and read from it only where `settings.resume` is true.
    `progress(stage, done, total)` is called from the caller's thread.

    >>> with Executor(ExecutionSettings()) as executor:
    ...     executor.map(pow, 2, [3, 4], stage="Powers")
    [8, 16]
    """

    def __init__(
        self,
        settings: ExecutionSettings,
        *,
        client: Any = None,
        store: Path | None = None,
        progress: Callable[[str, int, int], None] | None = None,
    ) -> None:
        self._resume = settings.resume
        self._store = None if store is None else Store(Path(store))
        self._progress = progress or (lambda stage, done, total: None)
        self._workers = _workers(settings, client)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._workers.close()

    @property
    def is_local(self) -> bool:
        return isinstance(self._workers, Threads)

    def make_room_for(self, task_bytes: int) -> None:
        """On a cluster, the workers' own memory limits decide."""
        if isinstance(self._workers, Threads):
            self._workers.make_room_for(task_bytes)

    def threads_per_task(self, n_tasks: int) -> int:
        """How many threads each of `n_tasks` may start without taking another's core."""
        return self._workers.threads_per_task(n_tasks)

    def map(
        self,
        function: Callable[..., Result],
        data: object,
        tasks: Iterable[object],
        *,
        stage: str,
        serial: bool = False,
        **how: int,
    ) -> list[Result]:
        """`function(data, task, **how)` for each task, in order. With `serial`, no two tasks share a GPU.

        `how` must not change a result, as a kept task is reused whatever it is.
        """
        tasks = list(tasks)
        keys = task_keys(function, data, tasks) if self._store else []
        results = self._kept(keys, stage)
        waiting = {place: task for place, task in enumerate(tasks) if place not in results}
        self._progress(stage, len(results), len(tasks))
        with closing(self._workers.run(partial(function, **how), data, waiting, serial)) as finished:
            for place, result in finished if waiting else ():
                if self._store and not getattr(result, "error", None):
                    self._store.keep(keys[place], result)
                results[place] = result
                self._progress(stage, len(results), len(tasks))
        return [results[place] for place in range(len(tasks))]

    def _kept(self, keys: list[str], stage: str) -> dict[int, Any]:
        if not (self._store and self._resume):
            return {}
        kept = self._store.read(keys)
        log.info("%s: %d of %d tasks were already finished", stage, len(kept), len(keys))
        return kept


def _workers(settings: ExecutionSettings, client: Any) -> "Threads | Cluster":
    if client is None and settings.scheduler is None:
        return Threads(settings.jobs)
    try:
        from fewmark.evaluation.execution.cluster import Cluster
    except ModuleNotFoundError as error:
        raise missing_extra("cluster", "A scheduler", str(error.name)) from None
    return Cluster(settings.scheduler, client)
