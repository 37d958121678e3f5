"""Many short runs of boosting, each step of which sees only a few random columns."""

from functools import partial
from math import ceil, sqrt

import numpy as np

from fewmark.metrics.estimate import Floats, Positions
from fewmark.search import _consensus_kernels as kernels
from fewmark.search.problem import weighted_draws
from fewmark.search.shapes import Shapes, Singles
from fewmark.search.workers import Workers

ROWS_PER_STRATUM = 4000  # more would hardly change one short run, and would not stay in the processor's cache
_RUNS_PER_DRAW = 20


def boost(
    columns: Singles, appeal: Floats, rows: Shapes, seeds: np.ndarray, workers: Workers, n_features: int
) -> Floats:
    """The coefficients (runs, columns) of one run for each seed.

    `columns` are standardised, and are offered in proportion to their `appeal`. In a large cohort the runs
    take turns at random parts of the commoner strata, weighted so that each part stands for the whole.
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

    chances = rows.design.thinning(ROWS_PER_STRATUM)

    def run(task: kernels.Boosting, part: slice) -> None:
        kernels.boost(task, seeds[part], np.empty((4, task.values.shape[1]), dtype=np.float32), runs[part])

    def run_on_a_draw(first: int) -> None:
        kept = np.flatnonzero(rows.design.drawn(chances, int(seeds[first])))
        run(_on_some_rows(task, kept, chances[kept]), slice(first, first + _RUNS_PER_DRAW))

    if chances.min() < 1:
        workers.each(run_on_a_draw, range(0, len(seeds), _RUNS_PER_DRAW))
    else:
        workers.spread(partial(run, task), len(seeds), 8)
    return runs


def _on_some_rows(task: kernels.Boosting, rows: Positions, chances: Floats) -> kernels.Boosting:
    subjects = task.subjects
    if len(subjects):
        subjects = np.unique(subjects[rows], return_inverse=True)[1]
    return task._replace(
        values=task.values.take(rows, axis=1), loss=task.loss.of_some(rows, 1 / chances), subjects=subjects
    )


def draw_seeds(rng: np.random.Generator, count: int) -> np.ndarray:
    return rng.integers(2**64, size=count, dtype=np.uint64)
