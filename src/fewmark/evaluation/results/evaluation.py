"""The result of evaluating one feature table."""

from dataclasses import dataclass, field, replace
from typing import Any, Literal, Self

import pandas as pd

from fewmark.evaluation.results.analyses import Ablation, Comparison, LeaveOut
from fewmark.evaluation.results.cohort import (
    Caution,
    CohortSummary,
    Confounder,
    FeatureTable,
    SampleList,
    SubgroupTable,
)
from fewmark.evaluation.results.document import dump, load
from fewmark.evaluation.results.flat import flat_keys
from fewmark.evaluation.results.models import ModelResult, Stage
from fewmark.evaluation.results.signature import SignatureResult
from fewmark.evaluation.results.tables import metrics_table, predictions_table
from fewmark.metrics.difference import Difference
from fewmark.models.selection import SelectionQC
from fewmark.signature import Signature

Kind = Literal["features", "scores", "stacked"]  # models of a table; scores made elsewhere; several tables


@dataclass(frozen=True, kw_only=True, repr=False)
class Evaluation:
    """`models` holds those that finished, in the order asked for. The best are chosen on cross-validation."""

    kind: Kind
    cohort: CohortSummary
    samples: SampleList
    models: dict[str, ModelResult]
    best_model: str
    best_black_box: str | None  # the best that is neither the signature nor the jury
    failed: dict[str, str]  # model: reason
    skipped: dict[str, str]
    cautions: list[Caution]
    comparisons: list[Comparison]
    subgroups: list[SubgroupTable]
    confounders: list[Confounder]
    signature_result: SignatureResult | None = None
    feature_qc: FeatureTable | None = None
    selection: SelectionQC | None = None  # of the best black box's final fit
    ablation: Ablation | None = None
    leave_out: LeaveOut | None = None
    covariates: list[str] = field(default_factory=list)  # of the models covariates and signature_covariates
    seed: int
    settings: dict[str, Any]  # flat options
    versions: dict[str, str]
    fitted: dict[str, Any] = field(default_factory=dict, compare=False)  # FittedModel; never in the file

    @property
    def signature(self) -> Signature | None:
        """The signature fitted on all development rows. It takes tables on the user's own scale."""
        return Signature.from_dict(self.signature_result.document) if self.signature_result else None

    def difference(self, first: str, second: str, stage: Stage = "cv") -> Difference | None:
        """The paired AUC of `first` minus that of `second`; None without both models or a holdout."""
        found = {
            (pair.first, pair.second): pair.difference for pair in self.comparisons if pair.stage == stage
        }
        if (second, first) in found:
            return replace(found[second, first], estimate=-found[second, first].estimate)
        return found.get((first, second))

    def to_dict(self) -> dict[str, Any]:
        """results.json: the flat keys, then the whole under "evaluation"."""
        return dump(self, "evaluation", flat_keys(self), exclude={"fitted"})

    @classmethod
    def from_dict(cls, document: Any) -> Self:
        """The inverse of `to_dict`, without the fitted models."""
        return load(cls, "evaluation", document)

    def metrics_table(self) -> pd.DataFrame:
        """One row per model, set, group and metric."""
        return metrics_table(self)

    def predictions_table(self) -> pd.DataFrame:
        """One row per sample."""
        return predictions_table(self)

    def __repr__(self) -> str:
        return f"<Evaluation of {', '.join(self.models)} on {self.cohort.labelled.samples} samples>"
