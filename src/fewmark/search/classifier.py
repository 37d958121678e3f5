"""`SignatureClassifier`: the scikit-learn face of the search."""

from dataclasses import dataclass, replace
from typing import Any, Protocol, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from fewmark.cohort.scale import choose_scale, detect_scale, markers_on_scale
from fewmark.cohort.splits import assign_folds, most_folds
from fewmark.cohort.table import Table
from fewmark.search import validation
from fewmark.search.family import Family
from fewmark.search.job import Found, Job, Sample
from fewmark.search.workers import Workers
from fewmark.settings.signature import SignatureSettings
from fewmark.signature.calibration import Calibration, ScoreScale, calibrate

Values = NDArray[np.float64]


class Scorer(Protocol):
    def score(self, X: Any) -> Values: ...


@dataclass(kw_only=True, eq=False, repr=False)
class SignatureClassifier(SignatureSettings, ClassifierMixin, BaseEstimator):
    """Finds a signature of a few features. The greater of the two labels, `classes_[1]`, is the case.

    The parameters are those of `SignatureSettings`, with `random_state` and `n_jobs`.
    `X` may have gaps. `predict` follows the signature's threshold, which is not probability 0.5.

    Attributes
    ----------
    signature_ : the chosen `Signature`.
    family_ : the near-best signatures, the chosen one first.
    by_size_ : the signature of each size up to 30, and of every tenth size beyond.
    preselection_ : the features that passed preselection, with direction and significance.
    n_evaluated_ : candidates really scored by the search on all rows.
    mean_size_evaluated_ : their mean number of features.

    Examples
    --------
    >>> X = pd.DataFrame({"marker": [1, 2, 3, 7, 8, 9], "noise": [5, 1, 4, 2, 6, 3]})
    >>> print(SignatureClassifier().fit(X, [0, 0, 0, 1, 1, 1]).signature_)
    score = marker
    Call a case (1) when the score is ≥ 5, else a control (0).
    """

    random_state: Any = 42
    n_jobs: int | None = -1

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Search on these rows. `groups` names each row's subject.

        Ctrl-C is passed on, but first the estimator is fitted with the best signature so far.
        """
        settings, strategy = validation.checked_settings(self)
        table, labels, subjects = validation.training_data(self, X, y, groups)
        scale = choose_scale(table, settings.normalize)
        if settings.abundances is None:
            is_abundance = scale != "other" or detect_scale(table) != "other"
            settings = replace(settings, abundances=is_abundance)
        sample = Sample.in_canonical_order(markers_on_scale(table, scale), labels, subjects)
        seed = int(check_random_state(self.random_state).randint(2**31))
        self._table_facts = scale, table.shape[1], (str(self.classes_[0]), str(self.classes_[1]))
        self.__dict__.pop("signature_", None)
        with Workers(self.n_jobs) as workers:
            job, unseen = Job(sample.table, settings, strategy, workers), None
            try:
                job.run(sample, seed, is_main=True)
                unseen = self._unseen_scores(job, sample, seed)
            finally:
                if found := job.found():
                    scores = self._scorer(found).score(sample.table)
                    self._adopt(found, calibrate(scores, sample.labels, unseen, sample.n_subjects))
        return self

    def decision_function(self, X: Any) -> Values:
        """The score less the threshold."""
        table = self._table(X)
        return self.signature_.score(table) - (self.signature_.threshold or 0.0)

    def predict(self, X: Any) -> NDArray[Any]:
        is_case = self.decision_function(X) >= 0
        return self.classes_[is_case.astype(int)]

    def predict_proba(self, X: Any) -> Values:
        table = self._table(X)
        probability = self.calibration_(self._fitted_scorer().score(table))
        return np.column_stack([1 - probability, probability])

    def call(self, X: Any) -> NDArray[np.int8]:
        """The three-way call: 0 for `classes_[0]`, 1 for `classes_[1]`, and 2 for undecided."""
        table = self._table(X)
        return self.signature_.call(table)

    def permutation_importance(self, X: Any, y: Any, n_permutations: int = 100) -> pd.Series:
        """The mean loss of AUC on these rows when a feature is shuffled, over the family."""
        table = self._table(X)
        seed = int(check_random_state(self.random_state).randint(2**31))
        return self.family_.permutation_importance(
            table, validation.known_labels(self, X, table, y), n_permutations, seed
        )

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "signature_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        return tags

    def _table(self, X: Any) -> Table:
        check_is_fitted(self)
        return validation.new_data(self, X)

    def _scorer(self, found: Found) -> Scorer:
        """What the probabilities are a function of."""
        return found.family[0]

    def _fitted_scorer(self) -> Scorer:
        return self.signature_

    def _unseen_scores(self, job: Job, sample: Sample, seed: int) -> Values | None:
        """Each row's score, on the common scale, from a search that left it out."""
        if not job.settings.calibration_folds or most_folds(sample.labels, sample.subjects) < 3:
            return None
        folds = assign_folds(sample.labels, sample.subjects, job.settings.calibration_folds, seed)
        unseen = np.zeros(len(folds))
        for fold in range(folds.max() + 1):
            training = sample.take(folds != fold)
            # Rows whose search finds nothing stay at the centre of the scale: nothing is known about them.
            if found := job.try_run(training, seed + 1 + fold):
                scores = self._scorer(found).score(sample.table)
                unseen[folds == fold] = ScoreScale.of(scores[folds != fold])(scores[folds == fold])
        return unseen if unseen.any() else None

    def _adopt(self, found: Found, calibration: Calibration) -> None:
        family = [member.for_table(*self._table_facts) for member in found.family]
        self.calibration_ = calibration
        self.by_size_ = {size: model.for_table(*self._table_facts) for size, model in found.by_size.items()}
        self.preselection_ = found.preselection
        self.n_evaluated_, self.mean_size_evaluated_ = found.n_evaluated, found.mean_size_evaluated
        self.signature_ = replace(family[0], calibration=self._signature_calibration())
        self.family_ = Family([self.signature_, *family[1:]])

    def _signature_calibration(self) -> Calibration | None:
        return self.calibration_
