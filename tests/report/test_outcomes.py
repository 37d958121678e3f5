"""The report, the calculator and the printed card for several classes, a number and survival."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from test_printed_card import printed, squeezed

from fewmark import evaluate, save_results

TYPE_IN = """(samples) => samples.map((texts) => {
  texts.forEach((text, place) => (document.getElementById(`term${place}`).value = text));
  document.getElementById("term0").dispatchEvent(new Event("input", { bubbles: true }));
  return ["score", "probability", "call"].map((id) => document.getElementById(id).dataset.value);
})"""
KINDS = ("classes", "number", "survival")


@cache
def fitted(kind):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.lognormal(size=(320, 20)).round(3)).add_prefix("Insulin-like growth factor <b> ")
    logs = np.log(X.to_numpy())
    total = logs.sum(axis=1) / 3
    y = {
        "classes": [f"Tissue <i>{code}" for code in (logs[:, :8] + logs[:, 8:16]).argmax(axis=1)],
        "number": np.exp(total / 2),
        "survival": np.column_stack([np.exp(-total) * rng.exponential(size=320), rng.random(320) < 0.7]),
    }[kind]
    horizons = {"horizon": [0.5, 2]} if kind == "survival" else {}
    quick = {"folds": 2, "auto_runs": 10, "calibration_folds": 2, "jobs": 1}
    return evaluate(X, y, models=["signature"], min_features=20, **horizons, **quick), X


def numbers(texts):
    return np.array([text.split(",") for text in texts], dtype=float).squeeze()


@pytest.mark.parametrize("kind", KINDS)
def test_the_calculator_gives_what_predict_gives(kind, visit, tmp_path):
    found, X = fitted(kind)
    save_results(found, tmp_path / "out")
    page = visit((tmp_path / "out/report.html").read_text(encoding="utf-8"))
    page.locator("[data-name^='calibration/']").first.scroll_into_view_if_needed()
    page.wait_for_selector("[data-name^='calibration/'] .point")
    typed = X[list(found.signature.coefficients)].astype(str).to_numpy().tolist()
    scores, middle, last = zip(*page.evaluate(TYPE_IN, typed), strict=True)
    expected = found.signature.predict(X)
    np.testing.assert_array_equal(numbers(scores), expected.filter(like="score").squeeze())
    np.testing.assert_allclose(numbers(middle), expected.filter(regex="^(probability|value|risk)").squeeze())
    if kind == "number":
        np.testing.assert_allclose(numbers(last), expected[["low", "high"]], atol=1e-12)
    else:
        assert list(last) == list(expected["call" if kind == "classes" else "group"])
    assert page.evaluate(TYPE_IN, [["1e9", *typed[0][1:]]])[0][1:] == ["", "2"]


@pytest.mark.parametrize("kind", KINDS)
def test_twenty_features_print_on_one_page(kind, visit, tmp_path):
    found, X = fitted(kind)
    save_results(found, tmp_path / "out")
    page = visit((tmp_path / "out/card.html").read_text(encoding="utf-8"))
    page.evaluate(TYPE_IN, [X[list(found.signature.coefficients)].iloc[0].astype(str).tolist()])
    for paper in ("A4", "Letter"):
        n_pages, text, smallest = printed(page, paper)
        assert (n_pages, len(found.signature)) == (1, 20)
        assert smallest >= 8.99
        assert all(squeezed("".join(row)) in text for row in found.signature.card().risks())
