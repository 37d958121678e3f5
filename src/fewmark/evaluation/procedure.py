"""The whole procedure on any splits: the ablation's choice of feature groups, then selection and the fit."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fewmark.cohort.plan import Split
from fewmark.evaluation.dispatch import Dispatcher, out_of_fold, successes
from fewmark.evaluation.results.analyses import AblationFold
from fewmark.evaluation.tasks import Failure, Fit, FitTask
from fewmark.metrics.estimate import Floats, Positions
from fewmark.outcomes.protocols import Outcome


@dataclass(frozen=True)
class Procedure:
    """`subsets` is empty without an ablation, and `criterion` names the metric that chooses among them."""

    dispatcher: Dispatcher
    subsets: dict[str, Positions]
    criterion: str

    def scores(
        self, models: Sequence[str], partitions: Sequence[list[Split[Outcome]]], stage: str
    ) -> dict[str, list[Floats | Failure]]:
        """Each model's scores by row, from each list of splits. Only those of one split can be compared."""
        choices = self.choose(models, [split for splits in partitions for split in splits], stage)
        columns = {model: iter(self.columns(made)) for model, made in choices.items()}
        tasks = {
            (model, number): [FitTask(model, split, next(columns[model]), "ranking") for split in splits]
            for model in models
            for number, splits in enumerate(partitions)
        }
        attempts = self.dispatcher.fit(tasks, stage)
        return {
            model: [out_of_fold(splits, attempts[model, number]) for number, splits in enumerate(partitions)]
            for model in models
        }

    def choose(
        self, models: Sequence[str], splits: Sequence[Split[Outcome]], stage: str
    ) -> dict[str, list[AblationFold]]:
        """Each model's best subset on each split, by cross-validation inside the split's training rows."""
        inner = [self._inner(split, number) for number, split in enumerate(splits)]
        tasks = {
            (model, number, name): [FitTask(model, part, columns, "ranking") for part in parts]
            for model in models
            for number, parts in enumerate(inner)
            for name, columns in self.subsets.items()
        }
        attempts = self.dispatcher.fit(tasks, f"{stage}: ablation")
        means = {key: self._mean(inner[key[1]], found) for key, found in attempts.items()}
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

    def _inner(self, split: Split[Outcome], number: int) -> list[Split[Outcome]]:
        if not self.subsets or split.training.most_folds < 2:
            return []
        return split.inner(self.dispatcher.work.seed + number)

    def _mean(self, parts: list[Split[Outcome]], attempts: list[Fit | Failure]) -> float | Failure:
        if isinstance(fits := successes(attempts), Failure):
            return fits
        values = [
            part.design.outcome.take(part.test).metric(fit.scores, self.criterion)
            for part, fit in zip(parts, fits, strict=True)
        ]
        defined = [value for value in values if value is not None]
        return float(np.mean(defined)) if defined else Failure("no inner fold has the samples to judge it on")


def _winner(means: dict[str, float | Failure]) -> AblationFold:
    """Of equals the first wins, so all the features stay unless fewer do better."""
    scores = {name: mean for name, mean in means.items() if not isinstance(mean, Failure)}
    return AblationFold(
        scores={name: scores.get(name) for name in means},
        winner=max(scores, key=lambda name: round(scores[name], 12), default="ALL"),
        undefined={name: mean.error for name, mean in means.items() if isinstance(mean, Failure)},
    )
