"""A signature in words: its formula and its points card."""

from dataclasses import dataclass
from html import escape
from itertools import pairwise

import numpy as np

from fewmark.cohort.scale import Scale
from fewmark.signature.calibration import Calibration
from fewmark.signature.formula import Formula, times
from fewmark.signature.rule import DecisionRule
from fewmark.signature.transforms import Cut, Rank, exactly

_CAVEATS = {
    True: "Probabilities hold at the share of cases in the training rows.",
    False: "These probabilities were not calibrated on unseen rows; use them only to order samples.",
}


@dataclass(frozen=True)
class Step:
    """The points that a feature gives when its value is as `condition` says."""

    condition: str
    points: str


@dataclass(frozen=True)
class Entry:
    """One feature. `side` is "numerator" or "denominator" in a ratio, and empty otherwise."""

    feature: str
    coefficient: int
    side: str
    steps: tuple[Step, ...]
    if_missing: str | None
    limits: tuple[float, float] | None = None  # a value beyond these gives no call


@dataclass(frozen=True)
class Card:
    measure: str
    entries: tuple[Entry, ...]
    total: str
    decision: str
    probabilities: tuple[tuple[float, float], ...]  # score, probability
    caveat: str

    def __str__(self) -> str:
        lines = [self.measure]
        for entry in self.entries:
            lines += ["", _heading(entry), *(f"    {step.condition}: {step.points}" for step in entry.steps)]
        lines += ["", self.total, self.decision]
        lines += [f"    score {score:g}: probability {chance:.2f}" for score, chance in self.probabilities]
        return "\n".join([*lines, self.caveat]).strip()

    def to_html(self) -> str:
        features = [
            (_heading(e), "; ".join(f"{s.condition}: {s.points}" for s in e.steps)) for e in self.entries
        ]
        chances = [(f"{score:g}", f"{chance:.2f}") for score, chance in self.probabilities]
        return (
            f"<p>{escape(self.measure)}</p>{_html_table(('Feature', 'Points'), features)}"
            f"<p>{escape(self.total)} {escape(self.decision)}</p>"
            f"{_html_table(('Score', 'Probability'), chances)}<p>{escape(self.caveat)}</p>"
        )

    _repr_html_ = to_html


def summary(formula: Formula, rule: DecisionRule, scale: Scale, calibration: Calibration | None) -> str:
    """The formula, what is needed to work it out, and the threshold."""
    lines = [f"score = {formula.formula()}"]
    if scale.is_abundance:
        lines.append("Each value is a fraction of the whole sample.")
    if formula.data_type == "rank":
        lines.append("rank() is the training percentile, as listed on the points card.")
    return "\n".join([*lines, _decision(formula, rule, calibration)]).strip()


def points_card(formula: Formula, rule: DecisionRule, scale: Scale, calibration: Calibration | None) -> Card:
    unit = "as a fraction of the sample" if scale.is_abundance else "in the units of the training table"
    total = "The score is the sum of the points."
    if formula.language == "ratio":
        total = f"The score is numerator points / (denominator points + {exactly(formula.epsilon)})."
    return Card(
        measure=f"Measure each feature {unit}; x is its value.",
        entries=tuple(_entry(formula, scale, *item) for item in formula.heaviest_first()),
        total=total,
        decision=_decision(formula, rule, calibration),
        probabilities=_probabilities(formula, scale, calibration) if calibration else (),
        caveat=_CAVEATS[calibration.validated] if calibration else "",
    )


def _entry(formula: Formula, scale: Scale, name: str, coefficient: int) -> Entry:
    side = ""
    if formula.language == "ratio":
        side = "numerator" if coefficient > 0 else "denominator"
    profile = scale.profiles.get(name)
    steps = _steps(formula, name, 1 if side else coefficient)
    if profile is None:
        return Entry(name, coefficient, side, steps, None)
    return Entry(name, coefficient, side, steps, f"{profile.fill:.8g}", profile.limits)


def _steps(formula: Formula, name: str, weight: int) -> tuple[Step, ...]:
    transform = formula.transform_of(name)
    if isinstance(transform, Cut):
        transform = Rank((transform.point,), (0, 1))
    if not isinstance(transform, Rank):
        return (Step("any x", times(weight, transform.term("x"))),)
    edges = [exactly(edge) for edge in transform.edges]
    between = [f"{low} < x ≤ {high}" for low, high in pairwise(edges)]
    conditions = [f"x ≤ {edges[0]}", *between, f"x > {edges[-1]}"]
    return tuple(
        Step(text, str(weight * p)) for text, p in zip(conditions, transform.percentiles, strict=True)
    )


def _decision(formula: Formula, rule: DecisionRule, calibration: Calibration | None) -> str:
    if rule.threshold is None:
        return ""
    control, case = (
        word if name.casefold() == word else f"{word} ({name})"
        for word, name in zip(("control", "case"), rule.class_names, strict=True)
    )
    # Scores far from 0 for their spread, and ratios, which differ by ε, need more digits to keep the calls.
    is_far = calibration and abs(calibration.scale.center) > 100 * calibration.scale.spread
    digits = 15 if is_far or formula.language == "ratio" else 8
    words = f"Call a {case} when the score is ≥ {rule.threshold:.{digits}g}, else a {control}."
    if rule.interval:
        words += f" Undecided from {rule.interval[0]:.{digits}g} to {rule.interval[1]:.{digits}g}."
    return words


def _probabilities(
    formula: Formula, scale: Scale, calibration: Calibration
) -> tuple[tuple[float, float], ...]:
    """Round scores across the training range, with their probabilities."""
    spread = calibration.scale.spread
    scores = calibration.scale.center + spread * np.linspace(-2, 2, 9)
    counts_points = formula.language != "ratio" and formula.data_type in ("prev", "cut", "rank")
    digits = 0 if counts_points else 1 - int(np.floor(np.log10(spread)))
    scores = np.unique(np.round(scores, digits)) + 0.0
    lowest, highest = _attainable(formula, scale)
    scores = scores[(lowest <= scores) & (scores <= highest)]
    return tuple(zip(scores.tolist(), calibration(scores).tolist(), strict=True))


def _attainable(formula: Formula, scale: Scale) -> tuple[float, float]:
    """Bounds on the scores that values within the training ranges can give."""
    if formula.language == "ratio":
        return 0, np.inf
    if not scale.profiles:
        return -np.inf, np.inf
    ends = []
    for name, weight in formula.coefficients.items():
        profile = scale.profiles[name]
        ends.append(
            weight * formula.transform_of(name)(np.array([min(profile.low, profile.fill), profile.high]))
        )
    return float(np.min(ends, axis=1).sum()), float(np.max(ends, axis=1).sum())


def _heading(entry: Entry) -> str:
    notes = [entry.side, f"if missing, x = {entry.if_missing}" if entry.if_missing else ""]
    if entry.limits:
        notes.append(f"no call unless {exactly(entry.limits[0])} ≤ x ≤ {exactly(entry.limits[1])}")
    return f"{entry.feature} ({'; '.join(filter(None, notes))})" if any(notes) else entry.feature


def _html_table(header: tuple[str, str], rows: list[tuple[str, str]]) -> str:
    cells = "".join(
        f'<tr><td>{escape(left)}</td><td style="text-align:left">{escape(right)}</td></tr>'
        for left, right in rows
    )
    return f"<table><tr><th>{header[0]}</th><th>{header[1]}</th></tr>{cells}</table>" if rows else ""
