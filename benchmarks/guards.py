"""How often each guard on the input misses a planted fault, and how often it fires on sound public cohorts.

    python benchmarks/guards.py [-v]

No model is searched for. A signature is stood in for by the eight features that best tell the classes apart,
or by eight at random where the outcome has no two classes. -v names each miss and false alarm.
"""

import logging
import sys
from collections import defaultdict
from typing import NamedTuple

import numpy as np
import pandas as pd
from common import COHORTS

from fewmark import FewmarkError
from fewmark.cohort.copies import copies_in
from fewmark.cohort.fill import fill_values
from fewmark.cohort.given import as_table
from fewmark.cohort.roles import Roles
from fewmark.cohort.scale import Scale
from fewmark.cohort.splits import Strata
from fewmark.cohort.subjects import find_repeats
from fewmark.metrics.ranktest import rank_test

UNITS = {
    **dict.fromkeys(["cirrhosis_msp", "crc_5studies"], "fractions"),
    **dict.fromkeys(["obesity_lechatelier", "t2d_qin"], "percentages"),
    **dict.fromkeys(["ibs_mars_repeated", "age_hitchip", "crc_baxter_3class", "ibd_morgan_3class"], "counts"),
    **dict.fromkeys(["lgg_mirna", "nugent_ravel", "tumour_kostic_paired"], "counts"),
}
N_SINGLE = 15
tallies = defaultdict(lambda: {"misses": [], "false alarms": []})


class Public(NamedTuple):
    name: str
    X: pd.DataFrame
    samples: pd.DataFrame

    @property
    def is_abundance(self):
        return self.name in UNITS

    @property
    def is_case(self):
        label = self.samples.get("label")
        return None if label is None or label.nunique() != 2 else (label == label.max()).to_numpy()

    def record(self, guard, kind, outcomes, what=""):
        outcomes = np.atleast_1d(outcomes).tolist()
        tallies[guard][kind] += outcomes
        if any(outcomes) and "-v" in sys.argv:
            print(f"{guard}, {kind}: {self.name} {what} {sum(outcomes)} of {len(outcomes)}")


def cohorts():
    for path in sorted(COHORTS.parent.glob("*cohorts/*/X.tsv.gz")):
        X = pd.read_csv(path, sep="\t", index_col=0).astype(float).rename(index=str)
        samples = pd.read_csv(path.with_name("samples.tsv"), sep="\t", index_col=0).rename(index=str)
        yield Public(path.parent.name, X.sort_index(), samples.loc[X.index].sort_index())


def learn(X):
    return Scale.learn(as_table(X), "auto")


def units_and_strays(cohort, rng):
    X, n = cohort.X, len(cohort.X)
    for rows in (X, X.sample(frac=0.8, random_state=0), X.sample(40, random_state=0)):
        scale = learn(rows)
        cohort.record("Unit of the values", "false alarms", scale.unit != UNITS.get(cohort.name, "other"))
        cohort.record("Column set aside", "false alarms", X.columns.isin(scale.not_features))
    if UNITS.get(cohort.name) == "counts":
        deep = X.loc[:, (X > 0).mean() > 0.5].mul(rng.lognormal(0, 0.3, n), axis=0)
        for what, table in (
            ("no zeros", (deep + 1).round()),
            ("estimated", X * rng.uniform(0.8, 1, X.shape[1]).round(1)),
        ):
            if table.shape[1] >= 30:
                cohort.record("Unit of the values", "misses", not learn(table).is_abundance, what)
    planted = {"row number": rng.permutation(n) + 1}
    if cohort.is_abundance:
        planted |= {"age": rng.integers(30, 80, n), "measurement": rng.lognormal(3, 1, n)}
        planted["sum"] = X.sum(axis=1)
    for what, values in planted.items():
        missed = "v1" not in learn(X.assign(v1=values)).not_features
        cohort.record("Column set aside", "misses", missed, what)


