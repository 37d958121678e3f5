"""The kernels against plain, slow code."""

import json
from fractions import Fraction
from math import ceil, sqrt
from typing import get_args

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import f1_score, matthews_corrcoef, roc_auc_score

from fewmark import Signature
from fewmark.settings.signature import FitMetric
from fewmark.signature.languages import COEFFICIENTS

ONE_FEATURE = Signature({"0": 1})


def exact_merit(metric, called, y, f):
    """In rational numbers, rising with the metric."""
    tp, tn = int((called & (y == 1)).sum()), int((~called & (y == 0)).sum())
    fn, fp = int((y == 1).sum()) - tp, int((y == 0).sum()) - tn
    sens, spec, f = Fraction(tp, tp + fn), Fraction(tn, tn + fp), Fraction(str(f))
    agreement, margins = tp * tn - fp * fn, (tp + fp) * (tp + fn) * (tn + fp) * (tn + fn)
    return {
        "auc": sens + spec,
        "sensitivity": sens + f * spec,
        "specificity": spec + f * sens,
        "g_mean": sens * spec,
        "f1_score": Fraction(2 * tp, 2 * tp + fp + fn),
        "mcc": Fraction(agreement * abs(agreement), margins) if margins else 0,
    }[metric]


def slow_threshold(scores, y, metric="auc", f=0.5):
    distinct = np.unique(scores)
    above_all = distinct[-1] + max(abs(distinct[-1]), 1) * 1e-6
    candidates = [distinct[0], *(distinct[1:] + distinct[:-1]) / 2, above_all]
    return max(candidates, key=lambda t: (exact_merit(metric, scores >= t, y, f), -t))


def slow_metric(metric, scores, threshold, y, f=0.5):
    called = scores >= threshold
    sens, spec = called[y == 1].mean(), (~called[y == 0]).mean()
    return {
        "auc": lambda: roc_auc_score(y, scores),
        "sensitivity": lambda: (sens + f * spec) / (1 + f),
        "specificity": lambda: (spec + f * sens) / (1 + f),
        "g_mean": lambda: sqrt(sens * spec),
        "f1_score": lambda: f1_score(y, called),
        "mcc": lambda: matthews_corrcoef(y, called),
    }[metric]()


def tied_scores(rng, n, shift=1):
    y = rng.permutation(np.arange(n) < rng.integers(5, n - 4)).astype(int)
    return np.round(rng.normal(shift * y, 1) * rng.choice([1, 3, 1000]))[:, None], y


def test_every_model_of_gpredomics(shared, assessed):
    oracle = json.loads((shared / "oracles/signatures_cirrhosis.json").read_text())
    table = pd.read_csv(shared / "cohorts/cirrhosis_msp/X.tsv.gz", sep="\t", index_col=0)
    labels = pd.read_csv(shared / "cohorts/cirrhosis_msp/samples.tsv", sep="\t", index_col=0)["label"]
    X, test = table.loc[oracle["train_samples"]], table.drop(oracle["train_samples"])
    assert len(oracle["models"]) == 112
    for model in oracle["models"]:
        signature = Signature(
            model["coefficients"], **{k: model[k] for k in ("language", "data_type", "epsilon")}
        )
        settings = {key: model[key] for key in ("fit_metric", "fr_penalty")}
        plain = assessed(signature, X, oracle["train_y"], **settings)
        penalties = {key: model[key] for key in ("k_penalty", "bias_penalty")}
        if "train_scores" in model:
            np.testing.assert_allclose(signature.score(X), model["train_scores"], rtol=1e-8, atol=1e-8)
        assert plain.auc == pytest.approx(model["train_auc"], abs=1e-12)
        assert roc_auc_score(labels[test.index], signature.score(test)) == pytest.approx(model["test_auc"])
        assert plain.fit == pytest.approx(model["fit_before_penalties"], abs=1e-12)
        penalised = assessed(signature, X, oracle["train_y"], **settings, **penalties)
        assert penalised.fit == pytest.approx(model["fit"], abs=1e-12), model["id"]


@pytest.mark.parametrize("language", COEFFICIENTS)
@pytest.mark.parametrize("data_type", ["raw", "prev", "log"])
def test_kernels_rank_as_the_signature_scores(assessed, language, data_type):
    rng = np.random.default_rng(len(language) * 7 + len(data_type))
    for n in (11, 37, 180, 301, 1300):
        k = rng.integers(2, 15)
        extreme = 10.0 ** rng.integers(-30, 30, (n, k)) if n % 2 else rng.integers(1, 3, (n, k)) / 10
        X, y = extreme * (rng.random((n, k)) < 0.4), rng.permutation(n) % 2
        coefficients = {str(j): int(rng.choice(COEFFICIENTS[language])) for j in range(k)}
        found = assessed(Signature(coefficients, language=language, data_type=data_type), X, y)
        assert found.auc == pytest.approx(roc_auc_score(found.labels, found.scores), abs=1e-12)
        assert found.quick_fit == found.fit
        assert found.sensitivity == (found.scores >= found.threshold)[found.labels == 1].mean()
        assert found.specificity == (found.scores < found.threshold)[found.labels == 0].mean()


@pytest.mark.parametrize("metric", ["auc", "mcc"])
def test_a_hundred_thousand_tied_samples(assessed, metric):
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=100_000)
    found = assessed(ONE_FEATURE, np.round(rng.normal(y, 1) * 4)[:, None], y, fit_metric=metric)
    assert found.auc == pytest.approx(roc_auc_score(found.labels, found.scores), abs=1e-12)
    assert found.threshold == slow_threshold(found.scores, found.labels, metric)


