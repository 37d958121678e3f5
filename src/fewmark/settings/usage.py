"""Which settings each function and command uses. Their signatures and docstrings are made from this."""

import inspect
import textwrap
from collections.abc import Callable, Collection
from dataclasses import Field, fields
from functools import wraps
from typing import Any, TypeVar, cast

from fewmark.errors import FewmarkError, listed
from fewmark.settings import GROUPS, Settings, declared_options
from fewmark.settings.declare import type_in_words
from fewmark.settings.inputs import SampleArguments
from fewmark.settings.signature import TWO_CLASS_SETTINGS

Function = TypeVar("Function", bound=Callable[..., Any])
Options = dict[str, Field[Any]]


def options_of(*wanted: str, without: Collection[str] = ()) -> Options:
    """The options of these groups, and these single options."""
    return {
        name: setting
        for name, group, setting in declared_options()
        if (name in wanted or group in wanted) and name not in without
    }


def fields_of(group: type) -> Options:
    return {setting.name: setting for setting in fields(group)}


_LABELS = ("positive", "negative", "unlabelled")
_SEARCH = ("signature", "auto", "genetic", "beam", "anneal")
_METRICS = ("folds", "specificity", "sensitivity", "prevalence", "seed", "report")
_OTHER_OUTCOMES = ("value", "time", "event", "horizon")
_FOR_EVALUATION = ("healthy", "subgroup", "leave_out", "covariates")

RUN = options_of(*GROUPS)
FIT = options_of("inputs", *_SEARCH, "seed", "jobs", "title", without=_FOR_EVALUATION)
PREDICT = options_of(
    "inputs",
    "normalize",
    "specificity",
    "sensitivity",
    without=(
        *_FOR_EVALUATION,
        *_OTHER_OUTCOMES,
        "clinical",
        "adjust",
        "matched",
        "split",
        "test_features",
        "test_samples",
    ),
)
SCORE = options_of(
    "inputs",
    *_METRICS,
    without=(*_OTHER_OUTCOMES, "covariates", "clinical", "leave_out", "rank", "feature_names"),
)
VALIDATE = options_of(
    *PREDICT,
    "value",
    "time",
    "event",
    "adjust",
    "matched",
    "healthy",
    "subgroup",
    "prevalence",
    "seed",
    "report",
)
EXPORT = options_of("specificity", "sensitivity")
INSPECT = options_of("inputs", "normalize", "missing")
REPORT = options_of("report")
DEMO = options_of("models", "seed", "jobs", "report")
READ_TABLE = options_of("features_in", "rank", "ignore", "encoding", "feature_names")
PER_SAMPLE = fields_of(SampleArguments)
PER_SCORE = {
    name: one for name, one in PER_SAMPLE.items() if name not in ("covariates", "clinical", "leave_out")
}
EVALUATE_TABLES = options_of(*_LABELS, *(GROUPS.keys() - {"inputs"}), without=("resume",))
EVALUATE = options_of(*EVALUATE_TABLES, "horizon", without=("stack",))
EVALUATE_SCORES = options_of(*_LABELS, *_METRICS)


def refuse_two_class_settings(settings: Settings, outcome: str) -> None:
    """`outcome` names the one that the run has instead."""
    given = settings.to_options()
    two_class = (*TWO_CLASS_SETTINGS, "search", "prevalence", "selection", "run_ablation")
    if idle := [name for name in two_class if given[name] != RUN[name].default]:
        raise FewmarkError(f"{listed(idle)} cannot be used for {outcome}, only for two classes")


def takes(usable: Options) -> Callable[[Function], Function]:
    """For a function of `**options`: show these in its signature and docstring, and refuse other settings."""

    def decorate(function: Function) -> Function:
        @wraps(function)
        def checked(*arguments: Any, **options: Any) -> Any:
            own = inspect.signature(function).parameters
            idle = [name for name in options if name in RUN and name not in usable and name not in own]
            if idle:
                raise FewmarkError(
                    f"{function.__name__} does not use {listed(idle)}; "
                    f"help(fewmark.{function.__name__}) lists what it takes"
                )
            return function(*arguments, **options)

        added = [
            inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=setting.default)
            for name, setting in usable.items()
        ]
        vars(checked)["__signature__"] = with_parameters(function, added)
        return cast(Function, documents(usable)(checked))

    return decorate


def with_parameters(function: Callable[..., Any], added: list[inspect.Parameter]) -> inspect.Signature:
    """The function's signature with these in place of its `**options`."""
    signature = inspect.signature(function)
    own = [one for one in signature.parameters.values() if one.kind != one.VAR_KEYWORD]
    return signature.replace(parameters=[*own, *added])


def documents(options: Options) -> Callable[[Function], Function]:
    """Put each option's help where the docstring says `{settings}`."""
    entries = []
    for name, setting in options.items():
        entries.append(f"{name} : {type_in_words(setting.type)}, default={setting.default!r}")
        entries.append(textwrap.indent(setting.metadata["help"], "    "))

    def decorate(documented: Function) -> Function:
        documented.__doc__ = inspect.cleandoc(documented.__doc__ or "").replace(
            "{settings}", "\n".join(entries)
        )
        return documented

    return decorate
