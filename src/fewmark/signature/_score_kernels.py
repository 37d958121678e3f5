"""The compiled scores of a candidate. They equal `Signature.score` bit for bit."""

from typing import NamedTuple

from fewmark._compile import Array, bare_kernel


class NicheTables(NamedTuple):
    """The training rows under each data type, and what a candidate pays for its features."""

    values: Array  # (data types, features, samples), which may be padded with zeros
    data_type: Array  # of each niche
    is_ratio: Array
    epsilon: float
    k_penalty: float
    feature_costs: Array  # empty where there are none


@bare_kernel
def feature_of(gene: int) -> int:
    return gene >> 8


@bare_kernel
def coefficient_of(gene: int) -> int:
    return (gene & 255) - 128


@bare_kernel
def score_stem(tables: NicheTables, stem: Array, niche: int, terms: Array, out: Array) -> None:
    """The sums of all genes but a model's last, which its siblings share. `terms` is a scratch array.

    `out` has two rows, for the two sides of a ratio.
    """
    values = tables.values[tables.data_type[niche]]
    if tables.is_ratio[niche]:
        _add_terms(values, terms[: _copy_signed(stem, 1.0, terms)], out[0])
        _add_terms(values, terms[: _copy_signed(stem, -1.0, terms)], out[1])
    else:
        _add_terms(values, stem, out[0])


@bare_kernel
def score(tables: NicheTables, stem: Array, last_gene: int, niche: int, out: Array) -> None:
    """`stem` is what `score_stem` gave."""
    column = tables.values[tables.data_type[niche], feature_of(last_gene)]
    coefficient = coefficient_of(last_gene)
    above, below = stem[0], stem[1]
    if not tables.is_ratio[niche]:
        for i in range(len(column)):
            out[i] = above[i] + coefficient * column[i]
    elif coefficient > 0:
        for i in range(len(column)):
            out[i] = (above[i] + coefficient * column[i]) / (tables.epsilon - below[i])
    else:
        for i in range(len(column)):
            out[i] = above[i] / (tables.epsilon - (below[i] + coefficient * column[i]))


@bare_kernel
def are_siblings(genes: Array, sizes: Array, niches: Array, first: int, second: int) -> bool:
    """Whether two models differ at most in their last gene."""
    if sizes[first] != sizes[second] or niches[first] != niches[second]:
        return False
    n_differing = 0
    for place in range(sizes[first] - 1):
        n_differing += genes[first, place] != genes[second, place]
    return n_differing == 0


@bare_kernel
def penalised(tables: NicheTables, model: Array, fit: float) -> float:
    return fit - tables.k_penalty * len(model) - _mean_cost(tables.feature_costs, model)


@bare_kernel
def _copy_signed(model: Array, sign: float, out: Array) -> int:
    count = 0
    for gene in model:
        out[count] = gene
        count += coefficient_of(gene) * sign > 0
    return count


@bare_kernel
def _add_terms(values: Array, model: Array, out: Array) -> None:
    """Four terms to a pass, in the model's order, which saves loads and stores without changing the sum."""
    n_samples = values.shape[1]
    for sample in range(n_samples):
        out[sample] = 0.0
    whole = len(model) - len(model) % 4
    for start in range(0, whole, 4):
        g0, g1, g2, g3 = model[start], model[start + 1], model[start + 2], model[start + 3]
        c0, c1, c2, c3 = coefficient_of(g0), coefficient_of(g1), coefficient_of(g2), coefficient_of(g3)
        v0, v1 = values[feature_of(g0)], values[feature_of(g1)]
        v2, v3 = values[feature_of(g2)], values[feature_of(g3)]
        for i in range(n_samples):
            out[i] = out[i] + c0 * v0[i] + c1 * v1[i] + c2 * v2[i] + c3 * v3[i]
    for gene in model[whole:]:
        coefficient, column = coefficient_of(gene), values[feature_of(gene)]
        for i in range(n_samples):
            out[i] += coefficient * column[i]


@bare_kernel
def _mean_cost(costs: Array, model: Array) -> float:
    if not len(costs):
        return 0.0
    cost = weight = 0.0
    for gene in model:
        cost += costs[feature_of(gene)] * abs(coefficient_of(gene))
        weight += abs(coefficient_of(gene))
    return cost / weight