@pytest.mark.parametrize("metric", get_args(FitMetric))
def test_the_lowest_of_the_best_midpoints_is_the_threshold(assessed, metric):
    rng = np.random.default_rng(1)
    for trial in range(60):
        f = [0.0, 0.3, 0.5, 2.0][trial % 4]
        X, y = tied_scores(rng, 400 if trial == 1 else 24, shift=[1, -1, 0][trial % 3])
        found = assessed(ONE_FEATURE, X, y, fit_metric=metric, fr_penalty=f)
        assert found.threshold == pytest.approx(
            slow_threshold(found.scores, found.labels, metric, f), rel=1e-12
        )
        assert found.fit == pytest.approx(slow_metric(metric, found.scores, found.threshold, found.labels, f))


def test_constant_and_reversed_scores(assessed):
    assert assessed(ONE_FEATURE, np.ones((6, 1)), [1, 0, 1, 0, 0, 1]).auc == 0.5
    assert assessed(ONE_FEATURE, [[4], [3], [2], [1]], [0, 0, 1, 1]).auc == 0


def test_the_threshold_never_rests_on_rounding(assessed):
    total, y = Signature({"0": 1, "1": 1}), [0, 0, 1, 1]
    assert assessed(total, [[0.1, 0], [0.3, 0], [0.1, 0.2], [0.5, 0]], y).threshold == pytest.approx(0.2)
    assert assessed(total, [[0.1, 0], [0.3, 0], [0.3, 1e-12], [0.5, 0]], y).specificity == 1


@pytest.mark.parametrize("metric", ["auc", "g_mean", "sensitivity"])
def test_overfit_penalty_is_the_mean_gap_over_inner_folds(assessed, metric):
    X, y = tied_scores(np.random.default_rng(2), 60)
    found = assessed(ONE_FEATURE, X, y, fit_metric=metric, overfit_penalty=0.7, overfit_folds=3)
    s, y, gaps = found.scores, found.labels, []
    for valid in found.rules.weights.T[2::2] == 1:
        t = slow_threshold(s[~valid], y[~valid], metric)
        gaps.append(
            abs(slow_metric(metric, s[~valid], t, y[~valid]) - slow_metric(metric, s[valid], t, y[valid]))
        )
    assert len(gaps) == 3
    assert found.fit == pytest.approx(slow_metric(metric, s, found.threshold, y) - 0.7 * np.mean(gaps))


def test_feature_penalty_is_a_mean_weighted_by_coefficient(assessed):
    X, y = np.random.default_rng(3).random((30, 2)), np.arange(30) % 2
    signature = Signature({"0": 4, "1": -1}, language="pow2")
    found = assessed(signature, X, y, costs=np.array([0.1, 0.6]), feature_penalty=0.5, k_penalty=0.01)
    assert found.fit == pytest.approx(found.auc - 0.5 * (4 * 0.1 + 0.6) / 5 - 0.02)


@pytest.mark.parametrize("share", [1.0, 0.6, 0.1])
@pytest.mark.parametrize("metric", ["auc", "mcc", "specificity"])
def test_the_interval_equals_plain_resampling(assessed, share, metric):
    rng = np.random.default_rng(4)
    y = np.arange(50) % 5 < 2
    settings = {
        "threshold_ci_n_bootstrap": 120,
        "threshold_ci_alpha": 0.1,
        "threshold_ci_frac_bootstrap": share,
    }
    found = assessed(
        ONE_FEATURE, np.round(rng.normal(1.5 * y), 1)[:, None], y.astype(int), fit_metric=metric, **settings
    )
    s, y, t = found.scores, found.labels, found.threshold
    draws = [np.repeat(np.arange(50), counts) for counts in found.rules.weights.T[1:121]]
    assert {(y[rows].sum(), len(rows)) for rows in draws} == {(round(20 * share), round(50 * share))}
    replicates = np.sort([slow_threshold(s[rows], y[rows], metric) for rows in draws])
    low, high = replicates[ceil(0.05 * 119)], replicates[int(0.95 * 119)]
    if share < 1:
        d = sqrt(50 * share) * (np.array([low, high]) - t) / sqrt(1 - share)
        low, high = t + d / sqrt(50)
    assert (found.low, found.high) == pytest.approx((min(low, t), max(high, t)))
    assert found.rejected == ((found.low <= s) & (s <= found.high)).mean() > 0
    assert found.fit == pytest.approx(slow_metric(metric, s, t, y) - 0.5 * found.rejected)


def test_resampling_keeps_subjects_whole(assessed):
    subjects = np.repeat(np.arange(12), 3)
    X, y = np.arange(36.0)[:, None], (subjects >= 6).astype(int)
    found = assessed(ONE_FEATURE, X, y, subjects, threshold_ci_n_bootstrap=100, overfit_penalty=1.0)
    by_subject = found.rules.weights.reshape(12, 3, -1)
    assert (by_subject == by_subject[:, :1]).all()
    assert by_subject.max() > 1


@pytest.mark.parametrize("share", [1.0, 0.5])
def test_the_interval_covers_the_true_threshold(assessed, share):
    rng, y = np.random.default_rng(5), np.arange(200) % 2
    settings = {"threshold_ci_n_bootstrap": 300, "threshold_ci_frac_bootstrap": share}
    found = [assessed(ONE_FEATURE, rng.normal(1.5 * y)[:, None], y, **settings) for _ in range(150)]
    assert np.mean([one.low <= 0.75 <= one.high for one in found]) > 0.9
    assert np.mean([one.rejected for one in found]) < 0.35
