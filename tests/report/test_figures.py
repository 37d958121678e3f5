import json

import numpy as np
import pytest
from sklearn.metrics import auc, roc_auc_score

from fewmark import FewmarkError
from fewmark.report import figures
from fewmark.report.drawing import Ruler

OKABE_ITO = {"#e69f00", "#56b4e9", "#009e73", "#f0e442", "#0072b2", "#d55e00", "#cc79a7", "#000000"}


@pytest.fixture(scope="module")
def full(result):
    return figures(result("full"), theme="light", cvd_safe=True)


def trace(figure, name):
    return next(one for one in figure.data if one.name and one.name.startswith(name) and one.x[0] is not None)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("studies", {"ablation/lr", "leave_out", "transfer/lr", "permutations", "spread/repeats"}),
        ("scores", {"roc/cv", "calibration/signature/cv", "subgroups/site/auc"}),
    ],
)
def test_plotly_accepts_every_figure(result, name, expected):
    assert expected <= figures(result(name)).keys()


def test_roc_curves_enclose_their_auc(result, full):
    for stage in ("cv", "holdout"):
        curve = trace(full[f"roc/{stage}"], "Logistic regression")
        expected = getattr(result("full").models["lr"], stage).auc.value
        if stage == "cv":
            found, is_judged = result("full"), np.array(result("full").samples.sets) == "development"
            columns = (
                np.array(one, dtype=float)[is_judged]
                for one in (found.samples.labels, found.models["lr"].aligned)
            )
            assert auc(curve.x, curve.y) == pytest.approx(expected, abs=0.01)
            expected = roc_auc_score(*columns)
        assert auc(curve.x, curve.y) == pytest.approx(expected, abs=1e-5)


def test_error_bars_reach_the_stored_bounds(result, full):
    estimate, drawn = result("full").models["signature"].holdout.auc, trace(full["auc"], "Holdout")
    reached = drawn.x[0] - drawn.error_x.arrayminus[0], drawn.x[0], drawn.x[0] + drawn.error_x.array[0]
    assert reached == pytest.approx((estimate.low, estimate.value, estimate.high), abs=1e-5)


def test_confusion_matrix_has_the_truth_in_rows(result, full):
    point, figure = result("full").models["lr"].cv.headline, full["confusion/lr/cv"]
    assert figure.layout.yaxis.ticktext == ("Cases", "Controls")
    assert figure.layout.xaxis.ticktext == ("Called case", "Called control")
    words = figure.data[1]
    counts = {(y, x): int(text.split()[0]) for x, y, text in zip(words.x, words.y, words.text, strict=True)}
    assert counts == {(0, 0): point.tp, (0, 1): point.fn, (1, 0): point.fp, (1, 1): point.tn}


def test_scores_are_split_by_set_and_class(result, full):
    table = result("full").predictions_table()
    for name, query in (
        ("Holdout cases", "set == 'holdout' and label == 1"),
        ("Training controls", "set == 'development' and label == 0"),
        ("Unlabelled", "set == 'unlabelled'"),
    ):
        expected = table.astype({"label": float}).query(query)["signature_score"]
        assert list(trace(full["scores"], name).customdata) == sorted(expected)
    assert trace(full["scores"], "Undecided").fill == "toself"


def test_a_waterfall_ends_at_the_output(result, full):
    drawn = full["waterfall/lr/true_positive"].data[0]
    assert drawn.base + sum(drawn.x) == pytest.approx(
        result("full").models["lr"].explanation.waterfalls[0].output
    )


def test_a_model_keeps_its_okabe_ito_colour(full):
    curves = ("roc/cv", "precision_recall/holdout", "decision_curve/cv/prevalence")
    colours = {trace(full[name], "Logistic regression").line.color for name in curves}
    colours |= {full[name].data[-1].marker.color for name in ("importance/lr", "calibration/lr/cv")}
    assert len(colours) == 1
    assert colours < OKABE_ITO - {trace(full["roc/cv"], "Signature").line.color}


def test_no_markup_or_template_comes_from_a_name(full):
    text = json.dumps([figure.to_plotly_json() for figure in full.values()])
    assert "&#60;b&#62;&#37;{x}" in text
    assert not [part for part in ("<b>", "<script", "$a$") if part in text]


def test_an_unknown_theme_is_refused(result):
    with pytest.raises(FewmarkError, match="theme should be 'dark' or 'light'"):
        figures(result("two_scores"), theme="neon")


def test_a_logarithmic_ruler_keeps_the_order_and_labels_its_ticks():
    values = [0, *np.sort(np.random.default_rng(0).lognormal(-9, 3, 50)).tolist()]
    ruler = Ruler.of(values)
    assert (np.diff(ruler(values)) > 0).all()
    axis = ruler.axis("x")
    read = [
        float(text.replace("10<sup>", "1e").replace("−", "-").removesuffix("</sup>"))
        for text in axis["ticktext"]
    ]
    assert ruler(read) == axis["tickvals"]
