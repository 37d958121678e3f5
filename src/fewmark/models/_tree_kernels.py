"""The compiled growth of regression trees on binned values, and their predictions."""

from typing import NamedTuple

import numpy as np

from fewmark._compile import Array, bare_kernel, unsigned, wide
from fewmark._random_kernels import below

N_BINS = 256
LEAF = -1
COUNT, WEIGHT, SUMS = range(3)  # the columns of a histogram; there is a sum for each target


class TreeTask(NamedTuple):
    values: Array  # (rows, features)
    bins: Array  # (features, rows)
    targets: Array  # (rows, targets)
    n_offered: int  # features at each node
    deepest: int
    smallest_leaf: int  # distinct rows


class Nodes(NamedTuple):
    """Of one tree, the root first. A row above the threshold goes to the node after the one in `lefts`."""

    features: Array
    thresholds: Array
    lefts: Array
    means: Array  # (nodes, targets)
    weights: Array
    gains: Array  # the fall in weighted squared error


class Scratch(NamedTuple):
    rows: Array  # each node's lie together
    spans: Array  # (nodes, 3): a node's first place in `rows`, the place after its last, and its depth
    features: Array  # all of them, in an order that each node shuffles further
    entries: Array  # (rows, columns): what each row of the current node adds to a histogram
    histogram: Array
    total: Array
    left: Array


@bare_kernel
def put_in_bins(columns: Array, edges: Array, out: Array) -> None:
    """How many of its column's `N_BINS - 1` edges lie under each value."""
    for column in range(len(columns)):
        own = edges[column]
        for row in range(columns.shape[1]):
            value = columns[column, row]
            place = unsigned(0)
            for power in range(7, -1, -1):
                step = unsigned(1 << power)
                place += step * unsigned(own[place + step - unsigned(1)] < value)
            out[column, row] = place


@bare_kernel
def grow(task: TreeTask, weights: Array, state: Array, work: Scratch, nodes: Nodes) -> int:
    """One tree on the rows with a weight. It returns the number of nodes."""
    n_rows = 0
    for row in range(len(weights)):
        work.rows[n_rows] = row
        n_rows += weights[row] > 0
    _set_span(work, wide(0), wide(0), n_rows, wide(0))
    node = 0
    n_nodes = 1
    while node < n_nodes:
        start, stop, depth = work.spans[node, 0], work.spans[node, 1], work.spans[node, 2]
        rows = work.rows[start:stop]
        varies = _enter(task.targets, weights, rows, work)
        nodes.weights[node] = work.total[WEIGHT]
        for target in range(task.targets.shape[1]):
            nodes.means[node, target] = work.total[SUMS + target] / work.total[WEIGHT]
        feature, last_bin, gain = wide(LEAF), wide(0), 0.0
        if varies and depth < task.deepest and len(rows) >= 2 * task.smallest_leaf:
            feature, last_bin, gain = _best_split(task, rows, state, work)
        nodes.features[node] = feature
        nodes.gains[node] = gain
        nodes.lefts[node] = LEAF
        nodes.thresholds[node] = 0
        if feature != LEAF:
            n_left, nodes.thresholds[node] = _divide(task, rows, feature, last_bin)
            nodes.lefts[node] = n_nodes
            _set_span(work, n_nodes, start, start + n_left, depth + 1)
            _set_span(work, n_nodes + 1, start + n_left, stop, depth + 1)
            n_nodes += 2
        node += 1
    return n_nodes


@bare_kernel
def _set_span(work: Scratch, node: int, start: int, stop: int, depth: int) -> None:
    work.spans[node, 0] = start
    work.spans[node, 1] = stop
    work.spans[node, 2] = depth


@bare_kernel
def _enter(targets: Array, weights: Array, rows: Array, work: Scratch) -> bool:
    """Fill in the node's entries and their total, and say whether its targets differ."""
    for column in range(len(work.total)):
        work.total[column] = 0
    varies = False
    for place in range(len(rows)):
        row = rows[place]
        work.entries[place, COUNT] = 1
        work.entries[place, WEIGHT] = weights[row]
        for target in range(targets.shape[1]):
            work.entries[place, SUMS + target] = weights[row] * targets[row, target]
            varies |= targets[row, target] != targets[rows[0], target]
        for column in range(len(work.total)):
            work.total[column] += work.entries[place, column]
    return varies


