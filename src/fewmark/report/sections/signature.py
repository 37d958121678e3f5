"""The final signature: its scores and its features."""

from dataclasses import replace

import numpy as np

from fewmark.evaluation.results.signature import ClassSummary, SignatureFeature, SignatureResult
from fewmark.metrics.estimate import Estimate, significant
from fewmark.report import charts, drawing, wording
from fewmark.report.boxes import BoxSeries, boxes
from fewmark.report.charts import Rows
from fewmark.report.context import Context
from fewmark.report.drawing import Ruler, hover, in_full, plain
from fewmark.report.palette import Pen
from fewmark.report.parts import Cell, Figure, Json, Numbers, Panel, TextTable, View, filled
from fewmark.report.sections import drift, family
from fewmark.report.wording import ShortNames
from fewmark.signature import Signature

MOST_FEATURES = 40
MOST_HEATMAP_SAMPLES = 600
CLASSES = ("control", "case")
_SET_TITLES = {"holdout": "Holdout", "development": "Training"}
_QUANTILES = ("5%", "25%", "median", "75%", "95%")


def panels(context: Context) -> list[Panel]:
    signature, result = context.signature, context.evaluation.signature_result
    if signature is None or result is None:
        return []
    features = sorted(result.features[:MOST_FEATURES], key=lambda one: one.coefficient < 0)
    rows = context.feature_rows([one.feature for one in features])
    if context.is_validation:
        return _of_validation(context, signature, result, features, rows)
    cut = f" These are the {len(features)} heaviest features." if len(features) < len(signature) else ""
    distribution = Panel(
        "scores",
        "Scores of cases and controls",
        "Each dot is a sample, called a case from the threshold upwards; "
        "the signature was fitted to the training rows, so they look better separated than new samples will.",
        [View(_distribution(context, signature, result))],
        is_wide=True,
    )
    values = Panel(
        "values",
        "Abundance by class" if signature.scale.is_abundance else "Values by class",
        "Boxes hold the middle half of the training samples, and lines reach from the 5th to "
        "the 95th percentile.",
        [View(_values(context, features, rows), note=cut)],
    )
    heatmap = Panel(
        "heatmap",
        "Samples in order of score",
        "Each column is a sample, with its true class on top; "
        "features that raise the score come first and should gain colour to the right.",
        _heatmaps(context, signature, result, features, rows),
        is_wide=True,
    )
    prevalence = _prevalence(context, features, rows)
    return filled(
        [
            evidence_panel(signature, context.short),
            distribution,
            values,
            prevalence,
            heatmap,
            *family.panels(context, result),
        ]
    )


def _of_validation(
    context: Context,
    signature: Signature,
    result: SignatureResult,
    features: list[SignatureFeature],
    rows: Rows,
) -> list[Panel]:
    distribution = Panel(
        "scores",
        "Scores of cases and controls",
        "Each dot is a sample, called a case from the threshold upwards.",
        [View(_distribution(context, signature, result))],
        is_wide=True,
    )
    return filled(
        [distribution, *drift.panels(signature, features, rows), evidence_panel(signature, context.short)]
    )


def evidence_panel(signature: Signature, short: ShortNames) -> Panel:
    card = signature.card()
    rows: list[list[Cell | str]] = []
    for entry in card.entries:
        if evidence := entry.evidence:
            stand_ins = [f"{short(one.feature)} ({one.correlation:.2f})" for one in evidence.stand_ins]
            rows.append(
                [
                    Cell(short(entry.feature), full=entry.feature),
                    evidence.verdict,
                    Cell(", ".join(stand_ins) or "none", full=entry.stand_ins),
                    f"{evidence.p_value:.2g}",
                    "–" if evidence.chosen is None else f"{evidence.chosen:.0%}",
                ]
            )
    table = TextTable(["Feature", "Evidence", "Could stand in (rank correlation)", "p", "Chosen"], rows, 3)
    guide = " ".join([*card.evidence_key, "A stand-in needs a new fit, as its cut points differ."])
    return Panel("evidence", "Evidence for each feature", guide, [View(table)] if rows else [], is_wide=True)


