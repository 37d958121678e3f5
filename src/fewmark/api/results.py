"""`Evaluation` and `Scoreboard`: the findings, with their exports and their display in a notebook."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

import pandas as pd

from fewmark.evaluation.results import stored
from fewmark.evaluation.results.assessment import Assessment
from fewmark.evaluation.results.findings import Findings
from fewmark.evaluation.results.flat import flat_keys
from fewmark.evaluation.results.scoreboard import ScoreboardFindings
from fewmark.evaluation.results.tables import metrics_table, predictions_table


@dataclass(frozen=True, kw_only=True, repr=False)
class Evaluation(Findings):
    """The result of evaluating one feature table, as `evaluate`, `run` and `load_results` give it.

    Parameters
    ----------
    models : dict of str to ModelResult
        Each finished model's `cv` and `holdout` performance, scores, calls and explanation.
    best_model, best_black_box : str
        The best on cross-validation, and the best that is no formula.
    failed, skipped : dict of str to str
        Why a model did not finish.
    cautions, comparisons, subgroups, confounders : list
        What a reader should know; paired differences in AUC; the analyses of the annotations.
    signature_result, feature_qc, selection, ablation, leave_out, covariates
        The further analyses, where they ran.
    clinical, adjust, matched
        The columns that had those roles.
    kind, cohort, samples, seed, settings, versions
        What ran, and on whom.
    fitted : dict of str to FittedModel
        The final models, which score new tables.

    Examples
    --------
    >>> from fewmark import evaluate_scores
    >>> evaluate_scores([1, 2, 3, 4], [0, 0, 1, 1]).to_dict()["auc_score"]
    1.0
    """

    def to_dict(self) -> dict[str, Any]:
        """results.json: the flat keys, then the whole under "evaluation"."""
        return stored.dump(self, "evaluation", flat_keys(self))

    @classmethod
    def from_dict(cls, document: object) -> Self:
        """The inverse of `to_dict`, without the fitted models."""
        return stored.load(cls, "evaluation", document)

    def metrics_table(self) -> pd.DataFrame:
        """One row per model, set, group and metric."""
        return metrics_table(self)

    def predictions_table(self) -> pd.DataFrame:
        """One row per sample."""
        scores = self.signature_result.scores if self.signature_result else None
        return predictions_table(self.samples, self.models, scores)

    def __repr__(self) -> str:
        return f"<Evaluation of {', '.join(self.models)} on {self.cohort.labelled.samples} samples>"

    def _repr_html_(self) -> str:
        from fewmark.report import summary_html

        return summary_html(self)


@dataclass(frozen=True, kw_only=True, repr=False)
class Scoreboard(ScoreboardFindings):
    """The result of evaluating several feature tables, as `evaluate_tables` and `run` give it.

    Parameters
    ----------
    rows : list of ScoreboardRow
        One for each table, the best first.
    evaluations : dict of str to Evaluation
        Each table's own.
    stacked : Evaluation or None
        Of the models "stacked" and "best_single".
    stacked_members : list of (str, str)
        The table and the name of each model in the stack.
    failed : dict of str to str
        Why a model did not finish.

    Examples
    --------
    >>> evaluate_tables({"arms": arms, "sites": sites}, y).table()  # doctest: +SKIP
    """

    stacked: Evaluation | None
    evaluations: Mapping[str, Evaluation] = field(default_factory=dict, compare=False)

    @classmethod
    def of(cls, found: ScoreboardFindings) -> Self:
        stacked = Evaluation(**vars(found.stacked)) if found.stacked else None
        evaluations = {name: Evaluation(**vars(one)) for name, one in found.evaluations.items()}
        return replace(cls(**vars(found)), stacked=stacked, evaluations=evaluations)

    def table(self) -> pd.DataFrame:
        """One row per feature table."""
        return pd.DataFrame(self.records())

    def to_dict(self) -> dict[str, Any]:
        """The rows, the stacked model's flat keys, then the whole under "scoreboard"."""
        flat = {
            "tables": self.records(),
            "best_single_evaluator": self.rows[0].evaluator,
            "best_single_auc": self.rows[0].best_auc,
            "stacking": flat_keys(self.stacked) if self.stacked else None,
        }
        return stored.dump(self, "scoreboard", flat)

    @classmethod
    def from_dict(cls, document: object) -> Self:
        """The inverse of `to_dict`, without `evaluations`."""
        return stored.load(cls, "scoreboard", document)

    def __repr__(self) -> str:
        return f"<Scoreboard of {', '.join(row.evaluator for row in self.rows)}>"

    def _repr_html_(self) -> str:
        shown = ["evaluator", "status", "n_features", "best_model", "best_auc", "holdout_auc", "auc_drop"]
        return self.table()[shown].to_html(index=False, float_format="{:.3f}".format, na_rep="")


@dataclass(frozen=True, kw_only=True, repr=False)
class OutcomeEvaluation(Assessment):
    """The result for several classes, a number or survival, as `evaluate`, `run` and `validate` give it.

    Parameters
    ----------
    outcome : {'classes', 'number', 'survival'}
        Its kind.
    measures : list of Metric
        What was measured. The first is the headline, which comparisons and groups use.
    models : dict of str to AssessedModel
        Each finished model's figures, under `cv` and `holdout`, and its predictions.
    comparisons, groups, cautions : list
        Paired differences; subgroups and left-out studies; what a reader should know.
    failed, skipped : dict of str to str
        Why a model did not finish.
    samples, observed, outcome_columns, class_names, clinical, adjust
        Who was judged, and on which columns.
    kind, name, n_features, n_folds, notes, sources, signature_document, settings, versions
        What ran.

    Examples
    --------
    >>> evaluate(X, days, outcome="number").to_dict()["holdout_signature_spearman"]  # doctest: +SKIP
    """

    def to_dict(self) -> dict[str, Any]:
        """results.json: the flat keys, then the whole under "assessment"."""
        return stored.dump(self, "assessment", self.flat_keys())

    @classmethod
    def from_dict(cls, document: object) -> Self:
        """The inverse of `to_dict`."""
        return stored.load(cls, "assessment", document)

    def __repr__(self) -> str:
        return f"<OutcomeEvaluation of {', '.join(self.models)} on {len(self.samples.ids)} samples>"


Results = Evaluation | Scoreboard | OutcomeEvaluation
