"""`Card`: a signature on one page, with one line for each feature."""

from collections.abc import Sequence
from dataclasses import dataclass
from html import escape
from itertools import zip_longest

from fewmark.signature.evidence import Evidence
from fewmark.signature.transforms import in_decimals

MOST_LINES = 60


@dataclass(frozen=True)
class Step:
    """The points that a feature gives when its value is as `condition` says, and as no later step's does."""

    condition: str
    points: str

    def __str__(self) -> str:
        return f"{self.condition}: {self.points}"


@dataclass(frozen=True)
class Entry:
    """One feature. `side` is "numerator" or "denominator" in a ratio, and empty otherwise."""

    feature: str
    weight: int
    side: str
    is_clinical: bool
    steps: tuple[Step, ...]
    if_blank: str  # the value that is taken or, on a points card, the points
    limits: tuple[float, float] | None  # a value beyond these gives no call
    evidence: Evidence | None
    cost: float | None
    class_points: tuple[int, ...] = ()  # for every step that is passed

    @property
    def title(self) -> str:
        name = " ".join(self.feature.splitlines())
        return (
            f"{name} (clinical, own units)" if self.is_clinical and self.steps[0].condition != "no" else name
        )

    @property
    def stand_ins(self) -> str:
        stand_ins = self.evidence.stand_ins if self.evidence else ()
        return ", ".join(f"{one.feature} ({one.correlation:.2f})" for one in stand_ins)


@dataclass(frozen=True)
class Card:
    unit: str
    entries: tuple[Entry, ...]
    total: str
    decision: str
    probabilities: tuple[tuple[float, float], ...]  # score, probability
    caveat: str
    cost: str
    performance: str = ""  # of the rule, on samples that it was not trained on
    lookup: tuple[tuple[str, ...], ...] = ()  # in place of the probabilities, for other outcomes
    starts: tuple[tuple[str, int], ...] = ()  # of each of several classes

    def __str__(self) -> str:
        blocks = [_aligned(self.table()), self.instructions(), _aligned(self.risks()), self.notes()]
        lines = "\n\n".join("\n".join(block) for block in blocks if block).split("\n")
        return "\n".join([*lines, *self._stand_ins(MOST_LINES - len(lines))])

    def to_html(self) -> str:
        words = [*self.notes(), *self._stand_ins(len(self.entries) + 2)]
        return (
            f"{_html_table(self.table())}<p>{escape(' '.join(self.instructions()))}</p>"
            f"{_html_table(self.risks())}<p>{'<br>'.join(map(escape, words))}</p>"
        )

    _repr_html_ = to_html

    @property
    def has_steps(self) -> bool:
        return len(self.entries[0].steps) > 1

    @property
    def evidence_key(self) -> list[str]:
        evidence = min(self.entries, key=lambda entry: entry.is_clinical).evidence
        if evidence is None:
            return []
        how = f"beyond {', '.join(evidence.beyond)}" if evidence.beyond else "even by itself"
        lines = [f"Supported: linked to the outcome {how}, at a false discovery rate of 5%."]
        if evidence.chosen is not None:
            lines.append(
                "Chosen: how often the feature was on a card made from a random part of the subjects."
            )
        return lines

    def table(self) -> list[Sequence[str]]:
        """The header, then a row for each feature. A column that no feature fills is left out."""
        entries = self.entries
        evidence = [entry.evidence for entry in entries]
        columns = [
            [f"Feature ({self.unit})", *(entry.title for entry in entries)],
            ["Side", *(entry.side for entry in entries)],
            *self._step_columns(),
            ["Evidence", *(one.verdict if one else "" for one in evidence)],
            ["Chosen", *(f"{one.chosen:.0%}" if one and one.chosen is not None else "" for one in evidence)],
            ["Cost", *("" if entry.cost is None else in_decimals(entry.cost) for entry in entries)],
            ["Cuts if blank" if self.starts else "If blank", *(entry.if_blank for entry in entries)],
            ["No call outside", *(" to ".join(map(in_decimals, entry.limits or ())) for entry in entries)],
        ]
        rows: list[Sequence[str]] = list(zip(*(column for column in columns if any(column[1:])), strict=True))
        if self.starts:
            last = ["Start", "", *(str(start) for _, start in self.starts)]
            rows.append([*last, *[""] * (len(rows[0]) - len(last))])
        return rows

    def _class_columns(self) -> list[list[str]]:
        cuts = ["  ".join(step.condition for step in entry.steps[1:]) for entry in self.entries]
        columns = [["Cuts", *cuts]]
        for place, (name, _) in enumerate(self.starts):
            points = [entry.class_points[place] for entry in self.entries]
            columns.append([name, *(f"{one:+d}" if one else "0" for one in points)])
        return columns

    def _step_columns(self) -> list[list[str]]:
        if self.starts:
            return self._class_columns()
        firsts = [entry.steps[0] for entry in self.entries]
        if not self.has_steps:
            return [["Points for a value x", *(step.points for step in firsts)]]
        lowest = ["Points", *map(str, firsts)]
        if all(step.points == "0" for step in firsts):
            lowest = ["0 points", *(step.condition for step in firsts)]
        others = zip_longest(["then"], *(map(str, entry.steps[1:]) for entry in self.entries), fillvalue="")
        return [lowest, *map(list, others)]

    def instructions(self) -> list[str]:
        total = self.total
        if self.has_steps and not self.starts:
            total = f"Each feature gives the points of the last step that its value passes. {total}"
        return [line for line in (total, self.decision, self.performance) if line]

    def risks(self) -> list[Sequence[str]]:
        if not self.probabilities:
            return list(self.lookup)
        scores = [f"{score:g}" for score, _ in self.probabilities]
        return [["Score", *scores], ["Risk", *(percent(chance) for _, chance in self.probabilities)]]

    def notes(self) -> list[str]:
        return [line for line in (self.caveat, self.cost, *self.evidence_key) if line]

    def _stand_ins(self, n_lines: int) -> list[str]:
        """As many as there is room for."""
        lines = [f"  for {entry.feature}: {entry.stand_ins}" for entry in self.entries if entry.stand_ins]
        if not lines or n_lines < 3:
            return []
        heading = "Features that could stand in, after a new fit (rank correlation)"
        if len(lines) + 2 > n_lines:
            heading += "; signature.json has the rest"
        return ["", f"{heading}:", *(" ".join(line.splitlines()) for line in lines[: n_lines - 2])]


def percent(chance: float) -> str:
    if chance < 0.005:
        return "<1%"
    return ">99%" if chance >= 0.995 else f"{chance:.0%}"


def _aligned(rows: list[Sequence[str]]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]


def _html_table(rows: list[Sequence[str]]) -> str:
    lines = []
    for number, row in enumerate(rows):
        tag = "td" if number else "th"
        cells = "".join(f'<{tag} style="text-align:left">{escape(cell)}</{tag}>' for cell in row)
        lines.append(f"<tr>{cells}</tr>")
    return f"<table>{''.join(lines)}</table>" if lines else ""
