"""What is known of the final signature beyond its performance."""

from dataclasses import dataclass
from typing import Any

from fewmark.metrics.estimate import Estimate


@dataclass(frozen=True, kw_only=True)
class ClassSummary:
    """A feature's values in one class of the development set, or of a validation cohort."""

    n: int
    mean: float
    quantiles: list[float]  # 5, 25, 50, 75 and 95%
    prevalence: Estimate  # share of values above zero


@dataclass(frozen=True, kw_only=True)
class Drift:
    """A feature in a new cohort. The first two fields are as in its training profile."""

    detected: float
    percentiles: list[float] | None
    auc: Estimate  # of the feature by itself, turned so that over 0.5 is the signature's direction

    @property
    def verdict(self) -> str:
        if self.auc.low is not None and self.auc.low > 0.5:
            return "holds"
        return "reversed" if self.auc.high is not None and self.auc.high < 0.5 else "unclear"


@dataclass(frozen=True, kw_only=True)
class SignatureFeature:
    """`values` follow `Evaluation.samples` and are on the models' scale; a large signature lacks its last."""

    feature: str
    coefficient: int
    values: list[float | None] | None
    controls: ClassSummary | None
    cases: ClassSummary | None
    fold_share: float  # of the folds whose signature holds it
    drift: Drift | None = None  # only in a validation


@dataclass(frozen=True, kw_only=True)
class Member:
    """A signature of the family, with its training fit, or of a fold."""

    coefficients: dict[str, int]
    weights: dict[str, int] | None = None  # the same or, on a points card, each feature's most points
    language: str
    data_type: str
    fit: float | None


@dataclass(frozen=True, kw_only=True)
class Frequency:
    """The share of some signatures that hold a feature, in all and with each sign."""

    feature: str
    share: float
    positive: float
    negative: float


@dataclass(frozen=True, kw_only=True)
class FamilySummary:
    size: int
    members: list[Member]  # the best few
    frequencies: list[Frequency]
    permutation_importance: dict[str, float]  # mean AUC lost on the development rows, falling


@dataclass(frozen=True, kw_only=True)
class SizeAccuracy:
    """The test AUC of each fold's best signature of `size` features, or of its next smaller one."""

    size: int
    fold_aucs: list[float]
    mean: float
    std: float


@dataclass(frozen=True, kw_only=True)
class SignatureResult:
    document: dict[str, Any]  # signature.json
    scores: list[float]  # of the final signature, which was trained on the development rows
    training_auc: float | None
    features: list[SignatureFeature]  # the heaviest first
    family: FamilySummary
    fold_signatures: list[Member]
    fold_frequencies: list[Frequency]
    by_size: list[SizeAccuracy]
    n_evaluated: int
