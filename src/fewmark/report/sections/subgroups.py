"""Each model within groups of samples, at every threshold."""

from collections.abc import Iterator

from fewmark.cohort.plan import Stage
from fewmark.evaluation.results.cohort import SubgroupTable
from fewmark.metrics.estimate import Estimate
from fewmark.outcomes.binary.results import Subgroup, SubgroupPoint, SubgroupScore
from fewmark.report import charts
from fewmark.report.context import Context
from fewmark.report.parts import Cell, Figure, Panel, TextTable, View
from fewmark.report.wording import counted, decimal, percent, shortened
from fewmark.settings.targets import Target

_MEASURES = {
    "sensitivity": charts.Measure("Sensitivity", percent),
    "specificity": charts.Measure("Specificity", percent),
    "auc": charts.Measure("AUC", reference=0.5),
    "auc_against_all_controls": charts.Measure("AUC against all controls", reference=0.5),
}
_NO_THRESHOLD = Estimate.undefined("the model has no such threshold")


def panels(context: Context) -> list[Panel]:
    return [
        Panel(
            f"subgroups/{table.column}",
            f"By {table.column}",
            f"The headline threshold was set {context.rule_phrase}. Intervals are 95%, and a group is drawn "
            "only where it has the cases or controls that the measure needs.",
            [*_views(context, table, "cv"), *_views(context, table, "holdout")],
            is_wide=True,
        )
        for table in context.evaluation.subgroups
    ]


def _views(context: Context, table: SubgroupTable, stage: Stage) -> Iterator[View]:
    groups = table.groups if stage == "cv" else table.holdout_groups
    if not groups:
        return
    note = (
        f"Not shown: {counted(table.n_groups_left_out, 'smaller group')}." if table.n_groups_left_out else ""
    )
    folder = "" if stage == "cv" else "holdout/"
    where = context.stage_title(stage).lower()
    targets = [point.target for point in groups[0].models[context.lead.name].points]
    others = [target for target in targets if target and target != context.lead.target]
    shown = [(field, None) for field in _MEASURES]
    for field, target in [
        *shown,
        *((field, one) for one in others for field in ("sensitivity", "specificity")),
    ]:
        if figure := _forest(context, table.column, groups, field, target):
            key = f"{field}_at_{target.key}" if target else field
            title = f"{_MEASURES[field].title} when locked at {target}" if target else _MEASURES[field].title
            yield View(figure, folder + key, f"{title} · {where}", note)
    yield View(_counts(context, table.column, groups, others), f"{folder}table", f"Table · {where}", note)


def _point(score: SubgroupScore, target: Target | None) -> SubgroupPoint | None:
    return next((point for point in score.points if point.target == target), None)


def _estimate(score: SubgroupScore, field: str, target: Target | None) -> Estimate:
    holder = _point(score, target) if target else score
    return getattr(holder, field, None) or _NO_THRESHOLD


def _forest(
    context: Context, column: str, groups: list[Subgroup], field: str, target: Target | None
) -> Figure | None:
    groups = [
        group
        for group in groups
        if any(_estimate(score, field, target).value is not None for score in group.models.values())
    ]
    if not groups:
        return None
    labels = [f"{shortened(one.level)} ({_behind(one, field)})" for one in groups]
    series = [
        charts.Series(
            context.title(name),
            context.pen(name),
            [_estimate(one.models[name], field, target) for one in groups],
        )
        for name in context.evaluation.models
    ]
    return charts.forest(charts.Rows(column, [one.level for one in groups], labels), series, _MEASURES[field])


def _behind(group: Subgroup, field: str) -> str:
    cases = counted(group.n_cases, "case")
    controls = counted(group.n_samples - group.n_cases, "control")
    return {"specificity": controls, "auc": f"{cases}, {controls}"}.get(field, cases)


def _counts(context: Context, column: str, groups: list[Subgroup], others: list[Target]) -> TextTable:
    rows: list[list[Cell | str]] = []
    for group in groups:
        for name, score in group.models.items():
            for target in (None, *others):
                point = _point(score, target)
                rows.append(
                    [
                        Cell(shortened(group.level), full=group.level),
                        context.cell(name),
                        f"For {target}" if target else "Headline",
                        f"{point.tp:,} of {point.tp + point.fn:,}" if point else f"{group.n_cases:,}",
                        f"{point.tn:,} of {point.tn + point.fp:,}"
                        if point
                        else f"{group.n_samples - group.n_cases:,}",
                        Cell.of(_estimate(score, "sensitivity", target), percent),
                        Cell.of(_estimate(score, "specificity", target), percent),
                        "" if target else Cell.of(score.auc, decimal),
                    ]
                )
    header = [column, "Model", "Threshold", "Cases", "Controls", "Sensitivity", "Specificity", "AUC"]
    return TextTable(header, rows, 3)
