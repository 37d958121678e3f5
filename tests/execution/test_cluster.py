import logging
import os
import signal
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from importlib import import_module
from threading import current_thread

import dask
import numpy as np
import pytest
from distributed import Client, LocalCluster

from fewmark import FewmarkError
from fewmark.api.evaluate import evaluate
from fewmark.evaluation.execution import cluster
from fewmark.evaluation.execution.executor import Executor
from fewmark.settings.execution import ExecutionSettings


@contextmanager
def local_client(n_workers, **scheduler):
    workers = LocalCluster(
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0", **scheduler},
        n_workers=n_workers,
        threads_per_worker=2,
        silence_logs=logging.CRITICAL,
    )
    with workers, Client(workers, set_as_default=False) as client:
        yield client


@pytest.fixture(scope="module")
def client(toy):
    """Shared by the tests that harm no worker."""
    with local_client(2) as client:
        yield client


def run(client, function, data, tasks, **options):
    with Executor(ExecutionSettings(), client=client) as executor:
        return executor.map(function, data, tasks, stage="Stage", **options)


def worker_ids(client):
    return sorted(client.run(os.getpid).values())


def holds_data(client):
    names = client.run(lambda dask_worker: list(dask_worker.plugins)).values()
    return any(name.startswith("fewmark") for of_worker in names for name in of_worker)


def test_results_equal_local_ones_and_data_goes_to_each_worker_once(toy, job, client):
    with Executor(ExecutionSettings(scheduler=client.scheduler.address)) as executor:
        halves = [executor.map(toy.product, job, range(start, start + 8), stage="") for start in (0, 8)]
        assert holds_data(client)
    assert job.noted("arrived") == worker_ids(client)
    assert not holds_data(client)
    assert halves[0] + halves[1] == run(None, toy.product, job, range(16))


def test_a_whole_evaluation_equals_the_local_one(client):
    labels = np.arange(60) % 2
    values = np.random.default_rng(0).normal(size=(60, 20)) + labels[:, None] * (np.arange(20) < 3)
    options = {"models": ["lr", "rf", "xgb"], "folds": 2, "selection": "mrmr", "explain": True}
    remote, local = (evaluate(values, labels, client=given, **options).models for given in (client, None))
    assert list(remote) == options["models"]
    for name, model in remote.items():
        assert (model.scores, model.explanation) == (local[name].scores, local[name].explanation)


def test_changed_data_is_sent_again(toy, job, client):
    with Executor(ExecutionSettings(), client=client) as executor:
        executor.map(toy.product, job, [0], stage="")
        job.values += 1
        assert executor.map(toy.product, job, [0], stage="") == run(None, toy.product, job, [0])


def test_a_cluster_resumes_a_local_run(toy, job, client):
    def resumed(tasks, client):
        with Executor(ExecutionSettings(resume=True), client=client, store=job.folder / "store") as executor:
            return executor.map(toy.product, job, tasks, stage="")

    assert resumed(range(2), None) == resumed(range(4), client)[:2]
    assert job.noted("ran") == [0, 1, 2, 3]


def test_serial_tasks_never_overlap(toy, job, client):
    assert len(run(client, toy.alone, job, range(5), serial=True)) == 5


def test_serial_tasks_go_to_the_worker_that_declares_a_gpu(toy, job, client):
    async def declare(gpus, dask_worker):
        await dask_worker.set_resources(GPU=gpus)
        return os.getpid()

    chosen = [max(client.nthreads())]
    [process] = client.run(declare, 1, workers=chosen).values()
    try:
        assert run(client, toy.alone, job, range(5), serial=True) == [process] * 5
    finally:
        client.run(declare, 0, workers=chosen)


def test_a_tasks_error_comes_through(client):
    with pytest.raises(ZeroDivisionError):
        run(client, divmod, 1, [1, 0, 1])


