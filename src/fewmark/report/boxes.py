"""Box plots of each feature in two sets of samples."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fewmark.metrics.estimate import significant
from fewmark.report import drawing, wording
from fewmark.report.charts import Rows
from fewmark.report.drawing import Ruler, hover, in_full, plain
from fewmark.report.palette import Pen
from fewmark.report.parts import Figure, Json, Numbers

_OWN_SCALES = drawing.axis("Each on its own scale", range=[-0.3, 1.4], showticklabels=False, showgrid=False)


class BoxSeries(NamedTuple):
    title: str
    colour: str
    quantiles: Sequence[list[float] | None]  # five for each row


def boxes(
    rows: Rows, series: Sequence[BoxSeries], noun: str, quantile_names: Sequence[str], *, are_fractions: bool
) -> Figure:
    """Fractions share an axis. Other features may be in any units, so each fills its row."""
    pooled = [[q for one in series for q in one.quantiles[row] or ()] or [0.0] for row in range(len(rows))]
    ruler = Ruler.of([value for values in pooled for value in values])
    data, listed = [], []
    for one, offset in zip(series, (-0.19, 0.19), strict=True):
        known = {row: box for row, box in enumerate(one.quantiles) if box}
        placed = [ruler(box) if are_fractions else _within(pooled[row], box) for row, box in known.items()]
        words = [f"{in_full(rows.names[row])}<br>{_spread(box)}" for row, box in known.items()]
        data += _traces(one.title, one.colour, [row + offset for row in known], placed, words)
        listed += [(rows.names[row], one.title, *box) for row, box in known.items()]
    layout = {
        "height": drawing.rows_height(len(rows), 26),
        "xaxis": ruler.axis("Fraction of the sample") if are_fractions else _OWN_SCALES,
        "yaxis": drawing.row_axis(rows.labels),
        "shapes": drawing.stripes(len(rows)),
    }
    numbers = Numbers(("feature", noun, *quantile_names), listed)
    return Figure(data if are_fractions else data + _ends(pooled), layout, numbers)


def _within(row: list[float], quantiles: list[float]) -> list[float]:
    ruler = Ruler.of(row)
    return significant((np.array(ruler(quantiles)) - min(ruler(row))) / (np.ptp(ruler(row)) or 1))


def _ends(pooled: list[list[float]]) -> list[Json]:
    lowest = [wording.general(min(row), 3) for row in pooled]
    highest = [wording.general(max(row), 3) + " (log)" * bool(Ruler.of(row).decades) for row in pooled]
    return [
        drawing.texts([x] * len(pooled), range(len(pooled)), words, side)
        for x, words, side in ((-0.02, lowest, "middle left"), (1.02, highest, "middle right"))
    ]


def _spread(quantiles: list[float]) -> str:
    _, lower, median, upper, _ = map(wording.general, quantiles)
    return f"Median {median}, quartiles {lower} and {upper}"


def _traces(
    title: str, colour: str, y: list[float], boxes: list[list[float]], words: list[str]
) -> list[Json]:
    group = {"legendgroup": colour}

    def spans(start: int, end: int, width: float) -> Json:
        x = [value for box in boxes for value in (box[start], box[end], None)]
        trace = drawing.line(title, x, [v for one in y for v in (one, one, None)], Pen(colour), width)
        return trace | group | {"hovertemplate": None, "hoverinfo": "skip", "showlegend": width > 1}

    marker = {"symbol": "line-ns", "size": 6, "line": {"color": "text", "width": 2}}
    medians = drawing.points(title, [box[2] for box in boxes], y, marker, showlegend=False, text=words)
    return [
        spans(0, 4, 1),
        spans(1, 3, 7),
        medians | group | {"hovertemplate": hover(plain(title), "%{text}")},
    ]
