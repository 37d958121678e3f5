"""The points card of the first screen, and the report's calculator."""

from dataclasses import dataclass

from fewmark.evaluation.results.signature import ClassSummary, SignatureResult
from fewmark.report.calculator import Calculator, Examples, calculator_of
from fewmark.report.context import Context
from fewmark.report.wording import unabridged
from fewmark.signature import Signature
from fewmark.signature.card_text import Card, Entry
from fewmark.signature.transforms import exactly

_TERMS = {
    "points": "whole points for up to five ranges of its value",
    "raw": "its value",
    "prev": "1 if its value is above {epsilon}, else 0",
    "log": "ln(max(x, {epsilon}) / {epsilon}), x being its value",
    "zscore": "its z-score among the training samples",
    "rank": "its training percentile, in up to {steps} steps",
    "cut": "1 if it is above its cut point, else 0",
}


@dataclass(frozen=True)
class Line:
    """One feature. `bar` is its weight in percent."""

    entry: Entry
    short: str
    condition: str
    weight: str
    bar: float


@dataclass(frozen=True)
class Scorecard:
    card: Card
    lines: list[Line]
    rule: str
    calculator: Calculator


def scorecard(context: Context) -> Scorecard | None:
    signature, result = context.signature, context.evaluation.signature_result
    if signature is None or result is None:
        return None
    card = signature.card()
    heaviest = max(abs(entry.weight) for entry in card.entries)
    lines = [
        Line(
            entry=entry,
            short=unabridged(context.short(entry.feature), entry.feature),
            condition=entry.steps[-1].condition if signature.data_type in ("prev", "cut") else "",
            weight=entry.side or f"{entry.weight:+d}".replace("-", "−"),
            bar=round(100 * abs(entry.weight) / heaviest, 1),
        )
        for entry in card.entries
    ]
    return Scorecard(card, lines, _rule(signature), calculator_of(signature, _medians(result)))


def term(signature: Signature) -> str:
    """What the data type makes of a feature."""
    steps = max(len(entry.steps) for entry in signature.card().entries)
    return _TERMS[signature.data_type].format(epsilon=exactly(signature.epsilon), steps=steps)


def _rule(signature: Signature) -> str:
    if signature.data_type == "points":
        return "A feature gives up to the points shown, by the range that its value is in."
    is_ratio = signature.language == "ratio"
    if signature.data_type in ("prev", "cut"):
        return f"A feature above the value shown gives {'1 point' if is_ratio else 'its weight as points'}."
    return f"A feature’s points are {'' if is_ratio else 'its weight × '}{term(signature)}."


def _medians(result: SignatureResult) -> Examples:
    return {
        "Median case": {one.feature: _median(one.cases) for one in result.features},
        "Median control": {one.feature: _median(one.controls) for one in result.features},
    }


def _median(summary: ClassSummary | None) -> float | None:
    return summary.quantiles[2] if summary else None
