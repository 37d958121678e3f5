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
    cells: dict[str, float | str]  # in the units of the training table
    results: dict[str, float | str | None]  # by the columns of `predict`


def worked_example(signature: Signature) -> WorkedExample:
    names = list(signature.coefficients)
    values = _usual_values(signature)
    cells = dict(zip(names, values, strict=True))
    measured = [name for name in names if signature.scale.is_fraction(name)]
    given: dict[str, float | str] = dict(cells)
    if measured and signature.scale.unit in BY_TOTAL:
        counts = {name: round(cells[name] * _READS) for name in measured}
        cells |= {name: count / _READS for name, count in counts.items()}
        given |= {**counts, TOTAL_COLUMN: _READS}
    elif signature.scale.unit == "percentages":
        given |= {name: _short(100 * cells[name]) for name in measured}
    for name, clinical in signature.scale.clinical.items():
        if clinical.level is not None:
            del given[name]
            level = given.setdefault(clinical.column, clinical.level)
            cells[name] = float(level == clinical.level)
    table = ScaledTable(
        np.array([list(cells.values())]), pd.Index(["example"]), pd.Index(names, dtype=object)
    )
    return WorkedExample(given, _results(signature, table))


def _results(signature: Signature, table: ScaledTable) -> dict[str, float | str | None]:
    if signature.link:
        (row,) = signature.predict(table).drop(columns="flag", errors="ignore").to_dict("records")
        return {str(name): None if pd.isna(value) else value for name, value in row.items()}
    score = float(signature.score(table)[0])
    probability = None
    if signature.calibration:
        probability = float(signature.probability(table)[0])
    call = None
    if signature.threshold is not None:
        call = CALL_WORDS[signature.call(table)[0]]
    return {"score": score, "probability": probability, "call": call}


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
    are_fractions = np.array([signature.scale.is_fraction(name) for name in signature.coefficients])
    total = float(np.sum(values, where=are_fractions))
    if total > 0.4:  # leave most of the sample to the other features
        values = np.where(are_fractions, 0.4 * np.array(values) / total, values).tolist()
    return [_short(value) for value in values]


def _short(number: float) -> float:
    return float(f"{number:.4g}")
