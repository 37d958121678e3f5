"""What one search is given, and what it gives back."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

from fewmark.cohort.design import Design
from fewmark.cohort.scale import Scale
from fewmark.metrics.estimate import Flags
from fewmark.outcomes.protocols import Objective, Outcome
from fewmark.search.limits import Limits, limits_of
from fewmark.search.preselection import Candidates
from fewmark.search.shapes import Shapes
from fewmark.search.workers import Workers
from fewmark.settings.signature import SignatureSettings
from fewmark.signature import Signature


@dataclass(frozen=True)
class Inquiry:
    """The rows are in order of stratum."""

    candidates: Candidates
    design: Design[Outcome]
    objective: Objective
    scale: Scale
    settings: SignatureSettings
    seed: int
    workers: Workers
    is_aimed: bool | None = None  # an inner search aims if the final one did; that one decides for itself
    known_shapes: Shapes | None = None

    def take_rows(self, rows: Flags) -> "Inquiry":
        design = self.design.take(rows)
        candidates = replace(
            self.candidates,
            values=self.candidates.values.compress(rows, axis=1),
            given=self.candidates.given[rows],
        )
        objective = design.outcome.objective(design.groups, self.settings)
        return replace(self, candidates=candidates, design=design, objective=objective, known_shapes=None)

    @cached_property
    def limits(self) -> Limits:
        return limits_of(self.candidates.costs, self.candidates.n_required, self.settings)

    @cached_property
    def shapes(self) -> Shapes:
        return self.known_shapes or Shapes.of(
            self.candidates.values, self.design, self.settings, workers=self.workers
        )

    @cached_property
    def views(self) -> list["Inquiry"]:
        """One for each score of a card."""
        return [
            replace(self, design=view.design, objective=view.objective, known_shapes=view)
            for view in self.shapes.views
        ]


@dataclass(frozen=True)
class Found:
    ranked: list[Signature]  # the chosen signature, then its rivals
    by_size: dict[int, Signature]
    n_evaluated: int
    n_terms_evaluated: int
    chosen: Mapping[str, float] | None = None  # each feature's share of the resamples' cards
    is_aimed: bool = False  # at the operating point that the settings name
    is_interrupted: bool = False
