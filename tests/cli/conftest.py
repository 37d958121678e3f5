import logging
import sys
from pathlib import Path
from typing import NamedTuple

import pytest

from fewmark.api.demo import simulated_microbiome
from fewmark.cli import main


class Ended(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def fewmark(capsys, monkeypatch, tmp_path):
    """Run a command in this process, in an empty folder."""
    monkeypatch.chdir(tmp_path)
    log = logging.getLogger("fewmark")

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["fewmark", *map(str, arguments)])
        with monkeypatch.context() as patch, pytest.raises(SystemExit) as ended:  # noqa: PT012
            patch.setattr(log, "handlers", [])
            main()
        log.setLevel(logging.NOTSET)
        (out, err), code = capsys.readouterr(), ended.value.code
        return Ended(1, out, err + code) if isinstance(code, str) else Ended(code or 0, out, err)

    return run


@pytest.fixture
def cohort(tmp_path):
    """counts.tsv and samples.tsv in the working folder, and the two as frames."""
    counts, samples = simulated_microbiome(90, 90, seed=1)
    counts.to_csv(tmp_path / "counts.tsv", sep="\t")
    samples.to_csv(tmp_path / "samples.tsv", sep="\t")
    return counts, samples


@pytest.fixture
def contents():
    return lambda folder: {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}
