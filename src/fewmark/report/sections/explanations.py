"""What each model leans on."""

from collections.abc import Callable
from itertools import islice

import numpy as np

from fewmark.evaluation.results.models import Explanation, FeatureEffect, ModelResult, Waterfall
from fewmark.metrics.estimate import significant
from fewmark.models.catalogue import record_of
from fewmark.report import charts, drawing
from fewmark.report.context import Context
from fewmark.report.drawing import Ruler, hover, in_full
from fewmark.report.parts import Figure, Json, Numbers, Panel, View, filled
from fewmark.report.wording import counted, decimal, general

MOST_ROWS = 15
MOST_DEPENDENCES = 5
MOST_DOTS = 500
_SHADED = {"colorscale": drawing.LOW_TO_HIGH, "cmin": 0, "cmax": 1, "opacity": 0.85}


def panels(context: Context) -> list[Panel]:
    models = context.evaluation.models
    explained = {
        name: one.explanation for name, one in models.items() if one.explanation and one.explanation.effects
    }
    beeswarm = Panel(
        "beeswarm",
        "How each feature moves the prediction",
        "Each dot is a sample’s contribution (SHAP value), coloured by the feature’s value; "
        "those to the right push towards case.",
        [
            View(_beeswarm(context, one), name, context.title(name), _scope(one))
            for name, one in explained.items()
        ],
        is_wide=True,
    )
    dependence = Panel(
        "dependence",
        "One feature at a time",
        "A feature’s value against what it adds to the prediction; "
        "spread at one value comes from other features, or from the folds’ different models.",
        [view for name, one in explained.items() for view in _dependences(context, name, one)],
    )
    waterfalls = Panel(
        "waterfall",
        "One sample at a time",
        "From the baseline, each feature pushes the most confident true or false positive up or "
        "down to its output.",
        [_waterfall(context, name, one, fall) for name, one in explained.items() for fall in one.waterfalls],
    )
    importance = Panel(
        "importance",
        "What each model leans on",
        "Longer bars matter more to that model; lengths cannot be compared between models.",
        _by_model(context, _importance),
    )
    stability = Panel(
        "stability",
        "Feature stability",
        "The share of folds in which a feature was among the model’s ten most important.",
        _by_model(context, _stability),
    )
    return filled([beeswarm, dependence, waterfalls, importance, stability])


def _by_model(context: Context, draw: Callable[[Context, ModelResult], Figure | None]) -> list[View]:
    drawn = {name: draw(context, model) for name, model in context.evaluation.models.items()}
    return [View(figure, name, context.title(name)) for name, figure in drawn.items() if figure]


def _scope(explanation: Explanation) -> str:
    samples = counted(len(explanation.samples[_thinning(explanation)]), "sample")
    if explanation.stage == "holdout":
        return f"{samples} of the holdout, explained by the final model."
    return f"{samples}, each explained by the model of the fold that left it out."


