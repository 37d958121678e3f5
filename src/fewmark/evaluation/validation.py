"""A stored signature on a new cohort. Nothing is fitted, and no threshold is set."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from fewmark.cohort.cohort import Cohort
from fewmark.cohort.plan import make_plan
from fewmark.cohort.profile import PERCENTILES
from fewmark.cohort.scale import ScaledTable
from fewmark.errors import FewmarkError
from fewmark.evaluation.analyses import cautions
from fewmark.evaluation.analyses.confounders import measurement_links
from fewmark.evaluation.analyses.signature import described_features
from fewmark.evaluation.results.cohort import Caution
from fewmark.evaluation.results.findings import Findings, FurtherFindings
from fewmark.evaluation.results.models import ModelResult
from fewmark.evaluation.results.signature import Drift, FamilySummary, SignatureResult
from fewmark.evaluation.summary import cohort_summary, summarise
from fewmark.metrics.estimate import Floats, significant
from fewmark.models.catalogue import SIGNATURE
from fewmark.outcomes.binary import Binary
from fewmark.outcomes.binary.judge import Judge
from fewmark.outcomes.binary.performance import Predictions
from fewmark.settings import Settings
from fewmark.signature import Signature


def evaluate_stored(
    cohort: Cohort[Binary],
    signature: Signature,
    inputs: ScaledTable,
    others: Mapping[str, Predictions],
    settings: Settings,
    first_cautions: list[Caution],
) -> Findings:
    """`inputs` and the predictions of the `others` follow the cohort's rows. All are judged as a holdout."""
    outcome = cohort.design.outcome
    if outcome.is_case.all() or not outcome.is_case.any():
        n_cases = int(outcome.is_case.sum())
        raise FewmarkError(
            f"A validation needs cases and controls, but there are {n_cases} cases and "
            f"{len(outcome.is_case) - n_cases} controls. `fewmark predict` gives the calls of one class"
        )
    cohort = replace(cohort, is_test=np.ones(len(cohort.design), dtype=bool))
    judge = Judge(make_plan(cohort, holdout=0, n_folds=0, seed=settings.execution.seed), settings, False)
    judge.targets = tuple(lock.target for lock in signature.locks)
    judge.delivered = signature.target
    predictions = {SIGNATURE.name: stored_predictions(signature, inputs), **others}
    models = {name: ModelResult(**vars(judge.judgement(name, made))) for name, made in predictions.items()}
    models = {name: _by_its_own_rule(model) for name, model in models.items()}
    result = _described(signature, inputs, judge)
    actions = ["The stored signature was applied as it is: nothing was refitted, and no threshold was set."]
    return summarise(
        "validation",
        cohort,
        cohort_summary(cohort, judge, signature.scale.unit, actions),
        judge,
        predictions,
        settings,
        models=models,
        further=FurtherFindings(signature_result=result),
        first_cautions=[
            *first_cautions,
            *cautions.of_drift(result),
            *cautions.of_measurement(measurement_links(cohort)),
            *cautions.of_withheld({name: made.withheld for name, made in predictions.items()}, judge.plan),
        ],
    )


def stored_predictions(signature: Signature, inputs: ScaledTable) -> Predictions:
    return Predictions.of_signature(signature, signature.score(inputs), signature.scale.doubts(inputs) != "")


def _by_its_own_rule(model: ModelResult) -> ModelResult:
    """Another signature may be locked at this one's target, and still be delivered at another."""
    assert model.holdout
    is_at_target = any(
        one.aim == model.target and one.point.threshold == model.threshold for one in model.holdout.locked
    )
    return model if is_at_target else replace(model, target=None)


def _described(signature: Signature, inputs: ScaledTable, judge: Judge) -> SignatureResult:
    plan = judge.plan
    table = signature.scale.without_codes(inputs)
    features = described_features(signature, table, plan, plan.holdout, {})
    values = dict(zip(table.features, table.dense()[plan.holdout].T, strict=True))
    return SignatureResult(
        document=signature.to_dict(),
        scores=plan.listed(signature.score(inputs)),
        training_auc=signature.training.auc if signature.training else None,
        features=[
            replace(one, drift=_drift(signature, one.feature, values[one.feature], judge)) for one in features
        ],
        family=FamilySummary(size=0, members=[], frequencies=[], permutation_importance={}),
        fold_signatures=[],
        fold_frequencies=[],
        by_size=[],
        n_evaluated=0,
    )


def _drift(signature: Signature, feature: str, values: Floats, judge: Judge) -> Drift:
    trained = signature.scale.profiles.get(feature)
    is_detected = ~np.isnan(values) & (values != 0)
    if trained and trained.blank == "low":
        is_detected &= values != trained.floor
    percentiles = np.percentile(values[is_detected], PERCENTILES) if is_detected.any() else None
    return Drift(
        detected=round(float(is_detected.mean()), 3),
        percentiles=None if percentiles is None else significant(percentiles),
        auc=judge.estimate(judge.plan.holdout, np.sign(signature.coefficients[feature]) * values),
    )
