"""A signature in words: what its card says. `card_text` lays that out."""

from dataclasses import replace
from math import ceil, floor

import numpy as np

from fewmark.metrics.operating import too_few_to_set
from fewmark.signature.calibration import Calibration
from fewmark.signature.card_text import Card, Entry, Step
from fewmark.signature.formula import times
from fewmark.signature.links import ClassLink, HazardLink, Link
from fewmark.signature.parts import SignatureParts
from fewmark.signature.transforms import Cut, Points, Rank, exactly, in_decimals


def summary(signature: SignatureParts) -> str:
    """The formula, what is needed to work it out, and the threshold."""
    lines = [f"score = {signature.formula()}"]
    if signature.scale.is_abundance:
        others = ", but for the clinical ones" if signature.scale.clinical else ""
        lines.append(f"Each value is a fraction of the whole sample{others}.")
    if signature.data_type == "rank":
        lines.append("A percentile is that among the training samples, as listed on the points card.")
    return "\n".join(filter(None, [*lines, _decision(signature), _cost(signature)]))


def card_of(signature: SignatureParts) -> Card:
    total = "The score is the sum of the points."
    if signature.language == "ratio":
        total = f"The score is numerator points / (denominator points + {exactly(signature.epsilon)})."
    calibration = signature.calibration
    card = Card(
        unit=_unit(signature),
        entries=tuple(_entry(signature, name) for name, _ in signature.heaviest_first()),
        total=total,
        decision=_decision(signature),
        probabilities=_probabilities(signature, calibration) if calibration else (),
        caveat=_caveat(calibration) if calibration else "",
        cost=_cost(signature),
    )
    return _with_link(card, signature, signature.link) if signature.link else card


def _with_link(card: Card, signature: SignatureParts, link: Link) -> Card:
    lowest, highest = map(int, _attainable(signature))
    if isinstance(link, HazardLink):
        reach = max(2 * np.ptp(link.cuts or [0]), 12) + 0.5
        lowest = max(lowest, ceil(link.center - 1.5 * reach))
        highest = min(highest, floor(link.center + 1.5 * reach))
    card = replace(
        card, decision=link.instruction(), lookup=link.rows(_in_steps(lowest, highest)), caveat=link.caveat()
    )
    if not isinstance(link, ClassLink):
        return card
    total = (
        "For every cut that a feature's value passes, each class adds the points in its column to its start."
    )
    return replace(card, total=total, starts=tuple(zip(link.classes, signature.class_starts, strict=True)))


def _unit(signature: SignatureParts) -> str:
    if not signature.scale.is_abundance:
        return "units of the training table"
    if not signature.is_in_percent:
        return "fraction of the sample"
    return "% of the sample" if signature.scale.unit == "percentages" else "% of the sample's total"


def _entry(signature: SignatureParts, name: str) -> Entry:
    side = ""
    if signature.language == "ratio":
        side = "numerator" if signature.coefficients[name] > 0 else "denominator"
    profile = signature.scale.profiles.get(name)
    steps = _steps(signature, name, 1 if side else signature.coefficients[name])
    if_blank = f"x = {profile.fill:.8g}" if profile else ""
    transform = signature.transform_of(name)
    if profile and isinstance(transform, Points):
        n_passed = int(np.searchsorted(transform.edges, profile.fill))
        if_blank = str(n_passed) if signature.class_starts else steps[n_passed].points
    limits = None
    if profile and not _is_yes_or_no(signature, name):
        limits = profile.limits
    return Entry(
        feature=name,
        weight=signature.weight_of(name),
        side=side,
        is_clinical=name in signature.scale.clinical,
        steps=steps,
        if_blank=if_blank,
        limits=limits,
        evidence=signature.evidence.get(name),
        cost=signature.costs.get(name),
        class_points=signature.class_points.get(name, ()),
    )


def _is_yes_or_no(signature: SignatureParts, name: str) -> bool:
    clinical = signature.scale.clinical.get(name)
    return clinical is not None and clinical.level is not None


def _steps(signature: SignatureParts, name: str, weight: int) -> tuple[Step, ...]:
    transform = signature.transform_of(name)
    if isinstance(transform, Cut):
        transform = Points((transform.point,), (1,))
    if not isinstance(transform, Rank | Points):
        return (Step("any x", times(weight, transform.term("x"))),)
    levels = transform.percentiles if isinstance(transform, Rank) else (0, *transform.points)
    edges = [in_decimals(edge, as_percent=signature.has_percent_cuts(name)) for edge in transform.edges]
    lowest = "absent" if signature.scale.is_fraction(name) and transform.edges[0] == 0 else f"≤ {edges[0]}"
    conditions = [lowest, *(f"> {edge}" for edge in edges)]
    if _is_yes_or_no(signature, name) and len(conditions) == 2:
        conditions = ["no", "yes"]
    points = [f"{weight * level:+d}" if level else "0" for level in levels]
    return tuple(map(Step, conditions, points))


