"""The evaluation of one feature table: cross-validation, the further analyses, and their summary."""

from dataclasses import replace
from typing import TypeVar

from fewmark.cohort.cohort import Cohort
from fewmark.cohort.plan import INNER_FOLDS, Plan, make_plan
from fewmark.evaluation.analyses import cautions, reruns
from fewmark.evaluation.analyses.clinical import clinical_alone
from fewmark.evaluation.analyses.confounders import measurement_links
from fewmark.evaluation.analyses.covariates import covariate_models, covariate_plan
from fewmark.evaluation.analyses.explanation import explanation, leading_features, stability
from fewmark.evaluation.analyses.feature_qc import feature_table
from fewmark.evaluation.analyses.leave_out import leave_out, studies_of
from fewmark.evaluation.analyses.signature import signature_result
from fewmark.evaluation.cross_validate import AnyOutcome, TrainedTable, actions_of, cross_validate
from fewmark.evaluation.delivery import deliver
from fewmark.evaluation.execution.executor import Executor
from fewmark.evaluation.results.analyses import Ablation
from fewmark.evaluation.results.findings import Findings, FurtherFindings
from fewmark.evaluation.results.models import Direction, ModelResult
from fewmark.evaluation.summary import best_of, cohort_summary, summarise
from fewmark.evaluation.tasks import Failure
from fewmark.outcomes.binary import Binary
from fewmark.outcomes.binary.judge import Judge
from fewmark.settings import Settings

Result = TypeVar("Result")


def evaluate_features(cohort: Cohort[Binary], settings: Settings, executor: Executor) -> Findings:
    trained = cross_validate(cohort, checked_plan(cohort, settings), settings, executor)
    return analyse(cohort, trained, settings)


def checked_plan(cohort: Cohort[AnyOutcome], settings: Settings) -> Plan[AnyOutcome]:
    """The plan, once all that can be refused before any model is fitted has been tried."""
    options = settings.evaluation
    plan = make_plan(cohort, holdout=options.holdout, n_folds=options.folds, seed=settings.execution.seed)
    if cohort.roles.leave_out:
        studies_of(cohort, plan)
    if cohort.roles.covariates:
        covariate_plan(cohort, plan)
    return plan


def analyse(cohort: Cohort[Binary], trained: TrainedTable[Binary], settings: Settings) -> Findings:
    """Run the further analyses, of which the first four train again, and judge everything."""
    trained.require_a_model()
    options = settings.evaluation
    judge = Judge(trained.plan, settings)
    added, failed = covariate_models(cohort, trained)
    alone, failed_alone = clinical_alone(trained)
    added |= {name: fits.predictions(len(cohort.table)) for name, fits in alone.items()}
    studies = leave_out(cohort, trained, judge)
    repeats, failed_repeats = sorted_out(reruns.repeats(trained, options.repeats), "repeats")
    tests, failed_tests = sorted_out(reruns.permutation_tests(trained, options.permutations), "permutations")

    fitted, delivered = deliver(cohort, trained, judge)
    predictions = delivered | added
    models = {}
    for name, made in predictions.items():
        model = ModelResult(
            **vars(judge.judgement(name, made)), repeats=repeats.get(name), permutation=tests.get(name)
        )
        models[name] = model if name in added else _with_details(model, trained, judge)
    formulas = [name for name, model in trained.work.models.items() if model.is_formula]
    black_box = best_of(models, without=[*formulas, *added])
    development = trained.work.part(trained.plan.development, None)
    further = FurtherFindings(
        best_black_box=black_box,
        failed=trained.failed | failed | failed_alone | failed_repeats | failed_tests,
        skipped=trained.skipped,
        signature_result=signature_result(trained),
        feature_qc=feature_table(development, judge.judged["cv"]) if options.feature_qc else None,
        selection=trained.models[black_box].final.selection if black_box else None,
        ablation=_ablation(trained),
        leave_out=studies,
        covariates=list(cohort.roles.covariates),
        fitted=fitted,
    )
    summary = cohort_summary(cohort, judge, trained.work.scale.unit, actions_of(cohort, trained))
    first = [
        *cautions.of_features(development, judge.judged["cv"].is_case, len(trained.groups)),
        *cautions.of_measurement(measurement_links(cohort)),
        *cautions.of_withheld({name: made.withheld for name, made in delivered.items()}, trained.plan),
    ]
    return summarise(
        "features",
        cohort,
        summary,
        judge,
        predictions,
        settings,
        models=models,
        further=further,
        first_cautions=first,
    )


def sorted_out(attempts: dict[str, Result | Failure], what: str) -> tuple[dict[str, Result], dict[str, str]]:
    finished = {name: one for name, one in attempts.items() if not isinstance(one, Failure)}
    return finished, {
        f"{name}_{what}": one.error for name, one in attempts.items() if isinstance(one, Failure)
    }


def _with_details(model: ModelResult, trained: TrainedTable[Binary], judge: Judge) -> ModelResult:
    """What the model's fits tell beyond its predictions."""
    fits, table = trained.models[model.name], trained.work.table
    final, refit = fits.final, fits.tasks[-1].columns
    model = replace(
        model,
        training_time_sec=final.seconds,
        n_features=len(fits.model.features),
        refit_features=None if refit is None else table.features[refit].tolist(),
        explanation=explanation(fits, table, judge),
    )
    if final.importances is not None:
        model = replace(model, importances=leading_features(final), stability=stability(fits.folds))
        if trained.work.models[model.name].is_linear:
            direction: Direction = "positive" if final.importances.mean() > 0 else "negative"
            model = replace(
                model, coefficient_direction=direction, n_features=int((final.importances != 0).sum())
            )
    return model


def _ablation(trained: TrainedTable[Binary]) -> Ablation | None:
    if not trained.procedure.subsets:
        return None
    return Ablation(
        criterion=trained.procedure.criterion,
        n_inner_folds=INNER_FOLDS,
        groups={name: len(columns) for name, columns in trained.groups.items()},
        subsets={name: len(columns) for name, columns in trained.procedure.subsets.items()},
        folds={name: fits.choices for name, fits in trained.models.items()},
    )
