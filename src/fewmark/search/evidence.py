"""The evidence for each feature of the chosen signature."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from fewmark.metrics.estimate import Floats
from fewmark.metrics.ranktest import mid_ranks
from fewmark.search.association import Association, false_discovery_rates
from fewmark.search.inquiry import Inquiry
from fewmark.search.shapes import Shapes
from fewmark.signature import Signature
from fewmark.signature.evidence import Evidence, StandIn

FALSE_DISCOVERY_RATE = 0.05
LEAST_CORRELATION = 0.7
MOST_STAND_INS = 3


def with_evidence(signature: Signature, inquiry: Inquiry, chosen: Mapping[str, float] | None) -> Signature:
    """A feature is supported if it passes Benjamini-Hochberg among the signature's own features.

    Every feature that was looked at counts as a test. That bounds the false discovery rate however the
    features were picked (the self-consistency of Blanchard and Roquain, 2008).
    """
    candidates = inquiry.candidates
    place_of = {name: place for place, name in enumerate(candidates.names)}
    places = np.array([place_of[name] for name in signature.coefficients])
    is_clinical = candidates.is_clinical[places]
    clinical = np.flatnonzero(candidates.is_clinical)
    shapes = Shapes.of(candidates.values[np.append(places, clinical)], inquiry.design, inquiry.settings)
    given = len(places) + np.arange(len(clinical))
    by_view = []
    for view, directions in zip(shapes.views, _directions(signature), strict=True):
        directions = np.pad(directions, (0, len(clinical)))
        alone = Association.of(view).p_values(directions)[: len(places)]
        beside = Association.of(view, given).p_values(directions)[: len(places)]
        by_view.append(np.where(is_clinical, alone, beside))
    p_values = np.minimum(np.min(by_view, axis=0) * len(by_view), 1)
    # The clinical variables were named beforehand, so they are a family of tests of their own.
    rates = np.empty(len(places))
    rates[is_clinical] = false_discovery_rates(p_values[is_clinical], len(clinical))
    rates[~is_clinical] = false_discovery_rates(p_values[~is_clinical], candidates.n_tested)
    beyond = inquiry.design.adjustment.names if inquiry.design.adjustment else ()
    beyond += () if inquiry.design.sets is None else ("the matching",)
    columns = tuple(dict.fromkeys(one.column for one in inquiry.scale.clinical.values()))
    correlations = _rank_correlations(candidates.values, places)
    correlations[:, places] = 0
    evidence = {}
    costs = {}
    for row, name in enumerate(signature.coefficients):
        evidence[name] = Evidence(
            is_supported=bool(rates[row] <= FALSE_DISCOVERY_RATE),
            p_value=float(f"{p_values[row]:.2g}"),
            chosen=None if chosen is None else chosen.get(name, 0.0),
            stand_ins=_stand_ins(correlations[row], candidates.names),
            beyond=beyond if is_clinical[row] else (*columns, *beyond),
        )
        if not np.isnan(cost := candidates.costs[places[row]]):
            costs[name] = float(cost)
    return replace(signature, evidence=evidence, costs=costs)


def _directions(signature: Signature) -> Floats:
    """(views, features). A class's direction is against the other classes."""
    if not signature.class_starts:
        return np.sign([list(signature.coefficients.values())])
    points = np.array([signature.class_points[name] for name in signature.coefficients]).T
    return np.sign(points - points.mean(axis=0))


def _rank_correlations(values: Floats, places: np.ndarray) -> Floats:
    """Spearman's, of the features at `places` with every feature."""
    ranks = mid_ranks(values)
    ranks -= 0.5
    ranks /= np.sqrt(np.einsum("ij,ij->i", ranks, ranks))[:, None]
    return ranks[places] @ ranks.T


def _stand_ins(correlations: Floats, names: list[str]) -> tuple[StandIn, ...]:
    strength = np.abs(correlations).round(9)
    nearest = np.argsort(-strength, kind="stable")[:MOST_STAND_INS]
    return tuple(
        StandIn(names[other], round(float(correlations[other]), 2))
        for other in nearest
        if strength[other] >= LEAST_CORRELATION
    )
