"""Which features have a reason to be in a signature."""

import numpy as np

from fewmark.metrics.estimate import Flags
from fewmark.search.association import Association, false_discovery_rates
from fewmark.search.inquiry import Inquiry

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
_MANY = 30  # so many clear features show a widely spread signal, and spare the tests


def admitted(inquiry: Inquiry, rng: np.random.Generator) -> Flags:
    """The features that are clear, by themselves or beside those. All, where the rest hold signal too."""
    candidates = inquiry.candidates
    everyone = np.ones(len(candidates.names), dtype=bool)
    # Prior weights share out the level (Genovese, Roeder and Wasserman, 2006).
    shares = candidates.priors / candidates.priors.mean() + 1e-12
    alone = Association.of(inquiry.shapes)
    p_values = alone.p_values() / shares
    is_clear = false_discovery_rates(p_values, candidates.n_tested) <= _CLEAR_ALONE
    is_clear[: candidates.n_required] = True
    while is_clear.any():
        if is_clear.sum() >= _MANY or is_clear.all():
            return everyone
        beside = Association.of(inquiry.shapes, np.flatnonzero(is_clear))
        helps = ~is_clear & (beside.p_values() / shares * candidates.n_tested <= _CLEAR_BESIDE)
        if not helps.any():
            break
        is_clear |= helps
    n_unseen = candidates.n_tested - len(candidates.names)
    enrichment = alone.enrichment(np.flatnonzero(~is_clear), n_unseen, rng)
    surplus = np.maximum(-np.log(p_values[is_clear] * candidates.n_tested + 1e-300), 0).sum()
    is_firm = surplus >= _FIRM
    if enrichment <= (_ENRICHED if is_firm else _ENRICHED_UNLESS_FIRM):
        return everyone
    fewest = max(inquiry.limits.min_size, 0 if is_firm else _FEWEST_UNLESS_FIRM)
    is_clear[np.lexsort((p_values, ~is_clear))[:fewest]] = True
    return is_clear
