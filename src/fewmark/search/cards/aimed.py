"""The card for an operating point, where there are enough subjects to learn the tails from.

The teacher's ranks hide how far a value lies beyond the other class, which is what counts at such a point.
So the features are chosen anew, on their values, by the aim's own loss.
"""

from math import log

import numpy as np

from fewmark.metrics.estimate import Floats, Positions
from fewmark.outcomes.protocols import Aim
from fewmark.search.cards.drafting import CardLine, Lesson, draft
from fewmark.search.cards.imitation import Imitation
from fewmark.search.cards.ranges import Bins, bins_of
from fewmark.search.cards.selection import Pick, best_path

# Forward selection on the labels overfits unless the smaller class has about so many subjects for each nat
# that it takes to name the features.
_SUBJECTS_PER_NAT = 8
_FEWEST_SUBJECTS = 150  # or it has no tail to learn from
_FARTHEST = 4.0  # standard deviations, so that one outlier cannot set a slope
_SLOPE_PENALTY = 1.0
_FINE_BINS = 50
_STEP_PENALTY = 30.0  # on each of the fine steps
# The points that the widest curve would get; it is clipped. Only the loss can tell how much clipping pays.
_WIDTHS = (9, 12, 18, 26)


def can_aim(n_in_smaller_class: int, n_chosen: int, n_admitted: int) -> bool:
    return n_in_smaller_class >= max(_SUBJECTS_PER_NAT * n_chosen * log(n_admitted), _FEWEST_SUBJECTS)


class Aimed:
    """It has the imitation's pool, and each feature keeps its direction."""

    def __init__(self, imitation: Imitation, values: Floats, aim: Aim) -> None:
        """`values` (pool, rows) are those of the imitation's features."""
        self.limits = imitation.limits
        self.features = imitation.features
        self.values = values
        self.aim = aim
        curves = np.array([_standardised(row) for row in values])
        self.directions = np.where(np.einsum("fr,fr->f", curves, imitation.parts) < 0, -1, 1)
        self.curves = curves * self.directions[:, None]

    def path(self) -> list[Pick]:
        return best_path(lambda: _Newton(self.curves, self.aim), self.features, self.limits)

    def card(self, panel: Pick, *, is_refined: bool = False) -> list[CardLine]:
        """A refined card imitates steps that were fitted to the labels, which takes longer."""
        members = panel.members
        bins = [bins_of(row, _FINE_BINS) for row in self.values[members]]
        parts = self.curves[members] * panel.multiples[:, None]
        _, _, curvatures = self.aim.loss(_fitted(parts.sum(axis=0, keepdims=True), self.aim)[1])
        if is_refined:
            parts = _fitted_steps(bins, self.directions[members], self.aim)
        # Rows near the threshold count most, but a few of the heavy class must not decide the cuts.
        weights = curvatures / np.sqrt(self.aim.weights) + 1e-12
        lesson = Lesson(self.features[members], parts.sum(axis=0), parts, np.ones(len(parts)), weights, 1.0)
        drafts = [draft(lesson, bins, self.limits.min_size, width) for width in _WIDTHS]
        return min(drafts, key=self._loss_of)

    def _loss_of(self, lines: list[CardLine]) -> float:
        place_of = {feature: place for place, feature in enumerate(self.features)}
        points = [line.direction * line.points(self.values[place_of[line.feature]]) for line in lines]
        scores = np.sum(points, axis=0, keepdims=True)
        return self.aim.loss(_fitted((scores - scores.mean()) / (scores.std() + 1e-12), self.aim)[1])[0]


class _Newton:
    """A feature's gain is its score statistic, given those before it."""

    def __init__(self, curves: Floats, aim: Aim) -> None:
        self.curves = curves
        self.aim = aim
        self.members: list[int] = []
        self.scores = _fitted(curves[:0], aim)[1]
        self.first_loss = aim.loss(self.scores)[0]

    def gains(self) -> Floats:
        _, residuals, curvatures = self.aim.loss(self.scores)
        design, penalties = _with_intercept(self.curves[self.members])
        weighted = design * curvatures
        overlaps = weighted @ self.curves.T
        explained = overlaps * np.linalg.solve(weighted @ design.T + np.diag(penalties), overlaps)
        variances = self.curves**2 @ curvatures + _SLOPE_PENALTY - explained.sum(axis=0)
        gradients = self.curves @ residuals
        return gradients * np.abs(gradients) / variances

    def add(self, member: int) -> Pick:
        self.members.append(member)
        slopes, self.scores = _fitted(self.curves[self.members], self.aim)
        gained = max(1 - self.aim.loss(self.scores)[0] / self.first_loss, 0)
        return Pick(np.array(self.members), slopes, float(np.sqrt(gained)))


def _standardised(values: Floats) -> Floats:
    """Logged first where they are skewed amounts."""
    centred = values - values.mean()
    if values.min() >= 0 and np.mean(centred**3) > centred.std() ** 3:
        floor = 0 if values.min() > 0 else np.percentile(values[values > 0], 5)
        logs = np.log(values + floor)
        centred = logs - logs.mean()
    return np.clip(centred / centred.std(), -_FARTHEST, _FARTHEST)


def _with_intercept(curves: Floats) -> tuple[Floats, Floats]:
    """The design, and the penalty of each of its rows."""
    design = np.vstack([np.ones(curves.shape[1]), curves])
    return design, np.array([1e-9] + [_SLOPE_PENALTY] * len(curves))


def _fitted(curves: Floats, aim: Aim) -> tuple[Floats, Floats]:
    """The slopes and the scores, by damped Newton steps."""
    design, penalties = _with_intercept(curves)
    coefficients = np.zeros(len(design))
    for _ in range(50):
        _, residuals, curvatures = aim.loss(coefficients @ design)
        hessian = (design * curvatures) @ design.T + np.diag(penalties)
        step = np.linalg.solve(hessian, design @ residuals - penalties * coefficients)
        coefficients += step / max(np.abs(step).max(), 1)
        if np.abs(step).max() < 1e-3:
            break
    return coefficients[1:], coefficients @ design


def _fitted_steps(bins: list[Bins], directions: Positions, aim: Aim) -> Floats:
    """Each feature's part (features, rows) of a score that may step at every edge, in one direction."""
    from scipy.optimize import minimize

    starts = np.cumsum([len(one.edges) for one in bins])

    def parts_of(steps: Floats) -> Floats:
        levels = [np.append(0, np.cumsum(own)) for own in np.split(steps, starts[:-1])]
        parts = np.array([level[one.of_row] for level, one in zip(levels, bins, strict=True)])
        return directions[:, None] * (parts - parts.mean(axis=1, keepdims=True))

    def penalised(unknowns: Floats) -> tuple[float, Floats]:
        intercept, steps = unknowns[0], unknowns[1:]
        loss, residuals, _ = aim.loss(intercept + parts_of(steps).sum(axis=0))
        centred = residuals - residuals.mean()
        above = [
            direction * np.cumsum(np.bincount(one.of_row, centred)[::-1])[-2::-1]
            for direction, one in zip(directions, bins, strict=True)
        ]
        gradient = np.append(-residuals.sum(), _STEP_PENALTY * steps - np.concatenate(above))
        return loss + _STEP_PENALTY * float(steps @ steps) / 2, gradient

    bounds = [(None, None)] + [(0, None)] * starts[-1]
    best = minimize(penalised, np.zeros(len(bounds)), jac=True, method="L-BFGS-B", bounds=bounds, tol=1e-7)
    return parts_of(best.x[1:])