def test_a_worker_with_other_code_is_refused(client, monkeypatch):
    monkeypatch.setattr(cluster, "source_fingerprint", lambda: "another version")
    with pytest.raises(FewmarkError, match=r"worker .* has a different fewmark"):
        run(client, pow, 2, [1])


def test_a_scheduler_with_other_code_is_refused(client, monkeypatch):
    # The scheduler runs in another thread of this process, so it gives another answer.
    monkeypatch.setattr(cluster, "source_fingerprint", lambda: current_thread().name)
    with pytest.raises(FewmarkError, match="scheduler has a different fewmark"):
        run(client, pow, 2, [1])


class OnlyHere:
    """Stands for anything from a package that the other machines lack."""

    def __reduce__(self):
        return import_module, ("only_here",)


def test_a_worker_that_lacks_a_package_is_reported_and_the_cluster_stays_usable(client):
    with pytest.raises(FewmarkError, match=r"A Dask worker cannot load .*No module named 'only_here'"):
        run(client, pow, OnlyHere(), [1])
    assert run(client, pow, 2, [3]) == [8]


def test_a_scheduler_that_lacks_fewmark_is_reported(client, monkeypatch):
    monkeypatch.setattr(cluster, "source_fingerprint", OnlyHere())
    with pytest.raises(FewmarkError, match=r"The Dask scheduler cannot load .*No module named 'only_here'"):
        run(client, pow, 2, [1])


def test_results_survive_the_death_of_every_worker_that_had_the_data(toy, tmp_path):
    job = toy.Job(tmp_path, stuck=3)

    def kill_the_worker():
        toy.wait_until(lambda: job.noted("stuck"))
        os.kill(job.noted("stuck")[0], signal.SIGKILL)
        (tmp_path / "go").touch()

    with local_client(1) as client, ThreadPoolExecutor(1) as pool:
        pool.submit(kill_the_worker)
        results = run(client, toy.product, job, range(12))
    assert len(set(job.noted("stuck"))) == 2
    assert results == run(None, toy.product, job, range(12))


def test_results_survive_a_worker_that_dies_as_the_data_arrives(toy, tmp_path):
    job = toy.FatalJob(tmp_path)
    with local_client(1) as client:
        assert run(client, toy.product, job, range(4)) == run(None, toy.product, job, range(4))
    assert len(set(job.noted("arrived"))) == 2


def test_data_that_a_lost_run_left_on_the_workers_is_cleared_by_the_next(toy, client):
    with Client(client.scheduler.address, set_as_default=False) as lost:
        Executor(ExecutionSettings(), client=lost).map(pow, 2, [1], stage="")
        run(client, pow, 3, [1])
        assert holds_data(client)
    toy.wait_until(lambda: lost.id not in client.cluster.scheduler.clients)
    run(client, pow, 3, [1])
    assert not holds_data(client)


def test_a_task_that_kills_its_workers_is_reported(toy):
    with local_client(1, allowed_failures=0) as client, pytest.raises(FewmarkError, match="lack of memory"):
        run(client, toy.crash, None, [0])


def test_a_cluster_that_ends_mid_run_is_reported(toy, job):
    def close_once_submitted(workers):
        toy.wait_until(lambda: workers.scheduler.tasks)
        workers.close()

    with local_client(0) as client, ThreadPoolExecutor(1) as pool:
        pool.submit(close_once_submitted, client.cluster)
        with pytest.raises(FewmarkError, match="connection to the Dask cluster was lost"):
            run(client, toy.product, job, range(3))


def test_an_absent_scheduler_is_reported():
    with socket.socket() as unanswered, dask.config.set({"distributed.comm.timeouts.connect": "0.2s"}):
        unanswered.bind(("127.0.0.1", 0))
        with pytest.raises(FewmarkError, match="Cannot reach a Dask scheduler at 'tcp://127"):
            Executor(ExecutionSettings(scheduler=f"tcp://127.0.0.1:{unanswered.getsockname()[1]}"))
