"""Curves of performance: ROC, precision-recall, calibration, net benefit and the threshold sweep."""

from collections.abc import Sequence
from functools import partial

from fewmark.metrics.roc import RocCurve
from fewmark.outcomes.binary.results import Performance
from fewmark.report import drawing, wording
from fewmark.report.context import Context, Judged
from fewmark.report.drawing import axis, hover, plain, share_axis
from fewmark.report.palette import Pen
from fewmark.report.parts import Figure, Json, Numbers, Panel, View

HEIGHT = 420


def panels(context: Context) -> list[Panel]:
    lead = context.phrase(context.lead.name)
    return [
        Panel(
            "roc",
            "ROC curves",
            f"The nearer the top left corner the better; the band is the 95% interval of {lead}, "
            "and dots are the headline calls, made with thresholds from other samples.",
            context.by_stage(_roc),
        ),
        Panel(
            "precision_recall",
            "Precision and recall",
            "How many positive calls are right as more cases are found, at this cohort’s share of cases "
            "(dotted); AP is the average precision.",
            context.by_stage(_precision_recall),
        ),
        Panel(
            "calibration",
            "Calibration",
            "Points on the diagonal mean that probabilities can be taken at face value; "
            "larger points hold more samples, and bars are 95% intervals.",
            context.by_model_and_stage(_calibration),
        ),
        Panel(
            "decision_curve",
            "Decision curves",
            "A model is worth using at the risk thresholds where it lies above both treating all "
            "and treating none.",
            context.by_stage(_net_benefit) + _at_prevalence(context),
        ),
        Panel(
            "sweep",
            "Moving the threshold",
            "What each threshold would have given on these samples; one that is picked from this figure "
            "needs new samples to confirm it.",
            context.by_model_and_stage(_sweep),
        ),
    ]


def _curve(context: Context, model: str, x: Sequence[float], y: Sequence[float], figure: str = "") -> Json:
    width = 3 if model == context.lead.name else 1.6
    name = f"{context.title(model)}  {figure}".strip()
    return drawing.line(name, x, y, context.pen(model), width, legendgroup=plain(model))


def _with_legend(n_models: int) -> Json:
    """Above the curves, since inside it would hide those of weak models."""
    legend = {"orientation": "v", "tracegroupgap": 0, "font": {"size": 11}}
    return {"height": HEIGHT + 19 * n_models, "showlegend": True, "legend": legend}


def _listed(context: Context, model: str, *columns: Sequence[object]) -> list[tuple[object, ...]]:
    return [(context.full_title(model), *row) for row in zip(*columns, strict=True)]


def _roc(context: Context, judged: Judged) -> Figure | None:
    data = [drawing.reference("Chance", [0, 1], [0, 1])]
    listed: list[tuple[object, ...]] = []
    for name, performance in judged.items():
        if not (roc := performance.roc):
            continue
        group = {"legendgroup": plain(name), "showlegend": False}
        if name == context.lead.name:
            data.insert(0, _band(roc, context.pen(name)) | group)
        data.append(_curve(context, name, roc.fpr, roc.tpr, f"AUC {wording.with_interval(performance.auc)}"))
        point = performance.headline
        if point and point.specificity.value is not None:
            marker = drawing.dot(context.pen(name), 10, line={"color": "surface", "width": 1.5})
            tip = hover(plain(context.title(name)), "Operating point: %{x:.1%}, %{y:.1%}")
            trace = drawing.points(name, [1 - point.specificity.value], [point.sensitivity.value], marker)
            data.append(trace | group | {"hovertemplate": tip})
        listed += [(context.full_title(name), *row) for row in _operating_rows(performance)]
        for part, x, y in (
            ("curve", roc.fpr, roc.tpr),
            ("ci_lower", roc.band_fpr, roc.band_low),
            ("ci_upper", roc.band_fpr, roc.band_high),
        ):
            listed += _listed(context, name, [part] * len(x), x, y)
    layout = {
        **_with_legend(len(judged)),
        "xaxis": share_axis("1 − specificity"),
        "yaxis": share_axis("Sensitivity"),
    }
    numbers = Numbers(("model", "line", "false_positive_rate", "sensitivity"), listed)
    return Figure(data, layout, numbers) if listed else None


def _operating_rows(performance: Performance) -> list[tuple[str, float, float | None]]:
    """The headline point, which is drawn, and then each locked one."""
    points = {"operating point": performance.headline}
    points |= {f"operating point for {one.aim}": one.point for one in performance.locked}
    return [
        (name, 1 - point.specificity.value, point.sensitivity.value)
        for name, point in points.items()
        if point and point.specificity.value is not None
    ]


def _band(roc: RocCurve, pen: Pen) -> Json:
    outline = drawing.line(
        "95% interval", roc.band_fpr + roc.band_fpr[::-1], roc.band_low + roc.band_high[::-1], pen, 0
    )
    return outline | {
        "fill": "toself",
        "fillcolor": pen.colour,
        "opacity": 0.15,
        "hovertemplate": None,
        "hoverinfo": "skip",
    }


