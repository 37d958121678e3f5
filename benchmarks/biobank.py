"""A biobank's proteomics, 50,000 x 3,000 float32 in Parquet: python benchmarks/biobank.py [WORD]

It times `fit`, and `run` for two classes and for survival, which takes a quarter of an hour and 6 GB.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from common import yardstick
from speed import measure

N_SAMPLES, N_FEATURES = 50_000, 3000
COMMANDS = {
    "fit": "fit proteins.parquet --samples labels.tsv",
    "run, two classes": "run proteins.parquet --samples labels.tsv",
    "run, survival": "run proteins.parquet --samples times.tsv --time time --event event",
}


def write_cohort():
    """Twenty shared factors, 5% cases, and thirty proteins that are raised in cases and hasten events."""
    rng = np.random.default_rng(1)
    labels = (rng.random(N_SAMPLES) < 0.05).astype(int)
    factors = rng.standard_normal((N_SAMPLES, 20), dtype=np.float32)
    values = factors @ (0.15 * rng.standard_normal((20, N_FEATURES), dtype=np.float32))
    values += rng.standard_normal(values.shape, dtype=np.float32)
    values[:, :30] += 0.35 * labels[:, None]
    events = rng.exponential(150 / np.exp(0.12 * values[:, :30].sum(axis=1)))
    ends = rng.uniform(8, 15, N_SAMPLES)
    ids = pd.Index([f"P{number}" for number in range(N_SAMPLES)], name="sample_id")
    pd.DataFrame(values, ids).add_prefix("protein_").to_parquet("proteins.parquet")
    pd.DataFrame({"label": labels}, ids).to_csv("labels.tsv", sep="\t")
    times = {"time": np.minimum(events, ends).round(2), "event": (events < ends).astype(int)}
    pd.DataFrame(times, ids).to_csv("times.tsv", sep="\t")


def main(word=""):
    with tempfile.TemporaryDirectory() as name:
        # In a process of its own, as a child's peak memory starts at its parent's.
        unit = float(measure([Path(__file__).resolve(), "--write"], Path(name))[2])
        print(f"Yardstick {unit:.2f} s\n\n| Case | Seconds | Yardsticks | Peak MB |\n|---|--:|--:|--:|")
        for case, line in COMMANDS.items():
            if word in case:
                seconds, memory, _ = measure(["-m", "fewmark", *line.split(), "--out", "out"], Path(name))
                print(f"| {case} | {seconds:.0f} | {seconds / unit:.0f} | {memory:,.0f} |", flush=True)


if __name__ == "__main__":
    if sys.argv[1:] == ["--write"]:
        write_cohort()
        print(yardstick())
    else:
        main(*sys.argv[1:])
