"""TabPFN and TabICL as ordinary scikit-learn classifiers. Importing this does not import torch."""

from typing import TYPE_CHECKING

from fewmark._lazy import lazy_exports

if TYPE_CHECKING:
    from fewmark.models.foundation.classifier import FoundationClassifier as FoundationClassifier
    from fewmark.models.foundation.classifier import check_available as check_available

FOUNDATION_MODELS = ("tabpfn", "tabpfn_ft", "tabicl", "tabicl_ft")

__getattr__, _lazy_names = lazy_exports(
    {"fewmark.models.foundation.classifier": ["FoundationClassifier", "check_available"]}
)
__all__ = ["FOUNDATION_MODELS", *_lazy_names]
