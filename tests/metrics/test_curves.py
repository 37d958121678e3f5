import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.calibration import calibration_curve
from sklearn.linear_model import LogisticRegression

from fewmark.metrics.bootstrap import JudgedRows
from fewmark.metrics.calibration import calibration, log_odds, shift_prevalence
from fewmark.metrics.decision import decision_curve, sweep
from fewmark.metrics.operating import choose_threshold, controls_to_confirm, controls_to_set, operating_point
from fewmark.metrics.roc import MOST_CURVE_POINTS, Ranking, auc
from fewmark.settings.targets import Target


def scored(seed, n=80):
    """Probabilities, heavily tied for odd seeds."""
    random = np.random.default_rng(seed)
    is_case = random.permutation(n) < n * random.uniform(0.2, 0.8)
    scores = 1 / (1 + np.exp(-random.normal(is_case - 0.5, 1.2)))
    return is_case, scores.round(1) if seed % 2 else scores


def independent(is_case):
    return JudgedRows(is_case, np.arange(len(is_case)), np.zeros_like(is_case), 0)


@pytest.mark.parametrize("seed", range(8))
def test_curves_agree_with_scikit_learn(seed):
    is_case, scores = scored(seed)
    ranking = Ranking.of(is_case, scores)
    assert auc(is_case, scores) == pytest.approx(metrics.roc_auc_score(is_case, scores))
    assert metrics.auc(*ranking.corners()) == pytest.approx(auc(is_case, scores), abs=1e-5)
    curve, expected = ranking.precision_recall(), metrics.precision_recall_curve(is_case, scores)
    np.testing.assert_allclose([curve.precision, curve.recall], expected[:2], atol=1e-6)
    assert curve.average_precision == pytest.approx(metrics.average_precision_score(is_case, scores))
    bins = calibration(is_case, scores, np.arange(len(scores)))
    observed = [estimate.value for estimate in bins.observed]
    np.testing.assert_allclose([observed, bins.predicted], calibration_curve(is_case, scores, n_bins=10))
    assert bins.brier == pytest.approx(metrics.brier_score_loss(is_case, scores))


@pytest.mark.parametrize("seed", range(8))
def test_every_attainable_operating_point_is_found(seed):
    is_case, scores = scored(seed, n=100)
    points = [((scores[is_case] >= t).mean(), (scores[~is_case] < t).mean()) for t in [*scores, np.inf]]
    ranking = Ranking.of(is_case, scores)
    for level in (1, 0.99, 0.95, 0.9, 0.5):
        found = ranking.at_specificity(level)
        assert found.sensitivity == max(sens for sens, spec in points if spec >= level - 1e-12)
        assert (scores[is_case] >= (found.threshold or np.inf)).sum() == found.n_detected
    for threshold in (ranking.youden(), choose_threshold(is_case, scores)):
        reached = (scores[is_case] >= threshold).mean() + (scores[~is_case] < threshold).mean()
        assert reached == pytest.approx(max(map(sum, points)))


def test_a_point_in_the_middle_of_a_straight_stretch_counts():
    scores = np.r_[4, 3, 2, 1, np.zeros(36), 4, 3, 2, 1]
    assert Ranking.of(np.arange(44) >= 40, scores).at_specificity(0.95).n_detected == 2


@pytest.mark.parametrize("seed", range(3))
def test_constant_scores_give_a_half_in_any_order(seed):
    is_case = np.random.default_rng(seed).permutation(30) < 10
    assert auc(is_case, np.full(30, 0.3)) == 0.5
    assert Ranking.of(is_case, np.full(30, 0.3)).at_specificity(0.95).threshold is None


def test_long_curves_are_thinned_but_their_areas_are_exact():
    is_case, scores = scored(0, n=5000)
    curve = Ranking.of(is_case, scores).precision_recall()
    assert len(curve.recall) == MOST_CURVE_POINTS
    assert (curve.recall[0], curve.recall[-1]) == (1, 0)
    assert curve.average_precision == pytest.approx(metrics.average_precision_score(is_case, scores))


