"""Back and Forward, links between pages, the keyboard, and a phone's width."""

import numpy as np
import pandas as pd
import pytest

from fewmark import evaluate_tables, save_results
from fewmark.report import render_report
from fewmark.settings.report import ReportSettings

IS_IN_SIGHT = """() => {
  const field = document.activeElement, box = field.getBoundingClientRect();
  return [box.top + 2, box.bottom - 2].every((y) => document.elementFromPoint(box.left + 10, y) === field);
}"""
MENUS = """() => [...document.querySelectorAll(".panel:has(header select)")].map((panel) => [
  panel.querySelector("select").selectedIndex,
  [...panel.querySelectorAll(".view")].findIndex((view) => !view.hidden),
])"""
LONG_NAME = "central_coverage_of_the_binding_sites_{}.hg38.30000"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """The results of two tables, one of them with long names and a card of twenty features."""
    random, y = np.random.default_rng(0), np.arange(120) % 2
    X = pd.DataFrame(random.normal(0.6 * y[:, None], 1, (120, 60))).rename(columns=LONG_NAME.format)
    quick = {"folds": 2, "auto_runs": 10, "calibration_folds": 0, "jobs": 1, "min_features": 20}
    board = evaluate_tables(
        {"one": X.iloc[:, :35], "two": X.iloc[:, 35:]},
        y,
        models=["signature", "lr"],
        feature_qc=True,
        **quick,
    )
    out = tmp_path_factory.mktemp("pages") / "results"
    save_results(board, out)
    return out


@pytest.fixture
def open_page(browser, folder):
    context, errors = browser.new_context(offline=True), []

    def opened(name, width=1280):
        page = context.new_page()
        page.set_viewport_size({"width": width, "height": 700})
        page.on("pageerror", errors.append)
        page.goto((folder / name).as_uri())
        page.wait_for_selector("html[data-drawn=true]")
        return page

    yield opened
    context.close()
    assert errors == []


def test_figures_follow_their_menus_after_back_and_forward(open_page):
    page = open_page("report.html")
    page.get_by_role("link", name="one", exact=True).click()
    for menu in page.locator(".panel header select").all():
        menu.select_option(index=1)
    chosen = page.evaluate(MENUS)
    assert len(chosen) >= 3
    assert all(pair == [1, 1] for pair in chosen)
    page.go_back()
    page.go_forward()
    page.wait_for_selector("html[data-drawn=true]")
    menus, views = zip(*page.evaluate(MENUS), strict=True)
    assert menus == views
    # Some browsers put the choice back themselves, and send no change event.
    page.evaluate("document.querySelectorAll('header select').forEach((menu) => (menu.selectedIndex = 2))")
    page.evaluate("dispatchEvent(new Event('pageshow'))")
    assert all(pair == [2, 2] for pair in page.evaluate(MENUS))


def test_the_theme_follows_the_links_and_a_report_leads_back(open_page, folder):
    page = open_page("report.html")
    page.click("#theme")
    page.get_by_role("link", name="two", exact=True).click()
    page.wait_for_url("**/two/report.html*")
    assert page.get_attribute("html", "data-theme") == "light"
    page.go_back()
    assert page.get_attribute("html", "data-theme") == "light"
    page.get_by_text("Open its full report").click()
    page.wait_for_url("**/stacked/report.html*")
    for table in ("one", "two"):
        assert f"From the table {table} it took the signature and" in page.inner_text("#methods")
    page.click("#theme")
    page.get_by_text("← Scoreboard").click()
    page.wait_for_url(f"{(folder / 'report.html').as_uri()}*")
    assert page.get_attribute("html", "data-theme") == "dark"
    page.get_by_role("link", name="one", exact=True).click()
    page.get_by_text("The card to print").click()
    page.wait_for_url("**/one/card.html*")
    assert page.locator("[data-term]").count() == 20


def test_the_contents_lead_to_every_panel(visit, result):
    page = visit(render_report(result("studies"), ReportSettings()), width=390)
    headings = page.locator(".panel > header > h3, .panel > h3:first-child").all_text_contents()
    assert page.locator(".menu a:not(:first-child)").all_text_contents() == headings
    assert page.locator("#studies .panel").count() > 1
    page.click("#contents summary")
    page.locator(".menu").get_by_text("ROC curves").click()
    assert not page.is_visible(".menu")
    assert 46 <= page.locator(".panel:has([data-name^=roc])").bounding_box()["y"] <= 100


@pytest.mark.parametrize("width", [1280, 390])
def test_the_focused_field_is_never_behind_the_score(open_page, width):
    page = open_page("one/report.html", width)
    page.locator(".fields input").first.focus()
    for key in ["Tab"] * 19 + ["Shift+Tab"] * 19:
        page.keyboard.type("1")
        page.keyboard.press(key)
        assert page.evaluate("document.activeElement.id").startswith("term")
        assert page.evaluate(IS_IN_SIGHT)


def test_the_table_of_features_keeps_the_focus_on_its_last_page(open_page):
    page = open_page("one/report.html")
    page.get_by_role("button", name="Next").focus()
    for _ in range(4):
        page.keyboard.press("Enter")
    assert page.inner_text("#features footer p") == "31 to 35 of 35"
    assert page.evaluate("document.activeElement.textContent") == "Next"
    assert page.evaluate(IS_IN_SIGHT)


def test_a_phone_cuts_off_no_number_unless_it_says_so(open_page):
    for name, cells in (("report.html", "#scoreboard td"), ("one/report.html", ".steps span")):
        page = open_page(name, 390)
        edges = page.locator(cells).evaluate_all(
            "(all) => all.map((one) => one.getBoundingClientRect().right)"
        )
        assert 200 < max(edges) <= 380
    boxes = page.locator(".scroll:visible").evaluate_all(
        "(all) => all.map((it) => [it.scrollWidth > it.clientWidth + 1, !it.previousElementSibling.hidden])"
    )
    assert {tuple(pair) for pair in boxes} == {(True, True), (False, False)}
    numbers = "[data-name=auc] .annotation-text"
    on_a_desk = open_page("one/report.html").locator(numbers).all_text_contents()
    assert len(on_a_desk) == 4
    assert page.locator(numbers).all_text_contents() == on_a_desk


def test_long_names_are_whole_where_there_is_room(open_page):
    page = open_page("one/report.html")
    names = {LONG_NAME.format(number) for number in range(35)}
    for place in (
        ".card .name",
        ".feature label",
        "[data-name=evidence] td:first-child",
        "#features td:first-child",
        "[data-name='heatmap/holdout'] .ytick text",
    ):
        assert len(names & {text.strip() for text in page.locator(place).all_text_contents()}) >= 15, place
