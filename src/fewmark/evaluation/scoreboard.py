"""Several feature tables on the same samples and folds: a scoreboard, and a model stacked on all of them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from fewmark.cohort.cohort import Cohort
from fewmark.errors import FewmarkError
from fewmark.evaluation.analyses.stacking import members_of, stacked
from fewmark.evaluation.cross_validate import TrainedTable, cross_validate
from fewmark.evaluation.execution.executor import Executor
from fewmark.evaluation.features import analyse, checked_plan
from fewmark.evaluation.results.findings import Findings
from fewmark.evaluation.results.flat import best_healthy_sensitivity
from fewmark.evaluation.results.scoreboard import ScoreboardFindings, ScoreboardRow
from fewmark.evaluation.summary import cohort_summary, summarise
from fewmark.models.catalogue import BEST_SINGLE, STACKED
from fewmark.outcomes.binary import Binary
from fewmark.outcomes.binary.judge import Judge
from fewmark.outcomes.binary.results import Performance
from fewmark.settings import Settings


def evaluate_several(
    tables: Sequence[Cohort[Binary]], settings: Settings, executor: Executor
) -> ScoreboardFindings:
    """The cohorts of one study. A table on which every model fails is marked so, while the others finish."""
    cohorts = {cohort.name: cohort for cohort in tables}
    plan = checked_plan(tables[0], settings)
    runs = {
        name: cross_validate(cohort, plan, settings, executor, f"{name}: ")
        for name, cohort in cohorts.items()
    }
    finished = {name: run for name, run in runs.items() if run.models}
    if not finished:
        runs[tables[0].name].require_a_model()
    evaluations = {name: analyse(cohorts[name], run, settings) for name, run in finished.items()}
    rows = _rows(evaluations)
    failed = _failures(evaluations)
    for name, run in runs.items():
        if not run.models:
            width = cohorts[name].table.shape[1]
            rows.append(
                ScoreboardRow(
                    evaluator=name, status="FAILED", error_detail=_details(run.failed), n_features=width
                )
            )
            failed |= _failures({name: run})
    stack, members = None, []
    if settings.evaluation.stack and len(finished) > 1:
        finished = dict(sorted(finished.items()))
        try:
            stack = _stack(cohorts, finished, rows[0], settings)
            members = [(table, model) for table, run in finished.items() for model in run.models]
        except FewmarkError as error:
            failed[STACKED] = str(error)
    return ScoreboardFindings(
        rows=rows, stacked=stack, stacked_members=members, failed=failed, evaluations=evaluations
    )


def scoreboard_of(evaluations: Mapping[str, Findings]) -> ScoreboardFindings:
    """A scoreboard of separate runs. It has no stacked model, which needs the tables in one run."""
    first, *others = evaluations
    for name in others:
        if replace(evaluations[first].samples, left_out={}) != replace(
            evaluations[name].samples, left_out={}
        ):
            raise FewmarkError(
                f"{first} and {name} differ in their samples, labels or folds, so they cannot be compared. "
                "Give both tables to one `fewmark run`"
            )
    return ScoreboardFindings(
        rows=_rows(evaluations),
        stacked=None,
        stacked_members=[],
        failed=_failures(evaluations),
        evaluations=evaluations,
    )


def _rows(evaluations: Mapping[str, Findings]) -> list[ScoreboardRow]:
    rows = (_row(name, evaluation) for name, evaluation in evaluations.items())
    return sorted(rows, key=lambda row: -(row.best_auc or 0))


def _failures(tables: Mapping[str, Findings | TrainedTable[Binary]]) -> dict[str, str]:
    return {f"{name}: {model}": why for name, table in tables.items() for model, why in table.failed.items()}


def _stack(
    cohorts: dict[str, Cohort[Binary]],
    runs: dict[str, TrainedTable[Binary]],
    best: ScoreboardRow,
    settings: Settings,
) -> Findings:
    cohort, plan = cohorts[best.evaluator], runs[best.evaluator].plan
    members = []
    for run in runs.values():
        members += members_of(run.procedure.dispatcher, plan, run.models, len(cohort.table), "Stacking")
    predictions = {
        STACKED: stacked(members, plan),
        BEST_SINGLE: runs[best.evaluator].predictions(str(best.best_model)),
    }
    actions = [
        f"stacked is a logistic regression on the log-odds of {len(members)} models from {len(runs)} tables.",
        f"best_single is {best.best_model} on {best.evaluator}, the best of them on cross-validation.",
    ]
    judge = Judge(plan, settings)
    sources = list(dict.fromkeys(source for name in runs for source in cohorts[name].sources))
    summary = cohort_summary(cohort, judge, "other", actions)
    summary = replace(summary, name=STACKED, n_features=len(members), n_missing=0, sources=sources)
    return summarise("stacked", cohort, summary, judge, predictions, settings)


def _row(table: str, evaluation: Findings) -> ScoreboardRow:
    best = evaluation.models[evaluation.best_model]
    cohort = evaluation.cohort
    selection = evaluation.selection
    cv = best.cv
    row = ScoreboardRow(
        evaluator=table,
        status="PARTIAL" if evaluation.failed else "OK",
        error_detail=_details(evaluation.failed),
        n_features=cohort.n_features,
        best_model=best.name,
        best_auc=cv.auc.value,
        best_auc_ci_lower=cv.auc.low,
        best_auc_ci_upper=cv.auc.high,
        aucs={name: model.cv.auc.value for name, model in evaluation.models.items()},
        cv_folds=cohort.n_folds,
        nested_cv=evaluation.ablation is not None,
        n_samples=cohort.development.samples,
        n_positive=cohort.development.cases,
        sensitivity=cv.headline.sensitivity.value if cv.headline else None,
        specificity=cv.headline.specificity.value if cv.headline else None,
        sens_at_100spec=_sensitivity(cv, 1),
        n_detected_at_100spec=cv.on_curve[0].n_detected,
        sens_at_95spec=_sensitivity(cv, 0.95),
        sens_at_100spec_healthy=cv.healthy.sensitivity if cv.healthy else None,
        best_sens_100spec_healthy=best_healthy_sensitivity(evaluation),
        selection_method=selection.method if selection else None,
        n_selected_features=selection.n_selected if selection else None,
        selection_total_input=selection.total_input_features if selection else None,
    )
    if best.holdout is None or cohort.holdout is None:
        return row
    return replace(
        row,
        holdout_auc=best.holdout.auc.value,
        holdout_auc_ci_lower=best.holdout.auc.low,
        holdout_auc_ci_upper=best.holdout.auc.high,
        holdout_sens_100spec=_sensitivity(best.holdout, 1),
        holdout_n_train=cohort.development.samples,
        holdout_n_test=cohort.holdout.samples,
        auc_drop=best.auc_drop,
    )


def _details(failed: dict[str, str]) -> str | None:
    return "; ".join(f"{model}: {reason}" for model, reason in failed.items()) or None


def _sensitivity(performance: Performance, specificity: float) -> float | None:
    return next(
        (point.sensitivity for point in performance.on_curve if point.specificity == specificity), None
    )
