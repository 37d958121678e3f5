"""Scores made elsewhere, and kreview's metrics from kreview's probabilities."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from fewmark.api.evaluate import evaluate_scores
from fewmark.errors import FewmarkError

KREVIEW_MODELS = ["lr", "rf", "xgb"]


@pytest.fixture(scope="module")
def oracle(shared):
    return json.loads((shared / "oracles/evaluation_breast_cancer.json").read_text())


@pytest.fixture(scope="module")
def ours(oracle):
    subgroups = {"cancer_type": oracle["cancer_types"], "assay": oracle["assays"]}
    scores = oracle["oof_probs_unrounded"]
    return evaluate_scores(scores, oracle["y"], healthy=oracle["healthy"], subgroups=subgroups).to_dict()


def assert_close(found, expected, tolerance=1e-6):
    if isinstance(expected, dict | list):
        assert isinstance(expected, dict) or len(found) == len(expected)
        for key in expected if isinstance(expected, dict) else range(len(expected)):
            assert_close(found[key], expected[key], tolerance)
    else:
        assert found == pytest.approx(expected, abs=tolerance)


def test_kreviews_metrics_are_reproduced(oracle, ours):
    of_fits = ("fold_aucs", "auc_std", "time_sec", "importances", "direction", "top_features", "stability")
    compared_below = ("ci_lower", "ci_upper", "_stats")
    keys = [key for key in oracle["result"] if not key.endswith(of_fits + compared_below)]
    assert len(keys) > 55
    for key in keys:
        assert_close(ours[key], oracle["result"][key])


@pytest.mark.parametrize("model", KREVIEW_MODELS)
def test_the_stratified_bootstrap_is_within_monte_carlo_error_of_kreviews(oracle, ours, model):
    for bound in ("lower", "upper"):
        key = f"auc_{model}_ci_{bound}"
        assert ours[key] == pytest.approx(oracle["result"][key], abs=0.0015)


def test_the_bootstrap_by_patient_agrees_with_kreviews(oracle):
    clustered = oracle["clustered_bootstrap"]
    found = evaluate_scores(oracle["oof_probs_unrounded"]["rf"], oracle["y"], groups=clustered["patients"])
    cv = found.models["score"].cv
    assert [cv.auc.low, cv.auc.high] == pytest.approx(clustered["rf_ci"], abs=0.0015)
    assert cv.auc_method == "patient-clustered bootstrap"


@pytest.mark.parametrize("role", ["cancer_type", "assay"])
def test_subgroups_differ_from_kreviews_only_in_the_call_that_its_rounding_flips(oracle, ours, role):
    found, flipped = {row[role]: row for row in ours[f"{role}_stats"]}, 0
    for expected in oracle["result"][f"{role}_stats"]:
        row = found[expected[role]]
        flipped += abs(row["xgb_sensitivity"] - expected["xgb_sensitivity"]) * row["n_positives"]
        assert_close(row, {key: value for key, value in expected.items() if key != "xgb_sensitivity"})
    assert round(flipped) <= 1


def test_unlike_kreview_the_holdout_keeps_the_locked_threshold(oracle):
    holdout, y = oracle["holdout"], np.array(oracle["y"])
    scores = pd.DataFrame(oracle["oof_probs_unrounded"])
    scores.loc[holdout["test_index"]] = pd.DataFrame(holdout["probs"], index=holdout["test_index"])
    is_test = scores.index.isin(holdout["test_index"])
    found = evaluate_scores(scores, y, split=is_test, healthy=oracle["healthy"]).to_dict()
    alone = evaluate_scores(scores[~is_test], y[~is_test])
    chosen_on_the_test_rows = ("optimal_threshold", "classification_report", "confusion_matrix")
    for key, expected in holdout["result"].items():
        if not key.endswith(("ci_lower", "ci_upper", "ci_method", *chosen_on_the_test_rows)):
            assert_close(found[key], expected)
    for model in KREVIEW_MODELS:
        threshold = found[f"holdout_{model}_optimal_threshold"]
        assert threshold == alone.models[model].threshold
        called = scores[model][is_test] >= threshold
        assert (
            found[f"holdout_{model}_confusion_matrix"] == pd.crosstab(y[is_test], called).to_numpy().tolist()
        )


def test_delfis_published_scores(shared):
    folder = shared / "cohorts/cfdna_delfi_griffin"
    scores, samples = (
        pd.read_table(folder / name, index_col=0) for name in ("published_scores.tsv", "samples.tsv")
    )
    found = evaluate_scores(scores["delfi_score"], samples["label"]).to_dict()
    assert found["auc_delfi_score"] == pytest.approx(0.9404, abs=5e-5)
    assert (found["delfi_score_n_detected_at_95spec"], found["delfi_score_n_total_positive"]) == (166, 208)


def test_inverted_scores_are_not_flipped():
    assert evaluate_scores([4, 3, 2, 1], [0, 0, 1, 1]).to_dict()["auc_score"] == 0


@pytest.mark.parametrize(
    "scores",
    [[0, 0, 0, 1, 1, 1], [1, 1, 1, 0, 0, 0], [0] * 6, [1] * 6, [1, 0, 0, 0, 1, 0], [-1e30, 0, 1, 2, 3, 1e30]],
)
def test_certain_probabilities_and_nobody_detected_give_strict_json(scores):
    found = evaluate_scores(scores, [0, 0, 0, 1, 1, 1], healthy=[1, 0, 0, 0, 0, 0], prevalence=0.1)
    assert json.loads(json.dumps(found.to_dict(), allow_nan=False))["auc_score"] == pytest.approx(
        roc_auc_score([0, 0, 0, 1, 1, 1], pd.Series(scores).rank())
    )


def test_scores_that_are_not_probabilities_have_no_calibration():
    found = evaluate_scores(np.arange(20.0), np.arange(20) % 3 == 0)
    assert found.to_dict()["score_calibration"] is found.to_dict()["score_dca"] is None
    assert found.models["score"].cv.undefined["decision_curve"] == "the scores are not probabilities"
    assert "score_score" in found.predictions_table()


def test_gaps_are_left_out_score_by_score():
    random, y = np.random.default_rng(0), np.arange(60) % 2
    scores = pd.DataFrame({"<a>": random.normal(y), "=b": random.normal(y), "none": np.nan})
    scores.iloc[:10, 0] = scores.iloc[45:, 1] = np.nan
    found = evaluate_scores(scores, y, subgroups=np.arange(60) // 30)
    assert found.models["<a>"].cv.auc.value == pytest.approx(roc_auc_score(y[10:], scores["<a>"][10:]))
    common = [roc_auc_score(y[10:45], scores[name][10:45]) for name in ("<a>", "=b")]
    assert found.difference("<a>", "=b").estimate.value == pytest.approx(common[0] - common[1])
    assert found.models["<a>"].calls[:10] == [None] * 10
    assert found.models["none"].cv.auc.value is None
    json.dumps(found.to_dict(), allow_nan=False)


def test_the_headline_threshold_never_sees_the_rows_that_it_judges():
    random, y = np.random.default_rng(0), np.arange(40) % 2
    models = evaluate_scores(random.random((40, 12)), y, folds=10).models.values()
    assert np.mean([model.cv.youden.accuracy.value for model in models]) > 0.55
    assert np.mean([model.cv.headline.accuracy.value for model in models]) < 0.53


def test_one_case_has_an_auc_but_no_headline_threshold():
    cv = evaluate_scores([0.1, 0.2, 0.9, 0.8], [0, 0, 0, 1]).models["score"].cv
    assert (cv.auc.value, cv.headline) == (pytest.approx(2 / 3), None)
    assert "too few" in cv.undefined["headline"]


def test_a_name_that_would_overwrite_another_result_is_refused():
    with pytest.raises(FewmarkError, match="auc_drop"):
        evaluate_scores({"drop": [1, 2, 3, 4]}, [0, 0, 1, 1]).to_dict()
