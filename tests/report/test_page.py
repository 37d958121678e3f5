import csv
import html
import io
import json
import re
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from fewmark import evaluate
from fewmark.evaluation.results.cohort import FeatureTable, SampleList
from fewmark.report import render_report, render_scoreboard, summary_html
from fewmark.report.wording import ShortNames
from fewmark.settings.report import ReportSettings


def rendered(evaluation, **settings):
    return render_report(evaluation, ReportSettings(**settings))


def stored(results):
    return type(results).from_dict(json.loads(json.dumps(results.to_dict(), allow_nan=False)))


def words(page, section):
    part = page.split(f'<section id="{section}">')[1].split("</section>")[0]
    return " ".join(
        html.unescape(re.sub(r"<script.*?</script>|<[^>]*>", " ", part)).replace("−", "-").split()
    )


def sections(page):
    return re.findall(r'<section id="(\w+)">', page)


def test_stored_results_give_the_same_page(evaluation):
    is_same = rendered(evaluation) == rendered(stored(evaluation))
    assert is_same
    assert summary_html(evaluation) == summary_html(stored(evaluation))


def test_no_value_shows_as_none_or_nan(evaluation):
    page = rendered(evaluation)
    assert not re.findall(r"\b(?:None|nan|inf)\b", " ".join(words(page, name) for name in sections(page)))


def test_sections_with_nothing_to_show_are_left_out(result):
    everything = ["summary", "signature", "validation", "subgroups", "explanations", "cohort", "methods"]
    assert sections(rendered(result("full"))) == everything
    assert sections(rendered(result("two_scores"))) == ["summary", "validation", "cohort", "methods"]


def test_first_screen_gives_the_holdout_figures_of_results_json(result):
    flat, text = result("full").to_dict(), words(rendered(result("full")), "summary")

    def reading(key, style):
        value, low, high = (format(flat[key + end], style) for end in ("", "_ci_lower", "_ci_upper"))
        return f"{value.replace('100.0%', '100%')} 95% CI {low} to {high.removesuffix('100.0%')}"

    assert reading("holdout_signature_auc", ".3f") in text
    assert reading("holdout_auc_delta_signature_lr", "+.3f") in text
    assert reading("holdout_signature_locked_sensitivity", ".1%") in text
    assert reading("holdout_signature_locked_specificity", ".1%") in text
    assert flat["cautions"]
    assert all(caution in text for caution in flat["cautions"])
    assert result("full").signature.card().decision in text


def test_the_rival_is_not_chosen_on_the_holdout(result):
    found = result("scores")
    ranked = sorted(found.models.values(), key=lambda model: -(model.cv.auc.value or 0))
    held = {name: replace(model, holdout=ranked[0].cv) for name, model in found.models.items()}
    held[ranked[1].name] = replace(ranked[1], holdout=found.models["flat"].cv)
    pairs = [replace(pair, stage="holdout") for pair in found.comparisons]
    text = words(rendered(replace(found, models=held, comparisons=pairs)), "summary")
    assert f"{ranked[1].name}, picked on these samples, has an AUC of 0.500 on the holdout" in text


@pytest.mark.parametrize("name", ["studies", "one_class_holdout"])
def test_without_a_holdout_auc_the_headline_says_cross_validated(result, name):
    found = replace(result(name), leave_out=None)
    lead = found.models.get("signature") or found.models["lr"]
    assert f"cross-validated AUC of {lead.cv.auc.value:.3f}" in words(rendered(found), "summary")


def test_a_failed_model_is_marked_and_has_no_number(result):
    page = rendered(result("foundation"))
    assert "tabicl failed" in words(page, "summary")
    assert "TabICL failed – – –" in words(page, "validation")
    assert "not completed: TabICL" in words(page, "methods")


