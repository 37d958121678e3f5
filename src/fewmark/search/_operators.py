"""Compiled operators on candidate models: random moves, crossover, growth, and clone removal.

Each model draws from its own random stream, so no result depends on how rows are shared among threads.
"""

from typing import NamedTuple

import numpy as np

from fewmark._compile import Array, bare_kernel, unsigned, wide
from fewmark._random_kernels import below, mixed, uniform
from fewmark.signature._score_kernels import coefficient_of, feature_of
from fewmark.signature.languages import LARGEST_COEFFICIENT

BIN, TER, RATIO, POW2 = range(4)
FIRST_POW2_SIZE = 4

_AGAINST_DIRECTION = 0.2
_TRIES = 8


class Space(NamedTuple):
    """The models that a search may make. The first `n_required` features are in all of them."""

    min_size: int
    max_size: int
    n_required: int
    costs: Array
    budget: float
    niche_language: Array
    directions: Array
    draws: Array  # (2, many): features repeated by their prior weight; row 1 favours those raised in cases


@bare_kernel
def _gene(feature: int, coefficient: int) -> int:
    return feature * 256 + coefficient + 128


@bare_kernel
def _fingerprint(space: Space, model: Array, niche: int) -> np.uint64:
    """A hash that ignores the order of genes, or 0 for a model that is not allowed."""
    total, positives = mixed(np.uint64(niche + 2**40)), 0
    cost = 0.0
    if space.budget < np.inf:  # apart, so that the next loop is vectorised
        for index in range(len(model)):
            cost += space.costs[feature_of(model[index])]
    for index in range(len(model)):
        total += mixed(np.uint64(model[index]))
        positives += coefficient_of(model[index]) > 0
    is_one_sided_ratio = space.niche_language[niche] == RATIO and (positives == 0 or positives == len(model))
    is_allowed = space.min_size <= len(model) <= space.max_size and not is_one_sided_ratio
    return total | np.uint64(1) if is_allowed and cost <= space.budget else np.uint64(0)


@bare_kernel
def fingerprints(space: Space, genes: Array, sizes: Array, niches: Array, out: Array) -> None:
    for row in range(len(out)):
        out[row] = _fingerprint(space, genes[row, : sizes[row]], wide(niches[row]))


@bare_kernel
def formula_prints(genes: Array, sizes: Array, kinds: Array, rows: Array, out: Array) -> None:
    """Hashes that are equal for one formula, in whichever language and multiple. `kinds` follows `rows`."""
    for index in range(len(rows)):
        model, smallest = genes[rows[index], : sizes[rows[index]]], LARGEST_COEFFICIENT
        for place in range(len(model)):
            smallest = min(smallest, abs(coefficient_of(model[place])))
        total, factor = mixed(np.uint64(kinds[index] + 2**40)), LARGEST_COEFFICIENT // smallest
        for place in range(len(model)):
            total += mixed(
                np.uint64(feature_of(model[place]) * 2**14 + coefficient_of(model[place]) * factor + 2**13)
            )
        out[index] = total


@bare_kernel
def _slot(seen: Array, fingerprint: np.uint64) -> int:
    """Where the fingerprint is in the open-addressed table, or would go."""
    slot = wide(fingerprint >> np.uint64(8)) & (len(seen) - 1)
    while seen[slot] != 0 and seen[slot] != fingerprint:
        slot = (slot + 1) & (len(seen) - 1)
    return int(slot)


@bare_kernel
def admit(seen: Array, prints: Array, is_new: Array) -> None:
    """Record the fingerprints, and mark those that are allowed and were not there before."""
    for row in range(len(prints)):
        slot = _slot(seen, prints[row])
        is_new[row] = seen[slot] != prints[row]
        seen[slot] = prints[row]


@bare_kernel
def _has_feature(model: Array, feature: int) -> bool:
    matches = 0
    for index in range(len(model)):
        matches += feature_of(model[index]) == feature
    return matches > 0


@bare_kernel
def _new_gene(space: Space, feature: int, language: int, state: Array) -> int:
    sign = space.directions[feature] * (-1 if uniform(state) < _AGAINST_DIRECTION else 1)
    size = FIRST_POW2_SIZE * 2 ** below(state, 5) // 4 if language == POW2 else 1
    return _gene(feature, 1 if language == BIN else sign * size)


@bare_kernel
def _add_random(space: Space, genes: Array, size: int, language: int, state: Array) -> int:
    for attempt in range(_TRIES):
        favours_cases = language == BIN and attempt == 0
        feature = wide(space.draws[int(favours_cases), below(state, space.draws.shape[1])])
        if attempt >= _TRIES // 2:  # the features that priors favour may all be in the model
            feature = below(state, len(space.directions))
        if not _has_feature(genes[:size], feature):
            genes[size] = _new_gene(space, feature, language, state)
            return size + 1
    return size


