import _thread
from itertools import product

import numpy as np
import pandas as pd
import pytest
from scipy.stats import rankdata
from sklearn.metrics import roc_auc_score

from fewmark import Signature, SignatureClassifier
from fewmark.search import Anneal, Auto, Beam, Genetic
from fewmark.search.problem import Problem

STRATEGIES = {
    "auto": Auto(),
    "genetic": Genetic(population_size=400, generations=40),
    "forward": Beam(),
    "exhaustive": Beam(method="exhaustive"),
    "anneal": Anneal(steps=400),
}
every_strategy = pytest.mark.parametrize("search", STRATEGIES.values(), ids=STRATEGIES)


def fit(X, y, **settings):
    return SignatureClassifier(**{"calibration_folds": 0} | settings).fit(X, y)


def brute_force(X, y, language, k_penalty):
    weights = np.array(list(product((0, 1) if language == "bin" else (0, 1, -1), repeat=X.shape[1])))
    above, below = (weights > 0) @ X.T, (weights < 0) @ X.T
    scores = above / (below + 1e-5) if language == "ratio" else above - below
    allowed = above.any(axis=1) & below.any(axis=1) if language == "ratio" else weights.any(axis=1)
    cases = y.sum()
    aucs = (rankdata(scores, axis=1) @ y - cases * (cases + 1) / 2) / cases / (len(y) - cases)
    return (aucs - k_penalty * np.count_nonzero(weights, axis=1))[allowed].max()


@every_strategy
@pytest.mark.parametrize("language", ["bin", "ter", "ratio"])
def test_eight_features_match_brute_force(graded, search, language):
    for seed in (0, 1):
        X, y = graded(80, seed=seed)
        X = X.iloc[:, 8:16]
        model = fit(X, y, search=search, languages=[language], data_types=["raw"], k_penalty=0.002)
        assert model.signature_.fit == pytest.approx(brute_force(X.to_numpy(), y, language, 0.002), abs=1e-12)


@pytest.mark.parametrize("search", [Auto(), Genetic(), Beam(), Anneal()], ids=lambda s: type(s).__name__)
@pytest.mark.parametrize(
    "planted",
    [
        Signature({"f3": 1, "f11": 1, "f20": 1}, language="bin"),
        Signature({"f3": 1, "f11": -1, "f20": 1, "f7": -1}, language="ter", data_type="log"),
        Signature({"f3": 1, "f11": 1, "f20": -1, "f7": -1}, language="ratio"),
        Signature({"f3": 4, "f11": -2, "f20": 1}, language="pow2", data_type="log"),
    ],
    ids=lambda planted: planted.language,
)
def test_planted_signatures_are_recovered(search, planted):
    X = pd.DataFrame(np.random.default_rng(5).lognormal(size=(500, 24))).add_prefix("f")
    y = planted.score(X) > np.quantile(planted.score(X), 0.6)
    found = fit(X, y, search=search, max_features=6, data_types=["raw", "log"]).signature_
    assert (dict(found.coefficients), found.language) == (planted.coefficients, planted.language)


@every_strategy
def test_the_reported_fit_is_that_of_the_signature(graded, search):
    X, y = graded()
    model = fit(X, y, search=search, max_features=6, k_penalty=0.001, min_features=2)
    for signature in [*model.family_[:10], *model.by_size_.values()]:
        assert 2 <= len(signature) <= 6
        assert signature.fit == pytest.approx(roc_auc_score(y, signature.score(X)) - 0.001 * len(signature))
    assert list(model.by_size_) == [2, 3, 4, 5, 6]


@pytest.mark.parametrize("name", ["genetic", "forward", "exhaustive", "anneal"])
def test_the_best_model_seen_is_returned_and_every_score_is_counted(graded, name, monkeypatch):
    seen, assess = [], Problem.assess

    def recording(problem, population, rows):
        results = assess(problem, population, rows)
        allowed = problem.fingerprints(population)[rows]
        seen.extend(zip(allowed, population.fits[rows], strict=True))
        return results

    monkeypatch.setattr(Problem, "assess", recording)
    model = fit(*graded(), search=STRATEGIES[name], max_features=4, data_types=["log"])
    assert model.n_evaluated_ == len(seen)
    assert model.signature_.fit == max(value for key, value in seen if key)
    if name == "genetic":
        assert len({key for key, _ in seen}) == len(seen)


