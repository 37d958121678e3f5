import numpy as np
import pytest
from scipy import stats

from fewmark.metrics.ranktest import benjamini_hochberg, rank_test


@pytest.mark.parametrize("seed", range(4))
def test_equals_scipy_with_ties_zeros_and_gaps(seed):
    rng = np.random.default_rng(seed)
    labels = rng.permutation(np.arange(40) < 15)
    values = (rng.normal(size=(40, 30)) + labels[:, None] * rng.normal(size=30)).round(seed)
    values[rng.random(values.shape) < 0.4] = 0
    values[rng.random(values.shape) < 0.1] = np.nan
    auc, p_value = rank_test(values, labels)
    for column, x in enumerate(values.T):
        cases, controls = x[labels & ~np.isnan(x)], x[~labels & ~np.isnan(x)]
        expected = stats.mannwhitneyu(cases, controls, method="asymptotic")
        assert auc[column] == pytest.approx(expected.statistic / (len(cases) * len(controls)), rel=1e-12)
        assert p_value[column] == pytest.approx(expected.pvalue, rel=1e-10)


def test_wide_tables_give_each_column_its_own_answer():
    rng = np.random.default_rng(0)
    values, labels = rng.poisson(1, (50, 3000)), np.arange(50) % 2
    expected = stats.mannwhitneyu(values[labels == 1], values[labels == 0], method="asymptotic")
    np.testing.assert_allclose(rank_test(values, labels), [expected.statistic / 625, expected.pvalue])


def test_reversed_constant_and_one_class_columns():
    values = np.array([[4, 7, 1, np.nan], [3, 7, 2, np.nan], [2, 7, np.nan, np.nan], [1, 7, np.nan, np.nan]])
    auc, p_value = rank_test(values, np.array([0, 0, 1, 1]))
    np.testing.assert_array_equal(auc, [0, 0.5, np.nan, np.nan])
    np.testing.assert_array_equal(p_value[1:], [1, np.nan, np.nan])


def test_no_columns_give_empty_answers():
    auc, p_value = rank_test(np.empty((4, 0)), np.array([0, 0, 1, 1]))
    assert auc.shape == p_value.shape == benjamini_hochberg(p_value).shape == (0,)


def test_false_discovery_rate_equals_scipy_and_skips_gaps():
    rng = np.random.default_rng(1)
    p_values = (rng.random(200) ** 3).round(3)
    tested = rng.random(200) < 0.8
    adjusted = benjamini_hochberg(np.where(tested, p_values, np.nan))
    np.testing.assert_allclose(adjusted[tested], stats.false_discovery_control(p_values[tested]))
    assert np.isnan(adjusted[~tested]).all()
