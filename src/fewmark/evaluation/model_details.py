"""What a model's fits tell beyond its predictions: importances, stability and explanations."""

from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from fewmark.evaluation.explanation import MOST_RANKED, summarise
from fewmark.evaluation.judging import Judge
from fewmark.evaluation.main_run import MainRun, ModelRun
from fewmark.evaluation.results.models import Explanation, ModelResult
from fewmark.evaluation.tasks import Fit

TOP = 10


def with_details(model: ModelResult, run: MainRun) -> ModelResult:
    fits, features = run.models[model.name], run.table.features
    final, refit = fits.final, fits.tasks[-1].columns
    return replace(
        model,
        training_time_sec=final.seconds,
        n_features=None if final.columns is None or model.name == "jury" else len(final.columns),
        importances=None if final.importances is None else _ranked(final, features, MOST_RANKED),
        stability=None if final.importances is None else _stability(fits.folds, features),
        coefficient_direction=_direction(final) if model.name == "lr" else None,
        refit_features=None if refit is None else features[refit].tolist(),
        explanation=_explanation(fits, run),
    )


def _ranked(fit: Any, features: pd.Index, most: int) -> dict[str, float]:
    order = np.argsort(-fit.importances, kind="stable")[:most]
    return dict(zip(features[fit.columns[order]], fit.importances[order].tolist(), strict=True))


def _stability(folds: list[Fit], features: pd.Index) -> dict[str, float]:
    counts = Counter(
        name for fit in folds for name, weight in _ranked(fit, features, TOP).items() if weight > 0
    )
    return {name: count / len(folds) for name, count in counts.most_common()}


def _direction(final: Any) -> Any:
    return "positive" if final.model.estimator[-1].coef_.mean() > 0 else "negative"


def _explanation(fits: ModelRun, run: MainRun) -> Explanation | None:
    parts = [fit.explained for fit in fits.fits if fit.explained]
    if not parts:
        return None
    predictions = fits.predictions()
    calls = Judge(predictions, run.plan, run.procedure.fitter.work.settings.evaluation).headline_calls()
    positive = calls.positive if calls else np.zeros(len(run.table), dtype=bool)
    if calls and calls.undecided is not None:
        positive = positive & ~calls.undecided
    return summarise(
        parts, run.table, run.plan, "holdout" if fits.final.explained else "cv", predictions.scores, positive
    )
