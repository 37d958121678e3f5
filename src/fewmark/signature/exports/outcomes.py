"""What a signature predicts, as plain data: the columns that come back, and the link that fills them."""

from dataclasses import dataclass, replace

import numpy as np

from fewmark.signature.exports.description import describe
from fewmark.signature.links import Link
from fewmark.signature.parts import SignatureParts


@dataclass(frozen=True)
class ClassScore:
    name: str
    start: int
    points: tuple[int, ...]  # for every cut that is passed, in the order of the description's terms


@dataclass(frozen=True)
class Predicted:
    columns: tuple[str, ...]  # those of `Signature.predict`, without the flag
    link: Link | None = None  # None for two classes
    classes: tuple[ClassScore, ...] = ()  # where there are several


def predicted_by(signature: SignatureParts) -> Predicted:
    link = signature.link
    if link is None:
        return Predicted(("score", "probability", "call"))
    if link.kind == "survival":  # a horizon that is listed twice has one column
        hazards = dict(zip(link.horizons, link.hazards, strict=True))
        link = replace(link, horizons=tuple(hazards), hazards=tuple(hazards.values()))
    if link.kind != "classes":
        return Predicted(tuple(link.columns(np.zeros(1))), link)
    by_term = [signature.class_points[term.name] for term in describe(signature).terms]
    classes = [
        ClassScore(name, int(start), tuple(int(points[place]) for points in by_term))
        for place, (name, start) in enumerate(zip(link.classes, signature.class_starts, strict=True))
    ]
    return Predicted(tuple(link.columns(np.zeros((1, len(classes))))), link, tuple(classes))
