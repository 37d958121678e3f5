"""How well two classes were told apart."""

from dataclasses import dataclass, field
from typing import Literal

from fewmark.metrics.calibration import CalibrationCurve
from fewmark.metrics.decision import DecisionCurve, Sweep
from fewmark.metrics.estimate import Estimate
from fewmark.metrics.operating import OperatingPoint
from fewmark.metrics.roc import CurvePoint, PrecisionRecall, RocCurve
from fewmark.settings.targets import Rate, Target


@dataclass(frozen=True, kw_only=True)
class Headcount:
    samples: int
    cases: int
    controls: int
    healthy: int
    subjects: int  # exact duplicates count as one subject


@dataclass(frozen=True, kw_only=True)
class LockedPoint:
    """What a threshold that aims at a target achieved on rows that did not choose it."""

    target: float
    rate: Rate = "specificity"
    point: OperatingPoint
    is_on_score: bool = False  # its threshold is a formula's own score, and not the model's output
    n_setting_controls: int  # subjects behind the threshold; for a sensitivity, they are cases
    warning: str | None  # too few of them to set the threshold, or an interval that does not bear it out

    @property
    def aim(self) -> Target:
        return Target(self.rate, self.target)


@dataclass(frozen=True, kw_only=True)
class Decided:
    """The samples outside the undecided zone, or on which the jury did not abstain."""

    n_undecided: int
    rejection_rate: Estimate
    point: OperatingPoint


@dataclass(frozen=True, kw_only=True)
class Performance:
    """On out-of-fold predictions, or on the holdout. `undefined` gives the reason for a field that is None.

    `headline`, `decided` and `locked` use thresholds from other rows: the other folds, or the development
    set. `youden`, `on_curve` and `healthy` choose theirs on the rows that they judge, which flatters them.
    """

    n_cases: int
    n_controls: int
    auc: Estimate
    auc_method: str | None
    pooled_auc: Estimate | None = None  # of all folds' scores together, where `auc` is within folds
    adjusted_auc: Estimate | None = None  # among people alike in the columns that are adjusted for
    headline: OperatingPoint | None = None
    decided: Decided | None = None
    locked: list[LockedPoint] = field(default_factory=list)
    youden: OperatingPoint | None = None
    on_curve: list[CurvePoint] = field(default_factory=list)  # at 100, 99 and 95% specificity
    healthy: CurvePoint | None = None
    roc: RocCurve | None = None
    precision_recall: PrecisionRecall | None = None
    sweep: Sweep | None = None
    calibration: CalibrationCurve | None = None
    decision_curve: DecisionCurve | None = None
    decision_curve_at_prevalence: DecisionCurve | None = None
    undefined: dict[str, str] = field(default_factory=dict)

    @property
    def n_samples(self) -> int:
        return self.n_cases + self.n_controls

    def rule_in_words(self, samples: str) -> str:
        """What the headline rule achieved on these `samples`; empty where that is not known."""
        point = self.decided.point if self.decided else self.headline
        if point is None or point.sensitivity.value is None or point.specificity.value is None:
            return ""
        words = (
            f"On {self.n_samples} {samples}: sensitivity {point.sensitivity.value:.0%} "
            f"({point.tp} of {point.tp + point.fn}), specificity {point.specificity.value:.0%} "
            f"({point.tn} of {point.tn + point.fp})"
        )
        if self.decided and self.decided.n_undecided:
            words += f", and {self.decided.n_undecided} undecided"
        return f"{words}."


@dataclass(frozen=True, kw_only=True)
class PerSample:
    """A model's predictions, in the order in which the results list the samples."""

    scores: list[float | None]  # out-of-fold for development rows, else from the final model
    are_probabilities: bool  # false only for scores made elsewhere
    calls: list[int | None]  # 0, 1, or 2 for undecided
    aligned: list[float | None] | None = None  # `scores` with each fold's on the final model's scale


@dataclass(frozen=True, kw_only=True)
class Judgement(PerSample):
    """`threshold` is that of the headline figures, in `threshold_unit`."""

    name: str
    cv: Performance
    holdout: Performance | None
    auc_drop: float | None
    fold_aucs: list[float | None]
    auc_std: float | None
    threshold: float | None
    threshold_unit: Literal["probability", "score"]
    target: Target | None = None  # that it is locked at


@dataclass(frozen=True, kw_only=True)
class SubgroupPoint:
    """A subgroup at the headline threshold, or at one that is locked at `target`."""

    target: Target | None
    tp: int
    fn: int
    tn: int
    fp: int
    sensitivity: Estimate
    specificity: Estimate


@dataclass(frozen=True, kw_only=True)
class SubgroupScore:
    """One model in one subgroup. Calls are the headline ones, unless marked `youden`."""

    sensitivity: Estimate
    specificity: Estimate
    auc: Estimate
    auc_against_all_controls: Estimate | None  # only for a subgroup without controls
    youden_sensitivity: Estimate
    youden_specificity: Estimate
    points: list[SubgroupPoint] = field(default_factory=list)  # the headline one, then each locked one


@dataclass(frozen=True, kw_only=True)
class Subgroup:
    level: str
    n_samples: int
    n_cases: int
    models: dict[str, SubgroupScore]
