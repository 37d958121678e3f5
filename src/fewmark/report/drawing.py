"""Small pieces of Plotly figures, as plain values."""

import re
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from fewmark.metrics.estimate import Estimate, Floats, significant
from fewmark.report.palette import Pen
from fewmark.report.parts import Json
from fewmark.report.wording import general

FONT = "Inter, system-ui, -apple-system, 'Segoe UI', Roboto, Helvetica, Arial, sans-serif"
_AXIS = {
    "automargin": True,
    "gridcolor": "grid",
    "linecolor": "axis",
    "zeroline": False,
    "ticks": "",
    "ticklabelstandoff": 4,
    "tickfont": {"color": "muted"},
    "title": {"standoff": 10, "font": {"size": 12, "color": "muted"}},
}
TEMPLATE = {
    "layout": {
        "paper_bgcolor": "surface",
        "plot_bgcolor": "surface",
        "font": {"family": FONT, "size": 12, "color": "text"},
        "margin": {"l": 8, "r": 16, "t": 12, "b": 8},
        "legend": {"orientation": "h", "x": 0, "y": 1.01, "yanchor": "bottom"},
        "hovermode": "closest",
        "hoverlabel": {
            "bgcolor": "raised",
            "bordercolor": "axis",
            "font": {"color": "text"},
            "align": "left",
        },
        "xaxis": _AXIS,
        "yaxis": _AXIS,
    }
}
LOW_TO_HIGH = [[0, "control"], [0.5, "axis"], [1, "case"]]


def plain(text: str) -> str:
    """Text that Plotly shows as it is: not as markup, a hover template or TeX.

    >>> plain("<b>%{x}")
    '&#60;b&#62;&#37;{x}'
    """
    return re.sub("[&<>%$]", lambda found: f"&#{ord(found[0])};", " ".join(text.splitlines()))


def in_full(name: str) -> str:
    """A name for a hover label, on as many lines as it takes."""
    return "<br>".join(map(plain, textwrap.wrap(name, 60)))


def hover(*lines: str) -> str:
    return "<br>".join(filter(None, lines)) + "<extra></extra>"


def axis(title: str, **more: Any) -> Json:
    return {"title": {"text": plain(title)}, **more}


def share_axis(title: str, **more: Any) -> Json:
    return axis(title, **{"range": [-0.02, 1.02], "tickformat": ".0%", "dtick": 0.2, **more})


def row_axis(labels: Sequence[str], **more: Any) -> Json:
    """Rows 0, 1, 2, ... from the top. Positions, unlike categories, keep equal labels apart."""
    return {**_ticked(labels), "range": [len(labels) - 0.5, -0.5], "fixedrange": True, **more}


def column_axis(labels: Sequence[str], title: str, **more: Any) -> Json:
    # Plotly would hide a label that slants over the figure's edge, so labels lie flat or stand upright.
    more = {"autotickangles": [0, -90], **more}
    return axis(title, **_ticked(labels), range=[-0.5, len(labels) - 0.5], fixedrange=True, **more)


def _ticked(labels: Sequence[str]) -> Json:
    return {
        "tickvals": list(range(len(labels))),
        "ticktext": [plain(label) for label in labels],
        "tickfont": {"color": "text"},
        "showgrid": False,
    }


def rows_height(n_rows: int, each: float = 22) -> int:
    return round(100 + each * max(n_rows, 2))


def stripes(n_rows: int) -> list[Json]:
    """Shade every other row, to lead the eye from a label to its marks."""
    band = {"type": "rect", "xref": "paper", "x0": 0, "x1": 1, "fillcolor": "raised", "opacity": 0.6}
    return [
        {**band, "y0": row - 0.5, "y1": row + 0.5, "line": {"width": 0}, "layer": "below"}
        for row in range(0, n_rows, 2)
    ]


def rule(x: float) -> Json:
    """An upright reference line."""
    style = {"color": "muted", "width": 1, "dash": "dot"}
    return {"type": "line", "x0": x, "x1": x, "yref": "paper", "y0": 0, "y1": 1, "line": style}


def line(name: str, x: Sequence[Any], y: Sequence[Any], pen: Pen, width: float = 2, **more: Any) -> Json:
    return {
        "type": "scatter",
        "mode": "lines",
        "name": plain(name),
        "x": list(x),
        "y": list(y),
        "line": {"color": pen.colour, "dash": pen.dash, "width": width},
        "hovertemplate": hover(plain(name), "%{x:.3~f}, %{y:.3~f}"),
        **more,
    }


