"""A random forest that can be grown beside others, on threads."""

from typing import Self

import numpy as np
from numpy.typing import NDArray
from sklearn import config_context
from sklearn.ensemble import RandomForestClassifier
from sklearn.tree import DecisionTreeClassifier

from fewmark.metrics.estimate import Floats


class BalancedForest(RandomForestClassifier):
    """Each tree's bootstrap draws both classes equally often, on average.

    scikit-learn's own loop empties the warning filters of the whole process for every tree, which other
    threads see, and what it makes of class weights depends on its version. So the trees are grown here.
    """

    @config_context(skip_parameter_validation=True)  # for this thread; it takes longer than a small tree
    def fit(self, X: NDArray[np.floating], y: NDArray[np.integer]) -> Self:
        values = np.asarray(X, dtype=np.float32, order="F")
        self.classes_, labels = np.unique(y, return_inverse=True)
        self.n_classes_, self.n_outputs_ = len(self.classes_), 1
        self.n_features_in_ = values.shape[1]
        chances = 1 / (self.n_classes_ * np.bincount(labels))[labels]
        self.estimators_ = []
        for seed in np.random.RandomState(self.random_state).randint(2**31 - 1, size=(self.n_estimators,)):
            drawn = np.random.RandomState(seed).choice(len(labels), len(labels), p=chances)
            tree = DecisionTreeClassifier(
                max_depth=self.max_depth,
                min_samples_leaf=self.min_samples_leaf,
                max_features="sqrt",
                random_state=seed,
            )
            self.estimators_.append(
                tree.fit(values, labels, np.bincount(drawn, minlength=len(labels)), check_input=False)
            )
        return self

    def predict_proba(self, X: NDArray[np.floating]) -> Floats:
        values = np.asarray(X, dtype=np.float32)
        return (
            sum(tree.predict_proba(values, check_input=False) for tree in self.estimators_)
            / self.n_estimators
        )

    @property
    def feature_importances_(self) -> Floats:
        total = np.sum([tree.tree_.compute_feature_importances() for tree in self.estimators_], axis=0)
        return total / (total.sum() or 1)
