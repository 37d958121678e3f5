"""The evaluation of several classes, a number or survival. Only their measures tell these apart."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np

from fewmark.cohort.cohort import Cohort
from fewmark.cohort.levels import levels_of
from fewmark.cohort.plan import Plan, Split, Stage, folds_by_row, make_plan, strangers
from fewmark.cohort.scale import ScaledTable
from fewmark.evaluation.analyses import cautions, linked_cautions, reruns
from fewmark.evaluation.analyses.clinical import clinical_alone
from fewmark.evaluation.analyses.leave_out import studies_of
from fewmark.evaluation.analyses.signature import discovery_of
from fewmark.evaluation.analyses.subgroups import MOST_LEVELS
from fewmark.evaluation.cross_validate import TrainedTable, actions_of, cross_validate
from fewmark.evaluation.execution.executor import Executor
from fewmark.evaluation.features import checked_plan, sorted_out
from fewmark.evaluation.results.analyses import Comparison
from fewmark.evaluation.results.assessment import AssessedModel, Assessment, Column, Group
from fewmark.evaluation.results.cohort import Caution
from fewmark.evaluation.summary import recorded, sample_list, versions
from fewmark.evaluation.tasks import Failure
from fewmark.metrics.estimate import Estimate, Floats
from fewmark.models.catalogue import CLINICAL, SIGNATURE
from fewmark.outcomes.measuring import Measurer
from fewmark.outcomes.protocols import Linked
from fewmark.settings import Settings
from fewmark.signature import Signature


def assess_features(cohort: Cohort[Linked], settings: Settings, executor: Executor) -> Assessment:
    plan = checked_plan(cohort, settings)
    trained = cross_validate(cohort, plan, settings, executor)
    trained.require_a_model()
    alone, failed = clinical_alone(trained)
    options = settings.evaluation
    repeats, failed_repeats = sorted_out(reruns.repeats(trained, options.repeats), "repeats")
    tests, failed_tests = sorted_out(reruns.permutation_tests(trained, options.permutations), "permutations")
    failed |= trained.failed | failed_repeats | failed_tests
    predictions = {name: fits.scores(len(cohort.table)) for name, fits in (trained.models | alone).items()}
    signature = discovery_of(trained).signature if SIGNATURE.name in trained.models else None
    raised = [
        *linked_cautions.of_features(trained.work.part(plan.development, None), plan.final_split.training),
        *cautions.of_unfinished(failed, trained.skipped),
    ]
    if signature:
        withheld = trained.models[SIGNATURE.name].withheld(len(cohort.table))
        raised += cautions.of_withheld({SIGNATURE.name: withheld}, plan)
    found = _assessment(
        cohort, plan, predictions, signature, settings, raised, list(_left_out(cohort, trained))
    )
    descriptions = {name: model.description for name, model in trained.work.models.items()}
    descriptions[CLINICAL] = "the same method on the clinical variables alone"
    models = {
        name: replace(
            model, description=descriptions[name], repeats=repeats.get(name), permutation=tests.get(name)
        )
        for name, model in found.models.items()
    }
    notes = [*found.notes, *actions_of(cohort, trained)]
    return replace(found, models=models, failed=failed, skipped=trained.skipped, notes=notes)


def assess_stored(
    cohort: Cohort[Linked],
    signature: Signature,
    inputs: ScaledTable,
    settings: Settings,
    raised: Sequence[Caution],
) -> Assessment:
    """Every labelled sample is judged as a holdout is."""
    assert signature.link
    held_out = replace(cohort, is_test=np.ones(len(cohort.design), dtype=bool))
    plan = make_plan(held_out, holdout=0, n_folds=0, seed=settings.execution.seed)
    predictions = {SIGNATURE.name: signature.link(signature.score(inputs))}
    withheld = cautions.of_withheld({SIGNATURE.name: signature.scale.doubts(inputs) != ""}, plan)
    return _assessment(cohort, plan, predictions, signature, settings, [*raised, *withheld], [])


def _assessment(
    cohort: Cohort[Linked],
    plan: Plan[Linked],
    predictions: Mapping[str, Floats],
    signature: Signature | None,
    settings: Settings,
    raised: Sequence[Caution],
    left_out: list[Group],
) -> Assessment:
    outcome = cohort.design.outcome
    measurers = _measurers(plan)
    judged = {
        stage: {name: made[plan.rows(stage)] for name, made in predictions.items()} for stage in measurers
    }

    def listed(columns: Mapping[str, Floats]) -> dict[str, Column]:
        padded = {
            name: np.append(one, np.full(len(cohort.table) - len(one), np.nan))
            for name, one in columns.items()
        }
        return {
            name: [None if np.isnan(cell) else cell for cell in plan.listed(one)]
            for name, one in padded.items()
            if not np.isnan(one).all()
        }

    models = {}
    for name, made in predictions.items():
        figures = {stage: measurer.figures(judged[stage][name]) for stage, measurer in measurers.items()}
        models[name] = AssessedModel(
            name=name,
            description="",
            cv=figures.get("cv"),
            holdout=figures.get("holdout"),
            predictions=listed(dict(zip(outcome.predicted, made.T, strict=True))),
        )
    comparisons = [
        Comparison(
            first=first, second=second, stage=stage, difference=measurer.difference(made[first], made[second])
        )
        for (stage, measurer), made in zip(measurers.items(), judged.values(), strict=True)
        for first, second in combinations(predictions, 2)
    ]
    samples = sample_list(cohort, plan)
    found = Assessment(
        kind="features" if plan.splits else "validation",
        outcome=outcome.kind,
        outcome_columns=list(filter(None, (cohort.roles.label, cohort.roles.event))),
        class_names=list(outcome.strata.names) if len(outcome.views) > 1 else [],
        name=cohort.name,
        n_features=cohort.table.shape[1],
        n_folds=len(plan.splits),
        notes=list(cohort.notes),
        sources=list(cohort.sources),
        samples=samples,
        observed=listed(outcome.observed),
        measures=outcome.measures,
        models=models,
        comparisons=comparisons,
        groups=[*left_out, *_subgroups(cohort, plan, measurers, judged)],
        cautions=[],
        signature_document=signature.to_dict() if signature else None,
        clinical=list(cohort.roles.clinical),
        adjust=list(cohort.roles.adjust),
        settings=recorded(settings),
        versions=versions(models if plan.splits else ()),
    )
    every = [
        *raised,
        *linked_cautions.of_cohort(cohort),
        *linked_cautions.of_figures(found, plan),
        *cautions.of_copies(cohort.n_copies, samples),
    ]
    return replace(found, cautions=sorted(every, key=lambda caution: caution.rank))


def _measurers(plan: Plan[Linked]) -> dict[Stage, Measurer]:
    measurers: dict[Stage, Measurer] = {}
    if plan.splits:
        folds = folds_by_row(plan.splits)[plan.development]
        measurers["cv"] = Measurer(plan.design.take(plan.development), folds, plan.seed)
    if len(plan.holdout):
        measurers["holdout"] = Measurer(plan.design.take(plan.holdout), None, plan.seed)
    return measurers


def _subgroups(
    cohort: Cohort[Linked],
    plan: Plan[Linked],
    measurers: Mapping[Stage, Measurer],
    judged: Mapping[Stage, Mapping[str, Floats]],
) -> Iterator[Group]:
    for column in cohort.roles.subgroups:
        for level, is_inside in list(levels_of(cohort.annotations[column]))[:MOST_LEVELS]:
            for stage, measurer in measurers.items():
                rows = is_inside[plan.rows(stage)]
                if rows.any():
                    models = {
                        name: measurer.take(rows).headline(made[rows]) for name, made in judged[stage].items()
                    }
                    yield Group(
                        column=column, level=level, stage=stage, n_samples=int(rows.sum()), models=models
                    )


def _left_out(cohort: Cohort[Linked], trained: TrainedTable[Linked]) -> Iterator[Group]:
    """Each study, predicted from all the others."""
    column = cohort.roles.leave_out
    if column is None:
        return
    design = cohort.design
    studies = studies_of(cohort, trained.plan)
    everyone = np.sort(np.concatenate(list(studies.values())))
    splits = [Split(design, strangers(design, everyone, rows), rows) for rows in studies.values()]
    trials = trained.procedure.scores(list(trained.models), [[split] for split in splits], "Leaving out")
    for place, (level, rows) in enumerate(studies.items()):
        measurer = Measurer(design.take(rows), None, trained.plan.seed)
        models = {}
        for name, by_study in trials.items():
            made = by_study[place]
            models[name] = (
                Estimate.undefined(made.error) if isinstance(made, Failure) else measurer.headline(made[rows])
            )
        yield Group(column=column, level=level, stage="left_out", n_samples=len(rows), models=models)
