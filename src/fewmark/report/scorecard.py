"""The points card, and what the page's calculator needs to work it out."""

from dataclasses import asdict, dataclass

from fewmark.evaluation.results.signature import ClassSummary, SignatureResult
from fewmark.report.context import Context
from fewmark.report.parts import Json
from fewmark.signature import Signature
from fewmark.signature.card import Card, Entry

POINTS = {
    "raw": "its value",
    "prev": "1 if it is present, else 0",
    "log": "the logarithm of its value",
    "zscore": "its standardised value",
    "rank": "its percentile among the training samples",
    "cut": "1 if it is above its cut point, else 0",
}


@dataclass(frozen=True)
class Line:
    """One feature. `place` is its position in the calculator's terms, and `bar` its weight in percent."""

    entry: Entry
    short: str
    weight: str
    bar: float
    place: int


@dataclass(frozen=True)
class Scorecard:
    card: Card
    lines: list[Line]
    rule: str
    unit: str
    formula: str
    calculator: Json

    @property
    def has_steps(self) -> bool:
        return len(self.card.entries[0].steps) > 1


def scorecard(context: Context) -> Scorecard | None:
    signature, result = context.signature, context.evaluation.signature_result
    if signature is None or result is None:
        return None
    card, places = signature.card(), list(signature.coefficients)
    heaviest = max(abs(entry.coefficient) for entry in card.entries)
    lines = [
        Line(
            entry=entry,
            short=context.short(entry.feature),
            weight=entry.side or f"{entry.coefficient:+d}".replace("-", "−"),
            bar=round(100 * abs(entry.coefficient) / heaviest, 1),
            place=places.index(entry.feature),
        )
        for entry in card.entries
    ]
    weighted = "" if signature.language == "ratio" else "its weight × "
    rule = f"A feature’s points are {weighted}{POINTS[signature.data_type]}."
    return Scorecard(card, lines, rule, _unit(signature), signature.formula(), _calculator(signature, result))


def _unit(signature: Signature) -> str:
    if signature.scale == "other":
        return "Type each value in the units of the training table."
    return "Type each value as a fraction of the whole sample (0.012 for 1.2%), and 0 for an absent feature."


def _calculator(signature: Signature, result: SignatureResult) -> Json:
    """The terms keep the signature's order, because the order of a sum decides its last digit."""
    features = {one.feature: one for one in result.features}
    terms = [
        {
            "coefficient": coefficient,
            "transform": {"kind": type(transform).__name__, **asdict(transform)},
            "fill": signature.profiles[name].fill if signature.profiles else None,
            "case": _median(features[name].cases),
            "control": _median(features[name].controls),
        }
        for name, coefficient in signature.coefficients.items()
        for transform in [signature.transform_of(name)]
    ]
    return {
        "terms": terms,
        "isRatio": signature.language == "ratio",
        "areFractions": signature.scale != "other",
        "epsilon": signature.epsilon,
        "threshold": signature.threshold,
        "interval": signature.interval,
        "classNames": signature.class_names,
        "calibration": asdict(signature.calibration) if signature.calibration else None,
    }


def _median(summary: ClassSummary | None) -> float | None:
    return summary.quantiles[2] if summary else None
