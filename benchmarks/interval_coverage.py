"""How often intervals and tests hold for a fixed model, and the permutation test: see docs/evaluation.md."""

import sys

import numpy as np
from scipy.special import expit, ndtr, ndtri

from fewmark.api.evaluate import evaluate
from fewmark.metrics.area import auc_estimate
from fewmark.metrics.bootstrap import JudgedRows
from fewmark.metrics.calibration import calibration
from fewmark.metrics.difference import auc_difference
from fewmark.metrics.estimate import proportion
from fewmark.metrics.operating import choose_threshold

RUNS = 1000


def cohort(n_per_class, repeats, seed):
    subjects = np.repeat(np.arange(2 * n_per_class), repeats)
    return JudgedRows(subjects >= n_per_class, subjects, np.zeros(len(subjects), dtype=bool), seed)


def binormal(samples, auc, random):
    """Scores with this true AUC. Samples of one subject correlate at 0.7."""
    shared = random.normal(size=samples.subjects.max() + 1)[samples.subjects]
    return (
        0.7**0.5 * shared
        + 0.3**0.5 * random.normal(size=len(samples))
        + 2**0.5 * ndtri(auc) * samples.is_case
    )


def holds(estimate, truth):
    return estimate.low is None or estimate.low <= truth <= estimate.high


def report(what, trial, runs=RUNS):
    found = np.mean([trial(seed, np.random.default_rng([seed, 7])) for seed in range(runs)], axis=0)
    print(f"{what}: {np.round(found, 3)} ({runs} runs)", flush=True)


def fixed_scores():
    for n, repeats in ((10, 1), (30, 1), (100, 1), (150, 1), (15, 4), (40, 4)):

        def trial(seed, random, n=n, repeats=repeats):
            samples = cohort(n, repeats, seed)
            aucs = [
                holds(auc_estimate(samples, binormal(samples, auc, random))[0], auc)
                for auc in (0.5, 0.8, 0.95)
            ]
            first, second = binormal(samples, 0.8, random), binormal(samples, 0.8, random)
            hits = first[~samples.is_case] < 1
            share = proportion(hits, samples.subjects[~samples.is_case], if_empty="")
            return [
                *aucs,
                holds(share, ndtr(1)),
                (auc_difference(samples, first, second).p_value or 1) < 0.05,
            ]

        report(f"{n} subjects a class x {repeats}: AUC 0.5, 0.8, 0.95 and specificity held; p < 0.05", trial)

    def calibrated(seed, random):
        risks = expit(random.normal(-0.5, 1.5, 200))
        found = calibration(random.random(200) < risks, risks, np.arange(200))
        return holds(found.slope, 1), holds(found.intercept, 0)

    def locked(seed, random):
        samples = cohort(100, 1, seed)
        return ndtr(choose_threshold(samples.is_case, binormal(samples, 0.8, random), 0.95))

    report("200 samples: calibration slope and intercept held", calibrated)
    report("100 controls: true specificity of a threshold locked at 0.95", locked)


def noise():
    def permuted(seed, random):
        found = evaluate(
            random.normal(size=(40, 5)), np.arange(40) < 20, models="lr", holdout=0, folds=3, permutations=19
        )
        p_value = found.models["lr"].permutation.p_value
        return p_value <= 0.05, p_value <= 0.25, p_value <= 0.5

    report("Noise, 40 x 5, lr: permutation p at most 0.05, 0.25, 0.5", permuted, 300)


if __name__ == "__main__":
    for part in sys.argv[1:] or ["fixed_scores", "noise"]:
        {"fixed_scores": fixed_scores, "noise": noise}[part]()
