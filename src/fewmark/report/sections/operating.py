"""What the models call at their thresholds."""

from math import log10

from fewmark.metrics.estimate import Estimate
from fewmark.metrics.operating import OperatingPoint
from fewmark.metrics.roc import CurvePoint
from fewmark.outcomes.binary.results import Performance
from fewmark.report import charts
from fewmark.report.charts import Rows
from fewmark.report.context import Context, Judged
from fewmark.report.parts import Cell, Figure, Panel, TextTable, View
from fewmark.report.wording import UNDEFINED, counted, general, given_percent, percent

OFF_THE_CURVE = (
    "These thresholds were picked on the very samples that they are judged on, which flatters them, "
    "the more so the fewer the controls."
)


def panels(context: Context) -> list[Panel]:
    return [
        Panel(
            "confusion",
            "Confusion matrix",
            "Calls against the truth at the headline threshold, which these samples had no part in choosing; "
            "percentages are of the row.",
            context.by_model_and_stage(_confusion),
        ),
        Panel(
            "locked",
            "The locked thresholds",
            "Each threshold was set on other samples to aim at a specificity or a sensitivity; "
            "these are the sensitivity and specificity that it then achieved, with 95% intervals.",
            _locked(context),
            is_wide=True,
        ),
        Panel(
            "operating_points",
            "Operating points",
            f"Every threshold was set on other samples than these, the headline one {context.rule_phrase}; "
            "small figures are 95% intervals.",
            context.by_stage(_points),
            is_wide=True,
        ),
        Panel(
            "on_curve",
            "Sensitivity read off the curve",
            OFF_THE_CURVE,
            context.by_stage(_on_curve),
            is_wide=True,
        ),
    ]


def _confusion(context: Context, model: str, performance: Performance) -> Figure | None:
    if (point := performance.headline) is None:
        return None
    counts = [[point.tp, point.fn], [point.fp, point.tn]]
    shares = [[count / sum(row) if sum(row) else None for count in row] for row in counts]
    words = [
        [f"{count:,} ({percent(share)})" for count, share in zip(*row, strict=True)]
        for row in zip(counts, shares, strict=True)
    ]
    truth, calls = ("Cases", "Controls"), ("Called case", "Called control")
    grid = charts.ShadedCells(counts, words, shares, ("raised", "hue0"))
    return charts.matrix(Rows("truth", truth, truth), Rows("", calls, calls), grid, row_height=120)


def _locked(context: Context) -> list[View]:
    views = []
    for stage in context.stages:
        judged = {name: one.locked for name, one in context.judged(stage).items() if one.locked}
        for first in judged.get(context.lead.name) or next(iter(judged.values()), []):
            points = {name: one.point for name, own in judged.items() for one in own if one.aim == first.aim}
            series = [
                context.model_series(
                    "Sensitivity", "circle", {n: one.sensitivity for n, one in points.items()}
                ),
                context.model_series(
                    "Specificity", "diamond-open", {n: one.specificity for n, one in points.items()}
                ),
            ]
            measure = charts.Measure("Achieved (dotted line: the aim)", percent, first.target)
            figure = charts.forest(context.model_rows(points), series, measure, with_text=True)
            label = f"{first.aim} · {context.stage_title(stage).lower()}"
            views.append(View(figure, f"{stage}/{first.aim.key}", label, first.warning or ""))
    return views


def _points(context: Context, judged: Judged) -> TextTable | None:
    named = [(name, *found) for name, performance in judged.items() for found in _named_points(performance)]
    if not named:
        return None
    at = named[0][2].at_prevalence
    where = f" at {given_percent(at.prevalence)}" if at else ""
    header = [
        "Model",
        "Threshold",
        "Sensitivity",
        "Specificity",
        f"PPV{where}",
        f"NPV{where}",
        "TP",
        "FN",
        "FP",
        "TN",
    ]
    rows: list[list[Cell | str]] = []
    for name, kind, point, is_probability in named:
        values = point.at_prevalence or point
        rates: list[Estimate] = [point.sensitivity, point.specificity, values.ppv, values.npv]
        threshold = Cell(kind, _threshold(context, name, point, is_probability))
        counts = (f"{count:,}" for count in (point.tp, point.fn, point.fp, point.tn))
        rows.append([context.cell(name), threshold, *(Cell.of(rate, percent) for rate in rates), *counts])
    return TextTable(header, rows, n_text_columns=2)


def _named_points(performance: Performance) -> list[tuple[str, OperatingPoint, bool]]:
    """With whether each threshold is on the model's output, even if the model has a score of its own."""
    found = [("Headline", performance.headline, False)] if performance.headline else []
    if decided := performance.decided:
        found.append((f"Leaving {percent(decided.rejection_rate.value)} undecided", decided.point, False))
    return found + [(f"For {one.aim}", one.point, not one.is_on_score) for one in performance.locked]


def _threshold(context: Context, name: str, point: OperatingPoint, is_on_output: bool) -> str:
    if point.threshold is None:
        return ""
    model = context.evaluation.models[name]
    unit = "probability" if is_on_output and model.are_probabilities else model.threshold_unit
    if unit == "probability" and point.threshold > 1:
        return "above every probability"
    # Near 1, a probability needs more digits to say anything.
    digits = 8 if unit == "score" else 4 + int(-log10(max(1 - point.threshold, 1e-13)))
    return f"{unit} ≥ {general(point.threshold, digits)}"


def _on_curve(context: Context, judged: Judged) -> TextTable | None:
    curves = {name: performance for name, performance in judged.items() if performance.on_curve}
    if not curves:
        return None
    header = [
        f"At {given_percent(one.specificity)} specificity" for one in next(iter(curves.values())).on_curve
    ]
    header += ["Above every healthy control"] * any(one.healthy for one in curves.values())
    rows = [
        [
            context.cell(name),
            *(_read(point, one.n_cases) for point in [*one.on_curve, one.healthy][: len(header)]),
        ]
        for name, one in curves.items()
    ]
    return TextTable(["Model", *header], rows)


def _read(point: CurvePoint | None, n_cases: int) -> Cell:
    if point is None:
        return Cell(UNDEFINED)
    return Cell(
        percent(point.sensitivity), f"{point.n_detected} of {n_cases}; {counted(point.n_controls, 'control')}"
    )