def subjects_and_copies(cohort, rng):
    X, samples = cohort.X, cohort.samples.drop(columns="label", errors="ignore")
    table = as_table(X)

    def found(annotations):
        # Ids are hidden, as some name their subject.
        annotations = annotations.set_axis([f"s{row}" for row in range(len(X))])
        return find_repeats(annotations, Roles(label=None, described=tuple(annotations)), [table])

    subjects = samples.get("subject_id", X.index.to_series())
    if subjects.duplicated().any():
        repeats = found(samples.rename(columns={"subject_id": "v1"}))
        cohort.record("Subject under another name", "misses", not repeats or repeats.column != "v1")
    else:
        for name in samples:
            is_taken = found(samples[[name]].set_axis(["v1"], axis=1)) is not None
            cohort.record("Subject under another name", "false alarms", is_taken, name)
    for size in (2, 4):
        groups = pd.DataFrame({"v1": rng.permutation(len(X)) // size})
        cohort.record("Subject under another name", "false alarms", found(groups) is not None, "random")

    joined = [row for rows in copies_in(table, subjects.to_numpy(dtype=object)) for row in rows]
    cohort.record("Near copies", "false alarms", np.isin(np.arange(len(X)), joined))
    some = X.iloc[:20]
    unit = 10 ** np.floor(np.log10(some.abs().where(some != 0).median().fillna(1)) - 1)
    for what, twins in (("rounded", (some / unit).round() * unit), ("rescaled", some * 1.5)):
        sets = copies_in(as_table(pd.concat([X, twins], ignore_index=True)))
        missed = [not any({row, len(X) + row} <= set(rows) for rows in sets) for row in range(20)]
        cohort.record("Near copies", "misses", missed, what)


def gaps(cohort, rng):
    X = cohort.X.iloc[:, :2000]
    at_random = X.mask(rng.random(X.shape) < 0.1)
    if X.isna().mean(axis=None) < 0.01:  # else its own blanks may rightly decide
        cohort.record("Blanks of a whole table", "false alarms", learn(at_random).missing != "auto")
    if cohort.is_abundance:
        cohort.record(
            "Blanks of a whole table", "misses", learn(cohort.X.where(cohort.X > 0)).missing != "absent"
        )
        return
    censored = X.where(np.nanpercentile(X, 20) < X)
    cohort.record("Blanks of a whole table", "misses", learn(censored).missing != "low")
    if cohort.is_case is None:
        return
    strata = Strata(cohort.is_case.astype(int), ("control", "case"))

    def is_low(table):
        return fill_values(table.to_numpy(), strata) != fill_values(table.to_numpy())

    cohort.record("Blanks of one marker", "false alarms", is_low(at_random))
    markers = X.loc[:, np.abs(rank_test(X.to_numpy(), cohort.is_case)[0] - 0.5) >= 0.25]
    cohort.record("Blanks of one marker", "misses", ~is_low(markers.where(markers > markers.quantile(0.4))))


def fitted(X, is_case, rng):
    """A scale as a signature of eight features would hold it."""
    scale = learn(X)
    markers = scale.markers(as_table(X))
    strength = rng.random(markers.shape[1]) * ((markers.values != 0).mean(axis=0) > 0.1)
    if is_case is not None:
        strength = np.nan_to_num(np.abs(rank_test(markers.values, is_case)[0] - 0.5))
    best = markers.take_columns(np.argsort(-strength)[:8])
    return scale.with_profiles(scale.profiles_of(best.features, best.values, fill_values(best.values)))


def scored(scale, X):
    try:
        return scale.read(X, list(scale.profiles))
    except FewmarkError:
        return None


def is_called(scale, X):
    table = scored(scale, X)
    return table is not None and bool((scale.doubts(table) == "").any())


def splits(cohort, rng):
    """Which rows are new: a random third, and each study or site in turn."""
    yield rng.random(len(cohort.X)) < 1 / 3
    for column in {"study", "site"} & set(cohort.samples):
        for level in cohort.samples[column].unique():
            yield (cohort.samples[column] == level).to_numpy()


def new_samples(cohort, is_new, rng):
    is_case = cohort.is_case
    scale = fitted(cohort.X[~is_new], None if is_case is None else is_case[~is_new], rng)
    new, first = cohort.X[is_new], next(iter(scale.profiles))
    batches = [new]
    for column in {"label", "cancer_type"} & set(cohort.samples):
        batches += [rows for _, rows in new.groupby(cohort.samples[column][is_new])]
    singles = [new.iloc[[row]] for row in rng.permutation(len(new))[:N_SINGLE]]
    changes = (
        {"logged": lambda X: np.log2(X + 1)} if new.min(axis=None) >= 0 and new.max(axis=None) > 50 else {}
    )
    if not cohort.is_abundance:
        changes |= {"x 10": lambda X: X * 10, "/ 10": lambda X: X / 10, "x 1000": lambda X: X * 1000}
        if new.abs().max(axis=None) < 30:
            changes["unlogged"] = lambda X: 2**X
    for guard, tables, n_changed in (
        ("Another scale, a batch", batches, 1),
        ("Another scale, one sample", singles, 4),
    ):
        cohort.record(guard, "false alarms", [scored(scale, table) is None for table in tables])
        for what, change in changes.items():
            missed = [is_called(scale, change(table)) for table in tables[:n_changed]]
            cohort.record(guard, "misses", missed, what)
    if cohort.is_abundance:
        # A profiler lists only what it found.
        refused = [scored(scale, table.loc[:, table.any()]) is None for table in (*batches, *singles)]
        cohort.record("A feature is lacking", "false alarms", refused)
        for table in (new, singles[0]):
            renamed = table.rename(columns={first: f"{first}.2"})
            cohort.record("A feature is lacking", "misses", scored(scale, renamed) is not None)
        return
    read = scale.read(new, list(scale.profiles), "none")
    cohort.record("A value far out of range", "false alarms", scale.doubts(read) != "")
    for name, profile in scale.profiles.items():
        for what, value in (("-999", -999), ("x 1000", 1000 * profile.high)):
            cohort.record(
                "A value far out of range", "misses", ~profile.is_far(np.array([value])), f"{name} {what}"
            )


def rate(outcomes):
    return f"{sum(outcomes):,} of {len(outcomes):,} ({np.mean(outcomes):.1%})"


def main():
    logging.getLogger("fewmark").setLevel(logging.ERROR)
    for cohort in cohorts():
        rng = np.random.default_rng(0)
        subjects_and_copies(cohort, rng)
        units_and_strays(cohort, rng)
        gaps(cohort, rng)
        for is_new in splits(cohort, rng):
            new_samples(cohort, is_new, rng)
    print("| Guard | Misses | False alarms |\n|---|--:|--:|")
    for guard, tally in tallies.items():
        print(f"| {guard} | {rate(tally['misses'])} | {rate(tally['false alarms'])} |")


if __name__ == "__main__":
    main()
