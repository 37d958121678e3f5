"""Training each model on each fold of a plan, and last on the development set. `fit` has no folds."""

import logging
from dataclasses import dataclass, replace
from typing import Generic, TypeVar

import numpy as np

from fewmark._files import checksum
from fewmark.cohort.actions import actions_on
from fewmark.cohort.clinical import beside
from fewmark.cohort.cohort import Cohort
from fewmark.cohort.feature_annotations import annotations_of, read_feature_annotations
from fewmark.cohort.plan import Plan, Split
from fewmark.cohort.unsettled import settled_scale
from fewmark.errors import FewmarkError
from fewmark.evaluation.alignment import aligned_by_row
from fewmark.evaluation.analyses.feature_groups import feature_groups, subsets
from fewmark.evaluation.dispatch import Dispatcher, by_row, successes
from fewmark.evaluation.execution.executor import Executor
from fewmark.evaluation.procedure import Procedure
from fewmark.evaluation.results.analyses import AblationFold
from fewmark.evaluation.tasks import Failure, Fit, FitTask, Workload
from fewmark.metrics.estimate import Flags, Floats, Positions
from fewmark.models.catalogue import requested_models
from fewmark.models.record import Model, Trained
from fewmark.outcomes.binary.performance import Predictions
from fewmark.outcomes.protocols import Linked, Outcome
from fewmark.settings import Settings
from fewmark.settings.usage import refuse_two_class_settings
from fewmark.signature.rule import Calls

AnyOutcome = TypeVar("AnyOutcome", bound=Outcome, covariant=True)
log = logging.getLogger(__name__)

_BYTES_PER_CELL = 24  # a rival holds up to three dense copies of its training rows


@dataclass(frozen=True)
class ModelFits:
    """Tasks and fits of the folds, then of the final model."""

    tasks: list[FitTask]
    fits: list[Fit]
    choices: list[AblationFold]

    @property
    def folds(self) -> list[Fit]:
        return self.fits[:-1]

    @property
    def final(self) -> Fit:
        return self.fits[-1]

    @property
    def model(self) -> Trained:
        assert self.final.model
        return self.final.model

    def scores(self, n_rows: int) -> Floats:
        """Out of fold, or else by the final model."""
        return by_row([task.split for task in self.tasks], (fit.scores for fit in self.fits), n_rows)

    def withheld(self, n_rows: int) -> Flags | None:
        if self.final.withheld is None:
            return None
        return by_row([task.split for task in self.tasks], (fit.withheld for fit in self.fits), n_rows, False)

    def predictions(self, n_rows: int) -> Predictions:
        """Of two classes."""
        splits = [task.split for task in self.tasks]
        calls = [fit.calls for fit in self.fits if fit.calls]
        own_locked = {
            target: _joined([fit.locked_calls[target] for fit in self.fits], splits, n_rows)
            for target in self.final.locked_calls
            if all(target in fit.locked_calls for fit in self.fits)
        }
        return Predictions(
            scores=self.scores(n_rows),
            aligned=aligned_by_row(splits[:-1], self.folds, splits[-1], self.final, n_rows),
            own_calls=_joined(calls, splits, n_rows) if calls else None,
            own_locked=own_locked,
            withheld=self.withheld(n_rows),
            trained_prevalence=float(splits[-1].training.outcome.target.mean()),
        )


def _joined(calls: list[Calls], splits: list[Split[Outcome]], n_rows: int) -> Calls:
    """Each split's calls by row, with the threshold of the last."""
    undecided = None
    if calls[-1].undecided is not None:
        undecided = by_row(splits, (one.undecided for one in calls), n_rows, False)
    positive = by_row(splits, (one.positive for one in calls), n_rows, False)
    return Calls(positive, calls[-1].threshold, undecided)


@dataclass(frozen=True, kw_only=True)
class TrainedTable(Generic[AnyOutcome]):
    plan: Plan[AnyOutcome]
    procedure: Procedure
    groups: dict[str, Positions]  # of features, for an ablation
    models: dict[str, ModelFits]  # those that finished
    failed: dict[str, str]  # model: reason
    skipped: dict[str, str]

    @property
    def work(self) -> Workload:
        return self.procedure.dispatcher.work

    def predictions(self, model: str) -> Predictions:
        return self.models[model].predictions(len(self.work.table))

    def require_a_model(self) -> None:
        if not self.models:
            reasons = "; ".join(f"{name}: {reason}" for name, reason in (self.failed | self.skipped).items())
            raise FewmarkError(f"No model could be trained. {reasons}")


