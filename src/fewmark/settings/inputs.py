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

    groups: Sequence | None = setting(
        None, "Each sample's subject. A subject's samples stay on one side of every split."
    )
    split: Sequence | None = setting(
        None, "Each sample's part, in place of a random holdout: train, test or exclude, or True for test."
    )
    healthy: Sequence | None = setting(None, "True for the controls who are healthy.")
    subgroups: Sequence | None = setting(
        None, "One column, or a frame or dict of columns, in whose groups the performance is also reported."
    )
    covariates: Sequence | None = setting(
        None, "One column or several, from which a model is made to compare the signature with."
    )
    clinical: Sequence | None = setting(
        None,
        "Clinical variables that may enter the signature: one column or several, or names of columns of X.",
    )
    adjust: Sequence | None = setting(
        None,
        "Confounders, given like clinical. The signature must predict the outcome beyond what they explain.",
    )
    matched: Sequence | None = setting(None, "Each sample's pair or matched set.")
    leave_out: Sequence | None = setting(
        None, "Each sample's study. Each study is left out in turn, and tests models trained on the others."
    )
    annotations: Sequence | None = setting(None, "Further columns, such as batch, to check for confounding.")


@dataclass(frozen=True, kw_only=True)
class InputSettings:
    samples: Path | None = setting(
        None, "The sample table, which has one row for each sample and holds the outcome."
    )
    label: str | None = setting(None, "The column that holds each sample's class, such as its diagnosis.")
    value: str | None = setting(None, "The column that holds a number to predict, in place of a label.")
    time: str | None = setting(
        None, "For survival, the column that holds the time to the event or to the end of follow-up."
    )
    event: str | None = setting(
        None, "For survival, the column that says whether the event happened: yes or no."
    )
    horizon: tuple[Positive, ...] = setting(
        (),
        "For survival, the time by which the risk of the event is given. It may be repeated. By default it "
        "is near the median time of the events.",
    )
    positive: tuple[str, ...] = setting((), "The label that marks the cases. It may be repeated.")
    negative: tuple[str, ...] = setting((), "The label that marks the controls. It may be repeated.")
    unlabelled: tuple[str, ...] = setting(
        (), "A label that means that the class is not known. It may be repeated."
    )
    subject: str | None = setting(
        None,
        "The column that names each sample's subject. A subject's samples stay on one side of every split.",
    )
    split: str | None = setting(
        None, "The column that marks each sample as train, test or exclude, in place of a random holdout."
    )
    healthy: str | None = setting(
        None, "The column that marks the healthy controls, written as COLUMN or COLUMN=VALUE."
    )
    subgroup: tuple[str, ...] = setting(
        (), "A column, such as sex, in whose groups the performance is also reported. It may be repeated."
    )
    leave_out: str | None = setting(
        None,
        "A column, such as study. Each of its groups is left out in turn, and tests models trained on the "
        "others.",
    )
    covariates: tuple[str, ...] = setting(
        (), "Columns, such as age,sex, from which a model is made to compare the signature with."
    )
    clinical: tuple[str, ...] = setting(
        (), "Columns of clinical variables, such as age,bmi, that may enter the signature."
    )
    adjust: tuple[str, ...] = setting(
        (),
        "Columns of confounders, such as age,site. The signature must predict the outcome beyond what they "
        "explain.",
    )
    matched: str | None = setting(None, "The column that names each sample's pair or matched set.")
    ignore: tuple[str, ...] = setting(
        (), "A column of the feature table that is not a feature. It may be repeated."
    )
    test_features: Path | None = setting(None, "The feature table of a separate test set.")
    test_samples: Path | None = setting(None, "The sample table of a separate test set.")
    features_in: Literal["auto", "rows", "columns"] = setting(
        "auto", "Whether the features are the table's rows or its columns. With auto, this is recognised."
    )
    feature_names: Path | None = setting(
        None, "A table that gives a name or a taxonomy for each feature id, such as mothur's .cons.taxonomy."
    )
    encoding: str | None = setting(
        None,
        "The encoding of the text files, such as shift_jis. UTF-8, UTF-16 and Windows-1252 are recognised "
        "without it.",
    )
    rank: str | None = setting(
        None,
        "The level to read from a table that has several: a MetaPhlAn rank (species by default), "
        "'stratified' for HUMAnN, or a distance for mothur.",
    )


def check_input_settings(settings: InputSettings) -> None:
    if sum(map(bool, (settings.label, settings.value, settings.time or settings.event))) > 1:
        raise FewmarkError("Give one outcome: --label, or --value, or --time with --event")
    if bool(settings.time) != bool(settings.event):
        raise FewmarkError("--time and --event go together")
