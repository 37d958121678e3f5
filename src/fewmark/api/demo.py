"""The whole job on a simulated microbiome, in which the true markers are known."""

import logging
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from fewmark._files import Place, write_atomically
from fewmark.api.folder import RESULT_FILES, Folder, table_text
from fewmark.api.results import Results
from fewmark.api.run import run
from fewmark.settings.inputs import OutcomeKind

log = logging.getLogger(__name__)

PLANTED = {"taxon_011": 1, "taxon_024": 1, "taxon_037": 1, "taxon_052": -1, "taxon_068": -1, "taxon_085": -1}
COUNTS, SAMPLES = "simulated_counts.tsv", "simulated_samples.tsv"

_SHIFT = 1.3  # of a planted marker's log abundance in cases


def simulated_microbiome(
    n_samples: int = 400, n_taxa: int = 300, seed: int = 0
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Read counts (samples, taxa) and a sample table. Only the `PLANTED` taxa differ between the classes."""
    rng = np.random.default_rng(seed)
    taxa = pd.Index([f"taxon_{number:03d}" for number in range(1, n_taxa + 1)])
    ids = pd.Index([f"sample_{number:03d}" for number in range(1, n_samples + 1)], name="sample_id")
    is_case = rng.permutation(n_samples) % 2 == 1
    effects = np.array([PLANTED.get(name, 0) for name in taxa])
    typical = np.where(effects != 0, 1.0, rng.normal(0, 1.5, n_taxa))
    prevalence = np.where(effects != 0, 0.9, rng.beta(1, 1.5, n_taxa))
    logs = typical + _SHIFT * np.outer(is_case - 0.5, effects) + rng.normal(0, 1.2, (n_samples, n_taxa))
    shares = np.exp(logs) * (rng.random(logs.shape) < prevalence)
    counts = rng.multinomial(
        rng.integers(20_000, 60_000, n_samples), shares / shares.sum(axis=1, keepdims=True)
    )
    samples = {
        "label": np.where(is_case, "case", "control"),
        "sex": rng.choice(["female", "male"], n_samples),
    }
    return pd.DataFrame(counts, ids, taxa), pd.DataFrame(samples, ids)


def simulated_outcome(counts: pd.DataFrame, outcome: OutcomeKind, seed: int = 0) -> pd.DataFrame:
    """Columns for another outcome than two classes, which follows only the `PLANTED` taxa."""
    rng = np.random.default_rng(seed)
    shares = counts[list(PLANTED)].div(counts.sum(axis=1), axis=0)
    effects = (shares.rank(pct=True) - 0.5) * pd.Series(PLANTED)
    total = effects.sum(axis=1)
    if outcome == "number":
        return pd.DataFrame({"value": np.exp(3.5 + 0.3 * total + rng.normal(0, 0.2, len(total))).round(1)})
    if outcome == "survival":
        time = 36 * np.exp(-total) * rng.exponential(size=len(total))
        followed = rng.uniform(12, 96, len(total))
        return pd.DataFrame(
            {"time": np.minimum(time, followed).round(1), "event": (time <= followed).astype(int)}
        )
    logits = 7 * (effects.to_numpy()[:, :3] - effects.to_numpy()[:, 3:]) + rng.gumbel(size=(len(total), 3))
    return pd.DataFrame(
        {"label": np.array(["type A", "type B", "type C"])[logits.argmax(axis=1)]}, counts.index
    )


def demo(
    out: Place, *, outcome: OutcomeKind = "two-class", overwrite: bool = False, **options: Any
) -> Results:
    """Write the simulated files into `out`, and run on them. An earlier demo there is replaced."""
    folder = Path(out)
    overwrite = overwrite or _holds_a_demo(folder)
    Folder(folder, overwrite=overwrite).check((*RESULT_FILES, COUNTS, SAMPLES))
    folder.mkdir(parents=True, exist_ok=True)
    counts, samples = simulated_microbiome()
    if outcome != "two-class":
        columns = simulated_outcome(counts, outcome)
        samples = columns.join(samples["sex"])
        options |= {name: name for name in columns}
    for name, table in ((COUNTS, counts), (SAMPLES, samples)):
        write_atomically(folder / name, table_text(table.reset_index()))
    raised, lowered = ([name for name in PLANTED if PLANTED[name] == sign] for sign in (1, -1))
    planted = f"Raised in cases: {', '.join(raised)}. Lowered: {', '.join(lowered)}"
    if outcome != "two-class":
        planted = f"The outcome follows {', '.join(PLANTED)}"
    log.info("These data are simulated. %s.", planted)
    return run(
        folder / COUNTS, folder, overwrite=overwrite, samples=folder / SAMPLES, subgroup="sex", **options
    )


def _holds_a_demo(folder: Path) -> bool:
    results = folder / "results.json"
    return results.is_file() and COUNTS.encode() in results.read_bytes()
