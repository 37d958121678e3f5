"""The family of best models: those that the training rows cannot tell from the chosen one."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from fewmark.cohort.table import as_table
from fewmark.metrics.binomial import binomial_interval
from fewmark.settings.signature import SignatureSettings
from fewmark.signature.fitness import aucs
from fewmark.signature.languages import sides
from fewmark.signature.model import Signature


class Family(tuple[Signature, ...]):
    """Signatures, the chosen one first."""

    @classmethod
    def around(cls, signatures: Sequence[Signature], n_samples: int, settings: SignatureSettings) -> Self:
        """The first signature, and the distinct others whose fit is within a binomial interval of its fit."""
        best = signatures[0].fit or 0.0
        share = min(max(best, 0), 1)
        low = binomial_interval(
            share, n_samples, alpha=settings.family_alpha, method=settings.family_interval
        )[0]
        members: dict[Any, Signature] = {}
        for signature in signatures:
            if (signature.fit or 0.0) >= best - (share - low) and len(members) < settings.family_size:
                formula = (
                    signature.language == "ratio",
                    signature.data_type,
                    frozenset(signature.coefficients.items()),
                )
                members.setdefault(formula, signature)
        return cls(members.values())

    def frequencies(self) -> pd.DataFrame:
        """For each feature, the share of models that use it: at all, with a plus, and with a minus."""
        uses = Counter((name, value > 0) for member in self for name, value in member.coefficients.items())
        names = sorted({name for name, _ in uses})
        positive, negative = (np.array([uses[name, sign] for name in names]) for sign in (True, False))
        counts = pd.DataFrame(
            {"share": positive + negative, "positive": positive, "negative": negative}, index=names
        )
        return (
            (counts / len(self)).sort_values("share", ascending=False, kind="stable").rename_axis("feature")
        )

    def permutation_importance(
        self, X: Any, labels: NDArray[Any], n_permutations: int, seed: int
    ) -> pd.Series:
        """The mean loss of AUC when a feature is shuffled, over the family; 0 for a model that lacks it."""
        table = as_table(X).take_rows(np.argsort(labels, kind="stable"))
        shuffles = np.random.default_rng(seed).permuted(
            np.tile(np.arange(len(table)), (n_permutations, 1)), axis=1
        )
        losses: Counter[str] = Counter()
        for member in self:
            loss = _losses(member, member.transformed(table), int(np.sum(labels == 0)), shuffles)
            losses.update(dict(zip(member.coefficients, loss, strict=True)))
        importance = pd.Series(losses, name="importance").sort_index() / len(self)
        return importance.sort_values(ascending=False, kind="stable").rename_axis("feature")


def _losses(signature: Signature, values: NDArray[np.float64], n_controls: int, shuffles: Any) -> list[float]:
    is_ratio = signature.language == "ratio"
    terms = sides(values, list(signature.coefficients.values()), signature.language)
    # The other terms are summed afresh, as subtracting one from the total would break ties by rounding.
    padded = np.pad(terms, ((0, 0), (1, 1), (0, 0)))
    others = np.cumsum(padded, axis=1)[:, :-2] + np.cumsum(padded[:, ::-1], axis=1)[:, -3::-1]
    orders = np.vstack([np.arange(len(values)), shuffles])
    losses = []
    for feature in range(values.shape[1]):
        scores = terms[0, feature][orders] + others[0, feature]
        if is_ratio:
            scores /= terms[1, feature][orders] + (others[1, feature] + signature.epsilon)
        areas = aucs(scores, n_controls)
        losses.append(float(areas[0] - areas[1:].mean()))
    return losses