def reference(name: str, x: Sequence[float], y: Sequence[float], dash: str = "dot", **more: Any) -> Json:
    return line(name, x, y, Pen("muted", dash), 1, **{"showlegend": False, **more})


def points(name: str, x: Sequence[Any], y: Sequence[Any], marker: Json, **more: Any) -> Json:
    return {
        "type": "scatter",
        "mode": "markers",
        "name": plain(name),
        "x": [*x],
        "y": [*y],
        "marker": marker,
        **more,
    }


def dot(pen: Pen, size: float = 8, **more: Any) -> Json:
    return {"color": pen.colour, "symbol": pen.symbol, "size": size, **more}


def texts(x: Sequence[Any], y: Sequence[Any], words: Sequence[str], position: str, **more: Any) -> Json:
    return {
        "type": "scatter",
        "mode": "text",
        "x": [*x],
        "y": [*y],
        "text": [plain(word) for word in words],
        "textposition": position,
        "textfont": {"color": "muted", "size": 11},
        "hoverinfo": "skip",
        "showlegend": False,
        "cliponaxis": False,
        **more,
    }


def error_bars(estimates: Sequence[Estimate], colour: str) -> Json:
    def reach(start: float | None, end: float | None) -> float | None:
        return None if start is None or end is None else round(end - start, 6)

    return {
        "array": [reach(one.value, one.high) for one in estimates],
        "arrayminus": [reach(one.low, one.value) for one in estimates],
        "color": colour,
        "thickness": 1.5,
        "width": 0,
    }


def low_high_bar(title: str) -> Json:
    """The key to colours that stand for `positions_among`."""
    return {
        "title": {"text": plain(title), "side": "right", "font": {"size": 11, "color": "muted"}},
        "tickvals": [0, 1],
        "ticktext": ["low", "high"],
        "tickfont": {"size": 11, "color": "muted"},
        "thickness": 8,
        "lenmode": "pixels",
        "len": 130,
        "outlinewidth": 0,
    }


def positions_among(values: Sequence[float | None]) -> list[float | None]:
    """From 0 for the lowest to 1 for the highest, so that features of any scale share one set of colours."""
    ranks = pd.Series(values, dtype=float).rank()
    spread = ranks.max() - ranks.min()
    return significant(((ranks - ranks.min()) / (spread or 1)).round(2))


def swarm(values: ArrayLike, span: float, reach: float = 0.38) -> Floats:
    """Offsets that spread neighbouring points across a row, on an axis of length `span`."""
    bins = np.round(np.asarray(values, dtype=np.float64) / (span or 1) * 90)
    # In order of value, the points of a bin would form arrowheads.
    mixed = pd.Series(bins).sample(frac=1, random_state=0)
    place = mixed.groupby(mixed).cumcount().sort_index().to_numpy()
    steps = (place + 1) // 2 * np.where(place % 2, 1, -1)
    return np.round(steps * reach / max(np.abs(steps).max(initial=0), 4), 3)


@dataclass(frozen=True)
class Ruler:
    """Where values go on an axis: as they are or, if they span decades, by logarithm with a place for 0."""

    decades: range | None = None

    @classmethod
    def of(cls, values: Sequence[float | None]) -> Self:
        known = np.array([value for value in values if value is not None])
        above = known[known > 0]
        if not len(above) or known.min() < 0 or above.max() < 20 * np.median(above):
            return cls()
        return cls(range(int(np.floor(np.log10(above.min()))), int(np.ceil(np.log10(above.max()))) + 1))

    def __call__(self, values: Sequence[float | None]) -> list[Any]:
        if self.decades is None:
            return list(values)
        numbers, zero = np.array(values, dtype=np.float64), self.decades[0] - 1
        return significant(np.log10(np.maximum(numbers, 10.0**zero)))

    def axis(self, title: str, most_ticks: int = 6) -> Json:
        if self.decades is None:
            return axis(title, nticks=most_ticks + 1)
        step = (len(self.decades) - 1) // most_ticks + 1
        ticks = [tick for tick in self.decades[::-step] if tick - self.decades[0] + 1 >= step]
        labels = [f"10<sup>{general(tick)}</sup>" for tick in ticks]
        return axis(f"{title} (log scale)", tickvals=[self.decades[0] - 1, *ticks], ticktext=["0", *labels])
