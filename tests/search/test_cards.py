import re
from itertools import combinations, product

import numpy as np
import pandas as pd
import pytest
from scipy.stats import false_discovery_control, spearmanr
from sklearn.metrics import roc_auc_score, roc_curve

import fewmark
from fewmark import FewmarkError, JuryClassifier, Signature, SignatureClassifier
from fewmark.search import Anneal, Beam, Genetic
from fewmark.search.association import false_discovery_rates
from fewmark.search.cards.drafting import _best_levels
from fewmark.search.cards.ranges import Bins, bins_of
from fewmark.signature.transforms import Points


def fit(X, y, groups=None, **settings):
    model = SignatureClassifier(**{"calibration_folds": 0, "n_jobs": 1} | settings)
    return model.fit(X, y, groups=groups).signature_


def planted(seed, n=200, p=150, k=5, shift=0.9):
    y = np.arange(n) % 2
    values = np.random.default_rng(seed).normal(size=(n, p))
    values[:, :k] += shift * np.outer(y, np.resize([1, -1], k))
    return pd.DataFrame(values).add_prefix("f"), y


def test_the_steps_are_the_best_of_all_that_a_card_allows():
    rising = [steps for steps in product(range(10), repeat=5) if list(steps) == sorted(steps)]
    allowed = np.array([(0, *steps) for steps in rising if len({0, *steps}) <= 5])
    rng = np.random.default_rng(0)
    for _ in range(20):
        weights = rng.dirichlet(np.ones(6) * 3)
        wanted = np.sort(rng.normal(0, 3, 6)) + rng.normal(0, 1, 6)
        levels = _best_levels(Bins(np.arange(5.0), np.arange(6)), wanted, weights, must_rise=False)
        errors = np.vstack([levels, allowed]) - wanted
        variances = errors**2 @ weights - (errors @ weights) ** 2
        assert (allowed == levels).all(axis=1).any()
        assert variances[0] <= variances[1:].min() + 0.25**2  # the shift is tried in half points


@pytest.mark.parametrize(("center", "spread", "most_digits"), [(0, 1e-4, 2), (50, 20, 2), (1, 0.002, 5)])
def test_cuts_have_as_few_digits_as_separate_the_samples(center, spread, most_digits):
    values = np.random.default_rng(0).normal(center, spread, 400)
    edges, of_row = bins_of(values)
    assert all(float(f"{edge:.{most_digits}g}") == edge for edge in edges)
    assert len(edges) >= 15
    assert np.bincount(of_row).min() > 0
    assert np.bincount(of_row).max() <= 0.1 * 400
    assert bins_of(np.maximum(values - center, 0)).edges[0] == 0


def by_hand(card, sample):
    """From the text of signature.txt alone."""
    score = 0
    for line in card.split("\n\n")[0].splitlines()[1:]:
        steps = re.findall(r"> (\S+): ([+-]\d)", line)
        score += [0, *(int(points) for cut, points in steps if sample[line.split()[0]] > float(cut))][-1]
    return score


def test_the_written_card_gives_predict_s_scores_and_calls_in_the_user_s_percentages(tmp_path, graded):
    X, y = graded(300, 40)
    X = X.where(X > 0.5, 0)
    X = (100 * X.div(X.sum(axis=1), axis=0)).round(1)  # so that many values lie on a cut
    X = X.set_axis([f"s{row}" for row in X.index]).rename_axis("sample_id")
    X.assign(label=y).to_csv(tmp_path / "x.csv")
    signature = fewmark.fit(tmp_path / "x.csv", tmp_path / "out", min_features=20).signature
    card = (tmp_path / "out/signature.txt").read_text(encoding="utf-8")
    assert len(card.splitlines()) <= 60
    assert "Feature (% of the sample)" in card
    predicted = fewmark.predict(tmp_path / "out/signature.json", X).table.set_index("sample_id").loc[X.index]
    scores = np.array([by_hand(card, sample) for sample in X.to_dict("records")])
    np.testing.assert_array_equal(scores, predicted["score"])
    least = int(re.search(r"at (-?\d+) or more", card)[1])
    np.testing.assert_array_equal(scores >= least, predicted["call"] == "1")
    assert Signature.load(tmp_path / "out/signature.json") == signature
    assert len(signature) == 20


