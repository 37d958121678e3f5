"""Times and events, from a study's annotations or from Python."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from fewmark.cohort import names
from fewmark.cohort.cohort import Reading
from fewmark.cohort.yes_no import as_yes_or_no
from fewmark.errors import FewmarkError, listed
from fewmark.metrics.estimate import Floats
from fewmark.outcomes.numeric.reading import numbers_in
from fewmark.outcomes.survival.outcome import Survival

_WORDS = {
    **dict.fromkeys(("dead", "died", "death", "deceased", "event", "1:deceased"), "yes"),
    **dict.fromkeys(("alive", "living", "censored", "0:living"), "no"),
}


def read_times(
    times: pd.Series, events: pd.Series, horizons: Sequence[float] = (), *, is_new: bool = False
) -> Reading[Survival]:
    """Samples that are new to a stored signature take its horizons, whatever their follow-up."""
    time = numbers_in(times, f"The time {times.name!r}")
    if (time < 0).any():
        raise FewmarkError(f"The time {times.name!r} is negative for {listed(times.index[time < 0])}")
    answers = _answers(events)
    is_known = ~np.isnan(time) & ~np.isnan(answers)
    event = answers[is_known] == 1
    if not is_known.any():
        raise FewmarkError(f"No sample has both a time, {times.name!r}, and an event, {events.name!r}")
    make = Survival if is_new else Survival.checked
    outcome = make(time[is_known], event, tuple(horizons))
    spelled = listed(sorted({names.spelling(cell) for cell in events[is_known][event]})) or "yes"
    notes = [
        f"The event is {spelled} in {events.name!r}: {event.sum()} events and {np.sum(~event)} censored, "
        f"with {times.name!r} up to {outcome.time.max():g}.",
        f"Risks are given by the time {', '.join(f'{horizon:g}' for horizon in outcome.horizons)}.",
    ]
    if not is_known.all():
        notes.append(f"{np.sum(~is_known)} samples lack a time or an event and are only scored.")
    return Reading(is_known, outcome, notes)


def time_and_event(y: Any) -> tuple[pd.Series, pd.Series]:
    """From a structured array or a frame of two columns, told apart by name, by type or else by order."""
    frame = pd.DataFrame(y)
    if frame.shape[1] != 2:
        raise FewmarkError(f"y should have two columns, the time and the event; it has {frame.shape[1]}")
    frame = frame.rename(columns=str)
    first, second = (frame.iloc[:, place] for place in (0, 1))
    is_event_first = (
        names.key(str(first.name)) in ("event", "status") or names.key(str(second.name)) == "time"
    )
    return (second, first) if is_event_first or first.dtype == bool else (first, second)


def _answers(events: pd.Series) -> Floats:
    keys = ["" if pd.isna(cell) else names.label_key(cell) for cell in events]
    answers = as_yes_or_no(_WORDS.get(key, key) for key in keys)
    if answers is None:
        raise FewmarkError(
            f"The event {events.name!r} should be yes or no, or 1 for the event and 0 for censored; "
            f"it has {listed(sorted({*keys} - {''}))}"
        )
    if "censor" in str(events.name).casefold() and not {*keys} <= {*_WORDS, ""}:
        raise FewmarkError(
            f"A yes in {events.name!r} could mean censored or the event. Give a column, under another name, "
            "in which it means the event"
        )
    return answers
