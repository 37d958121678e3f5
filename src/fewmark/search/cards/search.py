"""The search for a points card, from start to end."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from fewmark.errors import FewmarkError
from fewmark.metrics.estimate import Flags, Floats, Positions
from fewmark.search.admission import admitted
from fewmark.search.boosting import draw_seeds
from fewmark.search.cards.aimed import Aimed, can_aim
from fewmark.search.cards.assessor import Assessed, Assessor
from fewmark.search.cards.imitation import Imitation
from fewmark.search.cards.ranges import Bins, bins_of
from fewmark.search.cards.resampling import Resample, on_resamples, shares_chosen
from fewmark.search.cards.teacher import Teacher, appeal_of
from fewmark.search.inquiry import Found, Inquiry
from fewmark.search.limits import Limits
from fewmark.search.sizes import best_size, offers, shown_sizes


@dataclass(frozen=True)
class CardPath:
    """A card of each size, and the one at which more features stop adding."""

    cards: list[Assessed]
    chosen: Assessed
    appeal: Floats
    leaders: Positions  # the teacher's weightiest features, after the required ones
    is_aimed: bool


class CardSearch:
    def __init__(self, inquiry: Inquiry, n_runs: int) -> None:
        self.inquiry = inquiry
        self.n_runs = n_runs
        self.rng = np.random.default_rng(inquiry.seed)
        self.assessor = Assessor(inquiry)
        self.bins_of = cache(lambda feature: bins_of(inquiry.candidates.values[feature]))

    def best_path(self) -> CardPath:
        is_admitted = admitted(self.inquiry, self.rng)
        paths = [path for offer in offers(self.inquiry) if (path := self._path(offer, is_admitted & offer))]
        if not paths:
            raise FewmarkError("No card was found with these settings: try a lower min_features")
        return max(paths, key=lambda path: path.chosen.fit)

    def found(self, path: CardPath, *, with_rivals: bool) -> Found:
        """The rivals are the cards of other sizes, and those of resamples."""
        resampled = self._resampled(path) if with_rivals else []
        rivals = sorted([*resampled, *path.cards], key=lambda card: -card.fit)
        signatures = self.assessor.signatures([path.chosen, *rivals])
        of_path = {id(card) for card in path.cards}
        by_size = {
            len(signature): signature
            for card, signature in zip(rivals, signatures[1:], strict=True)
            if id(card) in of_path
        }
        by_size[len(signatures[0])] = signatures[0]
        return Found(
            ranked=signatures,
            by_size=dict(sorted(by_size.items())),
            n_evaluated=len(rivals),
            n_terms_evaluated=sum(len(card.lines) for card in rivals),
            chosen=shares_chosen(self.inquiry, [[line.feature for line in card.lines] for card in resampled]),
            is_aimed=path.is_aimed,
        )

    def _path(self, is_offered: Flags, is_admitted: Flags) -> CardPath | None:
        inquiry = self.inquiry
        limits = inquiry.limits
        if is_admitted.sum() < limits.min_size:
            return None
        appeal = appeal_of(inquiry.candidates, is_offered)
        teacher = Teacher.learn(inquiry.shapes, appeal, draw_seeds(self.rng, self.n_runs), inquiry.workers)
        n_admitted = int(is_admitted.sum())
        is_aimed = inquiry.is_aimed
        if is_aimed is None:
            n_chosen = min(limits.max_size, n_admitted)
            is_aimed = bool(inquiry.shapes.aim) and can_aim(inquiry.design.most_folds, n_chosen, n_admitted)
        pupil = self._pupil(teacher, is_admitted, limits, slice(None), is_aimed)
        panels = pupil.path()[limits.min_size - 1 :]
        panels = [panels[place] for place in shown_sizes(np.array([len(one.members) for one in panels]))]
        if not panels:
            return None
        cards = [self.assessor.assess(pupil.card(panel)) for panel in panels]
        place = best_size(
            inquiry.objective,
            fits=np.array([card.fit for card in cards]),
            metrics=np.array([card.metric for card in cards]),
            fidelities=np.array([panel.fidelity for panel in panels]),
        )
        if isinstance(pupil, Aimed):
            cards[place] = self.assessor.assess(pupil.card(panels[place], is_refined=True))
        return CardPath(cards, cards[place], appeal, pupil.features, is_aimed)

    def _pupil(
        self, teacher: Teacher, is_admitted: Flags, limits: Limits, rows: Flags | slice, is_aimed: bool
    ) -> Imitation | Aimed:
        """`rows` are those that the teacher learned from."""

        def bins_in_rows(feature: int) -> Bins:
            bins = self.bins_of(feature)
            return Bins(bins.edges, bins.of_row[rows])

        imitation = Imitation(teacher, is_admitted, limits, bins_in_rows)
        if is_aimed and (aim := teacher.shapes.aim):
            return Aimed(imitation, self.inquiry.candidates.values[imitation.features][:, rows], aim)
        return imitation

    def _resampled(self, path: CardPath) -> list[Assessed]:
        """Cards of the chosen size from subsamples of the subjects. Any offered feature may enter them."""
        inquiry = self.inquiry
        limits = inquiry.limits._replace(max_size=len(path.chosen.lines))

        def search(part: Resample) -> Assessed | None:
            teacher = Teacher.learn(part.shapes, path.appeal, part.seeds, part.workers)
            pupil = self._pupil(teacher, part.is_open, limits, part.rows, path.is_aimed)
            lines = pupil.card(pupil.path()[-1])
            return self.assessor.assess(lines) if len(lines) >= limits.min_size else None

        return on_resamples(inquiry, path.appeal, self.rng, search)
