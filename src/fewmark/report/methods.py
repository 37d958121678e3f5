"""The Methods text, written from what ran."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from fewmark.cohort.units import BY_TOTAL
from fewmark.models.catalogue import BASELINES, CLINICAL, COMBINED, COVARIATES, record_of
from fewmark.report.context import Context
from fewmark.report.filters import filters_in_words
from fewmark.report.parts import TextTable
from fewmark.report.scorecard import term
from fewmark.report.summary import rates
from fewmark.report.wording import counted, decimal, given_percent, joined, p_statement, signed, with_interval
from fewmark.settings import Settings
from fewmark.settings.declare import NO_LIMIT
from fewmark.signature import Signature

_SEARCHES = {
    "genetic": "The search was a genetic algorithm ({population_size} models, at most {generations} "
    "generations) that maximised the penalised training {fit_metric}",
    "beam": "The search was a {beam_method} beam search (width {beam_width}) that maximised the penalised "
    "training {fit_metric}",
    "anneal": "The search was simulated annealing ({anneal_chains} chains of {anneal_steps} steps) "
    "that maximised the penalised training {fit_metric}",
}
_PRESELECTIONS = {
    "wilcoxon": "the Wilcoxon rank-sum test",
    "studentt": "Student’s t test",
    "bayesian_fisher": "a Bayesian Fisher test",
}
_LANGUAGES = {
    "bin": "a sum",
    "ter": "a sum with weights of +1 and −1",
    "pow2": "a sum weighted by signed powers of two",
    "ratio": "a ratio of two sums",
}
_SCALES = {
    "fractions": "Values were relative abundances.",
    "percentages": "Percentages were converted to fractions.",
    **dict.fromkeys(BY_TOTAL, "Values were divided by each sample’s total."),
}
_SELECTIONS = {
    "mrmr": "minimum redundancy, maximum relevance (mRMR)",
    "mutual_info": "mutual information",
    "hybrid_union": "the union of AUC and mutual information rankings",
    "boruta_shap": "Boruta-SHAP",
}


@dataclass(frozen=True)
class Methods:
    paragraphs: list[str]
    results: str
    sources: TextTable
    changed_settings: dict[str, str]
    default_settings: dict[str, str]


def methods(context: Context, stacked_members: Sequence[tuple[str, str]] = ()) -> Methods:
    evaluation = context.evaluation
    parts = (
        _design(context),
        _stack(context, stacked_members),
        _models(context),
        _statistics(context),
        _rows_used(context),
    )
    sources = [[one.role, one.name, one.format, one.sha256] for one in evaluation.cohort.sources]
    defaults = {name: _shown(value) for name, value in Settings().to_options().items()}
    used = {name: _shown(value) for name, value in evaluation.settings.items()}
    return Methods(
        paragraphs=[text for sentences in parts if (text := " ".join(sentences))],
        results=" ".join(_results(context)),
        sources=TextTable(["Role", "File", "Format", "SHA-256"], sources, n_text_columns=4),
        changed_settings={name: value for name, value in used.items() if value != defaults.get(name)},
        default_settings={name: value for name, value in used.items() if value == defaults.get(name)},
    )


def _shown(value: Any) -> str:
    if isinstance(value, list | tuple):
        return ", ".join(map(_shown, value)) or "none"
    if value == NO_LIMIT:
        return "no limit"
    return "unset" if value is None else f"{value:.10g}" if isinstance(value, float) else str(value)


def _design(context: Context) -> Iterator[str]:
    evaluation = context.evaluation
    cohort, everyone = evaluation.cohort, evaluation.cohort.labelled
    is_repeated = everyone.subjects < everyone.samples
    subjects = f" from {counted(everyone.subjects, 'subject')}" if is_repeated else ""
    what = {"features": f" and {counted(cohort.n_features, 'feature')}"}.get(evaluation.kind, "")
    yield (
        f"We analysed {counted(everyone.samples, 'sample')}{subjects} ({counted(everyone.cases, 'case')}, "
        f"{counted(everyone.controls, 'control')}){what} with fewmark {evaluation.versions['fewmark']} "
        f"(seed {evaluation.seed})."
    )
    if cohort.scale in _SCALES:
        yield _SCALES[cohort.scale]
    if context.is_validation:
        yield from _validation(context)
        return
    if held := cohort.holdout:
        how = "predefined" if cohort.split == "given" else "random, stratified"
        sizes = f"{counted(held.cases, 'case')} and {counted(held.controls, 'control')}"
        yield f"A {how} holdout of {sizes} was set aside and used only for the final evaluation."
    if not context.is_trained:
        yield (
            f"The {counted(len(evaluation.models), 'score')} had been computed beforehand and no "
            "model was trained."
        )
        if cohort.n_missing:
            yield "A sample without a score was left out for that score."
        return
    rows = f"the other {cohort.development.samples:,} samples" if held else "all samples, with no holdout"
    yield f"Models were compared by stratified {cohort.n_folds}-fold cross-validation on {rows}."
    if is_repeated:
        yield "All samples of a subject stayed on one side of every split."
    filling = ", and the filling of missing values," if cohort.n_missing else ""
    yield (
        f"Every step that learns from the labels{filling} was repeated inside each fold; the unit of the "
        "values and the meaning of blanks were read from the development set, without labels."
    )


def _validation(context: Context) -> Iterator[str]:
    assert context.signature
    yield (
        f"A locked signature of {counted(len(context.signature), 'feature')} was applied to these samples "
        f"with its stored threshold, which had been set {context.rule_phrase}. Nothing was refitted."
    )
    if others := [name for name in context.evaluation.models if name != context.lead.name]:
        yield f"It was compared with {joined(others)}, each on the samples that had both results."


def _stack(context: Context, members: Sequence[tuple[str, str]]) -> Iterator[str]:
    if context.evaluation.kind != "stacked":
        return
    yield (
        "The stacked model was a logistic regression on the log-odds of "
        f"{context.evaluation.cohort.n_features} models of several feature tables, learned from inner folds; "
        "it was compared with the single model that did best in cross-validation."
    )
    by_table: dict[str, list[str]] = {}
    for table, model in members:
        by_table.setdefault(table, []).append(record_of(model).phrase)
    for table, phrases in by_table.items():
        yield f"From the table {table} it took {joined(phrases)}."


def _models(context: Context) -> Iterator[str]:
    evaluation, settings = context.evaluation, context.evaluation.settings
    if evaluation.kind != "features":
        return
    yield from _signature(context)
    records = [record_of(name) for name in evaluation.models if name not in BASELINES]
    if others := [record.description for record in records if record.description]:
        yield f"{'On the same folds we' if context.signature else 'We'} fitted {joined(others)}."
    if weighted := [record.phrase for record in records if record.is_balanced]:
        yield f"Classes were weighted equally in {joined(weighted)}."
    # Results that pool the folds are from a release that calibrated none of these.
    calibrated = [record.phrase for record in records if record.is_calibrated and context.lead.cv.pooled_auc]
    if shifted := [phrase for phrase in weighted if phrase not in calibrated]:
        yield f"The probabilities of {joined(shifted)} were corrected to the training prevalence."
    if calibrated:
        yield f"The risks of {joined(calibrated)} were calibrated on three inner folds."
    if any(record.is_foundation for record in records) and settings["max_gpu_features"]:
        yield (
            f"Foundation models were given at most {settings['max_gpu_features']} features, "
            "chosen inside each fold."
        )
    if evaluation.selection:
        yield (
            "For models other than a signature, features were first selected by "
            f"{_SELECTIONS[settings['selection']]} "
            f"(target {settings['top_percentile']:g}% of them)."
        )
    if evaluation.ablation:
        groups = counted(len(evaluation.ablation.groups), "group")
        yield (
            f"Subsets of {groups} of features were chosen by nested cross-validation "
            f"({evaluation.ablation.n_inner_folds} inner folds)."
        )
    if COVARIATES in evaluation.models:
        combined = ", alone and stacked with the signature" if COMBINED in evaluation.models else ""
        yield f"A logistic regression on {joined(evaluation.covariates)} was evaluated{combined}."
        if (known := evaluation.models[COVARIATES].cv.n_samples) < evaluation.cohort.development.samples:
            yield f"That used the samples with every covariate, {known:,} of the development set."
    if evaluation.clinical:
        yield f"Every model could also use {joined(evaluation.clinical)}, in their own units."
    if CLINICAL in evaluation.models:
        yield f"As a baseline, {_baseline(context)} was also fitted to those clinical variables alone."
    if unfinished := [*evaluation.failed, *evaluation.skipped]:
        yield f"Requested but not completed: {joined(map(context.title, unfinished))}."


def _baseline(context: Context) -> str:
    """The baseline is made as the signature is or, without one, as the first model."""
    if context.signature:
        return "a signature"
    return context.phrase(next(iter(context.evaluation.models)))


def _signature(context: Context) -> Iterator[str]:
    signature, settings = context.signature, context.evaluation.settings
    if signature is None:
        return
    if settings["max_features"] == NO_LIMIT:
        yield "We searched for a signature of any size."
    else:
        yield f"We searched for a signature of at most {counted(settings['max_features'], 'feature')}."
    yield from _filters(context, signature)
    yield from _preselection(settings)
    evaluation = context.evaluation
    if beyond := [*evaluation.adjust, *(["the matched sets"] if evaluation.matched else [])]:
        yield f"In each fold, the features’ ranks and the outcome were first regressed on {joined(beyond)}."
    if settings.get("budget"):
        yield f"The features could cost at most {settings['budget']:g} in all."
    if signature.data_type == "points":
        yield from _card_search(signature, settings)
    else:
        yield from _formula_search(context, signature)
    if signature.evidence:
        n_supported = sum(one.is_supported for one in signature.evidence.values())
        yield (
            "A feature was marked as supported if its rank-based score test, with samples clustered by "
            "subject, passed the Benjamini-Hochberg procedure at 5%, with every screened feature counted as "
            f"a test; {n_supported} of {len(signature)} did."
        )
    if signature.interval:
        level = given_percent(1 - settings["threshold_ci_alpha"])
        yield (
            f"Scores within the threshold’s {level} interval ({settings['threshold_ci_n_bootstrap']} "
            "replicates) were also reported as undecided."
        )
    if signature.calibration and signature.calibration.validated:
        yield (
            "Scores were mapped to probabilities by a rising curve learned on samples that the "
            "search had not seen."
        )


def _filters(context: Context, signature: Signature) -> Iterator[str]:
    cohort = context.evaluation.cohort
    n_in_smallest = min(cohort.development.cases, cohort.development.controls)
    settings = context.evaluation.settings
    if words := filters_in_words(signature, settings, cohort.n_features, "class", n_in_smallest):
        yield words


def _preselection(settings: dict[str, Any]) -> Iterator[str]:
    yield f"Candidate features were ranked by {_PRESELECTIONS[settings['preselection']]}."
    if settings["preselection"] == "bayesian_fisher":
        if least := settings["min_log_bayes_factor"]:
            yield f"Those with a |log10 Bayes factor| under {least:g} were dropped."
    elif settings["max_adjusted_p"] < 1:
        yield f"Those with a Benjamini-Hochberg adjusted p over {settings['max_adjusted_p']:g} were dropped."
    if settings["max_features_per_class"]:
        yield f"At most {settings['max_features_per_class']} were kept for each class."


def _card_search(signature: Signature, settings: dict[str, Any]) -> Iterator[str]:
    yield (
        f"A teacher score was formed as the mean of a ridge regression and {settings['auto_runs']} runs of "
        "logistic boosting on the features’ ranks. Features entered the card by forward selection."
    )
    yield (
        f"The final signature is a points card of {counted(len(signature), 'feature')}, each with at most "
        "five ranges and whole points from −9 to 9, which were fitted by dynamic programming."
    )


def _formula_search(context: Context, signature: Signature) -> Iterator[str]:
    settings, result = context.evaluation.settings, context.evaluation.signature_result
    assert result
    if settings["search"] != "auto":
        named = settings | {"fit_metric": settings["fit_metric"].replace("auc", "AUC")}
        yield _SEARCHES.get(settings["search"], "The search was {search}").format_map(named) + "."
    # Releases that made no points cards recorded no evidence either.
    elif signature.evidence and not settings["languages"] and not settings["data_types"]:
        yield (
            "A points card was fitted first. A short formula, found by a beam search over the leading "
            "features, more than halved its training error and was kept in its place."
        )
    else:
        # The results do not record whether it imitated a teacher or tried every formula.
        yield f"The default search assessed {counted(result.n_evaluated, 'formula')} on the training samples."
    yield (
        f"The final signature is {_LANGUAGES[signature.language]} over {counted(len(signature), 'feature')}, "
        f"each entering as {term(signature)}."
    )


def _statistics(context: Context) -> Iterator[str]:
    evaluation, lead = context.evaluation, context.lead
    if lead.cv.pooled_auc:
        yield (
            "The cross-validated AUC compares only cases and controls of the same fold, and the best model "
            "was chosen on it. Its 95% interval is a score interval, widened because the folds share "
            "training samples. For curves and thresholds, each fold’s log-odds were put on the final "
            "model’s scale."
        )
    elif context.is_trained:
        yield "Cross-validated metrics pool the out-of-fold predictions; the best model was chosen on them."
    for stage in context.stages:
        judged = context.judged(stage)[lead.name]
        if judged.auc_method and not judged.pooled_auc:
            draws = ", with 1,000 stratified draws" if "bootstrap" in judged.auc_method else ""
            place = context.stage_title(stage).lower()
            yield f"The AUC’s 95% interval ({place}) came from a {judged.auc_method}{draws}."
    is_repeated = evaluation.cohort.labelled.subjects < evaluation.cohort.labelled.samples
    allowance = ", on an effective sample size that allows for repeated samples" if is_repeated else ""
    yield f"Proportions have Clopper-Pearson intervals{allowance}."
    tests = {
        "DeLong": "DeLong’s test",
        "DeLong by subject": "DeLong’s test with samples clustered by subject",
        "DeLong within folds": "DeLong’s test within folds (with its variance doubled)",
        "subject bootstrap": "a t test on the subject bootstrap’s standard error",
    }
    if used := list(dict.fromkeys(tests[pair.difference.method] for pair in evaluation.comparisons)):
        yield f"AUCs were compared by {' or by '.join(used)}, without correction for multiplicity."
    yield from _thresholds(context)
    yield from _further(context)


def _thresholds(context: Context) -> Iterator[str]:
    lead = context.lead
    if context.is_validation or not lead.cv.locked:
        return
    others = [str(one.aim) for one in lead.cv.locked if one.aim != lead.target]
    headline = f"to aim at {lead.target}" if lead.target else "by Youden’s index"
    further = f", and further ones to aim at {joined(others)}" if others else ""
    yield f"Headline thresholds were set {headline}{further}."
    holdout = ", and the holdout with those of the development set" if lead.holdout else ""
    yield f"Each fold was judged with thresholds from the other folds{holdout}."
    if context.signature and context.signature.locks:
        yield (
            "A signature’s locked thresholds were percentiles of its training scores, corrected for optimism "
            "by repeating the search on inner folds."
        )
    if context.signature and not lead.target:
        metric = context.evaluation.settings["fit_metric"]
        criterion = "Youden’s index" if metric == "auc" else f"the fit metric ({metric})"
        yield f"Its headline threshold maximised {criterion} on its own training samples."


def _further(context: Context) -> Iterator[str]:
    evaluation, lead = context.evaluation, context.lead
    if evaluation.matched:
        yield (
            f"Matched sets ({evaluation.matched}) stayed on one side of every split, and AUCs compared only "
            "samples of one set."
        )
    if evaluation.adjust:
        yield (
            f"The AUC was also adjusted for {joined(evaluation.adjust)} by the method of Janes and Pepe, "
            "with strata for categories, a linear model of the controls’ scores for numbers, and a jackknife "
            "interval."
        )
    if lead.repeats:
        yield (
            f"The cross-validation was run {len(lead.repeats.aucs)} times on different folds; the "
            "first is reported."
        )
    if lead.permutation:
        yield (
            f"The whole procedure was repeated on {len(lead.permutation.null_aucs)} "
            "permutations of the labels."
        )
    if study := evaluation.leave_out:
        yield (
            f"Each of {len(study.groups)} groups by {study.column} was left out in turn and "
            "predicted from the others. Their AUCs were pooled on the logit scale by DerSimonian and Laird’s "
            "method, with the Hartung-Knapp interval."
        )
    if evaluation.subgroups:
        yield (
            f"Subgroups by {joined(one.column for one in evaluation.subgroups)} were examined "
            "without refitting."
        )


def _rows_used(context: Context) -> Iterator[str]:
    """Only where there is a holdout can an analysis have used some of the labelled samples and not all."""
    evaluation, lead = context.evaluation, context.lead
    if not context.is_trained or not evaluation.cohort.holdout:
        return
    analyses = {
        "the final models and their thresholds": True,
        "the repeats": lead.repeats,
        "the permutations": lead.permutation,
        "the left-out groups": evaluation.leave_out,
        "the choice of feature groups": evaluation.ablation,
        "the tests of single features": evaluation.feature_qc,
    }
    used = joined(name for name, has_run in analyses.items() if has_run)
    yield f"Only the {evaluation.cohort.development.samples:,} development samples were used for {used}."
    if evaluation.subgroups:
        has_holdout = any(table.holdout_groups for table in evaluation.subgroups)
        apart = ", and separately on the holdout" if has_holdout else ""
        yield f"Subgroups were judged on the out-of-fold predictions of those samples{apart}."
    if evaluation.confounders:
        yield "Possible confounders were checked on the development and holdout samples together."


def _results(context: Context) -> Iterator[str]:
    stage, lead, rival = context.stages[0], context.lead, context.rival
    performance = context.judged(stage)[lead.name]
    where = context.where(stage).capitalize()
    yield (
        f"{where}, {context.phrase(lead.name)} had an AUC of "
        f"{with_interval(performance.auc, decimal, '95% CI ')}."
    )
    if context.evaluation.adjust and performance.adjusted_auc:
        yield f"Its adjusted AUC was {with_interval(performance.adjusted_auc, decimal, '95% CI ')}."
    if performance.headline:
        yield f"At its threshold it had {rates(performance.headline).replace(', ', ' and ')}."
    if context.signature and (decision := context.signature.card().decision):
        yield f"The delivered rule reads: {decision}"
    if rival and (found := context.evaluation.difference(lead.name, rival.name, stage)):
        tested = "" if found.p_value is None else f", {p_statement(found.p_value)}"
        yield (
            f"Its AUC minus that of {context.phrase(rival.name)} was "
            f"{with_interval(found.estimate, signed, '95% CI ')}{tested}."
        )
    # Last, so that the figures above are not taken for those of the left-out groups.
    studies = context.evaluation.leave_out
    if studies and (transfer := studies.models.get(lead.name)) and transfer.pooled:
        pooled = with_interval(transfer.pooled.estimate, decimal, "95% CI ")
        yield f"On left-out groups its pooled AUC was {pooled}, with I² {transfer.pooled.i_squared:.0%}."
