"""card.html, as it comes out of the printer."""

import io
import math
from functools import cache

import numpy as np
import pandas as pd
import pytest
from pypdf import PdfReader

from fewmark import evaluate, save_results
from fewmark.report import render_card
from fewmark.report.wording import readable_names

LINEAGE = (
    "k__Bacteria|p__Firmicutes|c__Clostridia|o__Eubacteriales|f__Peptostreptococcaceae|g__Peptostreptococcus"
)


@cache
def twenty(kind, n_classes=2):
    """Twenty features with long names: abundances under lineages, or levels that have limits."""
    random, y = np.random.default_rng(0), np.arange(300) % n_classes
    means = 0.9 * y[:, None]
    if n_classes > 2:
        means = random.normal(size=(n_classes, 20))[y]
        y = [f"Carcinoma type {code:02}" for code in y]
    values = random.lognormal(means, 1, (300, 20))
    X = pd.DataFrame(
        values, columns=[f"Insulin-like growth factor-binding protein {i} <b>" for i in range(20)]
    )
    if kind == "lineages":
        X = (X / 30_000).set_axis([f"{LINEAGE}|s__Peptostreptococcus_sp_{i}" for i in range(20)], axis=1)
        X["rest"] = 1 - X.sum(axis=1)
    quick = {"folds": 2, "auto_runs": 10, "calibration_folds": 2, "jobs": 1}
    return evaluate(X, y, models=["signature"], min_features=20, min_mean=0, **quick), X


def printed(page, paper):
    """The number of pages, their text without spaces, and the smallest type in points."""
    sizes = []

    def measure(text, page_matrix, text_matrix, font, size):
        if text.strip():
            sizes.append(size * math.hypot(*page_matrix[:2]) * math.hypot(*text_matrix[:2]))

    sheets = PdfReader(io.BytesIO(page.pdf(format=paper))).pages
    text = "".join(sheet.extract_text(visitor_text=measure) for sheet in sheets)
    return len(sheets), squeezed(text), min(sizes)


def squeezed(text):
    return "".join(text.split()).replace("ﬁ", "fi").replace("−", "-")


@pytest.mark.parametrize("paper", ["A4", "Letter"])
@pytest.mark.parametrize("kind", ["lineages", "levels"])
def test_twenty_features_print_on_one_page_in_nine_points(visit, tmp_path, kind, paper):
    found, X = twenty(kind)
    signature, holdout = found.signature, found.models["signature"].holdout
    save_results(found, tmp_path / "out", title="Stool test <i>")
    page = visit((tmp_path / "out/card.html").read_text(encoding="utf-8"))
    n_pages, text, smallest = printed(page, paper)
    assert (len(signature), n_pages) == (20, 1)
    assert smallest > 8.99
    point = holdout.headline
    for words in (
        "Stool test <i>",
        "Score Risk Call",  # with nothing in their boxes
        signature.card().decision,
        f"On 60 held-out samples: sensitivity {point.tp / 30:.0%} ({point.tp} of 30)",
        f"AUC {holdout.auc.value:.3f}",
        *("".join(row) for row in signature.card().risks()),
        *(name.rpartition("|")[2] for name in signature.coefficients),
        *("".join(map(str, entry.steps)) for entry in signature.card().entries),
    ):
        assert squeezed(words) in text

    sample = X.iloc[[1]]
    typed = [f"{sample[name].item():.11e}" for name in signature.coefficients]
    for place, value in enumerate(typed):
        page.fill(f"#term{place}", value)
    n_pages, text, smallest = printed(page, paper)
    call = ("control", "case")[signature.call(sample)[0]]
    risk = page.inner_text("#probability")
    assert float(page.get_attribute("#probability", "data-value")) == pytest.approx(
        signature.probability(sample)[0]
    )
    assert (n_pages, smallest > 8.99) == (1, True)
    assert f"Score{signature.score(sample)[0]:.0f}Risk{risk}Call{call}" in text
    assert all(value in text for value in typed)


@pytest.mark.parametrize("kind", ["lineages", "levels"])
def test_twenty_classes_print_on_one_page_with_each_score(visit, tmp_path, kind):
    found, X = twenty(kind, n_classes=20)
    signature, card = found.signature, found.signature.card()
    save_results(found, tmp_path / "out")
    page = visit((tmp_path / "out/card.html").read_text(encoding="utf-8"))
    sample = X.iloc[[1]]
    for place, name in enumerate(signature.coefficients):
        page.fill(f"#term{place}", f"{sample[name].item():.6g}")
    scores = signature.score(sample)[0]
    assert (len(signature), len(scores)) == (20, 20)
    for paper in ("A4", "Letter"):
        n_pages, text, smallest = printed(page, paper)
        assert n_pages == 1
        assert smallest > 8.99
        for entry in card.entries:
            cuts = [step.condition.removeprefix("> ") for step in entry.steps[1:]]
            assert "".join(map(str, [*cuts, *entry.class_points])) in text
        for (name, start), score in zip(card.starts, scores, strict=True):
            assert squeezed(f"{name}{start:+d}{score:.0f}").replace("+0", "0") in text
        assert f"Highestscore{scores.max():.0f}Probability" in text
        assert f"Thereportraises{len(found.cautions)}caution" in text


def test_a_yes_or_no_has_no_limits(visit):
    random, y = np.random.default_rng(0), np.arange(120) % 2
    X = pd.DataFrame(
        {"level": random.normal(10 + y), "smokes": np.where(random.random(120) < 0.1 + 0.7 * y, "yes", "no")}
    )
    quick = {"folds": 2, "auto_runs": 10, "calibration_folds": 0, "jobs": 1}
    found = evaluate(X[["level"]], y, clinical=X[["smokes"]], models=["signature"], min_features=2, **quick)
    page = visit(render_card(found.signature, "", []))
    limits = page.locator("td[data-label='No call outside']").all_text_contents()
    by_name = {
        entry.feature: text for entry, text in zip(found.signature.card().entries, limits, strict=True)
    }
    assert by_name["smokes=yes"] == ""
    assert " to " in by_name["level"]


def test_names_on_the_card_stay_text(visit, result, awkward):
    page = visit(render_card(result("full").signature, awkward.script, [awkward.markup]), width=390)
    assert (page.inner_text("h1"), page.inner_text("#performance")) == (awkward.script, awkward.markup)
    assert {awkward.script, awkward.markup} <= set(page.locator(".feature label").all_text_contents())
    assert page.evaluate("document.documentElement.scrollWidth") <= 390


def test_a_lineage_keeps_the_ranks_that_tell_it_apart():
    tail = "|".join(["o__" + "x" * 40, "f__" + "y" * 40, "g__unclassified"])
    assert readable_names([f"k__A|p__One|{tail}", f"k__A|p__Two|{tail}"]) == [
        f"…|p__One|{tail}",
        f"…|p__Two|{tail}",
    ]
    assert readable_names(["a; b; " + "c" * 90]) == ["a; b; " + "c" * 90]


def test_other_outcomes_print_on_one_page(other_outcome, visit, tmp_path):
    found, X = other_outcome
    save_results(found, tmp_path / "out")
    page = visit((tmp_path / "out/card.html").read_text(encoding="utf-8"))
    for place, name in enumerate(found.signature.coefficients):
        page.fill(f"#term{place}", str(X[name].iloc[0]))
    for paper in ("A4", "Letter"):
        n_pages, text, smallest = printed(page, paper)
        assert (n_pages, len(found.signature)) == (1, 20)
        assert smallest >= 8.99
        assert all(squeezed("".join(row)) in text for row in found.signature.card().risks())
