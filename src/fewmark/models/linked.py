"""What leads from a rival's output to a prediction, for other outcomes than two classes."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from fewmark.cohort.design import Design
from fewmark.metrics.estimate import Floats
from fewmark.models.learned import InnerOutput
from fewmark.outcomes.linking import Scored
from fewmark.outcomes.protocols import Linked
from fewmark.signature.calibration import unseen_scores

_SPREAD = 100  # of the scores that a link is fitted to, which it rounds to whole numbers


def output_of(estimator: Any, values: Floats) -> Floats:
    for method in ("predict_proba", "decision_function", "predict"):
        if hasattr(estimator, method):
            return np.asarray(getattr(estimator, method)(values), dtype=np.float64)
    raise TypeError(f"{estimator!r} cannot predict")


def link_of(
    estimator: Any, inner_output: InnerOutput, values: Floats, design: Design[Linked], seed: int, n_folds: int
) -> Callable[[Floats], Floats]:
    """A probability or a value stays as it is. A score gets the card's kind of link, from unseen rows."""
    outcome = design.outcome
    is_score = hasattr(estimator, "decision_function") and not hasattr(estimator, "predict_proba")
    if not is_score and (as_given := outcome.as_predictions):
        return as_given
    scores = output_of(estimator, values)
    factor = _SPREAD / (scores.std() or 1)
    scored = Scored.of(factor * scores, unseen_scores(design, n_folds, seed, inner_output))
    return partial(_through, outcome.curve(factor * scores, scored, design.n_subjects), factor)


def _through(curve: Callable[[Floats], Floats], factor: float, scores: Floats) -> Floats:
    return curve(factor * scores)
