import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import fewmark as api
from fewmark import FewmarkError, Signature, SignatureClassifier


def cohort(seed, n, shifts=(1, 1, -1)):
    rng = np.random.default_rng(seed)
    y = (np.arange(n) % 4 == 0).astype(int)
    values = rng.normal(size=(n, 8))
    values[:, :3] += np.outer(y, shifts)
    ids = pd.Index([f"s{seed}_{row:03}" for row in rng.permutation(n)], name="sample_id")
    return pd.DataFrame(values, ids).add_prefix("f"), y


@pytest.fixture(scope="module")
def signature():
    return SignatureClassifier(specificity=[0.9, 0.95]).fit(*cohort(0, 400)).signature_


@pytest.fixture
def new(fewmark, signature):
    """The third marker is turned round, and FOBT is known for two thirds."""
    X, y = cohort(1, 300, (1, 1, 1))
    rng = np.random.default_rng(2)
    fobt = pd.Series(np.where(rng.random(300) < 0.1 + 0.5 * y, "Positive", "negative"), X.index)
    samples = pd.DataFrame(
        {"label": y, "fobt": fobt.mask(np.arange(300) % 3 == 1), "fit": rng.normal(y, 1).round(2)}, X.index
    )
    samples["site"] = np.where(np.arange(300) % 5 < 2, "north", "south")
    signature.save("signature.json")
    X.to_csv("new.csv")
    samples.to_csv("samples.csv")
    return X, samples


VALIDATE = ("validate", "signature.json", "new.csv", "--samples", "samples.csv", "--out", "out")


def test_the_stored_rule_is_judged_beside_existing_tests(fewmark, signature, new):
    X, samples = new
    Path("old").mkdir()
    Signature({"f0": 1}, threshold=0.5).save("old/signature.json")
    compared = ("--compare", "fobt", "--compare", "fit", "--compare", "old/signature.json")
    ended = fewmark(*VALIDATE, *compared, "--subgroup", "site")
    assert ended.status == 0
    found = json.loads(Path("out/results.json").read_bytes())
    y, scores, is_called = samples["label"], signature.score(X), signature.call(X) == 1
    assert found["holdout_signature_auc"] == pytest.approx(roc_auc_score(y, scores))
    assert found["holdout_signature_locked_threshold"] == signature.threshold
    assert found["holdout_signature_locked_sensitivity"] == pytest.approx(is_called[y == 1].mean())
    stricter = signature.at(specificity=0.95).call(X)
    assert found["holdout_signature_locked_specificity_at_95spec"] == pytest.approx(
        1 - stricter[y == 0].mean()
    )
    assert found["holdout_signature_brier"] == pytest.approx(np.mean((signature.probability(X) - y) ** 2))
    known = samples["fobt"].notna()
    fobt = (samples["fobt"] == "Positive")[known]
    assert found["holdout_fobt_locked_sensitivity"] == pytest.approx(fobt[y[known] == 1].mean())
    gain = roc_auc_score(y[known], scores[known]) - roc_auc_score(y[known], fobt)
    assert found["holdout_auc_delta_signature_fobt"] == pytest.approx(gain)
    assert found["holdout_auc_delta_signature_fobt_n"] == 200
    assert found["holdout_fit_auc"] == pytest.approx(roc_auc_score(y, samples["fit"]))
    assert "holdout_fit_locked_sensitivity" not in found  # it came with no threshold
    assert found["holdout_old_locked_sensitivity"] == pytest.approx((X["f0"] >= 0.5)[y == 1].mean())
    north = next(row for row in found["holdout_subgroup_stats"]["site"] if row["level"] == "north")
    assert north["signature_locked_sensitivity"] == is_called[(y == 1) & (samples["site"] == "north")].mean()
    assert "auc_signature" not in found
    assert Signature.load("out/signature.json") == signature
    assert "these features go against their direction in the signature: 'f2'" in ended.out

    loaded = api.load_results("out")
    drift = {one.feature: one.drift for one in loaded.signature_result.features}
    assert [drift[name].verdict for name in ("f0", "f1", "f2")] == ["holds", "holds", "reversed"]
    assert drift["f0"].percentiles[2] == pytest.approx(X["f0"].median(), rel=1e-4)
    assert fewmark("report", "out").status == 0
    assert "300 samples of a new cohort" in Path("out/report.html").read_text(encoding="utf-8")


def test_risks_are_restated_by_bayes_rule_in_a_new_file(fewmark, signature, new):
    before = Path("signature.json").read_bytes()
    assert fewmark(*VALIDATE, "--prevalence", "0.01").status == 0
    restated = Signature.load("out/signature_at_prevalence.json")
    risks = signature.probability(new[0])
    odds = risks / (1 - risks) * (0.01 / 0.99) / (0.25 / 0.75)
    np.testing.assert_allclose(restated.probability(new[0]), odds / (1 + odds), rtol=1e-9)
    np.testing.assert_array_equal(restated.call(new[0]), signature.call(new[0]))
    assert "where 1% of those tested" in Path("out/signature_at_prevalence.txt").read_text(encoding="utf-8")
    assert Path("signature.json").read_bytes() == before


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda samples: samples[samples["label"] == 1], {}, "75 cases and 0 controls"),
        (lambda samples: samples.rename(index="x{}".format), {}, "None of its sample ids"),
        (lambda samples: samples, {"compare": "site"}, "numbers, or yes and no; it has 'north', 'south'"),
        (lambda samples: samples, {"compare": "psa"}, "no column 'psa'"),
        (lambda samples: samples, {"compare": "label"}, "is the label"),
    ],
)
def test_what_cannot_be_validated_is_named(new, change, options, message):
    change(new[1]).to_csv("samples.csv")
    with pytest.raises(FewmarkError, match=message):
        api.validate("signature.json", "new.csv", samples="samples.csv", **options)


def test_training_samples_in_the_cohort_bring_a_caution(signature, new):
    X, samples = new
    frame = X.assign(label=samples["label"], split=np.where(np.arange(300) < 100, "train", "test"))
    found = api.validate(signature, frame)
    assert found.cautions[0].kind == "trained_on"
    assert found.lead.holdout.n_samples == 300


def test_score_takes_a_yes_or_no(fewmark, new):
    samples = new[1].dropna()
    assert fewmark("score", "samples.csv", "--score", "fobt", "--score", "fit", "--out", "out").status == 0
    found = api.load_results("out").models["fobt"].cv
    assert found.headline.tp == ((samples["fobt"] == "Positive") & (samples["label"] == 1)).sum()
    assert found.calibration is None
    assert api.evaluate_scores(new[1]["fobt"], new[1]["label"]).models["fobt"].cv.headline == found.headline