def test_methods_say_what_ran_and_nothing_else(result):
    full, studies, scores = (
        words(rendered(result(name)), "methods") for name in ("full", "studies", "scores")
    )
    for phrase in ("logistic boosting", "holdout of", "clustered by subject", "undecided", "missing values"):
        assert phrase in full
        assert phrase not in studies + scores
    for phrase in (
        "nested cross-validation",
        "3 permutations",
        "run 2 times",
        "left out in turn",
        "union of",
    ):
        assert phrase in studies
        assert phrase not in full + scores
    assert "no model was trained" in scores
    X = np.random.default_rng(0).normal(size=(40, 4))
    beam = evaluate(X, np.arange(40) % 2, models=["signature"], search="beam", beam_width=7, folds=2)
    assert "forward beam search (width 7)" in words(rendered(beam), "methods")


def test_the_first_screen_says_what_is_told_apart(result, awkward):
    text = words(rendered(result("full")), "summary")
    assert text.startswith(f"Telling {awkward.script} from {awkward.markup} For research use only")
    assert "by 12 measured features. The AUC is the chance that a case scores higher than a control" in text
    assert words(rendered(result("full"), title=awkward.script), "summary").startswith(awkward.script)
    assert words(rendered(result("scores")), "summary").startswith("Telling cases from controls For")


def test_methods_give_the_filters_the_rows_and_the_rule():
    random, y = np.random.default_rng(0), np.arange(1000) % 2
    X = random.dirichlet(np.ones(6), len(y))
    X[:, 0] *= 1 + y
    quick = {"models": ["signature"], "folds": 2, "auto_runs": 10, "calibration_folds": 0, "jobs": 1}
    X /= X.sum(axis=1, keepdims=True)
    found = evaluate(X, y, max_adjusted_p=0.5, **quick)
    text = words(rendered(found), "methods")
    # By default a feature needs 30 samples, which are 7.5% of a class of 400.
    assert "at least 7.5% of the samples of one class, and to reach a mean abundance of 0.01%" in text
    assert "adjusted p over 0.5 were dropped" in text
    assert "Only the 800 development samples were used for the final models" in text
    assert found.signature.card().decision in text
    text = words(rendered(evaluate(X, y, min_prevalence=0.2, min_mean=0.003, **quick)), "methods")
    assert "at least 20% of the samples of one class" in text
    assert "mean abundance of 0.3% in one class." in text


def test_methods_say_when_a_formula_replaced_the_card():
    X = np.random.default_rng(0).normal(size=(200, 6))
    found = evaluate(X, X[:, 0] > X[:, 1], models=["signature"], folds=2, calibration_folds=0, jobs=1)
    text = words(rendered(found), "methods")
    assert found.signature.data_type != "points"
    assert "was kept in its place" in text
    assert "forward selection" not in text


def test_the_checklist_marks_what_the_run_answers(result, unpacked):
    def statuses(name):
        table = unpacked(rendered(result(name)), "data-packed")[-1]
        return {
            row["Item"]: row["Answered by"] for row in csv.DictReader(io.StringIO(table), dialect="excel-tab")
        }

    full, scores = statuses("full"), statuses("two_scores")
    assert len(full) == len(scores) == 27
    assert (full["22. Model specification"], scores["22. Model specification"]) == ("This run", "Author")
    assert (full["14. Fairness"], scores["14. Fairness"]) == ("Both", "Author")
    assert full["17. Ethics"] == "Author"


def test_the_scoreboard_warns_of_a_figure_read_off_the_curve(result):
    board, warning = result("scoreboard"), "picked on the very samples that they are judged on"
    assert warning not in words(render_scoreboard(board, ReportSettings(), {}), "scoreboard")
    rows = [replace(board.rows[0], sens_at_100spec_healthy=0.572), *board.rows[1:]]
    text = words(render_scoreboard(replace(board, rows=rows), ReportSettings(), {}), "scoreboard")
    assert "57.2%" in text
    assert warning in text


def test_ids_stay_out_unless_asked_for(result, unpacked):
    found = result("full")
    found = replace(found, samples=replace(found.samples, left_out={"no values": ["PRIVATE-GONE"]}))
    hidden, shown = rendered(found), rendered(found, show_ids=True)
    assert not re.findall(r"PRIVATE[-\d]", hidden + "".join(unpacked(hidden)) + summary_html(found))
    assert [name for name in ("PRIVATE-GONE", *found.samples.ids) if name not in shown] == []


