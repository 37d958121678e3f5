"""The result of evaluating several feature tables on the same samples and folds."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Literal

from fewmark.evaluation.results.findings import Findings


@dataclass(frozen=True, kw_only=True)
class ScoreboardRow:
    """One table, by the model that did best on cross-validation."""

    evaluator: str
    status: Literal["OK", "PARTIAL", "FAILED"]
    error_detail: str | None
    n_features: int
    best_model: str | None = None
    best_auc: float | None = None
    best_auc_ci_lower: float | None = None
    best_auc_ci_upper: float | None = None
    aucs: dict[str, float | None] = field(default_factory=dict)
    cv_folds: int | None = None
    nested_cv: bool | None = None
    n_samples: int | None = None
    n_positive: int | None = None
    sensitivity: float | None = None
    specificity: float | None = None
    sens_at_100spec: float | None = None
    n_detected_at_100spec: int | None = None
    sens_at_95spec: float | None = None
    sens_at_100spec_healthy: float | None = None
    best_sens_100spec_healthy: float | None = None
    holdout_auc: float | None = None
    holdout_auc_ci_lower: float | None = None
    holdout_auc_ci_upper: float | None = None
    holdout_sens_100spec: float | None = None
    holdout_n_train: int | None = None
    holdout_n_test: int | None = None
    auc_drop: float | None = None
    selection_method: str | None = None
    n_selected_features: int | None = None
    selection_total_input: int | None = None


@dataclass(frozen=True, kw_only=True, repr=False)
class ScoreboardFindings:
    """`stacked` holds the models "stacked" and "best_single", the best model of the first row's table."""

    rows: list[ScoreboardRow]  # the best first
    stacked: Findings | None
    stacked_members: list[tuple[str, str]]  # table, model
    failed: dict[str, str]  # "table: model", or "stacked": reason
    evaluations: Mapping[str, Findings] = field(default_factory=dict, compare=False)  # each has its own file

    @property
    def cautions(self) -> list[str]:
        """Those of every table, the gravest first. One that holds for only some tables names them."""
        raised = [(caution, table) for table, found in self.evaluations.items() for caution in found.cautions]
        tables: dict[str, list[str]] = {}
        for caution, table in sorted(raised, key=lambda pair: pair[0].rank):
            tables.setdefault(caution.text, []).append(table)
        lost = [
            f"{name} failed: {why}"
            for name, why in self.failed.items()
            if name.rpartition(": ")[0] not in self.evaluations
        ]
        return lost + [
            text if len(names) == len(self.rows) else f"{', '.join(names)}: {text}"
            for text, names in tables.items()
        ]

    def records(self) -> list[dict[str, object]]:
        """The rows, with a column for each model's AUC."""
        records = [asdict(row) for row in self.rows]
        for record in records:
            record.update({f"auc_{model}": value for model, value in record.pop("aucs").items()})
        return records
