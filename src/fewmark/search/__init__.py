"""The search strategies, all behind one fitness; the family and the jury; the estimators."""

from fewmark.search.anneal import Anneal
from fewmark.search.auto import Auto
from fewmark.search.beam import Beam
from fewmark.search.classifier import JuryClassifier, SignatureClassifier
from fewmark.search.genetic import Genetic
from fewmark.search.regressors import SignatureRegressor, SignatureSurvival

__all__ = [
    "Anneal",
    "Auto",
    "Beam",
    "Genetic",
    "JuryClassifier",
    "SignatureClassifier",
    "SignatureRegressor",
    "SignatureSurvival",
]
