"""Scratch memory and types that the kernels share. The kernels themselves allocate nothing."""

from typing import Any, NamedTuple

import numpy as np

from fewmark._compile import Array

BLOCK = 8  # float64 values in a vector


class Workspace(NamedTuple):
    """One thread's scratch arrays."""

    scores: Array
    below: Array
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
    return Workspace(
        aligned(n_samples),
        aligned(n_samples + 2 * BLOCK),
        aligned(n_samples + 2 * BLOCK),
        aligned(n_samples),
        np.empty((n_samples + 1, 4), dtype=np.int64),
        aligned(width + 1, dtype=np.int32),
        aligned(n_samples, dtype=np.int32),
        aligned(n_samples, dtype=np.int32),
        aligned(max(n_samples, 256), dtype=np.int32),
        aligned(n_lanes, dtype=count),
        aligned(n_lanes, dtype=count),
        aligned(n_lanes),
        aligned(n_lanes, dtype=count),
        aligned(n_lanes),
        aligned(n_lanes),
    )


def aligned(size: int, dtype: Any = np.float64) -> Array:
    """An empty array that starts on a cache line, so that no vector load or store straddles two."""
    n_bytes = size * np.dtype(dtype).itemsize
    raw = np.empty(n_bytes + 64, dtype=np.uint8)
    return raw[-raw.__array_interface__["data"][0] % 64 :][:n_bytes].view(dtype)
