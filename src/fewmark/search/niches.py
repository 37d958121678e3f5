"""Which languages and data types are searched."""

from typing import get_args

from fewmark.cohort.table import Table
from fewmark.cohort.units import refuse_negative
from fewmark.errors import FewmarkError
from fewmark.search.strategy import Strategy
from fewmark.settings.signature import DataType, Language, SignatureSettings
from fewmark.signature.population import POINTS, Niche


def choose_niches(table: Table, settings: SignatureSettings, strategy: Strategy) -> list[Niche]:
    """Those asked for, or those that suit the data; the simplest to read come first."""
    for asked in {"log", "ratio"} & {*(settings.languages or ()), *(settings.data_types or ())}:
        refuse_negative(table, f"{asked} cannot be used; leave it out, or let fewmark choose")
    signed = table.has_negatives
    languages = settings.languages or [name for name in get_args(Language) if name != "ratio" or not signed]
    data_types = settings.data_types or strategy.default_data_types(
        abundances=bool(settings.abundances), signed=signed
    )
    niches = [
        Niche(language, data_type)
        for data_type in get_args(DataType)
        for language in get_args(Language)
        if language in languages and data_type in data_types
    ]
    niches = [niche for niche in niches if niche.data_type != "points" and niche != ("ratio", "zscore")]
    if "points" in data_types and not (strategy.makes_cards and "ter" in languages):
        raise FewmarkError("A points card needs the search auto, and the language ter")
    if "points" in data_types or (strategy.makes_cards and not (settings.languages or settings.data_types)):
        return [POINTS, *niches]
    if not niches:
        raise FewmarkError(
            "A ratio of z-scores is not defined, as they can be negative; choose another data type"
        )
    return niches


def only_the_card(niches: list[Niche]) -> list[Niche]:
    """The other searches maximise the plain training fit, which would bring a confounder back."""
    if POINTS not in niches:
        raise FewmarkError(
            "adjust and matched need the default search for a points card; leave out search, languages "
            "and data_types"
        )
    return [POINTS]
