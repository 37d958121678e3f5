"""The short exact formula that may replace what the default search found."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import reduce
from math import log
from operator import add

import numpy as np

from fewmark.errors import FewmarkError
from fewmark.metrics.estimate import Positions
from fewmark.search.beam import Beam
from fewmark.search.inquiry import Found, Inquiry
from fewmark.search.problem import Problem
from fewmark.search.strategy import moves_in
from fewmark.signature.population import Niche, Population, unpack

_SHORTLIST = 12  # of the teacher's features
_SHORT = 8  # a longer formula is no easier than a card
_ROWS_PER_STRATUM = 1000  # a formula that wins by far shows in so many; it is then judged on all
_ERROR_LEFT = 0.5  # what "by far" means


def with_exact_formula(found: Found, inquiry: Inquiry, niches: Sequence[Niche], leaders: Positions) -> Found:
    """A short formula wins if it halves the training error, and chance cannot explain that.

    The second is judged by minimum description length: the formula must describe the outcomes in fewer nats,
    after paying for its coefficients, and for naming any feature that the incumbent does not have.
    """
    incumbent = found.ranked[0]
    shortlist = leaders[: max(_SHORTLIST, inquiry.limits.min_size)]
    if not niches or inquiry.limits.min_size > _SHORT:
        return found
    inquiry = replace(inquiry, candidates=inquiry.candidates.take(shortlist), known_shapes=None)
    problem = searched = Problem(inquiry, niches, keeps_best=False)
    chances = inquiry.design.thinning(_ROWS_PER_STRATUM)
    if chances.min() < 1:
        with suppress(FewmarkError):  # nothing varies in so few rows
            some = inquiry.take_rows(inquiry.design.drawn(chances, inquiry.seed))
            searched = Problem(some, niches, keeps_best=False)
    models = _best_of_each_size(searched)
    if searched is not problem:
        problem.assess(models, np.arange(len(models)))
    found = replace(
        found,
        n_evaluated=found.n_evaluated + searched.n_evaluated,
        n_terms_evaluated=found.n_terms_evaluated + searched.n_terms_evaluated,
    )
    fit = incumbent.fit or 0.0
    per_feature = inquiry.settings.k_penalty
    errors = 1 - models.fits - per_feature * models.sizes
    models = models[errors < _ERROR_LEFT * (1 - fit - per_feature * len(incumbent)) - 1e-12]
    if not len(models):
        return found
    is_new = ~np.isin(problem.candidates.names, list(incumbent.coefficients))
    n_new = np.array([is_new[unpack(models.model(row))[0]].sum() for row in range(len(models))])
    per_term = np.array([_nats_per_term(problem, niche) for niche in range(len(niches))])
    lengths = inquiry.objective.nats(models.fits) + models.sizes * per_term[models.niches]
    lengths += n_new * log(inquiry.candidates.n_tested)
    if lengths.min() >= inquiry.objective.nats(np.array(fit)):
        return found
    (exact,) = problem.signatures(models[[lengths.argmin()]])
    by_size = dict(sorted((found.by_size | {len(exact): exact}).items()))
    return replace(found, ranked=[exact, *found.ranked], by_size=by_size, is_aimed=False)


def _best_of_each_size(problem: Problem) -> Population:
    beam = Beam(width=3, max_models=200)
    most = min(_SHORT, problem.space.max_size)
    bests = []
    for niche in range(len(problem.niches)):
        bests += beam.search_niche(problem, niche, moves_in(problem, niche), most)
    models = reduce(add, bests)
    return models[problem.fingerprints(models) != 0]


def _nats_per_term(problem: Problem, niche: int) -> float:
    """To say whether a feature is used, with which coefficient, and where it is cut."""
    options = 1 + len(moves_in(problem, niche)) / len(problem.candidates.names)
    cuts = len(problem.inquiry.design) if problem.niches[niche].data_type == "cut" else 1
    return log(options * cuts)
