"""Running tasks on a Dask cluster."""

import logging
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from itertools import islice
from typing import Any
from uuid import uuid4

from distributed import Client, KilledWorker, WorkerPlugin, as_completed, get_worker
from distributed.comm import CommClosedError

from fewmark._threads import limit_blas
from fewmark.errors import FewmarkError
from fewmark.evaluation.execution.store import fingerprint, source_fingerprint
from fewmark.evaluation.execution.threads import run_task

LOAD_ERRORS = ("ModuleNotFoundError", "ImportError", "AttributeError")
log = logging.getLogger(__name__)


class Cluster:
    """The caller's client, which is left open, or one of its own on `scheduler`."""

    def __init__(self, scheduler: str | None, client: Client | None) -> None:
        self._owns_client = client is None
        self._client = _connect(scheduler) if client is None else client
        self._prefix = f"fewmark {self._client.id} {uuid4().hex}"
        self._shared: str | None = None

    def threads_per_task(self, n_tasks: int) -> int:
        """Dask gives each task one of a worker's threads."""
        return 1

    def run(
        self, function: Callable[[Any, Any], Any], data: Any, tasks: dict[int, Any], serial: bool
    ) -> Generator[tuple[int, Any]]:
        """Each task's place and result, as they finish."""
        with _explained_losses():
            shared = self._share(data)
            resources = {"GPU": 1} if serial and self._has_gpu_workers() else None
            submitted = (
                self._client.submit(_run, shared, function, place, task, pure=False, resources=resources)
                for place, task in tasks.items()
            )
            at_once = 1 if serial and not resources else len(tasks)
            yield from self._results(submitted, at_once)

    def close(self) -> None:
        if self._client.status == "running":
            self._withdraw([self._shared])
        self._shared = None
        if self._owns_client:
            self._client.close()

    def _results(self, submitted: Iterator[Any], at_once: int) -> Iterator[tuple[int, Any]]:
        running = set(islice(submitted, at_once))
        finished = as_completed(running, loop=self._client.loop)
        try:
            for future in finished:
                yield future.result()
                running.remove(future)
                for following in islice(submitted, 1):
                    running.add(following)
                    finished.add(following)
        finally:
            for future in running:
                future.release()

    def _share(self, data: Any) -> str:
        """Hand `data` to every worker, now and as they join. Scattered data would die with its worker."""
        name = f"{self._prefix} {fingerprint(data)}"
        if name != self._shared:
            self._check_scheduler()
            self._withdraw([self._shared, *self._abandoned()])
            self._shared = name
            with _explained_imports("A Dask worker"):
                try:
                    self._client.register_plugin(_SharedData(data), name=name)
                except OSError:  # A worker ended meanwhile, so the others' receipts never came.
                    self._client.register_plugin(_SharedData(data), name=name)
            if not self._client.nthreads():
                log.warning("The Dask scheduler has no workers yet; waiting for one to join")
        return name

    def _check_scheduler(self) -> None:
        """It runs no task, but it unpickles each one, which takes fewmark's code."""
        with _explained_imports("The Dask scheduler"):
            source = self._client.run_on_scheduler(source_fingerprint)
        if source != source_fingerprint():
            raise FewmarkError("The Dask scheduler has a different fewmark; install the same one")

    def _withdraw(self, names: list[str | None]) -> None:
        for name in filter(None, names):
            # A worker or the scheduler has gone, and its copy with it; or a worker could not load its copy.
            with suppress(OSError, ValueError, KeyError):
                self._client.unregister_worker_plugin(name)

    def _abandoned(self) -> list[str]:
        """Data that a killed run could not take back."""
        names, clients = self._client.run_on_scheduler(
            lambda dask_scheduler: (list(dask_scheduler.worker_plugins), list(dask_scheduler.clients))
        )
        return [name for name in names if name.startswith("fewmark ") and name.split()[1] not in clients]

    def _has_gpu_workers(self) -> bool:
        return self._client.run_on_scheduler(
            lambda dask_scheduler: any(each.resources.get("GPU") for each in dask_scheduler.workers.values())
        )


class _SharedData(WorkerPlugin):
    def __init__(self, data: Any) -> None:
        self.data = data
        self.source = source_fingerprint()

    def setup(self, worker: Any) -> None:
        self.blas = limit_blas()

    def teardown(self, worker: Any) -> None:
        self.blas.restore_original_limits()


def _run(shared: str, function: Callable[[Any, Any], Any], place: int, task: Any) -> tuple[int, Any]:
    worker = get_worker()
    plugin: Any = worker.plugins[shared]
    if plugin.source != source_fingerprint():
        raise FewmarkError(f"The Dask worker {worker.address} has a different fewmark; install the same one")
    return run_task(function, plugin.data, place, task, n_threads=1)


def _connect(scheduler: str | None) -> Client:
    try:
        return Client(scheduler, set_as_default=False)
    except (OSError, ValueError) as error:
        raise FewmarkError(f"Cannot reach a Dask scheduler at {scheduler!r}: {error}") from None


@contextmanager
def _explained_imports(receiver: str) -> Iterator[None]:
    """Unpickling fails where a package or a class is missing."""
    try:
        yield
    except Exception as error:
        # A worker's error can arrive as a plain Exception, which only quotes the real one.
        if not any(name in repr(error) for name in LOAD_ERRORS):
            raise
        raise FewmarkError(
            f"{receiver} cannot load what it was sent ({error}). "
            "Install the same fewmark and the same packages there as here"
        ) from None


@contextmanager
def _explained_losses() -> Iterator[None]:
    try:
        yield
    except KilledWorker:
        raise FewmarkError(
            "One task ended several Dask workers in turn, most often for lack of memory. "
            "Give each worker more and run again with --resume"
        ) from None
    except (CancelledError, CommClosedError):
        raise FewmarkError("The connection to the Dask cluster was lost; run again with --resume") from None
