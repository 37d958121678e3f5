import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from fewmark import FewmarkError, JuryClassifier, SignatureClassifier
from fewmark.search import Auto, Genetic


def expected_failures(estimator):
    if not isinstance(estimator, JuryClassifier):
        return {}
    return {"check_classifiers_train": "predict follows the vote, which is not probability 0.5"}


@parametrize_with_checks(
    [
        SignatureClassifier(search=Auto(runs=9)),
        JuryClassifier(search=Genetic(population_size=30, generations=3)),
    ],
    expected_failed_checks=expected_failures,
)
def test_estimator_checks(estimator, check):
    check(estimator)


def test_in_a_pipeline_and_a_grid_search(graded):
    X, y = graded()
    pipeline = make_pipeline(
        StandardScaler(), SignatureClassifier(search=Genetic(generations=5), calibration_folds=0)
    )
    grid = {
        "signatureclassifier__max_features": [1, 8],
        "signatureclassifier__search__population_size": [200],
    }
    search = GridSearchCV(pipeline, grid, scoring="roc_auc", cv=3).fit(np.log(X), y)
    assert search.best_params_["signatureclassifier__max_features"] == 8


def test_predictions_agree_with_each_other_and_use_the_users_labels(graded):
    X, y = graded()
    words = np.array(["healthy", "tumour"])[y]
    model = pickle.loads(pickle.dumps(SignatureClassifier(threshold_ci_n_bootstrap=200).fit(X, words)))
    signature, calls = model.signature_, model.call(X)
    np.testing.assert_array_equal(model.decision_function(X), signature.score(X) - signature.threshold)
    np.testing.assert_array_equal(model.predict(X) == "tumour", model.decision_function(X) >= 0)
    np.testing.assert_array_equal(model.predict_proba(X)[:, 1], signature.probability(X))
    assert (calls == 2).mean() == signature.training.rejection_rate > 0
    assert signature.class_names == ("healthy", "tumour")


def test_features_go_by_name_and_labels_by_id(graded):
    X, y = graded()
    X = X.rename(index="s{}".format)
    model = SignatureClassifier().fit(X, pd.Series(y, X.index)[::-1])
    assert model.signature_ == SignatureClassifier().fit(X, y).signature_
    np.testing.assert_array_equal(model.predict_proba(X.iloc[:, ::-1].assign(more=1)), model.predict_proba(X))
    with pytest.raises(FewmarkError, match="unclear which rows"):
        model.fit(X.reset_index(drop=True)[::-1], pd.Series(y))


def test_every_kind_of_table_gives_the_same_signature(graded):
    anndata, polars = pytest.importorskip("anndata"), pytest.importorskip("polars")
    X, y = graded(p=12)
    X = X.where(X > 1, 0).rename(columns=lambda name: f"x{name[1:]}", index=str).iloc[:, :10]
    kinds = [X.to_numpy(), sparse.csc_array(X), polars.from_pandas(X), anndata.AnnData(X)]
    expected = SignatureClassifier().fit(X, y).predict_proba(X)
    for table in kinds:
        np.testing.assert_allclose(SignatureClassifier().fit(table, y).predict_proba(table), expected)


def test_gaps_take_the_training_median(graded):
    X, y = graded()
    X.iloc[::7, 0] = np.nan
    signature = SignatureClassifier().fit(X, y).signature_
    assert signature.scale.profiles["f0"].fill == X["f0"].median()
    np.testing.assert_array_equal(signature.score(X), signature.score(X.fillna(X.median())))


def test_the_user_says_what_a_gap_means(graded):
    X, y = graded()
    X.iloc[::7, 0] = np.nan
    signature = SignatureClassifier(missing="absent", min_features=30, max_features=30).fit(X, y).signature_
    assert signature.scale.profiles["f0"].fill == 0


def test_empty_features_and_samples_give_finite_scores(graded):
    X, y = graded()
    X = X.assign(never=0.0, once=np.eye(len(y))[3], unmeasured=np.nan)
    X.iloc[5] = 0
    for data_type in ("raw", "prev", "log", "zscore", "rank", "cut"):
        model = SignatureClassifier(data_types=[data_type], normalize="total", min_prevalence=0).fit(X, y)
        assert np.isfinite(model.predict_proba(X)).all()


