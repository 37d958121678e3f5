"""What a reader should know before trusting the figures, in plain words."""

from collections.abc import Iterable, Iterator, Mapping, Sequence

import pandas as pd

from fewmark.cohort.cohort import Cohort
from fewmark.cohort.plan import Plan
from fewmark.cohort.table import Table
from fewmark.errors import listed
from fewmark.evaluation.analyses.confounders import MeasurementLinks
from fewmark.evaluation.results.analyses import LeaveOut
from fewmark.evaluation.results.cohort import Caution, CohortSummary, Confounder, SampleList
from fewmark.evaluation.results.models import ModelResult
from fewmark.evaluation.results.signature import SignatureResult
from fewmark.metrics.estimate import Flags
from fewmark.models.catalogue import CLINICAL, COVARIATES
from fewmark.outcomes.binary.disguise import disguise_warnings
from fewmark.outcomes.protocols import Outcome

UNSTABLE_STD = 0.05
LARGE_DROP, CLEAR_DROP = 0.1, 0.05
SMALL_CLASS = 10
RARELY_CHOSEN = 1 / 3  # of a signature's features


def of_features(table: Table, is_case: Flags, n_feature_groups: int = 0) -> Iterator[Caution]:
    for text in disguise_warnings(table, is_case):
        yield Caution("perfect_feature", text)
    if n_feature_groups == 1:
        text = (
            "No ablation was run, as the features form one group. Give them a `group` in feature_annotations."
        )
        yield Caution("one_feature_group", text)


def of_unfinished(failed: dict[str, str], skipped: dict[str, str]) -> Iterator[Caution]:
    for name, reason in failed.items():
        yield Caution("failed", f"{name} failed: {reason}", name)
    for name, reason in skipped.items():
        yield Caution("skipped", f"{name} was skipped: {reason}", name)


def of_confounders(confounders: list[Confounder]) -> Iterator[Caution]:
    if flagged := [f"{one.column!r} (AUC {one.auc:.2f})" for one in confounders if one.is_flagged]:
        yield Caution(
            "confounder",
            f"The label can be predicted from the annotations alone: {', '.join(flagged)}. Unless such a "
            "column follows from the diagnosis, the models may be detecting it instead of the disease.",
        )


def of_measurement(links: MeasurementLinks) -> Iterator[Caution]:
    if links.depth:
        yield Caution(
            "depth",
            f"A sample's total count, its sequencing depth, predicts the label (AUC {links.depth:.2f}). "
            "Deeper samples show more rare features, so the models may be detecting the depth.",
        )
    if links.gaps or links.gapped_features:
        found = [f"their number in a sample (AUC {links.gaps:.2f})"] if links.gaps else []
        found += [f"those of {listed(links.gapped_features)}"] if links.gapped_features else []
        yield Caution(
            "missingness",
            f"Missing values predict the label: {', and '.join(found)}. The models may be detecting how "
            "the samples were measured.",
        )


def of_withheld(withheld: Mapping[str, Flags | None], plan: Plan[Outcome]) -> Iterator[Caution]:
    """`withheld` marks, for each model, the rows that it gives no call."""
    sets = {
        "holdout": plan.holdout,
        "cross-validated": plan.development,
        "unlabelled": plan.listing[plan.listing >= len(plan.design)],
    }
    found = []
    for name, flags in withheld.items():
        if flags is None:
            continue
        for title, rows in sets.items():
            if count := flags[rows].sum():
                found.append(f"{name} for {count} of {len(rows)} {title} samples")
    if found:
        yield Caution(
            "withheld",
            f"No call is given where a value is far outside the training range, or there is none: by "
            f"{'; '.join(found)}. These count as undecided, and their scores stay in the figures.",
        )


def of_matching(cohort: Cohort[Outcome]) -> Iterator[Caution]:
    design = cohort.design
    if design.sets is not None:
        yield Caution(
            "matched",
            "The AUCs compare samples within matched sets. Matching makes controls more like the cases than "
            "a population is, so this study's risks, thresholds and curves do not carry over as they are.",
        )
        return
    n_classes = pd.Series(design.outcome.strata.codes).groupby(design.subjects).nunique()
    if cohort.roles.subject and (n_classes > 1).sum() >= max(len(n_classes) / 4, 10):
        yield Caution(
            "matched",
            f"{(n_classes > 1).sum()} subjects have samples of both classes. To compare samples within each "
            f"subject, which is more powerful, add --matched {cohort.roles.subject}.",
        )


def of_adjustment(lead: ModelResult, columns: Sequence[str]) -> Iterator[Caution]:
    judged = lead.cv if lead.cv.n_samples else lead.holdout
    if not (columns and judged and judged.adjusted_auc):
        return
    plain, adjusted = judged.auc.value, judged.adjusted_auc.value
    if plain is not None and adjusted is not None and plain - adjusted > CLEAR_DROP:
        yield Caution(
            "confounder",
            f"The AUC of {lead.name} falls from {plain:.2f} to {adjusted:.2f} among people alike in "
            f"{listed(columns)}. Report the adjusted figure.",
            lead.name,
        )


