"""The models side by side."""

from fewmark.cohort.plan import Stage
from fewmark.models.catalogue import COMBINED, COVARIATES
from fewmark.outcomes.binary.results import Performance
from fewmark.report import charts, wording
from fewmark.report.charts import Rows
from fewmark.report.context import Context, Judged
from fewmark.report.palette import Pen
from fewmark.report.parts import Cell, Panel, TextTable, View, filled
from fewmark.report.sections import curves, operating, robustness
from fewmark.report.wording import UNDEFINED, decimal, signed

MOST_PAIRS = 15
STAGE_SYMBOLS = {"holdout": "circle", "cv": "diamond-open"}


def panels(context: Context) -> list[Panel]:
    differences = Panel(
        "differences",
        "Paired differences",
        "The first model’s AUC minus the second’s on the same samples; "
        "an interval that crosses 0 shows neither a difference nor that the two are equal.",
        [view for stage in context.stages if (view := _differences(context, stage))],
        is_wide=True,
    )
    models = Panel(
        "models",
        "Every model",
        "A lower Brier score is better, and a calibration slope under 1 means overconfidence; "
        "small figures are 95% intervals.",
        context.by_stage(_models),
        is_wide=True,
    )
    shown = [auc_panel(context), models, differences, *curves.panels(context), *operating.panels(context)]
    return filled([*shown, *robustness.panels(context)])


def auc_panel(context: Context) -> Panel:
    stages = sorted(context.stages)
    series = [
        context.model_series(
            context.stage_title(stage),
            STAGE_SYMBOLS[stage],
            {name: one.auc for name, one in context.judged(stage).items()},
        )
        for stage in stages
    ]
    figure = charts.forest(context.model_rows(context.evaluation.models), series, charts.AUC, with_text=True)
    if len(stages) == 1:
        guide = (
            "The chance that a case outscores a control, with its 95% interval: 0.5 is "
            "chance and 1 is perfect."
        )
        return Panel("auc", "AUC of each model", guide, [View(figure)], is_wide=True)
    guide = (
        "A holdout AUC far below the other suggests that the model will not carry over; lines "
        "are 95% intervals."
    )
    return Panel("auc", f"{context.stage_title('cv')} against holdout", guide, [View(figure)], is_wide=True)


def _models(context: Context, judged: Judged) -> TextTable:
    header = [
        "Model",
        "AUC",
        "Average precision",
        "Brier score",
        "Calibration slope",
        "Calibration intercept",
    ]
    rows: list[list[Cell | str]] = [[context.cell(name), *_measures(one)] for name, one in judged.items()]
    if context.evaluation.adjust:
        header.insert(2, "Adjusted AUC")
        for row, one in zip(rows, judged.values(), strict=True):
            row.insert(2, Cell.of(one.adjusted_auc) if one.adjusted_auc else UNDEFINED)
    if context.evaluation.kind == "features":
        header.append("Features")
        for row, name in zip(rows, judged, strict=True):
            n_features = context.evaluation.models[name].n_features
            row.append(UNDEFINED if n_features is None else f"{n_features:,}")
    for state, reasons in (("failed", context.evaluation.failed), ("skipped", context.evaluation.skipped)):
        for name, reason in reasons.items():
            rows.append([context.title(name), Cell(state, hint=reason), *[UNDEFINED] * (len(header) - 2)])
    return TextTable(header, rows)


def _measures(performance: Performance) -> list[Cell]:
    curve, bins = performance.precision_recall, performance.calibration
    ranking = [Cell.of(performance.auc), Cell(decimal(curve.average_precision if curve else None))]
    if bins is None:
        return [*ranking, *[Cell(UNDEFINED, hint=performance.undefined.get("calibration", ""))] * 3]
    fitted = [Cell.of(estimate, lambda value: decimal(value, 2)) for estimate in (bins.slope, bins.intercept)]
    return [*ranking, Cell(decimal(bins.brier)), *fitted]


def _pairs(context: Context, stage: Stage) -> list[tuple[str, str]]:
    """The lead's pairs first, and among many only those, with what the signature adds to the covariates."""
    lead, evaluation = context.lead.name, context.evaluation
    pairs = [(pair.first, pair.second) for pair in evaluation.comparisons if pair.stage == stage]
    own = [(lead, other) for other in evaluation.models if pairs and other != lead]
    rest = [pair for pair in pairs if lead not in pair]
    return own + (
        rest if len(pairs) < MOST_PAIRS else [pair for pair in rest if pair == (COMBINED, COVARIATES)]
    )


def _differences(context: Context, stage: Stage) -> View | None:
    found = {
        pair: one for pair in _pairs(context, stage) if (one := context.evaluation.difference(*pair, stage))
    }
    if not found:
        return None
    names, labels = (
        [" − ".join(map(title, pair)) for pair in found] for title in (context.full_title, context.title)
    )
    colours = [context.pen(first).colour for first, _ in found]
    tests = ["" if one.p_value is None else wording.p_statement(one.p_value) for one in found.values()]
    series = charts.Series(
        "Difference", Pen("muted"), [one.estimate for one in found.values()], colours, tests
    )
    figure = charts.forest(
        Rows("pair", names, labels), [series], charts.Measure("Difference in AUC", signed, 0), with_text=True
    )
    note = (
        f"Test: {wording.joined(dict.fromkeys(one.method for one in found.values()))}, not corrected for "
        "the number of pairs."
    )
    return View(figure, stage, context.stage_title(stage), note)
