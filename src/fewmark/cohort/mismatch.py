"""Whether a new table is in other units than the training rows, or logged where they were not."""

from collections.abc import Callable, Iterator, Mapping

import numpy as np

from fewmark.cohort.fill import percentiles_of
from fewmark.cohort.profile import Profile
from fewmark.cohort.table import Table
from fewmark.errors import listed
from fewmark.metrics.estimate import Floats

OTHER_SCALE = 10.0  # half of the way, in ratio, from fractions to percentages
BATCH = 10

_NORMAL_SCORES = np.array([-2.326, -0.674, 0, 0.674, 2.326])  # of a profile's percentiles
_MOST_FEATURES, _MOST_ROWS = 300, 300
_LOGGED = "its values look like logarithms, and the training values were not"
_Conversion = Callable[[Floats], Floats]


def log_ratios(table: Table, profiles: Mapping[str, Profile]) -> Floats:
    """Of each measured value to its feature's typical one."""
    if not profiles:
        return np.empty(0)
    values = np.abs(table.dense())
    fills = np.abs([profiles[name].fill for name in table.features])
    typical = np.array([profiles[name].typical for name in table.features])
    rows, columns = np.nonzero((values > 0) & (values != fills) & (typical > 0))
    return np.log(values[rows, columns] / typical[columns])


def mismatch(table: Table, profiles: Mapping[str, Profile], is_abundance: bool) -> str | None:
    """Why these values cannot be on the scale of the training rows, if they cannot."""
    table = table.spaced_rows(_MOST_ROWS).spaced_columns(_MOST_FEATURES)
    if is_abundance:  # the totals settle a sample's unit, however odd the sample is
        return _out_of_range(table, profiles) if len(table) >= BATCH else None
    return _fits_when_converted(table, profiles) or _out_of_range(table, profiles)


def mismatch_of_markers(table: Table, profiles: Mapping[str, Profile]) -> str | None:
    """For a batch in which only the model's own features changed. Disease moves these too, but less far."""
    if len(table) < BATCH:
        return None
    table = table.spaced_rows(_MOST_ROWS)
    values = table.dense()
    values = np.where(values == 0, np.nan, values)
    is_measured = np.count_nonzero(~np.isnan(values), axis=0) >= len(values) / 2
    medians = percentiles_of(values, [50])[0]
    low, high = np.array([(profiles[name].low, profiles[name].high) for name in table.features]).T
    is_far = (low > 0) & ((medians < low / OTHER_SCALE) | (medians > high * OTHER_SCALE))
    # The training range holds cases too, so even a batch of cases has some values within it.
    is_nearly_all_out = np.mean((values < low) | (values > high), axis=0) >= 0.8
    is_far |= (low > 0) & is_nearly_all_out & ((medians < low / 2) | (medians > high * 2))
    is_far |= [profiles[name].is_far(medians[[at]])[0] for at, name in enumerate(table.features)]
    if len(far := table.features[is_far & is_measured]):
        return f"most values of {listed(far)} lie far outside the training range"
    if np.mean(is_measured & ((medians < low) | (medians > high))) > 0.5:
        return _fits_when_converted(table.spaced_columns(_MOST_FEATURES), profiles)
    return None


def mismatch_of_some(table: Table, profiles: Mapping[str, Profile]) -> str | None:
    """For a table joined from batches, of which one is on another scale and too small to move the whole."""
    if len(table) < BATCH or table.shape[1] < 8:
        return None
    table = table.spaced_columns(_MOST_FEATURES)
    values = table.dense()
    low, high = np.array([(profiles[name].low, profiles[name].high) for name in table.features]).T
    for is_beyond in (values < low, values > high):
        odd = table.take_rows(np.mean(is_beyond & (values != 0), axis=1) > 0.6)
        if len(odd) >= max(3, 0.05 * len(table)) and (cause := mismatch(odd, profiles, is_abundance=False)):
            return f"in {len(odd)} samples ({listed(odd.samples, 3)}), {cause}"
    return None


def _out_of_range(table: Table, profiles: Mapping[str, Profile]) -> str | None:
    ratios = log_ratios(table, profiles)
    if not len(ratios):
        return None
    values = table.dense()
    low, high = np.array([(profiles[name].low, profiles[name].high) for name in table.features]).T
    is_outside = (values != 0) & (low < high) & ((values < low) | (values > high))
    outside = is_outside.sum() / len(ratios)
    factor = float(np.exp(np.median(ratios)))
    is_far = not 1 / OTHER_SCALE < factor < OTHER_SCALE
    # One sample may really be extreme in every marker, above all in z-scores; a whole batch is not.
    is_batch = len(values) >= BATCH and len(ratios) >= BATCH
    is_telling = len(ratios) >= 5 and ((low >= 0).all() or not 0.01 < factor < 100)
    if is_far and ((is_batch and outside > 0.2) or (is_telling and outside > 0.75)):
        return _times(factor)
    if is_batch and outside > 0.75:
        return f"{min(outside, 1):.0%} of its values lie outside the range that the model was trained on"
    if len(ratios) >= 5 and (values[:, low >= 0] < 0).sum() > 0.2 * len(ratios):
        return "it has many negative values, and the training rows had none"
    return None


