"""The search strategies, all behind one fitness; the family and the jury; `SignatureClassifier`."""

from typing import TYPE_CHECKING

from fewmark._lazy import lazy_exports

if TYPE_CHECKING:
    from fewmark.search.anneal import Anneal as Anneal
    from fewmark.search.auto import Auto as Auto
    from fewmark.search.beam import Beam as Beam
    from fewmark.search.classifier import SignatureClassifier as SignatureClassifier
    from fewmark.search.family import Family as Family
    from fewmark.search.genetic import Genetic as Genetic
    from fewmark.search.jury import JuryClassifier as JuryClassifier
    from fewmark.search.jury import classifier_from as classifier_from

__getattr__, __all__ = lazy_exports(
    {
        "fewmark.search.anneal": ["Anneal"],
        "fewmark.search.auto": ["Auto"],
        "fewmark.search.beam": ["Beam"],
        "fewmark.search.classifier": ["SignatureClassifier"],
        "fewmark.search.family": ["Family"],
        "fewmark.search.genetic": ["Genetic"],
        "fewmark.search.jury": ["JuryClassifier", "classifier_from"],
    }
)
