import numpy as np
import pandas as pd
import pytest

from fewmark.settings.signature import SignatureSettings
from fewmark.signature import Signature
from fewmark.signature import _fitness_kernels as outputs
from fewmark.signature.fitness import assess, make_rules
from fewmark.signature.population import Niche, Population, pack


class Assessed:
    """The compiled fitness of one signature, with the scores that `Signature.score` gives it."""

    def __init__(self, signature: Signature, X, y, subjects=None, costs=None, **settings):
        order = np.argsort(y, kind="stable")
        X, self.labels = pd.DataFrame(X).iloc[order], np.asarray(y)[order]
        self.scores = signature.score(X)
        self.rules = make_rules(
            {signature.data_type: np.ascontiguousarray(signature.transformed(X).T)},
            self.labels,
            [Niche(signature.language, signature.data_type)],
            SignatureSettings(**{"k_penalty": 0.0, "datatype_epsilon": signature.epsilon} | settings),
            subjects=None if subjects is None else np.asarray(subjects)[order],
            feature_costs=costs,
        )
        genes = pack(np.arange(len(signature)), list(signature.coefficients.values()))
        population = Population.of([(0, genes)], len(genes) + 1)
        result = assess(self.rules, population, np.arange(1), in_full=True)[0]
        self.quick_fit = assess(self.rules, population, np.arange(1))[0, outputs.FIT]
        self.fit, self.auc, self.threshold, self.low, self.high, self.sensitivity, self.specificity = result[
            :7
        ]
        self.rejected = result[outputs.REJECTED]


@pytest.fixture
def assessed():
    return Assessed
