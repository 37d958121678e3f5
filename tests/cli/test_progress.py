"""The time left, on a clock that the tests move."""

import itertools
import logging

import numpy as np

from fewmark import SignatureClassifier, _progress
from fewmark.cli.progress import progress_display
from fewmark.search import Genetic


def test_a_log_gives_the_time_left_at_the_pace_since_resuming(monkeypatch, capsys):
    now = 0
    monkeypatch.setattr(_progress, "monotonic", lambda: now)
    with progress_display() as advance:
        for now, done in ((0, 10), (30, 11), (31, 12), (60, 13)):  # noqa: B007
            advance("Folds", done, 14)
        advance("Folds", 14, 14)
        for done in range(3):
            advance("Quick", done, 2)
    assert capsys.readouterr().err.splitlines() == [
        "Folds: 10 of 14",
        "Folds: 11 of 14, up to about 90 s left",
        "Folds: 13 of 14, up to about 20 s left",
        "Folds: 14 of 14",
        "Quick: 0 of 2",
        "Quick: 1 of 2",
        "Quick: 2 of 2",
    ]


def test_a_long_fit_gives_the_time_left(monkeypatch, caplog):
    ticks = itertools.count(step=10)
    monkeypatch.setattr(_progress, "monotonic", lambda: next(ticks))
    caplog.set_level(logging.INFO, "fewmark")
    search = Genetic(population_size=30, generations=4, patience=None)
    SignatureClassifier(search=search).fit(np.random.default_rng(0).normal(size=(40, 9)), np.arange(40) % 2)
    assert "left in this search" in caplog.text
    assert "Searching again to calibrate the risks: 3 of 3, up to about" in caplog.text