def _precision_recall(context: Context, judged: Judged) -> Figure | None:
    lead = judged[context.lead.name]
    share = lead.n_cases / max(lead.n_cases + lead.n_controls, 1)
    data, listed = [drawing.reference("Share of cases", [0, 1], [share, share])], []
    for name, performance in judged.items():
        if curve := performance.precision_recall:
            trace = _curve(context, name, curve.recall, curve.precision, f"AP {curve.average_precision:.3f}")
            data.append(trace | {"line": trace["line"] | {"shape": "hv"}})
            listed += _listed(context, name, curve.recall, curve.precision)
    layout = {
        **_with_legend(len(judged)),
        "xaxis": share_axis("Recall (sensitivity)"),
        "yaxis": share_axis("Precision (PPV)"),
    }
    return Figure(data, layout, Numbers(("model", "recall", "precision"), listed)) if listed else None


def _calibration(context: Context, model: str, performance: Performance) -> Figure | None:
    if (bins := performance.calibration) is None:
        return None
    pen, observed = context.pen(model), [one.value for one in bins.observed]
    sizes = [round(6 + 18 * (count / sum(bins.counts)) ** 0.5, 1) for count in bins.counts]
    trace = drawing.points(
        context.title(model),
        bins.predicted,
        observed,
        drawing.dot(pen, opacity=1, line={"width": 0}) | {"size": sizes},
        error_y=drawing.error_bars(bins.observed, pen.colour) | {"thickness": 1},
        customdata=bins.counts,
        hovertemplate=hover("Predicted %{x:.1%}, observed %{y:.1%}", "Samples: %{customdata}"),
    )
    layout = {
        "height": HEIGHT,
        "xaxis": share_axis("Predicted probability", range=[-0.03, 1.03]),
        "yaxis": share_axis("Observed share of cases", range=[-0.04, 1.04]),
        "showlegend": False,
    }
    listed = [
        (predicted, one.value, one.low, one.high, count)
        for predicted, one, count in zip(bins.predicted, bins.observed, bins.counts, strict=True)
    ]
    numbers = Numbers(("predicted", "observed", "ci_lower", "ci_upper", "samples"), listed)
    return Figure([drawing.reference("Perfect", [0, 1], [0, 1]), trace], layout, numbers)


def _at_prevalence(context: Context) -> list[View]:
    return [
        View(
            view.body,
            f"{view.key}/prevalence",
            f"{view.label}, at a prevalence of {wording.given_percent(share)}",
        )
        for view in context.by_stage(partial(_net_benefit, field="decision_curve_at_prevalence"))
        for share in [context.evaluation.settings["prevalence"]]
    ]


def _net_benefit(context: Context, judged: Judged, field: str = "decision_curve") -> Figure | None:
    curves = {name: curve for name, performance in judged.items() if (curve := getattr(performance, field))}
    if not curves:
        return None
    first = curves.get(context.lead.name) or next(iter(curves.values()))
    data = [_curve(context, name, curve.thresholds, curve.model) for name, curve in curves.items()]
    data.append(drawing.reference("Treat all", first.thresholds, first.treat_all, "dash", showlegend=True))
    data.append(drawing.reference("Treat none", [0, 1], [0, 0], showlegend=True))
    layout = {
        "height": HEIGHT,
        "legend": {"tracegroupgap": 0},
        "xaxis": share_axis("Risk at which one would act"),
        "yaxis": axis("Net benefit", range=[-0.15 * first.prevalence, 1.08 * first.prevalence]),
    }
    listed = [
        row
        for name, one in curves.items()
        for row in _listed(context, name, one.thresholds, one.model, one.treat_all)
    ]
    return Figure(data, layout, Numbers(("model", "threshold", "net_benefit", "treat_all"), listed))


def _sweep(context: Context, model: str, performance: Performance) -> Figure | None:
    if (sweep := performance.sweep) is None:
        return None
    rates: dict[str, tuple[Pen, Sequence[float | None]]] = {
        "Sensitivity": (Pen("case"), sweep.sensitivity),
        "Specificity": (Pen("control"), sweep.specificity),
        "PPV": (Pen("text", "dot"), sweep.ppv),
    }
    data = [drawing.line(name, sweep.thresholds, values, pen) for name, (pen, values) in rates.items()]
    title = f"Threshold on the {'probability' if context.is_trained else 'score'}"
    listed = list(zip(sweep.thresholds, sweep.sensitivity, sweep.specificity, sweep.ppv, strict=True))
    layout = {"height": 340, "xaxis": axis(title), "yaxis": share_axis("")}
    return Figure(data, layout, Numbers(("threshold", "sensitivity", "specificity", "ppv"), listed))