def _thinning(explanation: Explanation) -> slice:
    return slice(None, None, -(-len(explanation.samples) // MOST_DOTS))


def _contribution(explanation: Explanation) -> str:
    return f"Contribution ({explanation.unit})"


def _shades(values: list[float | None]) -> list[float]:
    """A gap is drawn in the middle shade, as it is filled with the median."""
    return [0.5 if shade is None else shade for shade in drawing.positions_among(values)]


def _beeswarm(context: Context, explanation: Explanation) -> Figure:
    effects, some = explanation.effects[:MOST_ROWS], _thinning(explanation)
    span = float(np.ptp([one.contributions for one in effects]))
    data, listed = [], []
    for place, effect in enumerate(effects):
        x, values = effect.contributions[some], effect.values[some]
        marker = _SHADED | {"color": _shades(values), "size": 6 if len(x) < 150 else 4.5}
        marker |= {"colorbar": drawing.low_high_bar("Feature value")} if place == 0 else {}
        y = significant(place + drawing.swarm(x, 2 * span))
        tip = hover(in_full(effect.feature), "Contribution %{x}")
        data.append(drawing.points("", x, y, marker, hovertemplate=tip))
        listed += [(effect.feature, *pair) for pair in zip(values, x, strict=True)]
    layout = {
        "height": drawing.rows_height(len(effects), 30),
        "xaxis": drawing.axis(_contribution(explanation)),
        "yaxis": drawing.row_axis([context.short(one.feature) for one in effects]),
        "shapes": [*drawing.stripes(len(effects)), drawing.rule(0)],
        "showlegend": False,
    }
    return Figure(data, layout, Numbers(("feature", "value", "contribution"), listed))


def _dependences(context: Context, model: str, explanation: Explanation) -> list[View]:
    return [
        View(
            _dependence(context, model, explanation, effect),
            f"{model}/{effect.feature}",
            f"{context.title(model)} · {context.short(effect.feature)}",
        )
        for effect in explanation.effects[:MOST_DEPENDENCES]
    ]


def _dependence(context: Context, model: str, explanation: Explanation, effect: FeatureEffect) -> Figure:
    some = _thinning(explanation)
    values, y = effect.values[some], effect.contributions[some]
    ruler, marker, columns = Ruler.of(values), drawing.dot(context.pen(model), 7), {effect.feature: values}
    partner = next((one for one in explanation.effects if one.feature == effect.interacts_with), None)
    if partner and not _is_additive(context, model):
        bar = drawing.low_high_bar(context.short(partner.feature)) | {"len": 230}
        marker = _SHADED | {"color": _shades(partner.values[some]), "size": 7, "colorbar": bar}
        columns[partner.feature] = partner.values[some]
    tip = hover(in_full(effect.feature), "Value %{customdata}", "Contribution %{y}")
    layout = {
        "height": 400,
        "xaxis": ruler.axis(context.short(effect.feature)),
        "yaxis": drawing.axis(_contribution(explanation), zeroline=True, zerolinecolor="axis"),
    }
    numbers = Numbers(("contribution", *columns), list(zip(y, *columns.values(), strict=True)))
    return Figure(
        [drawing.points("", ruler(values), y, marker, customdata=values, hovertemplate=tip)], layout, numbers
    )


def _is_additive(context: Context, model: str) -> bool:
    """Such a model has no interactions to show."""
    return record_of(model).is_linear or (
        model == "signature" and getattr(context.signature, "language", "") != "ratio"
    )


def _waterfall(context: Context, model: str, explanation: Explanation, fall: Waterfall) -> View:
    steps = [(step.feature, step.value, step.contribution) for step in fall.steps]
    labels = [context.short(step.feature) for step in fall.steps]
    if fall.n_rest:
        labels.append(counted(fall.n_rest, "other feature"))
        steps.append((labels[-1], None, fall.rest))
    trace: Json = {
        "type": "waterfall",
        "orientation": "h",
        "base": fall.base,
        "x": [push for *_, push in steps],
        "y": list(range(len(steps))),
        "hovertext": [
            f"{in_full(name)}<br>Value {general(value)}<br>Contribution {general(push)}"
            for name, value, push in steps
        ],
        "hovertemplate": hover("%{hovertext}"),
        "increasing": {"marker": {"color": "case"}},
        "decreasing": {"marker": {"color": "control"}},
        "connector": {"line": {"color": "axis", "width": 1}},
    }
    layout = {
        "height": drawing.rows_height(len(steps), 23),
        "xaxis": drawing.axis(f"Output ({explanation.unit})"),
        "yaxis": drawing.row_axis(labels),
        "shapes": [drawing.rule(fall.base), drawing.rule(fall.output)],
    }
    listed = [("baseline", None, fall.base), *steps, ("output", None, fall.output)]
    figure = Figure([trace], layout, Numbers(("step", "value", "contribution"), listed))
    who = f"Sample {context.evaluation.samples.ids[fall.sample]}. " if context.show_ids else ""
    note = (
        f"{who}From a baseline of {general(fall.base)} to an output of {general(fall.output)}; "
        f"its reported probability is {decimal(fall.probability)}."
    )
    return View(
        figure, f"{model}/{fall.kind.replace(' ', '_')}", f"{context.title(model)} · {fall.kind}", note
    )


def _ranked(context: Context, model: ModelResult, values: dict[str, float], title: str, axis: Json) -> Figure:
    leading = dict(islice(values.items(), MOST_ROWS))
    parts = {title: (context.pen(model.name).colour, [*leading.values()])}
    return charts.bars(context.feature_rows(leading), parts, axis)


def _importance(context: Context, model: ModelResult) -> Figure | None:
    if model.explanation and model.explanation.mean_abs:
        title, values = f"Mean |contribution| ({model.explanation.unit})", model.explanation.mean_abs
    elif model.importances and (kind := record_of(model.name).importance_title):
        title, values = kind, model.importances
    else:
        return None
    return _ranked(context, model, values, title, drawing.axis(title))


def _stability(context: Context, model: ModelResult) -> Figure | None:
    axis = drawing.share_axis("Share of folds", range=[0, 1.02])
    return _ranked(context, model, model.stability, "Share of folds", axis) if model.stability else None
