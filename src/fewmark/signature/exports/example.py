"""The worked example: a made-up sample, and what fewmark itself makes of it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from fewmark.cohort.learned_scale import ScaledTable
from fewmark.cohort.units import BY_TOTAL
from fewmark.signature.exports.description import TOTAL_COLUMN
from fewmark.signature.rule import CALL_WORDS
from fewmark.signature.signature import Signature

_READS = 1_000_000


@dataclass(frozen=True)
class WorkedExample:
    cells: dict[str, float]  # in the units of the training table
    score: float
    probability: float | None
    call: str | None


def worked_example(signature: Signature) -> WorkedExample:
    names = list(signature.coefficients)
    values = _usual_values(signature)
    cells = dict(zip(names, values, strict=True))
    if signature.scale.unit in BY_TOTAL:
        counts = {name: round(value * _READS) for name, value in cells.items()}
        values = [count / _READS for count in counts.values()]
        cells = {**counts, TOTAL_COLUMN: _READS}
    elif signature.scale.unit == "percentages":
        cells = {name: _short(100 * value) for name, value in cells.items()}
    table = ScaledTable(np.array([values]), pd.Index(["example"]), pd.Index(names, dtype=object))
    score = float(signature.score(table)[0])
    probability = None
    if signature.calibration:
        probability = float(signature.probability(table)[0])
    call = None
    if signature.threshold is not None:
        call = CALL_WORDS[signature.call(table)[0]]
    return WorkedExample(cells, score, probability, call)


def _usual_values(signature: Signature) -> list[float]:
    """Round numbers near the training medians, on the signature's scale."""
    values = []
    for place, name in enumerate(signature.coefficients, start=1):
        profile = signature.scale.profiles.get(name)
        if profile is None:
            values.append(float(place))
        elif profile.percentiles:
            values.append(profile.percentiles[2])
        else:
            values.append(profile.fill or profile.typical)
    total = sum(values)
    if signature.scale.is_abundance and total > 0.4:  # leave most of the sample to the other features
        values = [0.4 * value / total for value in values]
    return [_short(value) for value in values]


def _short(number: float) -> float:
    return float(f"{number:.4g}")
