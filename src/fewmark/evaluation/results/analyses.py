"""Results that span models."""

from dataclasses import dataclass, field

from fewmark.cohort.plan import Stage
from fewmark.metrics.difference import Difference
from fewmark.metrics.estimate import Estimate
from fewmark.metrics.operating import OperatingPoint
from fewmark.metrics.pooling import Pooled


@dataclass(frozen=True, kw_only=True)
class Comparison:
    """The AUC of `first` minus that of `second`, on the same samples."""

    first: str
    second: str
    stage: Stage
    difference: Difference


@dataclass(frozen=True, kw_only=True)
class AblationFold:
    """Each subset's mean over the inner folds; None, with its reason in `undefined`, where there is none."""

    scores: dict[str, float | None]
    winner: str
    undefined: dict[str, str]


@dataclass(frozen=True, kw_only=True)
class Ablation:
    criterion: str  # sensitivity_at_100spec_healthy, or auc
    n_inner_folds: int
    groups: dict[str, int]  # name: features
    subsets: dict[str, int]
    folds: dict[str, list[AblationFold]]  # by model


@dataclass(frozen=True, kw_only=True)
class Transfer:
    """One model's AUCs across the groups of `LeaveOut`, in their order."""

    left_out: list[Estimate]  # trained on all the others
    mean_auc: float | None
    matrix: list[list[Estimate]]  # [trained on][tested on]; cross-validated on the diagonal
    pooled: Pooled | None = None  # of `left_out`
    rule: list[OperatingPoint] = field(default_factory=list)  # a formula's own, locked on all the others


@dataclass(frozen=True, kw_only=True)
class LeaveOut:
    """On the development rows."""

    column: str
    groups: list[str]
    n_cases: list[int]
    n_controls: list[int]
    models: dict[str, Transfer]
    # Each feature of the final signature by itself in each group: its AUC in the signature's direction.
    directions: dict[str, list[Estimate]] = field(default_factory=dict)