def cross_validate(
    cohort: Cohort[AnyOutcome],
    plan: Plan[AnyOutcome],
    settings: Settings,
    executor: Executor,
    prefix: str = "",
) -> TrainedTable[AnyOutcome]:
    outcome = cohort.design.outcome
    if isinstance(outcome, Linked):
        refuse_two_class_settings(settings, outcome.words)
    requested = requested_models(settings, outcome)
    development = cohort.table.take_rows(plan.development)
    asked = settings.signature
    strata = plan.final_split.training.outcome.strata
    scale = settled_scale(
        development, strata, asked.normalize, asked.missing, cohort.holds, cohort.not_features
    )
    for action in actions_on(cohort.labelled, scale):
        log.info("%s", action)
    table = scale.markers(cohort.table)
    if not table.shape[1]:
        raise FewmarkError(f"The table {cohort.name!r} holds no feature that could be a marker")
    scale = replace(scale, clinical=cohort.clinical)
    table = beside(table, cohort.clinical_values)
    annotations = settings.signature.feature_annotations
    if annotations is not None:
        annotations = read_feature_annotations(annotations, settings.inputs.encoding)
        matched = annotations_of(annotations, table.features)
        settings = replace(settings, signature=replace(settings.signature, feature_annotations=matched))
    ready, failed, skipped = _configured(requested, settings, executor.is_local)
    options = settings.evaluation
    checksums = tuple(map(checksum, Settings(foundation=settings.foundation).files()))
    work = Workload(table, scale, ready, plan.seed, options.selection, options.top_percentile, checksums)
    if not all(model.is_formula for model in ready.values()):
        executor.make_room_for(_BYTES_PER_CELL * len(plan.development) * table.shape[1])
    groups = feature_groups(table.features, annotations) if options.run_ablation else {}
    procedure = Procedure(
        Dispatcher(work, executor, prefix),
        subsets(groups) if len(groups) > 1 else {},
        plan.final_split.training.outcome.criterion,
    )
    stage = "Cross-validation" if plan.splits else "Training"
    models, failures = train_models(procedure, plan, stage, options.shap_samples)
    return TrainedTable(
        plan=plan,
        procedure=procedure,
        groups=groups,
        models=models,
        failed=failed | failures,
        skipped=skipped,
    )


def actions_of(cohort: Cohort[Outcome], trained: TrainedTable[Outcome]) -> list[str]:
    """What was done to the values."""
    return actions_on(cohort.labelled, trained.work.scale)


def train_models(
    procedure: Procedure, plan: Plan[Outcome], stage: str, n_explained: int = 0
) -> tuple[dict[str, ModelFits], dict[str, str]]:
    """The models that finished, and the reason of each that failed."""
    models = procedure.dispatcher.work.models
    choices = procedure.choose(list(models), plan.splits, stage)
    tasks = {
        name: _tasks(model, procedure, plan, choices[name], n_explained) for name, model in models.items()
    }
    finished, failed = {}, {}
    for name, attempts in procedure.dispatcher.fit(tasks, stage).items():
        if isinstance(fits := successes(attempts), Failure):
            failed[name] = fits.error
        else:
            finished[name] = ModelFits(tasks[name], fits, choices[name])
    return finished, failed


def _configured(
    models: list[Model], settings: Settings, is_local: bool
) -> tuple[dict[str, Model], dict[str, str], dict[str, str]]:
    """The models that can run; those that fail, with the remedy; and those that are skipped."""
    ready: dict[str, Model] = {}
    failed: dict[str, str] = {}
    skipped: dict[str, str] = {}
    for model in models:
        try:
            ready[model.name] = model.configured(settings, is_local)
        except FewmarkError as error:
            (skipped if model.is_optional else failed)[model.name] = str(error)
            log.warning("Going on without %s. %s", model.name, error)
    return ready, failed, skipped


def _tasks(
    model: Model, procedure: Procedure, plan: Plan[Outcome], choices: list[AblationFold], n_explained: int
) -> list[FitTask]:
    in_folds = in_final = None
    if model.is_explained and n_explained:
        # Readers want the printed formula explained, which only a holdout allows.
        is_by_final = model.is_formula and len(plan.holdout) > 0
        rows = plan.holdout if is_by_final else plan.development
        rows = np.sort(np.random.default_rng(plan.seed).permutation(rows)[:n_explained])
        in_folds, in_final = (None, rows) if is_by_final else (rows, None)
    tasks = [
        FitTask(model.name, split, columns, "fold", in_folds)
        for split, columns in zip(plan.splits, procedure.columns(choices), strict=True)
    ]
    columns = procedure.voted(choices)
    return [
        *tasks,
        FitTask(model.name, plan.final_split, columns, "final", in_final, may_stop_early=not tasks),
    ]
