import numpy as np
import pytest
from sklearn.feature_selection import f_classif, mutual_info_classif
from sklearn.metrics import roc_auc_score

from fewmark import FewmarkError
from fewmark.models.selection import METHODS, cap_features, select_features
from fewmark.models.selection.mrmr import mrmr


@pytest.fixture(scope="module")
def planted():
    """Column 0 is constant; 1 is higher and 2 lower in cases; 3 differs only in spread; the rest is noise."""
    labels = np.arange(160) % 2
    values = np.random.default_rng(0).normal(size=(160, 20))
    values[:, 0] = 0.1
    values[:, 1:3] += np.outer(labels, [1.8, -1.8])
    values[:, 3] *= 1 + 9 * labels
    return values, labels


def top(scores, count):
    return set(np.argsort(scores)[-count:] + 1)


@pytest.mark.parametrize("seed", range(3))
def test_mrmr_equals_its_definition(seed):
    rng = np.random.default_rng(seed)
    labels = np.arange(50) % 3 == 0
    values = rng.normal(size=(50, 8)) @ rng.normal(size=(8, 40)) + rng.normal(size=(50, 40)) + labels[:, None]
    relevance, correlation = f_classif(values, labels)[0], np.abs(np.corrcoef(values.T)).clip(0.001)
    chosen = [relevance.argmax()]
    for _ in range(14):
        left = set(range(40)) - set(chosen)
        chosen.append(max(left, key=lambda column: relevance[column] / correlation[column, chosen].mean()))
    assert mrmr(values, labels, 15).tolist() == chosen


def test_mrmr_passes_over_a_copy_even_of_a_perfect_marker(planted):
    values, labels = planted
    assert mrmr(np.column_stack([values[:, 1], labels, 3 * labels]), labels, 2).tolist() in ([1, 0], [2, 0])


def test_information_and_the_union_agree_with_scikit_learn(planted):
    values, labels = planted
    by_information = top(mutual_info_classif(values[:, 1:], labels, random_state=0), 4)
    by_auc = top([abs(roc_auc_score(labels, x) - 0.5) for x in values.T[1:]], 4)
    alone = select_features(values, labels, method="mutual_info", n_keep=4, seed=0)
    union = select_features(values, labels, method="hybrid_union", n_keep=4, seed=0)
    assert alone.columns.tolist() == sorted(by_information) == cap_features(values, labels, most=4).tolist()
    assert union.columns.tolist() == sorted(by_information | by_auc)
    assert union.qc.n_overlap_both == len(by_information & by_auc)
    assert union.qc.n_auc_only == len(by_auc - by_information) > 0
    assert union.qc.n_mi_only == len(by_information - by_auc)


def test_boruta_confirms_what_was_planted_and_keeps_the_best(planted):
    found, fewer = (select_features(*planted, method="boruta_shap", n_keep=n, seed=0) for n in (10, 2))
    assert set(found.columns) >= {1, 2, 3}
    assert found.qc.n_confirmed >= 3
    assert found.qc.n_rejected >= 15
    assert found.qc.n_selected == found.qc.n_confirmed + found.qc.n_tentative
    assert set(fewer.columns) < {1, 2, 3}


def test_boruta_is_not_fooled_by_repeated_subjects():
    rng = np.random.default_rng(0)
    subjects = np.repeat(np.arange(24), 8)
    values, labels = rng.normal(size=(24, 12))[subjects] + 0.01 * rng.normal(size=(192, 12)), subjects % 2
    naive, aware = (
        select_features(values, labels, method="boruta_shap", n_keep=12, seed=0, groups=groups).qc
        for groups in (None, subjects)
    )
    assert naive.n_confirmed >= 10
    assert aware.n_confirmed <= 1
    assert aware.n_selected >= 1


@pytest.mark.parametrize("method", METHODS)
def test_constants_are_dropped_and_counted(method, planted):
    values, labels = planted
    found = select_features(values[:, :3], labels, method=method, n_keep=50, seed=0)
    assert found.columns.tolist() == [1, 2]
    assert (found.qc.total_input_features, found.qc.n_variance_dropped, found.qc.n_selected) == (3, 1, 2)
    with pytest.raises(FewmarkError, match="Every feature is constant"):
        select_features(values[:, :1], labels, method=method, n_keep=1, seed=0)


@pytest.mark.parametrize("method", ["mrmr", "mutual_info", "hybrid_union"])
def test_order_of_rows_and_columns_does_not_matter(method, planted):
    values, labels = planted[0].clip(0), planted[1]
    forward = select_features(values, labels, method=method, n_keep=12, seed=0).columns
    backward = select_features(values[::-1, ::-1], labels[::-1], method=method, n_keep=12, seed=0).columns
    assert forward.tolist() == sorted(19 - backward)


@pytest.mark.parametrize("method", METHODS)
def test_units_do_not_matter(method, planted):
    values = planted[0][:, [4, 1, 5, 2]] * [1, 1e-200, 1, 1e200]
    assert select_features(values, planted[1], method=method, n_keep=2, seed=0).columns.tolist() == [1, 3]


def test_bad_arguments_are_refused(planted):
    with pytest.raises(FewmarkError, match=r"one of 'mrmr'.*got 'lasso'"):
        select_features(*planted, method="lasso", n_keep=1, seed=0)
    with pytest.raises(FewmarkError, match="at least 1 feature"):
        select_features(*planted, method="mrmr", n_keep=0, seed=0)


def test_the_cap_falls_back_on_auc_then_variance():
    values = np.array([[0, 0, 0, 0], [9, 1, 1, 2], [3, 2, 0.5, 1.0]])
    assert cap_features(values, np.array([0, 0, 1]), most=1).tolist() == [1]
    assert cap_features(values, np.array([0, 0, 0]), most=1).tolist() == [0]


@pytest.mark.parametrize("most", [0, 20, 150])
def test_a_cap_that_does_not_bind_keeps_every_column(most, planted):
    assert cap_features(*planted, most=most).tolist() == list(range(20))
