import numpy as np
import pandas as pd
import pytest

from fewmark.api.run import load_cohorts
from fewmark.settings import Settings


@pytest.fixture
def write(tmp_path):
    """Write bytes, a frame, or text in which ' | ' stands for a tab and ' / ' for a line end."""

    def write(content, name="table.tsv"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, pd.DataFrame):
            content = content.to_csv(sep="\t", lineterminator="\n").encode()
        if isinstance(content, str):
            content = (content.replace(" / ", "\n").replace(" |", "\t").replace("\t ", "\t") + "\n").encode()
        path.write_bytes(content)
        return path

    return write


@pytest.fixture
def features():
    values = np.random.default_rng(0).normal(size=(8, 3)) * [1e-7, 1, 1e5]
    return pd.DataFrame(values, pd.Index([f"s{i}" for i in range(8)], name="sample_id"), ["a", "b", "c"])


@pytest.fixture
def samples(features):
    return pd.DataFrame({"label": [0, 1] * 4}, features.index)


@pytest.fixture
def load(write):
    """Load one cohort from a feature table and, optionally, a sample table."""

    def load(table, samples=None, **options):
        samples = None if samples is None else write(samples, "samples.tsv")
        (cohort,) = load_cohorts([write(table)], Settings.from_options(samples=samples, **options))[1]
        return cohort

    return load
