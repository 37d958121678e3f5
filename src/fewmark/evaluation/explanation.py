"""Explaining test rows inside a task, and summarising the explanations of a model's tasks."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

import numpy as np
import pandas as pd

from fewmark.cohort.table import Table
from fewmark.evaluation.plan import Plan
from fewmark.evaluation.results.models import Explanation, FeatureEffect, Stage, Step, Waterfall
from fewmark.metrics.estimate import Flags, Floats, Positions, significant
from fewmark.models.contributions import Contributions
from fewmark.models.pipeline import Baseline, Trained

if TYPE_CHECKING:
    from fewmark.evaluation.tasks import FitTask, Workload
    from fewmark.signature import Signature

MOST_EFFECTS = 20
MOST_STEPS = 12
MOST_RANKED = 500


@dataclass(frozen=True)
class Explained:
    """`is_sampled` is false for the rows that are explained only because they score highest."""

    rows: Positions
    is_sampled: Flags
    columns: Positions
    contributions: Contributions


def explain_rows(
    model: Trained, work: "Workload", task: "FitTask", columns: Positions, scores: Floats
) -> Explained:
    """The wanted test rows, and the case and the control that score highest, which the waterfalls need."""
    split, wanted = task.split, np.asarray(task.to_explain)
    is_labelled = split.test < len(split.design.labels)
    ranked = split.test[is_labelled][np.argsort(-scores[is_labelled], kind="stable")]
    highest = ranked[np.unique(split.design.labels[ranked], return_index=True)[1]]
    rows = np.union1d(np.intersect1d(split.test, wanted), highest)
    table, training = work.part(rows, columns), work.part(split.train, columns)
    if isinstance(model, Baseline):
        found = model.explain(table, training, work.settings.execution.seed)
    else:
        signature = model.estimator.signature_
        found = _of_signature(signature, table, training, task.purpose == "final")
        columns = columns[table.features.get_indexer(list(signature.coefficients))]
    return Explained(rows, np.isin(rows, wanted), columns, found)


def _of_signature(signature: "Signature", table: Table, training: Table, is_final: bool) -> Contributions:
    """Each fold's signature has a scale of its own, so its scores are divided by their spread."""
    values, base = signature.contributions(table, training)
    by = 1.0 if is_final else float(signature.score(training).std()) or 1.0
    unit = "score" if is_final else "standard deviations of the score"
    return Contributions(values / by, np.full(len(table), base / by), signature.score(table) / by, unit)


def summarise(
    parts: Sequence[Explained], table: Table, plan: Plan, stage: Stage, scores: Floats, positive: Flags
) -> Explanation:
    """`scores` and `positive` are the model's, over all rows."""
    rows = np.concatenate([part.rows[part.is_sampled] for part in parts])
    totals = np.zeros(table.shape[1])
    for part in parts:
        totals[part.columns] += np.abs(part.contributions.values[part.is_sampled]).sum(axis=0)
    ranked = np.argsort(-totals, kind="stable")[: min(np.count_nonzero(totals), MOST_RANKED)]
    mean_abs = dict(zip(table.features[ranked], (totals[ranked] / len(rows)).tolist(), strict=True))
    leading = ranked[:MOST_EFFECTS]
    shares = np.vstack([_shares(part, leading) for part in parts])
    judged = plan.judged(stage)[0]
    return Explanation(
        unit=parts[0].contributions.unit,
        stage=stage,
        samples=plan.order[rows].tolist(),
        effects=_effects(table.take_columns(leading).take_rows(rows), shares, mean_abs),
        mean_abs=mean_abs,
        waterfalls=_waterfalls(parts, table, plan, scores, judged[positive[judged]]),
    )


def _shares(part: Explained, columns: Positions) -> Floats:
    places = pd.Index(part.columns).get_indexer(columns)
    return np.where(places >= 0, part.contributions.values[:, places][part.is_sampled], 0.0)


def _effects(table: Table, shares: Floats, mean_abs: dict[str, float]) -> list[FeatureEffect]:
    values = table.dense()
    ranks = pd.DataFrame(values).rank(pct=True).fillna(0.5).to_numpy()
    return [
        FeatureEffect(
            feature=feature,
            mean_abs=mean_abs[feature],
            values=significant(values[:, place]),
            contributions=significant(shares[:, place]),
            interacts_with=None
            if (other := _partner(ranks, place, shares[:, place])) is None
            else table.features[other],
        )
        for place, feature in enumerate(table.features)
    ]


def _partner(ranks: Floats, own: int, shares: Floats) -> int | None:
    """The feature that best accounts for the spread of `shares` among samples with a like own value."""
    strength = np.zeros(ranks.shape[1])
    for rows in np.array_split(np.argsort(ranks[:, own], kind="stable"), min(10, max(1, len(ranks) // 10))):
        strength += np.abs((shares[rows] - shares[rows].mean()) @ (ranks[rows] - ranks[rows].mean(axis=0)))
    strength[own] = 0
    return int(strength.argmax()) if strength.any() else None


def _waterfalls(
    parts: Sequence[Explained], table: Table, plan: Plan, scores: Floats, called: Positions
) -> list[Waterfall]:
    part_of = {row: part for part in parts for row in np.intersect1d(part.rows, called).tolist()}
    found = []
    for label in (1, 0):
        if rows := [row for row in sorted(part_of) if plan.design.labels[row] == label]:
            row = max(rows, key=scores.__getitem__)
            found.append(_waterfall(part_of[row], row, table, plan, float(scores[row])))
    return found


def _waterfall(part: Explained, row: int, table: Table, plan: Plan, probability: float) -> Waterfall:
    kind: Literal["true positive", "false positive"] = (
        "true positive" if plan.design.labels[row] else "false positive"
    )
    place = int(np.searchsorted(part.rows, row))
    shares = part.contributions.values[place]
    ranked = np.argsort(-np.abs(shares), kind="stable")[: np.count_nonzero(shares)]
    shown = table.take_rows([row]).take_columns(part.columns[ranked[:MOST_STEPS]])
    steps = zip(
        shown.features, significant(shown.dense()[0]), shares[ranked[:MOST_STEPS]].tolist(), strict=True
    )
    return Waterfall(
        kind=kind,
        sample=int(plan.order[row]),
        probability=probability,
        base=float(part.contributions.base[place]),
        steps=[Step(feature=feature, value=value, contribution=share) for feature, value, share in steps],
        rest=float(shares[ranked[MOST_STEPS:]].sum()),
        n_rest=len(ranked[MOST_STEPS:]),
        output=float(part.contributions.output[place]),
    )
