from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from fewmark import Signature
from fewmark.api.config import read_config
from fewmark.api.gpredomics import COUNTERPARTS
from fewmark.errors import FewmarkError
from fewmark.settings import Settings, usage

FIT = ("fit", "counts.tsv", "--samples", "samples.tsv", "--config", "param.yaml", "--out", "out")


@pytest.fixture
def settings_of(tmp_path):
    def settings_of(text):
        (tmp_path / "param.yaml").write_text(text)
        return Settings.from_options(**read_config(tmp_path / "param.yaml", usage.RUN).options).to_options()

    return settings_of


def test_omitted_keys_take_the_defaults_of_gpredomics(settings_of, caplog):
    found = settings_of("general: {seed: 1}\nga:\n  k_max:\n")
    expected = {
        **{"search": "genetic", "languages": ("bin",), "data_types": ("raw",), "k_penalty": 0},
        **{"max_features": 200, "population_size": 5000, "generations": 200, "patience": 10},
        **{"select_niche": 0, "max_adjusted_p": 0.5, "min_prevalence": 0.1, "min_mean": 0, "seed": 1},
    }
    assert {name: found[name] for name in expected} == expected
    assert "data.feature_maximal_adj_pvalue=0.5" in caplog.text


def test_every_default_is_that_of_the_reference(shared):
    rows = (
        line.split("|")
        for line in (shared / "reference/gpredomics-behaviour.md").read_text("utf-8").splitlines()
    )
    reference = {row[1].strip(): row[2].strip(' `"') for row in rows if len(row) > 3}
    defaults = {key: one.default for key, one in COUNTERPARTS.items() if one.default}
    assert len(defaults) > 50
    for key, default in defaults.items():
        assert default == reference[key] or float(default) == float(reference[key]), key


@pytest.mark.parametrize(
    ("text", "option", "value"),
    [
        ("general: {datatype_epsilon: 0.01}", "datatype_epsilon", 0.01),
        ("general: {data_type_epsilon: 0.01, epsilon: 0.5}", "datatype_epsilon", 0.01),
        ("general: {algo: beam}\nbeam: {kmax: 7}\nga: {k_max: 9}", "max_features", 7),
        ("general: {algo: aco}\naco: {k_max: 7}", "max_features", 7),
        ("voting: {method_threshold: 0}", "jury_threshold", 0),
        ("voting: {method: Consensus}", "jury_threshold", 0.5),
    ],
)
def test_keys_and_their_other_spellings(settings_of, text, option, value):
    assert settings_of(text)[option] == value


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("ga: {max_epochs: many}", "ga.max_epochs should be a valid integer"),
        ("ga: {select_elite_pct: 150}", "ga.select_elite_pct cannot be '150'"),
        ("ga: {kmin: 5, k_max: 3}", r"ga.kmin \(5\) is above ga.k_max \(3\)"),
        ("cv: {outer_folds: 1}", "cv.outer_folds should be"),
        ("general: {language: quad}", "general.language should be"),
        ("general: {algo: gaa}", "general.algo cannot be 'gaa'"),
        ("general: {algo: beam}\nbeam: {method: wide}", "beam.method should be"),
        ("general: {fit: [auc]}", "general.fit cannot be"),
        ("beam-method: wide", "beam_method should be"),
        ("positive: " + "[" * 5000 + "]" * 5000, "It is nested more deeply"),
        ("positive: [[[[x]]]]", "It is nested more deeply"),
        (f"ignore: &a [{'x,' * 2000}]\npositive: [{'*a,' * 2000}]", "Its aliases"),
        ("positive: &a [*a]", "It is not valid YAML"),
    ],
    ids=lambda value: value[:30],
)
def test_a_refusal_names_the_file_and_the_users_key(settings_of, text, message):
    with pytest.raises(FewmarkError, match=f"param.yaml: {message}"):
        settings_of(text)


def test_a_plain_alias_is_read(settings_of):
    assert settings_of("subgroup: &columns [a, b]\nignore: *columns")["ignore"] == ("a", "b")


def test_k_max_0_sets_no_limit(fewmark, cohort):
    Path("param.yaml").write_text(
        "data: {feature_maximal_adj_pvalue: 1}\ngeneral: {language: ter}\n"
        "ga: {k_min: 25, k_max: 0, population_size: 40, max_epochs: 2}"
    )
    assert fewmark(*FIT).status == 0
    assert len(Signature.load("out/signature.json")) >= 25


def test_filters_that_a_config_sets_apply_to_any_values(fewmark):
    rng = np.random.default_rng(0)
    labels = pd.DataFrame({"label": [0, 1] * 30}).rename_axis("sample_id")
    levels = pd.DataFrame(rng.normal(50, 5, (60, 3)), labels.index, ["faint", "plain", "noise"])
    levels["faint"] = levels["faint"] / 100 + labels["label"]
    levels["plain"] += 8 * labels["label"]
    levels.to_csv("counts.tsv", sep="\t")
    labels.to_csv("samples.tsv", sep="\t")
    search = "ga: {k_max: 1, population_size: 20, max_epochs: 2}\n"
    for data, chosen in [("", "faint"), ("data: {feature_minimal_feature_value: 10}", "plain")]:
        Path("param.yaml").write_text(search + data)
        assert fewmark(*FIT, "--overwrite").status == 0
        assert list(Signature.load("out/signature.json").coefficients) == [chosen]
    Path("param.yaml").write_text(search + "data: {feature_minimal_feature_value: 1000}")
    assert "data.feature_minimal_feature_value=1000" in fewmark(*FIT, "--overwrite").err


def test_the_methods_say_that_k_max_0_set_no_limit(fewmark, cohort):
    Path("param.yaml").write_text("ga: {k_max: 0, population_size: 40, max_epochs: 2}\ncv: {outer_folds: 2}")
    assert fewmark("run", *FIT[1:], "--models", "signature").status == 0
    page = Path("out/report.html").read_text(encoding="utf-8")
    assert "a signature of any size" in page
    assert "1,000,000" not in page
