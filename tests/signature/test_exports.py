"""The exports, run for real, give what `predict` gives. Each program is started once for all cases."""

import csv
import json
import os
import re
import runpy
import shutil
import subprocess
import sys
from dataclasses import dataclass, field, replace
from itertools import product
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

from fewmark import (
    FewmarkError,
    Signature,
    SignatureClassifier,
    SignatureRegressor,
    SignatureSurvival,
    export,
    predict,
)
from fewmark.cohort.given import as_table
from fewmark.cohort.scale import Scale
from fewmark.settings.targets import Target
from fewmark.signature.calibration import Calibration, ScoreScale
from fewmark.signature.exports.sheets import put_text
from fewmark.signature.links import ClassLink, HazardLink, ValueLink
from fewmark.signature.rule import Lock
from fewmark.signature.transforms import LEARNED, Cut, Points, learn_transforms

STORED = Path(__file__).parents[1] / "stored"
KINDS = ("python", "r", "xlsx")
TEXT_COLUMNS = ("sample", "call", "group", "flag")
WEIGHTS = {"bin": (1, 1, 1), "ter": (1, -1, 1), "ratio": (1, -1, -1), "pow2": (4, -16, 1)}
AWKWARD = [
    *("=1+1", 'say "a"', "it's", "back\\slash", "`tick`", '"""', "two\nlines", "β-ü 😀", "bell\x07"),
    *("*", "IL-6", "il-6", "_x0041_", "#N/A", "123", "');quit(status=3);('", "Otu1 :: Blautia"),
]


@dataclass
class Case:
    signature: Signature
    table: pd.DataFrame
    total: pd.Series | None = None  # what a workbook's user adds up
    unscored: dict[str, str] = field(default_factory=dict)  # rows that `predict` refuses, and their flags
    refusal: str | None = None  # of the whole table
    kinds: tuple[str, ...] = KINDS


def made(table, features, language="ter", data_type="raw", missing="auto"):
    """A signature of these features, without a search. Its undecided zone holds some samples."""
    training = as_table(table)
    scale = Scale.learn(training, "auto", missing=missing).with_all_profiles(training)
    scale = scale.with_profiles({name: scale.profiles[name] for name in features})
    values = scale.filled(scale.read(table, features)).T
    if data_type == "points":
        edges = [sorted({float(f"{edge:.2g}") for edge in np.quantile(one, [0.3, 0.7])}) for one in values]
        transforms = [Points(tuple(one), (2, 7)[: len(one)]) for one in edges]
    else:
        transforms = learn_transforms(data_type, values, np.resize([1.0, -1.0], len(table)), 1e-5)
    signature = Signature(
        dict(zip(features, np.resize(WEIGHTS[language], len(features)).tolist(), strict=True)),
        language=language,
        data_type=data_type,
        transforms=dict(zip(features, transforms, strict=True)) if data_type in LEARNED else {},
        scale=scale,
    )
    scores = signature.score(table)
    low, middle, high = (np.quantile(scores, [0.4, 0.5, 0.6]) + np.array([-1e-7, 0, 1e-7])).tolist()
    calibration = Calibration(ScoreScale.of(scores), 0.2, 1.3, validated=True)
    return replace(signature, threshold=middle, interval=(low, high), calibration=calibration)


def framed(values, names=None):
    names = names or [f"f{number}" for number in range(values.shape[1])]
    return pd.DataFrame(values, [f"s{number}" for number in range(len(values))], names)


def counts_table(names=None):
    rng = np.random.default_rng(0)
    values = np.round(rng.lognormal(5, 1.2, (20, 30)) * rng.uniform(1, 9, (20, 1)))
    values[:, 1:] *= rng.random((20, 29)) > 0.2
    values[1:, 3] = 0  # a rare feature
    return framed(values, names)


def levels_table():
    return framed(np.random.default_rng(1).lognormal(3, 0.4, (20, 6)).round(2))


def with_cells(table, cells):
    table = table.astype(object)
    for (row, column), cell in cells.items():
        table.loc[row, column] = cell
    return table


