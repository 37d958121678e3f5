"""The evaluation of one feature table."""

from dataclasses import replace

from fewmark.cohort.model import Cohort
from fewmark.cohort.scale import ACTIONS
from fewmark.cohort.table import Table
from fewmark.errors import FewmarkError
from fewmark.evaluation import robustness
from fewmark.evaluation.annotations import covariate_table
from fewmark.evaluation.assembly import assemble, finish
from fewmark.evaluation.cautions import perfect_features
from fewmark.evaluation.execution import Executor
from fewmark.evaluation.feature_checks import feature_table, nearly_perfect_features
from fewmark.evaluation.fitting import Fitter
from fewmark.evaluation.judging import Predictions
from fewmark.evaluation.main_run import MainRun, main_run, require_a_model, run_models
from fewmark.evaluation.model_details import with_details
from fewmark.evaluation.plan import INNER_FOLDS, Plan, make_plan
from fewmark.evaluation.procedure import Procedure
from fewmark.evaluation.results.analyses import Ablation
from fewmark.evaluation.results.cohort import Caution
from fewmark.evaluation.results.evaluation import Evaluation
from fewmark.evaluation.results.models import COMBINED, COVARIATES
from fewmark.evaluation.signature_result import signature_result
from fewmark.evaluation.stacking import bases, padded, stacked
from fewmark.evaluation.tasks import Failure, Workload
from fewmark.models.fitted import FittedModel
from fewmark.settings import Settings
from fewmark.settings.evaluation import EvaluationSettings


def evaluate_cohort(cohort: Cohort, settings: Settings, executor: Executor) -> Evaluation:
    """Cross-validate each model on the development set, refit it there, and judge it on the holdout."""
    return describe(main_run(cohort, checked_plan([cohort], settings), settings, executor), settings)


def checked_plan(cohorts: list[Cohort], settings: Settings) -> Plan:
    """The plan, once all that can be refused before any model is fitted has been tried."""
    cohort, chosen = cohorts[0], settings.evaluation
    plan = make_plan(cohorts, holdout=chosen.holdout, n_folds=chosen.folds, seed=settings.execution.seed)
    if cohort.leave_out:
        robustness.studies_of(cohort, plan, cohort.leave_out)
    if cohort.covariates:
        covariate_table(cohort, plan)
    return plan


def describe(run: MainRun, settings: Settings) -> Evaluation:
    require_a_model(run)
    cohort, plan = run.cohort, run.plan
    added, failed = _covariate_models(run, settings) if cohort.covariates else ({}, {})
    predictions = {name: fits.predictions() for name, fits in run.models.items()}
    found = assemble("features", cohort, plan, predictions | added, settings)
    development = run.table.take_rows(plan.development)
    found = replace(
        found,
        models=found.models | {name: with_details(found.models[name], run) for name in run.models},
        failed=run.failed | failed,
        skipped=run.skipped,
        cautions=_cautions(run, development),
        signature_result=signature_result(run) if "signature" in run.models else None,
        feature_qc=feature_table(development, plan.development_samples)
        if settings.evaluation.feature_qc
        else None,
        selection=run.models[found.best_black_box].final.selection if found.best_black_box else None,
        ablation=_ablation(run),
        leave_out=robustness.leave_out(run, cohort.leave_out) if cohort.leave_out else None,
        covariates=list(cohort.covariates),
        fitted=_fitted(run, found),
    )
    return finish(_with_reruns(found, run, settings.evaluation), _actions(run, found), run.scale)


def _covariate_models(run: MainRun, settings: Settings) -> tuple[dict[str, Predictions], dict[str, str]]:
    """Logistic regression on the covariates alone, and stacked with the signature; and any failure."""
    plan, main = run.plan, run.procedure.fitter
    work = Workload(covariate_table(run.cohort, plan), False, Settings(execution=settings.execution))
    fitter = Fitter(work, main.executor, main.prefix)
    alone, failed = run_models(Procedure(fitter, {}, False), plan, ["lr"], "Covariates")
    if failed:
        return {}, {COVARIATES: failed["lr"]}
    found = {COVARIATES: padded(alone["lr"].predictions(), len(run.table))}
    if "signature" in run.models:
        try:
            members = bases(fitter, plan, alone, "Covariates: inner folds")
            members += bases(main, plan, {"signature": run.models["signature"]}, "Signature: inner folds")
            found[COMBINED] = stacked(members, plan, settings, len(run.table))
        except FewmarkError as error:
            return found, {COMBINED: str(error)}
    return found, {}


def _with_reruns(evaluation: Evaluation, run: MainRun, settings: EvaluationSettings) -> Evaluation:
    models, failed = dict(evaluation.models), dict(evaluation.failed)
    observed = {name: value for name, model in models.items() if (value := model.cv.auc.value) is not None}
    for name, aucs in robustness.repeated_aucs(run, settings.repeats - 1).items():
        if isinstance(aucs, Failure):
            failed[f"{name}_repeats"] = aucs.error
        else:
            models[name] = replace(models[name], repeats=robustness.repeats([observed[name], *aucs]))
    for name, aucs in robustness.null_aucs(run, settings.permutations).items():
        if isinstance(aucs, Failure):
            failed[f"{name}_permutations"] = aucs.error
        else:
            models[name] = replace(
                models[name], permutation=robustness.permutation_test(observed[name], aucs)
            )
    return replace(evaluation, models=models, failed=failed)


def _cautions(run: MainRun, development: Table) -> list[Caution]:
    found = list(perfect_features(nearly_perfect_features(development, run.plan.development_samples)))
    if len(run.groups) == 1:
        text = (
            "No ablation was run, as the features form one group. Give them a `group` in feature_annotations."
        )
        found.append(Caution("one_feature_group", text))
    return found


def _ablation(run: MainRun) -> Ablation | None:
    if not run.procedure.subsets:
        return None
    return Ablation(
        criterion="sensitivity_at_100spec_healthy" if run.procedure.by_healthy else "auc",
        n_inner_folds=INNER_FOLDS,
        groups={name: len(columns) for name, columns in run.groups.items()},
        subsets={name: len(columns) for name, columns in run.procedure.subsets.items()},
        folds={name: fits.choices for name, fits in run.models.items()},
    )


def _fitted(run: MainRun, evaluation: Evaluation) -> dict[str, FittedModel]:
    return {
        name: FittedModel(
            model=fits.final.model,
            features=run.table.features[fits.final.columns].tolist(),
            scale=run.scale,
            n_table_features=run.cohort.table.shape[1],
            not_features=run.cohort.not_features,
            threshold=evaluation.models[name].threshold,
            class_names=run.cohort.class_names,
        )
        for name, fits in run.models.items()
    }


def _actions(run: MainRun, evaluation: Evaluation) -> list[str]:
    actions = [ACTIONS[run.scale]]
    if remainders := run.cohort.table.shape[1] - run.table.shape[1]:
        actions.append(
            f"Features such as UNMAPPED ({remainders}) count towards totals but are never markers."
        )
    if gaps := evaluation.cohort.n_missing:
        actions.append(f"Missing values ({gaps}) are filled, inside each fold, with the training median.")
    return actions
