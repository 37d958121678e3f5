import signal
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest

from fewmark import Signature, SignatureClassifier
from fewmark.api.config import read_config
from fewmark.api.demo import simulated_outcome
from fewmark.settings import declared_options

FIT = ("fit", "counts.tsv", "--samples", "samples.tsv", "--out", "out")
PARAM = """
general: {algo: ga, language: "bin,ter", data_type: prevalence, epsilon: 1e-4, gpu: true, seed: 4815162342}
data: {X: Xtrain.tsv, y: Ytrain.tsv, features_in_rows: true, feature_annotations: null, holdout_ratio: 0.2}
ga: {population_size: 60, max_epochs: 3, k_min: 2, k_max: 4, select_elite_pct: 5, forced_diversity_pct: 3}
aco: {n_ants: 5}
"""


def test_the_command_and_the_estimator_agree(fewmark, cohort):
    counts, samples = cohort
    assert fewmark(*FIT, "--max-features", "4").status == 0
    stored = Signature.load("out/signature.json")
    own = SignatureClassifier(max_features=4).fit(counts, samples["label"] == "case").signature_
    scale = replace(own.scale, not_features=("label", "sex"))
    assert stored == replace(own, scale=scale, class_names=("control", "case"))
    assert pd.read_csv("out/features.tsv", sep="\t")["coefficient"].count() == len(stored)


@pytest.mark.parametrize(
    ("outcome", "options", "title"),
    [
        (None, (), "Telling cases from controls"),
        ("classes", ("--label", "label"), "Telling 3 classes apart"),
        ("number", ("--value", "value"), "Predicting a number"),
        ("survival", ("--time", "time", "--event", "event"), "Predicting the time to an event"),
    ],
)
def test_the_printed_card_says_that_it_was_not_judged(fewmark, cohort, outcome, options, title):
    if outcome:
        simulated_outcome(cohort[0], outcome).to_csv("samples.tsv", sep="\t")
    assert fewmark(*FIT, *options, "--max-features", "3").status == 0
    card = Path("out/card.html").read_text(encoding="utf-8")
    assert f"<h1>{title}</h1>" in card
    assert "has not been judged on unseen samples" in card
    assert card.count("<tr data-term=") == len(Signature.load("out/signature.json"))


def test_test_rows_are_not_trained_on(fewmark, cohort):
    counts, samples = cohort
    samples.assign(split=["train"] * 60 + ["test"] * 30).to_csv("samples.tsv", sep="\t")
    assert "On 30 test samples" in fewmark(*FIT).out
    assert "On 30 test samples: sensitivity" in Path("out/card.html").read_text(encoding="utf-8")
    counts.iloc[60:] = counts.iloc[60:, ::-1].to_numpy()
    counts.to_csv("counts.tsv", sep="\t")
    fewmark(*FIT, "--out", "altered")
    assert Path("out/signature.json").read_text() == Path("altered/signature.json").read_text()


def test_a_gpredomics_config(fewmark, cohort):
    counts, samples = cohort
    counts.T.rename_axis("msp_name", columns=None).to_csv("Xtrain.tsv", sep="\t")
    classes = (samples["label"] == "case").astype(int).rename("class")
    classes.iloc[:5] = 2
    classes.to_csv("Ytrain.tsv", sep="\t")
    Path("param.yaml").write_text(PARAM)
    ended = fewmark("fit", "--config", "param.yaml", "--out", "out", "--max-features", "3")
    assert "No counterpart in fewmark: general.gpu, ga.forced_diversity_pct" in ended.err
    assert "aco.n_ants" in ended.err
    assert "data.holdout_ratio" in ended.err
    signature = Signature.load("out/signature.json")
    assert (signature.data_type, signature.epsilon, signature.training.n_samples) == ("prev", 1e-4, 85)
    assert 2 <= len(signature) <= 3
    assert (pd.read_csv("out/predictions.tsv", sep="\t")["set"] == "unlabelled").sum() == 5


def test_every_key_of_the_shipped_config_is_used_or_listed(shared, caplog):
    import yaml

    from fewmark.api.gpredomics import COUNTERPARTS

    path = shared / "formats/gpredomics/param.yaml"
    options, _ = read_config(path, [name for name, *_ in declared_options()])
    keys = [
        f"{section}.{key}" for section, values in yaml.safe_load(path.read_text()).items() for key in values
    ]
    assert [key for key in keys if key not in COUNTERPARTS and key not in caplog.text] == []
    assert (options["search"], options["max_features"], options["select_niche"]) == ("genetic", 200, 0.2)


def test_a_config_of_our_own(fewmark, cohort):
    cohort[1].replace({"case": "no", "control": "yes"}).to_csv("samples.tsv", sep="\t")
    Path("options.yaml").write_text(
        "features: counts.tsv\nsamples: samples.tsv\npositive: no\nmax-features: 2\n"
    )
    assert fewmark("fit", "--config", "options.yaml", "--out", "out").status == 0
    signature = Signature.load("out/signature.json")
    assert (len(signature), signature.class_names) == (2, ("yes", "no"))
    Path("options.yaml").write_text("max_feature: 2\n")
    assert "did you mean 'max_features'" in fewmark(*FIT, "--config", "options.yaml").err


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGINT")
def test_ctrl_c_keeps_the_best_so_far(fewmark, cohort):
    search = ("--search", "genetic", "--patience", "none", "--generations")
    fewmark(*FIT, *search, "1", "--out", "warm")
    with subprocess.Popen(
        [sys.executable, "-m", "fewmark", *FIT, *search, "100000000"],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        next(line for line in process.stderr if line.startswith("Best so far"))
        process.send_signal(signal.SIGINT)
        assert "best signature so far" in process.communicate()[0]
    assert process.returncode == 130
    assert Signature.load("out/signature.json").training.auc > 0.9