@bare_kernel
def _mutate(space: Space, genes: Array, size: int, language: int, state: Array) -> int:
    """One move: add, drop or replace a feature, or change a coefficient. Returns the new size."""
    move, place = below(state, 3 if language == BIN else 4), below(state, size)
    if size < space.min_size or (move == 0 and size < space.max_size):
        return _add_random(space, genes, size, language, state)
    feature, coefficient = feature_of(genes[place]), coefficient_of(genes[place])
    if move < 3 and feature >= space.n_required:
        genes[place] = genes[size - 1]
        is_drop = move == 1 and size > space.min_size
        return size - 1 if is_drop else _add_random(space, genes, size - 1, language, state)
    change = below(state, 5) if language == POW2 else 0
    if change > 2 and abs(coefficient) > 1:
        genes[place] = _gene(feature, coefficient // 2)
    elif change > 0 and abs(coefficient) < LARGEST_COEFFICIENT:
        genes[place] = _gene(feature, coefficient * 2)
    elif language != BIN:
        genes[place] = _gene(feature, -coefficient)
    return size


@bare_kernel
def _cross(space: Space, mother: Array, father: Array, child: Array, language: int, state: Array) -> int:
    """Each feature takes after one parent, chosen by a random hash of it, so none can come twice."""
    multiplier, offset = 2 * below(state, 2**31) + 1, below(state, 2**32)
    n_required = space.n_required
    size = unsigned(0)
    for index in range(len(mother)):
        feature = feature_of(mother[index])
        child[size] = mother[index]
        size += unsigned(((feature * multiplier + offset) >> 31 & 1) | (feature < n_required))
    n_hers = wide(size)
    takes_any_sign = language != BIN
    for index in range(len(father)):
        if wide(size) == space.max_size:
            break
        feature = feature_of(father[index])
        child[size] = father[index]
        is_his = ((feature * multiplier + offset) >> 31 & 1) == 0
        size += unsigned(
            is_his & (feature >= n_required) & (takes_any_sign | (coefficient_of(father[index]) > 0))
        )
    if language != POW2:
        his = child[n_hers : wide(size)]
        for index in range(len(his)):
            his[index] = _gene(feature_of(his[index]), 2 * (coefficient_of(his[index]) > 0) - 1)
    return wide(size)


@bare_kernel
def _settle(
    space: Space, genes: Array, sizes: Array, niches: Array, row: int, seen: Array, state: Array
) -> np.uint64:
    """Mutate a model until it is allowed and unseen. Returns its fingerprint, or 0 if that failed."""
    niche = wide(niches[row])
    for _ in range(_TRIES + space.min_size):
        fingerprint = _fingerprint(space, genes[row, : sizes[row]], niche)
        if fingerprint != 0 and seen[_slot(seen, fingerprint)] == 0:
            return fingerprint
        sizes[row] = _mutate(space, genes[row], wide(sizes[row]), space.niche_language[niche], state)
    return np.uint64(0)


@bare_kernel
def breed(
    space: Space,
    genes: Array,
    sizes: Array,
    niches: Array,
    rows: Array,
    parents: Array,
    mutation_rates: Array,
    seeds: Array,
    seen: Array,
    out: Array,
) -> None:
    """Write a new model into each of `rows`, and its fingerprint into `out`.

    `parents[i]` is two rows to cross, one row twice to copy, or -1 for a random model in the row's niche.
    """
    for index in range(len(rows)):
        row = rows[index]
        state = seeds[index : index + 1]
        mother, father = parents[index, 0], parents[index, 1]
        child = genes[row]
        niches[row] = niches[row] if mother < 0 else niches[mother]
        language = space.niche_language[niches[row]]
        if mother < 0:
            size = _spawn(space, child, language, state)
        else:
            size = _cross(
                space, genes[mother, : sizes[mother]], genes[father, : sizes[father]], child, language, state
            )
        if mutation_rates[index] >= 0:
            for _ in range(1 + int(2 * uniform(state) * max(mutation_rates[index] * size, 1.0))):
                size = _mutate(space, child, size, language, state)
        sizes[row] = size
        out[index] = _settle(space, genes, sizes, niches, row, seen, state)


@bare_kernel
def _spawn(space: Space, genes: Array, language: int, state: Array) -> int:
    for feature in range(space.n_required):
        genes[feature] = _new_gene(space, feature, language, state)
    size = space.n_required
    for _ in range(space.min_size + below(state, space.max_size - space.min_size + 1) - size):
        size = _add_random(space, genes, size, language, state)
    return size


@bare_kernel
def grow(parents: Array, size: int, moves: Array, genes: Array) -> int:
    """Write each parent with each gene of `moves` that it has room for. Returns how many were written."""
    count = 0
    for parent in range(len(parents)):
        model = parents[parent, :size]
        for move in moves:
            for index in range(size):
                genes[count, index] = model[index]
            genes[count, size] = move
            count += not _has_feature(model, feature_of(move))
    return count
