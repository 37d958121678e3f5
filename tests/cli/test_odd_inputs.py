"""Small files that must neither crash a command nor reach the terminal as they are."""

import json
import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from fewmark import FewmarkError, load_results

STORED = Path(__file__).parents[1] / "stored/format-1/results.json"
NAME = "x\x1b]0;title\x07\x9b2J"
SHOWN = r"x\x1b]0;title\x07\x9b2J"


def emptied(place):
    document = json.loads(STORED.read_text(encoding="utf-8"))
    part = document["evaluation"]
    for key in place.split("."):
        part = part[key]
    part.clear()
    return json.dumps(document)


@pytest.mark.parametrize(
    "place",
    [
        *(
            "models",
            "samples.ids",
            "models.lr.scores",
            "signature_result.document",
            "cautions",
            "comparisons",
        ),
        *("models.lr.cv.locked", "models.lr.holdout.on_curve", "models.lr.fold_aucs", "cohort.actions"),
        *("models.lr.explanation.effects", "signature_result.fold_signatures"),
    ],
)
def test_results_with_an_empty_part_are_not_loaded(tmp_path, place):
    (tmp_path / "results.json").write_text(emptied(place))
    with pytest.raises(FewmarkError, match=r"results\.json: (These results are damaged|This is not a)"):
        load_results(tmp_path)


@pytest.mark.parametrize("place", ["versions", "models.lr.cv.roc.fpr"])
def test_results_that_cannot_be_drawn_leave_the_report_as_it_was(fewmark, place):
    Path("results.json").write_text(emptied(place))
    Path("report.html").write_text("earlier")
    ended = fewmark("report", ".")
    assert (ended.status, Path("report.html").read_text()) == (1, "earlier")
    assert "results.json: These results are damaged" in ended.err


def test_deeply_nested_json_is_refused(fewmark):
    Path("results.json").write_text('{"a":' * 100_000)
    for command in (("inspect", "results.json"), ("report", "."), ("predict", "results.json", "x.tsv")):
        ended = fewmark(*command)
        assert (ended.status, ended.err.startswith("Error: results.json")) == (1, True)


@pytest.fixture
def named_cohort(cohort):
    counts, samples = cohort
    counts[NAME] = 500 * (samples["label"] == "case")
    counts.to_csv("counts.tsv", sep="\t")
    return "counts.tsv", "--samples", "samples.tsv", "--max-features", "1"


def test_escape_codes_in_names_are_shown_and_not_obeyed(fewmark, named_cohort):
    for ended in (fewmark("fit", *named_cohort), fewmark("inspect", NAME)):
        assert SHOWN in ended.out + ended.err
        assert not set("\x1b\x07\x9b") & set(ended.out + ended.err)


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_on_a_terminal_the_bars_are_drawn_and_names_still_filtered(fewmark, named_cohort):
    screen, terminal = os.openpty()
    command = [sys.executable, "-m", "fewmark", "run", *named_cohort, "--models", "signature", "--no-explain"]
    environment = os.environ | {"TERM": "xterm", "COLUMNS": "200"}
    shown = b""
    with (
        subprocess.Popen(command, stdout=terminal, stderr=terminal, env=environment),
        open(screen, "rb", 0) as file,
    ):
        os.close(terminal)
        with suppress(OSError):  # which is how Linux says that the other end has closed
            while chunk := file.read(4096):
                shown += chunk
    assert b"\x1b[2K" in shown
    assert SHOWN.encode() in shown
    assert b"\x1b]0;" not in shown
    assert rb"\x1b[" not in shown
