"""The Python cases of speed.py. A case prepares its input and returns the work to time."""

import json
import sys
from functools import partial

import numpy as np
import pandas as pd
from common import COHORTS, cohort, named, simulated_counts, timed, yardstick
from speed import SIZES

import fewmark
from fewmark import SignatureClassifier, evaluate, read_table
from fewmark.metrics.univariate import feature_statistics
from fewmark.models.catalogue import MODELS
from fewmark.models.selection import select_features
from fewmark.report import render_report
from fewmark.search import Beam, Genetic
from fewmark.settings.report import ReportSettings


def prepare():
    import anndata
    import biom
    import h5py

    for size, shape in SIZES.items():
        values, labels = simulated_counts(*shape)
        X = named(values).astype(int)
        X.to_csv(f"{size}.tsv", sep="\t")
        X.to_csv(f"{size}.csv.gz", compression={"method": "gzip", "compresslevel": 1})
        X.to_parquet(f"{size}.parquet")
        X.iloc[: shape[0] // 2, : shape[1] // 10].to_excel(f"{size}.xlsx")
        anndata.AnnData(values, X[[]], X.T[[]]).write_h5ad(f"{size}.h5ad")
        with h5py.File(f"{size}.biom", "w") as file:
            biom.Table(values.T.toarray(), X.columns, X.index).to_hdf5(file, "benchmark")
        samples = pd.DataFrame({"label": labels, "score": X.iloc[:, :30].sum(axis=1)})
        samples.to_csv(f"{size}-samples.tsv", sep="\t")
        other_outcomes(size).set_axis(X.index).to_csv(f"{size}-others.tsv", sep="\t")
    evaluate(*simulated_counts(60, 60))  # compiles
    return yardstick(), list(FEATURES), [*TARGETS, *(PEER_RATES if COHORTS.is_dir() else ())]


def data(size):
    values, labels = simulated_counts(*SIZES[size])
    return named(values), labels


def other_outcomes(size):
    """Noisy functions of the label, and a site that has nothing to do with it."""
    rng, labels = np.random.default_rng(1), np.arange(SIZES[size][0]) % 2
    times = rng.exponential(np.exp(-labels))
    return pd.DataFrame(
        {
            "kind": np.array(list("abcd"))[2 * labels + rng.integers(2, size=len(labels))],
            "level": labels + rng.normal(0, 0.5, len(labels)),
            "time": times.clip(max=1),
            "event": (times < 1).astype(int),
            "site": rng.choice(list("xyz"), len(labels)),
        }
    )


def fitting_other(size, estimator, columns):
    return partial(estimator().fit, data(size)[0].to_numpy(), other_outcomes(size)[columns])


def validating(size):
    X, y = data(size)
    return partial(fewmark.validate, fitting(size)().signature_, X.assign(label=y))


def fitting(size, **settings):
    return partial(SignatureClassifier(**settings).fit, *data(size))


def evaluating(size, **options):
    return partial(evaluate, *data(size), **options)


def selecting(size, method):
    X, y = data(size)
    return partial(select_features, X.to_numpy(), y, method=method, n_keep=50, seed=0)


def scoring(size, **options):
    X, y = data(size)
    scores = X.iloc[:, :3].add(X.iloc[:, :30].sum(axis=1), axis=0).rank(pct=True)
    return partial(fewmark.evaluate_scores, scores, y, **options)


def explaining(size, model):
    X, y = data(size)
    fitted = evaluate(X, y, models=[model], folds=2, normalize="none").fitted[model]
    values = X[fitted.features].to_numpy()
    return partial(MODELS[model].explain, fitted.estimator, values[:500], values, 0)


def reporting(size):
    evaluation = evaluating(size, models=["signature", "lr"], explain=True, feature_qc=True)()
    return partial(render_report, evaluation, ReportSettings())


def predicting(size):
    return partial(fitting(size)().predict_proba, data(size)[0])


FEATURES = {
    **{
        f"read {kind}": lambda size, kind=kind: partial(read_table, f"{size}.{kind}")
        for kind in ("tsv", "csv.gz", "parquet", "h5ad", "biom", "xlsx")
    },
    "fit": fitting,
    **{
        f"fit {search}": partial(fitting, search=search, max_features=8, calibration_folds=0)
        for search in ("genetic", "beam", "anneal")
    },
    "fit with interval": partial(fitting, threshold_ci_n_bootstrap=1000),
    "fit for 95% specificity": partial(fitting, specificity=0.95),
    "fit adjusted": lambda size: partial(fitting(size), adjust=other_outcomes(size)["site"].to_numpy()),
    "fit classes": partial(fitting_other, estimator=SignatureClassifier, columns="kind"),
    "fit number": partial(fitting_other, estimator=fewmark.SignatureRegressor, columns="level"),
    "fit survival": partial(fitting_other, estimator=fewmark.SignatureSurvival, columns=["time", "event"]),
    "predict": predicting,
    "validate": validating,
    "metrics": scoring,
    "metrics by subject": lambda size: scoring(size, groups=np.arange(SIZES[size][0]) // 4),
    "metrics in subgroups": lambda size: scoring(size, subgroups=(np.arange(SIZES[size][0]) % 7).astype(str)),
    "feature QC": lambda size: partial(feature_statistics, data(size)[0].to_numpy(), data(size)[1]),
    **{
        f"select {m}": partial(selecting, method=m)
        for m in ("mrmr", "mutual_info", "hybrid_union", "boruta_shap")
    },
    **{
        f"evaluate {m}": partial(evaluating, models=[m])
        for m in ("signature", "lr", "ridge", "lasso", "rf", "xgb")
    },
    "ablation": partial(evaluating, models=["lr"], run_ablation=True),
    **{f"explain {model}": partial(explaining, model=model) for model in ("lr", "rf", "xgb")},
    "report": reporting,
}


def fit_of(n_samples, n_features, density=0.3, dense=True):
    values, labels = simulated_counts(n_samples, n_features, density)
    return partial(SignatureClassifier().fit, values.toarray() if dense else values, labels)


def write_wide_files():
    X = named(simulated_counts(2000, 20_000)[0])
    X = X.div(X.sum(axis=1), axis=0).round(8)
    X.to_csv("columns.tsv", sep="\t")
    X.T.to_csv("rows.tsv", sep="\t")


def importance():
    X, y = data("small")
    model = SignatureClassifier(search="genetic", family_size=57, min_features=20, calibration_folds=0).fit(
        X, y
    )
    assert len(model.family_) == 57
    return partial(model.permutation_importance, X, y, n_permutations=100)


def normal(n_samples):
    return np.random.default_rng(0).normal(size=(n_samples, 5000)), np.arange(n_samples) % 2


TARGETS = {
    **{f"fit {n:,} x {p:,}": partial(fit_of, n, p) for n, p in ((400, 2000), (4000, 2000), (400, 20_000))},
    "fit 5,000 x 50,000 sparse": partial(fit_of, 5000, 50_000, 0.1, dense=False),
    "importance of 57 models": importance,
    "mRMR 50 of 5,000": lambda: partial(select_features, *normal(160), method="mrmr", n_keep=50, seed=0),
    "QC of 5,000": lambda: partial(feature_statistics, *normal(400)),
}

# Settings, and the models that gpredomics 1.0.1 scores in a yardstick on two threads.
PEER_RATES = {
    "genetic rate": (
        {"search": Genetic(population_size=5000, generations=100, patience=None), "max_features": 200},
        2400,
    ),
    "beam rate": ({"search": Beam()}, 25_000),
    **{
        f"interval rate, {size:,} x {generations}": (
            {
                "search": Genetic(population_size=size, generations=generations, patience=None),
                "max_features": 200,
                "threshold_ci_n_bootstrap": 1000,
            },
            145,
        )
        for size, generations in ((500, 5), (1000, 30), (5000, 20))
    },
}


def search_rate(case, yardstick):
    settings, peer = PEER_RATES[case]
    X, samples = cohort("cirrhosis_msp")
    rows = samples["split"] == "train"
    work = partial(SignatureClassifier(calibration_folds=0, **settings).fit, X[rows], samples["label"][rows])
    work()
    seconds, model = timed(work, 5)
    rate = model.n_evaluated_ / seconds * yardstick
    return seconds, (
        f"{model.n_evaluated_:,} models of {model.mean_size_evaluated_:.0f} features on average; "
        f"{rate:,.0f} a yardstick, "
        f"{rate / peer:.0f} times gpredomics; training AUC {model.signature_.training.auc:.4f}"
    )


def run(case, argument=None):
    if case == "prepare":
        return prepare()
    if case == "wide files":
        return write_wide_files()
    if case in PEER_RATES:
        return search_rate(case, float(argument))
    work = TARGETS[case]() if case in TARGETS else FEATURES[case](argument)
    seconds = timed(work)[0]
    # The first call pays for imports, which hardly count in a long one.
    return timed(work, 3)[0] if seconds < 5 else seconds, ""


if __name__ == "__main__":
    print(json.dumps(run(*sys.argv[1:])))
