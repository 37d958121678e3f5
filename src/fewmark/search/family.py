"""The family of best models: those that the training rows cannot tell from the chosen one."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Self

import numpy as np
import pandas as pd

from fewmark.cohort.scale import Scale
from fewmark.cohort.table import TableLike
from fewmark.metrics.binomial import binomial_interval
from fewmark.metrics.estimate import Floats, Positions
from fewmark.outcomes.protocols import Objective, Outcome
from fewmark.settings.signature import SignatureSettings
from fewmark.signature import Signature
from fewmark.signature.languages import sides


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
        members: dict[object, Signature] = {}
        for signature in signatures:
            if (signature.fit or 0.0) >= best - (share - low) and len(members) < settings.family_size:
                terms = frozenset(
                    (name, coefficient, signature.transforms.get(name))
                    for name, coefficient in signature.coefficients.items()
                )
                members.setdefault((signature.language == "ratio", signature.data_type, terms), signature)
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

    def scale(self) -> Scale:
        """That of the members, for all their features."""
        profiles = {name: one for member in self for name, one in member.scale.profiles.items()}
        clinical = {name: one for member in self for name, one in member.scale.clinical.items()}
        return replace(self[0].scale, profiles=profiles, clinical=clinical)

    def permutation_importance(
        self, X: TableLike, outcome: Outcome, n_permutations: int, seed: int
    ) -> pd.Series:
        """The family's mean loss of the metric when a feature is shuffled; 0 for a model without it."""
        scale = self.scale()
        order = np.argsort(outcome.strata.codes, kind="stable")
        table = scale.read(X, list(scale.profiles)).take_rows(order)
        objective = outcome.take(order).objective(None, SignatureSettings())
        rows = np.arange(len(table))
        shuffles = np.random.default_rng(seed).permuted(np.tile(rows, (n_permutations, 1)), axis=1)
        orders = np.vstack([rows, shuffles])
        losses: Counter[str] = Counter()
        for member in self:
            loss = _losses(member, member.transformed(table), objective, orders)
            losses.update(dict(zip(member.coefficients, loss, strict=True)))
        importance = pd.Series(losses, name="importance").sort_index() / len(self)
        return importance.sort_values(ascending=False, kind="stable").rename_axis("feature")


def _losses(signature: Signature, values: Floats, objective: Objective, orders: Positions) -> list[float]:
    """The first of `orders` leaves the rows as they are."""
    is_ratio = signature.language == "ratio"
    terms = sides(values, list(signature.coefficients.values()), signature.language)
    # The other terms are summed afresh, as subtracting one from the total would break ties by rounding.
    padded = np.pad(terms, ((0, 0), (1, 1), (0, 0)))
    others = np.cumsum(padded, axis=1)[:, :-2] + np.cumsum(padded[:, ::-1], axis=1)[:, -3::-1]
    losses = []
    for feature in range(values.shape[1]):
        scores = terms[0, feature][orders] + others[0, feature]
        if is_ratio:
            scores /= terms[1, feature][orders] + (others[1, feature] + signature.epsilon)
        metrics = objective.metrics(scores)
        losses.append(float(metrics[0] - metrics[1:].mean()))
    return losses
