"""Readable names beside features' ids. The id stays in the name, so a new table needs only its ids."""

import re
from collections.abc import Collection, Mapping

import pandas as pd

from fewmark.cohort import names
from fewmark.errors import FewmarkError, listed

JOINT = " :: "

_LINEAGES = ("taxonomy", "taxon", "lineage", "consensuslineage")
_NAMES = (
    *("name", "featurename", "genename", "genesymbol", "symbol", "gene"),
    *("proteinname", "compoundname", "target", "description"),
)
_RANKS = ("domain", "kingdom", "phylum", "class", "order", "family", "genus", "species")
_NO_TAXON = re.compile(
    r"_*|(unclassified|unknown|unassigned|unidentified|uncultured|metagenome)([ _].*)?", re.I
)


def names_in(table: pd.DataFrame) -> dict[str, str]:
    """Each id's name, from a table of text with a row per feature."""
    ranks = names.named_like(table.columns, _RANKS)
    if lineage := names.named_like(table.columns, _LINEAGES):
        found = [_lowest_taxon(re.split("[;|]", cell or "")) for cell in table[lineage[0]]]
    elif len(ranks) > 1:
        found = [_lowest_taxon(row) for row in table[ranks].fillna("").to_numpy()]
    else:
        found = list(table[_name_column(table)])
    return {
        _unpadded(one): " ".join(name.split()) for one, name in zip(table.index, found, strict=True) if name
    }


def with_names(features: pd.Index, known: Mapping[str, str]) -> pd.Index:
    """
    >>> list(with_names(pd.Index(["Otu007", "Otu008"]), {"Otu7": "Blautia"}))
    ['Otu007 :: Blautia', 'Otu008']
    """
    found = (known.get(_unpadded(one), one) for one in features)
    named = [one if name == one else one + JOINT + name for one, name in zip(features, found, strict=True)]
    return pd.Index(named, dtype=object)


def id_of(feature: str) -> str:
    return feature.partition(JOINT)[0]


def as_wanted(features: pd.Index, wanted: Collection[str]) -> pd.Index:
    """A new table's features under the names that a model knows them by.

    >>> list(as_wanted(pd.Index(["Otu1", "Otu2"]), ["Otu1 :: Blautia"]))
    ['Otu1 :: Blautia', 'Otu2']
    """
    if JOINT not in "\n".join([*wanted, *features.tolist()]):
        return features
    by_id = {id_of(name): name for name in wanted}
    matched = []
    for name in features:
        known = by_id.get(id_of(name), name)
        if name != known and JOINT in name and JOINT in known:
            raise FewmarkError(
                f"The model's {known!r} is {name!r} here. Ids such as OTU numbers hold only within one "
                "run of the tool; if it is the same feature all the same, leave out --feature-names"
            )
        matched.append(known)
    return pd.Index(matched, dtype=object)


def _name_column(table: pd.DataFrame) -> str:
    usual = names.named_like(table.columns, _NAMES)
    if not usual and table.shape[1] != 1:
        raise FewmarkError(
            f"It should have ids, then a column called name or taxonomy; it has {listed(table.columns)}"
        )
    return usual[0] if usual else table.columns[0]


def _lowest_taxon(lineage: Collection[str]) -> str:
    """
    >>> _lowest_taxon(["Bacteria(100)", "g__Blautia(97)", "s__obeum", ""])
    'Blautia obeum'
    """
    taxa = [re.sub(r"^([a-z]|D_\d+)__|\(\d+(\.\d+)?\)$|\"", "", taxon.strip()) for taxon in lineage]
    taxa = [taxon for taxon in taxa if not _NO_TAXON.fullmatch(taxon)]
    is_epithet = len(taxa) > 1 and taxa[-1].isalpha() and taxa[-1].islower()
    return " ".join(taxa[-2:] if is_epithet else taxa[-1:])


def _unpadded(feature: str) -> str:
    """mothur pads its numbers to the width of the largest, which differs between its files."""
    return re.sub(r"^(Otu|ASV|Phylo)0+(?=\d+$)", r"\1", feature)
