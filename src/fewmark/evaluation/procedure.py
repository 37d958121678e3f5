"""The whole procedure on any splits: the ablation's choice of feature groups, then selection and the fit."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from fewmark.errors import FewmarkError
from fewmark.evaluation.fitting import Fitter, Outcome
from fewmark.evaluation.plan import Split
from fewmark.evaluation.results.analyses import AblationFold
from fewmark.evaluation.tasks import Failure, FitTask, Purpose
from fewmark.metrics.estimate import Floats, Positions
from fewmark.metrics.roc import above_all_healthy, auc


@dataclass(frozen=True)
class Procedure:
    """`subsets` is empty without an ablation. `by_healthy` says that it maximises the healthy sensitivity."""

    fitter: Fitter
    subsets: dict[str, Positions]
    by_healthy: bool

    def run(
        self, models: Sequence[str], splits: Sequence[Split], stage: str, purpose: Purpose = "probability"
    ) -> dict[str, list[Outcome]]:
        choices = self.choose(models, splits, stage)
        tasks = {
            model: [FitTask(model, *pair, purpose) for pair in zip(splits, self.columns(made), strict=True)]
            for model, made in choices.items()
        }
        return self.fitter.fit(tasks, stage)

    def choose(
        self, models: Sequence[str], splits: Sequence[Split], stage: str
    ) -> dict[str, list[AblationFold]]:
        """Each model's best subset on each split, by cross-validation inside the split's training rows."""
        inner = [self._inner(split, number) for number, split in enumerate(splits)]
        trials = [(part, columns) for parts in inner for columns in self.subsets.values() for part in parts]
        tasks = {model: [FitTask(model, *trial, "ranking") for trial in trials] for model in models}
        choices = {}
        for model, outcomes in self.fitter.fit(tasks, f"{stage}: ablation").items():
            stream = iter(outcomes)
            choices[model] = [
                _winner({name: self._mean(parts, list(islice(stream, len(parts)))) for name in self.subsets})
                for parts in inner
            ]
        return choices

    def columns(self, choices: Sequence[AblationFold]) -> list[Positions | None]:
        return [self.subsets.get(choice.winner) for choice in choices]

    def voted(self, choices: Sequence[AblationFold]) -> Positions | None:
        """The features that more than half of the folds chose, or all where there are none."""
        if not self.subsets:
            return None
        votes = np.bincount(np.concatenate([self.subsets[choice.winner] for choice in choices]))
        elected = np.flatnonzero(2 * votes > len(choices))
        return elected if len(elected) else self.subsets["ALL"]

    def _inner(self, split: Split, number: int) -> list[Split]:
        try:
            return split.inner(self.fitter.work.settings.execution.seed + number) if self.subsets else []
        except FewmarkError as error:
            raise FewmarkError(f"The ablation cannot divide a training fold again. {error}") from None

    def _mean(self, parts: list[Split], outcomes: list[Outcome]) -> float | None:
        values = []
        for part, outcome in zip(parts, outcomes, strict=True):
            if isinstance(outcome, Failure):
                return None
            if (value := self._criterion(part, outcome.scores)) is not None:
                values.append(value)
        return float(np.mean(values)) if values else None

    def _criterion(self, part: Split, scores: Floats) -> float | None:
        is_case, healthy = part.design.labels[part.test] == 1, part.design.healthy[part.test]
        if not self.by_healthy:
            return auc(is_case, scores)
        return (
            above_all_healthy(is_case, healthy, scores).sensitivity
            if healthy.any() and is_case.any()
            else None
        )


def _winner(scores: dict[str, float | None]) -> AblationFold:
    """Of equals the first wins, so all the features stay unless fewer do better."""
    judged = {name: round(score, 12) for name, score in scores.items() if score is not None}
    return AblationFold(scores=scores, winner=max(judged, key=judged.__getitem__, default="ALL"))
