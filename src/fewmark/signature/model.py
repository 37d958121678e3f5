"""`Signature`: a fitted score. Applying one needs no search and no compiled code."""

import os
from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Any, Self, get_args

import numpy as np
from numpy.typing import NDArray

from fewmark._files import json_by_line, read_json, write_atomically
from fewmark.cohort.scale import Scale
from fewmark.errors import FewmarkError, listed
from fewmark.settings.signature import DataType, FitMetric, Language, Normalize
from fewmark.signature import card, file
from fewmark.signature.calibration import Calibration
from fewmark.signature.languages import COEFFICIENTS, combine, split_score
from fewmark.signature.matching import Profile, match
from fewmark.signature.transforms import LEARNED, Transform, fixed_transform

Values = NDArray[np.float64]

UNDECIDED = 2


@dataclass(frozen=True)
class Training:
    """How a signature did on the rows that it was fitted to. These figures flatter it."""

    fit_metric: FitMetric
    fit: float
    auc: float
    sensitivity: float
    specificity: float
    rejection_rate: float
    n_samples: int


@dataclass(frozen=True, repr=False)
class Signature:
    """A score of a few features that can be worked out by hand.

    `X` is any table with samples in rows. Features are found by name.

    >>> import pandas as pd
    >>> signature = Signature({"A": 2, "B": -1}, language="pow2", threshold=4)
    >>> signature.formula()
    '2 * A - B'
    >>> signature.score(pd.DataFrame({"B": [1, 5], "A": [3, 3]}))
    array([5., 1.])
    """

    coefficients: Mapping[str, int]
    _: KW_ONLY
    language: Language = "ter"
    data_type: DataType = "raw"
    epsilon: float = 1e-5
    threshold: float | None = None
    interval: tuple[float, float] | None = None
    class_names: tuple[str, str] = ("0", "1")
    scale: Scale = "other"
    n_table_features: int = 0
    not_features: tuple[str, ...] = ()
    transforms: Mapping[str, Transform] = field(default_factory=dict)
    profiles: Mapping[str, Profile] = field(default_factory=dict)
    calibration: Calibration | None = None
    training: Training | None = None

    def __post_init__(self) -> None:
        _check_formula(self)
        _check_stored_parts(self)

    def __len__(self) -> int:
        return len(self.coefficients)

    def __repr__(self) -> str:
        return (
            f"Signature({dict(self.coefficients)}, language={self.language!r}, data_type={self.data_type!r})"
        )

    def __str__(self) -> str:
        return card.summary(self)

    def _repr_html_(self) -> str:
        return self.card().to_html()

    @property
    def fit(self) -> float | None:
        """The penalised fitness on the training rows."""
        return self.training.fit if self.training else None

    def transform_of(self, feature: str) -> Transform:
        if self.data_type in LEARNED:
            return self.transforms[feature]
        return fixed_transform(self.data_type, self.epsilon)

    def inputs(self, X: Any, *, normalize: Normalize = "auto") -> Values:
        """The formula's inputs (samples, k): matched by name, on the training scale, with gaps filled."""
        return match(self, X, normalize)[0]

    def transformed(self, X: Any, *, normalize: Normalize = "auto") -> Values:
        """The inputs (samples, k) under the data type."""
        columns = np.ascontiguousarray(self.inputs(X, normalize=normalize).T)
        pairs = zip(self.coefficients, columns, strict=True)
        return np.column_stack([self.transform_of(name)(column) for name, column in pairs])

    def score(self, X: Any, *, normalize: Normalize = "auto") -> Values:
        """One score for each row."""
        return self._combined(self.transformed(X, normalize=normalize))

    def probability(self, X: Any) -> Values:
        """Each row's probability of being a case, at the prevalence of the training rows."""
        return self.probability_of(self.score(X))

    def call(self, X: Any) -> NDArray[np.int8]:
        """0 for a control, 1 for a case, and 2 inside the threshold's interval."""
        return self.call_of(self.score(X))

    def probability_of(self, scores: Values) -> Values:
        if self.calibration is None:
            raise FewmarkError("This signature has no calibration, so it gives no probabilities")
        return self.calibration(scores)

    def call_of(self, scores: Values) -> NDArray[np.int8]:
        if self.threshold is None:
            raise FewmarkError("This signature has no threshold, so it makes no calls")
        calls = (scores >= self.threshold).astype(np.int8)
        if self.interval:
            calls[(self.interval[0] <= scores) & (scores <= self.interval[1])] = UNDECIDED
        return calls

    def contributions(self, X: Any, background: Any) -> tuple[Values, float]:
        """Each feature's part (samples, k) of each score, and the base value that the parts are added to.

        The base value is the score of the mean transformed sample of `background`.
        """
        reference = self.transformed(background).mean(axis=0)
        parts = split_score(
            self.transformed(X), reference, self.coefficients.values(), self.language, self.epsilon
        )
        return parts, float(self._combined(reference[None])[0])

    def formula(self) -> str:
        """The score as an expression. A comparison counts 1 when true; `rank` is looked up on the card."""
        return card.formula(self)

    def card(self) -> card.Card:
        """What to measure, the points that it gives, and the probability of each score."""
        return card.points_card(self)

    def for_table(
        self, scale: Scale, n_features: int, class_names: tuple[str, str], not_features: tuple[str, ...] = ()
    ) -> Self:
        """A copy that records the user's table: its scale, width, classes and other columns."""
        # Only totals could be upset by such columns.
        others = not_features if scale != "other" else ()
        return replace(
            self, scale=scale, n_table_features=n_features, class_names=class_names, not_features=others
        )

    def to_dict(self) -> dict[str, Any]:
        """The content of signature.json."""
        return file.dump(self)

    @classmethod
    def from_dict(cls, content: Any) -> Self:
        return cls(**file.parse(content))

    def to_json(self) -> str:
        return json_by_line(self.to_dict(), itemised="features")

    def save(self, path: str | os.PathLike[str]) -> None:
        write_atomically(path, self.to_json())

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Read and validate a signature.json. Nothing in the file is run."""
        return read_json(path, cls.from_dict, file.LARGEST_FILE_BYTES)

    def _combined(self, transformed: Values) -> Values:
        return combine(transformed, self.coefficients.values(), self.language, self.epsilon)


def _check_formula(signature: Signature) -> None:
    for name, allowed in (("language", get_args(Language)), ("data_type", get_args(DataType))):
        if getattr(signature, name) not in allowed:
            raise FewmarkError(
                f"{name} should be one of {listed(allowed, 9)}; got {getattr(signature, name)!r}"
            )
    if not signature.coefficients:
        raise FewmarkError("A signature needs at least one feature")
    if wrong := set(signature.coefficients.values()) - set(COEFFICIENTS[signature.language]):
        allowed_text = ", ".join(map(str, sorted(COEFFICIENTS[signature.language])))
        raise FewmarkError(f"The {signature.language} language has {allowed_text}; got {wrong.pop()}")
    if not 0 < signature.epsilon < np.inf:
        raise FewmarkError(f"epsilon should be above 0; got {signature.epsilon}")


def _check_stored_parts(signature: Signature) -> None:
    names = signature.coefficients.keys()
    if signature.data_type in LEARNED and (unlearned := names - signature.transforms.keys()):
        raise FewmarkError(
            f"{signature.data_type} must be learned first, and is missing for {listed(sorted(unlearned))}"
        )
    if signature.profiles and (unknown := names - signature.profiles.keys()):
        raise FewmarkError(f"The training profile is missing for {listed(sorted(unknown))}")
    if signature.interval:
        low, high = signature.interval
        if signature.threshold is None or not low <= signature.threshold <= high:
            raise FewmarkError(
                f"The interval {signature.interval} should hold the threshold {signature.threshold}"
            )
