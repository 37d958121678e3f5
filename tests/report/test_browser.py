import csv
from itertools import product
from typing import get_args
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image
from pypdf import PdfReader

from fewmark import evaluate
from fewmark.report import figures, render_report, render_scoreboard, write_pdf
from fewmark.report.palette import palette
from fewmark.settings.report import ReportSettings
from fewmark.settings.signature import DataType, Language

# Chooses each view of each panel in turn, and counts the marks of each figure.
COUNT_MARKS = """async () => {
  const marks = {};
  for (const view of document.querySelectorAll(".view:has(.plot)")) {
    const panel = view.closest(".panel"), menu = panel.querySelector("select");
    const place = [...panel.querySelectorAll(".view")].indexOf(view);
    panel.querySelectorAll(".tabs button")[place]?.click();
    if (menu) { menu.selectedIndex = place; menu.dispatchEvent(new Event("change")); }
    while (document.documentElement.dataset.drawn !== "true") await new Promise((done) => setTimeout(done));
    marks[view.dataset.name] = view.hidden ? 0 : view.querySelectorAll(".point, .js-line, image").length;
  }
  return marks;
}"""
CALCULATE = """(samples) => samples.map((values) => {
  values.forEach((value, place) => (document.getElementById(`term${place}`).value = value));
  document.getElementById("term0").dispatchEvent(new Event("input", { bubbles: true }));
  return ["score", "probability", "call"].map((id) => parseFloat(document.getElementById(id).dataset.value));
})"""


def drawn(page):
    page.wait_for_selector("html[data-drawn=true]")
    return page


def without_figures(evaluation):
    """Loading Plotly takes most of a page's time."""
    parts = render_report(evaluation, ReportSettings()).split("\n<script>")
    return "\n<script>".join(part for part in parts if "Plotly" not in part[:2000] and "newPlot" not in part)


def test_every_figure_is_drawn_and_names_stay_text(visit, result, awkward):
    page = visit(render_report(result("full"), ReportSettings()))
    marks = page.evaluate(COUNT_MARKS)
    assert len(marks) > 60
    assert [name for name, count in marks.items() if not count] == []
    names = {awkward.script, awkward.markup, awkward.formula, "Blautia"}
    for place in (".card .name", "[data-name=values] .ytick text", "#features td:first-child"):
        assert names <= set(page.locator(place).all_text_contents())
    assert page.locator(".card .name", has_text="Blautia").get_attribute("title") == awkward.lineage
    plot = page.locator("[data-name=values] .plot")
    tips = []
    for point in range(len(result("full").signature)):
        plot.evaluate(
            "(plot, pointNumber) => Plotly.Fx.hover(plot, [{ curveNumber: 2, pointNumber }])", point
        )
        page.wait_for_timeout(60)
        tips.append(plot.locator(".hovertext").text_content())
    assert all(any(name in tip for tip in tips) for name in (awkward.markup, awkward.lineage))


@pytest.mark.parametrize("name", ["studies", "scores", "scoreboard"])
def test_other_pages_are_drawn_and_fit_a_phone(visit, result, name):
    found, settings = result(name), ReportSettings(theme="light", cvd_safe=True)
    html = render_scoreboard(found, settings, {}) if name == "scoreboard" else render_report(found, settings)
    page = visit(html, width=380)
    assert all(page.evaluate(COUNT_MARKS).values())
    assert page.evaluate("document.documentElement.scrollWidth") <= 380


