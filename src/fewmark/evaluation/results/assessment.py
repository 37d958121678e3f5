"""What the evaluation of several classes, a number or survival found."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import pandas as pd

from fewmark.cohort.plan import Stage
from fewmark.cohort.study import Source
from fewmark.evaluation.results.analyses import Comparison
from fewmark.evaluation.results.cohort import Caution, SampleList
from fewmark.evaluation.results.models import PermutationTest, Repeats
from fewmark.metrics.difference import Difference
from fewmark.metrics.estimate import Estimate
from fewmark.models.catalogue import SIGNATURE
from fewmark.outcomes.measures import Figures, Metric
from fewmark.signature import Signature

Column = list[float | None]


@dataclass(frozen=True, kw_only=True)
class AssessedModel:
    name: str
    description: str
    cv: Figures | None
    holdout: Figures | None
    predictions: dict[str, Column]  # by sample: out of fold, or else by the final model
    repeats: Repeats | None = None
    permutation: PermutationTest | None = None

    @property
    def stages(self) -> dict[Stage, Figures]:
        both: dict[Stage, Figures | None] = {"cv": self.cv, "holdout": self.holdout}
        return {stage: figures for stage, figures in both.items() if figures}


@dataclass(frozen=True, kw_only=True)
class Group:
    """Each model's first measure in a subgroup, or in a study that was left out."""

    column: str
    level: str
    stage: Literal["cv", "holdout", "left_out"]
    n_samples: int
    models: dict[str, Estimate]


@dataclass(frozen=True, kw_only=True, repr=False)
class Assessment:
    kind: Literal["features", "validation"]
    outcome: Literal["classes", "number", "survival"]
    outcome_columns: list[str]
    class_names: list[str]
    name: str
    n_features: int
    n_folds: int
    notes: list[str]  # how the files were understood, and what was done to the values
    sources: list[Source]
    samples: SampleList
    observed: dict[str, Column]  # by sample
    measures: list[Metric]  # the first is the headline
    models: dict[str, AssessedModel]
    failed: dict[str, str] = field(default_factory=dict)
    skipped: dict[str, str] = field(default_factory=dict)
    comparisons: list[Comparison]
    groups: list[Group]
    cautions: list[Caution]
    signature_document: dict[str, Any] | None
    clinical: list[str]
    adjust: list[str]
    settings: dict[str, Any]
    versions: dict[str, str]

    @property
    def signature(self) -> Signature | None:
        """The signature fitted on all development rows. It takes tables on the user's own scale."""
        return Signature.from_dict(self.signature_document) if self.signature_document else None

    @property
    def lead(self) -> AssessedModel:
        return self.models.get(SIGNATURE.name) or next(iter(self.models.values()))

    def difference(self, first: str, second: str, stage: Stage = "cv") -> Difference | None:
        """The paired first measure of `first` minus that of `second`; None without both or a holdout."""
        for pair in self.comparisons:
            if (pair.first, pair.second, pair.stage) == (first, second, stage):
                return pair.difference
            if (pair.second, pair.first, pair.stage) == (first, second, stage):
                return replace(pair.difference, estimate=-pair.difference.estimate)
        return None

    def left_out_mean(self, model: str) -> float | None:
        found = [
            one.models[model].value for one in self.groups if one.stage == "left_out" and model in one.models
        ]
        known = [value for value in found if value is not None]
        return sum(known) / len(known) if known else None

    def flat_keys(self) -> dict[str, Any]:
        flat: dict[str, Any] = {"outcome": self.outcome, "cautions": [one.text for one in self.cautions]}
        for name, stage, key, estimate in self._estimates():
            base = f"{key}_{name}" if stage == "cv" else f"holdout_{name}_{key}"
            flat |= {
                base: estimate.value,
                f"{base}_ci_lower": estimate.low,
                f"{base}_ci_upper": estimate.high,
            }
        for name, model in self.models.items():
            if model.permutation:
                flat[f"permutation_p_{name}"] = model.permutation.p_value
            if (mean := self.left_out_mean(name)) is not None:
                flat[f"leave_out_mean_{self.measures[0].key}_{name}"] = mean
        return flat

    def metrics_table(self) -> pd.DataFrame:
        """One row per model, set, group and metric."""
        rows = [(name, stage, "all", key, one) for name, stage, key, one in self._estimates()]
        rows += [
            (name, group.stage, f"{group.column}={group.level}", self.measures[0].key, one)
            for group in self.groups
            for name, one in group.models.items()
        ]
        columns = ["model", "set", "group", "metric", "value", "ci_lower", "ci_upper", "note"]
        return pd.DataFrame(
            [(*row, one.value, one.low, one.high, one.reason) for *row, one in rows], columns=columns
        )

    def predictions_table(self) -> pd.DataFrame:
        """One row per sample."""
        samples = self.samples
        table = pd.DataFrame({"sample_id": samples.ids, **self.observed, "set": samples.sets})
        table["fold"] = pd.array(samples.folds, dtype="Int64")
        if self.class_names:
            table["label"] = table["label"].map(dict(enumerate(self.class_names)))
        predicted = {
            f"{name}_{key}": column
            for name, model in self.models.items()
            for key, column in model.predictions.items()
        }
        return table.join(pd.DataFrame(predicted))

    def _estimates(self) -> Iterator[tuple[str, str, str, Estimate]]:
        for name, model in self.models.items():
            for stage, figures in model.stages.items():
                for measure in self.measures:
                    yield name, stage, measure.key, figures.estimates[measure.key]
                if figures.adjusted:
                    yield name, stage, f"adjusted_{self.measures[0].key}", figures.adjusted
