"""What every export says at its top."""

import unicodedata
from dataclasses import replace

from fewmark._version import __version__
from fewmark.errors import listed
from fewmark.signature.exports.description import Description
from fewmark.signature.links import Link
from fewmark.signature.signature import Signature

TITLE = f"A signature exported by fewmark {__version__}. For research use only."

_UNITS = {
    "counts": "Give counts, or the amounts that the training table had, without logs. Each is divided by "
    "its sample's total.",
    "percentages": "Give percentages of the whole sample (1.2 for 1.2%), and 0 for an absent feature.",
    "fractions": "Give fractions of the whole sample (0.012 for 1.2%), and 0 for an absent feature.",
    "other": "Give each value in the units of the training table, logged only if that was.",
}


def expectations(description: Description, link: Link | None) -> list[str]:
    """Paragraphs on what must be given, and on what comes back."""
    paragraphs = [
        f"{_UNITS[description.reading.unit]} Unlike fewmark predict, this file cannot recognise or convert "
        "another unit. It flags only values that are impossible or far outside the training range.",
        f"{_results(description, link)} Blanks and cells such as <LOD are read as in training.",
    ]
    for clinical in {term.id: term.clinical for term in description.terms if term.clinical}.values():
        holds = f"one of {listed(clinical.levels, 20)}" if clinical.levels else "numbers, in its own units"
        paragraphs.append(
            one_line(f"The clinical column {clinical.column!r} holds {holds}, and enters no total.")
        )
    if link:
        return paragraphs
    if description.calibration is None:
        paragraphs.append("This signature has no calibration, so it gives no probabilities.")
    if description.threshold is None:
        paragraphs.append("This signature has no threshold, so it makes no calls.")
    return paragraphs


def _results(description: Description, link: Link | None) -> str:
    if link is None:
        control, case = map(one_line, description.class_names)
        return (
            f"The call is 1 for a case ({case}), 0 for a control ({control}), or undecided. A flagged "
            "sample is undecided and has no probability."
        )
    if link.kind == "number":
        bounds = "This signature has no prediction interval, so low and high are empty."
        if link.level is not None:
            bounds = f"The columns low and high bound its {link.level:.0%} prediction interval."
        return (
            "The score gives the predicted value, in the unit of the training outcome. "
            f"{bounds} A flagged sample has no value."
        )
    if link.kind == "survival":
        return (
            f"The score gives the risk group ({', '.join(link.group_names)}). Each column risk_by_TIME is "
            "the chance of the event by that time, in the unit of the training data. A flagged sample's "
            "group is undecided, and it has no risks."
        )
    return (
        "Each class has the columns score_CLASS and probability_CLASS. The call is the class with the "
        "highest score; of equals, the first. A flagged sample is undecided and has no probabilities."
    )


def about_totals(description: Description) -> str:
    reading = description.reading
    words = (
        f"A sample's total is its sum over the {reading.n_columns} features of the training table, "
        "and over no other column."
    )
    if reading.not_features:
        words += f" It leaves out {listed(reading.not_features, 10)}."
    return words


def card_lines(signature: Signature) -> list[str]:
    names = tuple(map(one_line, signature.class_names))
    card = replace(signature, class_names=(names[0], names[1])).card()
    card = replace(card, starts=tuple((one_line(name), start) for name, start in card.starts))
    return [one_line(line) for line in str(card).split("\n")]


def one_line(text: str) -> str:
    r"""With line breaks and other invisible characters spelled out, so that none ends a comment.

    >>> print(one_line("a\nb"))
    a\nb
    """
    return "".join(ascii(one)[1:-1] if _is_invisible(one) else one for one in text)


def _is_invisible(character: str) -> bool:
    category = unicodedata.category(character)
    return category.startswith("C") or category in ("Zl", "Zp")
