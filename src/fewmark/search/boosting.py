"""Many short runs of boosting, each step of which sees only a few random columns."""

from math import ceil, sqrt

import numpy as np

from fewmark.metrics.estimate import Floats
from fewmark.search import _consensus_kernels as kernels
from fewmark.search.problem import weighted_draws
from fewmark.search.shapes import Shapes, Singles
from fewmark.search.workers import Workers


def boost(
    columns: Singles, appeal: Floats, rows: Shapes, seeds: np.ndarray, workers: Workers, n_features: int
) -> Floats:
    """The coefficients (runs, columns) of one run for each seed.

    `columns` are standardised, and are offered in proportion to their `appeal`.
    """
    subjects = rows.subjects
    n_subjects = int(subjects.max()) + 1
    task = kernels.Boosting(
        values=columns,
        loss=rows.loss,
        subjects=subjects if n_subjects < len(subjects) else subjects[:0],
        draws=weighted_draws(appeal),
        # About half of what a random forest offers, so that correlated features share the weight.
        n_offered=ceil(sqrt(n_features) / 2) + 2,
        # More subjects, and larger signatures, bear longer runs.
        n_steps=max(80, min(n_subjects // 4, 300), 4 * min(rows.settings.max_features, 50)),
    )
    runs = np.zeros((len(seeds), len(columns)))

    def run(part: slice) -> None:
        kernels.boost(task, seeds[part], np.empty((4, len(subjects)), dtype=np.float32), runs[part])

    workers.spread(run, len(seeds), 8)
    return runs


def draw_seeds(rng: np.random.Generator, count: int) -> np.ndarray:
    return rng.integers(2**64, size=count, dtype=np.uint64)
