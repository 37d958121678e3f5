import json
import signal
import subprocess
import sys
import time
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from fewmark import Signature, load_results
from fewmark.api.demo import PLANTED

RUN = ("run", "counts.tsv", "--samples", "samples.tsv", "--out", "out")
QUICK = (*RUN, "--models", "signature,lr", "--folds", "3", "--auto-runs", "12")


def results(folder="out"):
    def refuse(constant):
        raise AssertionError(f"{constant} is not JSON")

    return json.loads(Path(folder, "results.json").read_bytes(), parse_constant=refuse)


def untimed(folder):
    return {
        k: v
        for k, v in results(folder).items()
        if not k.endswith("_time_sec") and k not in ("evaluation", "oof_sample_labels")
    }


def test_the_demo_finds_its_planted_markers(fewmark):
    ended = fewmark("demo")
    assert ended.status == 0
    assert "simulated" in ended.err
    signature, stored = Signature.load("fewmark-demo/signature.json"), results("fewmark-demo")
    assert {name: np.sign(signature.coefficients[name]) for name in PLANTED} == PLANTED
    assert str(signature.card()) in ended.out
    for model in ("signature", "lr", "rf", "xgb"):
        row = next(line for line in ended.out.splitlines() if line.startswith(f"{model} "))
        assert f"{stored[f'auc_{model}']:.3f} ({stored[f'auc_{model}_ci_lower']:.3f}" in row
        assert f"{stored[f'holdout_{model}_auc']:.3f}" in row
    assert fewmark("demo", "--models", "lr").status == 0
    assert not Path("fewmark-demo/signature.json").exists()


def test_the_files_of_a_run_agree_with_each_other(fewmark, cohort):
    assert fewmark(*QUICK).status == 0
    table = pd.read_csv("out/predictions.tsv", sep="\t", index_col=0)
    for stage, key in (("development", "auc_{}_pooled"), ("holdout", "holdout_{}_auc")):
        rows = table[table["set"] == stage]
        for model in ("signature", "lr"):
            assert roc_auc_score(rows["label"], rows[f"{model}_probability"]) == pytest.approx(
                results()[key.format(model)]
            )
    assert fewmark("predict", "out/signature.json", "counts.tsv", "--out", "new.tsv").status == 0
    new, held = pd.read_csv("new.tsv", sep="\t", index_col=0), table[table["set"] == "holdout"]
    for column in ("score", "probability", "call"):
        np.testing.assert_allclose(new[column][held.index], held[f"signature_{column}"])
    saved = joblib.load("out/models/lr.joblib").predict_proba(cohort[0].loc[held.index])
    np.testing.assert_allclose(saved[:, 1], held["lr_probability"])
    assert load_results("out").to_dict() == results()
    page = Path("out/report.html").read_bytes()
    Path("out/report.html").unlink()
    assert fewmark("report", "out").status == 0
    assert Path("out/report.html").read_bytes() == page


def test_workers_order_and_label_spelling_change_nothing(fewmark, cohort):
    counts, samples = cohort
    fewmark(*QUICK, "--jobs", "1")
    counts.iloc[::-1, ::-1].T.to_csv("counts.tsv", sep="\t")
    samples.sample(frac=1, random_state=0).replace({"case": "YES", "control": "no"}).to_csv(
        "samples.tsv", sep="\t"
    )
    fewmark(*QUICK, "--jobs", "2", "--out", "again")
    assert Path("out/predictions.tsv").read_text() == Path("again/predictions.tsv").read_text()
    assert untimed("out") == untimed("again")


def test_results_are_not_overwritten_unasked(fewmark, cohort, contents):
    fewmark(*QUICK)
    Path("out/notes.txt").write_text("mine")
    before = contents("out")
    for extra in ((), ("--resume",), ("--overwrite", "--label", "absent")):
        ended = fewmark(*RUN, "--models", "lr", *extra)
        assert ended.status == 1
        assert ("absent" if "--overwrite" in extra else "add --overwrite") in ended.err
        assert contents("out") == before
    assert fewmark(*RUN, "--models", "lr", "--overwrite").status == 0
    assert {path.name for path in contents("out")} == {
        *("results.json", "metrics.tsv", "predictions.tsv", "report.html", "lr.joblib"),
        *("notes.txt", ".fewmark-files.json"),
    }


