"""Which features have a reason to be in a signature."""

import numpy as np

from fewmark.metrics.estimate import Flags
from fewmark.search.association import Association, false_discovery_rates
from fewmark.search.inquiry import Inquiry
from fewmark.search.shapes import Shapes

# The three ways in are set so that, where a few markers lie among noise, under a tenth of a card is false.
_CLEAR_ALONE = 0.05  # a false discovery rate
_CLEAR_BESIDE = 0.05  # Bonferroni's level
_ENRICHED = 0.004  # the p-value under which the rest of the table is taken to hold signal too
# The clear features are firm if together they stand out from the best of as many noise features by so many
# nats, as three with adjusted p-values of 0.02 do.
_FIRM = 12.0
# Otherwise there is no clean card to spoil, and a hint of signal in the rest will do. Without even that the
# card is short; but one feature alone would be a lottery.
_ENRICHED_UNLESS_FIRM = 0.2
_FEWEST_UNLESS_FIRM = 5
_ENRICHED_BESIDE_CLINICAL = 0.05  # a clinical card is spoiled by noise, too
_CLINICAL_HINT = 0.1
_MANY = 30  # so many clear features show a widely spread signal, and spare the tests


def admitted(inquiry: Inquiry, rng: np.random.Generator, n_views: int = 1) -> Flags:
    """The features that are clear, by themselves or beside those. All, where the rest hold signal too.

    Every test is beyond the clinical variables. The levels are shared among `n_views` such inquiries.
    """
    candidates = inquiry.candidates
    clinical = useful_clinical(inquiry)
    is_open = ~candidates.is_clinical
    everyone = is_open | clinical
    # Prior weights share out the level (Genovese, Roeder and Wasserman, 2006).
    shares = candidates.priors / candidates.priors.mean() / n_views + 1e-12
    first = Association.of(inquiry.shapes, np.flatnonzero(candidates.is_clinical))
    p_values = np.where(is_open, first.p_values() / shares, np.inf)
    is_clear = is_open & (false_discovery_rates(p_values, candidates.n_tested) <= _CLEAR_ALONE)
    is_clear[: candidates.n_required] = True
    everyone |= is_clear
    while is_clear.any():
        if is_clear.sum() >= _MANY:
            return everyone
        beside = Association.of(inquiry.shapes, np.flatnonzero(is_clear | candidates.is_clinical))
        helps = is_open & ~is_clear & (beside.p_values() / shares * candidates.n_tested <= _CLEAR_BESIDE)
        if not helps.any():
            break
        is_clear |= helps
    surplus = np.maximum(-np.log(p_values[is_clear] * candidates.n_tested + 1e-300), 0).sum()
    is_firm = surplus >= _FIRM
    if len(rest := np.flatnonzero(is_open & ~is_clear)):
        enrichment = first.enrichment(rest, candidates.n_tested - len(candidates.names), rng)
        lenient = _ENRICHED_BESIDE_CLINICAL if clinical.any() else _ENRICHED_UNLESS_FIRM
        if enrichment * n_views <= (_ENRICHED if is_firm else lenient):
            return everyone
    is_clear |= clinical
    fewest = max(
        inquiry.limits.min_size, 0 if is_firm or clinical.any() else max(_FEWEST_UNLESS_FIRM // n_views, 1)
    )
    is_clear[np.lexsort((p_values, ~is_clear))[:fewest]] = True
    return is_clear


def useful_clinical(inquiry: Inquiry) -> Flags:
    """The user named these beforehand, so each needs only a hint of its own."""
    is_useful = inquiry.candidates.is_clinical.copy()
    if is_useful.any():
        shapes = Shapes.of(inquiry.candidates.values[is_useful], inquiry.design, inquiry.settings)
        is_useful[is_useful] = Association.of(shapes).p_values() <= _CLINICAL_HINT
    return is_useful