def test_theme_printing_and_downloads(visit, result):
    page = drawn(visit(render_report(result("one_feature"), ReportSettings())))
    roc = page.locator("[data-name='roc/holdout']")

    def theme():
        colour = roc.locator(".plot").evaluate("(plot) => plot.layout.template.layout.paper_bgcolor")
        return {palette(name, False)["surface"]: name for name in ("dark", "light")}[colour]

    def download(button):
        with page.expect_download() as started:
            roc.get_by_text(button).click()
        return started.value.path().read_text(encoding="utf-8-sig")

    assert theme() == "dark"
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert theme() == "light"
    page.evaluate("dispatchEvent(new Event('afterprint'))")
    drawn(page)
    assert theme() == "dark"
    page.click("#theme")
    drawn(page)
    assert theme() == "light"
    drawing = "".join(ElementTree.fromstring(download("SVG")).itertext())
    assert "Sensitivity" in drawing
    rows = list(csv.DictReader(download("Numbers").splitlines(), dialect="excel-tab"))
    curve = [
        float(row["sensitivity"]) for row in rows if (row["model"], row["line"]) == ("Signature", "curve")
    ]
    holdout = result("one_feature").models["signature"].holdout
    assert curve == holdout.roc.tpr
    (point,) = (row for row in rows if (row["model"], row["line"]) == ("Signature", "operating point"))
    assert float(point["sensitivity"]) == pytest.approx(holdout.headline.tp / holdout.n_cases)
    assert float(point["false_positive_rate"]) == pytest.approx(holdout.headline.fp / holdout.n_controls)
    assert f"AUC {holdout.auc.value:.3f}" in drawing

    with page.expect_download() as started:
        roc.get_by_text("PNG").click()
    inches = roc.locator(".plot").evaluate("(plot) => plot.clientWidth") / 96
    with Image.open(started.value.path()) as image:
        image.load()
        assert image.info["dpi"] == pytest.approx((300, 300), abs=0.01)
        assert image.width == pytest.approx(300 * inches, abs=1)


def test_python_writes_a_figure_as_pdf(result, browser, tmp_path):
    pytest.importorskip("kaleido", reason="PDF needs the figures extra")
    found = result("one_feature")
    write_pdf(figures(found, theme="light")["roc/holdout"], tmp_path / "roc.pdf")
    (page,) = PdfReader(tmp_path / "roc.pdf").pages
    assert f"AUC {found.models['signature'].holdout.auc.value:.3f}" in page.extract_text()


def test_features_can_be_searched_and_sorted(visit, result):
    page, table = visit(without_figures(result("full"))), result("full").feature_qc
    page.wait_for_selector("#features td")
    page.get_by_role("button", name="AUC", exact=True).last.click()
    aucs = page.locator("#features td:nth-child(2)").all_text_contents()
    assert [*map(float, aucs)] == pytest.approx(sorted(table.univariate_auc), abs=5.1e-4)
    page.fill("#features input", "FIRMICUTES")
    assert page.locator("#features td:first-child").all_text_contents() == ["Blautia"]


def fitted(X, y, **options):
    quick = {
        "folds": 2,
        "holdout": 0,
        "calibration_folds": 0,
        "jobs": 1,
        "min_features": 3,
        "max_features": 3,
    }
    return evaluate(X, y, models=["signature"], threshold_ci_n_bootstrap=100, **quick, **options)


def assert_calculates(page, signature, X, typed):
    samples = [["" if np.isnan(x) else repr(x) for x in row] for row in typed.to_numpy().tolist()]
    scores, probabilities, calls = np.array(page.evaluate(CALCULATE, samples)).T
    np.testing.assert_allclose(scores, signature.score(X), rtol=1e-12, atol=1e-12)
    np.testing.assert_allclose(probabilities, signature.probability(X), rtol=1e-10)
    np.testing.assert_array_equal(calls, signature.call(X))
    return set(calls)


def test_the_calculator_equals_the_signature(visit, awkward):
    X, y, _ = awkward.cohort(60)
    X, calls = X.iloc[:, :4].where(X > 0.4, 0), set()
    for language, data_type in product(get_args(Language), get_args(DataType)):
        if (language, data_type) == ("ratio", "zscore"):  # refused: the denominator could be negative
            continue
        if data_type == "points" and language != "ter":
            continue
        found = fitted(X, y, languages=[language], data_types=[data_type])
        signature = found.signature
        new = X[list(signature.coefficients)].copy()
        new.iloc[::3, 0] = new.iloc[::5, 1] = np.nan
        for name in signature.coefficients:
            transform = signature.transform_of(name)
            edges = getattr(transform, "edges", [getattr(transform, "point", signature.epsilon)])
            new.loc[new.index[-len(edges) :], name] = edges
        page = visit(without_figures(found))
        calls |= assert_calculates(page, signature, new, new)
    assert calls == {0, 1, 2}
