"""Finding a signature's inputs in a new table: by name, on the training scale, without gaps."""

import logging
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fewmark.cohort.fill import filled
from fewmark.cohort.scale import (
    BY_TOTAL,
    SLACK,
    Scale,
    are_whole_numbers,
    as_fractions,
    by_total,
    refuse_negative,
    row_totals,
)
from fewmark.cohort.table import Table, as_table
from fewmark.errors import FewmarkError, listed
from fewmark.settings.signature import Normalize

if TYPE_CHECKING:
    from fewmark.signature.model import Signature

Values = NDArray[np.float64]
log = logging.getLogger(__name__)

_OTHER_SCALE = 10.0  # half of the way, in ratio, from fractions to percentages
_BATCH = 10


@dataclass(frozen=True)
class Profile:
    """A feature in the training rows. `typical` is the median size of its values other than 0 and `fill`."""

    fill: float
    lowest: float
    highest: float
    typical: float


def learn_profiles(values: Values, fills: Values) -> list[Profile]:
    """One profile for each row of `values` (features, training samples). No feature may be all 0."""
    sizes = np.sort(np.where(values == fills[:, None], 0, np.abs(values)), axis=1)
    middle = values.shape[1] - 1 - np.count_nonzero(sizes, axis=1) // 2
    typical = sizes[np.arange(len(sizes)), middle]
    columns = fills, values.min(axis=1), values.max(axis=1), np.where(typical > 0, typical, np.abs(fills))
    return [Profile(*row) for row in np.column_stack(columns).tolist()]


def match(signature: "Signature", data: Any, normalize: Normalize = "auto") -> tuple[Values, Scale]:
    """The values (samples, k) that the formula is applied to, and the scale that the table seems to have."""
    names = list(signature.coefficients)
    if isinstance(data, pd.DataFrame):
        needs_totals, columns = signature.scale != "other" or normalize == "total", data.columns.astype(str)
        data = data.loc[:, ~columns.isin(signature.not_features) if needs_totals else columns.isin(names)]
    table = as_table(data).without(signature.not_features)
    positions = table.features.get_indexer(names)
    _check_absent(signature, [name for name, position in zip(names, positions, strict=True) if position < 0])
    present = positions[positions >= 0]
    scale, is_whole = _scale(signature, table, present, normalize)
    values = np.zeros((len(table), len(names)))
    values[:, positions >= 0] = as_fractions(table, scale, present, is_whole=is_whole).dense()
    return _without_gaps(signature, values), scale


def scale_mismatch(signature: "Signature", values: Values) -> str | None:
    """Why matched `values` cannot be on the scale of the training rows, if they cannot."""
    if not signature.profiles:
        return None
    profiles = [signature.profiles[name] for name in signature.coefficients]
    lowest, highest, typical = np.array([(p.lowest, p.highest, p.typical) for p in profiles]).T
    is_measured = (values != 0) & (values != [p.fill for p in profiles])
    if not is_measured.any():
        return None
    outside = ((values < lowest) | (values > highest))[is_measured].mean()
    factor = float(np.exp(np.median(np.log((np.abs(values) / typical)[is_measured]))))
    is_far = not 1 / _OTHER_SCALE < factor < _OTHER_SCALE
    # One sample may really be extreme in every marker; a whole batch is not.
    is_batch = len(values) >= _BATCH and is_measured.sum() >= _BATCH
    if is_far and ((is_batch and outside > 0.1) or (outside > 0.75 and is_measured.sum() >= 5)):
        return f"its values are about {factor:.2g} times those that the signature was trained on"
    if is_batch and outside > 0.75 and (lowest < highest).all():
        return f"{outside:.0%} of its values lie outside the range that the signature was trained on"
    if (values[:, lowest >= 0] < 0).sum() > 0.2 * is_measured.sum():
        return "it has many negative values, and the training rows had none"
    return None


def _check_absent(signature: "Signature", absent: list[str]) -> None:
    if len(absent) == len(signature.coefficients):
        raise FewmarkError(f"The table has none of the signature's features, which are {listed(absent)}")
    if absent and signature.scale == "other":
        raise FewmarkError(f"The table lacks features that the signature needs: {listed(absent, 20)}")
    if absent:
        log.warning("Not in this abundance table, and so taken as 0: %s", listed(absent, 20))


