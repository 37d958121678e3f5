"""The units of work: one selection, or one model on one split. They are small and picklable."""

import logging
from contextlib import suppress
from dataclasses import dataclass, field
from importlib import import_module
from time import perf_counter
from typing import Literal

import numpy as np
import pandas as pd

from fewmark.cohort.fill import without_gaps
from fewmark.cohort.plan import Split
from fewmark.cohort.scale import Scale, ScaledTable
from fewmark.errors import FewmarkError
from fewmark.metrics.estimate import Flags, Floats, Positions
from fewmark.models.contributions import Contributions
from fewmark.models.formulas import TrainedFormula
from fewmark.models.record import Model, Trained, TrainingSet
from fewmark.models.selection import Selection, SelectionQC, select_features
from fewmark.models.selection.boruta import IMPORTS as BORUTA_IMPORTS
from fewmark.outcomes.protocols import Outcome
from fewmark.settings.evaluation import SelectionMethod
from fewmark.settings.targets import Target
from fewmark.signature import Signature
from fewmark.signature.rule import Calls

# What a fit is for: scores in the right order; probabilities that are then aligned with another fit's;
# calibrated probabilities; a fold of the main run; the final model.
Purpose = Literal["ranking", "aligning", "probability", "fold", "final"]
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Workload:
    """What every task of a feature table shares. Kept tasks are reused only if all of it is the same."""

    table: ScaledTable
    scale: Scale
    models: dict[str, Model]
    seed: int
    selection: SelectionMethod = "none"
    top_percentile: float = 100
    checksums: tuple[str, ...] = ()  # of the files that models read by themselves

    def __post_init__(self) -> None:
        """Import now what the tasks need, as first imports from several threads can collide."""
        modules = [module for model in self.models.values() for module in model.imports]
        if self.selection == "boruta_shap":
            modules += BORUTA_IMPORTS
        for module in modules:
            with suppress(ImportError):  # the task that needs it will fail, and say so
                import_module(module)

    def __setstate__(self, state: dict[str, object]) -> None:
        """On a Dask worker too."""
        self.__dict__.update(state)
        self.__post_init__()

    def part(self, rows: Positions, columns: Positions | None) -> ScaledTable:
        table = self.table.take_rows(rows)
        return table if columns is None else table.take_columns(columns)


@dataclass(frozen=True)
class Failure:
    error: str


@dataclass(frozen=True)
class Explained:
    """`is_sampled` is false for the rows that are explained only because they score highest."""

    rows: Positions
    is_sampled: Flags
    features: pd.Index
    contributions: Contributions


@dataclass(kw_only=True)
class Fit:
    """Arrays follow the split's test rows."""

    scores: Floats
    training_scores: Floats | None = None  # of the training rows, by which fits are put on one scale
    calls: Calls | None = None
    locked_calls: dict[Target, Calls] = field(default_factory=dict)  # by a formula
    withheld: Flags | None = None  # likewise
    importances: pd.Series | None = None
    seconds: float | None = None
    signature: Signature | None = None
    metric_by_size: dict[int, float | None] = field(default_factory=dict)
    explained: Explained | None = None
    selection: SelectionQC | None = None
    model: Trained | None = None  # only the final one is kept


@dataclass(frozen=True)
class SelectTask:
    split: Split[Outcome]
    columns: Positions | None

    def run(self, work: Workload, n_threads: int) -> Selection:
        table = work.part(self.split.train, self.columns)
        design = self.split.training
        chosen = select_features(
            without_gaps(table.dense(), work.scale.gap_strata(design.outcome.strata)),
            design.outcome.target,
            method=work.selection,
            n_keep=max(1, int(table.shape[1] * work.top_percentile / 100 + 1e-9)),
            seed=work.seed,
            groups=design.groups,
        )
        return chosen if self.columns is None else Selection(self.columns[chosen.columns], chosen.qc)


@dataclass(frozen=True)
class FitTask:
    model: str
    split: Split[Outcome]
    columns: Positions | None = None  # None for all
    purpose: Purpose = "probability"
    to_explain: Positions | None = None  # rows, of which those in the test part are explained
    may_stop_early: bool = False  # Ctrl-C then gives the best signature so far

    def run(self, work: Workload, n_threads: int) -> Fit:
        design = self.split.training
        if not design.most_folds:
            codes, names = design.outcome.strata
            lacking = next(name for code, name in enumerate(names) if code not in codes)
            raise FewmarkError(f"The training rows lack {lacking} samples")
        table = work.part(self.split.train, self.columns)
        training = TrainingSet(
            table,
            design,
            work.scale,
            work.seed,
            n_threads,
            only_ranks=self.purpose == "ranking",
            has_inner_fits=self.purpose not in ("ranking", "aligning"),
            is_final=self.purpose == "final",
        )
        started = perf_counter()
        model = work.models[self.model].train(training)
        seconds = perf_counter() - started
        found = model.estimator if isinstance(model, TrainedFormula) else None
        if found and found.is_interrupted and not self.may_stop_early:
            raise KeyboardInterrupt
        test = work.part(self.split.test, self.columns)
        fit = Fit(scores=model.probability(test) if len(test) else np.empty(0))
        if not np.isfinite(fit.scores[:, 0] if fit.scores.ndim > 1 else fit.scores).all():
            raise FewmarkError("The model gave probabilities that are not numbers")
        # A foundation model would take longer over these than over all the rest.
        if self.purpose != "ranking" and not work.models[self.model].is_foundation and fit.scores.ndim == 1:
            fit.training_scores = model.probability(table)
        if self.purpose in ("fold", "final"):
            fit.seconds = seconds
            fit.calls = model.own_calls(test)
            if isinstance(model, TrainedFormula):
                fit.locked_calls = model.locked_calls(test)
                fit.withheld = model.withheld(test)
            fit.importances = model.importances()
        if self.purpose == "final":
            fit.model = model
        if self.purpose == "fold" and found and not found.jury:
            judged = self.split.design.take(self.split.test)
            fit.signature = found.signature
            fit.metric_by_size = {
                size: judged.outcome.metric(best.score(test), folds=judged.sets)
                for size, best in found.by_size.items()
            }
        if self.to_explain is not None:
            rows = self._rows_to_explain(self.to_explain, fit.scores)
            parts = model.contributions(work.part(rows, self.columns), training, self.purpose == "final")
            fit.explained = Explained(rows, np.isin(rows, self.to_explain), model.features, parts)
        return fit

    def _rows_to_explain(self, wanted: Positions, scores: Floats) -> Positions:
        """The wanted test rows, and the highest-scoring one of each stratum, which the waterfalls need."""
        test, design = self.split.test, self.split.design
        is_labelled = test < len(design)
        ranked = test[is_labelled][np.argsort(-scores[is_labelled], kind="stable")]
        highest = ranked[np.unique(design.outcome.strata.codes[ranked], return_index=True)[1]]
        return np.union1d(np.intersect1d(test, wanted), highest)


def attempt(work: Workload, task: FitTask | SelectTask, n_threads: int) -> Fit | Selection | Failure:
    """The task's result, or its `Failure`: one model's trouble must not cost the others theirs."""
    try:
        return task.run(work, n_threads)
    except FewmarkError as error:
        return Failure(str(error))
    except Exception as error:
        log.debug("A task failed", exc_info=True)
        return Failure(f"{type(error).__name__}: {error}".splitlines()[0])
