import json

import joblib
import numpy as np
import pandas as pd
import pytest

from fewmark.api.evaluate import evaluate
from fewmark.settings.foundation import FOUNDATION_MODELS

pytestmark = pytest.mark.foundation
NAMES = ["up_mean", "down_mean", "a_count", "b_count", "c_count", "d_count"]


@pytest.fixture(scope="module")
def table(cohort):
    table = pd.DataFrame(cohort[0], columns=NAMES)
    table.iloc[::7, 1] = np.nan
    return table


@pytest.fixture(scope="module")
def run(table, cohort, options):
    def run(X=table, **more):
        chosen = options | {"folds": 2, "models": ["lr"], "finetune_epochs": 4} | more
        return evaluate(X, cohort[1], groups=cohort[2], **chosen)

    return run


ALL_FOUR = {"gpu": True, "max_gpu_features": 3, "shap": True, "shap_samples": 4}


@pytest.fixture(scope="module")
def result(run):
    return run(**ALL_FOUR)


def test_all_four_are_judged_like_any_other_model(result):
    flat = json.loads(json.dumps(result.to_dict(), allow_nan=False))
    assert list(result.models) == ["lr", *FOUNDATION_MODELS]
    for name in FOUNDATION_MODELS:
        assert 0 <= flat[f"auc_{name}"] <= 1
        assert 0 <= flat[f"holdout_{name}_auc"] <= 1
        assert len(flat[f"{name}_oof_probs"]) == len(flat["lr_oof_probs"])
        assert len(flat[f"{name}_shap_values"]["shap_values"]) == 4


@pytest.mark.parametrize("name", FOUNDATION_MODELS)
def test_the_cap_keeps_the_informative_features(name, result):
    assert len(result.fitted["lr"].features) == 6
    assert len(result.fitted[name].features) == 3
    assert {"up_mean", "down_mean"} < set(result.fitted[name].features)


@pytest.mark.parametrize("name", FOUNDATION_MODELS)
def test_waterfalls_add_up_to_the_reported_probability(name, result):
    waterfalls = result.models[name].explanation.waterfalls
    assert waterfalls
    for waterfall in waterfalls:
        total = waterfall.base + sum(step.contribution for step in waterfall.steps) + waterfall.rest
        assert total == pytest.approx(waterfall.probability, abs=1e-5)


@pytest.mark.parametrize("name", FOUNDATION_MODELS)
def test_a_saved_model_gives_the_holdout_scores_from_shuffled_columns(name, result, table, tmp_path):
    joblib.dump(result.fitted[name], tmp_path / "model.joblib")
    held = (result.predictions_table()["set"] == "holdout").to_numpy()
    found = joblib.load(tmp_path / "model.joblib").predict_proba(table.loc[held, NAMES[::-1]])[:, 1]
    assert held.any()
    np.testing.assert_allclose(found, np.array(result.models[name].scores)[held], atol=1e-5)


def test_the_same_seed_repeats_whatever_the_workers_and_the_order_of_columns(run, result, table):
    again = run(table[NAMES[::-1]], jobs=1, **ALL_FOUR)
    for name in FOUNDATION_MODELS:
        assert again.models[name].scores == result.models[name].scores
        assert again.models[name].explanation == result.models[name].explanation


def test_ablation_chooses_groups_for_a_foundation_model(run):
    result = run(models=["tabicl"], run_ablation=True)
    flat = result.to_dict()
    assert flat["nested_cv"]
    assert flat["tabicl_refit_features"] == result.fitted["tabicl"].features
    assert set(flat["tabicl_refit_features"]) in (set(NAMES), set(NAMES[:2]), set(NAMES[2:]))


def test_missing_weights_fail_one_model_while_the_others_finish(run, tmp_path):
    result = run(gpu_models=["tabpfn", "tabicl"], tabpfn_weights=str(tmp_path / "absent.ckpt"))
    assert list(result.models) == ["lr", "tabicl"]
    assert "--tabpfn-weights" in result.failed["tabpfn"]
    assert result.to_dict()["auc_tabpfn"] is None
