"""From predictions, however they were made, to an `Evaluation`."""

import platform
from dataclasses import replace
from importlib import metadata
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np

from fewmark._version import __version__
from fewmark.cohort.model import Cohort
from fewmark.cohort.scale import Scale
from fewmark.errors import FewmarkError
from fewmark.evaluation.annotations import confounders
from fewmark.evaluation.cautions import cautions
from fewmark.evaluation.judging import Judge, Predictions
from fewmark.evaluation.plan import Plan
from fewmark.evaluation.results.analyses import Comparison
from fewmark.evaluation.results.cohort import CohortSummary, Headcount, SampleList
from fewmark.evaluation.results.evaluation import Evaluation, Kind
from fewmark.evaluation.results.models import COMBINED, COVARIATES, STACKED, ModelResult, Stage
from fewmark.evaluation.subgroups import subgroup_tables
from fewmark.metrics.bootstrap import Samples
from fewmark.metrics.difference import auc_difference
from fewmark.metrics.estimate import Positions
from fewmark.models.foundation import FOUNDATION_MODELS
from fewmark.models.registry import FORMULA_MODELS, WEIGHTED_MODELS
from fewmark.settings import Settings
from fewmark.settings.execution import WHERE_IT_RUNS

# The order within a comparison: a formula against the others, and the more flexible against the simpler.
_COMPARED_FIRST = (STACKED, COMBINED, *FORMULA_MODELS, *FOUNDATION_MODELS[::-1], *WEIGHTED_MODELS[::-1])
_MAY_NAME_FILES = ("feature_annotations", "tabpfn_weights", "tabicl_weights")


def assemble(
    kind: Kind, cohort: Cohort, plan: Plan, predictions: dict[str, Predictions], settings: Settings
) -> Evaluation:
    """The parts that every kind of evaluation has. `finish` follows, once the caller has added its own."""
    judges = {name: Judge(made, plan, settings.evaluation) for name, made in predictions.items()}
    models = {name: judge.result(name) for name, judge in judges.items()}
    rivals = [
        model for name, model in models.items() if kind != "features" or name not in (COVARIATES, COMBINED)
    ]
    best = _best(rivals)
    if best is None:
        raise FewmarkError("No score has values for both cases and controls")
    return Evaluation(
        kind=kind,
        cohort=_summary(cohort, plan),
        samples=_sample_list(cohort, plan),
        models=models,
        best_model=best,
        best_black_box=_best(
            [model for model in rivals if kind == "features" and model.name not in FORMULA_MODELS]
        ),
        failed={},
        skipped={},
        cautions=[],
        comparisons=[*_comparisons("cv", plan, predictions), *_comparisons("holdout", plan, predictions)],
        subgroups=subgroup_tables(cohort, plan, judges, models),
        confounders=confounders(cohort, plan),
        seed=plan.seed,
        settings={
            name: _plain(Path(value) if name in _MAY_NAME_FILES and isinstance(value, str) else value)
            for name, value in settings.to_options().items()
            if name not in WHERE_IT_RUNS
        },
        versions=_versions(list(models) if kind == "features" else []),
    )


def finish(evaluation: Evaluation, actions: list[str], scale: Scale = "other") -> Evaluation:
    return replace(
        evaluation,
        cohort=replace(evaluation.cohort, scale=scale, actions=actions),
        cautions=evaluation.cautions + cautions(evaluation),
    )


def _best(models: list[ModelResult]) -> str | None:
    aucs = {model.name: model.cv.auc.value for model in models if model.cv.auc.value is not None}
    return max(aucs, key=aucs.__getitem__, default=None)


def _comparisons(stage: Stage, plan: Plan, predictions: dict[str, Predictions]) -> list[Comparison]:
    rows, samples = plan.judged(stage)
    names = [name for name in dict.fromkeys((*_COMPARED_FIRST, *predictions)) if name in predictions]
    found = []
    for first, second in combinations(names, 2) if len(rows) else ():
        one, other = predictions[first].scores[rows], predictions[second].scores[rows]
        both = ~np.isnan(one + other)
        difference = auc_difference(samples.take(both), one[both], other[both])
        found.append(Comparison(first=first, second=second, stage=stage, difference=difference))
    return found


def _summary(cohort: Cohort, plan: Plan) -> CohortSummary:
    return CohortSummary(
        name=cohort.name,
        class_names=cohort.class_names,
        labelled=_headcount(plan.design.samples(np.arange(len(plan.order)), plan.seed)),
        development=_headcount(plan.development_samples),
        holdout=_headcount(plan.holdout_samples) if len(plan.holdout) else None,
        split="given" if cohort.is_test is not None else "drawn" if len(plan.holdout) else "none",
        n_folds=len(plan.splits),
        n_unlabelled=len(cohort.unlabelled or ()),
        left_out={reason: len(ids) for reason, ids in cohort.left_out.items()},
        n_duplicates=plan.n_duplicates,
        n_features=cohort.table.shape[1],
        n_missing=int(np.isnan(cohort.table.stored).sum()),
        scale="other",
        actions=[],
        notes=list(cohort.notes),
        sources=list(cohort.sources),
    )


def _headcount(samples: Samples) -> Headcount:
    cases = int(samples.is_case.sum())
    return Headcount(
        samples=len(samples),
        cases=cases,
        controls=len(samples) - cases,
        healthy=int(samples.healthy.sum()),
        subjects=len(np.unique(samples.subjects)),
    )


def _sample_list(cohort: Cohort, plan: Plan) -> SampleList:
    ids = [*cohort.table.samples, *(cohort.unlabelled.samples if cohort.unlabelled else ())]
    labelled = np.arange(len(plan.order))

    def listed(default: Any, *parts: tuple[Positions, Any]) -> list[Any]:
        column = np.full(len(ids), default, dtype=object)
        for rows, values in parts:
            column[rows] = values
        return plan.as_in_cohort(column).tolist()

    return SampleList(
        ids=ids,
        labels=listed(None, (labelled, plan.design.labels)),
        sets=listed(
            "unlabelled",
            (labelled, "duplicate"),
            (plan.development, "development"),
            (plan.holdout, "holdout"),
        ),
        folds=listed(None, (plan.development, plan.folds)),
        left_out={reason: list(ids) for reason, ids in cohort.left_out.items()},
    )


def _plain(value: Any) -> Any:
    """A setting as JSON. A path loses its folder."""
    if isinstance(value, tuple | list):
        return [_plain(item) for item in value]
    if isinstance(value, Path):
        return value.name
    if value is None or isinstance(value, str | int | float):
        return value
    return "(a table)" if hasattr(value, "keys") else repr(value)


def _versions(models: list[str]) -> dict[str, str]:
    names = ["numpy", "scipy", "pandas", "scikit-learn"]
    for model in models:
        names += {"xgb": ["xgboost", "xgboost-cpu"], "signature": ["numba"], "jury": ["numba"]}.get(model, [])
        names += ["torch", model.removesuffix("_ft")] if model in FOUNDATION_MODELS else []
    installed = {name: found.version for name in names for found in metadata.distributions(name=name)}
    return {"fewmark": __version__, "python": platform.python_version(), **installed}
