"""What a page needs to score one typed sample. It is made from the signature alone."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass

import numpy as np

from fewmark.cohort import undetected
from fewmark.cohort.formats.numbers import GAPS
from fewmark.cohort.units import SLACK
from fewmark.report.parts import Json
from fewmark.report.wording import readable_names
from fewmark.signature import Signature
from fewmark.signature.card_text import Card, Entry
from fewmark.signature.exports.description import Description, Summand, describe
from fewmark.signature.links import HazardLink

# Values to start from: a button's label, then each feature's value on the signature's scale.
Examples = Mapping[str, Mapping[str, float | None]]

_UNITS = {"counts": "count", "percentages": "%", "fractions": "fraction", "other": "table’s units"}
_GUIDES = {
    "counts": "Type each value as the training table had it, and the sample’s total; or as a share, "
    "such as 1.2%. An absent feature is 0.",
    "percentages": "Type each value as a percentage of the sample (1.2 for 1.2%), and 0 for an absent "
    "feature.",
    "fractions": "Type each value as a fraction of the whole sample (0.012, or 1.2%), and 0 for an absent "
    "feature.",
    "other": "Type each value in the units of the training table.",
}
_OUTPUTS = {
    None: ("Score", "Risk", "Call"),
    "number": ("Score", "Value", "Interval"),
    "survival": ("Score", "Risk", "Risk group"),
    "classes": ("Highest score", "Probability", "Call"),
}
# Taking these from where `predict` has them keeps the two in step.
_SPELLINGS = {
    "gaps": GAPS,
    "lowWords": undetected.LOW_WORDS.pattern,
    "underALimit": undetected.UNDER_A_LIMIT.pattern,
    "mayBeThousands": undetected.MAY_BE_THOUSANDS.pattern,
}


@dataclass(frozen=True)
class InputLine:
    """One feature. `place` is its position in the formula, and `fill` what a blank stands for."""

    entry: Entry
    name: str
    place: int
    unit: str
    fill: str
    is_category: bool

    @property
    def is_shortened(self) -> bool:
        return self.name != self.entry.feature


@dataclass(frozen=True)
class Calculator:
    """`examples` hold what to type in each place, and `data` is what calculator.js reads."""

    card: Card
    lines: list[InputLine]
    unit: str
    guide: str
    outputs: tuple[str, str, str]
    needs_total: bool
    formula: str
    examples: dict[str, list[str]]
    data: Json


def calculator_of(signature: Signature, examples: Examples | None = None) -> Calculator:
    card = signature.card()
    description = describe(signature)
    unit = description.reading.unit
    places = {term.name: place for place, term in enumerate(description.terms)}
    names = readable_names([entry.feature for entry in card.entries])
    lines = []
    for entry, name in zip(card.entries, names, strict=True):
        place = places[entry.feature]
        term = description.terms[place]
        is_category = term.clinical is not None and term.clinical.level is not None
        field_unit = "own units" if term.clinical else _UNITS[unit]
        fill = _as_typed(term.fill, term, unit, digits=6)
        lines.append(InputLine(entry, name, place, field_unit, fill, is_category))
    typed = {
        label: [_as_typed(values.get(term.name), term, unit) for term in description.terms]
        for label, values in (examples or {}).items()
    }
    return Calculator(
        card=card,
        lines=lines,
        unit=_UNITS[unit],
        guide=_GUIDES[unit],
        outputs=_OUTPUTS[signature.link.kind if signature.link else None],
        needs_total=unit == "counts",
        formula=signature.formula(),
        examples=typed,
        data=_data(signature, description),
    )


def _as_typed(value: float | None, term: Summand, unit: str, digits: int = 12) -> str:
    """A value on the signature's scale, as the user would type it."""
    if value is None:
        return ""
    is_percent = unit in ("percentages", "counts") and not term.clinical
    if is_percent:
        value *= 100
    # No exponent, which a narrow field would hide.
    text = np.format_float_positional(value, digits, fractional=False, trim="-")
    if is_percent and unit == "counts" and value:
        return f"{text}%"  # a count would need a total
    return text


def _data(signature: Signature, description: Description) -> Json:
    data = asdict(description)
    for term in data["terms"]:
        term["usual"] = _usual_range(signature, term["name"])
    # Values are typed, so all that serves to read a table can stay out of the page.
    data["reading"] = {key: data["reading"][key] for key in ("unit", "blank_codes")}
    return data | {"spellings": _SPELLINGS, "slack": SLACK, "link": _link(signature, description)}


def _link(signature: Signature, description: Description) -> Json | None:
    link = signature.link
    if link is None:
        return None
    if isinstance(link, HazardLink):
        return asdict(link) | {"group_names": link.group_names}
    points = [signature.class_points.get(term.name) for term in description.terms]
    return asdict(link) | {"starts": signature.class_starts, "points": points}


def _usual_range(signature: Signature, feature: str) -> tuple[float, float] | None:
    """Of an abundance's training values above 0. Other features have limits instead."""
    profile = signature.scale.profiles.get(feature)
    if profile is None or not signature.scale.is_fraction(feature):
        return None
    if profile.percentiles:
        return profile.percentiles[0], profile.percentiles[-1]
    return profile.low, profile.high
