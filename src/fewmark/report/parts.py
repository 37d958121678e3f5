"""What a section is made of: panels, each with one or more views of a figure or a table."""

import csv
import io
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from fewmark._files import spreadsheet_safe
from fewmark.metrics.estimate import Estimate
from fewmark.report import wording

Json = dict[str, Any]


@dataclass(frozen=True)
class Numbers:
    """What a figure or table shows, for download."""

    header: Sequence[str]
    rows: Sequence[Sequence[Any]]

    def as_tsv(self) -> str:
        text = io.StringIO()
        csv.writer(text, dialect="excel-tab").writerows(
            [spreadsheet_safe(cell) if isinstance(cell, str) else cell for cell in row]
            for row in (self.header, *self.rows)
        )
        return text.getvalue()


@dataclass(frozen=True)
class Figure:
    """Plotly's `data` and `layout` as plain values, with roles for colours."""

    data: list[Json]
    layout: Json
    numbers: Numbers
    least_width: int = 0  # under this many pixels it scrolls sideways


@dataclass(frozen=True)
class Cell:
    """`full` is what `text` is short for, and `hint` why it is undefined."""

    text: str
    detail: str = ""
    full: str = ""
    hint: str = ""
    colour: str = ""
    link: str = ""

    @classmethod
    def of(cls, estimate: Estimate, style: wording.Style = wording.decimal) -> "Cell":
        return cls(style(estimate.value), wording.interval(estimate, style), hint=estimate.reason or "")

    def __str__(self) -> str:
        return (self.full or self.text) + (f" ({self.detail})" if self.detail else "")


@dataclass(frozen=True)
class TextTable:
    header: Sequence[str]
    rows: Sequence[Sequence[Cell | str]]
    n_text_columns: int = 1  # these come first; the rest hold numbers

    @property
    def numbers(self) -> Numbers:
        return Numbers(self.header, [[str(cell) for cell in row] for row in self.rows])


@dataclass(frozen=True)
class View:
    """`key` and `label` tell it from its panel's other views."""

    body: Figure | TextTable
    key: str = ""
    label: str = ""
    note: str = ""


@dataclass(frozen=True)
class Panel:
    """`guide` is one sentence on how to read it."""

    key: str
    title: str
    guide: str
    views: Sequence[View]
    is_wide: bool = False

    def name_of(self, view: View) -> str:
        return f"{self.key}/{view.key}" if view.key else self.key


def filled(panels: Iterable[Panel | None]) -> list[Panel]:
    """Those that have something to show."""
    return [panel for panel in panels if panel and panel.views]
