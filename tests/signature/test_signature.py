import json
import re
from dataclasses import replace
from typing import get_args

import numpy as np
import pandas as pd
import pytest
from scipy.stats import rankdata

from fewmark import FewmarkError, Signature, SignatureClassifier
from fewmark.settings.signature import DataType, Language
from fewmark.signature.transforms import learn_transforms

NICHES = [(a, b) for a in get_args(Language) for b in get_args(DataType) if b != "points"]
NICHES.remove(("ratio", "zscore"))


@pytest.fixture(scope="module")
def data():
    rng = np.random.default_rng(0)
    y = np.arange(80) % 2
    values = np.exp(rng.normal(np.outer(y, [1, -1, 1, -1, 0]), 1)) * (rng.random((80, 5)) < 0.8)
    return pd.DataFrame(values, columns=["a", "[Ruminococcus] gnavus", "a, b", "=1+1", "<script>"]), y


def fitted(data, language="pow2", data_type="rank", **settings):
    settings = {"languages": [language], "data_types": [data_type], "min_features": 4, **settings}
    return SignatureClassifier(**settings).fit(*data).signature_


def typed_into_a_calculator(signature, row):
    """Only printed text is used: the formula, and the card for `rank`."""
    entries = {entry.feature: entry for entry in signature.card().entries}

    def rank(name):
        entry = entries[name]
        holds = [s for s in entry.steps if eval("x" + s.condition.replace("≤", "<="), {"x": row[name]})]
        return float(holds[-1].points) / (1 if entry.side else entry.weight)

    text = re.sub(r"`(.*?)`|\b(a)\b", lambda found: f"row[{found[1] or found[2]!r}]", signature.formula())
    text = re.sub(r"percentile of row\[('.*?')\]", r"rank(\1)", text)
    return eval(text, {"row": row, "ln": np.log, "rank": rank})


@pytest.mark.parametrize(("language", "data_type"), NICHES)
def test_formula_file_and_contributions_all_give_the_score(data, language, data_type, tmp_path):
    X, signature = data[0], fitted(data, language, data_type)
    scores = signature.score(X)
    by_hand = [typed_into_a_calculator(signature, row) for row in X.to_dict("records")]
    np.testing.assert_allclose(by_hand, scores, rtol=1e-12, atol=1e-12)
    parts, base = signature.contributions(X, X[:40])
    np.testing.assert_allclose(parts.sum(axis=1) + base, scores, rtol=1e-9, atol=1e-9)
    signature.save(tmp_path / "signature.json")
    assert Signature.load(tmp_path / "signature.json") == signature
    assert [signature.score(X[i : i + 1])[0] for i in range(9)] == list(scores[:9])


def test_data_types_by_their_definitions():
    X = pd.DataFrame({"A": [0, 1e-5, 1e-6, 1e-3], "B": [0, 0, 0, 1e-4]})
    score = lambda **kind: list(Signature({"A": 1, "B": -1}, **kind).score(X))  # noqa: E731
    assert score(data_type="prev") == [0, 0, 0, 0]
    assert score(data_type="log") == pytest.approx([0, 0, 0, np.log(10)])
    assert score(language="ratio") == pytest.approx([0, 1, 0.1, 1e-3 / 1.1e-4])


def test_learned_transforms_match_their_plain_forms():
    rng = np.random.default_rng(1)
    y = np.arange(200) % 2
    values = np.array([rng.normal(y, 1) * 1e-7, 1e9 + rng.normal(y, 1), rng.poisson(0.5 + y)])
    for row, zscore, rank, cut in zip(
        values,
        *(learn_transforms(t, values, 1.0 - 2 * y, 1e-5) for t in ("zscore", "rank", "cut")),
        strict=True,
    ):
        np.testing.assert_allclose(zscore(row), (row - row.mean()) / row.std(), atol=5e-3)
        np.testing.assert_allclose(rank(row), (rankdata(row) - 0.5) / 2, atol=4)
        separation = lambda above: abs(above[y == 1].mean() - above[y == 0].mean())  # noqa: E731
        assert separation(cut(row)) == pytest.approx(max(separation(row > point) for point in row))


def test_probability_rises_strictly_and_stays_inside(data):
    signature = fitted(data, "ratio", "raw")
    chances = signature.calibration(np.r_[0, np.geomspace(1e-6, 1e12, 200)])
    assert (np.diff(chances) > 0).all()
    assert chances[0] > 0
    assert chances[-1] < 1
    for score, printed in signature.card().probabilities:
        assert signature.calibration(np.array([score]))[0] == printed


def test_calls_include_both_bounds_of_the_interval():
    signature = Signature({"A": 1}, threshold=2, interval=(1, 3))
    X = pd.DataFrame({"A": [0.9, 1, 2, 3, 3.1]})
    assert list(signature.call(X)) == [0, 2, 2, 2, 1]
    assert list(replace(signature, interval=None).call(X)) == [0, 0, 1, 1, 1]


def test_the_card_keeps_names_as_text(data):
    html = fitted(data, min_features=5)._repr_html_()
    assert "&lt;script&gt;" in html
    assert "<script>" not in html


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"coefficients": {}}, "at least one feature"),
        ({"coefficients": {"A": -1}, "language": "bin"}, "bin language"),
        ({"coefficients": {"A": 3}, "language": "pow2"}, "got 3"),
        ({"coefficients": {"A": 1}, "data_type": "rank"}, "missing for 'A'"),
        ({"coefficients": {"A": 1}, "data_type": "sqrt"}, "data_type should be one of"),
        ({"coefficients": {"A": 1}, "epsilon": 0}, "epsilon"),
    ],
)
def test_impossible_signatures_are_refused(arguments, message):
    with pytest.raises(FewmarkError, match=message):
        Signature(**arguments)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda d: d.update(format_version=3), "newer fewmark"),
        (lambda d: d.pop("format"), "not a fewmark signature"),
        (lambda d: d.pop("threshold"), "threshold"),
        (lambda d: d.update(threshold=float("nan")), "finite"),
        (lambda d: d["features"][0].update(coefficient="__import__('os')"), "coefficient"),
        (lambda d: d["features"][0].update(transform=None), "missing for"),
        (lambda d: d["features"][0]["transform"]["edges"].reverse(), "rising edges"),
        (lambda d: d["features"][0]["profile"].update(fill=float("inf")), "finite"),
        (lambda d: d["features"].append(d["features"][0]), "twice"),
        (lambda d: d["calibration"].update(slope=-1), "above 0"),
    ],
)
def test_a_damaged_file_is_refused_by_name(data, tmp_path, damage, message):
    document = fitted(data).to_dict()
    damage(document)
    (tmp_path / "s.json").write_text(json.dumps(document))
    with pytest.raises(FewmarkError, match=rf"s\.json.*{message}"):
        Signature.load(tmp_path / "s.json")
