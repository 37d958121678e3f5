"""Three or more classes, from a study's annotations."""

from collections import Counter
from collections.abc import Iterable, Sequence
from difflib import get_close_matches

import numpy as np
import pandas as pd

from fewmark.cohort.cohort import Reading
from fewmark.cohort.names import key, label_key
from fewmark.errors import FewmarkError, listed
from fewmark.outcomes.binary.labels import KREVIEW_CASES, UNKNOWN, read_labels
from fewmark.outcomes.classes.outcome import Classes

FEWEST_IN_A_CLASS = 5


def has_several_classes(cells: pd.Series, unlabelled: Iterable[str]) -> bool:
    """kreview's four labels stand for two classes."""
    spelled = read_labels(cells, unlabelled)[1]
    return len(spelled) > 2 and not KREVIEW_CASES & spelled.keys()


def read_classes(cells: pd.Series, unlabelled: Iterable[str], like: Sequence[str] = ()) -> Reading[Classes]:
    """`like` gives the classes of the stored signature that these new samples are for."""
    keys, spelled = read_labels(cells, unlabelled)
    names = tuple(like or spelled.values())
    code_of = {label_key(name): code for code, name in enumerate(names)}
    if strangers := [spelled[one] for one in spelled if one not in code_of]:
        raise FewmarkError(
            f"The labels {listed(strangers)} are not among the signature's classes, {listed(names, 20)}. "
            "To leave such samples out, use --unlabelled"
        )
    codes = np.array([code_of[one] if one in spelled else -1 for one in keys], dtype=np.intp)
    outcome = Classes(codes[codes >= 0], names)
    sizes = Counter({name: int(np.sum(codes == code)) for code, name in enumerate(names)})
    if not like:
        _require_real_classes(sizes)
    elif not sizes.total():
        raise FewmarkError("No sample has a label")
    counted = ", ".join(f"{count} {name!r}" for name, count in sizes.most_common())
    notes = [f"The label is {cells.name!r}, with {len(names)} classes: {counted}."]
    if not like and pd.to_numeric(pd.Series(names), errors="coerce").notna().all():
        notes.append("Their order is not used. For a measured number, use --value, or outcome='number'.")
    if (codes < 0).any():
        notes.append(f"{np.sum(codes < 0)} samples have no label and are only scored.")
    return Reading(codes >= 0, outcome, notes)


def _require_real_classes(sizes: Counter[str]) -> None:
    remedy = "Leave it out with --unlabelled, or name two classes with --positive and --negative"
    for name, size in reversed(sizes.most_common()):
        others = [other for other in sizes if other != name]
        twins = [other for other in others if _bare(other) == _bare(name)]
        if size < FEWEST_IN_A_CLASS and not twins:
            twins = get_close_matches(name, others, n=1, cutoff=0.75)
        if twins:
            raise FewmarkError(
                f"The label {name!r} ({size} samples) may be a stray spelling of {twins[0]!r}. "
                "Correct it, or leave it out with --unlabelled"
            )
        if label_key(name) in UNKNOWN:
            raise FewmarkError(f"The label {name!r} may mean that the class is not known. {remedy}")
        if size < FEWEST_IN_A_CLASS:
            raise FewmarkError(
                f"The class {name!r} has {size} samples, and judging it takes {FEWEST_IN_A_CLASS}. {remedy}"
            )


def _bare(name: str) -> str:
    """Without what separates words. Signs and digits can tell classes apart, as in ER+ and ER-."""
    return key(name) if all(part.isalpha() for part in name.replace("_", " ").split()) else name