@pytest.mark.parametrize("seed", range(4))
def test_calibration_slope_and_intercept_are_those_of_logistic_regression(seed):
    is_case, scores = scored(seed, n=300)
    found, logits = calibration(is_case, scores, np.arange(300)), log_odds(scores)
    reference = LogisticRegression(C=1e12, tol=1e-10, max_iter=1000).fit(logits[:, None], is_case)
    assert found.slope.value == pytest.approx(reference.coef_[0, 0], abs=1e-5)
    assert np.mean(1 / (1 + np.exp(-logits - found.intercept.value))) == pytest.approx(is_case.mean())


def test_a_slope_is_undefined_under_separation():
    found = calibration(np.arange(4) > 1, np.array([0, 0, 1, 1.0]), np.arange(4))
    assert found.slope.value is None
    assert "separate" in found.slope.reason


def test_shifting_the_prevalence_gives_the_posterior_in_that_population():
    ratios = np.array([0.1, 1, 30])
    np.testing.assert_allclose(shift_prevalence(ratios / (ratios + 1), 0.5, 0.2), ratios / (ratios + 4))


@pytest.mark.parametrize("prevalence", [None, 0.05])
@pytest.mark.filterwarnings("ignore")
def test_decision_curves_agree_with_dcurves(prevalence):
    from dcurves import dca

    is_case, scores = scored(2, n=300)
    found = decision_curve(is_case, scores, prevalence)
    data = pd.DataFrame({"y": is_case.astype(int), "m": scores})
    expected = dca(data, "y", ["m"], thresholds=found.thresholds, prevalence=prevalence).set_index("model")
    np.testing.assert_allclose(found.model, expected.loc["m", "net_benefit"], atol=1e-9)
    np.testing.assert_allclose(found.treat_all, expected.loc["all", "net_benefit"], atol=1e-9)


def test_the_sweep_has_no_ppv_where_nobody_is_called():
    found = sweep(np.array([False, True]), np.array([0.2, 0.5]), are_probabilities=True)
    assert (len(found.thresholds), found.ppv[0], found.ppv[15], found.ppv[-1]) == (50, 0.5, 1, None)


def test_the_classification_report_agrees_with_scikit_learn():
    is_case, scores = scored(4)
    point = operating_point(independent(is_case), scores > 0.5)
    labels = is_case.astype(int), (scores > 0.5).astype(int)
    assert point.confusion_matrix == metrics.confusion_matrix(*labels).tolist()
    for key, expected in metrics.classification_report(*labels, output_dict=True).items():
        assert point.classification_report()[key] == pytest.approx(expected)


def test_predictive_values_at_a_prevalence():
    is_case, called = np.arange(200) < 100, np.r_[np.arange(100) < 80, np.arange(100) < 10]
    found = operating_point(independent(is_case), called, prevalence=0.01).at_prevalence
    assert found.ppv.value == pytest.approx(8 / (8 + 99))
    assert found.npv.value == pytest.approx(891 / (891 + 2))
    assert found.ppv.low < found.ppv.value < found.ppv.high
    nobody = operating_point(independent(is_case), np.zeros(200, bool), prevalence=0.01)
    assert nobody.ppv.value is nobody.at_prevalence.ppv.value is None


def test_a_locked_threshold_reaches_its_specificity_on_average():
    random, is_case = np.random.default_rng(0), np.arange(80) >= 40
    cohorts = random.random((500, 80)) + is_case / 2
    reached = [choose_threshold(is_case, scores, Target("specificity", 0.9)) for scores in cohorts]
    assert 0.9 <= np.mean(reached) < 0.92
    missed = [choose_threshold(is_case, scores, Target("sensitivity", 0.9)) - 0.5 for scores in cohorts]
    assert 0.08 < np.mean(missed) <= 0.1


def test_controls_needed():
    assert (controls_to_set(0.95), controls_to_set(0.99)) == (19, 99)
    assert 0.025 ** (1 / controls_to_confirm(0.95)) >= 0.95 > 0.025 ** (1 / (controls_to_confirm(0.95) - 1))
