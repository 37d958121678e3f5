"""The workbook's formulas for a number, survival or several classes. They follow `signature.links`."""

from collections.abc import Sequence
from itertools import pairwise

from fewmark.signature.exports.formulas import literal
from fewmark.signature.exports.outcomes import ClassScore
from fewmark.signature.links import HazardLink


def _by_range(score: str, cuts: Sequence[int], choices: Sequence[str]) -> str:
    """The first choice under the first cut, and the next from each cut on."""
    reached = "+".join(f"({score}>={literal(cut)})" for cut in cuts)
    return f"CHOOSE(1+{reached or 0},{','.join(choices)})"


def read_off(scores: Sequence[int], line: Sequence[float], score: str) -> str:
    """Along straight lines between the table's scores, and flat beyond them."""
    if not line:
        return '""'
    stretches = [
        f"{literal(start)}+{literal((end - start) / (right - left))}*({score}-{literal(left)})"
        for (left, start), (right, end) in pairwise(zip(scores, line, strict=True))
    ]
    return _by_range(score, scores, [literal(line[0]), *stretches, literal(line[-1])])


def group_of(link: HazardLink, score: str) -> str:
    return _by_range(score, link.cuts, [f'"{name}"' for name in link.group_names])


def risk_of(link: HazardLink, hazard: float, score: str) -> str:
    """The exponent is capped where the risk has long been 1, as EXP would overflow."""
    ratio = f"EXP(MIN({literal(link.slope)}*({score}-{literal(link.center)}),500))"
    return f"1-EXP(-{literal(hazard)}*{ratio})"


def class_score_of(one: ClassScore, passed: Sequence[str]) -> str:
    terms = [f"{literal(points)}*{cell}" for points, cell in zip(one.points, passed, strict=True)]
    return "+".join([literal(one.start), *terms])


def class_of(names: str, scores: str) -> str:
    """MATCH finds the first of equal scores."""
    return f'INDEX({names},1,MATCH(MAX({scores}),{scores},0))&""'


def class_probability_of(slope: float, score: str, scores: str) -> str:
    weight, weights = (f"EXP({literal(slope)}*({cells}-MAX({scores})))" for cells in (score, scores))
    return f"{weight}/SUMPRODUCT({weights})"
