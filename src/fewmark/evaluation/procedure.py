"""The whole procedure on any splits: the ablation's choice of feature groups, then selection and the fit."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fewmark.evaluation.fitting import Fitter, Outcome, out_of_fold, successes
from fewmark.evaluation.plan import Split
from fewmark.evaluation.results.analyses import AblationFold
from fewmark.evaluation.tasks import Failure, FitTask
from fewmark.metrics.estimate import Floats, Positions
from fewmark.metrics.roc import above_all_healthy, auc


@dataclass(frozen=True)
class Procedure:
    """`subsets` is empty without an ablation. `by_healthy` says that it maximises the healthy sensitivity."""

    fitter: Fitter
    subsets: dict[str, Positions]
    by_healthy: bool

    def scores(
        self, models: Sequence[str], partitions: Sequence[list[Split]], stage: str
    ) -> dict[str, list[Floats | Failure]]:
        """Each model's probabilities on the test rows of each list of splits."""
        choices = self.choose(models, [split for splits in partitions for split in splits], stage)
        columns = {model: iter(self.columns(made)) for model, made in choices.items()}
        tasks = {
            (model, number): [FitTask(model, split, next(columns[model])) for split in splits]
            for model in models
            for number, splits in enumerate(partitions)
        }
        outcomes = self.fitter.fit(tasks, stage)
        return {
            model: [out_of_fold(splits, outcomes[model, number]) for number, splits in enumerate(partitions)]
            for model in models
        }

    def choose(
        self, models: Sequence[str], splits: Sequence[Split], stage: str
    ) -> dict[str, list[AblationFold]]:
        """Each model's best subset on each split, by cross-validation inside the split's training rows."""
        inner = [self._inner(split, number) for number, split in enumerate(splits)]
        tasks = {
            (model, number, name): [FitTask(model, part, columns, "ranking") for part in parts]
            for model in models
            for number, parts in enumerate(inner)
            for name, columns in self.subsets.items()
        }
        outcomes = self.fitter.fit(tasks, f"{stage}: ablation")
        means = {key: self._mean(inner[key[1]], found) for key, found in outcomes.items()}
        return {
            model: [
                _winner({name: means[model, number, name] for name in self.subsets})
                for number in range(len(splits))
            ]
            for model in models
        }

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
        seed = self.fitter.work.settings.execution.seed + number
        return split.inner(seed) if self.subsets and split.design.can_fold(split.train) else []

    def _mean(self, parts: list[Split], outcomes: list[Outcome]) -> float | Failure:
        if isinstance(fits := successes(outcomes), Failure):
            return fits
        values = [self._criterion(part, fit.scores) for part, fit in zip(parts, fits, strict=True)]
        defined = [value for value in values if value is not None]
        return float(np.mean(defined)) if defined else Failure("no inner fold has the samples to judge it on")

    def _criterion(self, part: Split, scores: Floats) -> float | None:
        is_case, healthy = part.design.labels[part.test] == 1, part.design.healthy[part.test]
        if not self.by_healthy:
            return auc(is_case, scores)
        is_defined = healthy.any() and is_case.any()
        return above_all_healthy(is_case, healthy, scores).sensitivity if is_defined else None


def _winner(means: dict[str, float | Failure]) -> AblationFold:
    """Of equals the first wins, so all the features stay unless fewer do better."""
    scores = {name: mean for name, mean in means.items() if not isinstance(mean, Failure)}
    return AblationFold(
        scores={name: scores.get(name) for name in means},
        winner=max(scores, key=lambda name: round(scores[name], 12), default="ALL"),
        undefined={name: mean.error for name, mean in means.items() if isinstance(mean, Failure)},
    )
