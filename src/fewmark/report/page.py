"""Sections put together into one HTML file."""

import base64
import gzip
import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial
from importlib.resources import files
from typing import Any

import jinja2
from markupsafe import Markup

from fewmark.evaluation.results.findings import Findings
from fewmark.evaluation.results.scoreboard import ScoreboardFindings
from fewmark.models.catalogue import STACKED
from fewmark.report.calculator import calculator_of
from fewmark.report.checklist import checklist, two_class_contents
from fewmark.report.context import Context
from fewmark.report.drawing import TEMPLATE, plain
from fewmark.report.heading import AUC_MEANING, outcome_in_words, title_of
from fewmark.report.methods import methods
from fewmark.report.palette import THEMES, palette
from fewmark.report.parts import Cell, Figure, Panel
from fewmark.report.scorecard import scorecard
from fewmark.report.sections import cohort, explanations, signature, studies, subgroups, validation
from fewmark.report.sections import scoreboard as board
from fewmark.report.summary import summarise
from fewmark.report.wording import general, percent, unabridged
from fewmark.settings.report import ReportSettings
from fewmark.signature import Signature
from fewmark.signature.transforms import in_decimals


@dataclass(frozen=True)
class Section:
    """`key` names its template and its anchor."""

    key: str
    title: str
    panels: list[Panel]


def sections(context: Context) -> list[Section]:
    """Those that have something to show."""
    found = [
        Section("studies", "Studies", studies.panels(context)),
        Section("signature", "Signature", signature.panels(context)),
        Section("validation", "Validation", validation.panels(context)),
        Section("subgroups", "Subgroups", subgroups.panels(context)),
        Section("explanations", "Explanations", explanations.panels(context)),
        Section("cohort", "Cohort and QC", cohort.panels(context)),
    ]
    return [section for section in found if section.panels]


def render_report(
    evaluation: Findings,
    settings: ReportSettings,
    *,
    card_link: str = "",
    board_link: str = "",
    stacked_members: Sequence[tuple[str, str]] = (),
) -> str:
    """report.html: one file that needs no network.

    The links lead to its card and its scoreboard. `stacked_members` are a stacked model's tables and models.
    """
    context = Context(evaluation, settings.show_ids)
    shown = sections(context)
    # Taken before the list of every feature adds the names that no figure has.
    full_names = {plain(short): plain(name) for short, name in context.short.abridged().items()}
    return render_page(
        "report.html",
        settings,
        title=title_of(evaluation, settings.title),
        lede=[outcome_in_words(evaluation), AUC_MEANING],
        card_link=card_link,
        board_link=board_link,
        context=context,
        evaluation=evaluation,
        summary=summarise(context),
        scorecard=scorecard(context),
        sections=[*shown, Section("methods", "Methods", [])],
        features=cohort.feature_list(context),
        methods=methods(context, stacked_members),
        checklist=checklist(two_class_contents(context)),
        full_names=full_names,
    )


def render_scoreboard(
    scoreboard: ScoreboardFindings, settings: ReportSettings, links: Mapping[str, str]
) -> str:
    """The top page of a run over several tables. `links` gives each table's report, and that of "stacked"."""
    found = [Section("scoreboard", "Scoreboard", board.panels(scoreboard, links))]
    stacked = Context(scoreboard.stacked) if scoreboard.stacked else None
    if stacked:
        found.append(Section(STACKED, "Stacked model", [validation.auc_panel(stacked)]))
    title = settings.title or "Scoreboard"
    if first := next(iter(scoreboard.evaluations.values()), None):
        title = title_of(first, settings.title)
    return render_page(
        "board.html",
        settings,
        title=title,
        lede=[AUC_MEANING],
        board=scoreboard,
        headline=board.headline(scoreboard),
        verdict=board.verdict(scoreboard),
        summary=summarise(stacked) if stacked else None,
        stacked_link=board.href(links.get(STACKED, "")),
        sections=found,
    )


def render_card(signature: Signature, title: str, performance: Sequence[str]) -> str:
    """card.html: one page to print. `performance` holds sentences on what the rule was measured to do."""
    template = _templates().get_template("printed_card.html")
    colours = palette("light", cvd_safe=False)
    return template.render(
        calculator=calculator_of(signature), title=title, performance=performance, colours=colours
    )


def summary_html(evaluation: Findings) -> str:
    """The first screen as a small fragment without scripts or a style sheet, for notebooks."""
    context = Context(evaluation)
    template = _templates().get_template("notebook.html")
    return template.render(context=context, summary=summarise(context), scorecard=scorecard(context))


def render_page(template: str, settings: ReportSettings, **values: Any) -> str:
    palettes = {theme: palette(theme, settings.cvd_safe) for theme in THEMES}
    page = _templates().get_template(template)
    return page.render(theme=settings.theme, palettes=palettes, plot_template=TEMPLATE, **values)


@cache
def _templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("fewmark.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    environment.globals |= {"asset": _asset, "Cell": Cell}
    environment.filters |= {"packed": _packed, "general": partial(general, digits=8), "percent": percent}
    environment.filters |= {"breakable": _breakable, "in_decimals": in_decimals, "unabridged": unabridged}
    environment.tests["figure"] = lambda body: isinstance(body, Figure)
    return environment


def _asset(path: str, package: str = "fewmark.report") -> Markup:
    return Markup((files(package) / path).read_text(encoding="utf-8"))


def _breakable(name: str) -> Markup:
    """A long name wraps between its words or ranks, and not inside one."""
    return Markup("<wbr>").join(re.split(r"(?<=[_|;])(?!_)", name))


def _packed(content: Any) -> str:
    """Tables are most of a large report, so they are kept compressed until the page needs them."""
    text = content if isinstance(content, str) else json.dumps(content, allow_nan=False)
    return base64.b64encode(gzip.compress(text.encode(), compresslevel=4, mtime=0)).decode()
