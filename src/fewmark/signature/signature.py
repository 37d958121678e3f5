"""`Signature`: a fitted test. Applying one needs no search and no compiled code."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fewmark._files import Place, json_by_line, read_json, write_atomically
from fewmark.cohort.table import TableLike
from fewmark.errors import FewmarkError
from fewmark.metrics.estimate import Floats
from fewmark.settings.signature import Normalize
from fewmark.signature import card, file
from fewmark.signature.card_text import Card
from fewmark.signature.languages import combine, split_score
from fewmark.signature.parts import SignatureParts
from fewmark.signature.rule import CALL_WORDS, UNDECIDED


@dataclass(frozen=True, kw_only=True, repr=False)
class Signature(SignatureParts):
    """A score of a few features that can be worked out by hand, and the rule that makes a call of it.

    Its methods take any table with samples in rows. Features are found by name, and a table on another
    scale than the training one is converted or refused, as by `fewmark predict`. Their `normalize="none"`
    takes the values as they are, and `"total"` divides them by each sample's total.

    Parameters
    ----------
    coefficients : dict of str to int
        Each feature's weight or, on a points card, its direction.
    language : {'bin', 'ter', 'ratio', 'pow2'}
        Which weights are allowed, and how the terms are combined.
    data_type : {'points', 'raw', 'prev', 'log', 'zscore', 'rank', 'cut'}
        What is done to each value first.
    epsilon : float
        The ε of prev, log and ratio.
    transforms : dict
        For each feature, what points, zscore, rank or cut learned.
    threshold : float, optional
        The lowest score that is called a case.
    interval : pair of float, optional
        The scores that are undecided.
    target : Target, optional
        The specificity or sensitivity that the threshold is locked at.
    locks : tuple of Lock
        The threshold of each locked point. `at` picks one.
    class_names : pair of str
        The labels of a control and of a case.
    scale : Scale
        What the values of the training table were.
    calibration : Calibration, optional
        The curve from score to probability.
    link : ValueLink, HazardLink or ClassLink, optional
        For a number, survival or several classes: what leads from the score to the prediction.
    class_points, class_starts : dict of str to tuple of int, tuple of int
        For several classes: each one's points for every cut that a feature passes, and its start.
    training : TrainingFit, optional
        How it did on its training rows.
    evidence : dict of str to Evidence
        Whether each feature is supported, how often resamples chose it, and what could stand in for it.
    costs : dict of str to float
        The cost of each feature that has one.

    Examples
    --------
    >>> import pandas as pd
    >>> signature = Signature({"A": 2, "B": -1}, language="pow2", threshold=4)
    >>> signature.formula()
    '2 * A - B'
    >>> signature.score(pd.DataFrame({"B": [1, 5], "A": [3, 3]}))
    array([5., 1.])
    """

    def __repr__(self) -> str:
        return (
            f"Signature({dict(self.coefficients)}, language={self.language!r}, data_type={self.data_type!r})"
        )

    def __str__(self) -> str:
        return str(self.card()) if self.data_type == "points" else card.summary(self)

    def _repr_html_(self) -> str:
        return self.card().to_html()

    @property
    def fit(self) -> float | None:
        """The penalised fitness on the training rows."""
        return self.training.fit if self.training else None

    def inputs(self, X: TableLike, *, normalize: Normalize = "auto") -> Floats:
        """The formula's inputs (samples, k): matched by name, on the training scale, with gaps filled."""
        return self.scale.filled(self.scale.read(X, list(self.coefficients), normalize))

    def transformed(self, X: TableLike, *, normalize: Normalize = "auto") -> Floats:
        """The inputs (samples, k) under the data type."""
        columns = np.ascontiguousarray(self.inputs(X, normalize=normalize).T)
        pairs = zip(self.coefficients, columns, strict=True)
        return np.column_stack([self.transform_of(name)(column) for name, column in pairs])

    def score(self, X: TableLike, *, normalize: Normalize = "auto") -> Floats:
        """One score for each row or, with several classes, one for each class: (samples, classes)."""
        return self._combined(self.transformed(X, normalize=normalize))

    def probability(self, X: TableLike, *, normalize: Normalize = "auto") -> Floats:
        """Each row's probability of being a case, at the prevalence of the training rows."""
        self._require_two_classes("probability")
        if self.calibration is None:
            raise FewmarkError("This signature has no calibration, so it gives no probabilities")
        return self.calibration(self.score(X, normalize=normalize))

    def call(self, X: TableLike, *, normalize: Normalize = "auto") -> NDArray[np.int8]:
        """0 for a control, 1 for a case, and 2 for undecided.

        That is a score inside the threshold's interval, a value far outside its training range, or no value.
        """
        self._require_two_classes("call")
        table = self.scale.read(X, list(self.coefficients), normalize)
        calls = self.calls_of(self.score(table)).three_way()
        calls[self.scale.doubts(table) != ""] = UNDECIDED
        return calls

    def predict(self, X: TableLike, *, normalize: Normalize = "auto") -> pd.DataFrame:
        """Each row's score and what follows from it, as `fewmark predict` writes them.

        A row with a value far outside its training range, or with none, keeps only its score. A column
        `flag` then says why.
        """
        table = self.scale.read(X, list(self.coefficients), normalize)
        scores = self.score(table)
        doubts = self.scale.doubts(table)
        if self.link:
            columns = self.link.columns(scores)
        else:
            probabilities = self.calibration(scores) if self.calibration else np.full(len(scores), np.nan)
            calls = np.array(CALL_WORDS, dtype=object)[self.calls_of(scores).three_way()]
            columns = {"score": scores, "probability": probabilities, "call": calls}
        for name, column in columns.items():
            if not name.startswith("score"):
                withheld = CALL_WORDS[UNDECIDED] if column.dtype == object else np.nan
                columns[name] = np.where(doubts != "", withheld, column)
        if (doubts != "").any():
            columns["flag"] = doubts
        return pd.DataFrame(columns, index=table.samples.rename("sample_id"))

    def contributions(self, X: TableLike, background: TableLike) -> tuple[Floats, float]:
        """Each feature's part (samples, k) of each score, and the base value that the parts are added to.

        The base value is the score of the mean transformed sample of `background`.
        """
        if self.class_starts:
            raise FewmarkError(
                "contributions is not defined for several classes; the card has each class's points"
            )
        reference = self.transformed(background).mean(axis=0)
        parts = split_score(
            self.transformed(X), reference, self.coefficients.values(), self.language, self.epsilon
        )
        return parts, float(self._combined(reference[None])[0])

    def card(self) -> Card:
        """What to measure, the points that it gives, and the probability of each score."""
        return card.card_of(self)

    def to_dict(self) -> dict[str, Any]:
        """The content of signature.json."""
        return file.dump(self)

    @classmethod
    def from_dict(cls, content: object) -> Self:
        return cls(**file.parse(content))

    def to_json(self) -> str:
        return json_by_line(self.to_dict(), itemised="features")

    def save(self, path: Place) -> None:
        write_atomically(path, self.to_json())

    @classmethod
    def load(cls, path: Place) -> Self:
        """Read and validate a signature.json. Nothing in the file is run."""
        return read_json(path, cls.from_dict, file.LARGEST_FILE_BYTES)

    def _require_two_classes(self, method: str) -> None:
        if self.link:
            raise FewmarkError(f"{method} is for a signature of two classes; for this one, use predict")

    def _combined(self, transformed: Floats) -> Floats:
        if self.class_starts:
            return (
                transformed @ np.array([self.class_points[name] for name in self.coefficients])
                + self.class_starts
            )
        return combine(transformed, self.coefficients.values(), self.language, self.epsilon)