@bare_kernel
def _best_split(task: TreeTask, rows: Array, state: Array, work: Scratch) -> tuple[int, int, float]:
    """The feature, its last bin on the left, and the gain. More are offered while all have been constant."""
    features = work.features
    best_feature, best_bin, best_score = wide(LEAF), wide(0), -1.0
    any_varies = False
    for n_seen in range(len(features)):
        if n_seen >= task.n_offered and any_varies:
            break
        other = n_seen + below(state, len(features) - n_seen)
        features[n_seen], features[other] = features[other], features[n_seen]
        lowest, highest = _fill(task.bins[features[n_seen]], rows, work)
        any_varies |= lowest < highest
        last_bin, score = _best_cut(lowest, highest, task.smallest_leaf, work)
        if score > best_score:
            best_feature, best_bin, best_score = features[n_seen], last_bin, score
    unsplit = 0.0
    for column in range(SUMS, len(work.total)):
        unsplit += work.total[column] ** 2 / work.total[WEIGHT]
    return best_feature, best_bin, max(best_score - unsplit, 0.0)


@bare_kernel
def _fill(bins: Array, rows: Array, work: Scratch) -> tuple[int, int]:
    """Add the rows to the empty histogram, and return its lowest and highest bins."""
    histogram, entries = work.histogram, work.entries
    lowest, highest = unsigned(N_BINS), unsigned(0)
    for place in range(len(rows)):
        own = unsigned(bins[unsigned(rows[place])])
        lowest = min(lowest, own)
        highest = max(highest, own)
        # Written out, as a loop over so few columns costs more than the sums.
        histogram[own, COUNT] += 1
        histogram[own, WEIGHT] += entries[place, WEIGHT]
        histogram[own, SUMS] += entries[place, SUMS]
    for column in range(SUMS + 1, len(work.total)):
        for place in range(len(rows)):
            histogram[bins[unsigned(rows[place])], column] += entries[place, column]
    return wide(lowest), wide(highest)


@bare_kernel
def _best_cut(lowest: int, highest: int, smallest_leaf: int, work: Scratch) -> tuple[int, float]:
    """The last bin on the left and its score, which is -1 if there is none. It empties the histogram."""
    histogram, total, left = work.histogram, work.total, work.left
    for column in range(len(left)):
        left[column] = 0
    best_bin, best_score = wide(0), -1.0
    for own in range(lowest, highest + 1):
        if histogram[own, COUNT] == 0:
            continue
        for column in range(len(left)):
            left[column] += histogram[own, column]
            histogram[own, column] = 0
        if min(left[COUNT], total[COUNT] - left[COUNT]) < smallest_leaf:
            continue
        on_left = on_right = 0.0
        for column in range(SUMS, len(left)):
            on_left += left[column] ** 2
            on_right += (total[column] - left[column]) ** 2
        score = on_left / left[WEIGHT] + on_right / (total[WEIGHT] - left[WEIGHT])
        if score > best_score:
            best_bin, best_score = own, score
    return best_bin, best_score


@bare_kernel
def _divide(task: TreeTask, rows: Array, feature: int, last_bin: int) -> tuple[int, float]:
    """Put the left side's rows first. It returns their number, and a threshold midway between the sides."""
    bins = task.bins[feature]
    n_left = 0
    first_right_bin = wide(N_BINS)
    for place in range(len(rows)):
        row = rows[place]
        if bins[row] <= last_bin:
            rows[place] = rows[n_left]
            rows[n_left] = row
            n_left += 1
        else:
            first_right_bin = min(first_right_bin, wide(bins[row]))
    top, bottom = -np.inf, np.inf
    for row in rows:
        if bins[row] == last_bin:
            top = max(top, task.values[row, feature])
        elif bins[row] == first_right_bin:
            bottom = min(bottom, task.values[row, feature])
    middle = top / 2 + bottom / 2
    return n_left, middle if middle < bottom else top


@bare_kernel
def add_predictions(nodes: Nodes, values: Array, out: Array) -> None:
    for row in range(len(values)):
        node = 0
        while nodes.lefts[node] != LEAF:
            node = nodes.lefts[node] + (values[row, nodes.features[node]] > nodes.thresholds[node])
        for target in range(out.shape[1]):
            out[row, target] += nodes.means[node, target]
