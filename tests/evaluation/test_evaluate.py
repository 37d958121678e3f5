"""Arguments, small cohorts, failures and invariances of `evaluate`."""

import subprocess
import sys

import joblib
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from fewmark.api.evaluate import evaluate
from fewmark.errors import FewmarkError
from fewmark.evaluation import tasks


def kinds(evaluation):
    return [caution.kind for caution in evaluation.cautions]


def test_workers_and_the_order_of_rows_and_columns_change_nothing(simulate, without_times):
    X, y = simulate(60)
    groups = pd.Series(np.arange(60) // 2, X.index)
    options = {"groups": groups, "folds": 2, "subgroups": groups % 3, "feature_qc": True}
    first = evaluate(X, y, jobs=1, **options)
    assert without_times(first) == without_times(evaluate(X, y.iloc[::-1], jobs=2, **options))
    shuffled = evaluate(X.sample(frac=1, random_state=0).iloc[:, ::-1], y, **options)
    assert shuffled.samples.ids == list(X.sample(frac=1, random_state=0).index)
    tables = [run.predictions_table().set_index("sample_id").sort_index() for run in (first, shuffled)]
    pd.testing.assert_frame_equal(*tables, check_exact=True)
    pd.testing.assert_frame_equal(first.metrics_table(), shuffled.metrics_table(), check_exact=True)
    assert first.signature == shuffled.signature


def test_each_model_is_fitted_once_a_fold_and_once_more(simulate, monkeypatch):
    fitted, run = [], tasks.FitTask.run
    monkeypatch.setattr(
        tasks.FitTask, "run", lambda task, *more: fitted.append(task.model) or run(task, *more)
    )
    evaluate(*simulate(), models=["lr", "xgb"], folds=3, explain=True)
    assert sorted(fitted) == ["lr"] * 4 + ["xgb"] * 4


def test_the_baselines_import_neither_numba_nor_shap():
    code = """if True:
        import sys, numpy
        from fewmark.api.evaluate import evaluate
        X = numpy.random.default_rng(0).random((30, 3))
        evaluate(X, [0, 1] * 15, models=["lr", "ridge", "xgb"], folds=2)
        assert not {"numba", "shap", "torch"} & sys.modules.keys()"""
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize("name", ["lr", "rf", "xgb"])
def test_class_weights_leave_no_trace_in_the_mean_probability(simulate, name):
    X, y = simulate(400, 3, share=0.15)
    assert np.mean(evaluate(X, y, models=name, holdout=0, folds=2).models[name].scores) == pytest.approx(
        0.15, abs=0.06
    )


@pytest.mark.parametrize("unit", [1e-12, 1e45])
def test_extreme_units_do_not_blind_the_trees(simulate, unit):
    X, y = simulate()
    plain, scaled = (evaluate(data, y, models=["rf", "xgb"], folds=2).to_dict() for data in (X, X * unit))
    for key in ("auc_rf", "auc_xgb"):
        assert scaled[key] == pytest.approx(plain[key], abs=0.01)


def test_sparse_input_gives_the_dense_results(simulate):
    X, y = simulate(50)
    values, labels = X.clip(lower=0).to_numpy(), [None, *y[1:]]
    runs = [
        evaluate(data, labels, models=["signature", "lr"], folds=2, explain=True)
        for data in (values, sparse.csr_array(values))
    ]
    pd.testing.assert_frame_equal(*(run.predictions_table() for run in runs))


def test_unlabelled_and_excluded_samples(simulate):
    X, y = simulate()
    words = y.map({0: "healthy", 1: "cancer"}).mask(np.arange(80) < 5)
    found = evaluate(X, words, split=["train"] * 60 + ["test"] * 18 + ["exclude"] * 2, models="lr")
    table = found.predictions_table().set_index("sample_id")
    assert table["set"].value_counts().to_dict() == {"development": 55, "holdout": 18, "unlabelled": 5}
    np.testing.assert_allclose(
        table["lr_probability"][X.index[:5]], found.fitted["lr"].predict_proba(X[:5])[:, 1]
    )
    assert found.cohort.class_names == ("healthy", "cancer")
    assert found.samples.left_out == {"marked exclude in the split": ["s078", "s079"]}


def test_saved_models_take_the_users_own_table(simulate, tmp_path):
    X, y = simulate(60, 14)
    counts = (np.exp(X) * 40).round().mask(X < -1, 0).assign(UNMAPPED=500.0)
    names = ["signature", "jury", "lr", "xgb"]
    found = evaluate(counts, y, models=names, folds=2, threshold_ci_n_bootstrap=100)
    held = found.predictions_table().query("set == 'holdout'").set_index("sample_id")
    new = counts.loc[held.index].iloc[:, ::-1]
    assert found.cohort.scale == found.signature.scale.unit == "counts"
    np.testing.assert_allclose(found.signature.score(new), held["signature_score"])
    for name in names:
        joblib.dump(found.fitted[name], tmp_path / name)
        model = joblib.load(tmp_path / name)
        assert "UNMAPPED" not in model.features
        np.testing.assert_allclose(model.predict_proba(new)[:, 1], held[f"{name}_probability"])
        assert [["0", "1", "undecided"][call] for call in model.call(new)] == list(held[f"{name}_call"])
    lr, one = found.fitted["lr"], new[:1]
    np.testing.assert_allclose(lr.predict_proba(one.drop(columns="f0")), lr.predict_proba(one.assign(f0=0)))
    with pytest.raises(FewmarkError, match="only part of the features"):
        lr.predict_proba(new.drop(columns="UNMAPPED"))


def test_undecided_samples_come_with_the_rejection_rate(simulate):
    found = evaluate(
        *simulate(), models="signature", folds=2, threshold_ci_n_bootstrap=100, threshold_ci_penalty=0
    )
    calls = found.predictions_table().query("set == 'development'")
    decided, is_decided = found.models["signature"].cv.decided, calls["signature_call"] != "undecided"
    assert decided.rejection_rate.value == pytest.approx(1 - is_decided.mean())
    assert 0 < decided.n_undecided == (~is_decided).sum()
    crossed = pd.crosstab(calls["label"][is_decided], calls["signature_call"][is_decided])
    assert decided.point.confusion_matrix == crossed.to_numpy().tolist()


@pytest.mark.parametrize(
    ("n_cases", "holdout", "outcome"),
    [(1, 0, "case class has 1"), (1, 0.2, "case class has 1"), (3, 0, 3), (3, 0.2, 2)],
)
def test_few_cases_give_fewer_folds_or_a_refusal(simulate, n_cases, holdout, outcome):
    X, y = simulate(30 + n_cases)[0], np.arange(30 + n_cases) < n_cases
    if isinstance(outcome, str):
        with pytest.raises(FewmarkError, match=outcome):
            evaluate(X, y, holdout=holdout)
    else:
        found = evaluate(X, y, holdout=holdout, models=["signature", "lr", "xgb"], explain=True)
        assert (found.to_dict()["cv_folds_actual"], found.failed) == (outcome, {})


def test_three_subjects_are_refused_with_class_and_count(simulate):
    subjects = np.arange(30) // 10
    with pytest.raises(FewmarkError, match="2 subjects in each class; the case class has 1"):
        evaluate(simulate(30)[0], subjects == 0, groups=subjects, holdout=0)


def test_23_samples_in_5_folds_without_a_holdout(simulate):
    found = evaluate(*simulate(23), models=["signature", "lr"], holdout=0)
    assert sorted(np.bincount(found.samples.folds)) == [4, 4, 5, 5, 5]
    assert found.models["lr"].holdout is found.to_dict()["auc_drop"] is None
    assert len(found.signature) > 0
    assert "no_holdout" in kinds(found)


def test_a_holdout_of_one_class_keeps_its_sensitivity(simulate, without_times):
    X, y = simulate()
    found = evaluate(X, y, split=(y == 1) & (np.arange(80) < 20), models=["lr", "xgb"], folds=2)
    held = found.models["lr"].holdout
    assert held.auc.value is held.headline.specificity.value is without_times(found)["holdout_lr_auc"] is None
    assert 0 < held.headline.sensitivity.value <= 1
    assert found.difference("lr", "xgb", "holdout").estimate.reason
    assert found.metrics_table().query("value != value")["note"].notna().all()


def test_a_failing_model_is_marked_while_the_others_finish(simulate):
    found = evaluate(*simulate(), models=["signature", "lr"], data_types=["log"], folds=2)
    flat = found.to_dict()
    assert list(found.models) == ["lr"]
    assert flat["auc_signature"] is found.signature is None
    assert "negative" in flat["signature_error"] == found.failed["signature"]
    with pytest.raises(FewmarkError, match=r"No model could be trained.*negative"):
        evaluate(*simulate(), models="signature", data_types=["log"], folds=2)


def test_a_missing_xgboost_is_said_and_skipped(simulate, monkeypatch, caplog):
    monkeypatch.setitem(sys.modules, "xgboost", None)
    found = evaluate(*simulate(), models=["lr", "xgb"])
    assert (list(found.models), list(found.skipped), found.failed) == (["lr"], ["xgb"], {})
    assert "XGBoost cannot be imported" in caplog.text


def test_a_perfect_marker_gives_finite_probabilities_and_a_caution(simulate, without_times):
    X, y = simulate()
    found = evaluate(X.assign(**{"[a]<b": y}), y, models=["signature", "lr", "xgb"], folds=2)
    assert without_times(found)["auc_signature"] == 1
    assert any(
        "'[a]<b'" in caution.text and "label in disguise" in caution.text for caution in found.cautions
    )
    assert "perfect_feature" not in kinds(evaluate(X, y, models="lr"))


def test_a_large_drop_and_too_few_controls_are_cautioned(simulate):
    X, y = simulate(shift=2)
    is_held = np.arange(80) >= 50
    found = evaluate(X, y.mask(is_held, 1 - y), split=is_held, models="lr", specificity=0.99)
    assert {"drop", "few_controls"} <= {*kinds(found)}
    assert "it takes 99" in found.models["lr"].holdout.locked[0].warning
    assert kinds(evaluate(*simulate(800, shift=2), models="lr")) == []


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"y": [0, 1]}, "y has 2 rows, but X has 80"),
        ({"y": pd.Series([0, 1] * 40, [f"t{i}" for i in range(80)])}, "index of y lacks the samples 's000'"),
        ({"y": np.arange(80) % 3, "positive": 1}, "3 labels"),
        ({"models": ["svm"]}, "models should be among .* got 'svm'"),
        ({"models": []}, "at least one model"),
        ({"fold": 3}, "did you mean 'folds'"),
        ({"subject": "patient"}, "evaluate does not use 'subject'"),
        ({"healthy": np.ones(80, bool)}, "only controls"),
        ({"healthy": ["no"] * 80}, "True or False"),
        ({"split": ["train", "later"] * 40}, "train, test or exclude"),
        ({"leave_out": ["a"] * 80}, "2 to 50 groups"),
        ({"covariates": {"sex": ["F"] * 80}}, "'sex' has fewer than two values"),
        ({"specificity": 95}, "specificity should be less than or equal to 1"),
    ],
)
def test_bad_arguments_are_refused(simulate, arguments, message):
    X, y = simulate()
    with pytest.raises(FewmarkError, match=message):
        evaluate(X, **({"y": y} | arguments))
