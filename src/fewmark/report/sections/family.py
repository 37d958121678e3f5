"""How firmly the data fix the signature: its family, the folds' signatures, and accuracy against size."""

from fewmark.evaluation.results.signature import FamilySummary, Frequency, Member, SignatureResult
from fewmark.report import charts, drawing, wording
from fewmark.report.charts import Rows
from fewmark.report.context import Context
from fewmark.report.drawing import hover
from fewmark.report.parts import Figure, Numbers, Panel, View

MOST_ROWS = 25


def panels(context: Context, result: SignatureResult) -> list[Panel]:
    n_folds, marked = len(result.fold_signatures), "● marks the features of the final signature."
    folds = _frequencies(context, result.fold_frequencies, "Share of the folds’ signatures")
    return [
        Panel(
            "fold_frequency",
            "How often each feature was chosen",
            f"The search ran afresh in each of {n_folds} folds; "
            "a feature that it chose every time depends least on the luck of the sample.",
            [View(folds, note=marked + _rest(len(result.fold_frequencies)))],
        ),
        Panel(
            "size",
            "Accuracy against size",
            "The AUC, on each fold’s test rows, of that fold’s best signature of each size; "
            "where the curve flattens, more features add little.",
            [View(_by_size(context, result))] if result.by_size else [],
        ),
        Panel(
            "family",
            "The family of best models",
            f"{result.family.size} signatures fit the training rows about equally well; "
            "features that they share are better supported than those that they swap.",
            _family(context, result.family, marked) if result.family.size > 1 else [],
            is_wide=True,
        ),
    ]


def _rest(n_features: int) -> str:
    return f" Only the leading {MOST_ROWS} features are drawn." * (n_features > MOST_ROWS)


def _rows(context: Context, names: list[str]) -> Rows:
    chosen = context.signature.coefficients if context.signature else {}
    return Rows("feature", names, [context.short(name) + " ●" * (name in chosen) for name in names])


def _frequencies(context: Context, frequencies: list[Frequency], title: str) -> Figure:
    shown = frequencies[:MOST_ROWS]
    parts = {
        "Raises the score": ("case", [one.positive for one in shown]),
        "Lowers it": ("control", [one.negative for one in shown]),
    }
    axis = drawing.share_axis(title, range=[0, 1.02])
    return charts.bars(_rows(context, [one.feature for one in shown]), parts, axis)


def _family(context: Context, family: FamilySummary, marked: str) -> list[View]:
    note = marked + _rest(len(family.frequencies))
    rows = _rows(context, [one.feature for one in family.frequencies[:MOST_ROWS]])
    fits = [member.fit for member in family.members if member.fit is not None]
    fitted = f"Their training fits run from {wording.decimal(min(fits))} to {wording.decimal(max(fits))}, "
    lost = dict(list(family.permutation_importance.items())[:MOST_ROWS])
    title = "Training AUC lost when the feature is shuffled"
    importance = charts.bars(
        _rows(context, list(lost)), {title: ("hue0", [*lost.values()])}, drawing.axis(title)
    )
    shares = _frequencies(context, family.frequencies, "Share of the family")
    return [
        View(_members(rows, family.members), "weights", "Weights", f"{fitted}which flatters them. {note}"),
        View(shares, "frequency", "Frequency", note),
        View(importance, "importance", "Importance", note),
    ]


def _members(rows: Rows, members: list[Member]) -> Figure:
    weights = [
        [(member.weights or member.coefficients).get(name, 0) for member in members] for name in rows.names
    ]
    names = [
        f"model {place}: {one.language}, {one.data_type}, "
        f"{wording.counted(len(one.coefficients), 'feature')}, "
        f"training fit {wording.decimal(one.fit)}"
        for place, one in enumerate(members, 1)
    ]
    grid = charts.ShadedCells(
        values=weights,
        words=[[wording.general(weight) if weight else "" for weight in row] for row in weights],
        shades=[[float(weight > 0) if weight else 0.5 for weight in row] for row in weights],
        colours=("control", "raised", "case"),
    )
    columns = Rows("leading models of the family", names, [str(n + 1) for n in range(len(members))])
    return charts.matrix(rows, columns, grid, row_height=21)


def _by_size(context: Context, result: SignatureResult) -> Figure:
    pen, sizes = context.pen("signature"), [one.size for one in result.by_size]
    each = [(one.size, area) for one in result.by_size for area in one.fold_aucs]
    tip = hover("%{x} features", "AUC %{y:.3f}")
    mean = drawing.line("Mean of the folds", sizes, [one.mean for one in result.by_size], pen, 2.5)
    folds = drawing.points(
        "One fold", [x for x, _ in each], [y for _, y in each], drawing.dot(pen, 5, opacity=0.4)
    )
    chosen = len(result.features)
    label = {
        "x": chosen,
        "yref": "paper",
        "y": 0,
        "yanchor": "bottom",
        "showarrow": False,
        "bgcolor": "surface",
    }
    layout = {
        "height": max(380, drawing.rows_height(min(len(result.fold_frequencies), MOST_ROWS), 20)),
        "xaxis": drawing.axis("Features in the signature", tick0=0, dtick=1 + max(sizes) // 12),
        "yaxis": drawing.axis("Cross-validated AUC"),
        "shapes": [drawing.rule(chosen)],
        "annotations": [label | {"text": "final"}],
    }
    listed = [(one.size, one.mean, one.std) for one in result.by_size]
    data = [mean | {"mode": "lines+markers", "hovertemplate": tip}, folds | {"hovertemplate": tip}]
    return Figure(data, layout, Numbers(("features", "mean_auc", "std"), listed))
