import re
from typing import Literal, get_args, get_origin

import pytest

from fewmark.cli.options import COMMON, HEADINGS, by_heading
from fewmark.settings import GROUPS, usage

OWN = ["out", "overwrite", "config"]


def panels(help_text):
    """The options in each panel of a command's help."""
    found = {}
    for panel in re.sub(r"\x1b\[[\d;]*m", "", help_text).split("╭─ ")[1:]:
        flags = re.findall(r"^│ --([\w-]+)", panel, flags=re.MULTILINE)
        found[panel.split(" ─")[0]] = [flag.replace("-", "_") for flag in flags]
    return found


def choices(kind):
    if get_origin(kind) is Literal:
        return get_args(kind)
    return [choice for part in get_args(kind) for choice in choices(part)]


@pytest.mark.parametrize(("command", "usable"), [("run", usage.RUN), ("fit", usage.FIT)])
def test_the_common_options_come_first_and_none_is_lost(fewmark, command, usable):
    _, first, *others = panels(fewmark(command, "--help").out).values()
    assert first == [*OWN, *(name for name in COMMON if name in usable), "help"]
    assert len(first) <= 13
    assert sorted(name for panel in (first, *others) for name in panel) == sorted([*usable, *OWN, "help"])


def test_a_command_with_few_options_has_no_headings(fewmark):
    assert list(panels(fewmark("demo", "--help").out)) == ["Options"]


def test_the_headings_name_only_what_exists():
    members = {member for members in HEADINGS.values() for member in members}
    assert members - usage.RUN.keys() - GROUPS.keys() == set()
    assert all(by_heading().values())


def test_help_names_every_choice():
    for name, setting in usage.RUN.items():
        words = re.findall(r"\w+", setting.metadata["help"])
        assert [choice for choice in choices(setting.type) if choice not in words] == [], name
