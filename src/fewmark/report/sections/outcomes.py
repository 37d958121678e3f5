"""The panels for several classes, a number and survival. Each is drawn where the results have its part."""

from fewmark.evaluation.results.assessment import Assessment, Group
from fewmark.metrics.estimate import Estimate
from fewmark.models.catalogue import CLINICAL, record_of
from fewmark.outcomes.measures import Agreement, Details, Metric
from fewmark.report import charts, drawing, wording
from fewmark.report.outcome_words import stage_titles
from fewmark.report.palette import Pen
from fewmark.report.parts import Cell, Figure, Numbers, Panel, TextTable, View, filled

_CLASSES_IN_HALF_A_PAGE = 10
_GROUP_PENS = {"low": Pen("control"), "middle": Pen("muted", "dash"), "high": Pen("case")}
_AGREEMENT_GUIDES = {
    "classes": "Probabilities of all the classes, in bins, against how often they came true.",
    "number": "Each dot is a sample that the model was not trained on.",
    "survival": "Mean predicted risks, in bins, against the Kaplan-Meier risk of the same samples.",
}


def title_of(model: str) -> str:
    return "Clinical variables alone" if model == CLINICAL else record_of(model).title


def _ratio(value: float | None) -> str:
    return wording.general(value, digits=3)


def style_of(measure: Metric) -> wording.Style:
    if measure.key == "hazard_ratio":
        return _ratio
    return wording.general if measure.key == "mae" else wording.decimal


def performance_panels(found: Assessment) -> list[Panel]:
    return filled([_headline(found), _differences(found), _every_measure(found), *_details(found)])


def group_panels(found: Assessment, *, left_out: bool) -> list[Panel]:
    titles = (
        {"left_out": "Left out"} if left_out else {str(key): one for key, one in stage_titles(found).items()}
    )
    guide = (
        "Each is predicted by models trained on all the others."
        if left_out
        else "The same predictions, split up."
    )
    panels = []
    for number, column in enumerate(dict.fromkeys(group.column for group in found.groups)):
        views = [
            View(_by_group(found, groups), stage, title)
            for stage, title in titles.items()
            if (groups := [one for one in found.groups if (one.column, one.stage) == (column, stage)])
        ]
        key = "left_out" if left_out else f"subgroup_{number}"
        panels.append(Panel(key, f"{found.measures[0].title} by {column}", guide, views, is_wide=True))
    return filled(panels)


def _axis(found: Assessment) -> charts.Measure:
    return charts.Measure(found.measures[0].title, reference=found.measures[0].chance)


def _headline(found: Assessment) -> Panel:
    measure = found.measures[0]
    titles = [title_of(name) for name in found.models]
    series = [
        charts.Series(
            stage_titles(found)[stage],
            Pen.numbered(number),
            [model.stages[stage].estimates[measure.key] for model in found.models.values()],
        )
        for number, stage in enumerate(found.lead.stages)
    ]
    figure = charts.forest(charts.Rows("model", titles, titles), series, _axis(found), with_text=True)
    return Panel(
        "models", f"{measure.title} of each model", "Lines are 95% intervals.", [View(figure)], is_wide=True
    )


def _differences(found: Assessment) -> Panel:
    rows: list[list[Cell | str]] = []
    for name in found.models:
        for stage in found.lead.stages:
            if gain := found.difference(found.lead.name, name, stage):
                cell = Cell.of(gain.estimate, wording.signed)
                rows.append([title_of(name), stage_titles(found)[stage], cell, wording.p_value(gain.p_value)])
    table = TextTable(["Against", "Samples", "Difference", "p"], rows, 2)
    guide = (
        f"{found.measures[0].title} of {title_of(found.lead.name)} minus that of each other model, paired."
    )
    return Panel("differences", "Paired differences", guide, [View(table)] if rows else [], is_wide=True)


def _every_measure(found: Assessment) -> Panel:
    views = []
    for stage in reversed(found.lead.stages):
        judged = [model.stages[stage] for model in found.models.values()]
        rows: list[list[Cell | str]] = [
            [measure.title, *(Cell.of(one.estimates[measure.key], style_of(measure)) for one in judged)]
            for measure in found.measures
        ]
        if adjusted := [Cell.of(one.adjusted) for one in judged if one.adjusted]:
            rows.insert(1, [f"The same, adjusted for {wording.joined(found.adjust)}", *adjusted])
        table = TextTable(["Measure", *map(title_of, found.models)], rows)
        views.append(View(table, stage, stage_titles(found)[stage]))
    return Panel("measures", "Every measure", "The small figures are 95% intervals.", views, is_wide=True)