@pytest.mark.parametrize("failing", ["writing", "swapping"])
def test_a_failing_write_leaves_earlier_results_and_can_be_resumed(
    fewmark, cohort, contents, monkeypatch, failing
):
    fewmark(*QUICK)
    before, replace = contents("out"), Path.replace

    def full_disk(source, target):
        is_staged = "new" in Path(target).parts
        if (
            Path(target).name == "metrics.tsv"
            and "new" in source.parts
            and is_staged == (failing == "writing")
        ):
            raise OSError(28, "No space left on device")
        return replace(source, target)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", full_disk)
        ended = fewmark(*QUICK, "--seed", "1", "--overwrite")
    assert ended.status == 1
    assert "No space left" in ended.err
    assert {path: text for path, text in contents("out").items() if path.suffix != ".task"} == before
    assert (
        "8 of 8 tasks were already finished" in fewmark(*QUICK, "--seed", "1", "--overwrite", "--resume").err
    )


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGKILL")
def test_a_killed_run_resumes_to_the_same_results(fewmark, cohort):
    options = (*RUN, "--models", "rf,lr", "--folds", "8", "--jobs", "1")
    process = subprocess.Popen([sys.executable, "-m", "fewmark", *options], stderr=subprocess.DEVNULL)
    while len(list(Path("out").glob("*/*.task"))) < 2 and process.poll() is None:
        time.sleep(0.005)
    process.kill()
    assert process.wait() == -signal.SIGKILL
    assert not Path("out/results.json").exists()
    resumed = fewmark(*options, "--resume", "--jobs", "2")
    assert " of 18 tasks were already finished" in resumed.err
    assert ": 0 of 18 tasks" not in resumed.err
    fewmark(*options, "--out", "whole")
    assert untimed("out") == untimed("whole")
    assert fewmark(*options, "--resume").status == 0


def test_a_failed_model_is_marked_and_the_others_finish(fewmark, cohort):
    ended = fewmark(*QUICK, "--max-adjusted-p", "1e-200")
    assert ended.status == 1
    assert "No feature passes the preselection" in ended.out
    assert results()["auc_signature"] is None
    assert results()["auc_lr"] > 0.5


def test_awkward_names_stay_text(fewmark, cohort):
    counts, samples = cohort
    names = dict(zip(PLANTED, ["=1+1", "<script>", "a, b", "[Ruminococcus] gnavus", "a<b", "β"], strict=True))
    ids = {"sample_001": "=cmd()", "sample_002": "007"}
    counts.rename(columns=names, index=ids).to_csv("counts.tsv")
    samples.rename(index=ids).to_csv("samples.tsv")
    assert fewmark(*RUN, "--holdout", "0", "--folds", "2").status == 0
    assert "=1+1" in Signature.load("out/signature.json").coefficients
    assert fewmark("fit", *RUN[1:4], "--out", "fit").status == 0
    cells = [
        cell for path in Path().glob("*/*.tsv") for cell in path.read_text().replace("\n", "\t").split("\t")
    ]
    assert {"'=cmd()", "'=1+1", "007"} <= set(cells)
    assert not [cell for cell in cells if cell.lstrip('"').startswith("=")]


def test_several_tables_in_one_run_or_in_separate_ones(fewmark, cohort):
    np.sqrt(cohort[0].iloc[:, :30]).to_csv("roots.tsv", sep="\t")
    options = ("--samples", "samples.tsv", "--models", "lr")
    assert "stacked" in fewmark("run", "counts.tsv", "roots.tsv", *options, "--out", "both").out
    for name in ("counts", "roots"):
        fewmark("run", f"{name}.tsv", *options, "--out", f"apart/{name}")
    assert fewmark("scoreboard", "apart").status == 0
    assert Path("apart/scoreboard.tsv").read_text() == Path("both/scoreboard.tsv").read_text()
    assert fewmark("report", "both", "--cvd-safe").status == 0
    assert {path.parent.name for path in Path("both").rglob("report.html")} == {
        "both",
        "counts",
        "roots",
        "stacked",
    }
    assert fewmark("scoreboard", "both", "--overwrite").status == 1
    fewmark("run", "roots.tsv", *options, "--out", "apart/reseeded", "--seed", "1")
    assert "cannot be compared" in fewmark("scoreboard", "apart", "--overwrite").err


