"""The points card, and what the page's calculator needs to work it out."""

from dataclasses import asdict, dataclass

from fewmark.evaluation.results.signature import ClassSummary, SignatureResult
from fewmark.report.context import Context
from fewmark.report.parts import Json
from fewmark.signature import Signature
from fewmark.signature.card_text import Card, Entry
from fewmark.signature.exports.description import describe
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
    """One feature. `place` is its position in the calculator's terms, and `bar` its weight in percent."""

    entry: Entry
    short: str
    condition: str
    weight: str
    bar: float
    place: int
    fill: str  # the value that a blank takes
    is_category: bool


@dataclass(frozen=True)
class Scorecard:
    card: Card
    lines: list[Line]
    rule: str
    unit: str
    formula: str
    calculator: Json


def scorecard(context: Context) -> Scorecard | None:
    signature, result = context.signature, context.evaluation.signature_result
    if signature is None or result is None:
        return None
    card = signature.card()
    places = [term.name for term in describe(signature).terms]
    heaviest = max(abs(entry.weight) for entry in card.entries)
    lines = [
        Line(
            entry=entry,
            short=context.short(entry.feature),
            condition=entry.steps[-1].condition if signature.data_type in ("prev", "cut") else "",
            weight=entry.side or f"{entry.weight:+d}".replace("-", "−"),
            bar=round(100 * abs(entry.weight) / heaviest, 1),
            place=places.index(entry.feature),
            fill=_fill(signature, entry.feature),
            is_category=getattr(signature.scale.clinical.get(entry.feature), "level", None) is not None,
        )
        for entry in card.entries
    ]
    return Scorecard(
        card, lines, _rule(signature), _unit(signature), signature.formula(), _calculator(signature, result)
    )


def term(signature: Signature) -> str:
    """What the data type makes of a feature."""
    steps = max(len(entry.steps) for entry in signature.card().entries)
    return _TERMS[signature.data_type].format(epsilon=exactly(signature.epsilon), steps=steps)


def _fill(signature: Signature, feature: str) -> str:
    profile = signature.scale.profiles.get(feature)
    return f"{profile.fill * (100 if signature.has_percent_cuts(feature) else 1):.8g}" if profile else ""


def _rule(signature: Signature) -> str:
    if signature.data_type == "points":
        return "A feature gives up to the points shown, by the range that its value is in."
    is_ratio = signature.language == "ratio"
    if signature.data_type in ("prev", "cut"):
        return f"A feature above the value shown gives {'1 point' if is_ratio else 'its weight as points'}."
    return f"A feature’s points are {'' if is_ratio else 'its weight × '}{term(signature)}."


def _unit(signature: Signature) -> str:
    if not signature.scale.is_abundance:
        return "Type each value in the units of the training table."
    if signature.is_in_percent:
        return "Type each value as a percentage of the sample (1.2 for 1.2%), and 0 for an absent feature."
    return "Type each value as a fraction of the whole sample (0.012 for 1.2%), and 0 for an absent feature."


def _calculator(signature: Signature, result: SignatureResult) -> Json:
    """What the exports are made from, and each class's median to start from."""
    description = asdict(describe(signature))
    features = {one.feature: one for one in result.features}
    for one in description["terms"]:
        one["case"] = _median(features[one["name"]].cases)
        one["control"] = _median(features[one["name"]].controls)
    # Values are typed, so all that serves to read a table can stay out of the page.
    description["reading"] = {key: description["reading"][key] for key in ("unit", "blank_codes")}
    description["isRatio"] = description.pop("is_ratio")  # as card.html reads it
    return description | {"inPercent": signature.is_in_percent}


def _median(summary: ClassSummary | None) -> float | None:
    return summary.quantiles[2] if summary else None
