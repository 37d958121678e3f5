"""Kinds of figure that several sections draw: intervals in rows, bars, and grids of numbers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from fewmark.metrics.estimate import Estimate
from fewmark.report import drawing, wording
from fewmark.report.drawing import hover, in_full, plain
from fewmark.report.palette import Pen
from fewmark.report.parts import Figure, Json, Numbers


@dataclass(frozen=True)
class Rows:
    """What the rows of a figure stand for, their names, and the labels that are drawn for them."""

    noun: str
    names: Sequence[str]
    labels: Sequence[str]

    def __len__(self) -> int:
        return len(self.names)


@dataclass(frozen=True)
class Series:
    """An estimate for each row."""

    name: str
    pen: Pen
    estimates: Sequence[Estimate]
    row_colours: Sequence[str] = ()  # in place of the pen's
    remarks: Sequence[str] = ()

    def remark(self, row: int) -> str:
        return self.remarks[row] if self.remarks else ""

    def reading(self, row: int, style: wording.Style) -> str:
        return ", ".join(filter(None, (wording.with_interval(self.estimates[row], style), self.remark(row))))


@dataclass(frozen=True)
class Measure:
    title: str
    style: wording.Style = wording.decimal
    reference: float | None = None

    @property
    def axis(self) -> Json:
        is_share = self.style is wording.percent
        return (drawing.share_axis if is_share else drawing.axis)(self.title)


AUC = Measure("AUC")


def forest(rows: Rows, series: Sequence[Series], measure: Measure, *, with_text: bool = False) -> Figure:
    """A point and its interval for each row and series; `with_text` prints them too."""
    step = 0.8 / len(series)
    places = [
        [round(row + step * (n + 0.5) - 0.4, 3) for row in range(len(rows))] for n in range(len(series))
    ]
    data = [
        trace for one, y in zip(series, places, strict=True) for trace in _intervals(rows, one, y, measure)
    ]
    layout: Json = {
        "height": drawing.rows_height(len(rows), max(26, 8 + (17 if with_text else 9) * len(series))),
        "xaxis": measure.axis,
        "yaxis": drawing.row_axis(rows.labels),
        "shapes": drawing.stripes(len(rows))
        + ([] if measure.reference is None else [drawing.rule(measure.reference)]),
        "showlegend": len(series) > 1,
    }
    if with_text:
        words = [one.reading(row, measure.style) for one in series for row in range(len(rows))]
        layout |= margin_notes([y for part in places for y in part], words)
    listed = [
        (
            rows.names[row],
            one.name,
            estimate.value,
            estimate.low,
            estimate.high,
            estimate.reason or one.remark(row),
        )
        for one in series
        for row, estimate in enumerate(one.estimates)
    ]
    numbers = Numbers((rows.noun, "series", measure.title, "ci_lower", "ci_upper", "note"), listed)
    return Figure(data, layout, numbers)


def _intervals(rows: Rows, series: Series, y: list[float], measure: Measure) -> list[Json]:
    """Error bars take one colour, so each colour is a trace, under one neutral legend entry."""
    colours = series.row_colours or [series.pen.colour] * len(rows)
    group = {"legendgroup": plain(series.name)}
    traces = [drawing.points(series.name, [None], [None], drawing.dot(series.pen), **group)]
    for colour in dict.fromkeys(colours):
        shown = [(row, one) for row, one in enumerate(series.estimates) if colours[row] == colour]
        trace = drawing.points(
            series.name,
            [one.value for _, one in shown],
            [y[row] for row, _ in shown],
            drawing.dot(series.pen) | {"color": colour},
            error_x=drawing.error_bars([one for _, one in shown], colour),
            text=[
                f"{in_full(rows.names[row])}<br>{plain(series.reading(row, measure.style))}"
                for row, _ in shown
            ],
            hovertemplate=hover(plain(series.name), "%{text}"),
            showlegend=False,
        )
        traces.append(trace | group)
    return traces


def margin_notes(places: Sequence[float], words: list[str]) -> Json:
    style = {
        "xref": "paper",
        "x": 1,
        "xanchor": "left",
        "xshift": 8,
        "showarrow": False,
        "font": {"size": 11},
    }
    return {
        "annotations": [
            {**style, "y": y, "text": plain(word)} for y, word in zip(places, words, strict=True)
        ],
        "margin": {"r": 20 + round(6.2 * max(map(len, words)))},
    }


def bars(rows: Rows, parts: Mapping[str, tuple[str, Sequence[float]]], axis: Json) -> Figure:
    """Stacked bars. `parts` gives each part's colour and lengths, by its name."""
    data = [
        {
            "type": "bar",
            "orientation": "h",
            "name": plain(name),
            "x": list(lengths),
            "y": list(range(len(rows))),
            "width": 0.66,
            "marker": {"color": colour, "line": {"width": 0}},
            "customdata": [in_full(row) for row in rows.names],
            "hovertemplate": hover(
                "%{customdata}", f"{plain(name)}: %{{x:{axis.get('tickformat', '.3~g')}}}"
            ),
        }
        for name, (colour, lengths) in parts.items()
    ]
    layout = {
        "height": drawing.rows_height(len(rows), 20),
        "barmode": "stack",
        "showlegend": len(parts) > 1,
        "legend": {"traceorder": "normal"},
        "xaxis": axis,
        "yaxis": drawing.row_axis(rows.labels),
    }
    listed = list(zip(rows.names, *(lengths for _, lengths in parts.values()), strict=True))
    return Figure(data, layout, Numbers((rows.noun, *parts), listed))