def test_a_long_list_of_stand_ins_is_cut_to_the_page(graded):
    X, y = graded(200, 40)
    twins = X * np.random.default_rng(1).lognormal(0, 0.1, X.shape)
    signature = fit(X.join(twins.add_suffix("b")), y, min_features=44, max_features=44)
    assert len(str(signature).splitlines()) == 60
    assert "signature.json has the rest" in str(signature)


@pytest.mark.parametrize(
    ("edges", "points"),
    [((1, 1), (1, 2)), ((1, 2), (2, 2)), ((1,), (10,)), ((1, 2, 3, 4, 5), (1, 2, 3, 4, 5))],
)
def test_points_outside_the_rules_are_refused(edges, points):
    with pytest.raises(FewmarkError):
        Points(edges, points)


def test_a_printed_formula_is_no_code_or_code_that_gives_the_score(graded):
    X, y = graded()
    for data_type in ("points", "rank"):
        with pytest.raises(SyntaxError):
            compile(fit(X, y, data_types=[data_type]).formula(), "", "eval")
    signature = Signature({"f0": 1, "f1": 1, "f2": -1}, data_type="prev", epsilon=1)
    np.testing.assert_array_equal(eval(signature.formula(), dict(X)), signature.score(X))


def test_planted_markers_are_found_and_little_else():
    cards = [fit(*planted(seed)) for seed in range(12)]
    true = {f"f{place}" for place in range(5)}
    chosen = [name for card in cards for name in card.coefficients]
    assert sum(name in true for name in chosen) >= 0.95 * 5 * 12
    assert np.mean([name not in true for name in chosen]) <= 0.1
    assert all(card.data_type == "points" for card in cards)
    assert [cards[0].coefficients[name] for name in sorted(true)] == [1, -1, 1, -1, 1]
    assert np.mean([card.evidence[name].chosen for card in cards for name in true & {*card.evidence}]) > 0.8


def test_a_feature_that_helps_only_in_company_is_found():
    X, y = planted(0, n=400, k=1, shift=1.2)
    X["f0"] += 1.5 * X["f9"]
    assert {name: fit(X, y).coefficients.get(name) for name in ("f0", "f9")} == {"f0": 1, "f9": -1}


def test_many_weak_markers_fill_the_card():
    assert len(fit(*planted(0, k=60, shift=0.3))) == 20


def test_on_noise_nothing_is_supported_even_with_repeated_subjects():
    rng = np.random.default_rng(0)
    subjects = np.arange(160) // 4
    n_runs_with_support = 0
    for _ in range(15):
        X = rng.normal(size=(40, 100))[subjects] + rng.normal(0, 0.3, (160, 100))
        evidence = fit(X, subjects % 2, groups=subjects).evidence
        n_runs_with_support += any(one.is_supported for one in evidence.values())
    assert n_runs_with_support <= 1


def test_forced_noise_is_tentative_and_stand_ins_have_spearman_s_correlation():
    X, y = planted(1)
    X["twin"] = -np.exp(X["f0"] + np.random.default_rng(0).normal(0, 0.5, 200))
    annotations = pd.DataFrame({"require": True}, index=["f0", "f99"])
    signature = fit(X, y, feature_annotations=annotations, max_features=2)
    assert [signature.evidence[name].verdict for name in ("f0", "f99")] == ["supported", "tentative"]
    (stand_in,) = signature.evidence["f0"].stand_ins
    assert (stand_in.feature, stand_in.correlation) == ("twin", round(spearmanr(X.f0, X.twin)[0], 2))


def test_false_discovery_rates_count_the_unseen_tests():
    p_values = np.random.default_rng(0).random(10) ** 6
    expected = false_discovery_control(np.append(p_values, np.ones(40)))[:10]
    np.testing.assert_allclose(false_discovery_rates(p_values, 50), expected)


