"""A model's importances, and the summary of the contributions that its tasks worked out."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import pandas as pd

from fewmark.cohort.table import Table
from fewmark.evaluation.cross_validate import ModelFits
from fewmark.evaluation.results.models import Explanation, FeatureEffect, Waterfall, WaterfallStep
from fewmark.evaluation.tasks import Explained, Fit
from fewmark.metrics.estimate import Floats, significant
from fewmark.outcomes.binary.judge import Judge

MOST_EFFECTS = 20
MOST_STEPS = 12
MOST_RANKED = 500
TOP = 10


def leading_features(fit: Fit, most: int = MOST_RANKED) -> dict[str, float]:
    if fit.importances is None:
        return {}
    return fit.importances.abs().sort_values(ascending=False, kind="stable").head(most).to_dict()


def stability(folds: list[Fit]) -> dict[str, float]:
    """The share of folds that have each feature among their leading ones."""
    counts = Counter(
        name for fit in folds for name, weight in leading_features(fit, TOP).items() if weight > 0
    )
    return {name: count / len(folds) for name, count in counts.most_common()}


def explanation(fits: ModelFits, table: Table, judge: Judge) -> Explanation | None:
    parts = [fit.explained for fit in fits.fits if fit.explained]
    if not parts:
        return None
    rows = np.concatenate([part.rows[part.is_sampled] for part in parts])
    totals = np.zeros(table.shape[1])
    for part in parts:
        sampled = part.contributions.values[part.is_sampled]
        totals[table.features.get_indexer(part.features)] += np.abs(sampled).sum(axis=0)
    ranked = np.argsort(-totals, kind="stable")[: min(np.count_nonzero(totals), MOST_RANKED)]
    mean_abs = dict(zip(table.features[ranked], (totals[ranked] / len(rows)).tolist(), strict=True))
    leading = table.take_columns(ranked[:MOST_EFFECTS]).take_rows(rows)
    shares = np.vstack([_shares(part, leading.features) for part in parts])
    return Explanation(
        unit=parts[0].contributions.unit,
        stage="holdout" if fits.final.explained else "cv",
        samples=np.argsort(judge.plan.listing)[rows].tolist(),
        effects=_effects(leading, shares, mean_abs),
        mean_abs=mean_abs,
        waterfalls=_waterfalls(fits, parts, table, judge),
    )


def _shares(part: Explained, features: pd.Index) -> Floats:
    places = part.features.get_indexer(features)
    return np.where(places >= 0, part.contributions.values[:, places][part.is_sampled], 0.0)


def _effects(table: Table, shares: Floats, mean_abs: dict[str, float]) -> list[FeatureEffect]:
    values = table.dense()
    ranks = pd.DataFrame(values).rank(pct=True).fillna(0.5).to_numpy()
    effects = []
    for place, feature in enumerate(table.features):
        partner = _partner(ranks, place, shares[:, place])
        effect = FeatureEffect(
            feature=feature,
            mean_abs=mean_abs[feature],
            values=significant(values[:, place]),
            contributions=significant(shares[:, place]),
            interacts_with=None if partner is None else table.features[partner],
        )
        effects.append(effect)
    return effects


def _partner(ranks: Floats, own: int, shares: Floats) -> int | None:
    """The feature that best accounts for the spread of `shares` among samples with a like own value."""
    strength = np.zeros(ranks.shape[1])
    for rows in np.array_split(np.argsort(ranks[:, own], kind="stable"), min(10, max(1, len(ranks) // 10))):
        strength += np.abs((shares[rows] - shares[rows].mean()) @ (ranks[rows] - ranks[rows].mean(axis=0)))
    strength[own] = 0
    return int(strength.argmax()) if strength.any() else None


def _waterfalls(fits: ModelFits, parts: Sequence[Explained], table: Table, judge: Judge) -> list[Waterfall]:
    """Of the case and the control that were called positive with the highest score."""
    predictions = fits.predictions(len(table))
    calls = judge.headline_calls(predictions)
    if calls is None:
        return []
    judged = judge.plan.rows("holdout" if fits.final.explained else "cv")
    called = judged[calls.three_way()[judged] == 1]
    part_of = {row: part for part in parts for row in np.intersect1d(part.rows, called).tolist()}
    found = []
    for is_case in (True, False):
        if rows := [row for row in sorted(part_of) if judge.is_case[row] == is_case]:
            row = max(rows, key=predictions.scores.__getitem__)
            found.append(_waterfall(part_of[row], row, table, judge, float(predictions.scores[row])))
    return found


def _waterfall(part: Explained, row: int, table: Table, judge: Judge, probability: float) -> Waterfall:
    place = int(np.searchsorted(part.rows, row))
    shares = part.contributions.values[place]
    ranked = np.argsort(-np.abs(shares), kind="stable")[: np.count_nonzero(shares)]
    shown, rest = ranked[:MOST_STEPS], ranked[MOST_STEPS:]
    values = significant(table.take_rows([row]).select(part.features[shown]).dense()[0])
    steps = zip(part.features[shown], values, shares[shown].tolist(), strict=True)
    return Waterfall(
        kind="true positive" if judge.is_case[row] else "false positive",
        sample=int(np.argsort(judge.plan.listing)[row]),
        probability=probability,
        base=float(part.contributions.base[place]),
        steps=[
            WaterfallStep(feature=feature, value=value, contribution=share) for feature, value, share in steps
        ],
        rest=float(shares[rest].sum()),
        n_rest=len(rest),
        output=float(part.contributions.output[place]),
    )
