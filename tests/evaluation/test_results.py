"""results.json, the tidy tables, and what is stored for the report."""

import json

import numpy as np
import pytest
from scipy.stats import mannwhitneyu
from sklearn.metrics import roc_auc_score

from fewmark import Evaluation
from fewmark.api.evaluate import evaluate
from fewmark.errors import FewmarkError

MODELS = ["signature", "lr", "rf", "xgb"]
OF_EACH_MODEL = """auc_{m} auc_{m}_ci_lower auc_{m}_ci_upper auc_{m}_ci_method {m}_oof_probs
    {m}_sensitivity_at_100spec {m}_sensitivity_at_99spec {m}_sensitivity_at_95spec {m}_threshold_at_100spec
    {m}_n_detected_at_100spec {m}_n_total_positive {m}_sensitivity_at_100spec_healthy
    {m}_threshold_at_100spec_healthy {m}_n_detected_at_100spec_healthy {m}_optimal_threshold
    {m}_classification_report {m}_confusion_matrix {m}_fold_aucs {m}_auc_std {m}_pr_curve {m}_avg_precision
    {m}_calibration {m}_training_time_sec {m}_feature_importances {m}_threshold_sweep {m}_dca
    {m}_refit_features {m}_shap_values holdout_{m}_auc holdout_{m}_auc_ci_lower holdout_{m}_auc_ci_upper
    holdout_{m}_auc_ci_method holdout_{m}_sensitivity_at_100spec holdout_{m}_sensitivity_at_99spec
    holdout_{m}_sensitivity_at_95spec holdout_{m}_sensitivity_at_100spec_healthy
    holdout_{m}_n_detected_at_100spec holdout_{m}_n_total_positive holdout_{m}_n_total_negative
    holdout_{m}_optimal_threshold holdout_{m}_classification_report holdout_{m}_confusion_matrix"""
OF_THE_RUN = """cv_folds_actual oof_labels oof_sample_ids oof_sample_labels lr_coef_direction auc_delta_rf_lr
    auc_delta_xgb_rf top_features feature_stability cancer_type_stats assay_stats evaluator holdout_n_train
    holdout_n_test auc_drop selection_qc nested_cv best_sens_100spec_healthy feature_qc"""


@pytest.fixture(scope="module")
def data(simulate):
    X, y = simulate(120, 6, shift=1.4)
    X.columns = ["a_mean", "b_mean", "c_mean", "a_count", "b_count", "c_count"]
    X.iloc[:6, 1] = np.nan
    return X.assign(d_count=1.0).iloc[::-1], y.iloc[::-1]


@pytest.fixture(scope="module")
def full(data):
    X, y = data
    subgroups = {"CANCER_TYPE": np.where(y, "lung", "none"), "assay": ["v1", "v2"] * 60}
    options = {"explain": True, "feature_qc": True, "shap_samples": 40, "prevalence": 0.02}
    return evaluate(X, y, healthy=y == 0, subgroups=subgroups, folds=2, run_ablation=True, **options)


def test_every_documented_key_has_a_value_also_under_nested_cross_validation(full):
    flat = full.to_dict()
    keys = OF_THE_RUN.split() + [key for model in MODELS for key in OF_EACH_MODEL.format(m=model).split()]
    assert [key for key in keys if flat.get(key) is None] == []
    assert flat["nested_cv"] is True
    assert flat["auc_delta_rf_lr"] == pytest.approx(flat["auc_rf"] - flat["auc_lr"])
    for model in MODELS:
        assert flat[f"auc_{model}_pooled"] == pytest.approx(
            roc_auc_score(flat["oof_labels"], flat[f"{model}_oof_probs"])
        )


def test_strict_json_gives_the_evaluation_back(full):
    document = json.loads(json.dumps(full.to_dict(), allow_nan=False))
    again = Evaluation.from_dict(document)
    assert again == full
    assert (again.to_dict(), again.signature, again.fitted) == (document, full.signature, {})


@pytest.mark.parametrize(
    ("document", "message"),
    [
        ([], "not fewmark results"),
        ({"auc_rf": 0.9}, "not fewmark results"),
        ({"format_version": 2}, "version 2 .* upgrade"),
        ({"format_version": 1, "evaluation": {"kind": "features"}}, "damaged at evaluation.cohort"),
    ],
)
def test_newer_foreign_and_damaged_files_are_refused(document, message):
    with pytest.raises(FewmarkError, match=message):
        Evaluation.from_dict(document)


