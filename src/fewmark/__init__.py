"""Biomarker signatures of a few features, evaluated honestly."""

from typing import TYPE_CHECKING

from fewmark._lazy import lazy_exports
from fewmark._version import __version__ as __version__

if TYPE_CHECKING:
    from fewmark.api.evaluate import evaluate as evaluate
    from fewmark.api.evaluate import evaluate_scores as evaluate_scores
    from fewmark.api.evaluate import evaluate_tables as evaluate_tables
    from fewmark.api.fit import fit as fit
    from fewmark.api.predict import predict as predict
    from fewmark.api.results import load_results as load_results
    from fewmark.api.results import save_results as save_results
    from fewmark.api.run import run as run
    from fewmark.cohort.reading import read_table as read_table
    from fewmark.errors import FewmarkError as FewmarkError
    from fewmark.evaluation import Evaluation as Evaluation
    from fewmark.evaluation import Scoreboard as Scoreboard
    from fewmark.report import figures as figures
    from fewmark.search import JuryClassifier as JuryClassifier
    from fewmark.search import SignatureClassifier as SignatureClassifier
    from fewmark.signature import Signature as Signature

__getattr__, __all__ = lazy_exports(
    {
        "fewmark.api.evaluate": ["evaluate", "evaluate_scores", "evaluate_tables"],
        "fewmark.api.fit": ["fit"],
        "fewmark.api.predict": ["predict"],
        "fewmark.api.results": ["load_results", "save_results"],
        "fewmark.api.run": ["run"],
        "fewmark.cohort.reading": ["read_table"],
        "fewmark.errors": ["FewmarkError"],
        "fewmark.evaluation": ["Evaluation", "Scoreboard"],
        "fewmark.report": ["figures"],
        "fewmark.search": ["JuryClassifier", "SignatureClassifier"],
        "fewmark.signature": ["Signature"],
    }
)
