"""The R and the Python file: comments, then the signature as data, then a fixed template."""

import textwrap
from dataclasses import asdict
from importlib.resources import files

from fewmark.cohort import names, undetected
from fewmark.cohort.formats.numbers import GAPS
from fewmark.cohort.new_totals import LARGEST_SHARE_LOST
from fewmark.cohort.units import SLACK
from fewmark.signature.exports import words
from fewmark.signature.exports.description import Description, describe
from fewmark.signature.exports.example import worked_example
from fewmark.signature.exports.literals import PYTHON, Syntax, r_syntax
from fewmark.signature.exports.outcomes import Predicted, predicted_by
from fewmark.signature.links import Link
from fewmark.signature.signature import Signature

_ONLY_FOR = "#for "

# The same for every signature. Taking them from where `predict` has them keeps the two in step.
_CONVENTIONS = {
    "gaps": GAPS,
    "low_words": undetected.LOW_WORDS.pattern,
    "under_a_limit": undetected.UNDER_A_LIMIT.pattern,
    "may_be_thousands": undetected.MAY_BE_THOUSANDS.pattern,
    "annotations": ("", "x", *names.SAMPLE_IDS, *names.OTHER_IDS, *names.LABELS, *names.SUBJECTS),
    "slack": SLACK,
    "largest_share_lost": LARGEST_SHARE_LOST,
}


def python_file(signature: Signature) -> str:
    return _script(signature, describe(signature), "score_signature.py.in", PYTHON, "=")


def r_file(signature: Signature) -> str:
    description = describe(signature)
    syntax = r_syntax(are_values_computed=description.reading.unit in ("counts", "percentages"))
    return _script(signature, description, "score_signature.R.in", syntax, "<-")


def _script(signature: Signature, description: Description, template: str, syntax: Syntax, is_: str) -> str:
    """A template is its usage, a blank line, and code. Nothing is substituted into it."""
    predicted = predicted_by(signature)
    link = predicted.link
    text = _template(template, link.kind if link else "binary")
    usage, _, code = text.partition("\n\n")
    example = worked_example(signature)
    expected: dict[str, object] = dict(example.results)
    if link:  # a column's name may hold a class's, so it cannot be a key
        expected = {"results": [{"name": name, "value": value} for name, value in expected.items()]}
    data = {
        "EXAMPLE": {"names": list(example.cells), "values": list(example.cells.values()), **expected},
        "SIGNATURE": asdict(description),
        "CONVENTIONS": _CONVENTIONS,
    }
    if link:
        data["LINK"] = _link_data(link, predicted)
    head = [
        _comment([words.TITLE]),
        usage,
        *(_comment(textwrap.wrap(paragraph, 100)) for paragraph in _paragraphs(description, link)),
        _comment(words.card_lines(signature)),
        _comment(_example_lines(example.cells, example.results)),
    ]
    assignments = [f"FEWMARK_{name} {is_} {syntax.write(value)}" for name, value in data.items()]
    return "\n\n".join(["\n#\n".join(head), code.rstrip(), *assignments]) + "\n"


def _template(name: str, kind: str) -> str:
    """The lines for one kind of outcome. A line "#for KIND KIND" or "#for all" says whose come next."""
    text = (files(__package__) / "templates" / name).read_text(encoding="utf-8")
    kept = []
    kinds = ["all"]
    for line in text.splitlines(keepends=True):
        if line.startswith(_ONLY_FOR):
            kinds = line.removeprefix(_ONLY_FOR).split()
        elif kind in kinds or "all" in kinds:
            kept.append(line)
    return "".join(kept)


def _link_data(link: Link, predicted: Predicted) -> dict[str, object]:
    data = {"columns": (*predicted.columns, "flag"), **asdict(link)}
    if link.kind == "survival":
        data["groups"] = link.group_names
    if link.kind == "classes":
        data["classes"] = [asdict(one) for one in predicted.classes]
    return data


def _paragraphs(description: Description, link: Link | None) -> list[str]:
    paragraphs = words.expectations(description, link)
    if description.reading.unit == "counts":
        paragraphs.append(
            f"{words.about_totals(description)} Give the whole table, or else the signature's features "
            f"and each sample's total in a column called {description.reading.total_column}."
        )
    return paragraphs


def _example_lines(cells: dict[str, float | str], expected: dict[str, float | str | None]) -> list[str]:
    lines = ["A worked example, with made-up values. check_signature() scores it and compares."]
    lines += [f"  {name} = {value}" for name, value in cells.items()]
    lines += [f"  -> {name}: {value}" for name, value in expected.items() if value is not None]
    return lines


def _comment(lines: list[str]) -> str:
    """In ASCII, so that the file reads the same in every locale."""
    text = "\n".join(f"# {words.one_line(line)}".rstrip() for line in lines)
    text = text.replace("≤ ", "<=").replace("≥", ">=")
    return text.encode("ascii", "backslashreplace").decode()