def _in_order(context: Context, result: SignatureResult, which: str, label: int | None = None) -> list[int]:
    """The samples of a set by rising score, so that nothing tells their order in the files."""
    samples = context.evaluation.samples
    rows = [
        row for row, name in enumerate(samples.sets) if name == which and label in (None, samples.labels[row])
    ]
    return sorted(rows, key=result.scores.__getitem__)


def _distribution(context: Context, signature: Signature, result: SignatureResult) -> Figure:
    groups = [
        (
            f"{'New' if context.is_validation else title} {CLASSES[label]}s",
            CLASSES[label],
            _in_order(context, result, which, label),
        )
        for which, title in _SET_TITLES.items()
        for label in (1, 0)
    ]
    groups = [*groups, ("Unlabelled", "muted", _in_order(context, result, "unlabelled"))]
    groups = [group for group in groups if group[2]]
    ruler, ids = Ruler.of(result.scores), context.evaluation.samples.ids
    span = float(np.ptp(ruler(result.scores)))
    data, listed = _decision_marks(signature, ruler, len(groups)), []
    for place, (title, colour, rows) in enumerate(groups):
        scores = [result.scores[row] for row in rows]
        x = ruler(scores)
        marker = {"color": colour, "size": 7 if len(ids) < 800 else 4, "opacity": 0.85}
        trace = drawing.points(
            title, x, significant(place + drawing.swarm(x, span)), marker, showlegend=False
        )
        trace |= {
            "customdata": scores,
            "hovertemplate": hover("%{text}" * context.show_ids, "Score %{customdata:.6~g}"),
        }
        data.append(trace | ({"text": [plain(ids[row]) for row in rows]} if context.show_ids else {}))
        listed += [(title, result.scores[row], ids[row])[: 2 + context.show_ids] for row in rows]
    layout = {
        "height": drawing.rows_height(len(groups), 66),
        "xaxis": ruler.axis("Score", 10),
        "yaxis": drawing.row_axis([f"{title} ({len(rows):,})" for title, _, rows in groups]),
        "shapes": drawing.stripes(len(groups)),
        "showlegend": True,
        "legend": {"traceorder": "normal"},
    }
    numbers = Numbers(("group", "score", "sample_id")[: 2 + context.show_ids], listed)
    return Figure(data, layout, numbers)


def _decision_marks(signature: Signature, ruler: Ruler, n_rows: int) -> list[Json]:
    ends, marks = [-0.5, n_rows - 0.5], []
    if signature.threshold is not None:
        name = f"Threshold {wording.general(signature.threshold, 8)}"
        x = ruler([signature.threshold] * 2)
        marks.append(drawing.line(name, x, ends, Pen("text", "dash"), 1.5, hovertemplate=hover(name)))
    if signature.interval:
        low, high = signature.interval
        name = f"Undecided, {wording.general(low, 8)} to {wording.general(high, 8)}"
        zone = drawing.line(name, ruler([low, low, high, high]), ends + ends[::-1], Pen("caution"), 0)
        marks.append(
            zone | {"fill": "toself", "fillcolor": "caution", "opacity": 0.2, "hovertemplate": hover(name)}
        )
    return marks


def _by_class(feature: SignatureFeature) -> tuple[ClassSummary | None, ClassSummary | None]:
    return feature.controls, feature.cases


def _values(context: Context, features: list[SignatureFeature], rows: Rows) -> Figure:
    series = [
        BoxSeries(
            context.class_titles[label],
            CLASSES[label],
            [part.quantiles if (part := _by_class(one)[label]) else None for one in features],
        )
        for label in (1, 0)
    ]
    are_fractions = context.evaluation.cohort.scale != "other" and not context.evaluation.clinical
    return boxes(rows, series, "class", _QUANTILES, are_fractions=are_fractions)


