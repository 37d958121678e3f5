"""Users' own estimators, beside the built-in models."""

import json
import warnings

import joblib
import numpy as np
import pytest
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.svm import SVC, SVR

from fewmark import FewmarkError, evaluate, evaluate_tables, load_results, run, save_results


@pytest.mark.parametrize(
    ("estimator", "method"), [(GaussianNB(), "predict_proba"), (SVC(), "decision_function")]
)
def test_each_fold_ranks_as_scikit_learn_does(simulate, estimator, method):
    X, y = simulate(100, shift=0.5)
    found = evaluate(X, y, models=[("mine", estimator)], holdout=0)
    folds, model = np.array(found.samples.folds), found.models["mine"]
    expected = cross_val_predict(estimator, X.to_numpy(), y, cv=PredefinedSplit(folds), method=method)
    if method == "predict_proba":
        expected = expected[:, 1]
        np.testing.assert_allclose(model.scores, expected)
    assert model.fold_aucs == pytest.approx(
        [roc_auc_score(y[folds == k], expected[folds == k]) for k in range(5)]
    )
    assert np.mean(model.scores) == pytest.approx(0.5, abs=0.06)
    assert not hasattr(estimator, "classes_")


def test_it_is_reported_saved_and_stacked_like_any_other(simulate, tmp_path):
    X, y = simulate(shift=2)
    found = evaluate(X, y, models=["signature", ("my svm", SVC())], explain=True, max_features=1)
    assert found.best_black_box == "my svm"
    save_results(found, tmp_path)
    assert load_results(tmp_path) == found
    assert json.loads((tmp_path / "results.json").read_text())["auc_delta_signature_my svm"] < 0
    assert "a model of our own choice (my svm)" in (tmp_path / "report.html").read_text("utf-8")
    held = np.array(found.samples.sets) == "holdout"
    saved = joblib.load(tmp_path / "models/my svm.joblib").predict_proba(X[held])[:, 1]
    np.testing.assert_allclose(saved, np.array(found.models["my svm"].scores)[held])
    board = evaluate_tables({"a": X.iloc[:, :4], "b": X.iloc[:, 4:]}, y, models=[("svm", SVC())], folds=2)
    assert board.stacked.models["stacked"].cv.auc.value > 0.9
    save_results(board, tmp_path / "board")


def test_an_unseeded_forest_repeats_and_leaves_the_process_as_it_was(simulate):
    before = warnings.resetwarnings, list(warnings.filters)
    runs = [evaluate(*simulate(), models=[("f", RandomForestClassifier(10))], jobs=jobs) for jobs in (1, 2)]
    assert runs[0].models["f"].scores == runs[1].models["f"].scores
    assert (warnings.resetwarnings, warnings.filters) == before


class AsksForSubjects(ClassifierMixin, BaseEstimator):
    def fit(self, X, y, groups):
        self.sizes_ = set(np.unique(groups, return_counts=True)[1])
        return self

    def predict_proba(self, X):
        return np.full((len(X), 2), 0.5)


def test_it_gets_the_subjects_if_it_asks(simulate):
    found = evaluate(*simulate(), groups=np.arange(80) // 2, models=[("asks", AsksForSubjects())])
    assert found.fitted["asks"].estimator.sizes_ == {2}


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        (("LR", SVC()), "is taken"),
        (("stacked", SVC()), "is taken"),
        (("../up", SVC()), "a few letters"),
        (("svr", SVR()), "predict_proba or decision_function"),
        (("svm", SVC), "predict_proba or decision_function"),
        (SVC(), r"\(name, estimator\)"),
    ],
)
def test_what_cannot_be_a_model_is_refused(simulate, entry, message):
    with pytest.raises(FewmarkError, match=message):
        evaluate(*simulate(), models=["lr", entry])


def test_one_that_cannot_be_saved_is_refused_before_the_run(simulate, tmp_path):
    X, y = simulate()
    X.assign(label=y).rename_axis("sample_id").to_csv(tmp_path / "x.csv")
    unsaveable = make_pipeline(FunctionTransformer(lambda values: values), GaussianNB())
    with pytest.raises(FewmarkError, match="cannot be pickled"):
        run(tmp_path / "x.csv", tmp_path / "out", models=[("mine", unsaveable)])
