"""Times every feature in Python and as a command, with peak memory: python benchmarks/speed.py [WORD]

Each case runs in a process of its own. A Python case is timed once warm; a command is timed whole.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

SIZES = {"small": (200, 1000), "large": (2000, 5000)}
HERE = Path(__file__).parent

SHORT = "--max-features 8 --calibration-folds 0"
DATA = "{size}.tsv --samples {size}-samples.tsv"
OTHER_OUTCOMES = {
    "classes": "--label kind",
    "number": "--value level",
    "survival": "--time time --event event",
}
COMMANDS = {
    **{
        f"inspect {kind}": f"inspect {{size}}.{kind}" for kind in ("tsv", "csv.gz", "parquet", "h5ad", "biom")
    },
    **{
        f"fit {search}": f"fit {DATA} --search {search} {SHORT} --out out"
        for search in ("genetic", "beam", "anneal")
    },
    "fit": f"fit {DATA} --out {{size}}-fit --overwrite",
    "predict": "predict {size}-fit/signature.json {size}.tsv --out out/new.tsv",
    "validate": f"validate {{size}}-fit/signature.json {DATA} --out out",
    "export xlsx": "export {size}-fit/signature.json --to xlsx --out out/card.xlsx",
    "score": "score {size}-samples.tsv --score score --out out",
    "run": f"run {DATA} --out {{size}}-run --overwrite",
    **{
        f"run {kind}": f"run {{size}}.tsv --samples {{size}}-others.tsv {options} --out out"
        for kind, options in OTHER_OUTCOMES.items()
    },
    "run mrmr": f"run {DATA} --models lr --selection mrmr --out out",
    "run ablation": f"run {DATA} --models lr --run-ablation --out out",
    "report": "report {size}-run",
}
PUBLIC_RUNS = {
    "run on cirrhosis": ["cirrhosis_msp"],
    "run on DELFI": ["cfdna_delfi_arms", "cfdna_delfi_griffin"],
}


def measure(arguments, folder):
    """Wall seconds, peak MB and the output of a process."""
    shutil.rmtree(folder / "out", ignore_errors=True)
    started = time.perf_counter()
    with tempfile.TemporaryFile("w+") as output:
        process = subprocess.Popen([sys.executable, *arguments], cwd=folder, stdout=output, stderr=output)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        output.seek(0)
        text = output.read()
    if status:
        sys.exit(f"{' '.join(map(str, arguments))} failed:\n{text}")
    return seconds, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10), text


def in_python(folder, *arguments):
    _, memory, text = measure([HERE / "cases.py", *map(str, arguments)], folder)
    return json.loads(text.splitlines()[-1]), memory


def main(word=""):
    def show(case, seconds, memory, note=""):
        print(f"| {case} | {seconds:.2f} | {seconds / yardstick:.1f} | {memory:.0f} | {note} |", flush=True)

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (yardstick, features, targets), _ = in_python(folder, "prepare")
        print(f"Yardstick {yardstick:.2f} s; {os.cpu_count()} cores; sizes {SIZES}\n")
        print("| Case | Seconds | Yardsticks | Peak MB | Note |\n|---|--:|--:|--:|---|")
        cases = [(f"{case}, {size}, Python", case, size) for case in features for size in SIZES]
        for title, *arguments in [*((f"target: {case}", case, yardstick) for case in targets), *cases]:
            if word in title:
                (seconds, note), memory = in_python(folder, *arguments)
                show(title, seconds, memory, note)
        if word in (title := "target: read 2,000 x 20,000"):
            in_python(folder, "wide files")
            for where in ("columns", "rows"):  # alone in a process, for the memory
                code = f"import fewmark; fewmark.read_table('{where}.tsv', features_in='{where}')"
                show(f"{title}, features in {where}", *measure(["-c", code], folder)[:2])
        commands = {
            f"{case}, {size}": line.format(size=size) for case, line in COMMANDS.items() for size in SIZES
        }
        cohorts = HERE.resolve().parents[1] / "shared/cohorts"
        if cohorts.is_dir():
            for title, names in PUBLIC_RUNS.items():
                tables = " ".join(f"{cohorts}/{name}/X.tsv.gz" for name in names)
                commands[f"target: {title}"] = (
                    f"run {tables} --samples {cohorts}/{names[0]}/samples.tsv --out out"
                )
        for case, line in {"target: help": "--help", **commands}.items():
            if word in (title := f"{case}, command"):
                show(title, *measure(["-m", "fewmark", *line.split()], folder)[:2])


if __name__ == "__main__":
    main(*sys.argv[1:])
