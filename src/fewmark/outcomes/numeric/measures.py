"""How predictions of a number are measured. They are (samples, 3): the value, and any interval."""

import numpy as np

from fewmark.metrics.correlation import spearman
from fewmark.metrics.estimate import Floats, Positions, significant
from fewmark.outcomes.measures import Agreement, Details, Metric

MEASURES = [
    Metric("spearman", "Spearman", "correlation", 0),
    Metric("r2", "R²", "at_most_1", 0),
    Metric("mae", "Mean absolute error", "positive"),
    Metric("interval_coverage", "Share inside the interval", "share"),
]
_MOST_DRAWN = 2000


def measured(values: Floats, predictions: Floats, folds: Positions | None) -> list[float | None]:
    """In the order of `MEASURES`."""
    predicted, lows, highs = predictions.T
    errors = values - predicted
    return [
        spearman(values, predicted, folds),
        float(1 - np.mean(errors**2) / values.var()) if np.ptp(values) else None,
        float(np.abs(errors).mean()),
        None if np.isnan(lows).any() else float(np.mean((lows <= values) & (values <= highs))),
    ]


def details(values: Floats, predictions: Floats) -> Details:
    """In the order of the predictions, so that no point can be traced to a sample by its place."""
    rows = np.lexsort((values, predictions[:, 0]))[:: -(-len(values) // _MOST_DRAWN)]
    drawn = Agreement(
        title="Value", predicted=significant(predictions[rows, 0]), observed=significant(values[rows])
    )
    return Details(agreements=[drawn])
