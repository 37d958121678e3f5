"""What the evaluation of one feature table found."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from fewmark.cohort.plan import Stage
from fewmark.evaluation.results.analyses import Ablation, Comparison, LeaveOut
from fewmark.evaluation.results.cohort import (
    Caution,
    CohortSummary,
    Confounder,
    FeatureTable,
    SampleList,
    SubgroupTable,
)
from fewmark.evaluation.results.models import ModelResult
from fewmark.evaluation.results.signature import SignatureResult
from fewmark.metrics.difference import Difference
from fewmark.models.catalogue import SIGNATURE, STACKED
from fewmark.models.selection import SelectionQC
from fewmark.settings.targets import Target, targets_of
from fewmark.signature import Signature

# Models of a table; scores made elsewhere; several tables; a stored signature on a new cohort.
Kind = Literal["features", "scores", "stacked", "validation"]


def lead_of(kind: Kind, models: Collection[str], best: str) -> str:
    """The model that a summary is about."""
    return next((name for name in (SIGNATURE.name, STACKED) if kind != "scores" and name in models), best)


@dataclass(frozen=True, kw_only=True, repr=False)
class FurtherFindings:
    """What only models that were trained on a feature table have."""

    best_black_box: str | None = None  # the best that is neither the signature nor the jury
    failed: dict[str, str] = field(default_factory=dict)  # model: reason
    skipped: dict[str, str] = field(default_factory=dict)
    signature_result: SignatureResult | None = None
    feature_qc: FeatureTable | None = None
    selection: SelectionQC | None = None  # of the best black box's final fit
    ablation: Ablation | None = None
    leave_out: LeaveOut | None = None
    covariates: list[str] = field(default_factory=list)  # of the models covariates and signature_covariates
    fitted: dict[str, Any] = field(default_factory=dict, compare=False)  # FittedModel; never in the file


@dataclass(frozen=True, kw_only=True, repr=False)
class Findings(FurtherFindings):
    """`models` holds those that finished, in the order asked for. The best are chosen on cross-validation."""

    kind: Kind
    cohort: CohortSummary
    samples: SampleList
    models: dict[str, ModelResult]
    best_model: str
    cautions: list[Caution]
    comparisons: list[Comparison]
    subgroups: list[SubgroupTable]
    confounders: list[Confounder]
    seed: int
    settings: dict[str, Any]  # flat options
    versions: dict[str, str]
    clinical: list[str] = field(default_factory=list)  # the columns that could enter the rule
    adjust: list[str] = field(default_factory=list)
    matched: str | None = None

    @property
    def signature(self) -> Signature | None:
        """The signature fitted on all development rows. It takes tables on the user's own scale."""
        return Signature.from_dict(self.signature_result.document) if self.signature_result else None

    @property
    def targets(self) -> tuple[Target, ...]:
        """The operating points that thresholds were locked at."""
        return targets_of(self.settings["specificity"], self.settings.get("sensitivity"))

    @property
    def lead(self) -> ModelResult:
        """The signature or the stacked model where there is one, else the best model."""
        return self.models[lead_of(self.kind, self.models, self.best_model)]

    def difference(self, first: str, second: str, stage: Stage = "cv") -> Difference | None:
        """The paired AUC of `first` minus that of `second`; None without both models or a holdout."""
        found = {
            (pair.first, pair.second): pair.difference for pair in self.comparisons if pair.stage == stage
        }
        if (second, first) in found:
            return replace(found[second, first], estimate=-found[second, first].estimate)
        return found.get((first, second))
