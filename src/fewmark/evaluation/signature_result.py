"""Describing the final signature, its family, and the signatures of the folds."""

from collections.abc import Sequence
from itertools import islice
from typing import Any

import numpy as np

from fewmark.cohort.table import Table
from fewmark.evaluation.main_run import MainRun
from fewmark.evaluation.plan import Plan
from fewmark.evaluation.results.signature import (
    ClassSummary,
    Family,
    Frequency,
    Member,
    SignatureFeature,
    SignatureResult,
    SizeAccuracy,
)
from fewmark.evaluation.tasks import Fit
from fewmark.metrics.estimate import Floats, Positions, proportion, significant
from fewmark.metrics.roc import auc
from fewmark.signature import Signature

MOST_MEMBERS = 20
MOST_WITH_VALUES = 40
MOST_LISTED = 200


def signature_result(run: MainRun) -> SignatureResult:
    fits, plan = run.models["signature"], run.plan
    classifier: Any = fits.final.model and fits.final.model.estimator
    signature, by_fold = classifier.signature_, [fit.signature for fit in fits.folds if fit.signature]
    scores, frequencies = signature.score(run.table), _frequencies(by_fold)
    labels = plan.design.labels[plan.development]
    return SignatureResult(
        document=signature.for_table(
            run.scale, run.cohort.table.shape[1], run.cohort.class_names, run.cohort.not_features
        ).to_dict(),
        scores=plan.as_in_cohort(scores).tolist(),
        training_auc=auc(labels, scores[plan.development]),
        features=_features(signature, run.table, plan, {one.feature: one.share for one in frequencies}),
        family=_family(classifier, fits.tasks[-1].columns, run),
        fold_signatures=[_member(one) for one in by_fold],
        fold_frequencies=frequencies[:MOST_LISTED],
        by_size=_by_size(fits.folds),
        n_evaluated=int(classifier.n_evaluated_),
    )


def _features(
    signature: Signature, table: Table, plan: Plan, shares: dict[str, float]
) -> list[SignatureFeature]:
    names = sorted(signature.coefficients, key=lambda name: -abs(signature.coefficients[name]))
    values = table.take_columns(table.features.get_indexer(names)).dense()
    controls, cases = (plan.development[plan.design.labels[plan.development] == label] for label in (0, 1))
    return [
        SignatureFeature(
            feature=name,
            coefficient=int(signature.coefficients[name]),
            values=significant(plan.as_in_cohort(column)) if place < MOST_WITH_VALUES else None,
            controls=_class_summary(column, controls, plan),
            cases=_class_summary(column, cases, plan),
            fold_share=shares.get(name, 0.0),
        )
        for place, (name, column) in enumerate(zip(names, values.T, strict=True))
    ]


def _class_summary(column: Floats, rows: Positions, plan: Plan) -> ClassSummary | None:
    rows = rows[~np.isnan(column[rows])]
    if not len(rows):
        return None
    return ClassSummary(
        n=len(rows),
        mean=float(column[rows].mean()),
        quantiles=significant(np.quantile(column[rows], [0.05, 0.25, 0.5, 0.75, 0.95])),
        prevalence=proportion(column[rows] > 0, plan.design.subjects[rows], if_empty="there are no values"),
    )


def _family(classifier: Any, columns: Positions | None, run: MainRun) -> Family:
    rows = run.plan.development
    training = run.procedure.fitter.work.part(rows, columns)
    lost = classifier.permutation_importance(training, run.plan.design.labels[rows])
    return Family(
        size=len(classifier.family_),
        members=[_member(one) for one in islice(classifier.family_, MOST_MEMBERS)],
        frequencies=_frequencies(classifier.family_)[:MOST_LISTED],
        permutation_importance=lost.head(MOST_LISTED).to_dict(),
    )


def _member(signature: Signature) -> Member:
    return Member(
        coefficients={name: int(value) for name, value in signature.coefficients.items()},
        language=signature.language,
        data_type=signature.data_type,
        fit=signature.fit,
    )


def _frequencies(signatures: Sequence[Signature]) -> list[Frequency]:
    from fewmark import search

    return [
        Frequency(feature=row.Index, share=row.share, positive=row.positive, negative=row.negative)
        for row in search.Family(signatures).frequencies().itertuples()
    ]


def _by_size(folds: list[Fit]) -> list[SizeAccuracy]:
    """Raw scores of different folds cannot be pooled, so the AUCs are averaged."""
    curves = [{size: area for size, area in fit.auc_by_size.items() if area is not None} for fit in folds]
    curves = [curve for curve in curves if curve]
    found = []
    for size in sorted({size for curve in curves for size in curve}):
        if all(min(curve) <= size for curve in curves):
            aucs = [curve[max(other for other in curve if other <= size)] for curve in curves]
            found.append(
                SizeAccuracy(size=size, fold_aucs=aucs, mean=float(np.mean(aucs)), std=float(np.std(aucs)))
            )
    return found
