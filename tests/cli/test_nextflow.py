import re
import shlex
from pathlib import Path

import pandas as pd

WORKFLOW = Path(__file__).parents[2] / "main.nf"


def test_the_commands_of_the_workflow(fewmark, cohort, monkeypatch):
    run, scoreboard = re.findall(r"^ +fewmark (.*)", WORKFLOW.read_text(), flags=re.MULTILINE)
    cohort[0].iloc[:, :40].to_csv("part.tsv", sep="\t")
    values = {
        "labels": "--samples samples.tsv",
        "params.seed": "42",
        "mode": "--deterministic",
        "task.cpus": "1",
    }
    Path("staged").mkdir()
    for table in ("counts.tsv", "part.tsv"):
        known = values | {"table": table, "table.name": table, "params.options": "--models lr"}
        assert (
            fewmark(
                *shlex.split(re.sub(r"\$\{(.*?)\}", lambda name, known=known: known[name[1]], run))
            ).status
            == 0
        )
        # Nextflow hands a process its inputs as links.
        Path("staged", f"{table}.results").symlink_to(Path(f"{table}.results").resolve())
    monkeypatch.chdir("staged")
    assert fewmark(*shlex.split(scoreboard)).status == 0
    assert len(pd.read_csv("scoreboard.tsv", sep="\t")) == 2
    assert all(Path(output).is_file() for output in re.findall(r"path '(.*)'", WORKFLOW.read_text()))
