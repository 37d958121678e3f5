"""The final models as users keep them. The holdout is judged on what these would say of it."""

from dataclasses import replace

import numpy as np

from fewmark.cohort.cohort import Cohort
from fewmark.evaluation.cross_validate import TrainedTable
from fewmark.models.fitted import FittedModel
from fewmark.models.formulas import TrainedFormula
from fewmark.outcomes.binary import Binary
from fewmark.outcomes.binary.judge import Judge
from fewmark.outcomes.binary.performance import Predictions


def deliver(
    cohort: Cohort[Binary], trained: TrainedTable[Binary], judge: Judge
) -> tuple[dict[str, FittedModel], dict[str, Predictions]]:
    """A formula knows its own features' training values. The rivals share a scale that knows all."""
    fitted = {}
    predictions = {}
    of_rivals = None
    for name, fits in trained.models.items():
        if isinstance(fits.model, TrainedFormula):
            scale = fits.model.estimator.scale
        else:
            of_rivals = of_rivals or trained.work.scale.with_all_profiles(
                trained.work.part(trained.plan.development, None)
            )
            scale = of_rivals
        predictions[name] = trained.predictions(name)
        calls = judge.headline_calls(predictions[name])
        fitted[name] = FittedModel(
            name=name,
            model=fits.model,
            scale=scale,
            threshold=calls.threshold if calls else None,
            class_names=cohort.design.outcome.class_names,
        )
        if scale is of_rivals:
            predictions[name] = _as_delivered(predictions[name], fitted[name], trained)
    return fitted, predictions


def _as_delivered(made: Predictions, rival: FittedModel, trained: TrainedTable[Binary]) -> Predictions:
    """A rival's task knew no limits, so it took a code such as -999 for a value and withheld no call."""
    rows = trained.plan.final_split.test
    table = trained.work.part(rows, None).select(rival.features)
    withheld = np.zeros(len(made.scores), dtype=bool)
    withheld[rows] = rival.withheld(table)
    scores = made.scores.copy()
    aligned = made.comparable.copy()
    is_odd = rival.scale.far_cells(table).any(axis=1)
    if is_odd.any():
        scores[rows[is_odd]] = rival.predict_proba(table.take_rows(is_odd))[:, 1]
        aligned[rows[is_odd]] = scores[rows[is_odd]]
    return replace(made, scores=scores, aligned=aligned, withheld=withheld)
