"""Numbers, from a study's annotations or from Python."""

import numpy as np
import pandas as pd

from fewmark.cohort.cohort import Reading
from fewmark.cohort.names import label_key
from fewmark.errors import FewmarkError, listed
from fewmark.metrics.estimate import Floats
from fewmark.outcomes.numeric.outcome import Numeric


def numbers_in(cells: pd.Series, what: str) -> Floats:
    """NaN for a blank. Any other cell that is no finite number is refused."""
    plain = cells.astype(object).map(lambda cell: cell.replace("−", "-") if isinstance(cell, str) else cell)
    numbers = pd.to_numeric(plain, errors="coerce").to_numpy(dtype=float)
    others = cells[~np.isfinite(numbers) & cells.notna()]
    if strays := [cell for cell in others.unique() if label_key(cell)]:
        raise FewmarkError(f"{what} should hold numbers, but has {listed(strays)}. Leave a missing one empty")
    return numbers


def read_numbers(cells: pd.Series, *, is_new: bool = False) -> Reading[Numeric]:
    """Samples that are new to a stored signature need not vary."""
    what = f"The value {cells.name!r}"
    numbers = numbers_in(cells, what)
    is_known = ~np.isnan(numbers)
    values = numbers[is_known]
    outcome = Numeric(values) if is_new and len(values) else Numeric.checked(values, what)
    _refuse_codes(values, what)
    notes = [
        f"{what} runs from {values.min():g} to {values.max():g}, with a median of {np.median(values):g}."
    ]
    if not is_known.all():
        notes.append(f"{np.sum(~is_known)} samples have no value and are only scored.")
    return Reading(is_known, outcome, notes)


def _refuse_codes(values: Floats, what: str) -> None:
    """A run of nines, further from the other values than they are wide, stands for a missing one."""
    for code in {*values[np.isin(np.abs(values), (99, 999, 9999, 99999))].tolist()}:
        others = values[values != code]
        if len(np.unique(others)) > 5 and np.abs(others - code).min() > 3 * np.ptp(others):
            raise FewmarkError(
                f"{what} has {code:g}, far from all others. If that means missing, leave it empty"
            )