def _fits_when_converted(table: Table, profiles: Mapping[str, Profile]) -> str | None:
    """Disease moves some features, each in its own way. Only another scale is undone by one conversion."""
    values = table.dense()
    values = np.where(values == 0, np.nan, values)
    percentiles = np.array([profiles[name].percentiles or (0,) * 5 for name in table.features], dtype=float).T
    counts = np.count_nonzero(~np.isnan(values), axis=0)
    is_batch = len(values) >= BATCH
    is_usable = (percentiles[0] < percentiles[-1]) & (counts >= (BATCH // 2 if is_batch else 1))
    if is_usable.sum() < (3 if is_batch else 8):
        return None
    percentiles = percentiles[:, is_usable]
    values = values[:, is_usable]
    expected = _NORMAL_SCORES[1:4, None] if is_batch else np.zeros((1, 1))
    seen = percentiles_of(values, [25, 50, 75] if is_batch else [50])

    def misfit(quantiles: Floats) -> float:
        return float(np.abs(_normal_scores(quantiles, percentiles) - expected).mean())

    with np.errstate(all="ignore"):
        as_given = misfit(seen)
        tried = [(misfit(convert(seen)), why) for why, convert in _conversions(seen, percentiles, is_batch)]
    converted, why = min(tried)
    # One sample's logs may stay within its features' wide ranges, but are too small in nearly all of them.
    is_shrunk = is_usable.sum() >= 15 and np.mean(seen < percentiles[2] / 1.5) > 0.75
    if why == _LOGGED and is_shrunk and not is_batch and converted < min(1.1, as_given - 0.4):
        return why
    # Centred values that have shrunk all sit in the middle of the range, which is a small misfit at most.
    least_gain = 0.25 if is_batch and np.mean(percentiles[0] < 0) > 0.5 and is_usable.sum() >= 8 else 0.8
    return why if as_given - converted > least_gain and converted < as_given / 2 else None


def _conversions(seen: Floats, percentiles: Floats, is_batch: bool) -> Iterator[tuple[str, _Conversion]]:
    """What would have happened to the table, and how it is undone."""
    for base in (2, np.e, 10):
        for added in (0, 1):
            yield (
                _LOGGED,
                lambda x, base=base, added=added: base**x - added,  # type: ignore[misc]
            )
            yield (
                "the training values look like logarithms of these",
                lambda x, base=base, added=added: np.log(x + added) / np.log(base),  # type: ignore[misc]
            )
    is_positive = percentiles[0] > 0
    if is_positive.mean() >= 0.5:
        factor = np.median(np.abs(seen[len(seen) // 2, is_positive]) / percentiles[2, is_positive])
    elif is_batch:
        factor = np.nanmedian((seen[2] - seen[0]) / (percentiles[3] - percentiles[1]))
    else:
        return
    least = 2 if is_batch and is_positive.sum() >= 8 else 5
    if not 1 / least < factor < least:
        yield _times(float(factor)), lambda x: x / factor


def _normal_scores(values: Floats, percentiles: Floats) -> Floats:
    """Where each value lies among its feature's training values, as a z-score within ±6."""
    is_positive = percentiles[0] > 0
    knots = np.where(is_positive, np.log(percentiles), percentiles)
    values = np.where(is_positive, np.log(np.maximum(values, 1e-300)), values)
    width = knots[-1] - knots[0]
    # Many samples may sit at a detection limit, so that percentiles tie. A value among them is in the middle.
    lengths = np.diff(knots, axis=0)[:, None]
    from_start = values - knots[:-1, None]
    is_tied = lengths < width / 100
    passed = np.where(is_tied, 0.5 + from_start / (width / 10), from_start / lengths).clip(0, 1)
    inside = _NORMAL_SCORES[0] + np.tensordot(np.diff(_NORMAL_SCORES), passed, axes=1)
    beyond = (values - values.clip(knots[0], knots[-1])) * np.ptp(_NORMAL_SCORES) / width
    return np.nan_to_num(inside + beyond, nan=6).clip(-6, 6)


def _times(factor: float) -> str:
    return f"its values are about {factor:.3g} times those that the model was trained on"
