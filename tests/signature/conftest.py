import numpy as np
import pandas as pd
import pytest

from fewmark.outcomes.binary import Binary
from fewmark.outcomes.binary import _fitness_kernels as outputs
from fewmark.settings.signature import SignatureSettings
from fewmark.signature import Signature
from fewmark.signature._score_kernels import NicheTables
from fewmark.signature.population import Population, pack


class Assessed:
    """The compiled fitness of one signature, with the scores that `Signature.score` gives it."""

    def __init__(self, signature: Signature, X, y, subjects=None, costs=None, **settings):
        order = np.argsort(y, kind="stable")
        X, self.labels = pd.DataFrame(X).iloc[order], np.asarray(y)[order]
        self.scores = signature.score(X)
        settings = SignatureSettings(**{"k_penalty": 0.0, "datatype_epsilon": signature.epsilon} | settings)
        subjects = None if subjects is None else np.asarray(subjects)[order]
        fitness = Binary.of(self.labels).objective(subjects, settings).fitness(seed=0)
        self.rules = fitness.rules
        tables = NicheTables(
            values=np.ascontiguousarray(signature.transformed(X).T)[None],
            data_type=np.array([0]),
            is_ratio=np.array([signature.language == "ratio"]),
            epsilon=float(signature.epsilon),
            k_penalty=float(settings.k_penalty),
            feature_costs=np.empty(0) if costs is None else settings.feature_penalty * costs,
        )
        genes = pack(np.arange(len(signature)), list(signature.coefficients.values()))
        population = Population.of([(0, genes)], len(genes) + 1)
        result, quick = np.empty((2, outputs.N_OUTPUTS))
        fitness.assess(tables, population, np.arange(1), True, result[None])
        fitness.assess(tables, population, np.arange(1), False, quick[None])
        self.quick_fit = quick[outputs.FIT]
        self.fit, self.auc, self.threshold, self.low, self.high, self.sensitivity, self.specificity = result[
            :7
        ]
        self.rejected = result[outputs.REJECTED]


@pytest.fixture
def assessed():
    return Assessed
