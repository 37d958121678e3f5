"""Figures of an evaluation, each against its own definition."""

import statistics
from collections import Counter
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import brentq
from scipy.special import expit, logit
from scipy.stats import false_discovery_control, mannwhitneyu
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from fewmark import JuryClassifier, evaluate, evaluate_scores, evaluate_tables


@pytest.fixture(scope="module")
def run(simulate):
    X, y = simulate(150, 25, shift=0.8, share=0.3)
    found = evaluate(X, y, models=["lr"], holdout=0, prevalence=0.05)
    return X, y.to_numpy(), np.array(found.samples.folds), np.array(found.models["lr"].scores), found


def test_fold_aucs_and_their_spread(run):
    _, y, folds, scores, found = run
    expected = [roc_auc_score(y[folds == fold], scores[folds == fold]) for fold in range(5)]
    assert found.to_dict()["lr_fold_aucs"] == pytest.approx(expected)
    assert found.to_dict()["lr_auc_std"] == pytest.approx(np.std(expected))


def test_the_decision_curve_at_a_prevalence_uses_risks_moved_to_it(run):
    _, y, _, scores, found = run
    risks = expit(logit(scores) - logit(y.mean()) + logit(0.05))
    curve = found.models["lr"].cv.decision_curve_at_prevalence
    expected = [
        0.05 * np.mean(risks[y == 1] >= t) - 0.95 * np.mean(risks[y == 0] >= t) * t / (1 - t)
        for t in curve.thresholds
    ]
    assert curve.model == pytest.approx(expected, abs=1e-9)


def test_stability_is_the_share_of_folds_with_a_feature_in_their_ten(run):
    X, y, folds, _, found = run
    counts = Counter()
    for fold in range(5):
        model = make_pipeline(StandardScaler(), LogisticRegression(class_weight="balanced"))
        weights = model.fit(X[folds != fold], y[folds != fold])[-1].coef_[0]
        counts.update(pd.Series(abs(weights), X.columns).nlargest(10).index)
    assert found.to_dict()["feature_stability"] == {name: count / 5 for name, count in counts.items()}


@pytest.mark.parametrize(("shift", "direction"), [(1.5, "positive"), (-1.5, "negative")])
def test_the_direction_of_the_coefficients(simulate, shift, direction):
    found = evaluate(*simulate(p=4, shift=shift), models=["lr"]).to_dict()
    assert found["lr_coef_direction"] == direction
    assert min(found["lr_feature_importances"].values()) > 0


def test_calibration_intervals_are_as_wide_as_the_estimates_vary():
    rng = np.random.default_rng(0)
    risks = expit(rng.normal(0, 1.5, 400))
    y = rng.random(400) < risks
    found = evaluate_scores(risks, y).models["score"].cv.calibration

    def estimates(rows):
        x, labels = logit(risks[rows]), y[rows]
        slope = LogisticRegression(C=1e9, tol=1e-9).fit(x[:, None], labels).coef_[0, 0]
        return slope, brentq(lambda shift: expit(x + shift).mean() - labels.mean(), -5, 5)

    errors = np.std([estimates(rng.integers(400, size=400)) for _ in range(300)], axis=0)
    for one, value, error in zip((found.slope, found.intercept), estimates(slice(None)), errors, strict=True):
        assert one.value == pytest.approx(value, abs=1e-4)
        assert (one.high - one.value, one.value - one.low) == pytest.approx([1.96 * error] * 2, rel=0.2)


def test_feature_p_values_count_subjects_not_samples(simulate):
    X, y = simulate(24, 5)
    noise = np.random.default_rng(0).normal(0, 0.1, (96, 5))
    repeated = pd.DataFrame(np.repeat(X.to_numpy(), 4, axis=0) + noise, columns=X.columns)
    subjects = np.arange(96) // 4
    found = evaluate(
        repeated, np.repeat(y.to_numpy(), 4), groups=subjects, models=["lr"], holdout=0, feature_qc=True
    )
    means = repeated.groupby(subjects).mean().to_numpy()
    expected = mannwhitneyu(means[y == 1], means[y == 0], method="asymptotic").pvalue
    assert found.feature_qc.p_value == pytest.approx(expected, rel=1e-4)
    assert found.feature_qc.fdr == pytest.approx(false_discovery_control(expected), rel=1e-4)


