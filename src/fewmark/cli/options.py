"""Command-line options, made from the declared settings."""

import inspect
from collections.abc import Callable, Collection
from dataclasses import Field
from typing import Annotated, Any, get_args

import typer

from fewmark.settings import declared_options
from fewmark.settings.declare import is_repeatable
from fewmark.settings.usage import with_parameters

PANELS = {
    "inputs": "Files and labels",
    "evaluation": "Evaluation",
    "signature": "Signature",
    "auto": "Search strategies",
    "genetic": "Search strategies",
    "beam": "Search strategies",
    "anneal": "Search strategies",
    "jury": "Jury",
    "foundation": "Foundation models",
    "execution": "Running",
    "report": "Report",
}


def with_settings(names: Collection[str]) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Give a command that takes `**options` one option for each of these settings. None means not given."""

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        added = [
            _parameter(name, group, setting) for name, group, setting in declared_options() if name in names
        ]
        vars(command)["__signature__"] = with_parameters(command, added)
        return command

    return decorate


def given(options: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def shown_default(setting: Field[Any]) -> str:
    default = setting.default
    if isinstance(default, bool):
        return "on" if default else "off"
    if isinstance(default, tuple):
        return ",".join(map(str, default))
    return "" if default is None else str(default)


def is_switch(setting: Field[Any]) -> bool:
    return setting.type is bool or bool in get_args(setting.type)


def _parameter(name: str, group: str, setting: Field[Any]) -> inspect.Parameter:
    """Values stay text here. The settings convert them, so errors read the same in every interface."""
    flag = name.replace("_", "-")
    has_opposite = is_switch(setting) and setting.default is not False
    option = typer.Option(
        f"--{flag}/--no-{flag}" if has_opposite else f"--{flag}",
        help=setting.metadata["help"],
        show_default=setting.default is not False and (shown_default(setting) or False),
        rich_help_panel=PANELS[group],
        metavar=None if is_switch(setting) else "VALUE",
    )
    kind: Any = list[str] if is_repeatable(setting.type) else str
    if is_switch(setting):
        kind = bool
    annotation: Any = Annotated[kind | None, option]
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)