@dataclass(frozen=True)
class ShadedCells:
    """A number in each cell, the words drawn for it, and how strongly it is shaded (0 to 1) on `colours`."""

    values: Sequence[Sequence[float | None]]
    words: Sequence[Sequence[str]]
    shades: Sequence[Sequence[float | None]]
    colours: Sequence[str]


def matrix(rows: Rows, columns: Rows, grid: ShadedCells, *, row_height: float = 34) -> Figure:
    places = [(row, column) for row in range(len(rows)) for column in range(len(columns))]
    names = [[f"{in_full(row)}<br>{in_full(column)}" for column in columns.names] for row in rows.names]
    cells = {
        "type": "heatmap",
        "z": [list(row) for row in grid.shades],
        "zmin": 0,
        "zmax": 1,
        "colorscale": [[n / (len(grid.colours) - 1), colour] for n, colour in enumerate(grid.colours)],
        "opacity": 0.55,  # so that text reads on every shade
        "showscale": False,
        "xgap": 2,
        "ygap": 2,
        "text": names,
        "hovertemplate": hover("%{text}"),
        "hoverongaps": False,
    }
    words = drawing.texts(
        [column for _, column in places],
        [row for row, _ in places],
        [grid.words[row][column] for row, column in places],
        "middle center",
        textfont={"color": "text", "size": min(max(row_height / 3, 11), 18)},
    )
    layout = {
        "height": drawing.rows_height(len(rows), row_height),
        "xaxis": drawing.column_axis(columns.labels, columns.noun.capitalize()),
        "yaxis": drawing.row_axis(rows.labels),
    }
    listed = [(name, *values) for name, values in zip(rows.names, grid.values, strict=True)]
    width = 7 * min(max(map(len, rows.labels)), 20) + len(columns) * (
        16 + 6 * max(len(w) for r in grid.words for w in r)
    )
    return Figure([cells, words], layout, Numbers((rows.noun, *columns.names), listed), width)


def auc_matrix(rows: Rows, columns: Rows, aucs: list[list[float | None]], colour: str) -> Figure:
    """Unshaded at chance, and fully shaded at 1."""
    shades = [[None if area is None else max(2 * area - 1, 0) for area in row] for row in aucs]
    return matrix(
        rows,
        columns,
        ShadedCells(aucs, [[*map(wording.decimal, row)] for row in aucs], shades, ("raised", colour)),
    )
