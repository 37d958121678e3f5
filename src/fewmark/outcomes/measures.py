"""What an outcome's predictions are measured by, and the figures that come of it."""

from dataclasses import dataclass, field
from typing import Literal

from fewmark.metrics.estimate import Estimate

# What values a measure can take, which decides the scale that its interval is made on.
Range = Literal["share", "correlation", "positive", "at_most_1"]


@dataclass(frozen=True)
class Metric:
    key: str
    title: str
    range: Range
    chance: float | None = None


@dataclass(frozen=True, kw_only=True)
class RiskGroup:
    """Kaplan and Meier's curve of the samples that were put into one group."""

    name: str
    times: list[float]
    survival: list[float]
    n_at_risk: list[int]  # at each of `Details.risk_times`
    n_events: int


@dataclass(frozen=True, kw_only=True)
class Agreement:
    """Predicted against observed, of single samples or of bins of them."""

    title: str
    predicted: list[float]
    observed: list[float]


@dataclass(frozen=True, kw_only=True)
class Details:
    """What is drawn. An outcome fills the parts that it has."""

    agreements: list[Agreement] = field(default_factory=list)
    confusion: list[list[int]] = field(default_factory=list)  # by true class, then by call
    risk_groups: list[RiskGroup] = field(default_factory=list)
    risk_times: list[float] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class Figures:
    """Of one model on one set of samples."""

    n_samples: int
    estimates: dict[str, Estimate]  # by the measure's key
    adjusted: Estimate | None  # the first measure, among samples that are alike in the adjusted columns
    details: Details
