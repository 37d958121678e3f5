"""The card for several classes: one set of cuts for each feature, and a column of points for each class.

Each class gets a teacher against the rest. The panel is the one that imitates them all best.
"""

from dataclasses import dataclass
from functools import cache
from itertools import combinations

import numpy as np

from fewmark.errors import FewmarkError
from fewmark.metrics.estimate import Flags, Floats, Positions
from fewmark.search.admission import admitted
from fewmark.search.boosting import draw_seeds
from fewmark.search.cards.imitation import LeastSquares, pool_of
from fewmark.search.cards.ranges import bins_of
from fewmark.search.cards.resampling import Resample, on_resamples, shares_chosen
from fewmark.search.cards.selection import Pick, best_path
from fewmark.search.cards.teacher import Teacher, appeal_of
from fewmark.search.inquiry import Found, Inquiry
from fewmark.search.limits import Limits
from fewmark.search.sizes import best_size, offers
from fewmark.signature import Signature
from fewmark.signature.transforms import MOST_POINTS, MOST_RANGES, Points

_BINS = 10  # every choice of cuts among these is tried
_TYPICAL_METRIC = 0.8
_CORRELATIONS = (0.05, 0.9)  # the bounds on what a class's score is taken to explain
# The widest feature's points in all, and the most for one cut before clipping. Larger ones round more finely.
_WIDTH = 30
_MOST_CLIPPED = 15


@dataclass(frozen=True)
class _Panel:
    features: Positions
    cuts: list[Points]
    multiples: Floats  # (features, classes)
    fit: float
    appeal: Floats


