"""From predictions, however they were made, to `Findings`. Nothing is trained here."""

import platform
from collections.abc import Collection, Iterable, Mapping
from itertools import combinations
from pathlib import Path
from typing import get_args

import numpy as np

from fewmark._version import __version__
from fewmark.cohort.cohort import Cohort
from fewmark.cohort.plan import Plan, Stage
from fewmark.cohort.units import Unit
from fewmark.errors import FewmarkError
from fewmark.evaluation.analyses import cautions
from fewmark.evaluation.analyses.confounders import confounders
from fewmark.evaluation.analyses.subgroups import subgroup_tables
from fewmark.evaluation.execution.store import library_versions
from fewmark.evaluation.results.analyses import Comparison
from fewmark.evaluation.results.cohort import Caution, CohortSummary, SampleList
from fewmark.evaluation.results.findings import Findings, FurtherFindings, Kind, lead_of
from fewmark.evaluation.results.models import ModelResult
from fewmark.models.catalogue import BASELINES, COMBINED, MODELS, SIGNATURE, STACKED, record_of
from fewmark.outcomes.binary import Binary
from fewmark.outcomes.binary.judge import Judge
from fewmark.outcomes.binary.performance import Predictions
from fewmark.outcomes.protocols import Outcome
from fewmark.settings import FILE_OPTIONS, Settings
from fewmark.settings.execution import WHERE_IT_RUNS


def summarise(
    kind: Kind,
    cohort: Cohort[Binary],
    summary: CohortSummary,
    judge: Judge,
    predictions: dict[str, Predictions],
    settings: Settings,
    *,
    models: dict[str, ModelResult] | None = None,
    further: FurtherFindings | None = None,
    first_cautions: Iterable[Caution] = (),
) -> Findings:
    """`models` and `further` are for trained models, of which more is known than their predictions."""
    if models is None:
        models = {
            name: ModelResult(**vars(judge.judgement(name, made))) for name, made in predictions.items()
        }
    further = further or FurtherFindings()
    is_trained = kind in ("features", "stacked")
    best = best_of(models, without=BASELINES if is_trained else ())
    if kind == "validation":
        best = SIGNATURE.name
    if best is None:
        raise FewmarkError("No score has values for both cases and controls")
    samples = sample_list(cohort, judge.plan)
    suspects = confounders(cohort)
    lead = models[lead_of(kind, models, best)]
    raised = [
        *first_cautions,
        *cautions.of_unfinished(further.failed, further.skipped),
        *cautions.of_confounders(suspects),
        *cautions.of_matching(cohort),
        *cautions.of_adjustment(lead, cohort.roles.adjust),
        *cautions.of_copies(cohort.n_copies, samples),
        *cautions.of_direction([lead] if is_trained else models.values()),
        *cautions.of_models(models, models[best], is_trained),
        *cautions.of_studies(further.leave_out, lead),
        *cautions.of_signature(further.signature_result if is_trained else None),
        *cautions.of_holdout(summary, lead, is_trained),
    ]
    return Findings(
        kind=kind,
        cohort=summary,
        samples=samples,
        models=models,
        best_model=best,
        cautions=sorted(raised, key=lambda caution: caution.rank),
        comparisons=_comparisons(judge, predictions),
        subgroups=subgroup_tables(cohort, judge, models, predictions),
        confounders=suspects,
        clinical=list(cohort.roles.clinical),
        adjust=list(cohort.roles.adjust),
        matched=cohort.roles.matched,
        seed=judge.plan.seed,
        settings=recorded(settings),
        versions=versions(models if is_trained else ()),
        **vars(further),
    )


def best_of(models: Mapping[str, ModelResult], without: Collection[str]) -> str | None:
    """On cross-validation."""
    aucs = {
        name: auc
        for name, model in models.items()
        if (auc := model.cv.auc.value) is not None and name not in without
    }
    return max(aucs, key=aucs.__getitem__, default=None)


def cohort_summary(cohort: Cohort[Binary], judge: Judge, unit: Unit, actions: list[str]) -> CohortSummary:
    plan = judge.plan
    has_holdout = len(plan.holdout) > 0
    is_given = cohort.is_test is not None and cohort.is_test.any()
    return CohortSummary(
        name=cohort.name,
        class_names=cohort.design.outcome.class_names,
        labelled=judge.headcount(np.arange(len(cohort.design))),
        development=judge.headcount(plan.development),
        holdout=judge.headcount(plan.holdout) if has_holdout else None,
        split="given" if is_given else "drawn" if has_holdout else "none",
        n_folds=max(len(plan.splits), 1),
        n_unlabelled=len(cohort.table) - len(cohort.design),
        left_out={reason: len(ids) for reason, ids in cohort.left_out.items()},
        n_duplicates=cohort.n_copies,
        n_features=cohort.table.shape[1],
        n_missing=cohort.n_gaps,
        scale=unit,
        actions=actions,
        notes=list(cohort.notes),
        sources=list(cohort.sources),
    )


def sample_list(cohort: Cohort[Outcome], plan: Plan[Outcome]) -> SampleList:
    labelled = slice(len(cohort.design))
    labels, folds = np.full((2, len(cohort.table)), None)
    if isinstance(cohort.design.outcome, Binary):
        labels[labelled] = cohort.design.outcome.target
    sets = np.full(len(cohort.table), "unlabelled", dtype=object)
    sets[labelled] = "duplicate"
    sets[plan.development] = "development"
    sets[plan.holdout] = "holdout"
    for fold, split in enumerate(plan.splits):
        folds[split.test] = fold
    return SampleList(
        ids=plan.listed(cohort.table.samples.to_numpy()),
        labels=plan.listed(labels),
        sets=plan.listed(sets),
        folds=plan.listed(folds),
        left_out={reason: list(ids) for reason, ids in cohort.left_out.items()},
    )


def _comparisons(judge: Judge, predictions: dict[str, Predictions]) -> list[Comparison]:
    names = [
        name for name in dict.fromkeys((STACKED, COMBINED, *MODELS, *predictions)) if name in predictions
    ]
    stages: list[Stage] = [stage for stage in get_args(Stage) if len(judge.plan.rows(stage))]
    return [
        Comparison(
            first=first,
            second=second,
            stage=stage,
            difference=judge.difference(stage, predictions[first], predictions[second]),
        )
        for stage in stages
        for first, second in combinations(names, 2)
    ]


def recorded(settings: Settings) -> dict[str, object]:
    """As JSON. A file loses its folder."""
    options = {name: value for name, value in settings.to_options().items() if name not in WHERE_IT_RUNS}
    for name in FILE_OPTIONS:
        if isinstance(options[name], str | Path):
            options[name] = Path(options[name]).name
    return {name: _plain(value) for name, value in options.items()}


def _plain(value: object) -> object:
    if isinstance(value, tuple | list):
        return [_plain(item) for item in value]
    if value is None or isinstance(value, str | int | float):
        return value
    return "(a table)" if hasattr(value, "keys") else repr(value)


def versions(models: Iterable[str]) -> dict[str, str]:
    names = ["numpy", "scipy", "pandas", "scikit-learn"]
    names += [package for model in models for package in record_of(model).packages]
    return {
        "fewmark": __version__,
        "python": platform.python_version(),
        **dict(library_versions(tuple(names))),
    }
