"""How one model did. Per-sample lists follow `Evaluation.samples`."""

from dataclasses import dataclass, field
from typing import Literal

from fewmark.metrics.calibration import Calibration
from fewmark.metrics.decision import DecisionCurve, Sweep
from fewmark.metrics.estimate import Estimate
from fewmark.metrics.operating import OperatingPoint
from fewmark.metrics.roc import CurvePoint, PrecisionRecall, RocCurve

Stage = Literal["cv", "holdout"]
# Names of the models that are built on other models or on annotations.
COVARIATES, COMBINED, STACKED = "covariates", "signature_covariates", "stacked"


@dataclass(frozen=True, kw_only=True)
class LockedPoint:
    """What a threshold that aims at a specificity achieved on rows that did not choose it."""

    target: float
    point: OperatingPoint
    n_setting_controls: int  # subjects behind the threshold
    warning: str | None  # too few controls to set the threshold, or to confirm it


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
    headline: OperatingPoint | None = None
    decided: Decided | None = None
    locked: list[LockedPoint] = field(default_factory=list)
    youden: OperatingPoint | None = None
    on_curve: list[CurvePoint] = field(default_factory=list)  # at 100, 99 and 95% specificity
    healthy: CurvePoint | None = None
    roc: RocCurve | None = None
    precision_recall: PrecisionRecall | None = None
    sweep: Sweep | None = None
    calibration: Calibration | None = None
    decision_curve: DecisionCurve | None = None
    decision_curve_at_prevalence: DecisionCurve | None = None
    undefined: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class FeatureEffect:
    """One feature over the explained samples: a row of the beeswarm, and a dependence plot."""

    feature: str
    mean_abs: float
    values: list[float | None]
    contributions: list[float]
    interacts_with: str | None  # another of the explanation's features


@dataclass(frozen=True, kw_only=True)
class Step:
    feature: str
    value: float | None
    contribution: float


@dataclass(frozen=True, kw_only=True)
class Waterfall:
    """base + the steps + rest = output."""

    kind: Literal["true positive", "false positive"]
    sample: int  # position in `Evaluation.samples`
    probability: float
    base: float
    steps: list[Step]
    rest: float
    n_rest: int
    output: float


@dataclass(frozen=True, kw_only=True)
class Explanation:
    """Each sample is explained by a model that was not trained on it: its fold's, or the final one."""

    unit: str
    stage: Stage
    samples: list[int]  # positions in `Evaluation.samples`
    effects: list[FeatureEffect]  # the leading features, by falling mean |contribution|
    mean_abs: dict[str, float]  # of more features than `effects` holds
    waterfalls: list[Waterfall]


@dataclass(frozen=True, kw_only=True)
class Repeats:
    """The cross-validated AUC on each partition, the first being the headline one."""

    aucs: list[float]
    mean: float
    std: float


@dataclass(frozen=True, kw_only=True)
class PermutationTest:
    null_aucs: list[float]
    p_value: float


@dataclass(frozen=True, kw_only=True)
class ModelResult:
    """`threshold` is the locked one, in `threshold_unit`; those of `locked` points apply to `scores`."""

    name: str
    cv: Performance
    holdout: Performance | None
    auc_drop: float | None
    fold_aucs: list[float | None]
    auc_std: float | None
    scores: list[float | None]  # out-of-fold for development rows, else from the final model
    are_probabilities: bool  # false only for scores made elsewhere
    calls: list[int | None]  # 0, 1, or 2 for undecided
    threshold: float | None
    threshold_unit: Literal["probability", "score"]
    training_time_sec: float | None = None
    n_features: int | None = None  # that the final model uses
    importances: dict[str, float] | None = None  # of the final model, falling
    stability: dict[str, float] | None = None  # share of folds with the feature in their top ten
    coefficient_direction: Literal["positive", "negative"] | None = None
    refit_features: list[str] | None = None
    explanation: Explanation | None = None
    repeats: Repeats | None = None
    permutation: PermutationTest | None = None
