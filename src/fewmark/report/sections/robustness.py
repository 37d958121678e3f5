"""Whether performance holds: across folds, on shuffled labels, and by feature group."""

from collections.abc import Mapping, Sequence

import numpy as np

from fewmark.evaluation.results.analyses import Ablation, AblationFold
from fewmark.metrics.estimate import significant
from fewmark.report import charts, drawing, wording
from fewmark.report.charts import Rows
from fewmark.report.context import Context
from fewmark.report.drawing import hover, plain
from fewmark.report.parts import Figure, Numbers, Panel, View
from fewmark.report.wording import decimal, shortened


def panels(context: Context) -> list[Panel]:
    evaluation = context.evaluation
    found = [_folds(context), _permutations(context)] if context.is_trained else []
    if evaluation.ablation:
        found.append(_ablation(context, evaluation.ablation))
    return found


def _folds(context: Context) -> Panel:
    models = context.evaluation.models
    by_fold = {name: (one.fold_aucs, f"SD {decimal(one.auc_std)}") for name, one in models.items()}
    views = [View(_strips(context, by_fold, "One fold"), "folds", "Folds" * bool(context.lead.repeats))]
    repeated = {
        name: (one.repeats.aucs, f"mean {decimal(one.repeats.mean)}, SD {decimal(one.repeats.std)}")
        for name, one in models.items()
        if one.repeats
    }
    if repeated:
        note = "Each dot is the whole cross-validation again, on new folds."
        views.append(View(_strips(context, repeated, "One repeat"), "repeats", "Repeats", note))
    guide = (
        "Widely scattered dots mean that the AUC depends on which samples are drawn; the bar "
        "is the cross-validated AUC."
    )
    return Panel("spread", "AUC of each fold", guide, views)


def _permutations(context: Context) -> Panel:
    nulls = {
        name: (one.permutation.null_aucs, wording.p_statement(one.permutation.p_value))
        for name, one in context.evaluation.models.items()
        if one.permutation
    }
    guide = (
        "Each dot is the whole cross-validation on shuffled labels; a real signal puts the bar beyond them."
    )
    views = [View(_strips(context, nulls, "Shuffled labels"))] if nulls else []
    return Panel("permutations", "Against shuffled labels", guide, views)


def _strips(context: Context, runs: Mapping[str, tuple[Sequence[float | None], str]], noun: str) -> Figure:
    """Each model's AUCs in several runs, with a remark, beside its cross-validated AUC."""
    overall = [context.evaluation.models[name].cv.auc.value for name in runs]
    span = float(
        np.ptp([area for aucs, _ in runs.values() for area in (*aucs, *overall) if area is not None])
    )
    data, listed = [], []
    for place, (name, (aucs, _)) in enumerate(runs.items()):
        x = [area for area in aucs if area is not None]
        marker = drawing.dot(context.pen(name), 9 if len(x) < 30 else 5, opacity=0.8)
        tip = hover(plain(context.title(name)), f"{noun}: %{{x:.3f}}")
        data.append(
            drawing.points(
                noun, x, significant(place + drawing.swarm(x, 2 * span)), marker, hovertemplate=tip
            )
        )
        listed += [(context.full_title(name), run, area, overall[place]) for run, area in enumerate(aucs, 1)]
    bar = {"symbol": "line-ns", "size": 18, "line": {"color": "text", "width": 2}}
    data.append(
        drawing.points(
            "All folds", overall, range(len(runs)), bar, hovertemplate=hover("Cross-validated AUC %{x:.3f}")
        )
    )
    layout = {
        "height": drawing.rows_height(len(runs), 40),
        "xaxis": drawing.axis("Cross-validated AUC"),
        "yaxis": drawing.row_axis(context.model_rows(runs).labels),
        "shapes": drawing.stripes(len(runs)),
        "showlegend": False,
        **charts.margin_notes(range(len(runs)), [remark for _, remark in runs.values()]),
    }
    return Figure(data, layout, Numbers(("model", "run", "auc", "cross_validated_auc"), listed))


def _ablation(context: Context, ablation: Ablation) -> Panel:
    criterion = "AUC" if ablation.criterion == "auc" else "sensitivity above every healthy control"
    guide = (
        f"Inside each fold’s training rows, the {criterion} of each subset of features over "
        f"{ablation.n_inner_folds} inner folds; ★ is the subset that the fold went on to use."
    )
    views = [
        View(_subsets(context, name, ablation, folds), name, context.title(name))
        for name, folds in ablation.folds.items()
        if folds
    ]
    return Panel("ablation", "Groups of features", guide, views, is_wide=True)


def _subsets(context: Context, model: str, ablation: Ablation, folds: list[AblationFold]) -> Figure:
    names = list(ablation.subsets)
    scores = [[fold.scores.get(name) for fold in folds] for name in names]
    words = [
        [decimal(fold.scores.get(name)) + " ★" * (fold.winner == name) for fold in folds] for name in names
    ]
    known = [score for row in scores for score in row if score is not None] or [0.0]
    lowest, span = min(known), max(known) - min(known) or 1
    shades = [[None if one is None else (one - lowest) / span for one in row] for row in scores]
    rows = Rows("subset", names, [f"{shortened(name)} ({size:,})" for name, size in ablation.subsets.items()])
    numbers = [str(fold + 1) for fold in range(len(folds))]
    columns = Rows("fold", [f"fold {number}" for number in numbers], numbers)
    return charts.matrix(
        rows, columns, charts.ShadedCells(scores, words, shades, ("raised", context.pen(model).colour))
    )
