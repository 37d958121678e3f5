"""The data types: what is done to each feature's value before the language combines them.

Learned numbers are rounded when they are learned, so that the printed ones are the ones in use.
"""

from dataclasses import dataclass
from decimal import Decimal
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fewmark.cohort.fill import rounded
from fewmark.errors import FewmarkError
from fewmark.settings.signature import DataType

Values = NDArray[np.float64]

RANK_STEPS = 20
MOST_RANGES = 5
MOST_POINTS = 9


def exactly(number: float) -> str:
    """The shortest text that reads back as `number`."""
    return repr(float(number)).removesuffix(".0")


def in_decimals(number: float, *, as_percent: bool = False) -> str:
    """Exactly too, but without an exponent unless the number is very small or very large.

    >>> in_decimals(0.00007), in_decimals(0.0007, as_percent=True)
    ('0.00007', '0.07')
    """
    digits = Decimal(repr(float(number))).scaleb(2 if as_percent else 0).normalize()
    return f"{digits:f}" if -8 < digits.adjusted() < 12 else f"{digits:e}"


@dataclass(frozen=True)
class Raw:
    def __call__(self, values: Values) -> Values:
        return values

    def term(self, name: str) -> str:
        return name


@dataclass(frozen=True)
class Log:
    epsilon: float

    def __call__(self, values: Values) -> Values:
        return np.log(np.maximum(values, self.epsilon) / self.epsilon)

    def term(self, name: str) -> str:
        return f"ln(max({name}, {exactly(self.epsilon)}) / {exactly(self.epsilon)})"


@dataclass(frozen=True)
class Cut:
    """1 above the point. `prev` is a cut at ε."""

    point: float

    def __call__(self, values: Values) -> Values:
        return (values > self.point).astype(np.float64)

    def term(self, name: str) -> str:
        return f"({name} > {exactly(self.point)})"


@dataclass(frozen=True)
class ZScore:
    mean: float
    sd: float

    def __post_init__(self) -> None:
        if self.sd <= 0:
            raise FewmarkError(f"A standard deviation should be above 0; got {self.sd}")

    def __call__(self, values: Values) -> Values:
        return (values - self.mean) / self.sd

    def term(self, name: str) -> str:
        return f"({name} {'+' if self.mean < 0 else '-'} {exactly(abs(self.mean))}) / {exactly(self.sd)}"


@dataclass(frozen=True)
class Rank:
    """A value above `i` of the edges, and not above the next, has `percentiles[i]`."""

    edges: tuple[float, ...]
    percentiles: tuple[int, ...]

    def __post_init__(self) -> None:
        if len(self.percentiles) != len(self.edges) + 1 or any(a >= b for a, b in pairwise(self.edges)):
            raise FewmarkError("A rank table needs rising edges, and one more percentile than edges")

    def __call__(self, values: Values) -> Values:
        return np.array(self.percentiles, dtype=np.float64)[np.searchsorted(self.edges, values)]

    def term(self, name: str) -> str:
        return f"percentile of {name}"  # in words, as rank(x) would be valid R with another meaning


@dataclass(frozen=True)
class Points:
    """A value above `edges[i]`, and not above the next, earns `points[i]`. The lowest range earns 0."""

    edges: tuple[float, ...]
    points: tuple[int, ...]

    def __post_init__(self) -> None:
        if not 0 < len(self.edges) == len(self.points) < MOST_RANGES:
            raise FewmarkError(f"A feature needs 1 to {MOST_RANGES - 1} cut points, and points for each")
        if any(low >= high for low, high in pairwise(self.edges)):
            raise FewmarkError(f"Cut points should rise; got {self.edges}")
        if any(low >= high for low, high in pairwise((0, *self.points, MOST_POINTS + 1))):
            raise FewmarkError(f"Points should rise from 1 to at most {MOST_POINTS}; got {self.points}")

    def __call__(self, values: Values) -> Values:
        n_passed = np.full(np.shape(values), len(self.edges), dtype=np.uint8)
        for edge in self.edges:  # several times as fast as a binary search
            n_passed -= values <= edge
        return np.array((0, *self.points), dtype=np.float64).take(n_passed)


Transform = Raw | Log | Cut | ZScore | Rank | Points
LEARNED: dict[DataType, Any] = {"zscore": ZScore, "rank": Rank, "cut": Cut, "points": Points}


def fixed_transform(data_type: DataType, epsilon: float) -> Transform:
    """The transform of a data type that learns nothing."""
    if data_type == "raw":
        return Raw()
    return Cut(epsilon) if data_type == "prev" else Log(epsilon)


def learn_transforms(
    data_type: DataType, values: Values, contrast: Values, epsilon: float
) -> list[Transform]:
    """One transform for each row of `values` (features, training samples). No feature may be constant.

    `contrast` weighs the samples by their outcome, and adds up to 0.
    """
    if data_type == "zscore":
        return _learn_zscores(values)
    if data_type == "rank":
        return _learn_ranks(values)
    if data_type == "cut":
        return _learn_cuts(values, contrast)
    return [fixed_transform(data_type, epsilon)] * len(values)


def _learn_zscores(values: Values) -> list[Transform]:
    sds = values.std(axis=1)
    means, sds = rounded(values.mean(axis=1), sds / 1000), rounded(sds, sds / 1000)
    return [ZScore(mean, sd) for mean, sd in zip(means.tolist(), sds.tolist(), strict=True)]


def _learn_cuts(values: Values, contrast: Values) -> list[Transform]:
    """Cut where the contrast between the two sides is greatest."""
    order = np.argsort(values, axis=1)
    ordered = np.take_along_axis(values, order, axis=1)
    distance = np.abs(np.cumsum(contrast[order], axis=1))[:, :-1]
    best = np.where(np.diff(ordered, axis=1) > 0, distance, -1).argmax(axis=1)
    features = np.arange(len(values))
    return [Cut(point) for point in between(ordered[features, best], ordered[features, best + 1]).tolist()]


def _learn_ranks(values: Values) -> list[Transform]:
    """Steps of about equal numbers of samples, each worth the percentile of its middle."""
    ordered = np.sort(values, axis=1)
    n = ordered.shape[1]
    is_break = np.diff(ordered, axis=1) > 0
    wanted = np.arange(1, RANK_STEPS) * n / RANK_STEPS
    counts = np.array([_nearest(np.flatnonzero(breaks) + 1, wanted) for breaks in is_break])
    edges = between(np.take_along_axis(ordered, counts - 1, 1), np.take_along_axis(ordered, counts, 1))
    return [
        _rank_table(dict(zip(c, e, strict=True)), n)
        for c, e in zip(counts.tolist(), edges.tolist(), strict=True)
    ]


def _nearest(available: NDArray[np.intp], wanted: Values) -> NDArray[np.intp]:
    return available[np.searchsorted((available[1:] + available[:-1]) / 2, wanted)]


def _rank_table(edge_after: dict[int, float], n: int) -> Rank:
    middles = (round(50 * (start + end) / n) for start, end in pairwise([0, *edge_after, n]))
    return Rank(tuple(edge_after.values()), tuple(middles))


def between(low: Values, high: Values) -> Values:
    """A short decimal that `low` is not above and `high` is."""
    short = rounded((low + high) / 2, (high - low) * 0.99)
    return np.where((low <= short) & (short < high), short, low)
