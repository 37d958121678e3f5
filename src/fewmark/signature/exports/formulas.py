"""The workbook's formulas, one for each step. Both Excel and LibreOffice have every function in them.

Their arguments are addresses of cells. No text of the user's is ever part of a formula.
"""

from collections.abc import Sequence
from math import copysign

from fewmark.cohort.units import SLACK
from fewmark.signature.exports.description import Conversion, Description, Summand, TableReading
from fewmark.signature.transforms import exactly

ABSENT = "absent"
NOT_MEASURED = "not measured"
_HAIR = 1e-12


def literal(number: float) -> str:
    text = exactly(number).upper()
    return f"({text})" if number < 0 else text


def nudged(number: float, direction: float) -> float:
    """A spreadsheet compares only 15 digits, so a smaller difference that matters must be widened."""
    return number + copysign(max(abs(number) * _HAIR, 1e-300), direction)


def first_of(cases: Sequence[tuple[str, str]], otherwise: str) -> str:
    """
    >>> first_of([("A1>1", "2"), ("A1>0", "1")], "0")
    'IF(A1>1,2,IF(A1>0,1,0))'
    """
    return "".join(f"IF({condition},{value}," for condition, value in cases) + otherwise + ")" * len(cases)


def _is_among(cell: str, numbers: Sequence[float]) -> str:
    return f"OR({','.join(f'{cell}={literal(number)}' for number in numbers)})"


# Step 1: read each feature's value.


def cell_of(source: str) -> str:
    """The cell, with spaces trimmed. Of the errors, only #N/A is a blank."""
    text = f'TRIM(SUBSTITUTE(SUBSTITUTE({source},"\xa0"," "),"−","-"))'
    return f'IFERROR(IF(ISNUMBER({source}),{source},{text}),IF(ISNA({source}),"","error"))'


def number_of(cell: str, reading: TableReading) -> str:
    """A number, "" for a blank, or "?" for what cannot be read."""
    number = cell
    if reading.blank_codes:
        number = f'IF({_is_among(cell, reading.blank_codes)},"",{cell})'
    plain = f'LOWER(SUBSTITUTE(SUBSTITUTE({cell}," ",""),".",""))'
    digits = f'TRIM(MID({cell},IF(LEFT({cell},2)="<=",3,2),99))'
    limit = f'_xlfn.NUMBERVALUE(SUBSTITUTE({digits},",","."),".",",")'
    has_limit = f'AND(OR(LEFT({cell})="<",LEFT({cell})="≤"),ISNUMBER(FIND(RIGHT({cell}),"0123456789")))'
    may_be_thousands = f'AND(LEFT(RIGHT({cell},4))=",",LEFT({digits})<>"0")'
    cases = [
        (f"ISNUMBER({cell})", number),
        (f'ISNUMBER(FIND("|"&{cell}&"|",gap_words))', '""'),
        (f'ISNUMBER(FIND("|"&{plain}&"|",low_words))', "0"),
        (f"AND({has_limit},NOT({may_be_thousands}))", f'IFERROR(MIN({limit}/2,{limit}),"?")'),
    ]
    return first_of(cases, '"?"')


def level_of(cell: str, level: str, levels: str) -> str:
    """1 or 0, "" for a blank, or "?" for an unknown level."""
    cases = [
        (f'ISNUMBER(FIND("|"&{cell}&"|",gap_words))', '""'),
        (f"EXACT(LOWER({cell}),{level})", "1"),
        (f'ISNUMBER(FIND("|"&LOWER({cell})&"|",{levels}))', "0"),
    ]
    return first_of(cases, '"?"')


def value_of(term: Summand, reading: TableReading, cell: str, number: str, total: str) -> str:
    """On the signature's scale, or "" for a gap of unknown meaning."""
    if term.clinical:
        return f'IF(ISNUMBER({number}),{number},"")'
    blank = '""' if term.blank is None else literal(term.blank)
    if reading.blanks_by_sample:
        blank = f'IF(blanks_mean="{ABSENT}",0,"")'
    cases = [(f"NOT(ISNUMBER({number}))", blank)]
    if term.low is not None:
        cases.append((f"ISTEXT({cell})", literal(term.low)))
    if reading.unit == "counts":
        return first_of(cases, f"{number}/IF({total}>0,{total},1)")
    if reading.unit == "percentages":  # rounded, so that 0.07% is not above a cut at 0.0007
        return first_of(cases, f"ROUND({number}/100,15)")
    return first_of(cases, number)