@pytest.mark.parametrize("name", ["full", "scores", "studies"])
def test_downloads_hold_no_formula(result, name, unpacked, awkward):
    tables = unpacked(rendered(result(name)), "data-packed")
    cells = {cell for table in tables for row in csv.reader(io.StringIO(table), "excel-tab") for cell in row}
    assert {f"'{awkward.formula}", awkward.script} <= cells
    assert not [cell for cell in cells if re.match(r"[=+@]|-(?![\d.e-]+$)", cell)]


def test_notebook_summary_is_small_and_inert(result):
    fragment = summary_html(result("full"))
    assert f"{result('full').models['lr'].holdout.auc.value:.3f}" in fragment
    assert "&lt;script&gt;" in fragment
    assert not re.findall("<script|<style|<b>%", fragment)
    assert len(fragment) < 20_000


def test_scoreboard_links_each_table_and_marks_a_failed_one(result):
    board, links = (
        result("scoreboard"),
        {"javascript:b": "javascript:b/report.html", "stacked": "s/report.html"},
    )
    page = render_scoreboard(board, ReportSettings(), links)
    is_same = page == render_scoreboard(
        replace(stored(board), evaluations=board.evaluations), ReportSettings(), links
    )
    assert is_same
    assert re.findall('<a href="([^#"]+)"', page.split("</main>")[0]) == [
        "javascript%3Ab/report.html",
        "s/report.html",
    ]
    assert f"{board.rows[0].holdout_auc:.3f}" in words(page, "summary")
    assert "constant failed 2 – –" in words(page, "scoreboard")
    assert sections(render_scoreboard(replace(board, stacked=None), ReportSettings(), {}))[-1] == "scoreboard"


def test_a_large_report_stays_under_ten_megabytes(result):
    found, random, n, p = result("full"), np.random.default_rng(0), 5000, 20_000

    def numbers(size):
        return [float(f"{number:.5g}") for number in random.random(size)]

    def grown(model):
        effects = [replace(one, values=numbers(500), contributions=numbers(500)) for one in model.effects * 4]
        return replace(model, samples=list(range(500)), effects=effects)

    lr = replace(found.models["lr"], explanation=grown(found.models["lr"].explanation))
    names = [f"k__Bacteria|p__Firmicutes|c__Clostridia|o__Eubacteriales|g__Genus|s__{x}" for x in numbers(p)]
    features = [replace(found.signature_result.features[0], values=numbers(n)) for _ in range(20)]
    large = replace(
        found,
        models=found.models | dict.fromkeys(("lr", "rf", "xgb"), lr),
        subgroups=[],
        samples=SampleList(
            ids=[""] * n,
            labels=[0, 1] * (n // 2),
            sets=(["development"] * 4 + ["holdout"]) * (n // 5),
            folds=[0] * n,
            left_out={},
        ),
        signature_result=replace(
            found.signature_result,
            scores=random.normal(size=n).tolist(),
            features=features + [replace(one, values=numbers(n)) for one in found.signature_result.features],
        ),
        feature_qc=FeatureTable(
            feature=names,
            n_missing=[0] * p,
            pct_missing=[0.0] * p,
            is_zero_variance=[False] * p,
            **{name: numbers(p) for name in ("univariate_auc", "mutual_info", "p_value", "fdr")},
        ),
    )
    assert len(rendered(large).encode()) < 10_000_000


def test_drawing_stored_results_imports_nothing_heavy(result):
    script = """import json, sys
from fewmark import Evaluation
from fewmark.report import render_report
from fewmark.settings.report import ReportSettings
render_report(Evaluation.from_dict(json.load(sys.stdin)), ReportSettings())
print(sorted({"sklearn", "numba", "scipy.stats", "plotly.graph_objs"} & set(sys.modules)))"""
    document = json.dumps(result("full").to_dict())
    assert subprocess.check_output([sys.executable, "-c", script], input=document, text=True).strip() == "[]"


def test_names_that_shorten_alike_stay_apart():
    short = ShortNames()
    names = ["f__A;g__unclassified", "f__B;g__unclassified", "x" * 30 + "1" + "x" * 30, "x" * 61]
    assert len({short(name) for name in names}) == 4
    assert short(names[0]) == "unclassified"