@pytest.mark.parametrize("rate", ["specificity", "sensitivity"])
def test_the_search_aims_at_the_end_of_the_curve_that_is_asked_for(rate):
    """Some markers shift every case a little; others are far out in a quarter of the cases."""

    def cohort(seed, n):
        X, y = planted(seed, n, p=30, k=3, shift=0.8)
        X.iloc[:, 3:6] += 5 * (np.random.default_rng(seed).random((n, 3)) < 0.15) * y[:, None]
        return X, y

    (X, y), (new, truth) = cohort(0, 800), cohort(1, 20_000)
    sign = 1 if rate == "specificity" else -1
    detected = []
    for settings in ({}, {rate: [0.99]}):
        signature = fit(X, y if sign > 0 else 1 - y, max_features=6, **settings)
        fpr, tpr, _ = roc_curve(truth, sign * signature.score(new))
        detected.append(tpr[fpr <= 0.01].max())
    assert detected[1] > detected[0] + 0.08


@pytest.mark.parametrize(
    "search", ["auto", Genetic(population_size=200, generations=10), Beam(), Anneal(steps=100)], ids=str
)
def test_a_budget_bounds_the_total_cost(search):
    X, y = planted(0, n=400, p=20)
    costs = pd.Series(2.0, X.columns)
    costs[["f0", "f1"]] = 9, 50
    signature = fit(X, y, search=search, feature_annotations={"cost": costs}, budget=10)
    assert signature.total_cost == costs[list(signature.coefficients)].sum() <= 10
    assert {"f2", "f3", "f4"} <= signature.coefficients.keys()  # and not the one dear marker
    assert f"total cost is {signature.total_cost:g}." in str(signature)


def test_a_budget_that_cannot_be_met_or_priced_says_so(caplog):
    X, y = planted(0, p=20)
    with pytest.raises(FewmarkError, match="column 'cost'"):
        fit(X, y, budget=10)
    with pytest.raises(FewmarkError, match="cheapest feature costs 20"):
        fit(X, y, feature_annotations={"cost": pd.Series(20, X.columns)}, budget=10)
    signature = fit(X, y, feature_annotations={"cost": {"f0": 4}}, budget=10)
    assert "takes them as free" in caplog.text
    assert f"without the {len(signature) - 1} of its features that have no cost" in str(signature)


def test_cards_make_a_family_a_jury_and_an_undecided_zone(graded):
    (X, y), (new, truth) = graded(300), graded(1000, seed=1)
    model = JuryClassifier(max_features=8).fit(X, y)
    experts = model.jury_.experts
    assert len(experts) > 3
    assert {expert.data_type for expert in experts} == {"points"}
    assert all(one.coefficients != other.coefficients for one, other in combinations(experts, 2))
    assert roc_auc_score(truth, model.decision_function(new)) > 0.8
    signature = fit(X, y, threshold_ci_n_bootstrap=200, max_features=4)
    low, high = map(int, re.search(r"Undecided from (\S+) to (\S+)\.", str(signature)).groups())
    scores = signature.score(new)
    np.testing.assert_array_equal(signature.call(new) == 2, (low <= scores) & (scores <= high))


@pytest.mark.parametrize(
    "exact",
    [
        Signature({"f3": 1, "f11": 1, "f20": 1}, language="bin"),
        Signature({"f3": 1, "f11": -1, "f20": 1, "f7": -1}, language="ter", data_type="log"),
        Signature({"f3": 1, "f11": 1, "f20": -1, "f7": -1}, language="ratio"),
        Signature({"f3": 4, "f11": -2, "f20": 1}, language="pow2"),
    ],
    ids=lambda exact: exact.language,
)
def test_an_exact_formula_replaces_the_card_unless_only_points_are_asked_for(exact):
    X = pd.DataFrame(np.random.default_rng(5).lognormal(size=(500, 100))).add_prefix("f")
    y = exact.score(X) > np.quantile(exact.score(X), 0.6)
    found = fit(X, y)
    assert (found.coefficients, found.language, found.data_type) == (
        exact.coefficients,
        exact.language,
        exact.data_type,
    )
    assert fit(X, y, data_types=["points"]).data_type == "points"
