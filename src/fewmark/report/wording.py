"""Numbers and names as a reader sees them."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Sequence

from fewmark.metrics.estimate import Estimate

Style = Callable[[float | None], str]

UNDEFINED = "–"
LONGEST_NAME = 36
_LONGEST_LINEAGE = 70  # one line of a printed card

_RANK = re.compile(r"\s*[a-z]__(.*)", re.DOTALL)


def decimal(value: float | None, digits: int = 3) -> str:
    return UNDEFINED if value is None else f"{value:z.{digits}f}".replace("-", "−")


def signed(value: float | None) -> str:
    """
    >>> signed(0.0312), signed(-0.5), signed(0)
    ('+0.031', '−0.500', '0.000')
    """
    return ("+" if value and value > 0 else "−" if value else "") + decimal(value and abs(value))


def general(value: float | None, digits: int = 4) -> str:
    """For values on any scale.

    >>> general(0.000123456), general(-123456.7), general(2.0)
    ('0.0001235', '−123500', '2')
    """
    if value is None:
        return UNDEFINED
    return re.sub("^-", "−", f"{float(f'{value:.{digits}g}'):z.{max(digits, 9)}g}")


def percent(share: float | None) -> str:
    """Only all is 100%, and only none is 0%.

    >>> percent(0.9333), percent(0.9996), percent(1), percent(0.95)
    ('93.3%', '>99.9%', '100%', '95.0%')
    """
    if share is None:
        return UNDEFINED
    if 0 < share < 0.0005 or 0.9995 <= share < 1:
        return "<0.1%" if share < 0.5 else ">99.9%"
    return f"{share:.{0 if share in (0, 1) else 1}%}"


def given_percent(share: float) -> str:
    """A share that the user set, in full."""
    return f"{100 * share:.10g}%"


def p_value(value: float | None) -> str:
    return UNDEFINED if value is None else "< 0.001" if value < 0.001 else f"{value:.3f}"


def p_statement(value: float) -> str:
    return f"p {'' if value < 0.001 else '= '}{p_value(value)}"


def interval(estimate: Estimate, style: Style = decimal) -> str:
    """Empty where there is none."""
    if estimate.low is None or estimate.high is None:
        return ""
    return f"{style(estimate.low)} to {style(estimate.high)}"


def with_interval(estimate: Estimate, style: Style = decimal, prefix: str = "") -> str:
    bounds = interval(estimate, style)
    return f"{style(estimate.value)} ({prefix}{bounds})" if bounds else style(estimate.value)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def joined(words: Iterable[str]) -> str:
    """
    >>> joined("abc"), joined("a")
    ('a, b and c', 'a')
    """
    *first, last = words
    return f"{', '.join(first)} and {last}" if first else last


def shortened(name: str) -> str:
    """A lineage becomes its last named rank; whatever is still too long loses its middle.

    >>> shortened("d__Bacteria;p__Firmicutes;g__Blautia;s__"), shortened("s__Escherichia_coli")
    ('Blautia', 'Escherichia coli')
    """
    ranks = [_RANK.fullmatch(part) for part in re.split("[;|]", name)]
    named = [rank[1] for rank in ranks if rank and rank[1].strip("_ ")]
    if ranks[0] and named:
        name = named[-1].replace("_", " ")
    elif name.count(";") > 2 and len(name) > LONGEST_NAME:
        name = name.rstrip("; ").rpartition(";")[2].strip() or name
    return name if len(name) <= LONGEST_NAME else f"{name[: LONGEST_NAME - 15]}…{name[-14:]}"


def unabridged(short: str, full: str) -> str:
    """For places where text can wrap: a name that lost its middle is given in full."""
    return full if "…" in short else short


def readable_names(names: Sequence[str]) -> list[str]:
    """Every name in full, except that a long lineage loses its highest ranks while it stays distinct.

    >>> readable_names(["k__Bacteria|p__Firmicutes|c__Clostridia|o__Eubacteriales|f__Lachnospiraceae"])
    ['…|p__Firmicutes|c__Clostridia|o__Eubacteriales|f__Lachnospiraceae']
    """
    return [_lowest_ranks(name, [other for other in names if other != name]) for name in names]


def _lowest_ranks(name: str, others: Sequence[str]) -> str:
    shown = name
    if not _RANK.match(name):
        return shown
    for separator in re.finditer("[;|]", name):
        tail = name[separator.start() :]
        names_a_taxon = re.search(r"__[^\s;|_]", tail)
        if len(shown) <= _LONGEST_LINEAGE or not names_a_taxon or any(one.endswith(tail) for one in others):
            break
        shown = f"…{tail}"
    return shown


class ShortNames:
    """Gives each name one short form throughout a report, and numbers those that would look alike."""

    def __init__(self) -> None:
        self._short: dict[str, str] = {}
        self._uses: Counter[str] = Counter()

    def abridged(self) -> dict[str, str]:
        """The full name behind each short one so far that lost its middle."""
        return {short: name for name, short in self._short.items() if unabridged(short, name) != short}

    def __call__(self, name: str) -> str:
        if name not in self._short:
            short = shortened(name)
            self._uses[short] += 1
            self._short[name] = short if self._uses[short] == 1 else f"{short} [{self._uses[short]}]"
        return self._short[name]