def formula_cases():
    counts = counts_table()
    totals = counts.sum(axis=1)
    tables = [counts, 100 * counts.div(totals, axis=0), counts.div(totals, axis=0), levels_table()]
    niches = [*product(WEIGHTS, ("raw", "prev", "log", "zscore", "rank", "cut")), ("ter", "points")]
    cases = {}
    for number, (language, data_type) in enumerate(niches):
        table = tables[(number + number // 12) % 4]
        signature = made(table, ["f2", "f0", "f1"], language, data_type)
        cases[f"{language}-{data_type}"] = Case(signature, table, table.sum(axis=1))
    return cases


def level_cases():
    levels = levels_table()
    panel = ["f0", "f1", "f2"]
    cells = [np.nan, "NA", "<LOD", "n.d.", "< 12,5", "≤30", "Below the limit of detection", -999, 9999, 1e6]
    messy = with_cells(levels, {(f"s{row}", "f1"): cell for row, cell in enumerate(cells)})
    messy.loc["s15"] = np.nan
    cases = {
        f"blanks-{missing}": Case(made(levels, panel, missing=missing), messy)
        for missing in ("auto", "low", "absent")
    }
    signed = levels - 22
    low = with_cells(signed, {("s0", "f0"): "<LOD", ("s1", "f0"): "<-3", ("s2", "f0"): -999})
    cases["signed"] = Case(made(signed, panel, "pow2", "zscore"), low)
    coded = levels.copy()
    coded.iloc[:3, 0] = -999
    cases["codes-in-training"] = Case(made(coded, panel), coded)
    words = {("s0", "f0"): "failed", ("s1", "f1"): "<1,234", ("s2", "f2"): "inf", ("s3", "f0"): "1_0"}
    unscored = {row: "not a number" for row, _ in words}
    plain = made(levels, panel)
    cases["text"] = Case(plain, with_cells(levels, words), unscored=unscored)
    cases["lacking"] = Case(plain, levels.drop(columns="f1"), refusal="lacks")
    cases["twice"] = Case(plain, levels.rename(columns={"f5": "f1"}), refusal="f1", kinds=("r", "xlsx"))
    gappy = with_cells(levels, {("s0", "f0"): np.nan})
    cases["by-hand"] = Case(
        Signature({"f0": 1}, threshold=20), gappy, unscored={"s0": "the signature has no"}
    )
    cases["no-threshold"] = Case(Signature({"f0": 1, "f1": -1}), levels)
    # These differ only in digits that a spreadsheet does not compare.
    profiles = {"f0": replace(plain.scale.profiles["f0"], fill=17.310000000000002)}
    scale = plain.scale.with_profiles(profiles)
    cut = Signature({"f0": 1}, data_type="cut", transforms={"f0": Cut(17.31)}, threshold=1, scale=scale)
    cases["fill-by-a-cut"] = Case(cut, gappy)
    beyond = float(np.nextafter(levels["f0"].max(), np.inf))
    cases["locked-at-100"] = Case(
        Signature({"f0": 1}, threshold=beyond, target=Target("specificity", 1)), levels
    )
    return cases


def abundance_cases():
    counts = counts_table()
    totals = counts.sum(axis=1)
    panel = ["f0", "f1", "f3"]
    signature = made(counts, panel, "pow2", "log")
    messy = with_cells(counts, {("s1", "f0"): np.nan, ("s2", "f1"): "n.d.", ("s3", "f9"): np.nan})
    messy.loc["s4"] = 0
    messy.loc["s5", "f1"] = -4
    total = messy.apply(pd.to_numeric, errors="coerce").sum(axis=1)
    messy = messy.iloc[:, ::-1].assign(new=1e5, note="text")
    unwritten = counts.replace(0, np.nan)
    cases = {
        "counts": Case(signature, messy, total, unscored={"s5": "an abundance is negative"}),
        "rare-lacking": Case(signature, counts.drop(columns="f3")[1:], kinds=("python", "r")),
        "respelled": Case(signature, counts.rename(columns={"f3": "s__f3"}), totals, refusal="lacks"),
        "cut-down": Case(signature, counts.iloc[:, :9], refusal="fewmark_total"),
        "no-zeros": Case(signature, unwritten[1:], kinds=("python", "r")),
        "unclear-blank": Case(
            signature, unwritten[1:3], totals, dict.fromkeys(["s1", "s2"], "a blank may"), kinds=("xlsx",)
        ),
        "blanks-absent": Case(made(unwritten, panel), unwritten, totals),
    }
    short = counts[panel].assign(fewmark_total=counts[panel].sum(axis=1))
    cases["short-total"] = Case(signature, short, unscored=dict.fromkeys(short.index, "fewmark_total should"))
    percent = 100 * counts.div(totals, axis=0)
    edges = (0.0007, 0.00123, 0.029)
    card = replace(made(percent, ["f3"], data_type="points"), transforms={"f3": Points(edges, (1, 2, 3))})
    percent["f3"] = np.resize([0.07, 0.123, 2.9, 0.0701], 20)
    percent["f0"] = 0.0
    percent.loc["s18"] /= percent.loc["s18"].sum()
    percent.loc["s19", "f3"] = 250
    unscored = {"s18": "the values add up to about 1", "s19": "the values add up to more than 100"}
    percent.iloc[:18, 4:] *= 0.9
    cases["on-a-cut"] = Case(card, percent, percent.sum(axis=1), unscored)
    fractions = counts.div(totals, axis=0)
    over = with_cells(fractions, {("s0", "f0"): 1.5})
    cases["over-1"] = Case(made(fractions, panel), over, unscored={"s0": "the values add up to more than 1"})
    return cases


def other_cases():
    counts = counts_table([*AWKWARD, *(f"é{number}" for number in range(30 - len(AWKWARD)))])
    signature = replace(made(counts, AWKWARD), class_names=('=A1\n"""', "x\rstop('ü')"))
    cases = {"awkward": Case(signature, counts.rename(columns={AWKWARD[-1]: "Otu1"}), counts.sum(axis=1))}
    for path in sorted(STORED.rglob("signature.json")):
        table = pd.read_csv(path.with_name("new.tsv"), sep="\t", index_col=0)
        total = table.iloc[:, :12].sum(axis=1, numeric_only=True)  # any further column is new
        cases[f"stored-{path.parent.name}"] = Case(Signature.load(path), table, total)
    return cases


def clinical_cases():
    rng = np.random.default_rng(3)
    y = np.arange(300) % 2
    counts = framed(np.round(rng.lognormal(5, 0.8, (300, 30)) * rng.uniform(1, 9, (300, 1))))
    counts["f0"] *= 1 + 2 * y
    smoker = np.where(rng.random(300) < 0.1 + 0.5 * y, "Daily", rng.choice(["never", "=former"], 300))
    table = counts.assign(fit=rng.lognormal(3 + y, 1).round(), smoker=smoker)
    new = with_cells(table[:20], {("s0", "fit"): np.nan, ("s1", "smoker"): np.nan, ("s2", "fit"): "<10"})
    new = with_cells(new, {("s3", "fit"): 1e9, ("s4", "smoker"): "pipe", ("s5", "smoker"): "NEVER"})
    cases = {}
    for name, forbidden in (("clinical", []), ("only-clinical", counts.columns)):
        annotations = pd.DataFrame({"forbid": table.columns.isin(forbidden)}, table.columns)[:30]
        model = SignatureClassifier(feature_annotations=annotations).fit(table, y, clinical=["fit", "smoker"])
        signature = replace(model.signature_, calibration=model.signature_.calibration.at_prevalence(0.02))
        assert {"fit", "smoker=daily"} <= signature.coefficients.keys()
        assert ("f0" in signature.coefficients) == (name == "clinical")
        cases[name] = Case(signature, new, counts[:20].sum(axis=1), unscored={"s4": "not a "})
    return cases


def link_cases():
    """Cards whose scores fall on, between and beyond their tables' scores and cuts."""
    levels = levels_table()
    card = replace(made(levels, ["f0", "f1", "f2"], data_type="points"), calibration=None)
    card = replace(card, threshold=None, interval=None)
    messy = with_cells(levels, {("s0", "f1"): np.nan, ("s1", "f1"): 1e6, ("s2", "f0"): "failed"})
    messy.loc["s3"] = np.nan
    scores = np.unique(card.score(levels[4:])).astype(int).tolist()
    knots = (scores[1], scores[3], scores[-2])
    table = ValueLink(scores=knots, values=(-1.5, 0.1, 7.0), lows=(-3, -2, 4), highs=(0, 2.5, 9), level=0.9)
    hazard = HazardLink(
        center=-0.3, slope=0.21, horizons=(0.5, 365), hazards=(0.0, 0.4), cuts=knots[:2], validated=True
    )
    links = {
        "number": table,
        "number-flat": ValueLink(scores=(2,), values=(3.5,)),
        "survival": hazard,
        "survival-steep": replace(hazard, slope=200.0, horizons=(2, 2), hazards=(0.1, 0.1), cuts=()),
    }
    signatures = {name: replace(card, link=link) for name, link in links.items()}
    signatures["classes"] = with_classes(card, ("=1+1", "01", "TRUE"), 0.4)
    signatures["classes-awkward"] = with_classes(card, ("NA", *AWKWARD), 90.0)
    tied = signatures["classes"].score(levels[4:])
    assert ((tied == tied.max(axis=1, keepdims=True)).sum(axis=1) > 1).any()
    return {name: Case(one, messy, unscored={"s2": "not a number"}) for name, one in signatures.items()}


def with_classes(card, names, slope):
    points = np.random.default_rng(2).integers(-3, 4, (len(card) + 1, len(names)))
    points[:, 2] = points[:, 0] + [1, 0, 0, -2]  # the two are level in the first feature's middle range
    *by_feature, starts = map(tuple, points.tolist())
    return replace(
        card,
        link=ClassLink(classes=names, slope=slope, validated=True),
        class_points=dict(zip(card.coefficients, by_feature, strict=True)),
        class_starts=starts,
    )


def fitted_cases():
    """Of counts and a clinical variable."""
    rng = np.random.default_rng(4)
    counts = framed(np.round(rng.lognormal(5, 0.8, (200, 30)) * rng.uniform(1, 9, (200, 1))))
    table = counts.assign(age=rng.normal(60, 10, 200).round())
    risk = np.log(counts["f0"] / counts.sum(axis=1)) + table["age"] / 10 + rng.normal(0, 0.3, 200)
    times = pd.DataFrame({"time": 100 * np.exp(-risk), "event": rng.random(200) < 0.8})
    outcomes = {
        "fitted-number": (SignatureRegressor, risk),
        "fitted-survival": (SignatureSurvival, times),
        "fitted-classes": (SignatureClassifier, pd.qcut(risk, 3, labels=False)),
    }
    cases = {}
    for name, (estimator, y) in outcomes.items():
        model = estimator(max_features=3, calibration_folds=0, n_jobs=1).fit(table, y, clinical=["age"])
        assert {"f0", "age"} <= model.signature_.coefficients.keys()
        cases[name] = Case(model.signature_, table[:20], counts[:20].sum(axis=1))
    return cases


CASES = formula_cases() | level_cases() | abundance_cases() | other_cases() | link_cases()

# Each script scores NAME.csv with the export NAME, and writes NAME.out or the refusal.
PYTHON_RUNNER = """
import csv, json, pathlib, runpy
for path in pathlib.Path().glob("*.py"):
    export = runpy.run_path(str(path))
    assert export["check_signature"](), path
    try:
        with open(path.with_suffix(".csv"), encoding="utf-8", newline="") as file:
            results = export["score_signature"](csv.DictReader(file))
    except ValueError as error:
        results = str(error)
    path.with_suffix(".out").write_text(json.dumps(results))
"""
R_RUNNER = """
# Under a C locale write.csv would respell what is not ASCII.
write_results <- function(results, path) {
  quoted <- function(cells) paste0('"', gsub('"', '""', ifelse(is.na(cells), "", cells)), '"')
  rows <- do.call(paste, c(unname(lapply(results, quoted)), sep = ","))
  writeLines(c(paste(quoted(names(results)), collapse = ","), rows), path, useBytes = TRUE)
}
for (path in Sys.glob("*.R")) {
  source(path)
  stopifnot(check_signature())
  data <- read.csv(sub("R$", "csv", path), check.names = FALSE, stringsAsFactors = TRUE)
  stopifnot(nrow(score_signature(data[0, ])) == 0)
  tryCatch(write_results(suppressWarnings(score_signature(data)), sub("R$", "out", path)),
           error = function(error) writeLines(conditionMessage(error), sub("R$", "error", path)))
}
"""


def need(program):
    if not shutil.which(program):
        pytest.skip(f"{program} is not installed")


def run(folder, *command, **environment):
    ended = subprocess.run(command, cwd=folder, env=os.environ | environment, capture_output=True, text=True)
    assert ended.returncode == 0, ended.stderr
    return ended.stdout


def read_results(path):
    table = pd.read_csv(path, dtype=str, keep_default_na=False, encoding_errors="replace")
    numbers = [name for name in table if name.startswith(("score", "probability", "value", "risk_by_"))]
    numbers += table.columns.intersection(["low", "high"]).tolist()
    return table.assign(**{name: table[name].map(as_number) for name in numbers})


def as_number(text):
    return float(text.removesuffix("%") or "nan") / (100 if "%" in text else 1)


def run_scripts(cases, folder, ending):
    for name, case in cases.items():
        export(case.signature, out=folder / f"{name}{ending}")
        case.table.to_csv(folder / f"{name}.csv", index_label="sample_id", quoting=csv.QUOTE_NONNUMERIC)


def run_python(cases, folder):
    run_scripts(cases, folder, ".py")
    run(folder, sys.executable, "-I", "-S", "-c", PYTHON_RUNNER)
    found = {name: json.loads((folder / f"{name}.out").read_text()) for name in cases}
    return {name: one if isinstance(one, str) else pd.DataFrame(one) for name, one in found.items()}


def run_r(cases, folder):
    need("Rscript")
    run_scripts(cases, folder, ".R")
    (folder / "runner").write_text(R_RUNNER)
    run(folder, "Rscript", "--vanilla", "runner", LC_ALL="C")
    errors = {path.stem: path.read_text(errors="replace") for path in folder.glob("*.error")}
    return {name: errors.get(name) or read_results(folder / f"{name}.out") for name in cases}


def paste(case, path):
    """As a user would, over the Data sheet. Of a large table only the first columns and the signature's."""
    table = case.table
    table = table.loc[:, table.columns.isin([*table.columns[:32], *case.signature.coefficients])]
    if case.total is not None and case.signature.scale.is_abundance:
        table = table.assign(fewmark_total=case.total)
    book = openpyxl.load_workbook(path)
    sheet = book["Data"]
    sheet.delete_rows(1)
    for row, cells in enumerate([["sample_id", *table.columns], *table.itertuples()], start=1):
        for column, cell in enumerate(cells, start=1):
            if row > 1 and column > 1 and re.fullmatch(r"\d+\.\d+", str(cell)):
                sheet.cell(row, column, float(cell))  # pasting makes a number of it
            elif isinstance(cell, str):
                put_text(sheet, sheet.cell(row, column).coordinate, cell)
            elif not np.isnan(cell):
                sheet.cell(row, column, cell)
    book.save(path)


def run_xlsx(cases, folder):
    need("soffice")
    for name, case in cases.items():
        paste(case, export(case.signature, out=folder / f"{name}.xlsx", rows=len(case.table) + 2))
    every_sheet_in_full = "csv:Text - txt - csv (StarCalc):44,34,76,1,,0,false,true,false,false,false,-1"
    profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
    books = [f"{name}.xlsx" for name in cases]
    run(folder, "soffice", profile, "--headless", "--convert-to", every_sheet_in_full, *books)
    found = {}
    for name in cases:
        guide = pd.read_csv(folder / f"{name}-Read me.csv", dtype=str, keep_default_na=False).to_numpy()
        for step, due, got in guide[guide[:, 0].tolist().index("Its result") + 1 :, :3]:
            if due != got:
                assert step not in TEXT_COLUMNS, name
                assert as_number(got) == pytest.approx(as_number(due)), name
        table = read_results(folder / f"{name}-Results.csv")
        assert (table.filter(TEXT_COLUMNS)[-2:] == "").all(axis=None)  # empty rows show nothing
        notice = table.columns[-1]
        found[name] = table.iloc[:-2, 1:-1] if notice == "For research use only" else notice
    return found


RUNNERS = {"python": run_python, "r": run_r, "xlsx": run_xlsx}


def expected_of(signature, table):
    if signature.threshold is None and signature.link is None:
        return pd.DataFrame({"score": signature.score(table), "probability": np.nan, "call": "", "flag": ""})
    expected = predict(signature, table).table.drop(columns="sample_id")
    return expected if "flag" in expected else expected.assign(flag="")


def check(case, found):
    if case.refusal:
        assert isinstance(found, str)
        assert case.refusal in found
        return
    assert isinstance(found, pd.DataFrame), found
    found = found.set_axis(case.table.index)
    words = found.columns.intersection(["call", "group"])
    numbers = found.columns.difference(TEXT_COLUMNS)
    for row, flag in case.unscored.items():
        assert found.loc[row, "flag"].startswith(flag)
        assert (found.loc[row, words] == "undecided").all()
        assert found.loc[row, numbers].isna().all()
    found = found.drop(index=list(case.unscored))
    if not len(found):
        return
    expected = expected_of(case.signature, case.table.loc[found.index])
    assert found.columns.tolist() == expected.columns.tolist()
    for column in numbers:
        np.testing.assert_allclose(found[column].astype(float), expected[column], rtol=1e-11, atol=1e-12)
    for column in words:
        assert found[column].fillna("").tolist() == expected[column].tolist()
    assert [flag.split(":")[0] for flag in found["flag"]] == [flag.split(":")[0] for flag in expected["flag"]]


@pytest.fixture(scope="module")
def small_cases():
    return CASES | clinical_cases() | fitted_cases()


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.filterwarnings("ignore:overflow encountered in exp")  # in `predict`, for the steep hazard
def test_small_tables_come_out_as_from_predict(kind, small_cases, tmp_path):
    cases = {name: case for name, case in small_cases.items() if kind in case.kinds}
    failures = {}
    for name, found in RUNNERS[kind](cases, tmp_path).items():
        try:
            check(cases[name], found)
        except (AssertionError, FewmarkError) as error:
            failures[name] = str(error)
    assert not failures, "\n\n".join(f"{name}: {error}" for name, error in failures.items())


@pytest.fixture(scope="module")
def cohorts(shared):
    """Counts, percentages, and intensities with gaps."""
    cases = {}
    for name in ("more-cohorts/crc_baxter_3class", "cohorts/t2d_qin", "more-cohorts/alzheimer_csf_ms"):
        table = pd.read_csv(shared / name / "X.tsv.gz", sep="\t", index_col=0).rename(index=str)
        labels = pd.read_csv(shared / name / "samples.tsv", sep="\t")["label"].to_numpy()
        model = SignatureClassifier(max_features=4, calibration_folds=0).fit(table, labels == labels.max())
        total = table.drop(columns=list(model.signature_.scale.not_features)).sum(axis=1)
        cases[Path(name).name] = Case(model.signature_, table, total)
    assert [case.signature.scale.unit for case in cases.values()] == ["counts", "percentages", "other"]
    gappy = cases["alzheimer_csf_ms"]
    assert gappy.table[list(gappy.signature.coefficients)].isna().any(axis=None)
    return cases


@pytest.mark.parametrize("kind", KINDS)
def test_every_sample_of_three_cohorts_comes_out_as_from_predict(kind, cohorts, tmp_path):
    for name, found in RUNNERS[kind](cohorts, tmp_path).items():
        check(cohorts[name], found)


@pytest.mark.parametrize("name", ["blanks-auto", "number", "survival", "classes"])
def test_python_returns_the_shape_that_it_was_given(name, tmp_path):
    case = CASES[name]
    score = runpy.run_path(str(export(case.signature, "python", tmp_path / "panel")))["score_signature"]
    frame = score(case.table)
    assert frame.index.equals(case.table.index)
    check(case, frame)
    records = case.table.to_dict("records")
    assert score(records[0]) == score(records)[0] == frame.iloc[0].to_dict()
    assert (
        score(levels_table().astype("Float64").mask(lambda table: table > 30))
        .filter(like="score")
        .notna()
        .all(axis=None)
    )
    assert score([]) == []


def test_r_takes_other_shapes_and_refuses_changed_names(tmp_path):
    need("Rscript")
    counts = counts_table([*(f"f{number}" for number in range(29)), "IL-6"])
    counts.to_csv(tmp_path / "new.csv")
    export(made(counts, ["f0", "f1"]), out=tmp_path / "panel.R")
    script = """
    source("panel.R")
    data <- read.csv("new.csv", row.names = 1, check.names = FALSE)
    all <- score_signature(data)
    stopifnot(identical(score_signature(as.matrix(data)), all), rownames(all)[2] == "s1")
    stopifnot(score_signature(unlist(data[2, ]))$score == all$score[2])
    stopifnot(score_signature(as.list(data[2, ]))$score == all$score[2])
    stopifnot(nrow(score_signature(data[0, ])) == 0)
    stated <- cbind(data[c("f0", "f1")], fewmark_total = rowSums(data))
    stopifnot(identical(score_signature(stated), all))
    cat(tryCatch(score_signature(read.csv("new.csv")), error = conditionMessage))
    """
    assert "check.names = FALSE" in run(tmp_path, "Rscript", "--vanilla", "-e", script)


@pytest.mark.parametrize("name", ["awkward", "classes", "classes-awkward"])
def test_no_formula_holds_a_users_text(name, tmp_path):
    book = openpyxl.load_workbook(export(CASES[name].signature, out=tmp_path / "panel.xlsx", rows=1))
    formulas = [cell.value for sheet in book for row in sheet for cell in row if cell.data_type == "f"]
    assert not [one for one in formulas if "=1+1" in one or "quit" in one or "stop(" in one]
    assert book.calculation.fullCalcOnLoad


def test_the_command_picks_a_locked_point_and_replaces_nothing(tmp_path):
    lock = Lock(Target("specificity", 0.99), 5.0, None, 500)
    stored = tmp_path / "signature.json"
    Signature({"A": 1}, threshold=2, locks=(lock,)).save(stored)
    out = tmp_path / "panel.py"
    run(tmp_path, sys.executable, "-m", "fewmark", "export", stored, "--out", out, "--specificity", "0.99")
    assert runpy.run_path(str(out))["score_signature"]({"A": 3})["call"] == "0"
    assert "For research use only" in out.read_text()
    for arguments, message in [
        ({"out": out}, "add --overwrite"),
        ({"to": "r", "out": stored, "overwrite": True}, "is an input"),
        ({"out": tmp_path / "panel.txt"}, "add --to"),
        ({"to": "r", "out": out}, "end panel.py in .R"),
        ({"to": "julia", "out": out}, "should be one of"),
        ({"out": out, "specificity": 0.9}, "no threshold for a specificity"),
    ]:
        with pytest.raises(FewmarkError, match=message):
            export(stored, **arguments)
    export(stored, out=out, overwrite=True)
    assert runpy.run_path(str(out))["score_signature"]({"A": 3})["call"] == "1"
