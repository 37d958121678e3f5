"""What the training rows say of each feature of a signature."""

from dataclasses import dataclass


@dataclass(frozen=True)
class StandIn:
    """A feature that could be measured instead, with its rank correlation."""

    feature: str
    correlation: float


@dataclass(frozen=True)
class Evidence:
    is_supported: bool
    p_value: float  # of the feature by itself, by subject, and not adjusted for the number of features
    chosen: float | None  # the share of resamples whose card has it; None where no card was searched for
    stand_ins: tuple[StandIn, ...]
    beyond: tuple[str, ...] = ()  # what the test allowed for, in words

    @property
    def verdict(self) -> str:
        return "supported" if self.is_supported else "tentative"