def _without_gaps(signature: "Signature", values: Values) -> Values:
    if signature.profiles:
        return filled(values, np.array([signature.profiles[name].fill for name in signature.coefficients]))
    gaps = [
        name for name, column in zip(signature.coefficients, values.T, strict=True) if np.isnan(column).any()
    ]
    if gaps:
        raise FewmarkError(
            f"This signature has no values to fill gaps with, and there are gaps in {listed(gaps)}"
        )
    return values


def _scale(
    signature: "Signature", table: Table, present: NDArray[np.intp], normalize: Normalize
) -> tuple[Scale, bool]:
    """What a new table's values are, and whether its totals are those of whole samples."""
    if normalize != "auto" or signature.scale == "other":
        return by_total(table) if normalize == "total" else "other", True
    refuse_negative(table, "this is not an abundance table, which the signature was trained on")
    totals = row_totals(table)
    totals = totals[totals > 0]
    if not len(totals):
        return "fractions", True
    others, others_in_training = table.shape[1] - len(present), signature.n_table_features - len(present)
    is_narrow = others < others_in_training / 2
    scale = _scale_by_totals(table, totals, None if is_narrow else signature.scale)
    if signature.scale == "amounts" or (signature.scale == "counts" and scale):
        scale = by_total(table)
    is_cut_down = is_narrow and (others < 5 or (scale and _is_inflated(signature, table, scale, present)))
    if scale and not is_cut_down:
        return scale, True
    is_closed = np.allclose(totals, 1, rtol=1e-3) or np.allclose(totals, 100, rtol=1e-3)
    if not is_closed and scale not in BY_TOTAL and _keeps_training_scale(signature, table, present):
        return signature.scale, False
    cause = (
        "seems to hold only part of the features"
        if is_cut_down
        else "holds neither counts, fractions nor percentages"
    )
    raise FewmarkError(
        f"The signature needs fractions of the whole sample, and this table {cause}, so the totals cannot be "
        "known. Give all features and nothing else; or use --normalize total to divide by the totals anyway, "
        "or --normalize none if these are such fractions already"
    )


def _scale_by_totals(table: Table, totals: Values, expected: Scale | None) -> Scale | None:
    """`expected` is the training scale, if the table is about as wide: low totals then count too."""
    if totals.max() <= SLACK:
        return "fractions" if np.median(totals) >= 0.5 or expected == "fractions" else None
    was_percent = expected == "percentages" and totals.max() <= 100 * SLACK
    if are_whole_numbers(table) and not (was_percent or np.allclose(totals, 100)):
        return "counts"
    if totals.max() <= 100 * SLACK:
        # From fractions, only totals near 100 are believed: an added column such as age gives lower ones.
        least = {"percentages": 0, "fractions": 90}.get(str(expected), 50)
        return "percentages" if np.median(totals[totals > SLACK]) >= least else None
    return "amounts" if np.allclose(totals, 1e6, rtol=0.02) else None


def _keeps_training_scale(signature: "Signature", table: Table, present: NDArray[np.intp]) -> bool:
    """Fractions and percentages need no totals, so part of a table will do if it looks as it did."""
    if signature.scale in BY_TOTAL or not signature.profiles:
        return False
    fractions = as_fractions(table, signature.scale, present, is_whole=False)
    ratios = _log_ratios(signature, fractions)
    is_alike = not len(ratios) or abs(np.median(ratios)) < np.log(_OTHER_SCALE)
    return bool(is_alike and row_totals(fractions).max() <= SLACK)


def _is_inflated(signature: "Signature", table: Table, scale: Scale, present: NDArray[np.intp]) -> bool:
    """Totals that lack other features make every fraction too large, by more than samples vary."""
    ratios = _log_ratios(signature, as_fractions(table, scale, present)) if signature.profiles else []
    return bool(len(ratios) and np.median(ratios) > np.log(2) + 4 / np.sqrt(len(ratios)))


def _log_ratios(signature: "Signature", fractions: Table) -> Any:
    values = fractions.dense()
    typical = np.array([signature.profiles[name].typical for name in fractions.features])
    return np.log((values / typical)[values > 0])
