import numpy as np
import pandas as pd
import pytest
from lifelines import CoxPHFitter, KaplanMeierFitter
from lifelines.utils import concordance_index
from scipy.stats import spearmanr
from sklearn import metrics

from fewmark.cohort.design import Design
from fewmark.metrics.censored import auc_by, brier_by, observed_risk, uno_concordance
from fewmark.metrics.concordance import concordance
from fewmark.metrics.correlation import spearman
from fewmark.metrics.hazards import RiskSets
from fewmark.outcomes.classes import Classes
from fewmark.outcomes.measuring import Measurer
from fewmark.outcomes.numeric import Numeric
from fewmark.outcomes.survival import Survival


def tied(seed, share_of_events=0.6, n=90):
    rng = np.random.default_rng(seed)
    scores = rng.integers(8, size=n).astype(float)
    time = np.ceil(rng.exponential(12 / (1 + scores / 3)))
    return time, rng.random(n) < share_of_events, scores


@pytest.mark.parametrize("share", [0.15, 0.6, 1])
@pytest.mark.parametrize("seed", range(3))
def test_harrell_and_kaplan_meier_are_lifelines(seed, share):
    time, event, scores = tied(seed, share)
    assert concordance(time, event, scores) == pytest.approx(concordance_index(time, -scores, event))
    expected = 1 - KaplanMeierFitter().fit(time, event).predict(5)
    assert observed_risk(5, RiskSets(time, event)) == pytest.approx(expected)


@pytest.mark.parametrize("seed", range(3))
def test_weighted_metrics_by_brute_force(seed):
    time, event, scores = tied(seed, 0.4)
    blocks = np.arange(len(time)) % 3
    uncensored = KaplanMeierFitter().fit(time - 0.1 * event, ~event).predict
    weights = np.where(event, 1 / np.maximum(uncensored(time).to_numpy(), 1e-9), 0)
    right = (scores[:, None] > scores) + (scores[:, None] == scores) / 2
    together = blocks[:, None] == blocks
    earlier = (time[:, None] < time) | ((time[:, None] == time) & ~event)
    followed = RiskSets(time, event)
    expected = np.average(right, weights=weights[:, None] ** 2 * earlier * together)
    assert uno_concordance(followed, scores, blocks) == pytest.approx(expected)
    expected = np.average(right, weights=np.outer(weights * (time <= 5), time > 5) * together)
    assert auc_by(5, followed, scores, blocks) == pytest.approx(expected)
    risks = scores / 8
    errors = np.where(time > 5, risks**2 / uncensored(5), weights * (1 - risks) ** 2)
    assert brier_by(5, followed, risks) == pytest.approx(errors.mean())


def test_cox_is_lifelines_and_has_no_slope_where_the_groups_do_not_overlap():
    time, event, scores = tied(0)
    time += np.random.default_rng(0).random(len(time))
    expected = CoxPHFitter().fit(pd.DataFrame({"t": time, "e": event, "x": scores}), "t", "e")
    slope, information = RiskSets(time, event).cox(scores)
    assert slope == pytest.approx(expected.params_["x"], rel=1e-4)
    assert information**-0.5 == pytest.approx(expected.standard_errors_["x"], rel=1e-4)
    assert RiskSets(time, event).cox(1.0 * (time < 4)) is None


def test_what_cannot_be_measured_is_none():
    followed = RiskSets(np.array([1.0, 2, 3]), np.array([False, True, False]))
    assert auc_by(5, followed, np.ones(3)) is brier_by(5, followed, np.ones(3)) is None
    assert observed_risk(5, followed) is spearman(np.ones(3), np.arange(3.0)) is None


def test_measures_of_a_number_are_scikit_learns():
    values, _, predicted = tied(0)
    found = Numeric(values).measured(np.column_stack([predicted, predicted - 2, predicted + 2]), None)
    assert found == pytest.approx(
        {
            "spearman": spearmanr(values, predicted)[0],
            "r2": metrics.r2_score(values, predicted),
            "mae": metrics.mean_absolute_error(values, predicted),
            "interval_coverage": np.mean(abs(values - predicted) <= 2),
        }
    )
    halves = [spearmanr(values[part::2], predicted[part::2])[0] for part in (0, 1)]
    assert spearman(values, predicted, np.arange(90) % 2) == pytest.approx(np.mean(halves))


def test_measures_of_classes_are_scikit_learns():
    rng = np.random.default_rng(0)
    codes = rng.choice(4, 150, p=[0.5, 0.3, 0.1, 0.1])
    chances = np.array([rng.dirichlet(1 + np.eye(4)[code]) for code in codes])
    outcome = Classes(codes, tuple("abcd"))
    calls = chances.argmax(axis=1)
    assert outcome.measured(chances, None) == pytest.approx(
        {
            "macro_auc": metrics.roc_auc_score(codes, chances, multi_class="ovr"),
            "balanced_accuracy": metrics.balanced_accuracy_score(codes, calls),
            "accuracy": metrics.accuracy_score(codes, calls),
            "top_two_accuracy": metrics.top_k_accuracy_score(codes, chances),
            "log_loss": metrics.log_loss(codes, chances),
            **{f"auc_of_{n}": metrics.roc_auc_score(codes == c, chances[:, c]) for c, n in enumerate("abcd")},
        }
    )
    assert outcome.details(chances).confusion == metrics.confusion_matrix(codes, calls).tolist()


def test_risk_groups_have_their_curves_numbers_at_risk_and_hazard_ratio():
    time, event, scores = tied(1, n=200)
    time += np.random.default_rng(0).random(200)
    groups = scores // 3
    outcome = Survival(time, event, (5,))
    predictions = np.column_stack([scores, groups, scores / 8])
    outer = pd.DataFrame({"t": time, "e": event, "x": groups == 2})[groups != 1]
    ratio = CoxPHFitter().fit(outer, "t", "e").hazard_ratios_["x"]
    assert outcome.measured(predictions, None)["hazard_ratio"] == pytest.approx(ratio, rel=1e-3)
    details = outcome.details(predictions)
    high = details.risk_groups[2]
    assert high.n_at_risk == [np.sum(time[groups == 2] >= one) for one in details.risk_times]
    curve = KaplanMeierFitter().fit(time[groups == 2], event[groups == 2])
    np.testing.assert_allclose(high.survival, curve.predict(np.array(high.times) * 1.0001), atol=1e-5)


def test_intervals_count_subjects_and_hold_their_level():
    subjects = np.repeat(np.arange(30), 4)
    holds = []
    for seed in range(100):
        values, predicted = np.random.default_rng(seed).normal(size=(2, 30))[:, subjects]
        found = Measurer(Design(Numeric(values), subjects), None, 0).headline(predicted[:, None])
        holds.append(found.low <= 0 <= found.high)
    assert 0.9 <= np.mean(holds) < 1
