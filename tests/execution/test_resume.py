import pickle
import re
import resource

import numpy as np
import pandas as pd
import pytest

import fewmark
from fewmark import FewmarkError
from fewmark.evaluation.execution import store
from fewmark.evaluation.execution.executor import Executor
from fewmark.settings.execution import ExecutionSettings


def run(function, job, tasks, *, resume=True):
    with Executor(ExecutionSettings(resume=resume), store=job.folder / "store") as executor:
        return executor.map(function, job, tasks, stage="Stage")


def entries(job):
    return sorted((job.folder / "store").glob("*.task"))


def test_a_killed_run_goes_on_where_it_stopped_with_other_workers(toy, job, start_run):
    killed = start_run(1, "fresh")
    toy.wait_until(lambda: job.noted("stuck"))
    killed.kill()
    killed.wait()
    (job.folder / "go").touch()
    printed, _ = start_run(2, "resume").communicate()
    assert job.noted("ran") == [0, 1, 2, 3, 3, 4, 5]
    assert printed.strip() == str(run(toy.product, job, range(6), resume=False))


def test_entries_are_not_loaded_unless_asked(toy, job, monkeypatch):
    expected = run(toy.product, job, [0, 1], resume=False)
    monkeypatch.delattr(pickle, "loads")
    assert run(toy.product, job, [0, 1], resume=False) == expected
    assert job.noted("ran") == [0, 0, 1, 1]


def test_other_data_function_task_code_or_libraries_run_again(toy, job, monkeypatch):
    def runs(function, task):
        before = len(job.noted("ran"))
        run(function, job, [task])
        return len(job.noted("ran")) > before

    assert runs(toy.product, 0)
    assert not runs(toy.product, 0)
    assert runs(toy.product, 1)
    assert runs(toy.zeros, 0)
    job.values[150, 100] = np.nextafter(job.values[150, 100], 9)
    assert runs(toy.product, 0)
    monkeypatch.setattr(store, "library_versions", lambda: [("numpy", "99")])
    assert runs(toy.product, 0)
    monkeypatch.setattr(store, "source_fingerprint", lambda: "edited")
    assert runs(toy.product, 0)


def test_failed_results_are_tried_again(toy, job):
    assert run(toy.fail_when_odd, job, [0, 1]) == run(toy.fail_when_odd, job, [0, 1])
    assert job.noted("ran") == [0, 1, 1]


@pytest.mark.parametrize("damage", ["emptied", "torn", "one bit flipped", "another task's"])
def test_a_damaged_entry_is_run_again_and_mended(toy, job, damage):
    expected = run(toy.product, job, [0, 1])
    first, second = entries(job)
    sound = first.read_bytes()
    flipped = sound[:-3] + bytes([sound[-3] ^ 1]) + sound[-2:]
    damaged = {"emptied": b"", "torn": sound[:-5], "one bit flipped": flipped}
    first.write_bytes(damaged.get(damage, second.read_bytes()))
    assert run(toy.product, job, [0, 1]) == expected
    assert len(job.noted("ran")) == 3
    assert first.read_bytes() == sound


def test_a_write_that_fails_halfway_loses_nothing_kept(toy, job):
    run(toy.zeros, job, [1, 2])
    kept = entries(job)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (2**22, limits[1]))
    try:
        with pytest.raises(FewmarkError, match=r"store: cannot keep a finished task \(File too large\)"):
            run(toy.zeros, job, [1, 2, 2**23])
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert sorted((job.folder / "store").iterdir()) == kept
    assert [len(result) for result in run(toy.zeros, job, [1, 2, 2**23])] == [1, 2, 2**23]
    assert job.noted("ran") == [1, 2, 2**23, 2**23]


def test_a_file_in_place_of_the_folder_is_reported(toy, job):
    (job.folder / "store").touch()
    with pytest.raises(FewmarkError, match="cannot keep a finished task"):
        run(toy.product, job, [0])


def test_a_resumed_evaluation_reuses_tasks_until_a_weights_file_changes(tmp_path, caplog):
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(30, 3))).add_prefix("f")
    X.assign(label=[0, 1] * 15).rename_axis("sample_id").to_csv(tmp_path / "x.csv")
    weights = tmp_path / "mine.ckpt"
    caplog.set_level("INFO", "fewmark")

    def n_reused(content, jobs):
        weights.write_bytes(content)
        caplog.clear()
        # The signature fails on negative values, so the finished tasks are kept.
        options = {"models": ["lr", "signature"], "data_types": ["log"], "tabicl_weights": str(weights)}
        fewmark.run(tmp_path / "x.csv", tmp_path / "out", overwrite=True, resume=True, jobs=jobs, **options)
        return int(re.search(r"(\d+) of 12 tasks", caplog.text)[1])

    assert [n_reused(b"old", 1), n_reused(b"old", 2), n_reused(b"new", 2)] == [0, 6, 0]
