"""Every setting, declared once."""

from collections.abc import Iterator
from dataclasses import Field, dataclass, field, fields
from difflib import get_close_matches
from typing import Any, Self, get_origin

from fewmark.errors import FewmarkError
from fewmark.settings.declare import validated
from fewmark.settings.evaluation import EvaluationSettings
from fewmark.settings.execution import ExecutionSettings
from fewmark.settings.foundation import FoundationSettings
from fewmark.settings.inputs import InputSettings
from fewmark.settings.report import ReportSettings
from fewmark.settings.search import AnnealSettings, AutoSettings, BeamSettings, GeneticSettings
from fewmark.settings.signature import JurySettings, SignatureSettings, check_signature_settings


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
            is_lone_item = get_origin(setting.type) is tuple and isinstance(value, str)
            given[group][setting.name] = (value,) if is_lone_item else value
        settings = cls(**{group: validated(GROUPS[group], **values) for group, values in given.items()})
        check_signature_settings(settings.signature)
        return settings

    def to_options(self) -> dict[str, Any]:
        """The inverse of `from_options`."""
        return {
            option: getattr(getattr(self, group), setting.name)
            for option, group, setting in declared_options()
        }


GROUPS: dict[str, Any] = {group.name: group.type for group in fields(Settings)}


def declared_options() -> Iterator[tuple[str, str, Field[Any]]]:
    """Each option's name, its group and its declaration."""
    for group, declaration in GROUPS.items():
        for setting in fields(declaration):
            yield setting.metadata["flag"] or setting.name, group, setting
