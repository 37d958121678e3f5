"""An evaluation as the report speaks of it: names, colours, and which model and stage come first."""

from collections.abc import Callable, Collection
from functools import cached_property

from fewmark.cohort.plan import Stage
from fewmark.evaluation.results.findings import Findings
from fewmark.evaluation.results.models import ModelResult
from fewmark.metrics.estimate import Estimate
from fewmark.models.catalogue import (
    BASELINES,
    BEST_SINGLE,
    CLINICAL,
    COMBINED,
    COVARIATES,
    MODELS,
    STACKED,
    record_of,
)
from fewmark.outcomes.binary.results import Performance
from fewmark.report.charts import Rows, Series
from fewmark.report.palette import Pen
from fewmark.report.parts import Cell, Figure, TextTable, View
from fewmark.report.wording import ShortNames
from fewmark.signature import Signature

# The title and the pen of each result that is built on other models. A model's own are in its record.
_DERIVED = {
    COVARIATES: ("Covariates alone", 31),
    CLINICAL: ("Clinical variables alone", 30),
    COMBINED: ("Signature + covariates", 21),
    STACKED: ("Stacked", 12),
    BEST_SINGLE: ("Best single model", 23),
}
_PHRASES = {
    CLINICAL: "the clinical variables alone",
    STACKED: "the stacked model",
    BEST_SINGLE: "the best single model",
}

Judged = dict[str, Performance]  # by model


class Context:
    def __init__(self, evaluation: Findings, show_ids: bool = False) -> None:
        self.evaluation = evaluation
        self.lead = evaluation.lead
        self.show_ids = show_ids
        self.is_trained = evaluation.kind in ("features", "stacked")
        self.is_validation = evaluation.kind == "validation"
        self.short = ShortNames()
        self._short_model = ShortNames()

    @cached_property
    def signature(self) -> Signature | None:
        return self.evaluation.signature

    @cached_property
    def rival(self) -> ModelResult | None:
        """What the lead is compared with, chosen on cross-validation."""
        models = self.evaluation.models
        if self.is_validation:  # the first that was named, as choosing the best would be a choice
            return next((model for model in models.values() if model is not self.lead), None)
        if self.signature:
            return models.get(self.evaluation.best_black_box or "")
        taken = (self.lead.name, *(BASELINES if self.is_trained else ()))
        others = [
            model for name, model in models.items() if name not in taken and model.cv.auc.value is not None
        ]
        return max(others, key=lambda model: model.cv.auc.value or 0, default=None)

    @cached_property
    def stages(self) -> list[Stage]:
        """The headline stage first: the holdout, if it gives an AUC."""
        if self.is_validation:
            return ["holdout"]
        if self.lead.holdout is None:
            return ["cv"]
        return ["cv", "holdout"] if self.lead.holdout.auc.value is None else ["holdout", "cv"]

    @property
    def rule_phrase(self) -> str:
        """What the headline threshold was set for."""
        return f"for {self.lead.target}" if self.lead.target else "to balance sensitivity and specificity"

    @property
    def class_titles(self) -> tuple[str, str]:
        """Controls, cases; with the user's words where those say more."""
        names = self.evaluation.cohort.class_names
        control, case = (
            role if name.casefold() in plain else f"{role} ({name})"
            for role, name, plain in zip(
                ("Controls", "Cases"), names, (("0", "control"), ("1", "case")), strict=True
            )
        )
        return control, case

    def title(self, model: str) -> str:
        if self.is_validation and model == self.lead.name:
            return record_of(model).title
        if not self.is_trained:
            return self._short_model(model)
        return _DERIVED[model][0] + self._fewer(model) if model in _DERIVED else record_of(model).title

    def _fewer(self, model: str) -> str:
        """The numbers of samples, for a model that is judged only on those with every covariate."""
        found, cohort = self.evaluation.models.get(model), self.evaluation.cohort
        counts = [part.n_samples for part in (found.cv, found.holdout) if part] if found else []
        everyone = [part.samples for part in (cohort.development, cohort.holdout) if part]
        if not counts or counts == everyone:
            return ""
        return f" (n = {' + '.join(f'{count:,}' for count in counts)})"

    def full_title(self, model: str) -> str:
        return self.title(model) if self.is_trained else model

    def phrase(self, model: str) -> str:
        """The model's name inside a sentence."""
        if self.is_validation and model == self.lead.name:
            return record_of(model).phrase
        if not self.is_trained:
            return model
        return _PHRASES.get(model, self.title(model)) if model in _DERIVED else record_of(model).phrase

    def pen(self, model: str) -> Pen:
        place = [*self.evaluation.models].index(model)
        if not self.is_trained:
            return Pen.numbered(place)
        if model in _DERIVED:
            return Pen.numbered(_DERIVED[model][1])
        # Users' own models share one record's pen, so each takes the next after it.
        return Pen.numbered(record_of(model).pen + (0 if model in MODELS else place))

    def cell(self, model: str) -> Cell:
        return Cell(self.title(model), full=self.full_title(model), colour=self.pen(model).colour)

    def model_rows(self, models: Collection[str]) -> Rows:
        return Rows("model", [*map(self.full_title, models)], [*map(self.title, models)])

    def model_series(self, name: str, symbol: str, estimates: dict[str, Estimate]) -> Series:
        """For a figure with a model in each row, in its own colour."""
        colours = [self.pen(model).colour for model in estimates]
        return Series(name, Pen("muted", symbol=symbol), [*estimates.values()], colours)

    def feature_rows(self, features: Collection[str]) -> Rows:
        return Rows("feature", [*features], [*map(self.short, features)])

    def stage_title(self, stage: Stage) -> str:
        if stage == "holdout":
            return "Validation cohort" if self.is_validation else "Holdout"
        if self.is_trained:
            return "Cross-validation"
        return "Development set" if self.evaluation.cohort.holdout else "All samples"

    def where(self, stage: Stage) -> str:
        title = self.stage_title(stage).lower()
        return f"on the {title}" if stage == "holdout" else f"in {title}"

    def judged(self, stage: Stage) -> Judged:
        found = {name: getattr(model, stage) for name, model in self.evaluation.models.items()}
        return {name: performance for name, performance in found.items() if performance}

    def by_stage(self, draw: Callable[["Context", Judged], Figure | TextTable | None]) -> list[View]:
        """A view of each stage that `draw` finds something in."""
        bodies = {stage: draw(self, self.judged(stage)) for stage in self.stages}
        return [View(body, stage, self.stage_title(stage)) for stage, body in bodies.items() if body]

    def by_model_and_stage(self, draw: Callable[["Context", str, Performance], Figure | None]) -> list[View]:
        """The lead's headline stage comes first."""
        return [
            View(body, f"{name}/{stage}", f"{self.title(name)} · {self.stage_title(stage).lower()}")
            for name in dict.fromkeys((self.lead.name, *self.evaluation.models))
            for stage in self.stages
            if (body := draw(self, name, self.judged(stage)[name]))
        ]
