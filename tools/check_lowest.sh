#!/usr/bin/env bash
# Installs the lowest declared version of each dependency, and runs the demo and the commands on it.
set -euo pipefail
project=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

"${PYTHON:-python3}" -m venv env
env/bin/python - "$project/pyproject.toml" > lowest.txt << 'PINS'
import re, sys, tomllib

with open(sys.argv[1], "rb") as file:
    for requirement in tomllib.load(file)["project"]["dependencies"]:
        name, lowest = re.match(r"([\w-]+)>=([\d.]+)", requirement).groups()
        print(f"{name}=={lowest}")
PINS
env/bin/python -m pip install -q -r lowest.txt "$project"
export PATH="$work/env/bin:$PATH"

fewmark --help > /dev/null
fewmark run --help > /dev/null
fewmark demo --out demo > /dev/null
fewmark inspect demo/simulated_counts.tsv --samples demo/simulated_samples.tsv > /dev/null
fewmark predict demo/signature.json demo/simulated_counts.tsv --out predictions.tsv > /dev/null
fewmark validate demo/signature.json demo/simulated_counts.tsv --samples demo/simulated_samples.tsv --out validation > /dev/null
fewmark export demo/signature.json --to xlsx --out card.xlsx > /dev/null
fewmark report demo > /dev/null
# A model that fails does not stop a run, so the results are asked.
python -c 'import fewmark; found = fewmark.load_results("demo"); assert not found.failed and not found.skipped, found.failed'
echo "The demo runs on the lowest declared versions."