def of_studies(studies: LeaveOut | None, lead: ModelResult) -> Iterator[Caution]:
    transfer = studies.models.get(lead.name) if studies else None
    if not studies or not transfer or transfer.mean_auc is None or lead.cv.auc.value is None:
        return
    if lead.cv.auc.value - transfer.mean_auc > CLEAR_DROP:
        yield Caution(
            "study_drop",
            f"The AUC of {lead.name} falls from {lead.cv.auc.value:.2f} in cross-validation to a mean of "
            f"{transfer.mean_auc:.2f} on unseen studies (each {studies.column!r} left out in turn). "
            "Expect the lower figure at a new site.",
            lead.name,
        )


def of_signature(result: SignatureResult | None) -> Iterator[Caution]:
    shares = [feature.fold_share for feature in result.features] if result else []
    n_rare = sum(share < 0.5 for share in shares)
    if n_rare and n_rare >= RARELY_CHOSEN * len(shares):
        yield Caution(
            "unstable_features",
            f"Most folds did not choose {n_rare} of the signature's features ({len(shares)} in all). "
            "Other samples would give another list, so do not read each feature as a finding.",
        )


def of_drift(result: SignatureResult) -> Iterator[Caution]:
    turned = [one.feature for one in result.features if one.drift and one.drift.verdict == "reversed"]
    if turned:
        yield Caution(
            "reversed_features",
            f"By themselves, these features go against their direction in the signature: {listed(turned)}. "
            "That is expected only of a feature that corrects another.",
        )


def of_direction(models: Iterable[ModelResult]) -> Iterator[Caution]:
    for model in models:
        for part, where in ((model.holdout, " on the holdout"), (model.cv, "")):
            if part and part.auc.high is not None and part.auc.high < 0.5:
                yield Caution(
                    "backwards",
                    f"{model.name} runs backwards{where}: controls score higher than cases (AUC "
                    f"{part.auc.value:.2f}). Check which class is the case, and the sign of the score.",
                    model.name,
                )
                break


def of_copies(n_copies: int, samples: SampleList) -> Iterator[Caution]:
    if n_copies:
        text = (
            f"Samples that are copies or near copies of another: {n_copies}. "
            "Copies were treated as one subject, so that none is judged by a model that saw its twin."
        )
        if n_unjudged := samples.sets.count("duplicate"):
            text += f" That takes {n_unjudged} out of the given test set."
        yield Caution("duplicates", text)


def of_models(models: Mapping[str, ModelResult], best: ModelResult, is_trained: bool) -> Iterator[Caution]:
    if not best.cv.n_samples and best.holdout and (best.holdout.auc.low or 1) <= 0.5:
        yield Caution("no_signal", f"The AUC of the {best.name} is not clearly above chance (0.5).")
    if best.cv.auc.low is not None and best.cv.auc.low <= 0.5:
        yield Caution(
            "no_signal", f"Even the best AUC, that of {best.name}, is not clearly above chance (0.5)."
        )
    judged = [model for name, model in models.items() if name not in (COVARIATES, CLINICAL)]
    unstable = [f"{one.name} {one.auc_std:.3f}" for one in judged if (one.auc_std or 0) > UNSTABLE_STD]
    if unstable and is_trained:
        yield Caution(
            "unstable",
            f"The AUC varies much from fold to fold (standard deviation above {UNSTABLE_STD}: "
            f"{', '.join(unstable)}), so it depends on which samples are drawn.",
        )
    for model in judged:
        yield from _drop(model)


def _drop(model: ModelResult) -> Iterator[Caution]:
    held = model.holdout.auc if model.holdout else None
    if model.auc_drop is None or held is None or held.value is None or held.high is None:
        return
    is_clear = held.value + model.auc_drop > held.high
    if model.auc_drop > (CLEAR_DROP if is_clear else LARGE_DROP):
        doubt = "" if is_clear else ", though a holdout of this size can do that by chance"
        fall = f"falls from {model.cv.auc.value:.2f} in cross-validation to {held.value:.2f} on the holdout"
        yield Caution("drop", f"The AUC of {model.name} {fall}{doubt}.", model.name)


def of_holdout(cohort: CohortSummary, lead: ModelResult, is_trained: bool) -> Iterator[Caution]:
    held = cohort.holdout
    if held is None and is_trained:
        yield Caution("no_holdout", "There is no holdout, so every figure comes from cross-validation.")
    elif held and min(held.cases, held.controls) < SMALL_CLASS:
        sizes = f"cases: {held.cases}, controls: {held.controls}"
        yield Caution("small_holdout", f"The holdout is small ({sizes}), so its figures are rough.")
    for locked in (lead.holdout or lead.cv).locked[:1]:
        if locked.warning:
            yield Caution("few_controls", locked.warning)
