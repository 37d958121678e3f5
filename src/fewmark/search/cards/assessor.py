"""From a card's lines to a signature, with the fitness and the threshold that any formula gets."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fewmark.metrics.estimate import Floats
from fewmark.outcomes.protocols import FIT, METRIC
from fewmark.search.cards.drafting import CardLine
from fewmark.search.inquiry import Inquiry
from fewmark.search.problem import niche_tables
from fewmark.signature import Signature
from fewmark.signature.population import POINTS, Population, pack


class Assessed(NamedTuple):
    lines: list[CardLine]
    outputs: Floats  # of the fitness

    @property
    def fit(self) -> float:
        return float(self.outputs[FIT])

    @property
    def metric(self) -> float:
        return float(self.outputs[METRIC])


class Assessor:
    def __init__(self, inquiry: Inquiry) -> None:
        self.inquiry = inquiry
        self.fitness = inquiry.objective.fitness(inquiry.seed)

    def assess(self, lines: list[CardLine]) -> Assessed:
        """The card is a signed sum of its own table of points."""
        candidates = self.inquiry.candidates
        points = np.array([line.points(candidates.values[line.feature]) for line in lines])
        penalties = candidates.penalties[[line.feature for line in lines]]
        tables = niche_tables(points[None], [POINTS], penalties, self.inquiry.settings)
        genes = pack(np.arange(len(lines)), [line.direction for line in lines])
        outputs = np.empty((1, self.fitness.n_outputs))
        self.fitness.assess(tables, Population.of([(0, genes)], len(lines) + 1), np.arange(1), True, outputs)
        return Assessed(lines, outputs[0])

    def signatures(self, cards: Sequence[Assessed]) -> list[Signature]:
        candidates = self.inquiry.candidates
        scale = self.inquiry.scale
        profiles = candidates.profiles({line.feature for card in cards for line in card.lines}, scale)
        signatures = []
        for card in cards:
            lines = {candidates.names[line.feature]: line for line in card.lines}
            rule, training = self.fitness.describe(card.outputs.tolist())
            signatures.append(
                Signature(
                    {name: line.direction for name, line in lines.items()},
                    data_type="points",
                    transforms={name: line.points for name, line in lines.items()},
                    scale=scale.with_profiles({name: profiles[name] for name in lines}),
                    training=training,
                    **vars(rule.between_whole_scores()),
                )
            )
        return signatures