def _details(found: Assessment) -> list[Panel]:
    curves = []
    confusions = []
    agreements = []
    for name, model in found.models.items():
        for stage, figures in model.stages.items():
            key = f"{name}/{stage}"
            label = f"{title_of(name)} · {stage_titles(found)[stage].lower()}"
            details = figures.details
            if details.risk_groups:
                ratio = wording.with_interval(figures.estimates["hazard_ratio"], _ratio, prefix="95% CI ")
                note = f"Hazard ratio of high against low: {ratio}."
                curves.append(View(_kaplan_meier(details, found.outcome_columns[0]), key, label, note))
            if details.confusion:
                confusions.append(View(_confusion(details.confusion, found.class_names), key, label))
            agreements.append(View(_agreement(details.agreements, found.outcome != "number"), key, label))
    of_groups = "Kaplan-Meier curves. Each sample's group comes from a model that was not trained on it."
    return [
        Panel("risk_groups", "Survival of the risk groups", of_groups, curves),
        Panel(
            "confusion",
            "Calls for each class",
            "Rows are true classes, and each is shaded by share.",
            confusions,
            is_wide=len(found.class_names) > _CLASSES_IN_HALF_A_PAGE,
        ),
        Panel("calibration", "Predicted against observed", _AGREEMENT_GUIDES[found.outcome], agreements),
    ]


def _agreement(agreements: list[Agreement], is_binned: bool) -> Figure:
    everything = [value for one in agreements for value in (*one.predicted, *one.observed)]
    ends = [0.0, 1.0] if is_binned else [min(everything), max(everything)]
    data = [drawing.reference("Perfect", ends, ends)]
    for number, one in enumerate(agreements):
        marker = drawing.dot(Pen.numbered(number), 8 if is_binned else 5, opacity=1 if is_binned else 0.6)
        data.append(drawing.points(one.title, one.predicted, one.observed, marker))
    axis = drawing.share_axis if is_binned else drawing.axis
    layout = {"height": 440, "xaxis": axis("Predicted"), "yaxis": axis("Observed"), "showlegend": is_binned}
    rows = [
        (one.title, *pair) for one in agreements for pair in zip(one.predicted, one.observed, strict=True)
    ]
    return Figure(data, layout, Numbers(("series", "predicted", "observed"), rows))


def _confusion(counts: list[list[int]], names: list[str]) -> Figure:
    labels = [wording.shortened(name) for name in names]
    words = [[f"{count:,}" for count in row] for row in counts]
    shades = [[count / max(sum(row), 1) for count in row] for row in counts]
    grid = charts.ShadedCells(counts, words, shades, ("raised", "hue0"))
    rows = charts.Rows("class", names, labels)
    return charts.matrix(rows, charts.Rows("call", names, labels), grid, row_height=max(340 / len(names), 28))


def _kaplan_meier(details: Details, time: str) -> Figure:
    data = []
    for row, group in enumerate(details.risk_groups):
        curve = drawing.line(f"{group.name} risk", group.times, group.survival, _GROUP_PENS[group.name])
        curve["line"]["shape"] = "hv"
        counts = [f"{count:,}" for count in group.n_at_risk]
        at_risk = drawing.texts(details.risk_times, [row] * len(counts), counts, "middle center", yaxis="y2")
        data += [curve, at_risk]
    layout = {
        "height": 440,
        "xaxis": drawing.axis(
            f"{time}, with the numbers at risk", anchor="y2", tickvals=details.risk_times, showgrid=False
        ),
        "yaxis": drawing.share_axis("Without the event", domain=[0.22, 1]),
        "yaxis2": drawing.row_axis(
            [group.name for group in details.risk_groups], domain=[0, 0.17], automargin=True
        ),
    }
    rows = [
        (one.name, *step) for one in details.risk_groups for step in zip(one.times, one.survival, strict=True)
    ]
    return Figure(data, layout, Numbers(("group", "time", "survival"), rows))


def _by_group(found: Assessment, groups: list[Group]) -> Figure:
    names = [f"{group.level} ({group.n_samples:,})" for group in groups]
    unknown = Estimate.undefined("it was not run")
    series = [
        charts.Series(
            title_of(name), Pen.numbered(number), [group.models.get(name, unknown) for group in groups]
        )
        for number, name in enumerate(groups[0].models)
    ]
    return charts.forest(charts.Rows("group", names, names), series, _axis(found), with_text=True)