@every_strategy
def test_neither_workers_nor_order_matter(graded, search):
    X, y = graded()
    rows = np.random.default_rng(0).permutation(len(y))
    settings = {"search": search, "max_features": 5, "calibration_folds": 2, "data_types": ["log", "rank"]}
    first = fit(X, y, n_jobs=1, **settings)
    second = fit(X.iloc[rows, ::-1], y[rows], n_jobs=2, **settings)
    assert first.signature_ == second.signature_
    assert first.family_ == second.family_


@every_strategy
def test_required_and_forbidden_features(graded, search):
    notes = pd.DataFrame({"require": ["yes", "yes", "no"], "forbid": [0, 0, 1]}, index=["f25", "f26", "f0"])
    model = fit(*graded(), search=search, max_features=5, feature_annotations=notes, data_types=["log"])
    for member in model.family_:
        assert {"f25", "f26"} <= member.coefficients.keys()
        assert "f0" not in member.coefficients
    assert len(model.signature_) > 2


@every_strategy
def test_a_costly_feature_is_avoided(graded, search):
    settings = {"search": search, "max_features": 4, "data_types": ["log"]}
    favourite = next(iter(fit(*graded(), **settings).preselection_.index))
    assert favourite in fit(*graded(), **settings).signature_.coefficients
    costly = fit(*graded(), feature_annotations={"penalty": {favourite: 5.0}}, **settings)
    assert favourite not in costly.signature_.coefficients


def test_prior_weights_steer_what_is_drawn(graded):
    X, y = graded(p=200)
    search = Genetic(population_size=50, generations=1)
    plain, steered = (
        fit(X, y, search=search, max_features=3, feature_annotations={"prior_weight": {"f150": weight}})
        .family_.frequencies()["share"]
        .get("f150", 0)
        for weight in (1, 1000)
    )
    assert plain < 0.1 < 0.4 < steered


def test_patience_stops_early(graded):
    counts = [
        fit(*graded(), search=Genetic(population_size=100, generations=300, patience=patience)).n_evaluated_
        for patience in (3, None)
    ]
    assert counts[0] < counts[1] / 2


def test_an_interrupted_fit_keeps_the_best_so_far(graded, monkeypatch):
    best, score = [], Problem.score

    def interrupting(problem, *arguments):
        results = score(problem, *arguments)
        best.append(problem.best.fits[0])
        if len(best) == 5:
            _thread.interrupt_main()
        return results

    monkeypatch.setattr(Problem, "score", interrupting)
    model, (X, y) = SignatureClassifier(search=Genetic(generations=10**6, patience=None)), graded()
    with pytest.raises(KeyboardInterrupt):
        model.fit(X, y)
    assert model.signature_.fit == best[-1]
    assert not model.signature_.calibration.validated


@every_strategy
def test_required_features_may_share_a_side_of_a_ratio(search):
    X = pd.DataFrame(np.random.default_rng(0).lognormal(size=(200, 5)), columns=list("ABCDE"))
    y, notes = (X["A"] + X["B"]) / X["C"] > 2, {"require": {"A": 1, "B": 1}}
    model = fit(X, y, search=search, languages=["ratio"], data_types=["raw"], feature_annotations=notes)
    assert model.signature_.coefficients == {"A": 1, "B": 1, "C": -1}


@every_strategy
def test_pow2_reaches_its_largest_coefficient_and_any_size(graded, search):
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(300, 2)) * [1, 64], columns=["A", "B"])
    settings = {"search": search, "languages": ["pow2"], "data_types": ["raw"]}
    assert fit(X, 64 * X["A"] > X["B"], **settings).signature_.coefficients == {"A": 64, "B": -1}
    notes = {"prior_weight": {"f0": 10_000}}
    assert (
        len(fit(*graded(), min_features=9, max_features=9, feature_annotations=notes, **settings).signature_)
        == 9
    )


def test_the_family_holds_each_formula_once(graded):
    family = fit(*graded(40), search=Beam(), max_features=2).family_
    assert len({member.formula() for member in family}) == len(family) == 100