class ClassCardSearch:
    def __init__(self, inquiry: Inquiry, n_runs: int) -> None:
        self.inquiry = inquiry
        self.n_runs = n_runs
        self.rng = np.random.default_rng(inquiry.seed)
        self.bins_of = cache(lambda feature: bins_of(inquiry.candidates.values[feature], _BINS))

    def found(self, *, with_resamples: bool) -> Found:
        inquiry = self.inquiry
        views = inquiry.views
        is_admitted = np.any([admitted(view, self.rng, len(views)) for view in views], axis=0)
        panels = [panel for offer in offers(inquiry) if (panel := self._panel(offer, is_admitted & offer))]
        if not panels:
            raise FewmarkError("No card was found with these settings: try a lower min_features")
        panel = max(panels, key=lambda panel: panel.fit)
        signature = self._signature(panel)
        chosen = shares_chosen(inquiry, self._resampled(panel)) if with_resamples else None
        return Found(
            [signature], {len(signature): signature}, len(panels), len(panels) * len(signature), chosen
        )

    def _panel(self, is_offered: Flags, is_admitted: Flags) -> _Panel | None:
        inquiry = self.inquiry
        limits = inquiry.limits
        if is_admitted.sum() < limits.min_size:
            return None
        appeal = appeal_of(inquiry.candidates, is_offered)
        seeds = draw_seeds(self.rng, self.n_runs)
        teachers = [Teacher.learn(view.shapes, appeal, seeds, inquiry.workers) for view in inquiry.views]
        features, cuts, path = self._path(teachers, is_admitted, limits, slice(None))
        path = path[limits.min_size - 1 :]
        if not path:
            return None
        settings = inquiry.settings
        penalties = settings.feature_penalty * inquiry.candidates.penalties[features]
        losses = np.array(
            [settings.k_penalty * len(one.members) + penalties[one.members].mean() for one in path]
        )
        fidelities = np.array([pick.fidelity for pick in path])
        metrics = np.full(len(path), _TYPICAL_METRIC)
        place = best_size(inquiry.objective, fits=metrics - losses, metrics=metrics, fidelities=fidelities)
        members, multiples, fidelity = path[place]
        kept = [cuts[member] for member in members]
        return _Panel(features[members], kept, multiples, fidelity / 2 - losses[place], appeal)

    def _path(
        self, teachers: list[Teacher], is_admitted: Flags, limits: Limits, rows: Flags | slice
    ) -> tuple[Positions, list[Points], list[Pick]]:
        """The pool, the cuts of each feature in it, and a panel of each size."""
        shapes = teachers[0].shapes
        importances = np.linalg.norm([teacher.importances() for teacher in teachers], axis=0)
        features = pool_of(importances, is_admitted, limits)
        wanted = np.stack([teacher.unadjusted_parts(features) for teacher in teachers], axis=2)
        cuts = [
            self._cuts(one, part, shapes.weights, rows) for one, part in zip(features, wanted, strict=True)
        ]
        values = self.inquiry.candidates.values[features][:, rows]
        steps = shapes.nuisance.removed(np.array([cut(one) for cut, one in zip(cuts, values, strict=True)]))
        parts = np.stack([teacher.parts(features) for teacher in teachers], axis=2)
        variances = np.maximum(steps**2 @ shapes.weights, 1e-12)
        own = np.einsum("fr,frc->fc", steps * shapes.weights, parts) / variances[:, None]
        scores = np.column_stack([teacher.scores() for teacher in teachers])
        return (
            features,
            cuts,
            best_path(lambda: LeastSquares(steps, scores, shapes.weights, own), features, limits),
        )

    def _cuts(self, feature: int, wanted: Floats, weights: Floats, rows: Flags | slice) -> Points:
        """The cuts whose count, as equal steps, is nearest to the feature's part (rows, classes)."""
        edges, of_row = self.bins_of(feature)
        is_above = (of_row[rows] > np.arange(len(edges))[:, None]).astype(float)
        is_above -= (is_above @ weights)[:, None]
        choices = _choices(len(edges))
        variances = np.sum(choices @ ((is_above * weights) @ is_above.T) * choices, axis=1)
        explained = np.square(choices @ ((is_above * weights) @ wanted)).sum(axis=1) / (variances + 1e-12)
        best = edges[choices[explained.argmax()] > 0]
        return Points(tuple(best.tolist()), tuple(range(1, len(best) + 1)))

    def _resampled(self, panel: _Panel) -> list[Positions]:
        inquiry = self.inquiry
        limits = inquiry.limits._replace(max_size=len(panel.features))

        def search(part: Resample) -> Positions:
            teachers = [
                Teacher.learn(view, panel.appeal, part.seeds, part.workers) for view in part.shapes.views
            ]
            features, _, path = self._path(teachers, part.is_open, limits, part.rows)
            return features[path[-1].members]

        return on_resamples(inquiry, panel.appeal, self.rng, search)

    def _points(self, panel: _Panel) -> Positions:
        """(features, classes). The teachers have one spread, so each class's score is first made log-odds."""
        values = self.inquiry.candidates.values[panel.features]
        scores = np.array([cut(one) for cut, one in zip(panel.cuts, values, strict=True)]).T @ panel.multiples
        is_own = self.inquiry.design.outcome.response
        spreads = scores.std(axis=0) * is_own.std(axis=0) + 1e-12
        covariances = np.mean(scores * (is_own - is_own.mean(axis=0)), axis=0)
        correlations = np.clip(covariances / spreads, *_CORRELATIONS)
        multiples = panel.multiples * correlations / (1 - correlations**2) / spreads  # Fisher's discriminant
        # Points that every class gets change nothing, so each feature's middle class gets none.
        multiples -= np.sort(multiples, axis=1)[:, [multiples.shape[1] // 2]]
        largest = np.abs(multiples).max(axis=1, keepdims=True) + 1e-300
        widest = np.max(largest.ravel() * [len(cut.edges) for cut in panel.cuts])
        factor = min(_WIDTH / widest, _MOST_CLIPPED / largest.max())
        points = np.rint(multiples * np.maximum(factor, 0.51 / largest))  # every feature earns some
        return np.clip(points, -MOST_POINTS, MOST_POINTS).astype(np.intp)

    def _signature(self, panel: _Panel) -> Signature:
        candidates = self.inquiry.candidates
        scale = self.inquiry.scale
        points = self._points(panel)
        names = [candidates.names[feature] for feature in panel.features]
        return Signature(
            dict.fromkeys(names, 1),
            data_type="points",
            transforms=dict(zip(names, panel.cuts, strict=True)),
            class_points={name: tuple(row) for name, row in zip(names, points.tolist(), strict=True)},
            class_starts=(0,) * points.shape[1],
            scale=scale.with_profiles(candidates.profiles(panel.features.tolist(), scale)),
        )


@cache
def _choices(n_edges: int) -> Floats:
    """(choices, edges): every set of cuts that a feature may have, the smaller sets first."""
    sets = [one for size in range(1, MOST_RANGES) for one in combinations(range(n_edges), size)]
    return np.array([np.bincount(one, minlength=n_edges) for one in sets], dtype=float)
