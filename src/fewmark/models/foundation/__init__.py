"""TabPFN and TabICL as ordinary scikit-learn classifiers. Importing this does not import torch."""

from fewmark.models.foundation.classifier import FoundationClassifier, check_available

__all__ = ["FoundationClassifier", "check_available"]