def _prevalence(context: Context, features: list[SignatureFeature], rows: Rows) -> Panel | None:
    """Only where 0 can mean absent."""
    parts = [part for one in features for part in _by_class(one) if part]
    if all(part.prevalence.value == 1 for part in parts) or any(part.quantiles[0] < 0 for part in parts):
        return None
    unknown = Estimate.undefined("there are no values")
    series = [
        charts.Series(
            context.class_titles[label],
            Pen(CLASSES[label]),
            [part.prevalence if (part := _by_class(one)[label]) else unknown for one in features],
        )
        for label in (1, 0)
    ]
    figure = charts.forest(rows, series, charts.Measure("Samples above 0", wording.percent))
    guide = "The share of training samples in which each feature is present at all, with its 95% interval."
    return Panel("prevalence", "Prevalence by class", guide, [View(figure)])


def _heatmaps(
    context: Context,
    signature: Signature,
    result: SignatureResult,
    features: list[SignatureFeature],
    rows: Rows,
) -> list[View]:
    views = []
    for which, title in _SET_TITLES.items():
        if ordered := _in_order(context, result, which):
            places = np.linspace(0, len(ordered) - 1, min(len(ordered), MOST_HEATMAP_SAMPLES))
            shown = [ordered[round(place)] for place in places]
            figure = _heatmap(context, result, features, rows, shown)
            below = sum(result.scores[row] < (signature.threshold or 0) for row in shown)
            layout = figure.layout | {
                "shapes": [drawing.rule(below - 0.5) | {"line": {"color": "text", "width": 2}}]
            }
            note = f"Showing {len(shown)} evenly spaced samples of {len(ordered):,}." * (
                len(shown) < len(ordered)
            )
            views.append(View(replace(figure, layout=layout), which, title, note))
    return views


def _heatmap(
    context: Context, result: SignatureResult, features: list[SignatureFeature], rows: Rows, shown: list[int]
) -> Figure:
    samples = context.evaluation.samples
    values = [[one.values[row] if one.values else None for row in shown] for one in features]
    shades = {"type": "heatmap", "zmin": 0, "zmax": 1, "ygap": 1, "hoverongaps": False}
    data = [
        shades
        | {
            "z": [drawing.positions_among(line)],
            "y": [place - 0.5, place + 0.5],
            "customdata": [line],
            "colorscale": [[0, "raised"], [1, "hue0"]],
            "colorbar": drawing.low_high_bar("Rank within the feature"),
            "showscale": place == 0,
            "hovertemplate": hover(in_full(name), "%{customdata}"),
        }
        for place, (name, line) in enumerate(zip(rows.names, values, strict=True))
    ]
    about = [
        (CLASSES[samples.labels[row] or 0], result.scores[row], samples.ids[row])[: 2 + context.show_ids]
        for row in shown
    ]
    classes = {
        "z": [[samples.labels[row] for row in shown]],
        "y": [-1.7, -0.7],
        "colorscale": [[0, "control"], [1, "case"]],
        "showscale": False,
        "text": [
            [plain(", ".join(map(str, (name, f"score {score:.6g}", *ids)))) for name, score, *ids in about]
        ],
        "hovertemplate": hover("%{text}"),
    }
    key = [
        drawing.points(
            context.class_titles[label], [None], [None], drawing.dot(Pen(CLASSES[label], symbol="square"))
        )
        for label in (1, 0)
    ]
    named = drawing.row_axis([*rows.labels, "True class"], range=[len(rows) - 0.5, -1.7])
    layout = {
        "height": drawing.rows_height(len(rows) + 1, 20),
        "xaxis": drawing.axis(
            "Rising score (line: threshold)",
            range=[-0.5, len(shown) - 0.5],
            showticklabels=False,
            showgrid=False,
        ),
        "yaxis": named | {"tickvals": [*range(len(rows)), -1.2]},
    }
    header = (*("class", "score", "sample_id")[: 2 + context.show_ids], *rows.names)
    listed = [(*sample, *column) for sample, column in zip(about, zip(*values, strict=True), strict=True)]
    return Figure([*data, shades | classes, *key], layout, Numbers(header, listed))
