"""All that a signature holds. The card and the file are made from this."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from fewmark.cohort.scale import Scale
from fewmark.errors import FewmarkError, listed
from fewmark.signature.calibration import Calibration
from fewmark.signature.evidence import Evidence
from fewmark.signature.formula import Formula
from fewmark.signature.links import ClassLink, Link
from fewmark.signature.rule import DecisionRule, TrainingFit


@dataclass(frozen=True, kw_only=True, repr=False)
class SignatureParts(DecisionRule, Formula):
    scale: Scale = field(default_factory=Scale)
    calibration: Calibration | None = None
    link: Link | None = None  # in place of a threshold and a calibration, for other outcomes than two classes
    training: TrainingFit | None = None
    evidence: Mapping[str, Evidence] = field(default_factory=dict)
    costs: Mapping[str, float] = field(default_factory=dict)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.scale.profiles and (unknown := self.coefficients.keys() - self.scale.profiles.keys()):
            raise FewmarkError(f"The training profile is missing for {listed(sorted(unknown))}")
        n_classes = len(self.link.classes) if isinstance(self.link, ClassLink) else 0
        if self.link and (self.data_type != "points" or n_classes != len(self.class_starts)):
            raise FewmarkError("The link does not fit the card's points")
        if self.interval and (
            self.threshold is None or not self.interval[0] <= self.threshold <= self.interval[1]
        ):
            raise FewmarkError(f"The interval {self.interval} should hold the threshold {self.threshold}")

    @property
    def is_in_percent(self) -> bool:
        return self.data_type == "points" and self.scale.unit not in ("fractions", "other")

    def has_percent_cuts(self, feature: str) -> bool:
        return self.is_in_percent and feature not in self.scale.clinical

    @property
    def total_cost(self) -> float | None:
        """Of the features that have a cost; None if none has."""
        return float(f"{sum(self.costs.values()):.12g}") if self.costs else None
