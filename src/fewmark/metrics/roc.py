"""The ROC curve and its area."""

import numpy as np
from numpy.typing import ArrayLike


def auc(labels: ArrayLike, scores: ArrayLike) -> float | None:
    """The chance that a case outscores a control, ties counting half. None unless both classes occur.

    >>> auc([0, 0, 1, 1], [4, 3, 2, 1]), auc([0, 1], [7, 7]), auc([1, 1], [0, 1])
    (0.0, 0.5, None)
    """
    is_case, values = np.asarray(labels, dtype=bool), np.asarray(scores, dtype=np.float64)
    cases, controls = values[is_case], np.sort(values[~is_case])
    if not len(cases) or not len(controls):
        return None
    twice_beaten = np.searchsorted(controls, cases, "left") + np.searchsorted(controls, cases, "right")
    return float(twice_beaten.sum() / (2 * len(cases) * len(controls)))
