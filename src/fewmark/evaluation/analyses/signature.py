"""Describing the final signature, its family, and the signatures of the folds."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, cast

import numpy as np
import pandas as pd

from fewmark.cohort.plan import Plan
from fewmark.cohort.table import Table
from fewmark.evaluation.cross_validate import TrainedTable
from fewmark.evaluation.results.signature import (
    ClassSummary,
    FamilySummary,
    Frequency,
    Member,
    SignatureFeature,
    SignatureResult,
    SizeAccuracy,
)
from fewmark.evaluation.tasks import Fit
from fewmark.metrics.estimate import Floats, Positions, proportion, significant
from fewmark.models.catalogue import SIGNATURE
from fewmark.models.formulas import TrainedFormula
from fewmark.outcomes.binary import Binary
from fewmark.outcomes.protocols import Outcome
from fewmark.signature import Signature

if TYPE_CHECKING:  # the search, and with it Numba, is imported only in a run that has a signature
    from fewmark.search.discovery import Discovery

MOST_MEMBERS = 20
MOST_WITH_VALUES = 40
MOST_LISTED = 200
MOST_PERMUTATIONS = 100
_ROWS_SHUFFLED = 100_000  # in all; each shuffle of a large cohort is precise already


def discovery_of(trained: TrainedTable[Outcome]) -> "Discovery":
    return cast(TrainedFormula, trained.models[SIGNATURE.name].model).estimator


def family_importance(trained: TrainedTable[Binary]) -> pd.Series:
    """On the rows that the family was trained on, or on as many of them as a run of boosting uses."""
    from fewmark.search.boosting import ROWS_PER_STRATUM
    from fewmark.search.estimator_checks import search_seed

    split = trained.plan.final_split
    seed = search_seed(trained.plan.seed)
    design = split.training
    rows = design.drawn(design.thinning(ROWS_PER_STRATUM), seed)
    n_permutations = min(_ROWS_SHUFFLED // int(rows.sum()) + 1, MOST_PERMUTATIONS)
    table = trained.work.part(split.train[rows], None)
    return discovery_of(trained).family.permutation_importance(
        table, design.outcome.take(rows), n_permutations, seed
    )


def signature_result(trained: TrainedTable[Binary]) -> SignatureResult | None:
    if SIGNATURE.name not in trained.models:
        return None
    found, plan = discovery_of(trained), trained.plan
    folds = trained.models[SIGNATURE.name].folds
    by_fold = [fit.signature for fit in folds if fit.signature]
    frequencies = _frequencies(by_fold)
    scores = found.signature.score(trained.work.table)
    return SignatureResult(
        document=found.signature.to_dict(),
        scores=plan.listed(scores),
        training_auc=plan.final_split.training.outcome.metric(scores[plan.development]),
        features=described_features(
            found.signature,
            trained.work.table,
            plan,
            plan.development,
            {one.feature: one.share for one in frequencies},
        ),
        family=FamilySummary(
            size=len(found.family),
            members=[_member(one) for one in found.family[:MOST_MEMBERS]],
            frequencies=_frequencies(found.family)[:MOST_LISTED],
            permutation_importance=family_importance(trained).head(MOST_LISTED).to_dict(),
        ),
        fold_signatures=[_member(one) for one in by_fold],
        fold_frequencies=frequencies[:MOST_LISTED],
        by_size=_by_size(folds),
        n_evaluated=found.n_evaluated,
    )


def described_features(
    signature: Signature, table: Table, plan: Plan[Binary], rows: Positions, shares: dict[str, float]
) -> list[SignatureFeature]:
    names = list(signature.weights)
    is_case = plan.design.outcome.is_case[rows]
    return [
        SignatureFeature(
            feature=name,
            coefficient=int(signature.coefficients[name]),
            values=significant(plan.listed(column)) if place < MOST_WITH_VALUES else None,
            controls=_class_summary(column, rows[~is_case], plan.design.subjects),
            cases=_class_summary(column, rows[is_case], plan.design.subjects),
            fold_share=shares.get(name, 0.0),
        )
        for place, (name, column) in enumerate(zip(names, table.select(names).dense().T, strict=True))
    ]


def _class_summary(column: Floats, rows: Positions, subjects: Positions) -> ClassSummary | None:
    rows = rows[~np.isnan(column[rows])]
    if not len(rows):
        return None
    return ClassSummary(
        n=len(rows),
        mean=float(column[rows].mean()),
        quantiles=significant(np.quantile(column[rows], [0.05, 0.25, 0.5, 0.75, 0.95])),
        prevalence=proportion(column[rows] > 0, subjects[rows], if_empty="there are no values"),
    )


def _member(signature: Signature) -> Member:
    return Member(
        coefficients={name: int(value) for name, value in signature.coefficients.items()},
        weights=signature.weights,
        language=signature.language,
        data_type=signature.data_type,
        fit=signature.fit,
    )


def _frequencies(signatures: Sequence[Signature]) -> list[Frequency]:
    from fewmark.search.family import Family

    return [
        Frequency(feature=row.Index, share=row.share, positive=row.positive, negative=row.negative)
        for row in Family(signatures).frequencies().itertuples()
    ]


def _by_size(folds: list[Fit]) -> list[SizeAccuracy]:
    """Raw scores of different folds cannot be pooled, so the AUCs are averaged."""
    curves = [{size: area for size, area in fit.metric_by_size.items() if area is not None} for fit in folds]
    curves = [curve for curve in curves if curve]
    found = []
    for size in sorted({size for curve in curves for size in curve}):
        if all(min(curve) <= size for curve in curves):
            aucs = [curve[max(other for other in curve if other <= size)] for curve in curves]
            found.append(
                SizeAccuracy(size=size, fold_aucs=aucs, mean=float(np.mean(aucs)), std=float(np.std(aucs)))
            )
    return found
