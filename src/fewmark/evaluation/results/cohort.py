"""Who was evaluated, on what, and what looked wrong."""

from dataclasses import dataclass, field
from typing import Literal, get_args

from fewmark.cohort.study import Source
from fewmark.cohort.units import Unit
from fewmark.outcomes.binary.results import Headcount, Subgroup

# A duplicate is a holdout row that repeats a development row. It is scored but not judged.
SampleSet = Literal["development", "holdout", "duplicate", "unlabelled"]
SubgroupRole = Literal["cancer_type", "assay", "other"]


@dataclass(frozen=True, kw_only=True)
class SampleList:
    """The labelled samples in the cohort's order, then the unlabelled. No other result holds an id."""

    ids: list[str]
    labels: list[int | None]
    sets: list[SampleSet]
    folds: list[int | None]
    left_out: dict[str, list[str]]  # reason: ids


@dataclass(frozen=True, kw_only=True)
class CohortSummary:
    name: str
    class_names: tuple[str, str]  # control, case
    labelled: Headcount
    development: Headcount
    holdout: Headcount | None
    split: Literal["given", "drawn", "none"]
    n_folds: int
    n_unlabelled: int
    left_out: dict[str, int]  # reason: count
    n_duplicates: int  # rows that repeat an earlier one
    n_features: int
    n_missing: int  # cells, in the labelled rows
    scale: Unit
    actions: list[str]  # what was done to the values
    notes: list[str]  # how the files were understood
    sources: list[Source]


@dataclass(frozen=True, kw_only=True)
class FeatureTable:
    """One entry per feature, from the development rows."""

    feature: list[str]
    n_missing: list[int]
    pct_missing: list[float]
    is_zero_variance: list[bool]
    univariate_auc: list[float | None]
    mutual_info: list[float | None]
    p_value: list[float | None]
    fdr: list[float | None]


@dataclass(frozen=True, kw_only=True)
class Confounder:
    """How well an annotation column alone tells the classes apart, in whichever direction."""

    column: str
    kind: Literal["numeric", "categorical"]
    auc: float
    p_value: float
    is_flagged: bool


@dataclass(frozen=True, kw_only=True)
class SubgroupTable:
    column: str
    role: SubgroupRole
    groups: list[Subgroup]  # the largest first; ranges of a number in their order
    n_groups_left_out: int
    holdout_groups: list[Subgroup] = field(default_factory=list)  # `groups` are of the cross-validation


# In the order of how much each should change a decision.
CautionKind = Literal[
    "trained_on",
    "perfect_feature",
    "backwards",
    "no_signal",
    "depth",
    "missingness",
    "confounder",
    "matched",
    "study_drop",
    "drop",
    "failed",
    "unstable_features",
    "reversed_features",
    "duplicates",
    "withheld",
    "no_holdout",
    "small_holdout",
    "few_controls",
    "unstable",
    "skipped",
    "one_feature_group",
]


@dataclass(frozen=True)
class Caution:
    """Plain words that hold no sample or subject id."""

    kind: CautionKind
    text: str
    model: str | None = None

    @property
    def rank(self) -> int:
        return get_args(CautionKind).index(self.kind)
