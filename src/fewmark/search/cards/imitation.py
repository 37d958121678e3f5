"""The card that imitates the teacher best, by least squares."""

from collections.abc import Callable

import numpy as np

from fewmark.metrics.estimate import Flags, Floats, Positions
from fewmark.search.cards.drafting import CardLine, Lesson, draft
from fewmark.search.cards.ranges import Bins
from fewmark.search.cards.selection import Pick, best_path, prices
from fewmark.search.cards.teacher import Teacher
from fewmark.search.limits import Limits
from fewmark.search.sizes import FAITHFULNESS, pool_size


class Imitation:
    """Its pool is the teacher's weightiest features, after any required ones."""

    def __init__(self, teacher: Teacher, is_admitted: Flags, limits: Limits, bins_of: Callable[[int], Bins]):
        self.limits = limits
        self.bins_of = bins_of
        self.teacher = teacher
        self.features = pool_of(teacher.importances(), is_admitted, limits)
        self.parts = teacher.parts(self.features)
        self.scores = teacher.scores()
        self.weights = teacher.shapes.weights

    def path(self) -> list[Pick]:
        return best_path(
            lambda: LeastSquares(self.parts, self.scores, self.weights), self.features, self.limits
        )

    def card(self, panel: Pick) -> list[CardLine]:
        features = self.features[panel.members]
        parts = self.teacher.unadjusted_parts(features)
        # What the adjustment took out of the chosen features is put back, as the card must show them whole.
        scores = self.scores + panel.multiples @ (parts - self.parts[panel.members])
        lesson = Lesson(features, scores, parts, panel.multiples, self.weights, FAITHFULNESS)
        return draft(lesson, [self.bins_of(feature) for feature in features], self.limits.min_size)


def pool_of(importances: Floats, is_admitted: Flags, limits: Limits) -> Positions:
    priority = np.where(is_admitted, importances / np.sqrt(prices(limits.costs, limits)), -1.0)
    priority[: limits.n_required] = np.inf
    size = min(pool_size(limits.max_size), is_admitted.sum())
    return np.argsort(-priority, kind="stable")[:size]


class LeastSquares:
    """Each added feature is swept out of the others.

    For several scores (rows, scores), `own` has the multiples (features, scores) that each is drawn to.
    """

    def __init__(self, parts: Floats, scores: Floats, weights: Floats, own: Floats | None = None) -> None:
        products = (parts * weights) @ parts.T
        pulls = FAITHFULNESS * np.diag(products) + 1e-12
        own = np.ones(len(parts)) if own is None else own
        self.gram = products + np.diag(pulls)
        self.covariances = parts @ (weights * scores.T).T + (pulls * own.T).T
        self.variance = np.sum(weights @ scores**2) + np.sum(pulls @ own**2)
        self.gram_left = self.gram.copy()
        self.covariances_left = self.covariances.copy()
        self.members: list[int] = []

    def gains(self) -> Floats:
        left = self.covariances_left
        explained = left * np.abs(left) if left.ndim == 1 else np.square(left).sum(axis=1)
        return explained / (np.diag(self.gram_left) + 1e-18)

    def add(self, member: int) -> Pick:
        pivot = self.gram_left[member] / self.gram_left[member, member]
        self.covariances_left -= np.multiply.outer(pivot, self.covariances_left[member])
        self.gram_left -= np.outer(pivot, self.gram_left[member])
        self.members.append(member)
        members = np.array(self.members)
        multiples = np.linalg.solve(self.gram[np.ix_(members, members)], self.covariances[members])
        fidelity = np.sqrt(np.vdot(multiples, self.covariances[members]) / self.variance)
        return Pick(members, multiples.astype(float), float(fidelity))
