"""The units of work: one selection, or one model on one split. They are small and picklable."""

import logging
from dataclasses import dataclass, field
from time import perf_counter
from typing import Any, Literal

import numpy as np

from fewmark.cohort.table import Table
from fewmark.errors import FewmarkError
from fewmark.evaluation.explanation import Explained, explain_rows
from fewmark.evaluation.plan import Split
from fewmark.metrics.estimate import Flags, Floats, Positions
from fewmark.metrics.roc import auc
from fewmark.models.pipeline import Baseline, Formula, Trained, train, without_gaps
from fewmark.models.registry import FORMULA_MODELS
from fewmark.models.selection import Selection, SelectionQC, select_features
from fewmark.settings import Settings
from fewmark.settings.execution import ExecutionSettings
from fewmark.signature.model import UNDECIDED, Signature

# What a fit is for: scores in the right order; probabilities; a fold of the main run; the final model.
Purpose = Literal["ranking", "probability", "fold", "final"]
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Workload:
    """What every task of a feature table shares. The table is on its scale, in the plan's order."""

    table: Table
    abundances: bool
    settings: Settings

    def part(self, rows: Positions, columns: Positions | None) -> Table:
        table = self.table.take_rows(rows)
        return table if columns is None else table.take_columns(columns)


@dataclass(frozen=True)
class Failure:
    error: str


@dataclass(kw_only=True)
class Fit:
    """Arrays follow the split's test rows, but `importances` follows `columns`, of the whole table."""

    scores: Floats
    columns: Positions | None = None
    importances: Floats | None = None
    seconds: float | None = None
    positive: Flags | None = None  # this and the next are a formula's own calls
    undecided: Flags | None = None
    signature: Signature | None = None
    auc_by_size: dict[int, float | None] = field(default_factory=dict)
    explained: Explained | None = None
    selection: SelectionQC | None = None
    model: Trained | None = None


@dataclass(frozen=True)
class SelectTask:
    split: Split
    columns: Positions | None

    def run(self, work: Workload) -> Selection:
        table, rows, settings = work.part(self.split.train, self.columns), self.split.train, work.settings
        chosen = select_features(
            without_gaps(table),
            self.split.design.labels[rows],
            method=settings.evaluation.selection,
            n_keep=max(1, int(table.shape[1] * settings.evaluation.top_percentile / 100 + 1e-9)),
            seed=settings.execution.seed,
            groups=self.split.design.groups(rows),
        )
        return Selection(_among(self.columns, chosen.columns), chosen.qc)


@dataclass(frozen=True)
class FitTask:
    model: str
    split: Split
    columns: Positions | None = None  # None for all
    purpose: Purpose = "probability"
    to_explain: Positions | None = None  # rows, of which those in the test part are explained
    execution: ExecutionSettings = field(default_factory=ExecutionSettings)  # for its `jobs`

    def run(self, work: Workload) -> Fit:
        started = perf_counter()
        model = self._train(work)
        seconds, columns = perf_counter() - started, _among(self.columns, model.columns)
        test = work.part(self.split.test, columns)
        fit = Fit(scores=self._scores(model, test))
        if self.purpose in ("fold", "final"):
            fit.columns, fit.seconds, fit.model = columns, seconds, model if self.purpose == "final" else None
            if isinstance(model, Baseline):
                fit.importances = model.importances()
            else:
                self._describe_formula(fit, model, test)
        if self.to_explain is not None:
            fit.explained = explain_rows(model, work, self, columns, fit.scores)
        return fit

    def _train(self, work: Workload) -> Trained:
        rows, design = self.split.train, self.split.design
        search: dict[str, Any] = {"abundances": work.abundances, "n_jobs": self.execution.jobs}
        if self.purpose == "ranking":
            search["calibration_folds"] = 0
        table = work.part(rows, self.columns)
        if (annotations := work.settings.signature.feature_annotations) is not None:
            search["feature_annotations"] = annotations.loc[table.features]
        return train(self.model, table, design.labels[rows], design.groups(rows), work.settings, **search)

    def _scores(self, model: Trained, test: Table) -> Floats:
        if not len(test):
            return np.empty(0)
        is_uncalibrated = self.purpose == "ranking" and self.model in FORMULA_MODELS
        scores = model.estimator.decision_function(test) if is_uncalibrated else model.probability(test)
        if not np.isfinite(scores).all():
            raise FewmarkError("The model gave probabilities that are not numbers")
        return scores

    def _describe_formula(self, fit: Fit, model: Formula, test: Table) -> None:
        classifier = model.estimator
        fit.positive = classifier.predict(test) == 1 if len(test) else np.empty(0, dtype=bool)
        fit.undecided = classifier.call(test) == UNDECIDED if len(test) else np.empty(0, dtype=bool)
        if self.model != "signature":
            return
        fit.signature, coefficients = classifier.signature_, classifier.signature_.coefficients
        fit.columns = _among(self.columns, test.features.get_indexer(list(coefficients)))
        fit.importances = np.abs(list(coefficients.values())).astype(np.float64)
        if self.purpose == "fold":
            labels = self.split.design.labels[self.split.test]
            fit.auc_by_size = {
                size: auc(labels, best.score(test)) for size, best in classifier.by_size_.items()
            }


def attempt(work: Workload, task: FitTask | SelectTask) -> Any:
    """The task's result, or its `Failure`: one model's trouble must not cost the others theirs."""
    try:
        return task.run(work)
    except Exception as error:
        log.debug("A task failed", exc_info=True)
        first_line = f"{type(error).__name__}: {error}".splitlines()[0]
        return Failure(str(error) if isinstance(error, FewmarkError) else first_line)


def _among(columns: Positions | None, positions: Positions) -> Positions:
    return positions if columns is None else columns[positions]
