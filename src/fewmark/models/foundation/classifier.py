"""One scikit-learn classifier for the four foundation models."""

import pickle
from importlib.util import find_spec
from pathlib import Path
from textwrap import shorten
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from fewmark.cohort.splits import Strata, assign_folds, most_folds
from fewmark.errors import FewmarkError, listed, missing_extra
from fewmark.models.foundation.networks import NETWORKS, Episode, tuning_options
from fewmark.models.foundation.runtime import resolve_device, torch_session
from fewmark.models.foundation.weights import Checkpoint, find_weights, switch_off_telemetry
from fewmark.settings.foundation import FOUNDATION_MODELS, FoundationSettings

PACKAGES = ("torch", "tabpfn", "tabicl", "transformers", "shapiq")
VALIDATION_FOLDS = 5
FEWEST_TO_FINE_TUNE = 3
UNREADABLE = (pickle.PickleError, OSError, EOFError, LookupError, AssertionError, TypeError, RuntimeError)


class FoundationClassifier(ClassifierMixin, BaseEstimator):
    """`tabpfn`, `tabicl` or, with `_ft`, the same after fine-tuning on the training rows.

    These networks predict from their weights and the training rows. Those two are all that is pickled,
    so a model fitted on a GPU loads on any machine, and needs neither the hub nor the original file.

    Parameters
    ----------
    name : {'tabpfn', 'tabpfn_ft', 'tabicl', 'tabicl_ft'}
        The network.
    settings : FoundationSettings, optional
        Its weights, device and fine-tuning.
    random_state : int
        Seed of every random choice.

    Examples
    --------
    >>> FoundationClassifier("tabicl").fit(X, y).predict_proba(X_new)  # doctest: +SKIP
    """

    def __init__(
        self, name: str = "tabpfn", settings: FoundationSettings | None = None, random_state: int = 42
    ) -> None:
        self.name = name
        self.settings = settings
        self.random_state = random_state

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """`groups` names each row's subject, whom the fine-tuner's validation split keeps on one side."""
        self._values, y = validate_data(self, X, y, dtype=np.float64, copy=True)
        self.classes_, self._labels = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise FewmarkError(f"{self.name} needs two classes or more; got {listed(self.classes_)}")
        self.checkpoint_ = Checkpoint.read(_weights_file(self.name, self._settings))
        self._device = resolve_device(self._settings.device)
        if self.name.endswith("_ft"):
            self.checkpoint_ = self._fine_tuned(groups)
        self._predictor = self._loaded()
        return self

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        check_is_fitted(self)
        values = validate_data(self, X, dtype=np.float64, reset=False)
        if self._predictor is None:
            _require_packages(self.name)
            self._device = resolve_device(self._settings.device)
            self._predictor = self._loaded()
        with self._session():
            probabilities = self._predictor.predict_proba(values).astype(np.float64)
        if not np.isfinite(probabilities).all():
            raise FewmarkError(f"{self.name} gave probabilities that are not numbers; check its weights")
        probabilities[:, 0] = np.maximum(1 - probabilities[:, 1:].sum(axis=1), 0)  # they were single floats
        return probabilities

    def predict(self, X: Any) -> NDArray[Any]:
        likeliest = self.predict_proba(X).argmax(axis=1)
        return self.classes_[likeliest]

    def __getstate__(self) -> dict[str, Any]:
        return {**super().__getstate__(), "_predictor": None}

    @property
    def _settings(self) -> FoundationSettings:
        return self.settings or FoundationSettings()

    @property
    def _seed(self) -> int:
        """The fine-tuners add the epoch to it, and the sum must fit in 32 bits."""
        return int(self.random_state) % 2**31

    def _session(self) -> Any:
        return torch_session(self._seed, self._device, self._settings.deterministic)

    def _loaded(self) -> Any:
        with self.checkpoint_.as_file() as weights, self._session():
            predictor = NETWORKS[_family(self.name)].predictor(weights, self._device, self._seed)
            return predictor.fit(self._values, self._labels)

    def _fine_tuned(self, groups: Any) -> Checkpoint:
        classes = Strata(self._labels, tuple(map(str, self.classes_)))
        if (available := most_folds(classes, groups)) < FEWEST_TO_FINE_TUNE:
            raise FewmarkError(
                f"Fine-tuning needs at least {FEWEST_TO_FINE_TUNE} subjects of each class in a fold's "
                f"training rows; one class has {available}"
            )
        held = assign_folds(classes, groups, VALIDATION_FOLDS, self._seed) == 0
        self.validation_rows_ = np.flatnonzero(held)
        episode = Episode(self._values[~held], self._labels[~held], self._values[held], self._labels[held])
        options = tuning_options(self._settings, self._device, self._seed)
        with self.checkpoint_.as_file() as weights, self._session():
            tuned = weights.with_name(f"{weights.stem}-tuned.ckpt")
            NETWORKS[_family(self.name)].fine_tune(weights, tuned, episode, options)
            return Checkpoint.read(tuned)


def check_available(name: str, settings: FoundationSettings) -> None:
    """Fetch the weights and try them on the device, so that what is missing is said before any real work."""
    weights = _weights_file(name, settings)
    try:
        FoundationClassifier(_family(name), settings).fit(np.eye(4), [0, 0, 1, 1])
    except UNREADABLE as error:
        cause = shorten(f"{type(error).__name__}: {error}", 80)
        raise FewmarkError(
            f"{weights} cannot be loaded as a {_family(name)} classifier checkpoint ({cause})"
        ) from error


def _family(name: str) -> str:
    return name.removesuffix("_ft")


def _weights_file(name: str, settings: FoundationSettings) -> Path:
    if name not in FOUNDATION_MODELS:
        raise FewmarkError(f"A foundation model is one of {listed(FOUNDATION_MODELS)}; got {name!r}")
    _require_packages(name)
    family = _family(name)
    return find_weights(family, settings.tabpfn_weights if family == "tabpfn" else settings.tabicl_weights)


def _require_packages(name: str) -> None:
    switch_off_telemetry()
    if missing := [package for package in PACKAGES if find_spec(package) is None]:
        raise missing_extra("foundation", name, ", ".join(missing))
