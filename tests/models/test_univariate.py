import numpy as np
import pytest
from scipy import stats
from scipy.special import digamma
from sklearn.feature_selection import mutual_info_classif
from sklearn.metrics import mutual_info_score, roc_auc_score

from fewmark.metrics.univariate import feature_statistics, mutual_information


def sparse_counts(seed, n_samples=60, n_features=25):
    rng = np.random.default_rng(seed)
    labels = rng.permutation(np.arange(n_samples) % 3 == 0)
    values = rng.poisson(rng.uniform(0.1, 20, n_features) * (1 + labels[:, None])).astype(float)
    values[rng.random(values.shape) < rng.random(n_features)] = 0
    values[rng.random(values.shape) < 0.1] = np.nan
    return values, labels


def information_by_all_distances(x, labels):
    x, labels = x[~np.isnan(x)], labels[~np.isnan(x)]
    terms = []
    for sample in range(len(x)):
        distances, same = np.delete(abs(x - x[sample]), sample), np.delete(labels == labels[sample], sample)
        near = distances <= np.sort(distances[same])[:3][-1]
        terms.append(digamma((near & same).sum()) - digamma(near.sum()) - digamma(same.sum() + 1))
    return max(digamma(len(x)) + np.mean(terms), 0)


def test_information_equals_scikit_learn_without_ties():
    rng = np.random.default_rng(0)
    labels = np.arange(120) % 4 == 0
    values = (
        rng.normal(size=(120, 30)) * (1 + labels[:, None] * rng.random(30)) + np.outer(labels, range(30)) / 9
    )
    expected = mutual_info_classif(values, labels, random_state=0)
    np.testing.assert_allclose(mutual_information(values, labels), expected, atol=1e-12)


@pytest.mark.parametrize(("seed", "n_samples"), [(0, 60), (1, 60), (2, 12)])
def test_information_equals_brute_force_with_ties_and_gaps(seed, n_samples):
    values, labels = sparse_counts(seed, n_samples)
    found = mutual_information(values, labels)
    defined = (~np.isnan(values[labels])).sum(axis=0) > 1
    expected = [information_by_all_distances(x, labels) for x in values.T[defined]]
    np.testing.assert_allclose(found[defined], expected, atol=1e-12)
    assert np.isnan(found[~defined]).all()


def test_information_of_presence_approaches_that_of_its_table_and_noise_has_little():
    rng = np.random.default_rng(0)
    labels = np.arange(2000) % 2
    present = rng.random(2000) < np.where(labels, 0.5, 0.05)
    values = np.column_stack([present, present * rng.lognormal(size=2000)])
    np.testing.assert_allclose(
        mutual_information(values, labels), mutual_info_score(labels, present), atol=0.01
    )
    rare_noise = (rng.random((200, 100)) < 0.05) * rng.lognormal(size=(200, 100))
    jittered = mutual_info_classif(rare_noise, labels[:200], random_state=0)
    assert mutual_information(rare_noise, labels[:200]).mean() < jittered.mean() / 2


def test_information_ignores_order_units_and_the_other_columns():
    values, labels = sparse_counts(3, n_features=1500)
    rng = np.random.default_rng(0)
    rows, columns = rng.permutation(60), rng.permutation(1500)[:1200]
    moved = mutual_information(-0.1 * values[rows][:, columns], ~labels[rows])
    np.testing.assert_allclose(moved, mutual_information(values, labels)[columns], atol=1e-12)


def test_statistics_of_ordinary_constant_and_empty_features():
    labels = np.array([0, 0, 0, 0, 1, 1, 1, 1])
    gap = np.nan
    columns = [[1, 2, 3, 5, 4, 6, 7, gap], [8, 7, 6, 5, 4, 3, 2, 1], [0.1] * 8, [gap] * 7 + [1], [gap] * 8]
    found = feature_statistics(np.array(columns).T, labels)
    p_values = [
        stats.mannwhitneyu(x[:4], x[4:], method="asymptotic", nan_policy="omit")[1] for x in columns[:2]
    ]
    assert found.n_missing.tolist() == [1, 0, 0, 7, 8]
    assert found.pct_missing.tolist() == [12.5, 0, 0, 87.5, 100]
    assert found.is_zero_variance.tolist() == [False, False, True, True, True]
    np.testing.assert_allclose(found.auc, [roc_auc_score(labels[:7], columns[0][:7]), 0, 0.5, gap, gap])
    np.testing.assert_allclose(found.p_value, [*p_values, gap, gap, gap])
    np.testing.assert_allclose(found.fdr, [*stats.false_discovery_control(p_values), gap, gap, gap])
    np.testing.assert_array_equal(found.mutual_info[2:], [0, gap, gap])
