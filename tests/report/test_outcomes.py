"""The report for several classes, a number and survival."""

import numpy as np
import pytest

from fewmark import save_results
from fewmark.report.outcome_words import methods

TYPE_IN = """(samples) => samples.map((texts) => {
  texts.forEach((text, place) => (document.getElementById(`term${place}`).value = text));
  document.getElementById("term0").dispatchEvent(new Event("input", { bubbles: true }));
  return ["score", "probability", "call"].map((id) => document.getElementById(id).dataset.value);
})"""


def numbers(texts):
    return np.array([text.split(",") for text in texts], dtype=float).squeeze()


def test_the_calculator_gives_what_predict_gives(other_outcome, visit, tmp_path):
    found, X = other_outcome
    save_results(found, tmp_path / "out")
    page = visit((tmp_path / "out/report.html").read_text(encoding="utf-8"))
    page.locator("[data-name^='calibration/']").first.scroll_into_view_if_needed()
    page.wait_for_selector("[data-name^='calibration/'] .point")
    typed = X[list(found.signature.coefficients)].astype(str).to_numpy().tolist()
    scores, middle, last = zip(*page.evaluate(TYPE_IN, typed), strict=True)
    expected = found.signature.predict(X)
    np.testing.assert_array_equal(numbers(scores), expected.filter(like="score").squeeze())
    np.testing.assert_allclose(numbers(middle), expected.filter(regex="^(probability|value|risk)").squeeze())
    if found.outcome == "number":
        np.testing.assert_allclose(numbers(last), expected[["low", "high"]], atol=1e-12)
        assert float(page.inner_text("#probability")) == pytest.approx(expected["value"].iloc[-1], rel=0.005)
    else:
        assert list(last) == list(expected["call" if found.outcome == "classes" else "group"])
    assert page.evaluate(TYPE_IN, [["1e9", *typed[0][1:]]])[0][1:] == ["", "2"]


def test_a_phone_shows_the_whole_table_of_risks_and_names_every_call(other_outcome, visit, tmp_path):
    found, _ = other_outcome
    save_results(found, tmp_path / "out")
    page = visit((tmp_path / "out/report.html").read_text(encoding="utf-8"), width=390)
    page.wait_for_selector("html[data-drawn=true]")
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    assert page.locator(".scroll:has(.chances)").evaluate("box => box.scrollWidth - box.clientWidth") == 0
    calls = page.locator("[data-name^='confusion/']:not([hidden]) .xtick text:visible")
    assert calls.all_text_contents() == found.class_names


def test_the_methods_count_the_classes_or_events_of_each_set(other_outcome):
    found, _ = other_outcome
    held = found.predictions_table().query("set == 'holdout'")
    text = " ".join(methods(found))
    assert f"{len(held)} samples were held out" in text
    if found.outcome == "survival":
        assert (
            f"The holdout had {held['event'].sum():.0f} events and {(held['event'] == 0).sum()} censored"
            in text
        )
    for name in found.class_names:
        assert f"{(held['label'] == name).sum()} of {name}" in text.partition("The holdout had")[2]