def test_experts_differ_by_at_least_the_diversity_asked_for(simulate):
    X, y = simulate(120, 40, shift=0.7)

    def distances(least):
        experts = JuryClassifier(jury_min_diversity=least, max_features=8).fit(X, y).jury_.experts
        signed = [{(name, weight > 0) for name, weight in one.coefficients.items()} for one in experts]
        return [len(a ^ b) / len(a | b) for a, b in combinations(signed, 2)]

    assert min(distances(0)) < 0.3 <= min(distances(0.3))


def test_a_permutation_that_ties_counts_against_the_model_and_repeats_give_their_spread(simulate):
    X, y = simulate(n=12, shift=0.5)
    model = evaluate(X, y, models="lr", holdout=0, folds=3, permutations=30, repeats=4).models["lr"]
    null = np.array(model.permutation.null_aucs)
    assert (null == model.cv.auc.value).any()
    assert model.permutation.p_value == (1 + np.sum(null >= model.cv.auc.value)) / 31
    assert model.repeats.std == pytest.approx(statistics.stdev(model.repeats.aucs))
    assert model.repeats.std > 0


def test_the_rows_of_the_transfer_matrix_are_the_studies_trained_on(simulate):
    X, y = simulate(n=300, shift=0)
    is_b = np.arange(300) >= 150
    X["f0"] += 3 * y * ~is_b
    X["f1"] += np.where(is_b, 6, 0) * y
    X["f0"] += 1.5 * y * is_b
    matrix = (
        evaluate(X, y, leave_out=np.where(is_b, "b", "a"), models="lr", holdout=0)
        .leave_out.models["lr"]
        .matrix
    )
    for trained, rows in enumerate((~is_b, is_b)):
        model = make_pipeline(StandardScaler(), LogisticRegression(class_weight="balanced")).fit(
            X[rows], y[rows]
        )
        expected = roc_auc_score(y[~rows], model.decision_function(X[~rows]))
        assert matrix[trained][1 - trained].value == pytest.approx(expected, abs=1e-3)
    assert abs(matrix[0][1].value - matrix[1][0].value) > 0.01


def test_the_scoreboard_repeats_its_tables_figures(simulate):
    X, y = simulate(n=300)
    board = evaluate_tables({"a": X, "b": X[["f0"]]}, y, models="lr", stack=False)
    for row in board.records():
        flat = board.evaluations[row["evaluator"]].to_dict()
        assert flat["lr_sensitivity_at_95spec"] > flat["lr_sensitivity_at_99spec"]
        assert row["sens_at_95spec"] == flat["lr_sensitivity_at_95spec"]
        assert row["sens_at_100spec"] == flat["lr_sensitivity_at_100spec"]
        assert row["holdout_sens_100spec"] == flat["holdout_lr_sensitivity_at_100spec"]
        assert (row["sensitivity"], row["specificity"]) == (
            flat["lr_locked_sensitivity"],
            flat["lr_locked_specificity"],
        )


def test_a_features_share_is_that_of_the_folds_that_chose_it(simulate):
    found = evaluate(*simulate(p=400, shift=0), models="signature", folds=2, calibration_folds=0)
    chosen = [set(member.coefficients) for member in found.signature_result.fold_signatures]
    shares = {one.feature: one.fold_share for one in found.signature_result.features}
    assert shares == {name: np.mean([name in fold for fold in chosen]) for name in shares}
    assert min(shares.values()) == 0


def test_the_cross_validated_band_is_wider_than_that_of_fixed_scores(simulate):
    X, y = simulate(n=400, shift=0)
    found = evaluate(X, y, models="lr", holdout=0).models["lr"]
    fixed = evaluate_scores(found.aligned, y.to_numpy()).models["score"]
    ours, plain = (
        np.subtract(one.cv.roc.band_high, one.cv.roc.band_low)[20:40].mean() for one in (found, fixed)
    )
    assert ours / plain == pytest.approx(1.85**0.5, rel=0.05)
