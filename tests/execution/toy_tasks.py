"""Tasks that other processes can import. Each call leaves a file in a folder, as a record that it ran."""

import os
import sys
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from uuid import uuid4

import numpy as np
from threadpoolctl import threadpool_info

from fewmark.evaluation.execution.executor import Executor
from fewmark.settings.execution import ExecutionSettings


class Job:
    """Values that note each process which unpickles them. Task `stuck` waits for a file called `go`."""

    def __init__(self, folder, stuck=None):
        self.folder, self.stuck = Path(folder), stuck
        self.values = np.random.default_rng(0).normal(size=(300, 200))
        self.names = {"a", "b", "c", "d"}

    def __setstate__(self, state):
        self.__dict__.update(state)
        self.note("arrived", os.getpid())

    def note(self, kind, number):
        (self.folder / f"{kind}_{number}_{uuid4().hex}").touch()

    def noted(self, kind):
        return sorted(int(path.name.split("_")[1]) for path in self.folder.glob(f"{kind}_*"))


class FatalJob(Job):
    """Ends the first process that it reaches."""

    def __setstate__(self, state):
        super().__setstate__(state)
        with suppress(FileExistsError):
            (self.folder / "ended").touch(exist_ok=False)
            os._exit(1)


@dataclass
class Outcome:
    error: str | None


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def product(job, task):
    job.note("ran", task)
    if task == job.stuck:
        job.note("stuck", os.getpid())
        wait_until((job.folder / "go").exists)
    return float(((job.values + task).T @ job.values).sum())


def fail_when_odd(job, task):
    job.note("ran", task)
    return Outcome("odd" if task % 2 else None)


def zeros(job, task):
    job.note("ran", task)
    return bytes(task)


def alone(job, task):
    """Raises if another task is running."""
    (job.folder / "busy").mkdir()
    time.sleep(0.03)
    (job.folder / "busy").rmdir()
    return os.getpid()


def crash(job, task):
    os._exit(1)


def pool_sizes(job, task):
    return {(pool["user_api"], pool["num_threads"]) for pool in threadpool_info()}


if __name__ == "__main__":
    folder, jobs, resume = Path(sys.argv[1]), int(sys.argv[2]), sys.argv[3] == "resume"
    with Executor(ExecutionSettings(jobs=jobs, resume=resume), store=folder / "store") as executor:
        print(executor.map(product, Job(folder, stuck=3), range(6), stage="Products"))
