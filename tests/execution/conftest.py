import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest


@pytest.fixture(scope="module")
def toy():
    """The toy tasks, under a name by which worker processes find them too."""
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(Path(__file__).parent)
        yield import_module("toy_tasks")


@pytest.fixture
def job(toy, tmp_path):
    return toy.Job(tmp_path)


@pytest.fixture
def start_run(toy, tmp_path):
    """Starts six tasks in another process; the fourth waits for the test."""
    started = []

    def start(jobs, mode):
        command = [sys.executable, toy.__file__, tmp_path, str(jobs), mode]
        started.append(subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True))
        return started[-1]

    yield start
    for process in started:
        with process:
            process.kill()
