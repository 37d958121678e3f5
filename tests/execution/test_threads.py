import os
import signal
import threading
from types import SimpleNamespace

import numpy as np
import pytest
from joblib import cpu_count

from fewmark import FewmarkError, evaluate
from fewmark.evaluation.execution import threads
from fewmark.evaluation.execution.executor import Executor
from fewmark.settings import Settings
from fewmark.settings.execution import ExecutionSettings

needs_two_cores = pytest.mark.skipif(cpu_count() < 2, reason="needs two cores")


def run(function, data, tasks, *, jobs=-1, serial=False, **options):
    with Executor(ExecutionSettings(jobs=jobs), **options) as executor:
        return executor.map(function, data, tasks, stage="Stage", serial=serial)


@needs_two_cores
def test_results_keep_task_order_and_progress_counts_them():
    second_is_done, reports = threading.Event(), []

    def first_waits(data, task):
        return data + task if task or second_is_done.wait(60) else None

    def progress(*report):
        reports.append((*report, threading.current_thread()))
        if report[1]:
            second_is_done.set()

    assert run(first_waits, 10, [0, 1], progress=progress) == [10, 11]
    assert reports == [("Stage", done, 2, threading.current_thread()) for done in range(3)]


def test_no_tasks_give_no_results():
    assert run(pow, 2, []) == []


def test_results_do_not_depend_on_the_number_of_workers(toy, job):
    assert run(toy.product, job, range(5), jobs=1) == run(toy.product, job, range(5), jobs=2)


@pytest.mark.parametrize("jobs", [1, 2])
def test_native_pools_have_one_thread_during_a_task_only(toy, jobs):
    before = toy.pool_sizes(None, None)
    assert run(toy.pool_sizes, None, range(3), jobs=jobs) == [{("blas", 1), ("openmp", 1)}] * 3
    assert toy.pool_sizes(None, None) == before


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="no CPU affinity on this system")
@pytest.mark.parametrize("jobs", [-1, 64])
def test_workers_stay_within_the_cpu_affinity(toy, job, jobs):
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(allowed)})
    try:
        assert Executor(ExecutionSettings(jobs=jobs)).threads_per_task(1) == 1
        assert len(run(toy.alone, job, range(3), jobs=jobs)) == 3
    finally:
        os.sched_setaffinity(0, allowed)


@needs_two_cores
def test_spare_cores_go_to_the_tasks():
    executor = Executor(ExecutionSettings(jobs=2))
    assert [executor.threads_per_task(n_tasks) for n_tasks in (0, 1, 2, 9)] == [2, 2, 1, 1]


def test_serial_tasks_never_overlap(toy, job):
    assert len(run(toy.alone, job, range(4), serial=True)) == 4


def test_zero_jobs_are_refused():
    with pytest.raises(FewmarkError, match="jobs should be at least 1"):
        Settings.from_options(jobs=0)


def test_errors_of_a_task_and_of_the_caller_come_through_unchanged():
    def refuse(stage, done, total):
        if done:
            raise LookupError("from progress")

    with pytest.raises(ZeroDivisionError):
        run(divmod, 1, [1, 0, 1])
    with pytest.raises(LookupError, match="from progress"):
        run(divmod, 1, [1] * 50, progress=refuse)


@pytest.mark.parametrize("jobs", [1, 2])
def test_ctrl_c_does_not_wait_for_a_running_task(toy, job, start_run, jobs):
    process = start_run(jobs, "fresh")
    toy.wait_until(lambda: job.noted("stuck"))
    process.send_signal(signal.SIGINT)
    assert process.communicate(timeout=60)[1].splitlines()[-1] == "KeyboardInterrupt"


@needs_two_cores
@pytest.mark.parametrize(("free_bytes", "n_threads"), [(24 * 60 * 8 * 2 - 1, 1), (10**9, 2)])
def test_no_more_tasks_run_at_once_than_fit_in_memory(free_bytes, n_threads, monkeypatch):
    seen = set()
    run_task = threads.run_task

    def noted(*arguments):
        seen.add(threading.current_thread() is threading.main_thread())
        return run_task(*arguments)

    monkeypatch.setattr(threads, "run_task", noted)
    monkeypatch.setattr(threads.psutil, "virtual_memory", lambda: SimpleNamespace(available=free_bytes))
    evaluate(np.random.default_rng(0).random((60, 8)), [0, 1] * 30, models=["lr"], holdout=0, jobs=2)
    assert seen == {n_threads == 1}
