"""The report for several classes, a number or survival."""

from fewmark.evaluation.results.assessment import Assessment
from fewmark.report import outcome_words as words
from fewmark.report.calculator import calculator_of
from fewmark.report.checklist import Contents, checklist
from fewmark.report.page import Section, render_page
from fewmark.report.parts import Cell, TextTable, filled
from fewmark.report.sections import outcomes
from fewmark.report.sections.signature import evidence_panel
from fewmark.report.summary import Tile
from fewmark.report.wording import ShortNames, counted
from fewmark.settings.report import ReportSettings

_N_FURTHER_READINGS = 3


def outcome_sections(found: Assessment) -> list[Section]:
    signature = found.signature
    sections = [
        Section("left_out", "Studies", outcomes.group_panels(found, left_out=True)),
        Section(
            "points", "Signature", filled([evidence_panel(signature, ShortNames())] if signature else [])
        ),
        Section("performance", "Performance", outcomes.performance_panels(found)),
        Section("groups", "Subgroups", outcomes.group_panels(found, left_out=False)),
    ]
    return [section for section in sections if section.panels or (section.key == "points" and signature)]


def render_outcome_report(found: Assessment, settings: ReportSettings, card_link: str = "") -> str:
    signature = found.signature
    lead = (
        f"The signature has {counted(len(signature), 'feature')}"
        if signature
        else outcomes.title_of(found.lead.name)
    )
    sources = [[source.role, source.name, source.sha256] for source in found.sources]
    return render_page(
        "outcome.html",
        settings,
        found=found,
        title=words.title_of(found, settings.title),
        headline=f"{lead}. {words.results(found)[0]}",
        lede=words.lede(found),
        tiles=_tiles(found),
        answers=list(words.answers(found)),
        calculator=calculator_of(signature) if signature else None,
        card_link=card_link,
        sections=[*outcome_sections(found), Section("record", "Methods", [])],
        paragraphs=[*words.methods(found), " ".join(words.results(found))],
        checklist=checklist(_contents(found)),
        sources=TextTable(["Role", "File", "SHA-256"], sources, 3),
    )


def _contents(found: Assessment) -> Contents:
    return Contents(
        has_sources=bool(found.sources),
        has_holdout=bool(found.lead.holdout),
        has_subgroups=any(group.stage != "left_out" for group in found.groups),
        has_thresholds=False,
        has_signature=bool(found.signature_document),
        has_cautions=bool(found.cautions),
        is_trained=found.kind == "features",
        of_cohort="Methods",
        of_performance="Performance",
    )


def _tiles(found: Assessment) -> list[Tile]:
    return [
        Tile(
            f"{words.stage_titles(found)[stage]} · {counted(figures.n_samples, 'sample')}",
            {
                measure.title: Cell.of(figures.estimates[measure.key], outcomes.style_of(measure))
                for measure in found.measures[: 1 + _N_FURTHER_READINGS]
            },
            [],
        )
        for stage, figures in reversed(found.lead.stages.items())
    ]