def test_signed_data_is_searched_without_logs_or_ratios(graded):
    X, y = graded()
    model = SignatureClassifier(search=Genetic(generations=5)).fit(np.log(X), y)
    assert not {"log", "prev", "ratio"} & {kind for m in model.family_ for kind in (m.language, m.data_type)}
    for asked in ({"data_types": ["log"]}, {"languages": ["ratio"]}):
        with pytest.raises(FewmarkError, match=r"Feature 'f\d+' has negative values"):
            SignatureClassifier(**asked).fit(np.log(X), y)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"max_features": 0}, "max_features should be greater than or equal to 1; got 0"),
        ({"languages": ["quaternary"]}, "languages should be 'bin', .* got 'quaternary'"),
        ({"search": "ants"}, "search should be one of"),
        ({"search": Genetic(population_size=1)}, "population_size"),
        ({"min_features": 21}, "above max_features"),
        ({"threshold_ci_n_bootstrap": 5}, "100 or more"),
        ({"max_adjusted_p": 1e-30}, "No feature passes the preselection at max_adjusted_p"),
        ({"abundances": True, "min_mean": 1e9}, "min_mean"),
        ({"languages": ["ratio"], "max_features": 1}, "a ratio needs two features"),
        ({"feature_annotations": {"require": {"absent": 1, "f0": 1}}}, "not in the table: 'absent'"),
        ({"feature_annotations": {"penalty": {"f0": "high"}}}, "penalty of feature 'f0'"),
    ],
)
def test_bad_settings_name_their_cause(graded, settings, message):
    with pytest.raises(FewmarkError, match=message):
        SignatureClassifier(**settings).fit(*graded())


def test_the_family_is_bounded_by_wilson_on_the_samples(graded):
    from scipy.stats import norm

    X, y = graded(1000)
    model = SignatureClassifier(search="beam", max_features=2, family_size=10_000, calibration_folds=0).fit(
        X, y
    )
    p, z, n = model.signature_.fit, norm.ppf(0.975), 1000
    bound = (p + z * z / 2 / n - z * np.sqrt(p * (1 - p) / n + z * z / 4 / n / n)) / (1 + z * z / n)
    assert bound <= min(member.fit for member in model.family_) < bound + 0.002
    frequencies = model.family_.frequencies()
    assert frequencies.loc["f1", "negative"] == np.mean(
        [m.coefficients.get("f1", 0) < 0 for m in model.family_]
    )
    assert frequencies["share"].sum() == pytest.approx(np.mean([len(member) for member in model.family_]))


@pytest.mark.parametrize("language", ["ratio", "pow2"])
def test_permutation_importance_equals_plain_shuffling(graded, language):
    X, y = graded()
    model = SignatureClassifier(languages=[language], max_features=3, family_size=2, calibration_folds=0).fit(
        X, y
    )
    importance, rng = model.permutation_importance(X, y, n_permutations=3000), np.random.default_rng(0)
    name = importance.index[0]
    losses = [
        member.training.auc - roc_auc_score(y, member.score(X.assign(**{name: rng.permutation(X[name])})))
        for member in model.family_
        for _ in range(100)
    ]
    assert importance[name] == pytest.approx(np.mean(losses), abs=4 * np.std(losses) / np.sqrt(200))


@pytest.mark.parametrize("method", ["majority", "consensus"])
def test_the_jury_counts_votes_and_abstains(graded, method):
    model = JuryClassifier(jury_method=method, jury_window=0.2, max_features=6).fit(*graded(p=100))
    X, y = graded(1000, 100, seed=1)
    experts, calls = model.jury_.experts, model.call(X)
    shares = np.mean([expert.call(X) for expert in experts], axis=0)
    needed = {"majority": 0.7, "consensus": 0.8}[method]
    np.testing.assert_array_equal(
        calls, np.select([shares >= needed - 1e-9, 1 - shares >= needed - 1e-9], [1, 0], 2)
    )
    assert len(experts) >= 5
    assert (calls == y)[calls != 2].mean() > (model.predict(X) == y).mean()


def test_where_every_expert_abstains_their_plain_thresholds_decide(graded):
    model = JuryClassifier(max_features=3, jury_max_experts=3, threshold_ci_n_bootstrap=200)
    experts = model.fit(*graded(100, 30)).jury_.experts
    X, _ = graded(2000, 30, seed=1)
    is_open = np.all([expert.call(X) == 2 for expert in experts], axis=0)
    votes = np.mean([expert.score(X) >= expert.threshold for expert in experts], axis=0)[is_open]
    assert (votes < 0.5).any()
    np.testing.assert_array_equal(model.predict(X)[is_open], votes >= 0.5)
    assert (model.call(X)[is_open] == 2).all()
