"""Minimum redundancy, maximum relevance."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from fewmark.metrics.estimate import Floats

LEAST_CORRELATION = 0.001
ROUNDING = 1e-12


def mrmr(values: Floats, labels: NDArray[Any], n_keep: int) -> NDArray[np.intp]:
    """Choose columns in turn, each with the highest F statistic ÷ mean |Pearson r| with those before it.

    No column may be constant. A copy of everything chosen so far scores zero.
    """
    features = _unit_rows(values.T)
    explained = (features @ _unit_rows(np.asarray(labels)[None])[0]) ** 2
    relevance = explained / np.maximum(1 - explained, ROUNDING)  # F, but for its degrees of freedom
    chosen = [int(relevance.argmax())]
    overlap = np.zeros(len(features))
    while len(chosen) < n_keep:
        overlap += np.maximum(np.abs(features @ features[chosen[-1]]), LEAST_CORRELATION)
        redundancy = overlap / len(chosen)
        quotient = np.where(redundancy < 1 - ROUNDING, relevance / redundancy, 0)
        quotient[chosen] = -1
        chosen.append(int(quotient.argmax()))
    return np.array(chosen)


def _unit_rows(rows: NDArray[Any]) -> Floats:
    """Centred and of length 1, so that a dot product is a correlation."""
    centred = np.array(rows, dtype=np.float64, order="C")
    centred -= centred.mean(axis=1, keepdims=True)
    centred /= np.sqrt(np.einsum("ij,ij->i", centred, centred))[:, None]
    return centred
