"""The main run on one feature table: each model once on each fold, and once on the development set."""

import logging
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fewmark.cohort.model import Cohort
from fewmark.cohort.scale import ACTIONS, Scale, choose_scale, markers_on_scale
from fewmark.cohort.table import Table
from fewmark.errors import FewmarkError
from fewmark.evaluation.execution import Executor
from fewmark.evaluation.feature_groups import feature_groups, subsets
from fewmark.evaluation.fitting import Fitter, pooled, successes
from fewmark.evaluation.judging import Calls, Predictions
from fewmark.evaluation.plan import Plan
from fewmark.evaluation.procedure import Procedure
from fewmark.evaluation.results.analyses import AblationFold
from fewmark.evaluation.tasks import Failure, Fit, FitTask, Workload
from fewmark.metrics.estimate import Positions
from fewmark.models.foundation import FOUNDATION_MODELS
from fewmark.models.registry import sort_by_readiness
from fewmark.search.annotations import annotations_of
from fewmark.settings import Settings
from fewmark.settings.inputs import InputSettings
from fewmark.settings.report import ReportSettings

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class ModelRun:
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

    def predictions(self) -> Predictions:
        final, task = self.final, self.tasks[-1]
        return Predictions(
            scores=self._over_all_rows([fit.scores for fit in self.fits]),
            own_calls=None if final.positive is None else self._own_calls(),
            trained_prevalence=float(task.split.design.labels[task.split.train].mean()),
        )

    def _own_calls(self) -> Calls:
        signature = self.final.signature
        can_abstain = signature is None or signature.interval is not None
        return Calls(
            self._over_all_rows([fit.positive for fit in self.fits]),
            signature.threshold if signature else None,
            self._over_all_rows([fit.undecided for fit in self.fits]) if can_abstain else None,
        )

    def _over_all_rows(self, values: list[Any]) -> Any:
        return pooled([task.split for task in self.tasks], values)


@dataclass(frozen=True, kw_only=True)
class MainRun:
    cohort: Cohort
    plan: Plan
    scale: Scale
    groups: dict[str, Positions]  # of features, for an ablation
    procedure: Procedure
    models: dict[str, ModelRun]
    failed: dict[str, str]
    skipped: dict[str, str]

    @property
    def table(self) -> Table:
        return self.procedure.fitter.work.table


def main_run(cohort: Cohort, plan: Plan, settings: Settings, executor: Executor, prefix: str = "") -> MainRun:
    ready, failed, skipped = sort_by_readiness(settings, executor.is_local)
    work, scale = _workload(cohort, plan, settings)
    is_ablating = settings.evaluation.run_ablation
    groups = (
        feature_groups(work.table.features, settings.signature.feature_annotations) if is_ablating else {}
    )
    by_healthy = bool(plan.development_samples.healthy.any())
    procedure = Procedure(
        Fitter(work, executor, prefix), subsets(groups) if len(groups) > 1 else {}, by_healthy
    )
    models, failures = run_models(procedure, plan, ready, "Cross-validation")
    return MainRun(
        cohort=cohort,
        plan=plan,
        scale=scale,
        groups=groups,
        procedure=procedure,
        models=models,
        failed=failed | failures,
        skipped=skipped,
    )


def run_models(
    procedure: Procedure, plan: Plan, names: list[str], stage: str
) -> tuple[dict[str, ModelRun], dict[str, str]]:
    """The models that finished, and the reason of each that failed."""
    choices = procedure.choose(names, plan.splits, stage)
    tasks = {name: _tasks(name, procedure, plan, choices[name]) for name in names}
    finished, failed = {}, {}
    for name, outcomes in procedure.fitter.fit(tasks, stage).items():
        if isinstance(fits := successes(outcomes), Failure):
            failed[name] = fits.error
        else:
            finished[name] = ModelRun(tasks[name], fits, choices[name])
    return finished, failed


def require_a_model(run: MainRun) -> None:
    if not run.models:
        reasons = "; ".join(f"{name}: {reason}" for name, reason in (run.failed | run.skipped).items())
        raise FewmarkError(f"No model could be evaluated. {reasons}")


def all_rows(cohort: Cohort, plan: Plan) -> Table:
    """The labelled rows in the plan's order, then the unlabelled."""
    table, rest = cohort.table, cohort.unlabelled
    if not table.samples.is_monotonic_increasing:
        table = table.take_rows(plan.order)
    if not rest:
        return table
    from scipy.sparse import vstack

    both = [table.values, rest.values]
    values = vstack(both, format="csr") if table.is_sparse else np.vstack(both)
    return replace(table, values=values, samples=table.samples.append(rest.samples))


def _workload(cohort: Cohort, plan: Plan, settings: Settings) -> tuple[Workload, Scale]:
    table = all_rows(cohort, plan)
    if table.has_names and not table.features.is_monotonic_increasing:
        table = table.take_columns(table.features.argsort())
    if not table.is_sparse:
        table = replace(table, values=np.ascontiguousarray(table.values))
    scale = choose_scale(table.take_rows(plan.development), settings.signature.normalize, cohort.is_abundance)
    log.info(ACTIONS[scale])
    table = markers_on_scale(table, scale)
    if not table.shape[1]:
        raise FewmarkError(f"The table {cohort.name!r} holds no feature that could be a marker")
    # Settings that cannot change a fit are left out, so that changing them does not void the kept tasks.
    lean = replace(settings, inputs=InputSettings(), report=ReportSettings())
    if (source := settings.signature.feature_annotations) is not None:
        read = annotations_of(source, table.features)
        lean = replace(lean, signature=replace(settings.signature, feature_annotations=read))
    return Workload(table, scale != "other", lean), scale


def _tasks(name: str, procedure: Procedure, plan: Plan, choices: list[AblationFold]) -> list[FitTask]:
    work = procedure.fitter.work
    in_folds, in_final = _rows_to_explain(name, plan, work.settings)
    pairs = zip(plan.splits, procedure.columns(choices), strict=True)
    final = FitTask(name, plan.final_split(len(work.table)), procedure.voted(choices), "final", in_final)
    return [*(FitTask(name, split, columns, "fold", in_folds) for split, columns in pairs), final]


def _rows_to_explain(name: str, plan: Plan, settings: Settings) -> tuple[Positions | None, Positions | None]:
    """For the folds' models, and for the final one: readers want the printed formula explained."""
    is_wanted = settings.foundation.shap if name in FOUNDATION_MODELS else settings.evaluation.explain
    if not is_wanted or name == "jury":
        return None, None
    by_final = name == "signature" and len(plan.holdout) > 0
    shuffled = np.random.default_rng(plan.seed).permutation(plan.holdout if by_final else plan.development)
    rows = np.sort(shuffled[: settings.evaluation.shap_samples])
    return (None, rows) if by_final else (rows, None)
