"""A signature in words: its formula and its points card."""

from dataclasses import dataclass
from html import escape
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from fewmark.signature.transforms import Cut, Rank, exactly

if TYPE_CHECKING:
    from fewmark.signature.model import Signature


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


def formula(signature: "Signature") -> str:
    terms = [
        (coefficient, signature.transform_of(name).term(name if name.isidentifier() else f"`{name}`"))
        for name, coefficient in sorted(signature.coefficients.items(), key=_heaviest_first)
    ]
    if signature.language == "ratio":
        above = " + ".join(term for coefficient, term in terms if coefficient > 0) or "0"
        below = [term for coefficient, term in terms if coefficient < 0]
        return f"({above}) / ({' + '.join([*below, exactly(signature.epsilon)])})"
    signed = [f"{'+' if c > 0 else '-'} {'' if abs(c) == 1 else f'{abs(c)} * '}{term}" for c, term in terms]
    return " ".join(signed).removeprefix("+ ")


def summary(signature: "Signature") -> str:
    """The formula, what is needed to work it out, and the threshold."""
    lines = [f"score = {formula(signature)}"]
    if signature.scale != "other":
        lines.append("Each value is a fraction of the whole sample.")
    if signature.data_type == "rank":
        lines.append("rank() is the training percentile, as listed on the points card.")
    return "\n".join([*lines, _decision(signature)]).strip()


def points_card(signature: "Signature") -> Card:
    is_ratio = signature.language == "ratio"
    unit = (
        "in the units of the training table" if signature.scale == "other" else "as a fraction of the sample"
    )
    return Card(
        measure=f"Measure each feature {unit}; x is its value.",
        entries=tuple(
            _entry(signature, *item) for item in sorted(signature.coefficients.items(), key=_heaviest_first)
        ),
        total=(
            f"The score is numerator points / (denominator points + {exactly(signature.epsilon)})."
            if is_ratio
            else "The score is the sum of the points."
        ),
        decision=_decision(signature),
        probabilities=_probabilities(signature),
        caveat=_caveat(signature),
    )


def _heaviest_first(item: tuple[str, int]) -> tuple[bool, int]:
    return item[1] < 0, -abs(item[1])


def _entry(signature: "Signature", name: str, coefficient: int) -> Entry:
    side = "" if signature.language != "ratio" else "numerator" if coefficient > 0 else "denominator"
    profile = signature.profiles.get(name)
    steps = _steps(signature, name, 1 if side else coefficient)
    return Entry(name, coefficient, side, steps, f"{profile.fill:.8g}" if profile else None)


def _steps(signature: "Signature", name: str, weight: int) -> tuple[Step, ...]:
    transform = signature.transform_of(name)
    if isinstance(transform, Cut):
        transform = Rank((transform.point,), (0, 1))
    if not isinstance(transform, Rank):
        return (Step("any x", f"{'' if weight == 1 else f'{weight} * '}{transform.term('x')}"),)
    edges = [exactly(edge) for edge in transform.edges]
    conditions = [
        f"x ≤ {edges[0]}",
        *(f"{low} < x ≤ {high}" for low, high in pairwise(edges)),
        f"x > {edges[-1]}",
    ]
    return tuple(
        Step(text, str(weight * p)) for text, p in zip(conditions, transform.percentiles, strict=True)
    )


def _decision(signature: "Signature") -> str:
    if signature.threshold is None:
        return ""
    control, case = (
        word if name.casefold() == word else f"{word} ({name})"
        for word, name in zip(("control", "case"), signature.class_names, strict=True)
    )
    # Scores far from 0 for their spread, and ratios, which differ by ε, need more digits to keep the calls.
    scale = signature.calibration.scale if signature.calibration else None
    is_fine = signature.language == "ratio" or (scale and abs(scale.center) > 100 * scale.spread)
    digits = 15 if is_fine else 8
    rule = f"Call a {case} when the score is ≥ {signature.threshold:.{digits}g}, else a {control}."
    if signature.interval:
        return (
            f"{rule} Undecided from {signature.interval[0]:.{digits}g} to {signature.interval[1]:.{digits}g}."
        )
    return rule


def _probabilities(signature: "Signature") -> tuple[tuple[float, float], ...]:
    """Round scores across the training range, with their probabilities."""
    if signature.calibration is None:
        return ()
    scale = signature.calibration.scale
    scores = scale.center + scale.spread * np.linspace(-2, 2, 9)
    digits = 1 - int(np.floor(np.log10(scale.spread)))
    scores = np.unique(np.round(scores, 0 if _counts_points(signature) else digits)) + 0.0
    lowest, highest = _attainable(signature)
    scores = scores[(lowest <= scores) & (scores <= highest)]
    return tuple(zip(scores.tolist(), signature.probability_of(scores).tolist(), strict=True))


def _counts_points(signature: "Signature") -> bool:
    return signature.language != "ratio" and signature.data_type in ("prev", "cut", "rank")


def _attainable(signature: "Signature") -> tuple[float, float]:
    """Bounds on the scores that values within the training ranges can give."""
    if signature.language == "ratio" or not signature.profiles:
        return (0 if signature.language == "ratio" else -np.inf), np.inf
    ends = [
        weight * signature.transform_of(name)(np.array([profile.lowest, profile.highest]))
        for name, weight in signature.coefficients.items()
        for profile in [signature.profiles[name]]
    ]
    return float(np.min(ends, axis=1).sum()), float(np.max(ends, axis=1).sum())


def _caveat(signature: "Signature") -> str:
    if signature.calibration is None:
        return ""
    if signature.calibration.validated:
        return "Probabilities hold at the share of cases in the training rows."
    return "These probabilities were not calibrated on unseen rows; use them only to order samples."


def _heading(entry: Entry) -> str:
    notes = [entry.side, f"if missing, x = {entry.if_missing}" if entry.if_missing else ""]
    return f"{entry.feature} ({'; '.join(filter(None, notes))})" if any(notes) else entry.feature


def _html_table(header: tuple[str, str], rows: list[tuple[str, str]]) -> str:
    cells = "".join(
        f'<tr><td>{escape(left)}</td><td style="text-align:left">{escape(right)}</td></tr>'
        for left, right in rows
    )
    return f"<table><tr><th>{header[0]}</th><th>{header[1]}</th></tr>{cells}</table>" if rows else ""
