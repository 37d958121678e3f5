"""Command-line options, made from the declared settings."""

import inspect
from collections.abc import Callable, Collection
from dataclasses import Field
from typing import Annotated, Any, get_args

import typer

from fewmark.settings import FILE_OPTIONS, declared_options
from fewmark.settings.declare import is_repeatable, type_in_words
from fewmark.settings.usage import RUN, Options, with_parameters

# With --out, --overwrite and --config, these are the dozen that help shows first.
COMMON = ("samples", "label", "positive", "subject", "max_features", "specificity", "models", "seed", "jobs")
# The headings of the other options, in order. A group of settings stands for the rest of its options.
HEADINGS = {
    "Outcome": ("value", "time", "event", "horizon", "negative", "unlabelled"),
    "Study design": (
        *("split", "test_features", "test_samples", "clinical", "adjust", "matched"),
        *("covariates", "healthy", "subgroup", "leave_out"),
    ),
    "Reading the tables": ("inputs", "normalize", "missing", "abundances"),
    "Signature": ("signature",),
    "Evaluation": ("evaluation",),
    "Report": ("report",),
    "Clusters and resuming": ("execution",),
    "Foundation models": ("foundation",),
    "Filtering features before the search": (
        *("preselection", "min_prevalence", "min_mean", "max_adjusted_p"),
        *("min_log_bayes_factor", "max_features_per_class"),
    ),
    "What the search maximises": (
        *("fit_metric", "k_penalty", "fr_penalty", "bias_penalty"),
        *("overfit_penalty", "overfit_folds", "feature_penalty"),
    ),
    "Search strategies": ("search", "auto", "genetic", "beam", "anneal"),
    "Undecided scores": (
        *("threshold_ci_n_bootstrap", "threshold_ci_alpha"),
        *("threshold_ci_frac_bootstrap", "threshold_ci_penalty"),
    ),
    "Family and jury": ("family_size", "family_alpha", "family_interval", "jury"),
}
COMMON_HEADING = "Common options"
MOST_WITHOUT_HEADINGS = 8


def by_heading() -> dict[str, Options]:
    """Every option under its heading, as both the help and the manual show them."""
    heading_of = {member: heading for heading, members in HEADINGS.items() for member in members}
    sections: dict[str, Options] = {COMMON_HEADING: {name: RUN[name] for name in COMMON}}
    sections |= {heading: {} for heading in HEADINGS}
    for name, group, setting in declared_options():
        if name not in COMMON:
            heading = heading_of.get(name) or heading_of[group]
            sections[heading][name] = setting
    return sections


def with_settings(names: Collection[str]) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Give a command that takes `**options` one option for each of these settings. None means not given."""
    added = []
    for heading, options in by_heading().items():
        # Typer draws the options that have no panel first, together with the command's own.
        comes_first = heading == COMMON_HEADING or len(names) <= MOST_WITHOUT_HEADINGS
        panel = None if comes_first else heading
        added += [_parameter(name, setting, panel) for name, setting in options.items() if name in names]

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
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


def _help(setting: Field[Any]) -> str:
    """The default is part of the text, as typer would put it in two pairs of brackets."""
    default = shown_default(setting)
    if default in ("", "off"):
        return setting.metadata["help"]
    # Without a space after each comma, a long list could not be wrapped.
    return f"{setting.metadata['help']} Default: {default.replace(',', ', ')}."


def _placeholder(name: str, setting: Field[Any]) -> str | None:
    if is_switch(setting):
        return None
    if name in FILE_OPTIONS:
        return "FILE"
    words = type_in_words(setting.type).split()
    if "int" in words or "float" in words:
        return "NUMBER"
    return "TEXT"


def _parameter(name: str, setting: Field[Any], panel: str | None) -> inspect.Parameter:
    """Values stay text here. The settings convert them, so errors read the same in every interface."""
    flag = name.replace("_", "-")
    has_opposite = is_switch(setting) and setting.default is not False
    option = typer.Option(
        f"--{flag}/--no-{flag}" if has_opposite else f"--{flag}",
        help=_help(setting),
        show_default=False,
        rich_help_panel=panel,
        metavar=_placeholder(name, setting),
    )
    kind: Any = list[str] if is_repeatable(setting.type) else str
    if is_switch(setting):
        kind = bool
    annotation: Any = Annotated[kind | None, option]
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)