def test_scores_made_elsewhere(fewmark, cohort):
    counts, samples = cohort
    samples.assign(mine=counts["taxon_011"]).to_csv("scores.csv")
    assert fewmark("score", "scores.csv", "--label", "label", "--score", "mine", "--out", "out").status == 0
    assert results()["auc_mine"] == pytest.approx(
        roc_auc_score(samples["label"] == "case", counts["taxon_011"])
    )


def test_inspect_names_what_looks_wrong(fewmark, cohort):
    counts, samples = cohort
    counts.assign(leak=(samples["label"] == "case") * 1)[1:].to_csv("counts.tsv", sep="\t")
    shown = fewmark("inspect", *RUN[1:4]).out
    for fact in ("89 samples, 91 features", "counts", "'sample_001'", "single feature: 'leak'"):
        assert fact in shown


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("run", "absent.tsv", "--samples", "samples.tsv"), "absent.tsv"),
        (("run",), "Name a feature table"),
        ((*RUN, "--label", "sex"), "--positive"),
        ((*RUN, "--folds", "one"), "folds should be a valid integer"),
        ((*RUN, "--models", "svm"), "svm"),
        ((*RUN, "--search", "ants"), "search should be one of"),
        ((*RUN, "--feature-annotations", "absent.tsv"), "absent.tsv"),
        ((*RUN, "--out", "counts.tsv"), "not a writable folder"),
        ((*RUN, "--config", "samples.tsv"), "samples.tsv"),
        (("report", "."), "results.json"),
        (("predict", "counts.tsv", "counts.tsv"), "not valid JSON"),
    ],
)
def test_bad_input_gets_a_short_message_and_writes_nothing(fewmark, cohort, arguments, cause):
    ended = fewmark(*arguments)
    message = ended.err[ended.err.index("Error: ") :]
    assert ended.status == 1
    assert cause in message
    assert len(message) < 300
    assert sorted(path.name for path in Path().iterdir()) == ["counts.tsv", "samples.tsv"]


def test_help_and_predict_import_nothing_heavy(fewmark, cohort):
    fewmark("fit", *RUN[1:])
    for arguments, unwanted in (
        (["--help"], {"numpy", "pandas"}),
        (["predict", "out/signature.json", "counts.tsv"], {"numba", "sklearn", "scipy"}),
    ):
        ended = subprocess.run(
            [sys.executable, "-X", "importtime", "-m", "fewmark", *arguments],
            capture_output=True,
            text=True,
            check=True,
        )
        imported = {line.split("|")[-1].strip() for line in ended.stderr.splitlines()}
        assert "typer" in imported
        assert not unwanted & imported


@pytest.mark.parametrize("name", ["cirrhosis_msp", "cfdna_delfi_griffin"])
def test_public_cohorts(fewmark, shared, name):
    folder = shared / "cohorts" / name
    fewmark(
        "run",
        folder / "X.tsv.gz",
        "--samples",
        folder / "samples.tsv",
        "--out",
        "out",
        "--models",
        "signature",
    )
    assert results()["auc_signature"] > 0.85


def test_qiime_files_run_as_they_are(fewmark, shared):
    pytest.importorskip("biom")
    table, samples = (
        shared / "formats" / name
        for name in ("qiime2_qza/pd-mice-table.qza", "qiime2_metadata/pd-mice-metadata.tsv")
    )
    ended = fewmark(
        "run", table, "--samples", samples, "--label", "donor_status", "--out", "out", "--folds", "3"
    )
    assert ended.status == 0
    assert "mouse_id" in ended.err
    assert results()["auc_signature"] > 0.9
