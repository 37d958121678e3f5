"""One search from start to end: preselection, the strategy, and the signatures that come of it."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fewmark.cohort.table import Table
from fewmark.errors import FewmarkError
from fewmark.search.annotations import annotations_of
from fewmark.search.family import Family
from fewmark.search.niches import choose_niches
from fewmark.search.preselection import preselect
from fewmark.search.problem import Choice, Problem
from fewmark.search.strategy import Strategy
from fewmark.search.workers import Workers
from fewmark.settings.signature import SignatureSettings
from fewmark.signature.model import Signature

_EVERY_SIZE_UP_TO = 30


@dataclass(frozen=True)
class Sample:
    """Training rows, the controls first."""

    table: Table
    labels: NDArray[np.int8]
    subjects: NDArray[Any] | None

    @classmethod
    def in_canonical_order(cls, table: Table, labels: NDArray[np.int8], subjects: Any) -> Self:
        """Order columns by name and rows by their content, so that the order they came in cannot matter."""
        if table.has_names and not table.features.is_monotonic_increasing:
            table = table.take_columns(np.argsort(table.features.to_numpy()))
        sample = cls(table, labels, subjects)
        return sample.take(
            np.lexsort((*([] if subjects is None else [subjects]), *_content_keys(table), labels))
        )

    @property
    def n_subjects(self) -> int:
        return len(self.labels if self.subjects is None else np.unique(self.subjects))

    def take(self, rows: Any) -> Self:
        subjects = None if self.subjects is None else self.subjects[rows]
        return type(self)(self.table.take_rows(rows), self.labels[rows], subjects)


@dataclass(frozen=True)
class Found:
    family: Family
    by_size: dict[int, Signature]
    preselection: pd.DataFrame
    n_evaluated: int
    mean_size_evaluated: float


class Job:
    """The searches of one fit: the main one, and those on parts of its rows."""

    def __init__(
        self, table: Table, settings: SignatureSettings, strategy: Strategy, workers: Workers
    ) -> None:
        self.settings, self.strategy, self.workers = settings, strategy, workers
        self.niches = choose_niches(table, settings, strategy)
        self.annotations = annotations_of(settings.feature_annotations, table.features)
        self._main: Problem | None = None
        self._found: Found | None = None

    def run(self, sample: Sample, seed: int, *, is_main: bool = False) -> Found:
        most = self.strategy.most_candidates(len(sample.labels))
        candidates = preselect(
            sample.table, sample.labels, self.settings, self.annotations, most, self.workers
        )
        problem = Problem(
            candidates, sample.labels, sample.subjects, self.niches, self.settings, seed, self.workers
        )
        if is_main:
            self._main = problem
        found = _found(problem, self.strategy.search(problem))
        if is_main:
            self._found, self._main = found, None
        return found

    def try_run(self, sample: Sample, seed: int) -> Found | None:
        """None where part of the rows gives no signature, as when no feature passes a cut-off in it."""
        try:
            return self.run(sample, seed)
        except FewmarkError:
            return None

    def found(self) -> Found | None:
        """The main search's result or, if it was interrupted, the best that it had seen."""
        if self._main and len(self._main.best):
            return _found(self._main, self._main.fittest())
        return self._found


def _found(problem: Problem, choice: Choice) -> Found:
    if not len(choice.ranked):
        is_ratio = all(niche.language == "ratio" for niche in problem.niches)
        cause = "a ratio needs two features" if is_ratio else "try a larger search or a lower min_features"
        raise FewmarkError(f"No signature was found with these settings: {cause}")
    sizes = choice.by_size.sizes
    shown = choice.by_size[
        (sizes <= _EVERY_SIZE_UP_TO) | (sizes % 10 == 0) | (sizes == choice.ranked.sizes[0])
    ]
    by_size = {len(signature): signature for signature in problem.signatures(shown)}
    return Found(
        family=Family.around(problem.signatures(choice.ranked), len(problem.labels), problem.settings),
        by_size=dict(sorted(by_size.items())),
        preselection=problem.candidates.statistics,
        n_evaluated=problem.n_evaluated,
        mean_size_evaluated=problem.n_terms_evaluated / problem.n_evaluated,
    )


def _content_keys(table: Table) -> list[NDArray[np.float64]]:
    """A weighted sum of each row's gaps, and one of its values."""
    weights = np.random.default_rng(0).uniform(1, 2, table.shape[1])
    parts = [table.zero_filled()]
    if np.isnan(table.stored).any():
        parts.insert(0, table.values != parts[0])
    # Row by row, as a dense matrix product may round a row differently by its position.
    return [
        part @ weights if table.is_sparse else np.array([np.sum(row * weights) for row in part])
        for part in parts
    ]
