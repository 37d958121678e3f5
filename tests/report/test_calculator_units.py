"""The calculator takes a table's own units and spellings, and gives what `predict` gives for that table."""

from functools import cache

import numpy as np
import pandas as pd
import pytest

from fewmark import evaluate, predict
from fewmark.report import render_card, render_report
from fewmark.settings.report import ReportSettings

TYPE_IN = """(samples) => samples.map(([texts, total]) => {
  texts.forEach((text, place) => (document.getElementById(`term${place}`).value = text));
  if (document.getElementById("total")) document.getElementById("total").value = total;
  document.getElementById("term0").dispatchEvent(new Event("input", { bubbles: true }));
  const valueOf = (id) => parseFloat(document.getElementById(id).dataset.value);
  const shown = ["score", "probability", "call"].map(valueOf);
  return [...shown, document.getElementById("remark").textContent];
})"""
UNITS = ("counts", "percentages", "fractions", "other")


@cache
def fitted(unit, data_type="points"):
    """Forty taxa, of which five rare ones tell the classes apart."""
    random, y = np.random.default_rng(0), np.arange(100) % 2
    amounts = random.lognormal(7, 0.7, (100, 40)) * (random.random((100, 40)) > 0.15)
    amounts[:, :5] *= 0.01 * (1 + 3 * y[:, None])
    counts = pd.DataFrame(amounts.round(), [f"s{i}" for i in range(100)], [f"t{i}" for i in range(40)])
    shares = counts.div(counts.sum(axis=1), axis=0)
    tables = {
        "counts": counts,
        "percentages": (100 * shares).round(4),
        "fractions": shares.round(6),
        "other": (np.log1p(counts) - 1).round(4),
    }
    quick = {"folds": 2, "auto_runs": 10, "calibration_folds": 0, "jobs": 1, "holdout": 0}
    size = {"min_features": 5, "max_features": 5}
    found = evaluate(tables[unit], y, models=["signature"], data_types=[data_type], **size, **quick)
    assert found.signature.scale.unit == unit
    return found, tables[unit]


def as_text(table):
    return table.map(lambda value: np.format_float_positional(value, trim="-"))


def calculated(page, signature, cells, totals=None):
    totals = [""] * len(cells) if totals is None else totals
    samples = zip(cells[list(signature.coefficients)].to_numpy().tolist(), map(str, totals), strict=True)
    shown = page.evaluate(TYPE_IN, [list(sample) for sample in samples])
    return pd.DataFrame(shown, columns=["score", "probability", "call", "remark"])


def assert_as_predicted(shown, signature, cells, folder):
    cells.rename_axis("sample_id").to_csv(folder / "new.tsv", sep="\t")
    due = predict(signature, folder / "new.tsv").table.set_index("sample_id").loc[cells.index]
    np.testing.assert_allclose(shown["score"], due["score"], rtol=1e-12, atol=1e-12)
    np.testing.assert_allclose(shown["probability"], due["probability"], rtol=1e-10)
    assert shown["call"].tolist() == due["call"].map({"0": 0, "1": 1, "undecided": 2}).tolist()


@pytest.mark.parametrize("data_type", ["points", "zscore"])
@pytest.mark.parametrize("unit", UNITS)
def test_values_are_typed_as_the_table_has_them(visit, tmp_path, unit, data_type):
    found, table = fitted(unit, data_type)
    signature = found.signature
    page = visit(render_card(signature, "", []))
    first, second, *_ = signature.coefficients
    plain = as_text(table)
    odd = plain.copy()
    odd.loc[odd.index[::9], first] = "NA"
    odd.loc[odd.index[::11], second] = "<LOD"
    with_commas = plain.map(lambda text: text.replace(".", ","))
    if unit == "other":
        with_commas = table.map(lambda value: f"{value:.4f}".replace(".", ","))
    for cells in (plain, odd, with_commas):
        totals = table.where(~cells.isin(["NA", "<LOD"])).sum(axis=1)
        assert_as_predicted(calculated(page, signature, cells, totals), signature, cells, tmp_path)
    word = {"counts": "count", "percentages": "%", "fractions": "fraction", "other": "table’s units"}[unit]
    assert page.locator(".value small").all_inner_texts() == [word] * 5


@pytest.mark.parametrize("unit", ["counts", "percentages", "fractions"])
def test_a_percent_sign_means_a_share_whatever_the_table_held(visit, tmp_path, unit):
    found, table = fitted(unit)
    shares = {"counts": 100 * table.div(table.sum(axis=1), axis=0), "fractions": 100 * table}.get(unit, table)
    page = visit(render_card(found.signature, "", []))
    shown = calculated(page, found.signature, as_text(shares.round(12)) + "%")
    assert_as_predicted(shown, found.signature, as_text(table), tmp_path)


def test_values_in_the_wrong_unit_get_no_call(visit):
    for unit, factor in (("fractions", 100), ("percentages", 0.01)):
        found, table = fitted(unit)
        page = visit(render_card(found.signature, "", []))
        has_three = (table[list(found.signature.coefficients)] > 0).sum(axis=1) >= 3
        shown = calculated(page, found.signature, as_text(table[has_three] * factor))
        assert len(shown) > 90
        assert not shown["call"].isin([0, 1]).any()
        assert shown["remark"].str.contains("Check their unit").all()


def test_what_cannot_be_read_gives_no_score_and_says_why(visit):
    found, _ = fitted("fractions")
    page = visit(render_report(found, ReportSettings()))
    page.fill("#term1", "0.6")
    for text, reason in [
        ("0.6", "add up to more than 1"),
        ("-0.1", "cannot be negative"),
        ("1,234", "Write 1,234 as 1234 or as 1.234"),
        ("0x1", "should be a number"),
        ("1e999", "should be a number"),
    ]:
        page.fill("#term0", text)
        assert page.inner_text("#score") == page.inner_text("#call") == ""
        assert reason in page.inner_text("#remark")
    # One taxon may bloom, so it is marked, but called as `predict` calls it.
    page.fill("#term0", "0")
    assert page.get_attribute("#term1", "aria-invalid") == "true"
    assert "far outside the training range" in page.inner_text("#remark")
    assert page.inner_text("#call") in ("case", "control")


def test_counts_need_their_total_and_the_examples_do_not(visit):
    found, table = fitted("counts")
    page = visit(render_report(found, ReportSettings()))
    page.fill("#term0", "12")
    assert page.inner_text("#score") == ""
    assert "total" in page.inner_text("#remark")
    page.get_by_text("Median case").click()
    medians = table.div(table.sum(axis=1), axis=0).iloc[1::2].median().to_frame().T
    assert (
        float(page.get_attribute("#score", "data-value"))
        == found.signature.score(medians, normalize="none")[0]
    )
    page.get_by_text("Clear", exact=True).click()
    assert page.inner_text("#score") == ""
