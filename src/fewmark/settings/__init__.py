"""Every setting, declared once."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import Field, dataclass, field, fields
from difflib import get_close_matches
from pathlib import Path
from typing import Any, Self

from fewmark.errors import FewmarkError
from fewmark.settings.declare import is_optional, is_repeatable, validated
from fewmark.settings.evaluation import EvaluationSettings
from fewmark.settings.execution import ExecutionSettings
from fewmark.settings.foundation import FoundationSettings
from fewmark.settings.inputs import InputSettings, check_input_settings
from fewmark.settings.report import ReportSettings
from fewmark.settings.search import AnnealSettings, AutoSettings, BeamSettings, GeneticSettings
from fewmark.settings.signature import JurySettings, SignatureSettings, check_signature_settings

FILE_OPTIONS = (
    *("samples", "test_features", "test_samples", "feature_names"),
    *("feature_annotations", "tabpfn_weights", "tabicl_weights"),
)


@dataclass(frozen=True, kw_only=True)
class Settings:
    """All the settings of a run, in groups. Users give them flat, as options.

    >>> Settings.from_options(folds=3, beam_width=7).beam.width
    7
    """

    inputs: InputSettings = field(default_factory=InputSettings)
    evaluation: EvaluationSettings = field(default_factory=EvaluationSettings)
    signature: SignatureSettings = field(default_factory=SignatureSettings)
    auto: AutoSettings = field(default_factory=AutoSettings)
    genetic: GeneticSettings = field(default_factory=GeneticSettings)
    beam: BeamSettings = field(default_factory=BeamSettings)
    anneal: AnnealSettings = field(default_factory=AnnealSettings)
    jury: JurySettings = field(default_factory=JurySettings)
    foundation: FoundationSettings = field(default_factory=FoundationSettings)
    execution: ExecutionSettings = field(default_factory=ExecutionSettings)
    report: ReportSettings = field(default_factory=ReportSettings)

    @classmethod
    def from_options(cls, **options: Any) -> Self:
        """Sort flat options into their groups and check them."""
        declared = {option: (group, setting) for option, group, setting in declared_options()}
        given: dict[str, dict[str, Any]] = {group: {} for group in GROUPS}
        for option, value in options.items():
            if option not in declared:
                close = get_close_matches(option, declared, n=1)
                hint = f"; did you mean {close[0]!r}?" if close else ""
                raise FewmarkError(f"There is no setting called {option!r}{hint}")
            group, setting = declared[option]
            given[group][setting.name] = _as_declared(value, option, group, setting.type)
        settings = cls(**{group: validated(GROUPS[group], **values) for group, values in given.items()})
        check_input_settings(settings.inputs)
        check_signature_settings(settings.signature)
        return settings

    def to_options(self) -> dict[str, Any]:
        """The inverse of `from_options`."""
        return {
            option: getattr(getattr(self, group), setting.name)
            for option, group, setting in declared_options()
        }

    def files(self) -> list[Path]:
        """The files that these settings name."""
        values = [value for name, value in self.to_options().items() if name in FILE_OPTIONS]
        paths = [os.path.expanduser(value) for value in values if isinstance(value, str | os.PathLike)]
        return [Path(path) for path in paths if os.path.isfile(path)]


GROUPS: dict[str, Any] = {group.name: group.type for group in fields(Settings)}


def declared_options() -> Iterator[tuple[str, str, Field[Any]]]:
    """Each option's name, its group and its declaration."""
    for group, declaration in GROUPS.items():
        for setting in fields(declaration):
            yield setting.metadata["flag"] or setting.name, group, setting


def _as_declared(value: Any, option: str, group: str, kind: Any) -> Any:
    """Read what a command line or a config file gives: `a,b` for a list, and `none` for nothing."""
    # Labels and column names may be the word "none", and may hold commas.
    is_users_text = group == "inputs" and option != "horizon"
    means_nothing = isinstance(value, str) and value.lower() in ("none", "null")
    if means_nothing and is_optional(kind) and not is_users_text:
        return None
    if value is None or not is_repeatable(kind):
        return value
    if isinstance(value, str) or not isinstance(value, Iterable):
        value = [value]
    if is_users_text and option not in ("covariates", "clinical", "adjust"):
        return [str(item) for item in value]
    items: list[object] = []
    for item in value:
        items += map(str.strip, item.split(",")) if isinstance(item, str) else [item]
    return items
