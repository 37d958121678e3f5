"""What a model remembers of a feature's training values. It holds no single sample's extreme."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from fewmark.cohort.fill import fill_values, floors_of, percentiles_of, rounded
from fewmark.cohort.gaps import CODES
from fewmark.metrics.estimate import Flags, Floats

Blank = Literal["absent", "low", "unknown"]

PERCENTILES = [1, 25, 50, 75, 99]
_ROWS = 1000
_SPREADS_TO_FAR = 8


@dataclass(frozen=True)
class Profile:
    """A signature of format 1 has only the first four fields, and its range is that of all its rows."""

    fill: float  # stands for a blank
    low: float  # the 1st percentile
    high: float  # the 99th
    typical: float  # the median size of the values other than 0
    blank: Blank = "unknown"  # what a blank means
    floor: float = 0.0  # stands for a value below detection
    detected: float | None = None  # the share of rows with a value other than 0
    percentiles: tuple[float, float, float, float, float] | None = None  # of those values
    limits: tuple[float, float] | None = None  # a value beyond these is far outside the range

    @property
    def codes(self) -> list[int]:
        """The codes for "missing" that cannot be values of this feature."""
        if self.limits is None:
            return []
        width = self.high - self.low
        lowest = -500.0  # -1, -9 and -99 are often real values, so only the limits rule them out
        if self.low < 0:
            lowest = min(lowest, self.low - width)
        lowest = max(lowest, self.limits[0])
        return [code for code in CODES if not lowest <= code <= self.high + 2 * width]

    def is_code(self, values: Floats) -> Flags:
        return np.isin(values, self.codes)

    def is_far(self, values: Floats) -> Flags:
        if self.limits is None:
            return np.zeros(len(values), dtype=bool)
        return (values < self.limits[0]) | (values > self.limits[1]) | self.is_code(values)


def learn_profiles(
    training: Floats,
    fills: Floats,
    blank: Blank,
    floors: Floats | None,
    *,
    is_abundance: bool,
    is_signed: bool,
) -> list[Profile]:
    """One for each column. `floors` are given where they already stand for the values below detection."""
    values = training[:: len(training) // _ROWS + 1]
    is_detected = ~np.isnan(values) & (values != 0)
    is_always_seen = floors is None and blank == "unknown"  # the table shows no limit of detection
    if floors is None:
        floors = floors_of(training)
    else:
        is_detected &= values != floors
    detected = np.where(is_detected, values, np.nan)
    low, high = percentiles_of(values, [1, 99])
    percentiles = percentiles_of(detected, PERCENTILES)
    typical = percentiles_of(np.abs(detected), [50])[0]
    precision = np.where(high > low, high - low, np.maximum(np.abs(high), typical)) / 1000
    is_floor = fills < fill_values(training)
    fields = {
        "fill": fills.tolist(),
        "low": _short(low, precision).tolist(),
        "high": _short(high, precision).tolist(),
        "typical": _short(typical, precision).tolist(),
        "blank": np.where(is_floor & (blank == "unknown"), "low", blank).tolist(),
        "floor": floors.tolist(),
        "detected": is_detected.mean(axis=0).round(3).tolist(),
        "percentiles": list(map(tuple, _short(percentiles, precision).T.tolist())),
        # A fraction has bounds of its own, and a bloom of one taxon is no error.
        "limits": [None] * len(fills)
        if is_abundance
        else _limits(training, percentiles, is_signed, is_always_seen),
    }
    return [Profile(*row) for row in zip(*fields.values(), strict=True)]


def _short(numbers: Floats, precision: Floats) -> Floats:
    return rounded(numbers, np.where(numbers == 0, 1, np.minimum(precision, np.abs(numbers) / 100)))


def _limits(
    training: Floats, percentiles: Floats, is_signed: bool, is_always_seen: bool
) -> list[tuple[float, float]]:
    """Wide enough for every training value, and for the long tail of a marker such as CA-125."""
    low, _, middle, _, high = percentiles
    least = np.nan_to_num(np.fmin.reduce(training, axis=0))
    most = np.nan_to_num(np.fmax.reduce(training, axis=0))
    width = np.where(high > low, most - least, np.maximum(most - least, np.abs(middle)))
    below = _SPREADS_TO_FAR * np.maximum(middle - low, np.where(low >= 0, 0, width / 4))
    below = np.where(below > 0, below, width)
    above = _SPREADS_TO_FAR * np.maximum(high - middle, width / 4)
    # The more orders of magnitude a positive feature spans, the further it may rise.
    span = np.divide(high, low, out=np.ones_like(high), where=low > 0)
    above = np.maximum(above, most * (np.sqrt(np.minimum(span, 400)) - 1))
    lower = rounded(least - below, np.where(below > 0, below / 4, 1))
    if not is_signed:
        lower = np.maximum(lower, 0)
    if is_always_seen and not is_signed:
        # A level that keeps within two orders of magnitude does not fall by as much again.
        least_likely = np.where(span < 100, least / np.maximum(2 * span, 20), 0)
        lower = np.maximum(lower, rounded(least_likely, np.where(least_likely > 0, least_likely / 4, 1)))
    upper = rounded(most + above, np.where(above > 0, above / 4, 1))
    is_constant = width == 0  # nothing was seen, so nothing is known to be far
    largest = np.finfo(float).max
    pairs = np.where(is_constant, -largest, lower), np.where(is_constant, largest, upper)
    return list(zip(*(side.tolist() for side in pairs), strict=True))