def test_the_tables_agree(full):
    metrics = (
        full.metrics_table().fillna({"group": ""}).set_index(["model", "set", "group", "metric"])["value"]
    )
    assert metrics.index.is_unique
    for stage, part in (("cv", "development"), ("holdout", "holdout")):
        rows = full.predictions_table().query(f"set == '{part}'")
        for model in MODELS:
            expected = roc_auc_score(rows["label"].astype(int), rows[f"{model}_probability"])
            assert metrics[model, stage, "", "pooled_auc" if stage == "cv" else "auc"] == pytest.approx(
                expected
            )
            detected = rows[f"{model}_call"][rows["label"] == 1] == "1"
            assert metrics[model, stage, "", "sensitivity"] == pytest.approx(detected.mean())


def test_the_best_model_is_chosen_on_cross_validation(full):
    aucs = {name: model.cv.auc.value for name, model in full.models.items()}
    assert full.best_model == max(aucs, key=aucs.get)
    assert full.best_black_box == max(MODELS[1:], key=aucs.get)


def test_the_holdout_calls_are_those_of_the_signature_file(full, data):
    held = full.predictions_table().query("set == 'holdout'")
    assert full.signature.call(data[0].loc[held["sample_id"]]).astype(str).tolist() == list(
        held["signature_call"]
    )
    assert full.to_dict()["holdout_signature_optimal_threshold"] == full.signature.threshold


def test_the_signature_is_described(full, data):
    X, y = data
    found, is_training = full.signature_result, np.array(full.samples.sets) == "development"
    np.testing.assert_allclose(found.scores, full.signature.score(X))
    for feature in found.features:
        column = X[feature.feature]
        np.testing.assert_allclose(np.array(feature.values, dtype=float), column, rtol=1e-4)
        assert feature.cases.mean == pytest.approx(column[is_training & (y == 1)].mean())
        assert feature.fold_share == np.mean(
            [feature.feature in one.coefficients for one in found.fold_signatures]
        )
    assert found.family.members[0].coefficients == full.signature.coefficients
    assert found.by_size[0].size == 1
    assert found.by_size[0].mean < max(point.mean for point in found.by_size)


@pytest.mark.parametrize("name", MODELS)
def test_explanations_add_up_for_the_most_confident_calls(full, data, name):
    model, samples = full.models[name], full.samples
    explanation, table = model.explanation, full.predictions_table()
    part = "holdout" if name == "signature" else "development"
    assert {samples.sets[place] for place in explanation.samples} == {part}
    assert len(explanation.samples) == (24 if name == "signature" else 40)
    first = explanation.effects[0]
    assert first.feature.endswith("_mean")
    assert first.mean_abs == pytest.approx(np.abs(first.contributions).mean(), rel=1e-3)
    values = data[0][first.feature].iloc[explanation.samples]
    np.testing.assert_allclose(np.array(first.values, dtype=float), values, rtol=1e-4)
    called = table[(table["set"] == part) & (table[f"{name}_call"] == "1")]
    highest = called.groupby("label")[f"{name}_probability"].max()
    assert [fall.probability for fall in explanation.waterfalls] == list(highest[::-1])
    for fall in explanation.waterfalls:
        assert model.scores[fall.sample] == fall.probability
        total = fall.base + sum(step.contribution for step in fall.steps) + fall.rest
        assert total == pytest.approx(fall.output, abs=1e-4)


def test_an_explanation_is_of_the_model_that_made_the_out_of_fold_prediction(full):
    fall = full.models["lr"].explanation.waterfalls[0]
    assert 1 / (1 + np.exp(-fall.output)) == pytest.approx(fall.probability)  # the classes are balanced


def test_feature_statistics_come_from_the_development_rows(full, data):
    X, y = (part[np.array(full.samples.sets) == "development"] for part in data)
    rows = {row["feature"]: row for row in full.to_dict()["feature_qc"]}
    assert rows["b_mean"]["n_missing"] == X["b_mean"].isna().sum() > 0
    assert (rows["d_count"]["is_zero_variance"], rows["d_count"]["p_value"]) == (True, None)
    expected = mannwhitneyu(X["a_count"][y == 1], X["a_count"][y == 0]).pvalue
    assert rows["a_count"]["p_value"] == pytest.approx(expected, rel=1e-4)


def test_only_metrics_are_computed_unless_more_is_asked(data):
    found = evaluate(*data, models="lr")
    assert found.feature_qc is found.models["lr"].explanation is None
    assert set(list(found.models["lr"].importances)[:3]) == {"a_mean", "b_mean", "c_mean"}
