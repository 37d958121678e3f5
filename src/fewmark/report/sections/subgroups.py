"""Each model within groups of samples."""

from fewmark.evaluation.results.cohort import SubgroupTable
from fewmark.outcomes.binary.results import Subgroup, SubgroupScore
from fewmark.report import charts
from fewmark.report.context import Context
from fewmark.report.parts import Cell, Panel, TextTable, View
from fewmark.report.wording import counted, decimal, percent, shortened

_MEASURES = {
    "sensitivity": charts.Measure("Sensitivity", percent),
    "specificity": charts.Measure("Specificity", percent),
    "auc": charts.Measure("AUC", reference=0.5),
    "auc_against_all_controls": charts.Measure("AUC against all controls", reference=0.5),
}


def panels(context: Context) -> list[Panel]:
    return [
        Panel(
            f"subgroups/{table.column}",
            f"By {table.column}",
            "Intervals are 95%, and a group is drawn only where it has the cases or controls "
            "that the measure needs.",
            [*_forests(context, table), View(_counts(context, table), "table", "Table", _rest(table))],
            is_wide=True,
        )
        for table in context.evaluation.subgroups
    ]


def _rest(table: SubgroupTable) -> str:
    return f"Not shown: {counted(table.n_groups_left_out, 'smaller group')}." * (table.n_groups_left_out > 0)


def _is_defined(score: SubgroupScore, field: str) -> bool:
    estimate = getattr(score, field)
    return estimate is not None and estimate.value is not None


def _forests(context: Context, table: SubgroupTable) -> list[View]:
    views = []
    for field, measure in _MEASURES.items():
        groups = [
            one for one in table.groups if any(_is_defined(score, field) for score in one.models.values())
        ]
        if not groups:
            continue
        labels = [f"{shortened(one.level)} ({_behind(one, field)})" for one in groups]
        series = [
            charts.Series(
                context.title(name), context.pen(name), [getattr(one.models[name], field) for one in groups]
            )
            for name in context.evaluation.models
        ]
        figure = charts.forest(
            charts.Rows(table.column, [one.level for one in groups], labels), series, measure
        )
        views.append(View(figure, field, measure.title, _rest(table)))
    return views


def _behind(group: Subgroup, field: str) -> str:
    cases, controls = counted(group.n_cases, "case"), counted(group.n_samples - group.n_cases, "control")
    return {"specificity": controls, "auc": f"{cases}, {controls}"}.get(field, cases)


def _counts(context: Context, table: SubgroupTable) -> TextTable:
    rows: list[list[Cell | str]] = [
        [
            Cell(shortened(group.level), full=group.level),
            context.cell(name),
            f"{group.n_cases:,}",
            f"{group.n_samples - group.n_cases:,}",
            Cell.of(score.sensitivity, percent),
            Cell.of(score.specificity, percent),
            Cell.of(score.auc, decimal),
        ]
        for group in table.groups
        for name, score in group.models.items()
    ]
    return TextTable(
        [table.column, "Model", "Cases", "Controls", "Sensitivity", "Specificity", "AUC"], rows, 2
    )