def _decision(signature: SignatureParts) -> str:
    if signature.threshold is None:
        return ""
    words = _call(signature, signature.threshold)
    if signature.target is None:
        return words
    words += f" This rule is locked at {signature.target}."
    n_subjects = next((lock.n_subjects for lock in signature.locks if lock.target == signature.target), 0)
    return " ".join(filter(None, [words, too_few_to_set(signature.target, n_subjects)]))


def _call(signature: SignatureParts, threshold: float) -> str:
    control, case = (
        word if name.casefold() == word else f"{word} ({name})"
        for word, name in zip(("control", "case"), signature.class_names, strict=True)
    )
    if signature.data_type == "points":
        words = f"Call a {case} at {ceil(threshold)} or more, else a {control}."
        if signature.interval and ceil(signature.interval[0]) <= floor(signature.interval[1]):
            words += f" Undecided from {ceil(signature.interval[0])} to {floor(signature.interval[1])}."
        return words
    # Scores far from 0 for their spread, and ratios, which differ by ε, need more digits to keep the calls.
    calibration = signature.calibration
    is_far = calibration and abs(calibration.scale.center) > 100 * calibration.scale.spread
    digits = 15 if is_far or signature.language == "ratio" else 8
    words = f"Call a {case} when the score is ≥ {threshold:.{digits}g}, else a {control}."
    if signature.interval:
        words += f" Undecided from {signature.interval[0]:.{digits}g} to {signature.interval[1]:.{digits}g}."
    return words


def _caveat(calibration: Calibration) -> str:
    if not calibration.validated:
        return "These risks were not calibrated on unseen rows; use them only to order samples."
    if calibration.prevalence is None:
        return "Risks hold at the share of cases in the training rows."
    where = "" if calibration.shift else ", as in the training rows"
    return f"Risks hold where {100 * calibration.prevalence:.3g}% of those tested are cases{where}."


def _cost(signature: SignatureParts) -> str:
    if signature.total_cost is None:
        return ""
    words = f"The panel's total cost is {in_decimals(signature.total_cost)}"
    if n_unpriced := len(signature) - len(signature.costs):
        return f"{words}, without the {n_unpriced} of its features that have no cost."
    return f"{words}."


def _probabilities(signature: SignatureParts, calibration: Calibration) -> tuple[tuple[float, float], ...]:
    """Round scores across the training range, with their probabilities."""
    spread = calibration.scale.spread
    scores = calibration.scale.center + spread * np.linspace(-2, 2, 9)
    is_whole = signature.language != "ratio" and signature.data_type in ("points", "prev", "cut", "rank")
    digits = 0 if is_whole else 1 - int(np.floor(np.log10(spread)))
    scores = np.unique(np.round(scores, digits)) + 0.0
    lowest, highest = _attainable(signature)
    scores = scores[(lowest <= scores) & (scores <= highest)]
    if signature.data_type == "points":
        scores = _whole_scores(calibration, int(lowest), int(highest))
    return tuple(zip(scores.tolist(), calibration(scores).tolist(), strict=True))


def _whole_scores(calibration: Calibration, lowest: int, highest: int) -> np.ndarray:
    """About a dozen, in equal steps, over all that the card can give or that is at all common."""
    reach = 3 * calibration.scale.spread
    if highest - lowest > 24:
        lowest = max(lowest, floor(calibration.scale.center - reach))
        highest = min(highest, ceil(calibration.scale.center + reach))
    return _in_steps(lowest, highest)


def _in_steps(lowest: int, highest: int) -> np.ndarray:
    step = next((step for step in (1, 2, 3, 5, 10, 20) if (highest - lowest) / step <= 14), 50)
    return np.arange(ceil(lowest / step) * step, highest + 1, step, dtype=float)


def _attainable(signature: SignatureParts) -> tuple[float, float]:
    """Bounds on the scores that values within the training ranges can give."""
    if signature.data_type == "points":
        weights = np.array(list(signature.weights.values()))
        return float(weights[weights < 0].sum()), float(weights[weights > 0].sum())
    if signature.language == "ratio":
        return 0, np.inf
    if not signature.scale.profiles:
        return -np.inf, np.inf
    ends = []
    for name, weight in signature.coefficients.items():
        profile = signature.scale.profiles[name]
        values = np.array([min(profile.low, profile.fill), profile.high])
        ends.append(weight * signature.transform_of(name)(values))
    return float(np.min(ends, axis=1).sum()), float(np.max(ends, axis=1).sum())
