"""The methods' sentence on the filters that an abundance had to pass, for every kind of outcome."""

from collections.abc import Mapping
from typing import Any

from fewmark.settings.signature import default_min_mean, default_min_prevalence
from fewmark.signature import Signature


def filters_in_words(
    signature: Signature, settings: Mapping[str, Any], n_features: int, group: str, n_in_smallest: int | None
) -> str:
    """Empty where no filter applied. A feature had to pass in one `group`, whose size may be unknown."""
    are_abundances = settings["abundances"]
    if are_abundances is None:
        are_abundances = signature.scale.is_abundance
    if not are_abundances:
        return ""
    prevalence = settings["min_prevalence"]
    easing = ""
    if prevalence is None:
        prevalence = default_min_prevalence(n_in_smallest or 1)
        if n_in_smallest is None:
            easing = " (less where the smallest has over 300 samples)"
    mean = settings["min_mean"]
    exception = ""
    if mean is None:
        mean = default_min_mean(n_features)
        exception = " (waived for features with a very small p)"
    return (
        f"For the final signature, a feature had to be present in at least {100 * prevalence:.3g}% of the "
        f"samples of one {group}{easing}, and to reach a mean abundance of {100 * mean:.3g}% in "
        f"one {group}{exception}."
    )