def is_far(term: Summand, value: str) -> str:
    """1 or 0. The limits of a constant feature are larger numbers than Excel has."""
    if term.limits is None:
        return "0"
    bounds = zip("<>", term.limits, strict=True)
    tests = [f"{value}{sign}{literal(limit)}" for sign, limit in bounds if abs(limit) < 1e300]
    if term.codes:
        tests.append(_is_among(value, term.codes))
    return f"IF(ISNUMBER({value}),IF(OR({','.join(tests)}),1,0),0)" if tests else "0"


def input_of(term: Summand, value: str) -> str:
    """The value, with a gap or a code filled."""
    fill = '"?"' if term.fill is None else literal(_clear_of(term.fill, term.transform.edges))
    cases = [(f"NOT(ISNUMBER({value}))", fill)]
    if term.codes:
        cases.append((_is_among(value, term.codes), fill))
    return first_of(cases, value)


def _clear_of(fill: float, edges: Sequence[float]) -> float:
    """A median such as 17.310000000000002 lies above a cut at 17.31."""
    for edge in edges:
        if edge < fill < nudged(edge, 1):
            return nudged(edge, 1)
    return fill


def total_problems(description: Description, numbers: str, stated: str, total: str) -> list[tuple[str, str]]:
    """What shows that a sample of abundances is not in the training table's unit: condition and flag."""
    reading = description.reading
    name = reading.total_column
    problems = [(f'{stated}="?"', f"not a number: {name}"), (f"MIN({numbers})<0", "an abundance is negative")]
    if reading.unit == "counts":
        # A total that is no more than the signature's own features was summed over the wrong columns.
        sign = "<=" if reading.fewest_columns > description.n_measured else "<"
        is_short = f"AND(SUM({numbers})>0,N({stated}){sign}SUM({numbers}))"
        problems.append((is_short, f"{name} should be the total over all features"))
    elif reading.unit == "fractions":
        problems.append((f"{total}>{SLACK}", "the values add up to more than 1, so they are not fractions"))
    else:
        words = "the values add up to {}, so they are not percentages"
        problems.append((f"{total}>{100 * SLACK}", words.format("more than 100")))
        problems.append((f"AND(ISNUMBER({stated}),{total}>=0.5,{total}<={SLACK})", words.format("about 1")))
    if reading.blanks_by_sample:
        # A sample that writes its zeros means something else by a blank.
        has_blank = f"COUNT({numbers})<{description.n_measured}"
        is_unclear = f'AND(blanks_mean="",{total}>0,{has_blank},COUNTIF({numbers},0)=0)'
        problems.append((is_unclear, "a blank may mean absent or not measured: say which on the first sheet"))
    return problems


# Step 2: the score.


def points_of(term: Summand, is_weighed_later: bool, value: str) -> str:
    converted = _converted(term.transform, value)
    return converted if is_weighed_later else f"{term.coefficient}*{converted}"


def _converted(transform: Conversion, value: str) -> str:
    if transform.kind == "steps":
        passed = "+".join(f"({value}>{literal(edge)})" for edge in transform.edges)
        return f"CHOOSE(1+{passed or 0},{','.join(map(str, transform.levels))})"
    if transform.epsilon is not None:
        return f"LN(MAX({value},{literal(transform.epsilon)})/{literal(transform.epsilon)})"
    if transform.mean is not None and transform.sd is not None:
        return f"(({value}-{literal(transform.mean)})/{literal(transform.sd)})"
    return value


def score_of(description: Description, points: Sequence[str]) -> str:
    if not description.is_ratio:
        return "+".join(points)
    pairs = list(zip(description.terms, points, strict=True))
    above = [cell for term, cell in pairs if term.coefficient > 0]
    below = [cell for term, cell in pairs if term.coefficient < 0]
    return f"({'+'.join(above) or 0})/({'+'.join([*below, literal(description.epsilon)])})"


# Step 3: from the score to the result.


def probability_of(description: Description, score: str, flag: str) -> str:
    calibration = description.calibration
    if calibration is None:
        return '""'
    center, spread = literal(calibration.scale.center), literal(calibration.scale.spread)
    common = f"2*ASINH(({score}-{center})/{spread}/2)"
    logit = f"{literal(calibration.intercept)}+{literal(calibration.slope)}*{common}"
    return f'IF({flag}<>"","",1/(1+EXP(-8*ASINH(({logit})/8)-{literal(calibration.shift)})))'


def call_of(description: Description, score: str, flag: str) -> str:
    if description.threshold is None:
        return '""'
    cases = [(f'{flag}<>""', '"undecided"')]
    if description.interval:
        low, high = map(literal, description.interval)
        cases.append((f"AND({score}>={low},{score}<={high})", '"undecided"'))
    cases.append((f"{score}>={literal(description.threshold)}", '"1"'))
    return first_of(cases, '"0"')
