"""No output replaces an input, whatever the options."""

import shutil
from pathlib import Path

import pytest

QUICK = ("--max-features", "2", "--calibration-folds", "0")
FIT = ("fit", "counts.tsv", "--samples", "samples.tsv", *QUICK)
RUN = ("run", "counts.tsv", "--samples", "samples.tsv", "--models", "lr", "--folds", "2")


@pytest.fixture
def refused(fewmark, contents):
    def check(*command):
        before = contents(".")
        ended = fewmark(*command, "--overwrite")
        assert (ended.status, "is an input" in ended.err) == (1, True), ended.err
        assert contents(".") == before

    return check


@pytest.mark.parametrize(
    ("command", "given", "name"),
    [
        (FIT, "counts.tsv", "features.tsv"),
        (FIT, "samples.tsv", "family.tsv"),
        (RUN, "counts.tsv", "metrics.tsv"),
        (RUN, "samples.tsv", "predictions.tsv"),
        (
            ("score", "counts.tsv", "--samples", "samples.tsv", "--score", "taxon_011"),
            "counts.tsv",
            "metrics.tsv",
        ),
    ],
)
def test_an_input_with_the_name_of_an_output(cohort, refused, command, given, name):
    Path(given).rename(name)
    refused(*(name if word == given else word for word in command), "--out", ".")


def test_inputs_named_by_settings_links_and_configs(cohort, refused):
    Path("features.tsv").write_text("feature\tpenalty\ntaxon_011\t0.1\n")
    refused(*FIT, "--feature-annotations", "features.tsv", "--out", ".")
    Path("signature.txt").write_text("seed: 1\n")
    refused(*FIT, "--config", "signature.txt", "--out", ".")
    Path("data").mkdir()
    Path("counts.tsv").rename("data/features.tsv")
    Path("counts.tsv").symlink_to("data/features.tsv")
    Path("link").symlink_to("data")
    refused(*FIT, "--out", "link")


def test_earlier_results_that_are_read_are_not_cleared_away(fewmark, cohort, refused):
    assert fewmark(*FIT, "--out", "out").status == 0
    shutil.copy("samples.tsv", "out/family.tsv")
    refused("run", "counts.tsv", "--samples", "out/family.tsv", "--out", "out")
    for target in ("counts.tsv", "samples.tsv", "out/signature.json"):
        refused("predict", "out/signature.json", "counts.tsv", "--samples", "samples.tsv", "--out", target)


def test_a_scoreboard_keeps_the_runs_that_it_reads(fewmark, cohort, refused):
    shutil.copy("counts.tsv", "other.tsv")
    assert fewmark(*RUN, "other.tsv", "--no-stack", "--out", "both").status == 0
    refused("scoreboard", "both")


def test_results_may_lie_beside_inputs_of_other_names(fewmark, cohort):
    Path("counts.tsv").rename("features.tsv")
    before = Path("features.tsv").read_bytes()
    assert fewmark("run", "features.tsv", *RUN[2:], "--out", ".").status == 0
    assert Path("features.tsv").read_bytes() == before
