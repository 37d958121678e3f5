"""How often the 95% threshold interval holds the true Youden threshold, for two normal classes."""

import numpy as np

from fewmark import SignatureClassifier

SHARES = (1.0, 0.8, 0.632, 0.5, 0.25)
RUNS, SEPARATION = 500, 1.5


def coverage(n_samples, share):
    rng, y = np.random.default_rng(0), np.arange(n_samples) % 2
    model = SignatureClassifier(
        languages=["bin"],
        data_types=["raw"],
        calibration_folds=0,
        threshold_ci_n_bootstrap=1000,
        threshold_ci_frac_bootstrap=share,
    )
    found = [model.fit(rng.normal(SEPARATION * y)[:, None], y).signature_ for _ in range(RUNS)]
    covered = np.mean([one.interval[0] <= SEPARATION / 2 <= one.interval[1] for one in found])
    return f"{covered:.2f} ({np.mean([one.training.rejection_rate for one in found]):.0%} undecided)"


if __name__ == "__main__":
    print("| Samples | Bootstrap | Subsampling 0.8 | 0.632 | 0.5 | 0.25 |\n|--:|---|---|---|---|---|")
    for n_samples in (60, 200, 1000):
        print(f"| {n_samples} | {' | '.join(coverage(n_samples, share) for share in SHARES)} |")
