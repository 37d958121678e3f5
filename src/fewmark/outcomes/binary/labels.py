"""Labels as people write them, turned into control, case and unlabelled."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from fewmark.cohort.formats.numbers import NUMBER
from fewmark.cohort.names import label_key, spelling
from fewmark.errors import FewmarkError, listed

UNLABELLED = -1
KREVIEW_HEALTHY = "healthy normal"

_OR = " | "  # joins the values of one class into its name
KREVIEW_CASES = {"true ctdna+", "possible ctdna+"}
_KREVIEW = ({"possible ctdna-", KREVIEW_HEALTHY}, KREVIEW_CASES)
_PAIRS = (("0", "1"), ("1", "2"), ("-1", "1"), ("n", "y"), ("-", "+"))
_CONTROL = re.compile(
    r"((healthy|normal)[ _-]?)?(controls?|donors?)|healthy([ _-]?normal)?|normal|ctrl|ctr|ctl|hc"
    r"|benign|unaffected|negative|neg|false|no|none|absent"
)
UNKNOWN = {"unknown", "unlabelled", "unlabeled", "missing", "undetermined", "?"}
_CASE = re.compile(r"cases?|positive|pos|true|yes")


class EncodedLabels(NamedTuple):
    codes: NDArray[np.int8]  # 0 control, 1 case, -1 unlabelled
    class_names: tuple[str, str]  # control, case


def encode_labels(
    values: Any, positive: Iterable[Any] = (), negative: Iterable[Any] = (), unlabelled: Iterable[Any] = ()
) -> EncodedLabels:
    """Decide which values are cases and which controls, or ask. Letter case does not matter.

    Blank values are unlabelled. So are values on neither side, once both sides have been named.

    >>> encode_labels(["CRC", "Healthy", None, "crc"])
    EncodedLabels(codes=array([ 1,  0, -1,  1], dtype=int8), class_names=('Healthy', 'CRC'))
    """
    keys, spelled = read_labels(values, unlabelled)
    controls, cases = _named(negative, spelled, "--negative"), _named(positive, spelled, "--positive")
    if controls & cases:
        raise FewmarkError(f"{listed(sorted(controls & cases))} cannot be both --positive and --negative")
    if len(spelled) < 2:
        found = f"every label is {listed(spelled.values())}" if spelled else "no sample has a label"
        raise FewmarkError(f"Two classes are needed, but {found}")
    return _encoded(keys, spelled, *_sides(spelled, controls, cases))


def encode_like(
    values: Any,
    class_names: Sequence[str],
    positive: Iterable[Any] = (),
    negative: Iterable[Any] = (),
    unlabelled: Iterable[Any] = (),
) -> EncodedLabels:
    """Encode new samples for a model that was trained on `class_names`. One class alone is fine."""
    keys, spelled = read_labels(values, unlabelled)
    present, negative, positive = set(spelled), _keys(negative), _keys(positive)
    trained = [_keys(name.split(_OR)) for name in class_names]
    controls, cases = (
        (negative or trained[0] - positive) & present,
        (positive or trained[1] - negative) & present,
    )
    if present != controls | cases and not (controls and cases):
        if len(present) == 1:
            controls, cases = _lone_class(spelled, class_names)
        else:
            controls, cases = _sides(
                spelled, _named(negative, spelled, "--negative"), _named(positive, spelled, "--positive")
            )
        # 1 is a case beside 0 and a control beside 2, but a word keeps its meaning.
        swapped = (controls & trained[1] | cases & trained[0]) - negative - positive
        if any(not re.match(NUMBER, key) for key in swapped):
            raise FewmarkError(
                f"The labels {listed(spelled.values())} do not fit the signature's controls and cases, "
                f"{listed(class_names)}; name the cases with --positive"
            )
    codes, found = _encoded(keys, spelled, controls, cases)
    return EncodedLabels(codes, (found[0] or class_names[0], found[1] or class_names[1]))


def _keys(values: Any) -> set[str]:
    return {label_key(value) for value in ([values] if np.isscalar(values) else values)}


def read_labels(values: Any, unlabelled: Iterable[Any]) -> tuple[list[str], dict[str, str]]:
    """Each value's key, and the commonest spelling of each key that is a class."""
    cells = np.asarray(values, dtype=object)
    if cells.ndim != 1 and cells.shape[1:] != (1,):
        raise FewmarkError(f"Labels should be one value per sample; got the shape {cells.shape}")
    spellings = [spelling(cell) for cell in cells.ravel()]
    counts = Counter(spellings)
    key_of = {text: label_key(text) for text in counts}
    spelled = {key_of[text]: text for text in sorted(sorted(counts, reverse=True), key=counts.__getitem__)}
    unknown = _keys(unlabelled) | {""}
    return [key_of[text] for text in spellings], {
        key: spelled[key] for key in sorted(spelled.keys() - unknown)
    }


def _named(values: Iterable[Any], spelled: dict[str, str], option: str) -> set[str]:
    keys = _keys(values)
    if absent := sorted(keys - spelled.keys()):
        raise FewmarkError(
            f"{option} {listed(absent)} is not among the labels: {listed(spelled.values(), 8)}"
        )
    return keys


def _sides(spelled: dict[str, str], controls: set[str], cases: set[str]) -> tuple[set[str], set[str]]:
    if controls and cases:
        return controls, cases
    rest = spelled.keys() - controls - cases
    if len(rest) == 1:
        return controls or rest, cases or rest
    if _KREVIEW[1] & spelled.keys():
        controls, cases = controls or _KREVIEW[0] & rest, cases or _KREVIEW[1] & rest
        if controls and cases:
            return controls, cases
    if len(spelled) > 2 or not rest:
        raise FewmarkError(
            f"There are {len(spelled)} labels: {listed(spelled.values(), 8)}. "
            "Name the cases with --positive and the controls with --negative; each may be repeated"
        )
    first, second = spelled
    if UNKNOWN & {first, second} or _reads_as_control(first, second) == _reads_as_control(second, first):
        raise FewmarkError(
            f"The labels {spelled[first]!r} and {spelled[second]!r} do not say which is the case; "
            "name it with --positive"
        )
    return ({first}, {second}) if _reads_as_control(first, second) else ({second}, {first})


def _lone_class(spelled: dict[str, str], class_names: Sequence[str]) -> tuple[set[str], set[str]]:
    (key,) = spelled
    if key == "0" or _CONTROL.fullmatch(key):
        return {key}, set()
    if _CASE.fullmatch(key):
        return set(), {key}
    raise FewmarkError(
        f"The label {spelled[key]!r} is neither of the signature's classes, {listed(class_names)}; "
        "name it with --positive or --negative"
    )


def _reads_as_control(key: str, other: str) -> bool:
    is_negation = re.fullmatch(rf"(non|not|no)[ _-]?{re.escape(other)}", key)
    return bool((key, other) in _PAIRS or is_negation or _CONTROL.fullmatch(key) or _CASE.fullmatch(other))


def _encoded(keys: list[str], spelled: dict[str, str], controls: set[str], cases: set[str]) -> EncodedLabels:
    code_of = dict.fromkeys(controls, 0) | dict.fromkeys(cases, 1)
    control, case = (_OR.join(spelled[key] for key in sorted(side)) for side in (controls, cases))
    return EncodedLabels(np.array([code_of.get(key, UNLABELLED) for key in keys], np.int8), (control, case))
