"""Each study left out in turn: the nearest thing to an external validation."""

from dataclasses import replace

from fewmark.evaluation.results.analyses import LeaveOut, Transfer
from fewmark.metrics.estimate import Estimate
from fewmark.report import charts, drawing
from fewmark.report.charts import Rows
from fewmark.report.context import Context
from fewmark.report.palette import Pen
from fewmark.report.parts import Figure, Panel, View, filled
from fewmark.report.wording import decimal, percent, shortened


def panels(context: Context) -> list[Panel]:
    study = context.evaluation.leave_out
    if study is None:
        return []
    sizes = zip(study.groups, study.n_cases, study.n_controls, strict=True)
    labels = [f"{shortened(name)} ({cases} / {controls})" for name, cases, controls in sizes]
    rows = Rows(study.column, study.groups, labels)
    means = ", ".join(f"{context.title(name)} {decimal(one.mean_auc)}" for name, one in study.models.items())
    forests = [
        View(_forest(context, study, rows, list(study.models)), "", "Every model", f"Mean AUC: {means}.")
    ]
    if context.lead.name in study.models and len(study.models) > 1:
        lead = _forest(context, study, rows, [context.lead.name])
        forests.insert(0, View(lead, context.lead.name, context.title(context.lead.name)))
    return filled(
        [
            Panel(
                "leave_out",
                f"Leaving out each {study.column}",
                "Each group (cases / controls) is predicted by models trained on all the others, and the "
                "last row pools them by a random-effects meta-analysis; lines are 95% intervals.",
                forests,
                is_wide=True,
            ),
            Panel(
                "study_rule",
                f"The rule in each {study.column}",
                f"Its threshold was set on all the other groups, {context.rule_phrase}.",
                [
                    View(_rule(rows, one), name, context.title(name))
                    for name, one in study.models.items()
                    if one.rule
                ],
                is_wide=True,
            ),
            Panel(
                "study_directions",
                f"Each feature’s direction in each {study.column}",
                "The AUC of the feature by itself, turned so that over 0.5 agrees with the final signature. "
                "These samples helped to choose the features, which flatters them.",
                [View(_directions(context, study))] if study.directions else [],
                is_wide=True,
            ),
            Panel(
                "transfer",
                f"From one {study.column} to another",
                "The AUC of a model trained on the row’s group alone and tested on the column’s; "
                "the diagonal is cross-validated.",
                [
                    View(_transfer(context, name, study, one), name, context.title(name))
                    for name, one in study.models.items()
                ],
                is_wide=True,
            ),
        ]
    )


def _forest(context: Context, study: LeaveOut, rows: Rows, models: list[str]) -> Figure:
    series = []
    for name in models:
        one = study.models[name]
        pooled = one.pooled.estimate if one.pooled else Estimate.undefined("it needs two studies with an AUC")
        series.append(charts.Series(context.title(name), context.pen(name), [*one.left_out, pooled]))
    rows = Rows(rows.noun, [*rows.names, "(pooled)"], [*rows.labels, "Pooled"])
    measure = charts.Measure("AUC on the group left out", reference=0.5)
    return charts.forest(rows, series, measure, with_text=len(models) == 1)


def _rule(rows: Rows, transfer: Transfer) -> Figure:
    series = [
        charts.Series("Sensitivity", Pen("case"), [point.sensitivity for point in transfer.rule]),
        charts.Series("Specificity", Pen("control"), [point.specificity for point in transfer.rule]),
    ]
    return charts.forest(rows, series, charts.Measure("In the group left out", percent), with_text=True)


def _directions(context: Context, study: LeaveOut) -> Figure:
    aucs = [[one.value for one in row] for row in study.directions.values()]
    cells = charts.ShadedCells(
        values=aucs,
        words=[[decimal(area, 2) for area in row] for row in aucs],
        shades=[[None if area is None else min(max(2 * area - 0.5, 0), 1) for area in row] for row in aucs],
        colours=("caution", "raised", "hue0"),
    )
    columns = Rows(study.column, study.groups, [*map(shortened, study.groups)])
    return charts.matrix(context.feature_rows(study.directions), columns, cells, row_height=24)


def _transfer(context: Context, model: str, study: LeaveOut, transfer: Transfer) -> Figure:
    aucs = [[estimate.value for estimate in row] for row in transfer.matrix]
    labels = [*map(shortened, study.groups)]
    rows, columns = (Rows(noun, study.groups, labels) for noun in ("trained on", "tested on"))
    figure = charts.auc_matrix(rows, columns, aucs, context.pen(model).colour)
    return replace(
        figure, layout=figure.layout | {"yaxis": figure.layout["yaxis"] | drawing.axis("Trained on")}
    )
