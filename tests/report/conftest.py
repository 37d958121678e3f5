import base64
import gzip
import re
import shutil
from dataclasses import replace
from functools import cache
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from fewmark import evaluate, evaluate_scores, evaluate_tables

SCRIPT = "</script><script>alert(1)</script>"
MARKUP = "<b>%{x}</b> &amp; $a$"
FORMULA = "=1+1"
LINEAGE = "d__Bacteria;p__Firmicutes;c__Clostridia;o__Lachnospirales;f__Lachnospiraceae;g__Blautia"
QUICK = {"folds": 3, "auto_runs": 10, "calibration_folds": 0, "jobs": 1}


def _cohort(n=90):
    """Positive values. The four awkwardly named features carry the signal."""
    random = np.random.default_rng(0)
    y = pd.Series(np.arange(n) % 2, index=[f"PRIVATE{i:03}" for i in range(n)])
    names = [SCRIPT, MARKUP, FORMULA, LINEAGE, *(f"noise{i}" for i in range(8))]
    X = pd.DataFrame(random.normal(size=(n, len(names))), y.index, names)
    X.iloc[:, :4] += np.outer(y, [1.3, 1.2, -1.2, -1.1])
    notes = {"site": np.array([SCRIPT, FORMULA, MARKUP])[np.arange(n) % 3], "age": random.normal(50, 9, n)}
    return np.exp(X), y, pd.DataFrame(notes, y.index)


def _full():
    X, y, notes = _cohort()
    X.iloc[::7, 0] = np.nan
    named = y.map({0: MARKUP, 1: SCRIPT}).where(np.arange(len(y)) > 3)
    return evaluate(
        X,
        named,
        positive=SCRIPT,
        groups=[f"PRIVATE-SUBJECT{i // 4}-{i % 2}" for i in range(len(y))],
        healthy=(y == 0) & (np.arange(len(y)) % 4 == 0),
        subgroups={MARKUP: notes["site"]},
        models=["signature", "jury", "lr"],
        min_features=4,
        threshold_ci_n_bootstrap=100,
        prevalence=0.05,
        explain=True,
        feature_qc=True,
        **QUICK,
    )


def _studies():
    X, y, notes = _cohort()
    X.columns = [f"f{i}_{'ab'[i % 2]}" for i in range(X.shape[1])]
    options = {"run_ablation": True, "repeats": 2, "permutations": 3, "selection": "hybrid_union"}
    return evaluate(X, y, models=["lr"], leave_out=notes["site"], holdout=0, **options, **QUICK)


def _one_feature():
    X, y, notes = _cohort()
    return evaluate(X, y, models=["signature"], max_features=1, covariates=notes[["age"]], **QUICK)


def _foundation():
    """The results of lr under a foundation model's name, as --shap gives them, beside a failed model."""
    X, y, _ = _cohort()
    found = evaluate(X, y, models=["lr", "tabicl"], tabicl_weights="absent.ckpt", explain=True, **QUICK)
    model = replace(found.models["lr"], name="tabpfn_ft", importances=None, stability=None)
    return replace(found, models={model.name: model}, best_model=model.name, best_black_box=model.name)


def _one_class_holdout():
    X, y, _ = _cohort()
    return evaluate(X, y, models=["signature", "lr"], split=(y == 1) & (np.arange(len(y)) < 12), **QUICK)


def _scores():
    X, y, notes = _cohort()
    scores = X[[SCRIPT, MARKUP, FORMULA]].assign(signature=X[SCRIPT].rank(pct=True), flat=0.5, blank=np.nan)
    scores.iloc[:5, 1] = np.nan
    scores.iloc[0, -1] = 1.0
    return evaluate_scores(scores, y, subgroups=notes["site"])


def _scoreboard():
    X, y, _ = _cohort()
    tables = {SCRIPT: X.iloc[:, :2], "javascript:b": X.iloc[:, 2:], "constant": X.iloc[:, :2] * 0}
    return evaluate_tables(tables, y, models=["lr"], **QUICK)


_RESULTS = {
    "full": _full,
    "studies": _studies,
    "one_feature": _one_feature,
    "foundation": _foundation,
    "one_class_holdout": _one_class_holdout,
    "scores": _scores,
    "two_scores": lambda: evaluate_scores([0.2, 0.9], [0, 1]),
    "stacked": lambda: _result("scoreboard").stacked,
    "scoreboard": _scoreboard,
}


@cache
def _result(name):
    return _RESULTS[name]()


@pytest.fixture(scope="session")
def result():
    """A result by the name of its situation, made once."""
    return _result


@pytest.fixture(params=[name for name in _RESULTS if name != "scoreboard"])
def evaluation(request):
    return _result(request.param)


@pytest.fixture(scope="session")
def awkward():
    return SimpleNamespace(script=SCRIPT, markup=MARKUP, formula=FORMULA, lineage=LINEAGE, cohort=_cohort)


@pytest.fixture(scope="session")
def unpacked():
    """The compressed tables of a page, as text."""

    def unpack(page, attribute="data-packed|data-rows"):
        found = re.findall(f'(?:{attribute})="([^"]*)"', page)
        return [gzip.decompress(base64.b64decode(packed)).decode() for packed in found]

    return unpack


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api", reason="browser tests need playwright")
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("browser tests need chromium on PATH")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=chromium)


@pytest.fixture
def visit(browser, tmp_path):
    """Opens HTML from a file. The test fails on a console error, a dialog or a request."""
    context, trouble = browser.new_context(offline=True), []

    def opened(html, width=1280):
        file = tmp_path / f"report{len(context.pages)}.html"
        file.write_text(html, encoding="utf-8")
        page = context.new_page()
        page.set_viewport_size({"width": width, "height": 800})
        page.on("console", lambda message: message.type == "error" and trouble.append(message.text))
        page.on("pageerror", trouble.append)
        page.on("dialog", lambda dialog: (trouble.append(dialog.message), dialog.dismiss()))
        own = (file.as_uri(), "blob:")  # a blob is made by the page itself
        page.on("request", lambda request: request.url.startswith(own) or trouble.append(request.url))
        page.goto(file.as_uri())
        return page

    yield opened
    context.close()
    assert trouble == []


@cache
def _other_outcome(kind):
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


@pytest.fixture(params=["classes", "number", "survival"])
def other_outcome(request):
    """A result with a card of twenty features, and its table."""
    return _other_outcome(request.param)
