import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import roc_auc_score, roc_curve

from fewmark.metrics import bootstrap
from fewmark.metrics.area import auc_estimate
from fewmark.metrics.binomial import binomial_interval
from fewmark.metrics.bootstrap import BAND_FPR, JudgedRows, auc_draws
from fewmark.metrics.difference import auc_difference
from fewmark.metrics.estimate import proportion


def cohort(n_per_class, repeats=1, seed=0):
    subjects = np.repeat(np.arange(2 * n_per_class), repeats)
    return JudgedRows(subjects >= n_per_class, subjects, np.zeros(len(subjects), bool), seed)


def binormal(samples, auc, random):
    own = random.normal(size=samples.subjects.max() + 1)[samples.subjects]
    return 0.8 * own + 0.6 * random.normal(size=len(samples)) + 2**0.5 * stats.norm.ppf(auc) * samples.is_case


@pytest.mark.parametrize(("method", "theirs"), [("wilson", "wilson"), ("clopper_pearson", "exact")])
@pytest.mark.parametrize("hits", [0, 1, 17, 40])
def test_binomial_intervals_agree_with_scipy(method, theirs, hits):
    expected = stats.binomtest(hits, 40).proportion_ci(0.9, theirs)
    assert binomial_interval(hits / 40, 40, alpha=0.1, method=method) == pytest.approx(tuple(expected))


@pytest.mark.parametrize(
    ("method", "expected"),
    [("wald", (0.2522, 0.3638)), ("wald_continuity", (0.2503, 0.3657)), ("agresti_coull", (0.2552, 0.3663))],
)
def test_normal_approximations_of_81_in_263(method, expected):
    assert binomial_interval(81 / 263, 263, method=method) == pytest.approx(expected, abs=1e-4)


def test_identical_repeats_add_nothing_to_a_proportion():
    hits = np.arange(20) < 15
    alone = proportion(hits, np.arange(20), if_empty="")
    assert proportion(np.repeat(hits, 5), np.repeat(np.arange(20), 5), if_empty="") == alone


def test_draws_equal_weighted_resampling(monkeypatch):
    monkeypatch.setattr(bootstrap, "N_DRAWS", 40)
    monkeypatch.setattr(bootstrap, "_CELLS_AT_ONCE", 500)
    random = np.random.default_rng(1)
    subjects = random.integers(30, size=70)
    samples = JudgedRows((subjects % 2 == 0) ^ (random.random(70) < 0.1), subjects, np.zeros(70, bool), 3)
    scores = random.normal(samples.is_case).round()
    weights = np.vstack(list(samples.weights(np.arange(70))))
    first_of_subject = [np.flatnonzero(subjects == subject)[0] for subject in subjects]
    np.testing.assert_array_equal(weights, weights[:, first_of_subject])
    assert (weights[:, np.unique(first_of_subject)].sum(axis=1) == len(set(subjects))).all()
    expected = [roc_auc_score(samples.is_case, scores, sample_weight=draw) for draw in weights]
    np.testing.assert_allclose(auc_draws(samples, scores), expected)
    curves = [
        roc_curve(samples.is_case, scores, sample_weight=draw, drop_intermediate=False) for draw in weights
    ]
    rates = [[tpr[fpr <= level + 1e-12].max() for level in BAND_FPR] for fpr, tpr, _ in curves]
    band = bootstrap.roc_curve(samples, scores)
    np.testing.assert_allclose(
        [band.band_low, band.band_high], np.quantile(rates, [0.025, 0.975], 0), atol=1e-6
    )


@pytest.mark.parametrize(("n", "repeats", "auc"), [(10, 1, 0.95), (40, 1, 0.7), (30, 3, 0.7)])
def test_the_auc_interval_covers(n, repeats, auc):
    samples, random = cohort(n, repeats), np.random.default_rng(0)
    found = [auc_estimate(samples, binormal(samples, auc, random))[0] for _ in range(250)]
    assert np.mean([one.low <= auc <= one.high for one in found]) > 0.91
    assert np.mean([one.high - one.low for one in found]) < 0.35


def test_perfect_separation_still_has_an_interval():
    samples = cohort(50)
    found, method = auc_estimate(samples, samples.is_case * 1.0)
    assert 0.9 < found.low < 0.99 < found.high == found.value == 1
    assert "score interval" in method


def test_delong_agrees_with_its_definition():
    samples, random = cohort(25), np.random.default_rng(2)
    first, second = (binormal(samples, auc, random).round(1) for auc in (0.85, 0.7))
    wins = [np.sign(s[samples.is_case][:, None] - s[~samples.is_case]) / 2 + 0.5 for s in (first, second)]
    covariance = sum(np.cov([win.mean(axis=axis) for win in wins]) / 25 for axis in (0, 1))
    value, error = wins[0].mean() - wins[1].mean(), np.sqrt([1, -1] @ covariance @ [1, -1])
    found = auc_difference(samples, first, second)
    assert (found.estimate.low, found.estimate.high) == pytest.approx(stats.norm.interval(0.95, value, error))
    assert found.p_value == pytest.approx(2 * stats.norm.sf(abs(value) / error))


@pytest.mark.parametrize("repeats", [1, 3])
def test_swapped_models_change_sign_and_identical_ones_have_p_1(repeats):
    samples, random = cohort(20, repeats), np.random.default_rng(3)
    first, second = binormal(samples, 0.9, random), binormal(samples, 0.6, random)
    forward, backward = auc_difference(samples, first, second), auc_difference(samples, second, first)
    assert (forward.estimate, forward.p_value) == (-backward.estimate, backward.p_value)
    assert forward.method == ("DeLong" if repeats == 1 else "DeLong by subject")
    same = auc_difference(samples, first, first)
    assert (same.estimate.value, same.p_value) == (0, 1)


@pytest.mark.parametrize("repeats", [1, 3])
def test_p_values_are_uniform_under_the_null(repeats):
    samples, random = cohort(30, repeats), np.random.default_rng(4)
    pairs = ((binormal(samples, 0.75, random), binormal(samples, 0.75, random)) for _ in range(250))
    assert stats.kstest([auc_difference(samples, *pair).p_value for pair in pairs], "uniform").pvalue > 0.01
