"""Plain data as Python or R source. All of it is ASCII, and users' text stays inside its quotes."""

import textwrap
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal

_WIDTH = 100
_INDENT = "    "


@dataclass(frozen=True)
class Syntax:
    """How a language writes data. The pairs are what opens and what closes."""

    scalar: Callable[[object], str]
    key: str  # a format for a record's key, which is always ours
    record: tuple[str, str]
    records: tuple[str, str]
    vector: tuple[str, str]

    def write(self, value: object, indent: str = "") -> str:
        inner = indent + _INDENT
        if isinstance(value, dict):
            parts = [self.key.format(key) + self.write(one, inner) for key, one in value.items()]
            return _bracketed(parts, self.record, indent)
        if not isinstance(value, list | tuple):
            return self.scalar(value)
        parts = [self.write(one, inner) for one in value]
        if any(isinstance(one, dict) for one in value):
            return _bracketed(parts, self.records, indent)
        if len(parts) > 8 and not any(isinstance(one, str) for one in value):
            lines = textwrap.wrap(", ".join(parts), _WIDTH - len(inner), break_on_hyphens=False)
            parts = [line.removesuffix(",") for line in lines]
        return _bracketed(parts, self.vector, indent)


def _bracketed(parts: list[str], brackets: tuple[str, str], indent: str) -> str:
    opening, closing = brackets
    line = ", ".join(parts)
    if len(indent + line) <= _WIDTH - 10 and "\n" not in line:
        return opening + line + closing
    lines = ",\n".join(indent + _INDENT + part for part in parts)
    return f"{opening}\n{lines}\n{indent}{closing}"


def _python_scalar(value: object) -> str:
    if isinstance(value, str):
        return ascii(str(value))
    if isinstance(value, float):
        return repr(float(value))  # NumPy's floats print their type
    return repr(value)


PYTHON = Syntax(_python_scalar, "'{}': ", record=("{", "}"), records=("[", "]"), vector=("[", "]"))


def r_syntax(*, are_values_computed: bool) -> Syntax:
    """R may read a long decimal one bit off, so such a number is written in hexadecimal.

    A cut point stays decimal where it is compared with values as R read them, since both then err alike.
    """

    def scalar(value: object) -> str:
        if value is None:
            return "NULL"
        if isinstance(value, bool):
            return str(value).upper()
        if isinstance(value, str):
            return '"' + "".join(map(_r_character, value)) + '"'
        if not isinstance(value, float):
            return str(value)
        _, digits, exponent = Decimal(repr(float(value))).as_tuple()
        if len(digits) > 15 or (are_values_computed and int(exponent) < -4):
            return value.hex()
        return repr(float(value))

    return Syntax(scalar, "{} = ", record=("list(", ")"), records=("list(", ")"), vector=("c(", ")"))


def _r_character(character: str) -> str:
    if character in '"\\':
        return "\\" + character
    if " " <= character <= "~":
        return character
    code = ord(character)
    if code == 0 or 0xD800 <= code <= 0xDFFF:  # no text in R can hold these
        code = 0xFFFD
    return f"\\U{{{code:x}}}"
