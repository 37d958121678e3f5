"""No figure depends on how one fold's model is scaled against another's, and the intervals hold."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, ndtri
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.metrics import roc_auc_score

from fewmark import evaluate, evaluate_tables
from fewmark.metrics.area import auc_estimate, auc_variance
from fewmark.metrics.bootstrap import JudgedRows, auc_draws
from fewmark.metrics.difference import auc_difference
from fewmark.metrics.pairs import Pairs


class FirstColumn(ClassifierMixin, BaseEstimator):
    """Every fit ranks alike. With `wobble`, each has a slope and an intercept of its own."""

    def __init__(self, wobble=0.0):
        self.wobble = wobble

    def fit(self, X, y):
        self.classes_ = np.unique(y)
        self.shift_, stretch = self.wobble * np.sin(np.array([1e3, 2e3]) * X[:, -1].sum())
        self.slope_ = np.exp(stretch / 2)
        return self

    def predict_proba(self, X):
        risks = expit(self.shift_ + self.slope_ * X[:, 0] / 2)
        return np.column_stack([1 - risks, risks])


def rows_of(is_case, subjects=None, folds=None):
    subjects = np.arange(len(is_case)) if subjects is None else subjects
    return JudgedRows(is_case, subjects, np.zeros(len(is_case), dtype=bool), 0, folds)


@pytest.mark.parametrize("seed", range(5))
def test_pairs_are_counted_within_folds(within_folds, seed):
    random = np.random.default_rng(seed)
    is_case, scores, folds = random.random(60) < 0.3, random.integers(6, size=60), random.integers(9, size=60)
    assert Pairs.of(is_case, scores * 1.0, folds).auc == pytest.approx(within_folds(is_case, scores, folds))


@pytest.fixture(scope="module")
def wobbly(simulate):
    X, y = simulate(n=200, share=0.4)
    X["f0"] = X["f0"].clip(lower=0)  # half of the controls tie, as in a test with a detection limit
    models = [("steady", FirstColumn()), ("wobbly", FirstColumn(2.0))]
    healthy = (y == 0) & (X["f5"] > 0)
    options = {"subgroups": X["f4"] > 0, "leave_out": X["f6"] > 0, "healthy": healthy, "repeats": 2}
    return evaluate(X, y, models=models, **options)


def test_the_auc_is_that_within_folds_and_the_pooled_one_is_kept(wobbly, within_folds):
    flat, rows = wobbly.to_dict(), wobbly.predictions_table().query("set == 'development'")
    assert flat["auc_wobbly"] == pytest.approx(within_folds(rows.label, rows.wobbly_probability, rows.fold))
    assert flat["auc_wobbly_pooled"] == pytest.approx(
        roc_auc_score(flat["oof_labels"], flat["wobbly_oof_probs"])
    )
    assert flat["auc_wobbly_pooled"] < flat["auc_wobbly"] - 0.05
    assert (flat["auc_delta_steady_wobbly"], flat["auc_delta_steady_wobbly_p"]) == (0, 1)


def test_a_folds_slope_and_intercept_change_no_curve_call_or_subgroup(wobbly):
    steady, moved = wobbly.models.values()
    assert (moved.cv.auc, moved.cv.roc, moved.calls) == (steady.cv.auc, steady.cv.roc, steady.calls)
    assert (moved.repeats, moved.cv.precision_recall) == (steady.repeats, steady.cv.precision_recall)
    for ours, theirs in ((moved.cv, steady.cv), (moved.holdout, steady.holdout)):
        points = [[one.youden, *(at.point for at in one.locked)] for one in (ours, theirs)]
        assert [at.confusion_matrix for at in points[0]] == [at.confusion_matrix for at in points[1]]
        read = [[at.n_detected for at in (*one.on_curve, one.healthy)] for one in (ours, theirs)]
        assert read[0] == read[1]
    assert wobbly.leave_out.models["wobbly"] == wobbly.leave_out.models["steady"]
    for group in (group for table in wobbly.subgroups for group in table.groups):
        assert group.models["wobbly"] == group.models["steady"]


def test_stacking_is_not_misled_by_them(simulate):
    X, y = simulate(n=150)
    tables = {"one": X[["f0", "f7"]], "other": X[["f1", "f6"]]}
    steady, moved = (
        evaluate_tables(tables, y, models=[("own", FirstColumn(wobble))]).stacked.models["stacked"]
        for wobble in (0.0, 2.0)
    )
    assert moved.scores == pytest.approx(steady.scores, abs=1e-6)


def test_the_variance_by_subject_agrees_with_a_bootstrap_of_subjects():
    random, subjects = np.random.default_rng(0), np.arange(300) // 3
    is_case = subjects < 40
    scores = random.normal(size=100)[subjects] + 0.5 * random.normal(size=300) + is_case
    samples = rows_of(is_case, subjects)
    variance = auc_variance(samples, Pairs.of(is_case, scores).influences)
    assert variance**0.5 == pytest.approx(auc_draws(samples, scores).std(), rel=0.06)


def test_a_holdout_interval_holds_a_high_auc_on_30_a_class():
    random, is_case = np.random.default_rng(0), np.arange(60) < 30
    samples = rows_of(is_case)
    found = [
        auc_estimate(samples, random.normal(size=60) + 2**0.5 * ndtri(0.95) * is_case)[0] for _ in range(400)
    ]
    assert 0.94 <= np.mean([one.low <= 0.95 <= one.high for one in found]) <= 0.99


@pytest.mark.parametrize(("n", "share", "repeats"), [(100, 0.5, 1), (240, 0.25, 3)])
def test_on_noise_intervals_hold_and_equal_models_seldom_differ(n, share, repeats):
    """A small calibration study, with the difference of the class means as the rule."""
    random, subjects = np.random.default_rng(1), np.arange(n) // repeats
    is_case, folds = np.arange(n) < share * n, subjects % 5
    samples = rows_of(is_case, subjects, folds)
    training = folds[:, None] != folds
    contrast = training * is_case / (training @ is_case.astype(int))[:, None]
    contrast -= training * ~is_case / (training @ (~is_case).astype(int))[:, None]

    def out_of_fold():
        values = random.normal(size=(n, 20))[subjects] + 0.6 * random.normal(size=(n, 20))
        return (contrast @ values * values).sum(axis=1)

    pairs = [(out_of_fold(), out_of_fold()) for _ in range(400)]
    found = [auc_estimate(samples, first)[0] for first, _ in pairs]
    assert np.mean([one.value for one in found]) == pytest.approx(0.5, abs=0.015)
    assert 0.93 <= np.mean([one.low <= 0.5 <= one.high for one in found]) <= 0.99
    assert 0.01 <= np.mean([auc_difference(samples, *pair).p_value < 0.05 for pair in pairs]) <= 0.08


def test_risks_of_rare_cases_average_the_prevalence_and_are_not_overconfident(simulate):
    X, y = simulate(n=500, p=20, shift=0.8, share=0.1)
    for model in evaluate(X, y, models=["signature", "ridge", "rf", "xgb"], holdout=0).models.values():
        assert np.mean(model.scores) == pytest.approx(0.1, rel=0.15)
        assert 0.7 < model.cv.calibration.slope.value < 1.6


def test_covariates_are_judged_on_those_who_have_them(simulate, within_folds):
    X, y = simulate(n=200)
    test = pd.Series(np.random.default_rng(1).normal(size=200) + 2 * y, name="test").where(
        np.arange(200) < 80
    )
    found = evaluate(X, y, covariates=test, models="signature", holdout=0)
    rows = found.predictions_table().set_index("sample_id")[:80]
    alone, both, signature = (
        found.models[name].cv for name in ("covariates", "signature_covariates", "signature")
    )
    assert (alone.n_samples, both.n_samples, signature.n_samples) == (80, 80, 200)
    assert alone.auc.value == pytest.approx(within_folds(rows.label, test[:80], rows.fold))
    assert found.to_dict()["auc_delta_signature_covariates_covariates_n"] == 80
    against = found.difference("signature", "covariates").estimate.value
    assert against == pytest.approx(
        within_folds(rows.label, rows.signature_probability, rows.fold) - alone.auc.value
    )
