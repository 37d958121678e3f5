"""Searching again on subsamples of the subjects, to see how firmly the data fix a card."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple, TypeVar

import numpy as np

from fewmark.cohort.splits import draw_replicates
from fewmark.errors import FewmarkError
from fewmark.metrics.estimate import Flags, Floats
from fewmark.search.boosting import ROWS_PER_STRATUM, draw_seeds
from fewmark.search.inquiry import Inquiry
from fewmark.search.shapes import Shapes
from fewmark.search.workers import Workers

N_RESAMPLES = 25
_RESAMPLED_SHARE = 0.632  # the share of the subjects that a bootstrap would hold
_RUNS_PER_RESAMPLE = 10

Result = TypeVar("Result")


class Resample(NamedTuple):
    rows: Flags
    shapes: Shapes  # of those rows
    is_open: Flags  # the offered features that vary in them
    seeds: np.ndarray
    workers: Workers


def on_resamples(
    inquiry: Inquiry, appeal: Floats, rng: np.random.Generator, search: Callable[[Resample], Result | None]
) -> list[Result]:
    """What `search` finds, wherever enough features vary and it finds something."""
    limits = inquiry.limits
    design = inquiry.design
    if design.most_folds < 3:
        return []
    draws, _ = draw_replicates(
        design.outcome.strata, design.groups, N_RESAMPLES, _RESAMPLED_SHARE, inquiry.seed
    )
    seeds = draw_seeds(rng, N_RESAMPLES * _RUNS_PER_RESAMPLE).reshape(N_RESAMPLES, -1)
    # In a large cohort, a resample holds no more rows of a stratum than a run of boosting would use.
    chances = design.thinning(round(ROWS_PER_STRATUM / _RESAMPLED_SHARE))
    found: dict[int, Result | None] = {}

    def resample(number: int) -> None:
        rows = (draws[:, number] > 0) & design.drawn(chances, int(seeds[number, -1]))
        shapes = inquiry.shapes.take_rows(rows)
        is_open = (appeal > 0) & shapes.ranks.any(axis=1)
        if is_open.sum() < limits.min_size or not is_open[: limits.n_required].all():
            return
        try:
            found[number] = search(Resample(rows, shapes, is_open, seeds[number], one_thread))
        except FewmarkError:  # the adjustment explains the outcome in these rows
            return

    with Workers(1) as one_thread:
        inquiry.workers.each(resample, range(N_RESAMPLES))
    return [result for _, result in sorted(found.items()) if result is not None]


def shares_chosen(inquiry: Inquiry, panels: Sequence[Iterable[int]]) -> dict[str, float] | None:
    """The share of the panels that hold each feature."""
    uses = Counter(inquiry.candidates.names[feature] for panel in panels for feature in panel)
    return {name: count / len(panels) for name, count in uses.items()} if panels else None
