"""Scratch memory and types that the kernels share. The kernels themselves allocate nothing."""

from typing import NamedTuple

import numpy as np

from fewmark._compile import STRIDE, Array, aligned, padded


class Workspace(NamedTuple):
    """One thread's scratch arrays."""

    scores: Array
    padded_scores: Array  # the same memory
    stems: Array  # (2, padded samples)
    sides: Array  # (4, samples and more)
    spare: Array
    parts: Array
    pending: Array
    terms: Array
    order: Array
    spare_order: Array
    buckets: Array
    true_negatives: Array
    false_negatives: Array
    best: Array
    cut: Array
    thresholds: Array
    extremes: Array


def workspace(n_samples: int, n_lanes: int = 1, width: int = 1, largest_count: float = 0) -> Workspace:
    # Narrow counts double the lanes in a vector. A replicate of subjects may hold more rows than the cohort.
    count = np.int16 if max(n_samples, largest_count) < 2**15 else np.int32
    length = padded(n_samples)
    scores = aligned(length)
    return Workspace(
        scores=scores[:n_samples],
        padded_scores=scores,
        stems=aligned(2 * length).reshape(2, -1),
        sides=aligned(4 * (length + STRIDE)).reshape(4, -1),
        spare=aligned(length + STRIDE),
        parts=aligned(n_samples),
        pending=np.empty((n_samples + 1, 4), dtype=np.int64),
        terms=aligned(width + 1, dtype=np.int32),
        order=aligned(n_samples, dtype=np.int32),
        spare_order=aligned(n_samples, dtype=np.int32),
        buckets=aligned(max(n_samples, 256), dtype=np.int32),
        true_negatives=aligned(n_lanes, dtype=count),
        false_negatives=aligned(n_lanes, dtype=count),
        best=aligned(n_lanes),
        cut=aligned(n_lanes, dtype=count),
        thresholds=aligned(n_lanes),
        extremes=aligned(n_lanes),
    )
