"""Settings that say how to understand users' files."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from fewmark.errors import FewmarkError
from fewmark.settings.declare import Positive, setting

OutcomeKind = Literal["two-class", "classes", "number", "survival"]


@dataclass(frozen=True, kw_only=True)
class SampleArguments:
    """What the columns of a sample table are given as in Python, each with one entry per sample."""

    groups: Sequence | None = setting(None, "Each sample's subject, who stays on one side of every split.")
    split: Sequence | None = setting(
        None, "train, test or exclude, or True for test, in place of a drawn holdout."
    )
    healthy: Sequence | None = setting(None, "True for the healthy among the controls.")
    subgroups: Sequence | None = setting(
        None, "One column, or a frame or dict of columns, to report subgroups of."
    )
    covariates: Sequence | None = setting(None, "One column or several, for a covariates-only model.")
    clinical: Sequence | None = setting(
        None, "Clinical variables that may enter the rule: one column or several, or names of columns of X."
    )
    adjust: Sequence | None = setting(
        None, "What the signature must tell the outcome apart beyond, given in the same way."
    )
    matched: Sequence | None = setting(None, "Each sample's pair or matched set.")
    leave_out: Sequence | None = setting(None, "Each sample's study, to be left out in turn.")
    annotations: Sequence | None = setting(None, "Further columns, such as batch, to check for confounding.")


@dataclass(frozen=True, kw_only=True)
class InputSettings:
    samples: Path | None = setting(None, "Table with one row per sample, holding the label.")
    label: str | None = setting(None, "Column that holds the label.")
    value: str | None = setting(None, "Column that holds a number to predict, in place of a label.")
    time: str | None = setting(None, "Column that holds the time to the event, or to the end of follow-up.")
    event: str | None = setting(None, "Column that says whether the time ended in the event: yes or no.")
    horizon: tuple[Positive, ...] = setting(
        (), "Time by which to give the risk of the event. May be repeated. By default near the median event."
    )
    positive: tuple[str, ...] = setting((), "Label value of the cases. May be repeated.")
    negative: tuple[str, ...] = setting((), "Label value of the controls. May be repeated.")
    unlabelled: tuple[str, ...] = setting((), "Label value that means 'not known'. May be repeated.")
    subject: str | None = setting(None, "Column that says which samples come from one subject.")
    split: str | None = setting(None, "Column that holds train, test or exclude.")
    healthy: str | None = setting(None, "COL or COL=VALUE: the healthy controls.")
    subgroup: tuple[str, ...] = setting((), "Column to report subgroups of. May be repeated.")
    leave_out: str | None = setting(None, "Column, such as study, whose groups are left out in turn.")
    covariates: tuple[str, ...] = setting((), "Columns, such as age,sex, for a covariates-only model.")
    clinical: tuple[str, ...] = setting((), "Columns, such as fit,age, that may enter the rule.")
    adjust: tuple[str, ...] = setting(
        (), "Columns, such as age,site, that the signature must tell the outcome apart beyond."
    )
    matched: str | None = setting(None, "Column that names each sample's pair or matched set.")
    ignore: tuple[str, ...] = setting((), "Column that is not a feature. May be repeated.")
    test_features: Path | None = setting(None, "Feature table of a separate test set.")
    test_samples: Path | None = setting(None, "Sample table of a separate test set.")
    features_in: Literal["auto", "rows", "columns"] = setting("auto", "Where the features are in the table.")
    feature_names: Path | None = setting(
        None, "Table of feature ids and their names or taxonomy, such as mothur's .cons.taxonomy."
    )
    encoding: str | None = setting(
        None, "Encoding of text files, such as shift_jis. UTF-8, UTF-16 and Windows-1252 need none."
    )
    rank: str | None = setting(
        None, "Rank of a MetaPhlAn table (species by default); 'stratified' for HUMAnN; mothur's distance."
    )


def check_input_settings(settings: InputSettings) -> None:
    if sum(map(bool, (settings.label, settings.value, settings.time or settings.event))) > 1:
        raise FewmarkError("Give one outcome: --label, or --value, or --time with --event")
    if bool(settings.time) != bool(settings.event):
        raise FewmarkError("--time and --event go together")
