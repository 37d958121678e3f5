"""Several feature tables on the same samples and folds: a scoreboard, and a model stacked on all of them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import zip_longest

from fewmark.cohort.model import Cohort
from fewmark.errors import FewmarkError, listed
from fewmark.evaluation.assembly import assemble, finish
from fewmark.evaluation.execution import Executor
from fewmark.evaluation.main_run import MainRun, main_run, require_a_model
from fewmark.evaluation.one_table import checked_plan, describe
from fewmark.evaluation.plan import row_order
from fewmark.evaluation.results.evaluation import Evaluation
from fewmark.evaluation.results.flat import best_healthy_sensitivity
from fewmark.evaluation.results.models import STACKED, Performance
from fewmark.evaluation.results.scoreboard import Scoreboard, ScoreboardRow
from fewmark.evaluation.stacking import bases, stacked
from fewmark.settings import Settings


def evaluate_cohorts(cohorts: Sequence[Cohort], settings: Settings, executor: Executor) -> Scoreboard:
    """Evaluate each table. A table on which every model fails is marked so, while the others finish."""
    _require_same_samples(cohorts)
    plan = checked_plan(list(cohorts), settings)
    runs = {
        cohort.name: main_run(
            cohort, replace(plan, order=row_order(cohort)), settings, executor, f"{cohort.name}: "
        )
        for cohort in cohorts
    }
    finished = {name: run for name, run in runs.items() if run.models}
    if not finished:
        require_a_model(runs[cohorts[0].name])
    evaluations = {name: describe(run, settings) for name, run in finished.items()}
    rows = _rows(evaluations)
    rows += [_failed_row(run) for run in runs.values() if not run.models]
    reasons = {name: (evaluations.get(name) or run).failed for name, run in runs.items()}
    failed = {f"{name}: {model}": reason for name in runs for model, reason in reasons[name].items()}
    board = Scoreboard(rows=rows, stacked=None, stacked_members=[], failed=failed, evaluations=evaluations)
    if not settings.evaluation.stack or len(finished) < 2:
        return board
    try:
        return _with_stack(board, dict(sorted(finished.items())), settings)
    except FewmarkError as error:
        return replace(board, failed=failed | {STACKED: str(error)})


def scoreboard_of(evaluations: dict[str, Evaluation]) -> Scoreboard:
    """A scoreboard of separate runs. It has no stacked model, which needs the tables in one run."""
    (first, ours), *others = ((name, evaluation.samples) for name, evaluation in evaluations.items())
    for name, theirs in others:
        if replace(ours, left_out={}) != replace(theirs, left_out={}):
            raise FewmarkError(
                f"{first} and {name} differ in their samples, labels or folds, so they cannot be compared. "
                "Give both tables to one `fewmark run`"
            )
    failed = {
        f"{name}: {model}": why for name, one in evaluations.items() for model, why in one.failed.items()
    }
    rows = _rows(evaluations)
    return Scoreboard(rows=rows, stacked=None, stacked_members=[], failed=failed, evaluations=evaluations)


def _rows(evaluations: dict[str, Evaluation]) -> list[ScoreboardRow]:
    rows = (replace(_row(evaluation), evaluator=name) for name, evaluation in evaluations.items())
    return sorted(rows, key=lambda row: -(row.best_auc or 0))


def _require_same_samples(cohorts: Sequence[Cohort]) -> None:
    if not cohorts:
        raise FewmarkError("There is no feature table to evaluate")
    if twice := [name for name, count in Counter(cohort.name for cohort in cohorts).items() if count > 1]:
        raise FewmarkError(f"Two feature tables have the same name: {listed(twice)}")
    first = cohorts[0]
    for cohort in cohorts[1:]:
        pairs = (set(zip(one.table.samples, one.labels.tolist(), strict=True)) for one in (first, cohort))
        differing = sorted({sample for sample, _ in set.symmetric_difference(*pairs)})
        rests = (one.unlabelled.samples if one.unlabelled else () for one in (first, cohort))
        if differing := differing or [
            ours or theirs for ours, theirs in zip_longest(*rests) if ours != theirs
        ]:
            raise FewmarkError(
                f"{first.name} and {cohort.name} should hold the same samples and labels; "
                f"they differ in {listed(differing)}"
            )


def _with_stack(board: Scoreboard, runs: dict[str, MainRun], settings: Settings) -> Scoreboard:
    best, model = runs[board.rows[0].evaluator], str(board.rows[0].best_model)
    members = [
        base
        for run in runs.values()
        for base in bases(run.procedure.fitter, run.plan, run.models, "Stacking")
    ]
    predictions = {
        STACKED: stacked(members, best.plan, settings, len(best.table)),
        "best_single": best.models[model].predictions(),
    }
    found = assemble("stacked", best.cohort, best.plan, predictions, settings)
    sources = list(dict.fromkeys(source for run in runs.values() for source in run.cohort.sources))
    summary = replace(found.cohort, name=STACKED, n_features=len(members), n_missing=0, sources=sources)
    actions = [
        f"stacked is a logistic regression on the log-odds of {len(members)} models from {len(runs)} tables.",
        f"best_single is {model} on {best.cohort.name}, the best of them on cross-validation.",
    ]
    names = [(table, name) for table, run in runs.items() for name in run.models]
    return replace(board, stacked=finish(replace(found, cohort=summary), actions), stacked_members=names)


def _row(evaluation: Evaluation) -> ScoreboardRow:
    best, cohort, selection = (
        evaluation.models[evaluation.best_model],
        evaluation.cohort,
        evaluation.selection,
    )
    cv = best.cv
    row = ScoreboardRow(
        evaluator=cohort.name,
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


def _failed_row(run: MainRun) -> ScoreboardRow:
    details, width = _details(run.failed), run.cohort.table.shape[1]
    return ScoreboardRow(evaluator=run.cohort.name, status="FAILED", error_detail=details, n_features=width)


def _details(failed: dict[str, str]) -> str | None:
    return "; ".join(f"{model}: {reason}" for model, reason in failed.items()) or None


def _sensitivity(performance: Performance, specificity: float) -> float | None:
    return next(
        (point.sensitivity for point in performance.on_curve if point.specificity == specificity), None
    )
